// The rows of a pack's own sql() query.
#include "runtime/readers/sources.h"
#include "runtime/readers/sqlite/guard.h"

static vr_value value_of(vr_sink *sink, sqlite3_value *cell) {
  switch (sqlite3_value_type(cell)) {
  case SQLITE_NULL: return vr_missing();
  case SQLITE_INTEGER: return vr_int(sqlite3_value_int64(cell));
  case SQLITE_FLOAT: return vr_float(sqlite3_value_double(cell));
  default: return vr_sink_text(sink, vr_cell_text(cell));
  }
}

// The name of each column, or a NULL `ptr` if it is not wanted.
static vr_text *wanted_columns(sqlite3_stmt *query, vr_sink *sink, vr_arena *arena) {
  int count = sqlite3_column_count(query);
  vr_text *names = VR_NEW_ARRAY(arena, vr_text, (size_t)count);
  for (int i = 0; i < count; i++) {
    const char *name = sqlite3_column_name(query, i);
    if (!name) vr_out_of_memory();
    if (vr_sink_wants_arg(sink, VR_T_ROWS, vr_text_from(name)))
      names[i] = vr_text_copy(arena, vr_text_from(name));
  }
  return names;
}

static vr_read_status send_rows(vr_database *database, sqlite3_stmt *query, vr_sink *sink, vr_error *error) {
  vr_arena arena = {0};
  int count = sqlite3_column_count(query);
  const vr_text *names = wanted_columns(query, sink, &arena);
  vr_sink_carries(sink, VR_T_ROWS, VR_F(ARGS));
  vr_sink_recorded(sink, VR_T_ROWS);
  int status = SQLITE_OK;
  for (int64_t row = 1; (status = sqlite3_step(query)) == SQLITE_ROW; row++) {
    vr_sink_row(sink, VR_T_ROWS);
    for (int i = 0; i < count; i++) {
      vr_value value = names[i].ptr ? value_of(sink, sqlite3_column_value(query, i)) : vr_missing();
      if (!vr_is_absent(value)) vr_sink_arg(sink, names[i], value);
    }
    vr_sink_emit(sink, VR_T_ROWS, "row", row);
  }
  vr_arena_free(&arena);
  return status == SQLITE_DONE ? VR_READ_OK : vr_guard_failure(database, error);
}

vr_read_status vr_read_sql(const vr_input *input, vr_text statement, vr_sink *sink, vr_error *error) {
  vr_database database;
  sqlite3_stmt *query = NULL;
  vr_read_status status = VR_READ_DAMAGED;
  if (vr_database_open(&database, input, error) &&
      (vr_guard_hide_strings(&database) || vr_database_fail(&database, error)))
    status = vr_guard_prepare_foreign(&database, statement, &query, error);
  if (status == VR_READ_OK && sqlite3_bind_parameter_count(query) > 0) {
    vr_error_set(error, "%s: the SQL has a parameter, which nothing gives a value", input->shown);
    status = VR_READ_REFUSED;
  }
  if (status == VR_READ_OK) status = send_rows(&database, query, sink, error);
  sqlite3_finalize(query);
  if (status != VR_READ_DAMAGED && !vr_database_verify(&database, error)) status = VR_READ_DAMAGED;
  vr_database_close(&database);
  return status;
}
