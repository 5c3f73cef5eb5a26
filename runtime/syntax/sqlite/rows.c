// Chooses between the page walker and SQLite for a scan, and shares a table among threads by ranges of ids.
#include "runtime/syntax/sqlite/rows.h"

#include "runtime/syntax/sqlite/guard.h"

#include <inttypes.h>

enum { MIN_PART_ROWS = 512 };
// The columns of PRAGMA table_xinfo.
enum { INFO_INDEX, INFO_NAME, INFO_TYPE, INFO_DEFAULT = 4, INFO_HIDDEN = 6 };

// One call of vr_sql_rows_scan().
typedef struct {
  vr_sql_rows *rows;
  const char *columns;
  vr_sql_visitor *visitor;
  void *context;
  vr_error *error;
  size_t count;
  vr_sql_value *cells;
  vr_page_walk walk;
  bool has_defaults;
  sqlite3_value **defaults; // of each column, once a row has needed it
} scan;

static const char *quoted(vr_database *database, const char *format, const char *name) {
  char *sql = sqlite3_mprintf(format, name);
  if (!sql) vr_out_of_memory();
  const char *copy = vr_text_copy(&database->file.arena, vr_text_from(sql)).ptr;
  sqlite3_free(sql);
  return copy;
}

vr_sql_rows vr_sql_rows_of_query(vr_database *database, const char *from) {
  return (vr_sql_rows){.database = database, .from = from, .first_id = INT64_MIN, .last_id = INT64_MAX};
}

bool vr_sql_rows_open(vr_sql_rows *rows, vr_database *database, const char *table, vr_error *error) {
  *rows = vr_sql_rows_of_query(database, quoted(database, "main.\"%w\" NOT INDEXED", table));
  sqlite3_stmt *query = vr_database_prepare(database, quoted(database,
                                                             "SELECT name, rootpage FROM " VR_STORED_TABLES
                                                             " AND name = %Q COLLATE NOCASE",
                                                             table));
  bool ok = !vr_database_find_row(database, query) ||
            vr_database_open_tree(
                database, (sqlite3_value *[]){sqlite3_column_value(query, 0), sqlite3_column_value(query, 1)},
                &rows->tree, error);
  sqlite3_finalize(query);
  return ok;
}

static sqlite3_stmt *prepare_select(const scan *self, const char *ending) {
  vr_buffer sql = {0};
  vr_buffer_printf(&sql, "SELECT %s FROM %s%s", self->columns, self->rows->from, ending);
  sqlite3_stmt *select = vr_database_prepare(self->rows->database, sql.data);
  vr_buffer_free(&sql);
  return select;
}

// SQLite's rules for the affinity of a declared type, in their order.
static bool is_real_type(const char *type) {
  static const char *const words[] = {"INT", "CHAR", "CLOB", "TEXT", "BLOB", "REAL", "FLOA", "DOUB"};
  enum { FIRST_REAL = 5 };
  for (size_t i = 0; type && i < VR_COUNT(words); i++)
    if (strcasestr(type, words[i])) return i >= FIRST_REAL;
  return false;
}

// Whether the result is that column of the table, as it is stored. One that the guard hides has no origin.
static bool comes_from(sqlite3_stmt *select, size_t result, const char *table, const char *column) {
  return column && sqlite3_stricmp(sqlite3_column_table_name(select, (int)result), table) == 0 &&
         sqlite3_stricmp(sqlite3_column_origin_name(select, (int)result), column) == 0;
}

// Finds where each result is in the table's records. False if SQLite has to compute one.
static bool place_columns(scan *self, sqlite3_stmt *select, vr_page_column *places) {
  vr_database *database = self->rows->database;
  const char *table = self->rows->tree.name;
  // SQLite names the row id after the INTEGER PRIMARY KEY, if there is one. A record has NULL in its place.
  const char *id = NULL;
  sqlite3_stmt *ids =
      vr_database_prepare(database, quoted(database, "SELECT _rowid_ FROM main.\"%w\"", table));
  if (ids) id = sqlite3_column_origin_name(ids, 0);
  size_t placed = 0;
  for (size_t i = 0; i < self->count; i++)
    if (comes_from(select, i, table, id)) {
      places[i].index = VR_ROW_ID;
      placed++;
    }
  sqlite3_finalize(ids);

  vr_guard_suspend(database->handle, true);
  sqlite3_stmt *info = vr_database_prepare(database, quoted(database, "PRAGMA main.table_xinfo(%Q)", table));
  bool has_generated = false;
  while (vr_database_find_row(database, info)) {
    has_generated |= sqlite3_column_int(info, INFO_HIDDEN) != 0;
    for (size_t i = 0; i < self->count; i++) {
      if (places[i].index == VR_ROW_ID ||
          !comes_from(select, i, table, (const char *)sqlite3_column_text(info, INFO_NAME)))
        continue;
      places[i] =
          (vr_page_column){.index = sqlite3_column_int(info, INFO_INDEX),
                           .is_real = is_real_type((const char *)sqlite3_column_text(info, INFO_TYPE))};
      self->has_defaults |= sqlite3_column_type(info, INFO_DEFAULT) != SQLITE_NULL;
      placed++;
    }
  }
  sqlite3_finalize(info);
  vr_guard_suspend(database->handle, false);
  return placed == self->count && !has_generated;
}

// A default is SQL, so SQLite is asked what it gives for the first row that does not store the column.
static bool fetch_default(scan *self, size_t column) {
  sqlite3_stmt *select = prepare_select(self, " WHERE _rowid_ = ?1");
  if (select) sqlite3_bind_int64(select, 1, self->walk.id);
  bool found = vr_database_find_row(self->rows->database, select) ||
               vr_database_fail(self->rows->database, self->error);
  if (found) self->defaults[column] = sqlite3_value_dup(sqlite3_column_value(select, (int)column));
  if (found && !self->defaults[column]) vr_out_of_memory();
  sqlite3_finalize(select);
  return found;
}

static bool visit_with_defaults(void *context, const vr_sql_value *cells) {
  scan *self = context;
  for (size_t i = 0; i < self->count; i++) {
    bool is_stored = self->walk.columns[i].index < (int)self->walk.stored_columns;
    if (!is_stored && !self->defaults[i] && !fetch_default(self, i)) return false;
    self->cells[i] = is_stored ? cells[i] : vr_sql_value_of(self->defaults[i]);
  }
  return self->visitor(self->context, self->cells);
}

static bool visit_converted(void *context, sqlite3_value **cells) {
  scan *self = context;
  for (size_t i = 0; i < self->count; i++)
    self->cells[i] = vr_sql_value_of(cells[i]);
  return self->visitor(self->context, self->cells);
}

// With a visitor, the walker also checks the records that SQLite is about to read.
static bool ignore_row(void *context, const vr_sql_value *cells) {
  (void)context, (void)cells;
  return true;
}

static bool scan_by_sqlite(scan *self) {
  const vr_sql_rows *rows = self->rows;
  const char *from = rows->from;
  if (rows->is_part)
    from = vr_text_format(&rows->database->file.arena, "%s WHERE _rowid_ BETWEEN %" PRId64 " AND %" PRId64,
                          from, rows->first_id, rows->last_id)
               .ptr;
  return vr_database_scan(rows->database, self->columns, from, visit_converted, self, self->error);
}

// A table's pages are walked even if SQLite is to read them, since it would not notice ids out of order, and
// could then end a range early.
static bool walk_pages(vr_sql_rows *rows, vr_page_walk *walk, vr_error *error) {
  walk->from = rows->first_id;
  walk->to = rows->last_id;
  bool ok = vr_page_tree_walk(&rows->tree, walk, error);
  rows->overflow_pages = walk->overflow_pages;
  if (ok && !rows->is_part) vr_database_mark_verified(rows->database, rows->tree.name);
  return ok;
}

bool vr_sql_rows_scan(vr_sql_rows *rows, const char *columns, vr_sql_visitor *visitor, void *context,
                      vr_error *error) {
  scan self = {.rows = rows, .columns = columns, .visitor = visitor, .context = context, .error = error};
  sqlite3_stmt *select = prepare_select(&self, "");
  if (!select) return vr_database_fail(rows->database, error);
  self.count = (size_t)sqlite3_column_count(select);
  self.cells = vr_alloc(self.count, sizeof *self.cells);
  self.defaults = vr_alloc(self.count, sizeof(sqlite3_value *));
  vr_page_column *places = vr_alloc(self.count, sizeof *places);
  bool by_pages = rows->tree.root && rows->tree.is_utf8 && place_columns(&self, select, places);
  sqlite3_finalize(select);
  places[0].unwanted_lengths = rows->unwanted_lengths;
  self.walk.visitor = ignore_row;
  if (by_pages)
    self.walk = (vr_page_walk){.columns = places,
                               .column_count = self.count,
                               .visitor = self.has_defaults ? visit_with_defaults : visitor,
                               .context = self.has_defaults ? &self : context};
  bool ok = (!rows->tree.root || walk_pages(rows, &self.walk, error)) && (by_pages || scan_by_sqlite(&self));
  for (size_t i = 0; i < self.count; i++)
    sqlite3_value_free(self.defaults[i]);
  free((void *)self.defaults);
  free(self.cells);
  free(places);
  return ok;
}

static uint64_t id_span(const vr_page_tree *tree) {
  return tree->root && tree->highest > tree->lowest ? (uint64_t)tree->highest - (uint64_t)tree->lowest : 0;
}

size_t vr_sql_rows_part_count(const vr_sql_rows *rows) {
  uint64_t most = id_span(&rows->tree) / MIN_PART_ROWS;
  if (most > rows->database->extra_count) return rows->database->extra_count + 1;
  return most ? (size_t)most : 1;
}

typedef struct {
  vr_sql_rows rows;
  vr_sql_part_reader *read;
  void *context;
  bool ok;
  vr_error error;
} part;

static void read_part(void *context, size_t index, vr_sink *sink) {
  part *self = (part *)context + index;
  self->ok = self->read(self->context, index, &self->rows, sink, &self->error);
}

bool vr_sql_rows_read_parts(vr_sql_rows *rows, vr_sql_part_reader *read, void *context, vr_sink *sink,
                            vr_error *error) {
  vr_database *database = rows->database;
  size_t count = vr_sql_rows_part_count(rows);
  if (count == 1) return read(context, 0, rows, sink, error);
  part parts[VR_MAX_CONNECTIONS];
  uint64_t step = id_span(&rows->tree) / count;
  for (size_t i = 0; i < count; i++) {
    parts[i] = (part){.rows = *rows, .read = read, .context = context};
    parts[i].rows.is_part = true;
    if (i == 0) continue;
    parts[i].rows.database = &database->extra_connections[i - 1];
    parts[i].rows.first_id = (int64_t)((uint64_t)rows->tree.lowest + step * i);
    parts[i - 1].rows.last_id = parts[i].rows.first_id - 1;
  }
  vr_sink_read_parts(sink, count, read_part, parts);
  // One walk over all the rows would fail if they took more pages than the file has.
  uint64_t overflow_pages = 0;
  for (size_t i = 0; i < count; i++) {
    overflow_pages += parts[i].rows.overflow_pages;
    if (parts[i].ok && overflow_pages <= rows->tree.page_count) continue;
    database->needs_one_thread = true;
    return VR_FAIL(error, "%s: it cannot be read on several threads", database->shown);
  }
  vr_database_mark_verified(database, rows->tree.name);
  return true;
}

static bool check_part(void *context, size_t index, vr_sql_rows *rows, vr_sink *sink, vr_error *error) {
  (void)context, (void)index, (void)sink;
  return walk_pages(rows, &(vr_page_walk){0}, error);
}

typedef struct {
  vr_database *database;
  vr_sink *sink;
  vr_error *error;
} verification;

static bool check_if_large(void *context, sqlite3_value **cells) {
  const verification *self = context;
  vr_sql_rows rows = vr_sql_rows_of_query(self->database, NULL);
  // Damage is left for vr_database_verify() to report, as it would be on one thread.
  if (vr_database_is_verified(self->database, vr_cell_text(cells[0]).ptr) ||
      !vr_database_open_tree(self->database, cells, &rows.tree, self->error) ||
      vr_sql_rows_part_count(&rows) == 1)
    return true;
  return vr_sql_rows_read_parts(&rows, check_part, NULL, self->sink, self->error);
}

bool vr_sql_rows_verify_all(vr_database *database, vr_sink *sink, vr_error *error) {
  verification self = {database, sink, error};
  return (!database->extra_count || database->file.size <= VR_FULL_CHECK_BYTES ||
          vr_database_scan(database, "name, rootpage", VR_STORED_TABLES, check_if_large, &self, error)) &&
         vr_database_verify(database, error);
}
