// Makes the model's rows from those of rocpd's timed tables.
#include "base/keys.h"
#include "runtime/readers/rocm.h"
#include "runtime/readers/rocpd/scan.h"

enum { MAX_OPERATIONS = 1 << 16 };

const vr_rocpd_source_info vr_rocpd_sources[VR_ROCPD_TIMED_COUNT] = {
    [VR_ROCPD_DISPATCHES] = {"dispatch", VR_T_KERNELS, 0},
    [VR_ROCPD_COPIES] = {"copy", VR_T_COPIES, VR_F(DIRECTION)},
    [VR_ROCPD_ALLOCATIONS] = {"allocation", VR_T_ALLOCATIONS, VR_F(ACTION) | VR_F(SCRATCH)},
    [VR_ROCPD_REGIONS] = {"region", VR_T_CALLS, VR_F(API)},
    [VR_ROCPD_SAMPLES] = {"sample", VR_T_CALLS, VR_F(API)},
};

// A cache entry: everything that depends only on a row's name and category. A trace has millions of rows but
// few such pairs.
typedef struct vr_rocpd_operation {
  int64_t name_id, category_id;
  vr_table table;
  enum { UNTRIED, KEPT, LEFT_OUT } filtered;
  bool scratch;
  vr_value name, category;
  vr_value detail; // a call's api, a copy's direction or an allocation's action
} operation;

static bool is_null(vr_sql_value cell) {
  return cell.type == SQLITE_NULL;
}

static void fill_operation(vr_rocpd_scan *self, operation *op, vr_sql_value name_cell,
                           vr_sql_value category_cell) {
  vr_sql_digits digits[2];
  vr_text name = vr_sql_text(name_cell, &digits[0]);
  vr_text category = vr_sql_text(category_cell, &digits[1]);
  vr_rocm_class class = {.table = vr_rocpd_sources[self->source].table};
  if (class.table == VR_T_CALLS) class = vr_rocm_classify(category, name);
  op->table = class.table;
  if (class.is_no_row) {
    op->filtered = LEFT_OUT;
    return;
  }
  if (op->table == VR_T_CALLS) vr_sink_saw_call(self->sink, vr_text_from(class.api), name);
  vr_sink_recorded(self->sink, op->table);
  if (!(self->wanted & VR_TABLE_BIT(op->table))) return;

  if (op->table == VR_T_KERNELS) name = vr_rocm_kernel_name(name);
  if (!is_null(name_cell)) op->name = vr_sink_name(self->sink, name);
  if (!is_null(category_cell)) op->category = vr_sink_name(self->sink, category);
  if (op->table == VR_T_CALLS) op->detail = vr_sink_name(self->sink, vr_text_from(class.api));
  if (op->table == VR_T_COPIES) op->detail = vr_rocm_direction(name);
  if (op->table == VR_T_ALLOCATIONS) op->detail = vr_rocm_action(name);
  op->scratch = class.scratch || vr_text_starts(name, "SCRATCH_MEMORY_");
}

static bool can_cache(vr_value value) {
  return vr_is_absent(value) || (value.flags & VR_LASTING);
}

// Returns the row's operation from the cache, or else fills in `uncached` and returns that. NULL on an error.
static operation *operation_of(vr_rocpd_scan *self, const vr_sql_value *cells, size_t event,
                               operation *uncached) {
  bool by_ids = self->names.query != NULL;
  int64_t name_id = by_ids ? vr_rocpd_id(cells[VR_ROCPD_NAME]) : VR_ROCPD_NO_ID;
  int64_t category_id =
      event == SIZE_MAX ? VR_ROCPD_NO_ID : self->events->category_ids.items[self->events->categories[event]];
  operation **recent = &self->recent_operations[(uint64_t)name_id % VR_COUNT(self->recent_operations)];
  if (*recent && (*recent)->name_id == name_id && (*recent)->category_id == category_id) return *recent;
  operation *known = vr_map_find_pair(&self->operations, (uint64_t)name_id, (uint64_t)category_id);
  *recent = known;
  if (known) return known;

  *uncached = (operation){.name_id = name_id, .category_id = category_id};
  sqlite3_value *name = NULL;
  sqlite3_value *category = NULL;
  if (by_ids && !vr_lookup_once(&self->names, name_id, &name, self->error)) return NULL;
  if (self->categories.query && !vr_lookup_find(&self->categories, category_id, &category, self->error))
    return NULL;
  fill_operation(self, uncached, by_ids ? vr_sql_value_of(name) : cells[VR_ROCPD_NAME],
                 self->process->queries->by_views ? cells[VR_ROCPD_CATEGORY] : vr_sql_value_of(category));
  if (!by_ids || self->operations.count >= MAX_OPERATIONS || !can_cache(uncached->name) ||
      !can_cache(uncached->category) || !can_cache(uncached->detail))
    return uncached;
  known = vr_map_new_pair(&self->operations, (uint64_t)name_id, (uint64_t)category_id, &self->arena,
                          sizeof *known);
  *known = *uncached;
  return known;
}

// A time that has lost digits is reported as damage, because order and durations would silently be wrong. Any
// other field with such a value is merely missing.
static bool read_time(vr_rocpd_scan *self, const vr_sql_value *cells, size_t which, vr_value *time) {
  int64_t number = 0;
  bool is_whole = vr_sql_integer(cells[which], &number);
  *time = is_whole ? vr_integer(VR_DURATION, number) : vr_missing();
  if (is_whole || is_null(cells[which])) return true;
  return VR_FAIL(self->error, "%s: %s %lld: its %s is not stored as a whole number of nanoseconds",
                 self->process->database->shown, vr_rocpd_sources[self->source].noun,
                 (long long)vr_rocpd_number(cells[VR_ROCPD_ID]), which == VR_ROCPD_START ? "start" : "end");
}

static bool take_start(void *context, sqlite3_value **cells) {
  (void)vr_id_index_add(context, vr_rocpd_id(vr_sql_value_of(cells[0])));
  return true;
}

// rocprof-sys may write GPU work twice: in its own table, and as a region with the same times. Such a region
// is recognised by its start, and left out so that the work counts once.
static bool find_duplicate(vr_rocpd_scan *self, vr_table table, vr_value start, bool *found) {
  vr_rocpd_table_state *state = &self->tables[table];
  for (size_t source = 0; !state->knows_starts && source < VR_ROCPD_REGIONS; source++) {
    if (vr_rocpd_sources[source].table != table) continue;
    vr_text sorted =
        vr_text_format(&self->arena, "(SELECT start FROM %s ORDER BY 1)", self->process->from[source]);
    if (!vr_database_scan(self->process->database, "start", sorted.ptr, take_start, &state->starts,
                          self->error))
      return false;
  }
  state->knows_starts = true;
  *found = vr_id_index_find(&state->starts, vr_is_absent(start) ? VR_ROCPD_NO_ID : start.i) != SIZE_MAX;
  return true;
}

// rocprofv3 names a marker by its roctx function, and keeps the message with the event.
static bool name_marker(vr_rocpd_scan *self, const vr_sql_value *cells, size_t event, vr_value *name) {
  const vr_rocpd_events *events = self->events;
  sqlite3_value *found = NULL;
  if (event != SIZE_MAX && events->back_to_same_data) {
    uint32_t back = events->back_to_same_data[event];
    int64_t id = vr_id_index_at(&events->index, event - back);
    if (!(back ? vr_lookup_find : vr_lookup_once)(&self->messages, id, &found, self->error)) return false;
  }
  vr_sql_value message = self->messages.query ? vr_sql_value_of(found) : cells[VR_ROCPD_MESSAGE];
  if (is_null(message)) return true;
  *name = message.type == SQLITE_TEXT ? vr_sink_name(self->sink, (vr_text){message.bytes, message.length})
                                      : vr_missing();
  return true;
}

static bool passes_filter(vr_rocpd_scan *self, operation *op, const vr_value *row) {
  vr_row_filter *filter = &self->tables[op->table].filter;
  if (op->filtered == KEPT) return true;
  bool keeps = vr_row_filter_keeps(filter, row);
  if (!filter->reads_times && op->table != VR_T_MARKERS) op->filtered = keeps ? KEPT : LEFT_OUT;
  return keeps;
}

// Where a kernel has no label, rocprof-sys repeats its name. That must read as a missing label.
static void drop_repeated_label(vr_value *row) {
  if (vr_is_absent(row[VR_F_LABEL])) return;
  vr_text label = vr_rocm_kernel_name(vr_text_of(row[VR_F_LABEL]));
  if (label.len == 0 || vr_text_equal(label, vr_text_of(row[VR_F_NAME]))) row[VR_F_LABEL] = vr_missing();
}

static bool take_agent(void *context, sqlite3_value **cells) {
  vr_rocpd_scan *self = context;
  int64_t index = 0;
  if (!vr_text_is(vr_cell_text(cells[0]), "GPU")) return true;
  self->gpu_count++;
  self->last_gpu = vr_cell_integer(cells[1], &index) ? vr_int(index) : vr_missing();
  return true;
}

bool vr_rocpd_count_gpus(vr_rocpd_scan *self) {
  const char *agents = self->process->from[VR_ROCPD_DEVICES];
  const char *columns = "type, type_index";
  return !(self->wanted & VR_TABLE_BIT(VR_T_COPIES)) || !agents ||
         !vr_rocpd_can_select(self->process, columns, agents) ||
         vr_database_scan(self->process->database, columns, agents, take_agent, self, self->error);
}

// rocprof-sys may write the destination's agent on both sides. The direction still says which side is the
// host, and the other side is known if there is only one GPU.
static void fix_copy_devices(const vr_rocpd_scan *self, vr_value *row) {
  vr_text direction = vr_is_absent(row[VR_F_DIRECTION]) ? VR_TEXT_OF("") : vr_text_of(row[VR_F_DIRECTION]);
  if (vr_text_starts(direction, "h")) row[VR_F_SOURCE] = vr_missing();
  if (vr_text_ends(direction, "h")) row[VR_F_DESTINATION] = vr_missing();
  if (vr_text_is(direction, "d2h") && self->gpu_count == 1) row[VR_F_SOURCE] = self->last_gpu;
  row[VR_F_DEVICE] = row[vr_is_absent(row[VR_F_SOURCE]) ? VR_F_DESTINATION : VR_F_SOURCE];
}

// The sink needs rising record numbers in each table, but two sources may fill one table. A row whose id does
// not rise takes the next free number. That number depends on all earlier rows, so a thread that has only a
// part fails here, and the file is read again on one thread.
static bool emit(vr_rocpd_scan *self, vr_table table, int64_t id) {
  vr_rocpd_last_record *sent = &self->tables[table].sent;
  bool rises = !sent->any || id > sent->last;
  if (!rises && self->rows->is_part) return false;
  *sent = (vr_rocpd_last_record){true, rises ? id : sent->last + (sent->last < INT64_MAX)};
  vr_sink_emit(self->sink, table, rises ? vr_rocpd_sources[self->source].noun : "record", sent->last);
  return true;
}

static bool finish_row(vr_rocpd_scan *self, const vr_sql_value *cells, size_t event, const operation *op,
                       vr_value *row) {
  if (!vr_rocpd_columns_fill(&self->columns, cells + self->process->queries->timed_head, row, self->sink,
                             self->error))
    return false;
  row[VR_F_CATEGORY] = op->category;
  if (op->table == VR_T_KERNELS) drop_repeated_label(row);
  if (op->table == VR_T_COPIES) row[VR_F_DIRECTION] = op->detail;
  if (self->source == VR_ROCPD_COPIES) fix_copy_devices(self, row);
  if (op->table == VR_T_ALLOCATIONS) {
    row[VR_F_ACTION] = op->detail;
    row[VR_F_SCRATCH] = vr_bool(op->scratch);
  }
  if (event != SIZE_MAX && self->events->stacks && self->events->stacks[event])
    row[VR_F_CORRELATION] = vr_integer(VR_INT, (uint64_t)self->events->stacks[event]);
  if (event != SIZE_MAX && self->args && (self->tables_with_args & VR_TABLE_BIT(op->table)) &&
      !vr_rocpd_args_send(self->args, &self->sender, event, op->table))
    return false;
  return emit(self, op->table, vr_rocpd_number(cells[VR_ROCPD_ID]));
}

bool vr_rocpd_take_row(void *context, const vr_sql_value *cells) {
  vr_rocpd_scan *self = context;
  size_t event = vr_rocpd_event(self->events, cells[VR_ROCPD_EVENT]);
  atomic_bool *claimed = event != SIZE_MAX && self->events->claimed ? &self->events->claimed[event] : NULL;
  if (claimed && self->source == VR_ROCPD_REGIONS) atomic_store_explicit(claimed, true, memory_order_relaxed);
  if (claimed && self->source == VR_ROCPD_SAMPLES && *claimed) return true;
  vr_value start;
  vr_value end;
  operation uncached;
  if (!read_time(self, cells, VR_ROCPD_START, &start) || !read_time(self, cells, VR_ROCPD_END, &end))
    return false;
  operation *op = operation_of(self, cells, event, &uncached);
  if (!op) return false;
  if (!(self->wanted & VR_TABLE_BIT(op->table)) || op->filtered == LEFT_OUT) return true;

  bool is_duplicate = false;
  if (self->source >= VR_ROCPD_REGIONS && op->table != VR_T_CALLS && op->table != VR_T_MARKERS &&
      !find_duplicate(self, op->table, start, &is_duplicate))
    return false;
  vr_value *row = vr_sink_row(self->sink, op->table);
  row[VR_F_NAME] = op->name;
  row[VR_F_START] = start;
  row[VR_F_END] = end;
  if (op->table == VR_T_CALLS) row[VR_F_API] = op->detail;
  if (op->table == VR_T_MARKERS && !name_marker(self, cells, event, &row[VR_F_NAME])) return false;
  if (!is_duplicate && passes_filter(self, op, row)) return finish_row(self, cells, event, op, row);
  vr_sink_discard(self->sink, op->table);
  return true;
}
