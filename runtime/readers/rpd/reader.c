// Recognises an .rpd file, lists its processes, and reads what all its rows have in common. trace.h describes
// the reader as a whole.
#include "runtime/readers/rpd/trace.h"

#include "base/map.h"

#include <inttypes.h>

bool vr_rpd_scan(vr_rpd_file *file, const char *table, const char *columns, const char *source,
                 vr_database_visitor *visitor, void *context) {
  vr_text query = vr_text_format(&file->arena, "SELECT %s FROM %s", columns, source);
  if (vr_database_accepts(&file->database, query.ptr))
    return vr_database_scan(&file->database, columns, source, visitor, context, file->error);
  if (vr_database_is_damaged(&file->database)) return vr_database_fail(&file->database, file->error);
  return VR_FAIL(file->error, "%s: table %s cannot be read: %s", file->database.shown, table,
                 sqlite3_errmsg(file->database.handle));
}

vr_value vr_rpd_number(vr_kind kind, sqlite3_value *cell) {
  int64_t number = 0;
  return vr_cell_integer(cell, &number) && number >= 0 ? vr_integer(kind, number) : vr_missing();
}

// Rows whose process is not known count as one more process, -1.
static int64_t pid_of(sqlite3_value **cells) {
  vr_value pid = vr_rpd_number(VR_INT, cells[VR_RPD_PID]);
  return vr_is_absent(pid) ? -1 : pid.i;
}

bool vr_rpd_enter_row(vr_rpd_file *file, const char *noun, sqlite3_value **cells, sqlite3_value *name) {
  const char *shown = file->database.shown;
  long long id = sqlite3_value_int64(cells[VR_RPD_ID]);
  int64_t time = 0;
  for (size_t i = VR_RPD_START; i <= VR_RPD_END; i++)
    if (!vr_cell_integer(cells[i], &time))
      return VR_FAIL(file->error, "%s: %s %lld: its %s is not stored as a whole number of nanoseconds", shown,
                     noun, id, i == VR_RPD_START ? "start" : "end");
  // The tracer writes its strings last.
  if (sqlite3_value_type(name) == SQLITE_NULL)
    return VR_FAIL(file->error,
                   "%s: %s %lld: its name is not in the file, as when the traced process was killed before "
                   "the tracer had finished writing",
                   shown, noun, id);
  size_t process = vr_id_index_find(&file->pids, pid_of(cells));
  if (process == SIZE_MAX)
    return VR_FAIL(file->error, "%s: the database was written to while it was being read", shown);
  (void)vr_sink_process(file->sink, process);
  return true;
}

vr_value *vr_rpd_begin_row(vr_rpd_file *file, vr_table table, sqlite3_value **cells) {
  vr_value *row = vr_sink_row(file->sink, table);
  row[VR_F_PID] = vr_rpd_number(VR_INT, cells[VR_RPD_PID]);
  row[VR_F_START] = vr_integer(VR_DURATION, sqlite3_value_int64(cells[VR_RPD_START]));
  row[VR_F_END] = vr_integer(VR_DURATION, sqlite3_value_int64(cells[VR_RPD_END]));
  return row;
}

typedef struct {
  int64_t pid;
  uint64_t digest; // of its rows' starts, which tells it from a process of another run with the same pid
} process;

typedef struct {
  vr_arena *arena;
  vr_map by_pid;
  VR_ARRAY(process *) found;
} process_list;

static bool note_process(void *context, sqlite3_value **cells) {
  process_list *self = context;
  int64_t pid = pid_of(cells);
  process *known = vr_map_find_id(&self->by_pid, (uint64_t)pid);
  if (!known) {
    known = vr_arena_copy(self->arena, &(process){.pid = pid}, sizeof *known);
    vr_map_add_id(&self->by_pid, (uint64_t)pid, known);
    VR_APPEND(self->arena, self->found, known);
  }
  known->digest += vr_hash_mix(0, (uint64_t)sqlite3_value_int64(cells[VR_RPD_START]));
  return true;
}

static int by_pid(const void *a, const void *b) {
  return VR_ORDER((*(process *const *)a)->pid, (*(process *const *)b)->pid);
}

static void close_file(vr_rpd_file *file) {
  vr_id_index_free(&file->pids);
  vr_arena_free(&file->arena);
  vr_database_close(&file->database);
}

static bool survey(const vr_input *input, vr_survey *found, vr_error *error) {
  vr_rpd_file file = {.error = error};
  process_list list = {.arena = &file.arena};
  bool ok = vr_database_open(&file.database, input, error) &&
            vr_rpd_survey_calls(&file, note_process, &list) && vr_rpd_survey_ops(&file, note_process, &list);
  vr_sort((void *)list.found.items, list.found.count, sizeof(process *), by_pid);
  int64_t rank = list.found.count > 1 ? -1 : vr_rank_in_path(input);
  for (size_t i = 0; i < list.found.count; i++) {
    const process *it = list.found.items[i];
    vr_text key = vr_text_format(found->arena, "%" PRId64 " %" PRIx64, it->pid, it->digest);
    VR_PUSH(
        found->processes,
        (vr_process){.key = key, .rank = rank, .digest = vr_survey_digest(found, &it->pid, sizeof it->pid)});
  }
  if (list.found.count == 0) VR_PUSH(found->processes, (vr_process){.rank = rank});
  vr_map_free(&list.by_pid);
  close_file(&file);
  return ok;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_rpd_file file = {.error = error, .sink = sink};
  for (size_t i = 0; i < vr_sink_process_count(sink); i++) {
    const int64_t *pid = (const int64_t *)vr_sink_surveyed(sink, i)->digest.ptr;
    if (pid) (void)vr_id_index_add(&file.pids, *pid);
  }
  bool ok = vr_database_open(&file.database, input, error) && vr_rpd_scan_calls(&file) &&
            vr_rpd_scan_ops(&file) && vr_database_verify(&file.database, error);
  close_file(&file);
  return ok ? VR_READ_OK : VR_READ_DAMAGED;
}

#define SIGNATURE_TABLE "rocpd_api"

static bool recognise(const vr_input *input, const vr_head *head) {
  return (vr_is_sqlite(head) && vr_text_contains(head->bytes, "table" SIGNATURE_TABLE)) ||
         vr_database_recognise(input, head, SIGNATURE_TABLE);
}

static bool promises(vr_text name) {
  return vr_text_ends(name, ".rpd");
}

const vr_reader vr_rpd_reader = {.name = "rpd",
                                 .format = VR_FORMAT_RPD,
                                 .is_sqlite = true,
                                 .recognise = recognise,
                                 .promises = promises,
                                 .survey = survey,
                                 .scan = scan};
