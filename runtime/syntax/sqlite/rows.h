// The rows of a table, on one thread or several, in the fastest way that gives what SQLite would.
//
//   vr_sql_rows rows;
//   bool ok = vr_sql_rows_open(&rows, database, "kernels", error) &&
//             vr_sql_rows_scan(&rows, "rowid, start, `end`", take_row, context, error);
//
// The page walker (pages.h) reads plain columns of an ordinary table. SQLite reads the rest: expressions,
// views and other queries, tables WITHOUT ROWID or with generated columns, and files in UTF-16. The visitor
// cannot tell which did. Neither meets a write-ahead log or a journal, since file.h has dealt with those.
//
// A table that has been scanned to its end has also been checked, so vr_database_verify() skips it.
#ifndef VR_SQLITE_ROWS_H
#define VR_SQLITE_ROWS_H

#include "runtime/syntax/sqlite/database.h"

// All the rows of a table or a query, or one range of a table's. It needs no closing.
typedef struct {
  vr_database *database; // the connection that the thread which has these rows may use
  const char *from;      // as SQL writes it
  vr_page_tree tree;     // its `root` is 0 unless the rows are those of a table with row ids
  bool is_part;
  int64_t first_id, last_id; // the bounds of a part, both included
  uint64_t overflow_pages;
  // Lets a scan skip rows by the text in its first column, as in vr_page_column. It may visit them all the
  // same.
  uint64_t unwanted_lengths;
} vr_sql_rows;

// Takes the name of a table or view as the schema has it. Fails only on damage: a table that does not exist
// is noticed by the scan.
bool vr_sql_rows_open(vr_sql_rows *rows, vr_database *database, const char *table, vr_error *error);
// The rows of `SELECT ... FROM from`, which SQLite reads on one thread.
vr_sql_rows vr_sql_rows_of_query(vr_database *database, const char *from);

// Visits each row of `SELECT columns`; those of a table come in the order of their row ids. Scans may nest.
bool vr_sql_rows_scan(vr_sql_rows *rows, const char *columns, vr_sql_visitor *visitor, void *context,
                      vr_error *error);

// What one thread does with its part, which it must scan to the end. Parts are numbered in the order of their
// rows. It may fail merely because it would need the other rows.
typedef bool vr_sql_part_reader(void *context, size_t index, vr_sql_rows *part, vr_sink *sink,
                                vr_error *error);

// How many parts the rows are worth splitting into: from 1 to the number of the database's connections.
size_t vr_sql_rows_part_count(const vr_sql_rows *rows);
// Reads the rows in that many parts, each on a thread. A single part is the rows themselves. If one of
// several fails, this sets the database's `needs_one_thread`, and the reader must return VR_READ_RESURVEY, so
// that the error which the user sees does not depend on the number of threads.
bool vr_sql_rows_read_parts(vr_sql_rows *rows, vr_sql_part_reader *read, void *context, vr_sink *sink,
                            vr_error *error);

// The same as vr_database_verify(), but large tables are checked on all threads.
bool vr_sql_rows_verify_all(vr_database *database, vr_sink *sink, vr_error *error);

#endif
