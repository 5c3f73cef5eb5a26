// The page walker: reads the rows of a table straight from a SQLite file, several times faster than SQLite
// steps through them. Readers use it through rows.h, which leaves to SQLite whatever it cannot do.
//
// The format is that of https://www.sqlite.org/fileformat.html. A file is a series of equal pages, and a
// table is a B-tree of them, ordered by row id. An *interior* page lists child pages and the ids that divide
// them. A *leaf* page holds the rows. Each row is a *record*: a header with the type and size of each column,
// and then the columns' bytes. A record that is too long for its leaf goes on in a chain of *overflow* pages.
//
// Nothing in the file is trusted. Every offset and page number is checked, ids must rise and lie between
// those of the parent page, all leaves must be equally deep, and every byte of a page and of a record must be
// accounted for. So damage gives an error rather than fewer rows. The checks are the same whichever columns
// are wanted. Only a walk without a visitor does less: it does not look inside the records that fit their
// leaves.
#ifndef VR_SQLITE_PAGES_H
#define VR_SQLITE_PAGES_H

#include "base/error.h"
#include "runtime/syntax/sqlite/value.h"

// One table of a file that has no write-ahead log or journal left to apply. Threads may share it.
typedef struct {
  int descriptor;
  const char *shown, *name; // the file and the table, for errors
  uint32_t root;
  // vr_page_tree_open() fills in the rest.
  uint32_t page_size, usable_size, page_count;
  bool is_utf8;
  unsigned height;         // how many levels of interior pages there are
  int64_t lowest, highest; // its first and last ids; both are 0 if it is empty
} vr_page_tree;

enum { VR_ROW_ID = -1 };

typedef struct {
  int index;    // in the record, or VR_ROW_ID
  bool is_real; // SQLite stores a whole number in a REAL column as an integer
  // A row need not be visited if this has the bit for the length of the column's text, modulo 64.
  uint64_t unwanted_lengths;
} vr_page_column;

// One thread's walk over the rows whose ids are from `from` to `to`, both included.
typedef struct {
  int64_t from, to;
  const vr_page_column *columns;
  size_t column_count;
  vr_sql_visitor *visitor; // may be NULL, if the rows are only to be checked
  void *context;
  // The row being visited. One that is older than some of the table's columns does not store them, and the
  // visitor gets NULL for those.
  int64_t id;
  size_t stored_columns;
  uint64_t overflow_pages; // how many have been read
} vr_page_walk;

bool vr_page_tree_open(vr_page_tree *tree, uint64_t file_size, vr_error *error);
// Visits the rows in the order of their ids. Walks whose ranges cover all ids together check the whole table.
bool vr_page_tree_walk(const vr_page_tree *tree, vr_page_walk *walk, vr_error *error);

#endif
