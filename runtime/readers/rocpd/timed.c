// Scans one process's timed tables, each in turn, and shares the large ones among threads.
#include "runtime/readers/rocm.h"
#include "runtime/readers/rocpd/scan.h"

#define T(id) VR_TABLE_BIT(VR_T_##id)
#define TIMED_TABLES (T(CALLS) | T(MARKERS) | T(KERNELS) | T(COPIES) | T(MEMSETS) | T(ALLOCATIONS))
#define HEAD_FIELDS (VR_F(NAME) | VR_F(CATEGORY) | VR_F(START) | VR_F(END))

// Tells the sink which fields this source can fill, so that a rule on any other field does not pass for lack
// of data.
static void declare_fields(const vr_rocpd_scan *self) {
  vr_table table = vr_rocpd_sources[self->source].table;
  bool by_views = self->process->queries->by_views;
  vr_fields fields = HEAD_FIELDS | self->columns.carried;
  if (!by_views) fields |= VR_F(CORRELATION);
  if (self->has_args && (!by_views || table == VR_T_CALLS)) fields |= VR_F(ARGS);
  if ((fields & VR_F(SOURCE)) && (fields & VR_F(DESTINATION))) fields |= VR_F(DEVICE);
  vr_sink_carries(self->sink, table, fields | vr_rocpd_sources[self->source].derived);
  if (table == VR_T_CALLS) vr_sink_carries(self->sink, VR_T_MARKERS, fields);
}

static bool open_lookup(const vr_rocpd_scan *self, vr_lookup *lookup, const char *sql) {
  vr_database *database = self->process->database;
  return !sql || vr_lookup_open(lookup, database, vr_rocpd_expand(self->process, sql)) ||
         vr_database_fail(database, self->error);
}

// Regions are read if any timed table is wanted, because they may hold rows of every such table, and they
// show which APIs were being traced.
static vr_fields fields_to_read(const vr_rocpd_scan *self) {
  vr_table table = vr_rocpd_sources[self->source].table;
  return table == VR_T_CALLS ? self->wanted_fields : vr_sink_projection(self->sink, table)->columns.fields;
}

static bool scan_rows(vr_rocpd_scan *self) {
  const vr_rocpd_process *process = self->process;
  vr_table table = vr_rocpd_sources[self->source].table;
  const char *names = process->queries->sources[self->source].name_lookup;
  vr_fields wanted = fields_to_read(self);
  if (wanted & VR_F(DEVICE)) wanted |= VR_F(SOURCE) | VR_F(DESTINATION);
  vr_rocpd_columns_open(&self->columns, process, self->source, table, wanted);
  if (self->source != VR_ROCPD_SAMPLES) declare_fields(self);
  bool ok =
      !wanted || (open_lookup(self, &self->names, names) &&
                  vr_sql_rows_scan(self->rows, self->columns.select, vr_rocpd_take_row, self, self->error));
  vr_rocpd_columns_close(&self->columns);
  vr_lookup_close(&self->names);
  vr_map_free(&self->operations);
  memset((void *)self->recent_operations, 0, sizeof self->recent_operations);
  vr_arena_reset(&self->arena);
  return ok;
}

// Prepares the filters and lookups, which threads cannot share.
static bool open_scan(vr_rocpd_scan *self) {
  const vr_rocpd_process *process = self->process;
  self->sender = (vr_rocpd_args_sender){.sink = self->sink, .error = self->error};
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++) {
    vr_fields fields = vr_sink_projection(self->sink, table)->columns.fields;
    if (!fields || !(VR_TABLE_BIT(table) & TIMED_TABLES)) continue;
    self->wanted |= VR_TABLE_BIT(table);
    self->wanted_fields |= fields;
    if (self->has_args && (fields & VR_F(ARGS))) self->tables_with_args |= VR_TABLE_BIT(table);
    vr_row_filter *filter = &self->tables[table].filter;
    vr_row_filter_open(filter, process->database, self->sink, table);
    // A filter on times runs for every row, which costs more than sending a row that has no arguments.
    if (filter->reads_times && !(self->tables_with_args & VR_TABLE_BIT(table))) {
      vr_row_filter_close(filter);
      filter->reads_times = false;
    }
  }
  return open_lookup(self, &self->categories, process->queries->category_lookup) &&
         open_lookup(self, &self->messages, process->queries->message_lookup);
}

static void close_scan(vr_rocpd_scan *self) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    vr_row_filter_close(&self->tables[table].filter);
    vr_id_index_free(&self->tables[table].starts);
  }
  vr_rocpd_args_sender_free(&self->sender);
  vr_lookup_close(&self->categories);
  vr_lookup_close(&self->messages);
  vr_arena_free(&self->arena);
}

typedef struct {
  const vr_rocpd_scan *parent;
  vr_rocpd_last_record sent[VR_MAX_CONNECTIONS][VR_TABLE_COUNT];
} parallel_scan;

static bool scan_part(void *context, size_t index, vr_sql_rows *part, vr_sink *sink, vr_error *error) {
  parallel_scan *shared = context;
  const vr_rocpd_scan *parent = shared->parent;
  vr_arena arena = {0};
  vr_rocpd_process process = *parent->process;
  process.database = part->database;
  process.arena = &arena;
  vr_rocpd_scan self = {.process = &process,
                        .sink = sink,
                        .error = error,
                        .has_args = parent->has_args,
                        .events = parent->events,
                        .args = parent->args,
                        .gpu_count = parent->gpu_count,
                        .last_gpu = parent->last_gpu,
                        .rows = part,
                        .source = parent->source};
  for (size_t table = 0; table < VR_TABLE_COUNT; table++)
    self.tables[table].sent = parent->tables[table].sent;
  bool ok = open_scan(&self) && scan_rows(&self);
  for (size_t table = 0; table < VR_TABLE_COUNT; table++)
    shared->sent[index][table] = self.tables[table].sent;
  close_scan(&self);
  vr_arena_free(&arena);
  return ok;
}

// Samples stay on one thread, because they follow the regions in the same tables, and so their record numbers
// depend on all the rows before them.
static bool scan_source(vr_rocpd_scan *self) {
  const vr_rocpd_process *process = self->process;
  const char *stored = fields_to_read(self) ? process->queries->sources[self->source].stored : NULL;
  if (!vr_rocpd_open_rows(process, stored, process->from[self->source], self->rows, self->error))
    return false;
  size_t count = self->source == VR_ROCPD_SAMPLES ? 1 : vr_sql_rows_part_count(self->rows);
  if (count == 1) return scan_rows(self);
  parallel_scan shared = {.parent = self};
  bool ok = vr_sql_rows_read_parts(self->rows, scan_part, &shared, self->sink, self->error);
  for (size_t i = 0; i < count; i++)
    for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
      vr_rocpd_last_record *sent = &self->tables[table].sent;
      if (shared.sent[i][table].any && (!sent->any || shared.sent[i][table].last > sent->last))
        *sent = shared.sent[i][table];
    }
  return ok;
}

static bool load_events_and_args(vr_rocpd_scan *self) {
  const vr_rocpd_process *process = self->process;
  vr_fields wanted = (self->wanted_fields & VR_F(CORRELATION)) |
                     (vr_sink_projection(self->sink, VR_T_MARKERS)->columns.fields & VR_F(NAME));
  // The views give both with each row.
  if (process->queries->by_views) wanted = 0;
  if (!vr_rocpd_events_load(self->events, process, wanted, self->sink, self->error)) return false;
  if (!self->tables_with_args) return true;
  self->args = vr_rocpd_args_load(process, self->events, self->tables_with_args, self->sink, self->error);
  return self->args != NULL;
}

static bool reject_dropped_events(void *context, sqlite3_value **category) {
  const vr_rocpd_scan *self = context;
  return !*category || !vr_rocm_classify(vr_cell_text(*category), VR_TEXT_OF("")).is_loss ||
         VR_FAIL(self->error, "%s: " VR_ROCM_LOSS, self->process->database->shown);
}

// Fails if the driver dropped events, since a rule could pass on what is left. The driver may report that as
// a region, a sample or a counter value, so this looks at the categories of all events.
static bool require_no_dropped_events(vr_rocpd_scan *self) {
  const vr_rocpd_process *process = self->process;
  if (process->queries->categories)
    return vr_database_scan(process->database, "category",
                            vr_rocpd_expand(process, process->queries->categories), reject_dropped_events,
                            self, self->error);
  for (size_t i = 0; i < self->events->category_ids.count; i++) {
    sqlite3_value *category = NULL;
    if (!vr_lookup_find(&self->categories, self->events->category_ids.items[i], &category, self->error) ||
        !reject_dropped_events(self, &category))
      return false;
  }
  return true;
}

bool vr_rocpd_scan_timed(const vr_rocpd_process *process, vr_sink *sink, vr_error *error) {
  vr_rocpd_events events = {0};
  vr_sql_rows rows;
  vr_rocpd_scan self = {.process = process,
                        .sink = sink,
                        .error = error,
                        .has_args = vr_rocpd_has_args(process),
                        .events = &events,
                        .rows = &rows};
  bool ok = open_scan(&self) && load_events_and_args(&self) && require_no_dropped_events(&self) &&
            vr_rocpd_count_gpus(&self);
  for (self.source = 0; ok && self.source < VR_ROCPD_TIMED_COUNT; self.source++)
    ok = scan_source(&self);
  close_scan(&self);
  vr_rocpd_args_free(self.args);
  vr_rocpd_events_free(&events);
  return ok;
}
