// Opens an Nsight Systems export, and finds which of the mappings' tables it has. export.h describes the
// reader as a whole.
#include "runtime/readers/nsys/export.h"

bool vr_nsys_has(vr_nsys_export *file, const char *columns, const char *source) {
  return vr_database_accepts(&file->database,
                             vr_text_format(&file->arena, "SELECT %s FROM %s", columns, source).ptr);
}

bool vr_nsys_query_number(vr_nsys_export *file, const char *column, const char *source, int64_t *number) {
  vr_text sql = vr_text_format(&file->arena, "SELECT %s FROM %s", column, source);
  sqlite3_stmt *query = vr_database_prepare(&file->database, sql.ptr);
  int status = query ? sqlite3_step(query) : SQLITE_DONE;
  if (status != SQLITE_ROW && status != SQLITE_DONE && !file->failed) {
    vr_database_fail(&file->database, file->error);
    file->failed = true;
  }
  bool found = status == SQLITE_ROW && vr_cell_integer(sqlite3_column_value(query, 0), number);
  sqlite3_finalize(query);
  return found;
}

bool vr_nsys_has_rows(vr_nsys_export *file, const char *source) {
  int64_t one = 0;
  return vr_nsys_query_number(file, "1", source, &one);
}

// An export may leave out a table that would be empty. One that has rows must be readable.
static bool open_source(vr_nsys_export *file, vr_nsys_source *source) {
  const vr_nsys_mapping *mapping = source->mapping;
  if (!vr_nsys_has_rows(file, mapping->stored)) return !file->failed;
  source->head = vr_text_format(&file->arena, "rowid, %s, start, %s%s%s", mapping->global_id,
                                mapping->end ? mapping->end : "`end`", mapping->name ? ", " : "",
                                mapping->name ? mapping->name : "")
                     .ptr;
  if (!vr_nsys_has(file, source->head, mapping->stored) ||
      !vr_nsys_query_number(file, "max(rowid)", mapping->stored, &source->last_row))
    return VR_FAIL(file->error, "%s: table %s cannot be read: %s", file->database.shown, mapping->stored,
                   sqlite3_errmsg(file->database.handle));
  return vr_sql_rows_open(&source->rows, &file->database, mapping->stored, file->error);
}

// The caller must not move `file`, and must close it whatever the result.
static bool open_export(vr_nsys_export *file, const vr_input *input, size_t threads, vr_error *error) {
  *file = (vr_nsys_export){.error = error};
  bool ok = vr_database_open_shared(&file->database, input, threads, error);
  for (size_t i = 0; ok && i < VR_NSYS_MAPPING_COUNT; i++) {
    file->sources[i].mapping = &vr_nsys_mappings[i];
    ok = open_source(file, &file->sources[i]);
  }
  return ok;
}

static void close_export(vr_nsys_export *file) {
  free(file->threads.items);
  vr_map_free(&file->domains);
  vr_id_index_free(&file->process_ids);
  vr_arena_free(&file->arena);
  vr_database_close(&file->database);
}

// Every export has this table, and makes it first, so its record is nearly always in the head.
#define SIGNATURE_TABLE "StringIds"

static bool recognise(const vr_input *input, const vr_head *head) {
  return (vr_is_sqlite(head) && vr_text_contains(head->bytes, "table" SIGNATURE_TABLE)) ||
         vr_database_recognise(input, head, SIGNATURE_TABLE);
}

static bool survey(const vr_input *input, vr_survey *found, vr_error *error) {
  vr_nsys_export file;
  bool ok = open_export(&file, input, 1, error);
  // A database that could not be opened is recognised, so a passing failure can bring another kind here.
  if (ok && !vr_nsys_has(&file, "1", SIGNATURE_TABLE)) ok = vr_database_fail(&file.database, error);
  ok = ok && vr_nsys_list_processes(&file, input, found);
  close_export(&file);
  return ok;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_nsys_export file;
  bool ok = open_export(&file, input, vr_sink_threads(sink), error);
  // The survey put each process's id at the start of its `part`, which saves reading every table again.
  for (size_t i = 0; i < vr_sink_process_count(sink); i++)
    (void)vr_id_index_add(&file.process_ids, strtoll(vr_sink_surveyed(sink, i)->part.ptr, NULL, 10));
  ok = ok && vr_nsys_scan_timed(&file, sink) && vr_nsys_scan_threads_and_devices(&file, sink) &&
       vr_sql_rows_verify_all(&file.database, sink, error);
  vr_read_status failure = file.database.needs_one_thread ? VR_READ_RESURVEY : VR_READ_DAMAGED;
  close_export(&file);
  return ok ? VR_READ_OK : failure;
}

const vr_reader vr_nsys_reader = {.name = "nsys",
                                  .format = VR_FORMAT_NSYS,
                                  .is_sqlite = true,
                                  .recognise = recognise,
                                  .survey = survey,
                                  .scan = scan};
