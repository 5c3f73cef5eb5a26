// A read-only connection to a SQLite trace. An input file and SQL go in, and rows come out through a
// callback:
//
//   vr_database database;
//   bool ok = vr_database_open(&database, input, error) &&
//             vr_database_scan(&database, "start, `end`", "kernels", take_row, context, error) &&
//             vr_database_verify(&database, error);
//   vr_database_close(&database);
//
// Neither the file nor a pack's SQL is trusted. They cannot write, attach another file or read the
// environment that the profiler captured (guard.h), and they cannot run without end (budget.h). SQLite
// notices damage only in the pages that a query reads, so vr_database_verify() looks at the rest. Otherwise,
// whether a damaged trace passed would depend on the rules.
#ifndef VR_SQLITE_DATABASE_H
#define VR_SQLITE_DATABASE_H

#include "runtime/sink/sink.h"
#include "runtime/syntax/sqlite/budget.h"
#include "runtime/syntax/sqlite/file.h"
#include "runtime/syntax/sqlite/pages.h"

#include <sqlite3.h>

// Takes one row. To stop the scan, it sets the scan's error and returns false.
typedef bool vr_database_visitor(void *context, sqlite3_value **cells);

enum { VR_MAX_CONNECTIONS = 8 };
// A file up to this size gets SQLite's own check, which on a larger one takes longer than reading the trace.
enum { VR_FULL_CHECK_BYTES = 8 << 20 };
#define VR_STORED_TABLES "sqlite_master WHERE type = 'table' AND rootpage > 0"

typedef struct vr_database {
  sqlite3 *handle;
  const char *shown;
  vr_sqlite_file file;
  vr_sql_budget budget; // over the life of the connection
  int problem;          // SQLite's code for damage that a caller may have taken for a missing table or row
  struct vr_database_visit *visit;
  struct vr_database *extra_connections; // further connections to the same bytes, one for each further thread
  size_t extra_count;
  bool needs_one_thread;      // a scan on several threads failed, and must be done again on one
  VR_ARRAY(vr_text) verified; // the tables whose pages have all been walked
} vr_database;

bool vr_is_sqlite(const vr_head *head);
// Whether the file is a SQLite database with a table or view whose name begins with `prefix`. One that cannot
// be opened counts, so that its damage is reported rather than passed over.
bool vr_database_recognise(const vr_input *input, const vr_head *head, const char *prefix);

// The database must not move. Close it whatever the result.
bool vr_database_open(vr_database *database, const vr_input *input, vr_error *error);
// The same, with up to one connection for each thread.
bool vr_database_open_shared(vr_database *database, const vr_input *input, size_t threads, vr_error *error);
// Opens the pages of a table, given its `name, rootpage` from VR_STORED_TABLES. The tree's `root` is 0 if SQL
// cannot name the table's row ids. Fails only on damage.
bool vr_database_open_tree(vr_database *database, sqlite3_value **entry, vr_page_tree *tree, vr_error *error);
bool vr_database_is_verified(const vr_database *database, const char *name);
// Tells vr_database_verify() to skip a table whose pages have all been walked.
void vr_database_mark_verified(vr_database *database, const char *name);
// Looks for damage in the whole file. Call it after the last read: it also notices a writer.
bool vr_database_verify(vr_database *database, vr_error *error);
void vr_database_close(vr_database *database);

// Sets the error to "PATH: " and why the last call to SQLite failed, and is false.
bool vr_database_fail(const vr_database *database, vr_error *error);
// Whether that failure was caused by the file, and not by the statement.
bool vr_database_is_damaged(const vr_database *database);

// NULL if SQLite refuses it. Write names in `backticks`: SQLite reads an unknown "name" as a text.
sqlite3_stmt *vr_database_prepare(vr_database *database, const char *sql);
// Steps a query, which may be NULL, to a row. Damage that stops it is also reported by vr_database_verify().
bool vr_database_find_row(vr_database *database, sqlite3_stmt *query);
// Whether the tables and columns that the query names exist.
bool vr_database_accepts(vr_database *database, const char *sql);
// Visits each row of `SELECT columns FROM source`. The visitor runs inside an aggregate function, which costs
// far less than stepping to each row, so an ORDER BY belongs in a subquery. Scans may nest.
bool vr_database_scan(vr_database *database, const char *columns, const char *source,
                      vr_database_visitor *visitor, void *context, vr_error *error);

// Empty for NULL. It is not checked to be UTF-8, and lasts as long as the cell.
vr_text vr_cell_text(sqlite3_value *cell);
// As vr_sql_integer().
bool vr_cell_integer(sqlite3_value *cell, int64_t *number);

#endif
