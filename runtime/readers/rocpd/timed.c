// One process's calls, markers, kernels, copies and allocations.
#include "runtime/readers/rocpd/timed.h"

#include "runtime/readers/rocm.h"
#include "runtime/readers/rocpd/args.h"
#include "runtime/readers/rocpd/columns.h"
#include "runtime/syntax/sqlite/filter.h"
#include "runtime/syntax/sqlite/ranges.h"

#define T(id) VR_TABLE_BIT(VR_T_##id)
#define HOST_TABLES (T(CALLS) | T(MARKERS))
#define TIMED_TABLES (HOST_TABLES | T(KERNELS) | T(COPIES) | T(MEMSETS) | T(ALLOCATIONS))
#define HEAD_FIELDS (VR_F(NAME) | VR_F(CATEGORY) | VR_F(START) | VR_F(END))

enum { MAX_OPERATIONS = 1 << 16 };

// The rows of a source whose table is `calls` go wherever their category says.
static const struct {
  const char *noun;
  vr_table table;
  vr_fields derived; // from the name
} sources[VR_ROCPD_TIMED_COUNT] = {
    [VR_ROCPD_DISPATCHES] = {"dispatch", VR_T_KERNELS, 0},
    [VR_ROCPD_COPIES] = {"copy", VR_T_COPIES, VR_F(DIRECTION)},
    [VR_ROCPD_ALLOCATIONS] = {"allocation", VR_T_ALLOCATIONS, VR_F(ACTION) | VR_F(SCRATCH)},
    [VR_ROCPD_REGIONS] = {"region", VR_T_CALLS, VR_F(API)},
    [VR_ROCPD_SAMPLES] = {"sample", VR_T_CALLS, VR_F(API)},
};

// What follows from a name and a category, worked out once for all the rows that have them.
typedef struct {
  int64_t name_id, category_id;
  vr_table table;
  enum { UNTRIED, KEPT, LEFT_OUT } filtered;
  bool scratch;
  vr_value name, category;
  vr_value detail; // a call's api, a copy's direction or an allocation's action
} operation;

typedef struct {
  bool any;
  int64_t last;
} records;

typedef struct {
  vr_row_filter filter;
  records sent;
  bool knows_starts;
  vr_id_index starts; // of the rows in the table's own source
} table_state;

typedef struct {
  const vr_rocpd_part *part;
  vr_sink *sink;
  vr_error *error;
  vr_tables wanted, wants_args;
  vr_fields wanted_fields;
  vr_rocpd_events *events; // with `args`, shared by all threads
  vr_rocpd_args *args;
  vr_rocpd_args_sender sender;
  vr_row_range *range; // NULL if this scan has all the rows
  vr_lookup categories, messages;
  table_state tables[VR_TABLE_COUNT];
  size_t gpu_count;
  vr_value last_gpu;
  // The rest belongs to the source being read.
  vr_rocpd_source source;
  vr_rocpd_columns columns;
  vr_lookup names;
  vr_map operations;
  vr_arena arena;
} scan;

static bool is_null(sqlite3_value *cell) {
  return !cell || sqlite3_value_type(cell) == SQLITE_NULL;
}

static vr_text text_or_empty(sqlite3_value *cell) {
  return cell ? vr_cell_text(cell) : VR_TEXT_OF("");
}

static void describe(scan *self, operation *op, sqlite3_value *name_cell, sqlite3_value *category_cell) {
  vr_text name = text_or_empty(name_cell);
  vr_text category = text_or_empty(category_cell);
  vr_rocm_class class = {.table = sources[self->source].table};
  if (class.table == VR_T_CALLS) class = vr_rocm_classify(category, name);
  op->table = class.table;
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

static bool has_ids(const void *item, const void *key) {
  const operation *a = item;
  const operation *b = key;
  return a->name_id == b->name_id && a->category_id == b->category_id;
}

static bool lasts(vr_value value) {
  return vr_is_absent(value) || (value.flags & VR_LASTING);
}

// The row's operation: a remembered one, or else `fresh`, filled in. NULL on an error.
static operation *operation_of(scan *self, sqlite3_value **cells, size_t event, operation *fresh) {
  sqlite3_value *name = cells[VR_ROCPD_NAME];
  bool by_ids = self->names.query != NULL;
  fresh->name_id = by_ids ? vr_rocpd_id(name) : VR_ROCPD_NO_ID;
  fresh->category_id =
      event == SIZE_MAX ? VR_ROCPD_NO_ID : self->events->category_ids.items[self->events->categories[event]];
  uint64_t hash = vr_hash_mix(vr_hash_mix(0, (uint64_t)fresh->name_id), (uint64_t)fresh->category_id);
  operation *known = vr_map_find(&self->operations, hash, has_ids, fresh);
  if (known) return known;

  *fresh = (operation){.name_id = fresh->name_id, .category_id = fresh->category_id};
  sqlite3_value *category = self->part->forms->by_views ? cells[VR_ROCPD_CATEGORY] : NULL;
  if (by_ids && !vr_lookup_once(&self->names, fresh->name_id, &name, self->error)) return NULL;
  if (self->categories.query &&
      !vr_lookup_find(&self->categories, fresh->category_id, &category, self->error))
    return NULL;
  describe(self, fresh, name, category);
  if (!by_ids || self->operations.count >= MAX_OPERATIONS || !lasts(fresh->name) || !lasts(fresh->category) ||
      !lasts(fresh->detail))
    return fresh;
  known = vr_arena_copy(&self->arena, fresh, sizeof *fresh);
  vr_map_add(&self->operations, hash, known);
  return known;
}

// Every verdict rests on times, so one that lost digits is damage, where another field would be missing.
static bool read_time(scan *self, sqlite3_value **cells, size_t which, vr_value *time) {
  int64_t number = 0;
  bool is_whole = vr_cell_integer(cells[which], &number);
  *time = is_whole ? vr_integer(VR_DURATION, number) : vr_missing();
  if (is_whole || is_null(cells[which])) return true;
  return VR_FAIL(self->error, "%s: %s %lld: its %s is not stored as a whole number of nanoseconds",
                 self->part->database->shown, sources[self->source].noun,
                 sqlite3_value_int64(cells[VR_ROCPD_ID]), which == VR_ROCPD_START ? "start" : "end");
}

static bool take_start(void *context, sqlite3_value **cells) {
  (void)vr_id_index_add(context, vr_rocpd_id(cells[0]));
  return true;
}

// rocprof-sys may write GPU work twice: in its own table, and as a region with the same times.
static bool find_twin(scan *self, vr_table table, vr_value start, bool *found) {
  table_state *state = &self->tables[table];
  for (size_t source = 0; !state->knows_starts && source < VR_ROCPD_REGIONS; source++) {
    if (sources[source].table != table) continue;
    vr_text sorted =
        vr_text_format(&self->arena, "(SELECT start FROM %s ORDER BY 1)", self->part->from[source]);
    if (!vr_database_scan(self->part->database, "start", sorted.ptr, take_start, &state->starts, self->error))
      return false;
  }
  state->knows_starts = true;
  *found = vr_id_index_find(&state->starts, vr_is_absent(start) ? VR_ROCPD_NO_ID : start.i) != SIZE_MAX;
  return true;
}

// rocprofv3 names a marker by its roctx function, and keeps the message with the event.
static bool name_marker(scan *self, sqlite3_value **cells, vr_value *name) {
  sqlite3_value *message = self->messages.query ? NULL : cells[VR_ROCPD_MESSAGE];
  if (self->messages.query &&
      !vr_lookup_once(&self->messages, vr_rocpd_id(cells[VR_ROCPD_EVENT]), &message, self->error))
    return false;
  if (is_null(message)) return true;
  *name = sqlite3_value_type(message) == SQLITE_TEXT ? vr_sink_name(self->sink, vr_cell_text(message))
                                                     : vr_missing();
  return true;
}

static bool passes_filter(scan *self, operation *op, const vr_value *row) {
  vr_row_filter *filter = &self->tables[op->table].filter;
  if (op->filtered == KEPT) return true;
  bool keeps = vr_row_filter_keeps(filter, row);
  if (!filter->reads_times && op->table != VR_T_MARKERS) op->filtered = keeps ? KEPT : LEFT_OUT;
  return keeps;
}

// A label that only repeats the kernel's name is rocprof-sys's way of having none.
static void settle_label(vr_value *row) {
  if (vr_is_absent(row[VR_F_LABEL])) return;
  vr_text label = vr_rocm_kernel_name(vr_text_of(row[VR_F_LABEL]));
  if (label.len == 0 || vr_text_equal(label, vr_text_of(row[VR_F_NAME]))) row[VR_F_LABEL] = vr_missing();
}

static bool take_agent(void *context, sqlite3_value **cells) {
  scan *self = context;
  int64_t index = 0;
  if (!vr_text_is(vr_cell_text(cells[0]), "GPU")) return true;
  self->gpu_count++;
  self->last_gpu = vr_cell_integer(cells[1], &index) ? vr_int(index) : vr_missing();
  return true;
}

static bool count_gpus(scan *self) {
  const char *agents = self->part->from[VR_ROCPD_DEVICES];
  const char *columns = "type, type_index";
  return !(self->wanted & T(COPIES)) || !agents || !vr_rocpd_fits(self->part, columns, agents) ||
         vr_database_scan(self->part->database, columns, agents, take_agent, self, self->error);
}

// rocprof-sys may write the destination's agent on both sides. The direction still says which side is the
// host, and the other side is known if there is only one GPU.
static void settle_sides(const scan *self, vr_value *row) {
  vr_text direction = vr_is_absent(row[VR_F_DIRECTION]) ? VR_TEXT_OF("") : vr_text_of(row[VR_F_DIRECTION]);
  if (vr_text_starts(direction, "h")) row[VR_F_SOURCE] = vr_missing();
  if (vr_text_ends(direction, "h")) row[VR_F_DESTINATION] = vr_missing();
  if (vr_text_is(direction, "d2h") && self->gpu_count == 1) row[VR_F_SOURCE] = self->last_gpu;
  row[VR_F_DEVICE] = row[vr_is_absent(row[VR_F_SOURCE]) ? VR_F_DESTINATION : VR_F_SOURCE];
}

// Two sources may fill one table, and a table's records must rise. Where the ids do not, a record follows
// from all the rows before it, which a range does not have.
static bool emit(scan *self, vr_table table, int64_t id) {
  records *sent = &self->tables[table].sent;
  bool rises = !sent->any || id > sent->last;
  if (!rises && self->range) return false;
  *sent = (records){true, rises ? id : sent->last + (sent->last < INT64_MAX)};
  vr_sink_emit(self->sink, table, rises ? sources[self->source].noun : "record", sent->last);
  return true;
}

static bool finish_row(scan *self, sqlite3_value **cells, size_t event, const operation *op, vr_value *row) {
  if (!vr_rocpd_columns_fill(&self->columns, cells + self->part->forms->timed_head, row, self->sink,
                             self->error))
    return false;
  row[VR_F_CATEGORY] = op->category;
  if (op->table == VR_T_KERNELS) settle_label(row);
  if (op->table == VR_T_COPIES) row[VR_F_DIRECTION] = op->detail;
  if (self->source == VR_ROCPD_COPIES) settle_sides(self, row);
  if (op->table == VR_T_ALLOCATIONS) {
    row[VR_F_ACTION] = op->detail;
    row[VR_F_SCRATCH] = vr_bool(op->scratch);
  }
  if (event != SIZE_MAX && self->events->stacks && self->events->stacks[event])
    row[VR_F_CORRELATION] = vr_integer(VR_INT, (uint64_t)self->events->stacks[event]);
  if (event != SIZE_MAX && self->args && (self->wants_args & VR_TABLE_BIT(op->table)) &&
      !vr_rocpd_args_send(self->args, &self->sender, event, op->table))
    return false;
  return emit(self, op->table, sqlite3_value_int64(cells[VR_ROCPD_ID]));
}

static bool take_row(void *context, sqlite3_value **cells) {
  scan *self = context;
  size_t event = vr_rocpd_event(self->events, cells[VR_ROCPD_EVENT]);
  atomic_bool *claimed = event != SIZE_MAX && self->events->claimed ? &self->events->claimed[event] : NULL;
  if (claimed && self->source == VR_ROCPD_REGIONS) atomic_store_explicit(claimed, true, memory_order_relaxed);
  if (claimed && self->source == VR_ROCPD_SAMPLES && *claimed) return true;
  vr_value start;
  vr_value end;
  operation fresh;
  if (!read_time(self, cells, VR_ROCPD_START, &start) || !read_time(self, cells, VR_ROCPD_END, &end))
    return false;
  operation *op = operation_of(self, cells, event, &fresh);
  if (!op) return false;
  if (!(self->wanted & VR_TABLE_BIT(op->table)) || op->filtered == LEFT_OUT) return true;

  bool is_twin = false;
  if (self->source >= VR_ROCPD_REGIONS && !(VR_TABLE_BIT(op->table) & HOST_TABLES) &&
      !find_twin(self, op->table, start, &is_twin))
    return false;
  vr_value *row = vr_sink_row(self->sink, op->table);
  row[VR_F_NAME] = op->name;
  row[VR_F_START] = start;
  row[VR_F_END] = end;
  if (op->table == VR_T_CALLS) row[VR_F_API] = op->detail;
  if (op->table == VR_T_MARKERS && !name_marker(self, cells, &row[VR_F_NAME])) return false;
  if (!is_twin && passes_filter(self, op, row)) return finish_row(self, cells, event, op, row);
  vr_sink_discard(self->sink, op->table);
  return true;
}

static void declare(const scan *self, bool has_args) {
  vr_table table = sources[self->source].table;
  bool by_views = self->part->forms->by_views;
  vr_fields fields = HEAD_FIELDS | self->columns.carried;
  if (!by_views) fields |= VR_F(CORRELATION);
  if (has_args && (!by_views || table == VR_T_CALLS)) fields |= VR_F(ARGS);
  if ((fields & VR_F(SOURCE)) && (fields & VR_F(DESTINATION))) fields |= VR_F(DEVICE);
  vr_sink_carries(self->sink, table, fields | sources[self->source].derived);
  if (table == VR_T_CALLS) vr_sink_carries(self->sink, VR_T_MARKERS, fields);
}

static bool open_lookup(const scan *self, vr_lookup *lookup, const char *sql) {
  vr_database *database = self->part->database;
  return !sql || vr_lookup_open(lookup, database, vr_rocpd_expand(self->part, sql)) ||
         vr_database_fail(database, self->error);
}

static bool take_rows(scan *self) {
  const char *select = self->columns.select;
  if (self->range) return vr_range_scan(self->range, select, NULL, take_row, self);
  return vr_database_scan(self->part->database, select, self->part->from[self->source], take_row, self,
                          self->error);
}

// Regions are read whatever is wanted: they may hold rows of any table, and they show what was being traced.
static bool scan_source(scan *self, bool has_args) {
  const vr_rocpd_part *part = self->part;
  vr_table table = sources[self->source].table;
  const char *names = part->forms->sources[self->source].name_lookup;
  vr_fields wanted =
      table == VR_T_CALLS ? self->wanted_fields : vr_sink_request(self->sink, table)->columns.fields;
  if (wanted & VR_F(DEVICE)) wanted |= VR_F(SOURCE) | VR_F(DESTINATION);
  vr_rocpd_columns_open(&self->columns, part, self->source, table, wanted);
  if (self->source != VR_ROCPD_SAMPLES) declare(self, has_args);
  bool ok = !wanted || (open_lookup(self, &self->names, names) && take_rows(self));
  vr_rocpd_columns_close(&self->columns);
  vr_lookup_close(&self->names);
  vr_map_free(&self->operations);
  self->operations = (vr_map){0};
  vr_arena_reset(&self->arena);
  return ok;
}

// Makes what each thread needs for itself.
static bool open_scan(scan *self, bool has_args) {
  const vr_rocpd_part *part = self->part;
  self->sender = (vr_rocpd_args_sender){.sink = self->sink, .error = self->error};
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++) {
    vr_fields fields = vr_sink_request(self->sink, table)->columns.fields;
    if (!fields || !(VR_TABLE_BIT(table) & TIMED_TABLES)) continue;
    self->wanted |= VR_TABLE_BIT(table);
    self->wanted_fields |= fields;
    if (has_args && (fields & VR_F(ARGS))) self->wants_args |= VR_TABLE_BIT(table);
    vr_row_filter *filter = &self->tables[table].filter;
    vr_row_filter_open(filter, part->database, self->sink, table);
    // A filter on times runs for every row, which costs more than sending a row that has no arguments.
    if (filter->reads_times && !(self->wants_args & VR_TABLE_BIT(table))) {
      vr_row_filter_close(filter);
      filter->reads_times = false;
    }
  }
  return !self->wanted || (open_lookup(self, &self->categories, part->forms->category_lookup) &&
                           open_lookup(self, &self->messages, part->forms->message_lookup));
}

static void close_scan(scan *self) {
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
  const scan *whole;
  bool has_args;
  records sent[VR_MOST_CONNECTIONS][VR_TABLE_COUNT];
} split;

static bool scan_range(void *context, size_t index, vr_row_range *range, vr_sink *sink, vr_error *error) {
  split *all = context;
  const scan *whole = all->whole;
  vr_arena arena = {0};
  vr_rocpd_part part = *whole->part;
  part.database = vr_range_database(range);
  part.arena = &arena;
  scan self = {.part = &part,
               .sink = sink,
               .error = error,
               .events = whole->events,
               .args = whole->args,
               .range = range,
               .source = whole->source};
  for (size_t table = 0; table < VR_TABLE_COUNT; table++)
    self.tables[table].sent = whole->tables[table].sent;
  bool ok = open_scan(&self, all->has_args) && scan_source(&self, all->has_args);
  for (size_t table = 0; table < VR_TABLE_COUNT; table++)
    all->sent[index][table] = self.tables[table].sent;
  close_scan(&self);
  vr_arena_free(&arena);
  return ok;
}

// Regions are most of a trace, so they are shared out among the threads.
static bool scan_regions(scan *self, bool has_args) {
  vr_database *database = self->part->database;
  split all = {.whole = self, .has_args = has_args};
  vr_range_job job = {self->wanted ? vr_rocpd_keyed_table(self->part, "region") : NULL, scan_range, &all};
  size_t count = job.table ? vr_range_count(database, job.table) : 1;
  bool ok = count > 1 ? vr_ranges_share(database, count, &job, self->sink, self->error)
                      : scan_source(self, has_args);
  for (size_t i = 0; i < count; i++)
    for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
      records *sent = &self->tables[table].sent;
      if (all.sent[i][table].any && (!sent->any || all.sent[i][table].last > sent->last))
        *sent = all.sent[i][table];
    }
  if (ok && self->wanted) vr_rocpd_note_walked(self->part, "region");
  return ok;
}

typedef struct {
  scan *whole;
  const char *unread; // a table's name
  bool walks, loaded, walked;
} opening;

static void load_or_walk(void *context, size_t index, vr_sink *sink) {
  opening *work = context;
  const scan *self = work->whole;
  bool with_stacks = !self->part->forms->by_views && (self->wanted_fields & VR_F(CORRELATION));
  if (index == 0)
    work->loaded =
        vr_rocpd_events_load(self->events, self->part, with_stacks, work->walks ? NULL : sink, self->error);
  else
    work->walked = vr_database_walk(self->part->database->helpers, work->unread);
}

// Arguments are most of a file's bytes. If they are not wanted, a second thread looks for damage in them
// meanwhile, and leaves any that it finds for the last search to report.
static bool load_events_and_args(scan *self) {
  const vr_rocpd_part *part = self->part;
  if (!self->wanted) return true;
  opening work = {.whole = self, .unread = vr_rocpd_table_name(part, "arg")};
  work.walks = !self->wants_args && part->database->helper_count && vr_rocpd_keyed_table(part, "arg");
  vr_sink_share(self->sink, work.walks ? 2 : 1, load_or_walk, &work);
  if (work.walked) vr_rocpd_note_walked(part, "arg");
  if (!work.loaded || !self->wants_args) return work.loaded;
  self->args = vr_rocpd_args_load(part, self->events, self->wants_args, self->sink, self->error);
  return self->args != NULL;
}

bool vr_rocpd_scan_timed(const vr_rocpd_part *part, vr_sink *sink, vr_error *error) {
  vr_rocpd_events events = {0};
  scan self = {.part = part, .sink = sink, .error = error, .events = &events};
  bool has_args = vr_rocpd_has_args(part);
  bool ok = open_scan(&self, has_args) && load_events_and_args(&self) && count_gpus(&self);
  for (self.source = 0; ok && self.source < VR_ROCPD_TIMED_COUNT; self.source++)
    ok = self.source == VR_ROCPD_REGIONS ? scan_regions(&self, has_args) : scan_source(&self, has_args);
  close_scan(&self);
  vr_rocpd_args_free(self.args);
  vr_rocpd_events_free(&events);
  return ok;
}
