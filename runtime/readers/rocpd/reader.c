// Recognises, surveys and scans a rocpd database. scan.h describes the format and the parts of this reader.
#include "runtime/readers/reader.h"
#include "model/number.h"
#include "runtime/readers/rocpd/scan.h"

// rocmProfileData's .rpd files also name their tables rocpd_..., but none begins like this.
#define TABLE_PREFIX "rocpd_info_"

// The schema nearly always begins in the head, where a table's record has its type and then its name. That
// saves opening the file, which for a compressed one means unpacking it all.
static bool recognise(const vr_input *input, const vr_head *head) {
  return (vr_is_sqlite(head) && vr_text_contains(head->bytes, "table" TABLE_PREFIX)) ||
         vr_database_recognise(input, head, TABLE_PREFIX);
}

static bool promises(vr_text name) {
  return vr_text_ends(name, "_results.db") || (vr_text_starts(name, "rocpd") && vr_text_ends(name, ".db"));
}

// rocprof-sys writes rocpd-N.db, where N is the rank under MPI and otherwise the pid.
static int64_t rank_of(const vr_input *input, int64_t pid) {
  vr_text name = vr_base_name(input->path);
  size_t from = strlen("rocpd-");
  size_t digits = vr_text_starts(name, "rocpd-") ? strspn(name.ptr + from, "0123456789") : 0;
  vr_value number;
  if (digits && vr_text_starts(vr_text_slice(name, from + digits, name.len), ".db") &&
      vr_parse_number(vr_text_slice(name, from, from + digits), &number) && number.kind == VR_INT &&
      number.i >= 0 && number.i != pid)
    return number.i;
  return vr_rank_in_path(input);
}

static bool survey(const vr_input *input, vr_survey *found, vr_error *error) {
  vr_database database;
  vr_rocpd_layout layout = {0};
  bool ok = vr_database_open(&database, input, error) && vr_rocpd_layout_read(&layout, &database, error);
  for (size_t i = 0; ok && i < layout.processes.count; i++) {
    const vr_rocpd_process *process = &layout.processes.items[i];
    int64_t rank = layout.processes.count == 1 ? rank_of(input, process->pid) : -1;
    VR_PUSH(found->processes, (vr_process){.key = vr_text_copy(found->arena, process->key), .rank = rank});
  }
  vr_rocpd_layout_free(&layout);
  vr_database_close(&database);
  return ok;
}

// The state of a scan of counters, devices or threads, in which each column simply fills one field.
typedef struct {
  vr_table table;
  const char *noun;
  vr_sink *sink;
  vr_error *error;
  vr_rocpd_columns columns;
} untimed_scan;

static bool take_untimed_row(void *context, const vr_sql_value *cells) {
  untimed_scan *self = context;
  vr_value *row = vr_sink_row(self->sink, self->table);
  if (!vr_rocpd_columns_fill(&self->columns, cells + 1, row, self->sink, self->error)) return false;
  vr_sink_emit(self->sink, self->table, self->noun, vr_rocpd_number(cells[VR_ROCPD_ID]));
  return true;
}

static bool scan_untimed(const vr_rocpd_process *process, vr_rocpd_source source, vr_table table,
                         vr_sink *sink, vr_error *error) {
  if (!process->from[source]) return true;
  untimed_scan self = {.table = table, .noun = vr_table_about(table)->singular, .sink = sink, .error = error};
  vr_rocpd_columns_open(&self.columns, process, source, table,
                        vr_sink_projection(sink, table)->columns.fields);
  vr_sink_carries(sink, table, self.columns.carried);
  vr_sql_rows rows = vr_sql_rows_of_query(process->database, process->from[source]);
  bool ok = !vr_sink_projects(sink, table) ||
            vr_sql_rows_scan(&rows, self.columns.select, take_untimed_row, &self, error);
  vr_rocpd_columns_close(&self.columns);
  return ok;
}

static bool scan_processes(const vr_rocpd_layout *layout, vr_sink *sink, vr_error *error) {
  for (size_t i = 0; i < layout->processes.count; i++) {
    const vr_rocpd_process *process = &layout->processes.items[i];
    if (!vr_sink_process(sink, i)) continue;
    if (!vr_rocpd_scan_timed(process, sink, error) ||
        !scan_untimed(process, VR_ROCPD_COUNTERS, VR_T_COUNTERS, sink, error) ||
        !scan_untimed(process, VR_ROCPD_DEVICES, VR_T_DEVICES, sink, error) ||
        !scan_untimed(process, VR_ROCPD_THREADS, VR_T_THREADS, sink, error))
      return false;
  }
  return true;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_database database;
  vr_rocpd_layout layout = {0};
  bool ok = vr_database_open_shared(&database, input, vr_sink_threads(sink), error) &&
            vr_rocpd_layout_read(&layout, &database, error);
  if (ok && layout.processes.count != vr_sink_process_count(sink))
    ok = VR_FAIL(error, "%s: the database was written to while it was being read", input->shown);
  ok = ok && vr_rocpd_layout_verify_views(&layout, error) && scan_processes(&layout, sink, error) &&
       vr_sql_rows_verify_all(&database, sink, error);
  vr_read_status failure = database.needs_one_thread ? VR_READ_RESURVEY : VR_READ_DAMAGED;
  vr_rocpd_layout_free(&layout);
  vr_database_close(&database);
  return ok ? VR_READ_OK : failure;
}

const vr_reader vr_rocpd_reader = {.name = "rocpd",
                                   .format = VR_FORMAT_ROCPD,
                                   .is_sqlite = true,
                                   .recognise = recognise,
                                   .promises = promises,
                                   .survey = survey,
                                   .scan = scan};
