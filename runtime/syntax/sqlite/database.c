// Opens a SQLite trace without locking or changing it, scans its tables, and looks for damage in it.
#include "runtime/syntax/sqlite/database.h"

#include "base/utf8.h"
#include "runtime/syntax/sqlite/guard.h"

struct vr_database_visit {
  vr_database_visitor *visitor;
  void *context;
  bool stopped;
};

// SQLite counts its memory under one lock for the whole process, which makes two threads slower than one. The
// counting can be turned off only before SQLite is first used.
__attribute__((constructor)) static void turn_off_memory_statistics(void) {
  (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

bool vr_is_sqlite(const vr_head *head) {
  return vr_text_starts(head->bytes, "SQLite format 3");
}

// The step function of the SQL aggregate vr_visit(). Outside vr_database_scan(), it behaves as if it did not
// exist, so that a pack cannot use it.
static void visit_row(sqlite3_context *call, int count, sqlite3_value **cells) {
  (void)count;
  struct vr_database_visit *visit = ((vr_database *)sqlite3_user_data(call))->visit;
  if (visit && visit->visitor(visit->context, cells)) return;
  if (visit) visit->stopped = true;
  sqlite3_result_error(call, "no such function: vr_visit", -1);
}

static void end_visit(sqlite3_context *call) {
  sqlite3_result_null(call);
}

// An immutable file is read without locks, and without making -wal or -shm files beside it.
static bool set_up(vr_database *database, const vr_sqlite_file *file) {
  vr_buffer uri = {0};
  vr_buffer_puts(&uri, "file:");
  for (const char *at = file->path; *at; at++)
    vr_buffer_printf(&uri, "%%%02x", (unsigned char)*at);
  vr_buffer_puts(&uri, "?immutable=1");
  int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  int status = sqlite3_open_v2(uri.data, &database->handle, flags, NULL);
  vr_buffer_free(&uri);
  if (!database->handle) vr_out_of_memory();
  if (status != SQLITE_OK) return false;
  sqlite3 *handle = database->handle;
  vr_sql_budget_install(&database->budget, handle, file->size);
  return sqlite3_create_function(handle, "vr_visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, database, NULL,
                                 visit_row, end_visit) == SQLITE_OK &&
         vr_guard_install(handle);
}

static void open_extra_connections(vr_database *database, size_t count) {
  database->extra_connections = vr_alloc(count, sizeof *database->extra_connections);
  for (; database->extra_count < count; database->extra_count++) {
    vr_database *extra = &database->extra_connections[database->extra_count];
    extra->shown = database->shown;
    extra->file.descriptor = database->file.descriptor;
    extra->file.size = database->file.size;
    if (set_up(extra, &database->file)) continue;
    sqlite3_close(extra->handle);
    return;
  }
}

static bool count_queries(void *context, sqlite3_value **cells) {
  *(size_t *)context += vr_sql_count_queries(vr_cell_text(cells[0]));
  return true;
}

static bool limit_views(vr_database *database, vr_error *error) {
  size_t queries = 0;
  if (!vr_database_scan(database, "sql", "sqlite_master WHERE type LIKE 'view'", count_queries, &queries,
                        error))
    return false;
  return queries <= VR_MAX_SQL_QUERIES ||
         VR_FAIL(error, "%s: its views hold more than the limit of %d queries", database->shown,
                 VR_MAX_SQL_QUERIES);
}

bool vr_database_open_shared(vr_database *database, const vr_input *input, size_t threads, vr_error *error) {
  *database = (vr_database){.shown = input->shown};
  if (!sqlite3_threadsafe())
    return VR_FAIL(error, "%s: the SQLite library was built without support for threads", input->shown);
  if (!vr_sqlite_file_open(&database->file, input, error)) return false;
  if (!set_up(database, &database->file)) return vr_database_fail(database, error);
  if (threads > 1)
    open_extra_connections(database, (threads < VR_MAX_CONNECTIONS ? threads : VR_MAX_CONNECTIONS) - 1);
  vr_sqlite_file_unlink(&database->file);
  return limit_views(database, error);
}

bool vr_database_open(vr_database *database, const vr_input *input, vr_error *error) {
  return vr_database_open_shared(database, input, 1, error);
}

void vr_database_close(vr_database *database) {
  for (size_t i = 0; i < database->extra_count; i++)
    vr_database_close(&database->extra_connections[i]);
  free(database->extra_connections);
  sqlite3_close(database->handle);
  vr_sqlite_file_close(&database->file);
}

bool vr_database_recognise(const vr_input *input, const vr_head *head, const char *prefix) {
  if (!vr_is_sqlite(head)) return false;
  vr_database database;
  vr_error error;
  bool found = true;
  if (vr_database_open(&database, input, &error)) {
    sqlite3_stmt *query =
        vr_database_prepare(&database, "SELECT 1 FROM sqlite_master WHERE instr(name, ?) = 1");
    sqlite3_bind_text(query, 1, prefix, -1, SQLITE_STATIC);
    found = sqlite3_step(query) != SQLITE_DONE;
    sqlite3_finalize(query);
  }
  vr_database_close(&database);
  return found;
}

static bool fail_with(const vr_database *database, const char *lead, vr_text cause, vr_error *error) {
  vr_buffer printable = {0};
  vr_utf8_printable(&printable, cause);
  vr_error_set(error, "%s: %s%s", database->shown, lead, vr_buffer_text(&printable).ptr);
  vr_buffer_free(&printable);
  return false;
}

bool vr_database_fail(const vr_database *database, vr_error *error) {
  if (sqlite3_errcode(database->handle) == SQLITE_INTERRUPT)
    return vr_sql_budget_fail(&database->budget, database->shown, error);
  if (sqlite3_errcode(database->handle) == SQLITE_TOOBIG)
    return VR_FAIL(
        error, "%s: the query or a value in it is longer than the limit: %d bytes of SQL, and %d in a value",
        database->shown, sqlite3_limit(database->handle, SQLITE_LIMIT_SQL_LENGTH, -1),
        sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, -1));
  return fail_with(database, "", vr_text_from(sqlite3_errmsg(database->handle)), error);
}

bool vr_database_is_damaged(const vr_database *database) {
  int code = sqlite3_errcode(database->handle);
  return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_IOERR || code == SQLITE_CANTOPEN ||
         code == SQLITE_FULL || code == SQLITE_NOMEM;
}

static void remember_damage(vr_database *database) {
  if (vr_database_is_damaged(database)) database->problem = sqlite3_errcode(database->handle);
}

sqlite3_stmt *vr_database_prepare(vr_database *database, const char *sql) {
  sqlite3_stmt *statement = NULL;
  if (sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) == SQLITE_NOMEM) vr_out_of_memory();
  if (!statement) remember_damage(database);
  return statement;
}

bool vr_database_find_row(vr_database *database, sqlite3_stmt *query) {
  if (query && sqlite3_step(query) == SQLITE_ROW) return true;
  remember_damage(database);
  return false;
}

bool vr_database_accepts(vr_database *database, const char *sql) {
  sqlite3_stmt *statement = vr_database_prepare(database, sql);
  sqlite3_finalize(statement);
  return statement != NULL;
}

bool vr_database_scan(vr_database *database, const char *columns, const char *source,
                      vr_database_visitor *visitor, void *context, vr_error *error) {
  vr_buffer sql = {0};
  vr_buffer_printf(&sql, "SELECT vr_visit(%s) FROM %s", columns, source);
  sqlite3_stmt *statement = vr_database_prepare(database, sql.data);
  vr_buffer_free(&sql);
  struct vr_database_visit visit = {visitor, context, false};
  struct vr_database_visit *outer = database->visit;
  database->visit = &visit;
  bool ok = statement && sqlite3_step(statement) == SQLITE_ROW;
  database->visit = outer;
  if (!ok && !visit.stopped) vr_database_fail(database, error);
  sqlite3_finalize(statement);
  return ok;
}

// Runs SQLite's own integrity check. Its first finding follows a line that only names the database.
static bool verify_records(vr_database *database, vr_error *error) {
  vr_guard_suspend(database->handle, true);
  sqlite3_stmt *check = vr_database_prepare(database, "PRAGMA quick_check(1)");
  bool ok = (check && sqlite3_step(check) == SQLITE_ROW) || vr_database_fail(database, error);
  vr_text finding = ok ? vr_cell_text(sqlite3_column_value(check, 0)) : VR_TEXT_OF("ok");
  if (vr_text_starts(finding, "*** "))
    finding = vr_text_slice(finding, vr_text_find(finding, VR_TEXT_OF("\n")) + 1, finding.len);
  if (!vr_text_is(finding, "ok")) ok = fail_with(database, "the database is damaged: ", finding, error);
  sqlite3_finalize(check);
  vr_guard_suspend(database->handle, false);
  return ok;
}

typedef struct {
  vr_database *database;
  vr_error *error;
} verification;

// A table WITHOUT ROWID lacks these names, and a column of the table's own may hide one.
static bool has_row_ids(vr_database *database, const char *name) {
  char *sql = sqlite3_mprintf("SELECT _rowid_, rowid, * FROM main.\"%w\"", name);
  if (!sql) vr_out_of_memory();
  sqlite3_stmt *select = vr_database_prepare(database, sql);
  bool found = select != NULL;
  for (int i = 2; found && i < sqlite3_column_count(select); i++)
    found = sqlite3_stricmp(sqlite3_column_name(select, i), "_rowid_") != 0 &&
            sqlite3_stricmp(sqlite3_column_name(select, i), "rowid") != 0;
  sqlite3_finalize(select);
  sqlite3_free(sql);
  return found;
}

bool vr_database_open_tree(vr_database *database, sqlite3_value **entry, vr_page_tree *tree,
                           vr_error *error) {
  *tree = (vr_page_tree){.descriptor = database->file.descriptor,
                         .shown = database->shown,
                         .name = vr_text_copy(&database->file.arena, vr_cell_text(entry[0])).ptr};
  if (has_row_ids(database, tree->name)) tree->root = (uint32_t)sqlite3_value_int64(entry[1]);
  return !tree->root || vr_page_tree_open(tree, database->file.size, error);
}

bool vr_database_is_verified(const vr_database *database, const char *name) {
  for (size_t i = 0; i < database->verified.count; i++)
    if (vr_text_is(database->verified.items[i], name)) return true;
  return false;
}

// For a table that the page walker cannot read. Counting its rows loads each of its pages, and checks where
// their cells lie.
static bool count_rows(vr_database *database, const char *name) {
  char *sql = sqlite3_mprintf("SELECT count(*) FROM main.\"%w\" NOT INDEXED", name);
  if (!sql) vr_out_of_memory();
  sqlite3_stmt *count = vr_database_prepare(database, sql);
  bool ok = count && sqlite3_step(count) == SQLITE_ROW;
  sqlite3_finalize(count);
  sqlite3_free(sql);
  return ok;
}

void vr_database_mark_verified(vr_database *database, const char *name) {
  VR_APPEND(&database->file.arena, database->verified,
            vr_text_copy(&database->file.arena, vr_text_from(name)));
}

static bool verify_pages(void *context, sqlite3_value **cells) {
  const verification *self = context;
  vr_text name = vr_cell_text(cells[0]);
  vr_page_tree tree;
  if (vr_database_is_verified(self->database, name.ptr)) return true;
  if (!vr_database_open_tree(self->database, cells, &tree, self->error)) return false;
  if (tree.root)
    return vr_page_tree_walk(&tree, &(vr_page_walk){.from = INT64_MIN, .to = INT64_MAX}, self->error);
  return count_rows(self->database, name.ptr) ||
         fail_with(self->database, "the database is damaged in table ", name, self->error);
}

bool vr_database_verify(vr_database *database, vr_error *error) {
  verification self = {database, error};
  database->budget.steps = 0;
  database->budget.time = 0;
  bool sound =
      database->file.size <= VR_FULL_CHECK_BYTES
          ? verify_records(database, error)
          : vr_database_scan(database, "name, rootpage", VR_STORED_TABLES, verify_pages, &self, error);
  if (sound && database->problem)
    sound = fail_with(database, "", vr_text_from(sqlite3_errstr(database->problem)), error);
  return vr_sqlite_file_unchanged(&database->file, error) && sound;
}

vr_text vr_cell_text(sqlite3_value *cell) {
  if (sqlite3_value_type(cell) == SQLITE_NULL) return VR_TEXT_OF("");
  const char *text = (const char *)sqlite3_value_text(cell);
  if (!text) vr_out_of_memory();
  return (vr_text){text, (size_t)sqlite3_value_bytes(cell)};
}

bool vr_cell_integer(sqlite3_value *cell, int64_t *number) {
  return vr_sql_integer(vr_sql_value_of(cell), number);
}
