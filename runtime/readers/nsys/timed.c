// Reads each source of an Nsight Systems export, and sends its rows: calls, markers, kernels, copies, memsets
// and allocations. A long table is split into parts, one for each thread.
//
// A table that no rule reads is still scanned, since its rows show which processes there are and what each
// recorded. That costs little more than the search for damage, which it replaces.
#include "model/apis.h"
#include "runtime/readers/nsys/repeats.h"
#include "runtime/syntax/sqlite/filter.h"
#include "runtime/syntax/sqlite/lookup.h"

enum { MAX_NAMES = 1 << 16, MAX_NAME_BYTES = 16 << 20 };

// A row's name. One from StringIds is worked out once for all the rows that have it.
typedef struct {
  vr_text text;   // its `ptr` is NULL if there is no name
  vr_value value; // for the sink; it is made again for each row unless it is VR_LASTING
  enum { UNTRIED, KEPT, LEFT_OUT } filtered;
  bool has_version, is_pthread;
  uint64_t callers; // a bit for each of the first 64 processes that the sink knows to have made this call
} row_name;

// The thread or process that a global id stands for.
typedef struct {
  bool has_id;
  int64_t global_id;
  size_t process; // in the survey's order
  vr_value pid;
} owner;

typedef struct {
  const vr_nsys_column *column;
  size_t cell; // the first of its cells in a row
  vr_kind kind;
} wanted_column;

typedef struct source_scan source_scan;

// What one thread keeps while it reads its part of a source.
typedef struct {
  const source_scan *scan;
  vr_database *database;
  vr_sink *sink;
  vr_error *error;
  vr_arena arena;
  vr_row_filter filter;
  vr_lookup strings;
  vr_map names, owners_by_id;
  VR_ARRAY(owner *) owners;
  owner *owner, *without_id; // that of the present row, and that of rows with no global id
  bool is_supplied;          // no other file supplies the present row's process
  vr_value *row;
  vr_value api, category;
  vr_nsys_pairing pairing;
} part_scan;

// The reading of one source.
struct source_scan {
  vr_nsys_export *file;
  const vr_nsys_mapping *mapping;
  int64_t earlier_rows; // of the sources before it that fill the same table, whose records must rise
  bool is_wanted, pairs_calls;
  vr_fields fields; // the wanted ones
  const char *select;
  size_t count;
  wanted_column wanted[VR_NSYS_MAX_COLUMNS];
  part_scan *parts[VR_MAX_CONNECTIONS];
};

// Fills in `fresh` from StringIds, and caches it if there is room. Returns NULL on an error.
static row_name *read_name(part_scan *self, int64_t id, row_name *fresh) {
  *fresh = (row_name){.filtered = KEPT};
  sqlite3_value *stored = NULL;
  if (!vr_lookup_once(&self->strings, id, &stored, self->error)) return NULL;
  if (stored && sqlite3_value_type(stored) != SQLITE_NULL) {
    fresh->text = vr_cell_text(stored);
    fresh->has_version = vr_nsys_has_version(fresh->text.ptr);
    fresh->is_pthread = vr_text_starts(fresh->text, "pthread_");
  }
  if (self->names.count >= MAX_NAMES || self->arena.held >= MAX_NAME_BYTES) return fresh;
  row_name *known = vr_arena_copy(&self->arena, fresh, sizeof *fresh);
  if (known->text.ptr) known->text = vr_text_copy(&self->arena, known->text);
  known->filtered = UNTRIED;
  vr_map_add_id(&self->names, (uint64_t)id, known);
  return known;
}

// The cell holds the name, or its id in StringIds.
static inline row_name *find_name(part_scan *self, vr_sql_value cell, row_name *fresh,
                                  vr_sql_digits *digits) {
  int64_t id = 0;
  if (!vr_sql_integer(cell, &id)) {
    *fresh = (row_name){.filtered = KEPT};
    if (cell.type != SQLITE_NULL) fresh->text = vr_sql_text(cell, digits);
    return fresh;
  }
  row_name *known = vr_map_find_id(&self->names, (uint64_t)id);
  return known ? known : read_name(self, id, fresh);
}

static inline vr_value name_value(const part_scan *self, row_name *name) {
  if (name->text.ptr && !(name->value.flags & VR_LASTING))
    name->value = vr_sink_name(self->sink, self->scan->mapping->table == VR_T_CALLS
                                               ? vr_without_cupti_version(name->text)
                                               : name->text);
  return name->value;
}

// A name may show another API than the one that its table stands for, or that kernels were launched.
static void note_call(const part_scan *self, row_name *name) {
  uint64_t caller = self->owner->process < 64 ? UINT64_C(1) << self->owner->process : 0;
  if (!name->text.ptr || (name->callers & caller)) return;
  name->callers |= caller;
  vr_sink_saw_call(self->sink, vr_text_from(self->scan->mapping->api), name->text);
}

// Returns NULL if the survey did not list the row's process.
static owner *add_owner(part_scan *self, vr_sql_value global_id) {
  int64_t process_id = vr_nsys_process_id(global_id);
  owner added = {.process = vr_id_index_find(&self->scan->file->process_ids, process_id)};
  if (added.process == SIZE_MAX) {
    self->database->needs_one_thread |= !vr_sink_is_thorough(self->sink);
    vr_error_set(self->error, "%s: the database was written to while it was being read",
                 self->database->shown);
    return NULL;
  }
  added.has_id = vr_sql_integer(global_id, &added.global_id);
  if (added.has_id) added.pid = vr_int((int64_t)((uint64_t)process_id & (uint64_t)VR_NSYS_ID_MASK));
  owner *kept = vr_arena_copy(&self->arena, &added, sizeof added);
  VR_APPEND(&self->arena, self->owners, kept);
  if (added.has_id)
    vr_map_add_id(&self->owners_by_id, (uint64_t)added.global_id, kept);
  else
    self->without_id = kept;
  return kept;
}

// Tells the sink whose row this is.
static inline bool enter_owner(part_scan *self, vr_sql_value global_id) {
  const owner *last = self->owner;
  if (last && last->has_id && global_id.type == SQLITE_INTEGER && global_id.integer == last->global_id)
    return true;
  int64_t id = 0;
  owner *found =
      vr_sql_integer(global_id, &id) ? vr_map_find_id(&self->owners_by_id, (uint64_t)id) : self->without_id;
  if (!found) found = add_owner(self, global_id);
  if (found) self->is_supplied = vr_sink_process(self->sink, found->process);
  self->owner = found;
  return found != NULL;
}

// A cell that does not hold a value of the field's kind, digit for digit, is missing.
static vr_value value_of(const part_scan *self, const wanted_column *wanted, vr_sql_value cell) {
  vr_kind kind = wanted->kind;
  int64_t number = 0;
  if ((kind == VR_TEXT || kind == VR_ANY) && cell.type == SQLITE_TEXT)
    return vr_sink_name(self->sink, (vr_text){cell.bytes, cell.length});
  if (kind == VR_TEXT || !vr_sql_integer(cell, &number)) return vr_missing();
  if (kind == VR_BOOL) return vr_bool(number != 0);
  if (wanted->column->field == VR_F_ADDRESS) return vr_integer(VR_INT, (uint64_t)number);
  return vr_integer(kind == VR_ANY ? VR_INT : kind, number);
}

// Every verdict rests on times, so one that is not whole is damage, where another field would be missing.
static inline bool read_time(const part_scan *self, const vr_sql_value *cells, size_t which, vr_value *time) {
  int64_t number = 0;
  bool is_whole = vr_sql_integer(cells[which], &number);
  *time = is_whole ? vr_integer(VR_DURATION, number) : vr_missing();
  if (is_whole || cells[which].type == SQLITE_NULL) return true;
  return VR_FAIL(self->error, "%s: %s %lld: its %s is not stored as a whole number of nanoseconds",
                 self->database->shown, self->scan->mapping->noun, (long long)cells[VR_NSYS_ROW].integer,
                 which == VR_NSYS_START ? "start" : "end");
}

static bool set_columns(part_scan *self, const vr_sql_value *cells) {
  const source_scan *scan = self->scan;
  for (const wanted_column *wanted = scan->wanted; wanted < scan->wanted + scan->count; wanted++) {
    const vr_nsys_column *column = wanted->column;
    vr_nsys_scratch scratch;
    vr_sql_value cell =
        column->formula ? column->formula(&cells[wanted->cell], &scratch) : cells[wanted->cell];
    if (column->field == VR_F_SYMBOL) {
      row_name fresh;
      row_name *symbol = find_name(self, cell, &fresh, &scratch.digits);
      if (!symbol) return false;
      self->row[VR_F_SYMBOL] = name_value(self, symbol);
      continue;
    }
    vr_value value = value_of(self, wanted, cell);
    if (column->field != VR_F_ARGS)
      self->row[column->field] = value;
    else if (!vr_is_absent(value))
      vr_sink_arg(self->sink, vr_text_from(column->stored), value);
  }
  return true;
}

// A graph may hold a kernel of any name, so no check of names can be decided on the row that stands for it.
static vr_value hidden_name(void) {
  return vr_lasting(vr_textual(
      VR_UNCHECKED, VR_TEXT_OF("the trace has one row for a whole CUDA graph, and not the "
                               "names of its kernels; record with `nsys profile --cuda-graph-trace=node`")));
}

// Sends a row that the mapping takes. `domain` is the name of an NVTX event's, or NULL.
static bool send_row(part_scan *self, const vr_sql_value *cells, row_name *name, const vr_text *domain,
                     bool is_mark) {
  const source_scan *scan = self->scan;
  const vr_nsys_mapping *mapping = scan->mapping;
  vr_value *row = self->row;
  if (!read_time(self, cells, VR_NSYS_START, &row[VR_F_START]) ||
      !read_time(self, cells, is_mark ? VR_NSYS_START : VR_NSYS_END, &row[VR_F_END]))
    return false;
  if (name->filtered == LEFT_OUT) return true;
  row[VR_F_NAME] = mapping->is_opaque ? hidden_name() : name_value(self, name);
  row[VR_F_API] = self->api;
  // A filter is worth asking only once for each name. The engine compares times faster than SQLite does.
  if (name->filtered == UNTRIED)
    name->filtered = self->filter.reads_times || vr_row_filter_keeps(&self->filter, row) ? KEPT : LEFT_OUT;
  if (name->filtered == LEFT_OUT) {
    vr_sink_discard(self->sink, mapping->table);
    return true;
  }
  row[VR_F_PID] = self->owner->pid;
  if (scan->fields & VR_F(CATEGORY))
    row[VR_F_CATEGORY] = domain ? vr_sink_name(self->sink, *domain) : self->category;
  if (!set_columns(self, cells)) return false;
  uint64_t record = (uint64_t)scan->earlier_rows + (uint64_t)cells[VR_NSYS_ROW].integer;
  vr_sink_emit(self->sink, mapping->table, scan->earlier_rows ? "record" : mapping->noun, (int64_t)record);
  return true;
}

static bool take_row(void *context, const vr_sql_value *cells) {
  part_scan *self = context;
  const source_scan *scan = self->scan;
  const vr_nsys_mapping *mapping = scan->mapping;
  vr_nsys_selection selection = mapping->selection;
  const vr_text *domain = NULL;
  bool is_mark = false;
  if (vr_nsys_is_nvtx(mapping)) {
    vr_nsys_event_kind kind = vr_nsys_kind_of_event(cells);
    domain = vr_nsys_domain_name(scan->file, cells);
    is_mark = kind == VR_NSYS_MARK;
    bool is_call = !is_mark && domain && vr_text_is(*domain, "MPI");
    if (kind == VR_NSYS_UNTIMED || is_call != (selection == VR_NSYS_NVTX_CALLS)) return true;
    if (is_call) domain = NULL;
  }
  if (!scan->is_wanted && !mapping->api) return enter_owner(self, cells[VR_NSYS_GLOBAL_ID]);

  vr_nsys_scratch scratch;
  vr_sql_value named = {.type = SQLITE_NULL};
  if (mapping->name && (mapping->api || (scan->fields & VR_F(NAME))))
    named =
        mapping->name_formula ? mapping->name_formula(&cells[VR_NSYS_NAME], &scratch) : cells[VR_NSYS_NAME];
  row_name fresh;
  row_name *name = find_name(self, named, &fresh, &scratch.digits);
  if (!name) return false;
  if (selection == (name->is_pthread ? VR_NSYS_OS_CALLS : VR_NSYS_PTHREAD_CALLS)) return true;
  if (!enter_owner(self, cells[VR_NSYS_GLOBAL_ID])) return false;
  if (!self->is_supplied) return true;
  if (mapping->api) note_call(self, name);
  if (!scan->is_wanted || (scan->pairs_calls && vr_nsys_pair_call(&self->pairing, cells, name->has_version)))
    return true;
  return send_row(self, cells, name, domain, is_mark);
}

// A word for every row. It is interned if there is room, so that a condition on it is tested only once.
static vr_value constant(vr_sink *sink, const char *word) {
  if (!word) return vr_missing();
  vr_value interned = vr_sink_name(sink, vr_text_from(word));
  return interned.flags & VR_LASTING ? interned : vr_string(vr_text_from(word));
}

static bool read_part(void *context, size_t index, vr_sql_rows *rows, vr_sink *sink, vr_error *error) {
  source_scan *scan = context;
  const vr_nsys_mapping *mapping = scan->mapping;
  part_scan *self = scan->parts[index] = vr_alloc(1, sizeof *self);
  *self = (part_scan){.scan = scan, .database = rows->database, .sink = sink, .error = error};
  if (scan->is_wanted) {
    self->row = vr_sink_row(sink, mapping->table);
    self->api = constant(sink, mapping->api);
    self->category = constant(sink, mapping->category);
    vr_row_filter_open(&self->filter, rows->database, sink, mapping->table);
  }
  bool ok = vr_lookup_open(&self->strings, rows->database, "SELECT value FROM StringIds WHERE id = ?1")
                ? vr_sql_rows_scan(rows, scan->select, take_row, self, error)
                : vr_database_fail(rows->database, error);
  // The last rows may have been left out after their times were set.
  if (scan->is_wanted) vr_sink_discard(sink, mapping->table);
  vr_row_filter_close(&self->filter);
  vr_lookup_close(&self->strings);
  vr_map_free(&self->names);
  vr_map_free(&self->owners_by_id);
  return ok;
}

// Reads the rows, and sets `has_rows` for each process that has some. `all_paired` says whether that was all:
// see repeats.h.
static bool read_rows(source_scan *scan, vr_sql_rows *rows, vr_sink *sink, bool *has_rows, bool *all_paired) {
  vr_nsys_export *file = scan->file;
  bool ok = vr_sql_rows_read_parts(rows, read_part, scan, sink, file->error);
  bool has_threads = strcmp(scan->mapping->global_id, "globalTid") == 0;
  *all_paired = true;
  for (size_t i = 0; i < VR_MAX_CONNECTIONS && scan->parts[i]; i++) {
    part_scan *part = scan->parts[i];
    const part_scan *next = i + 1 < VR_MAX_CONNECTIONS ? scan->parts[i + 1] : NULL;
    *all_paired &= vr_nsys_finish_pairing(&part->pairing, next ? &next->pairing : NULL);
    for (size_t j = 0; j < part->owners.count; j++) {
      const owner *found = part->owners.items[j];
      has_rows[found->process] = true;
      if (has_threads && found->has_id)
        VR_PUSH(file->threads, (vr_nsys_thread){.global_id = found->global_id});
    }
    vr_arena_free(&part->arena);
    free(part);
    scan->parts[i] = NULL;
  }
  return ok;
}

static size_t count_columns(const char *list) {
  size_t count = 1;
  for (; *list; list++)
    count += *list == ',';
  return count;
}

// Tells the sink which fields the source has, and chooses the columns to read. Each is tried first, since
// columns differ between releases.
static void choose_columns(source_scan *scan, const vr_nsys_source *source, vr_sink *sink) {
  const vr_nsys_mapping *mapping = scan->mapping;
  vr_fields carried = VR_F(NAME) | VR_F(START) | VR_F(END) | VR_F(PID) | (mapping->api ? VR_F(API) : 0) |
                      (mapping->category ? VR_F(CATEGORY) : 0);
  vr_buffer select = {0};
  vr_buffer_puts(&select, source->head ? source->head : "");
  for (const vr_nsys_column *column = mapping->columns; column->stored; column++) {
    bool is_arg = column->field == VR_F_ARGS;
    // CUDA calls have no arguments, so only rows that do have them make the file carry `args`.
    if (source->head ? !vr_nsys_has(scan->file, column->stored, mapping->stored) : is_arg) continue;
    carried |= VR_FIELD_BIT(column->field);
    if (is_arg ? !vr_sink_projects_arg(sink, mapping->table, vr_text_from(column->stored))
               : !(scan->fields & VR_FIELD_BIT(column->field)))
      continue;
    scan->wanted[scan->count++] =
        (wanted_column){column, count_columns(vr_buffer_text(&select).ptr),
                        is_arg ? VR_ANY : vr_field_kind(mapping->table, column->field)};
    vr_buffer_printf(&select, ", %s", column->stored);
  }
  vr_sink_carries(sink, mapping->table, carried);
  scan->select = vr_buffer_finish(&select, &scan->file->arena).ptr;
}

// The first row of each MPI call.
static vr_sql_rows one_row_each(vr_nsys_export *file, const char *table) {
  vr_text from = vr_text_format(
      &file->arena, "%s WHERE rowid IN (SELECT min(rowid) FROM %s GROUP BY globalTid, start, `end`, textId)",
      table, table);
  return vr_sql_rows_of_query(&file->database, from.ptr);
}

static bool scan_source(vr_nsys_export *file, vr_sink *sink, vr_nsys_source *source, int64_t earlier_rows,
                        bool *has_rows) {
  const vr_nsys_mapping *mapping = source->mapping;
  source_scan scan = {.file = file,
                      .mapping = mapping,
                      .earlier_rows = earlier_rows,
                      .is_wanted = vr_sink_projects(sink, mapping->table),
                      .pairs_calls = mapping->selection == VR_NSYS_CUDA_CALLS,
                      .fields = vr_sink_projection(sink, mapping->table)->columns.fields};
  choose_columns(&scan, source, sink);
  if (!source->head) return true;
  // This mapping comes before that of the markers, which need the names too.
  if (mapping->selection == VR_NSYS_NVTX_CALLS) {
    if (!vr_nsys_read_nvtx_names(file, source)) return false;
    if (!file->has_mpi_domain) return true;
  }
  bool groups = scan.is_wanted && mapping->selection == VR_NSYS_MPI_CALLS;
  vr_sql_rows rows = groups ? one_row_each(file, mapping->stored) : source->rows;
  bool all_paired = true;
  if (!read_rows(&scan, &rows, sink, has_rows, &all_paired)) return false;
  if (all_paired) return true;
  scan.pairs_calls = false;
  rows = vr_nsys_unrepeated_calls(&file->database);
  return read_rows(&scan, &rows, sink, has_rows, &all_paired);
}

// Says what the present process records, from the sources that have rows of it. The profiler traces kernels,
// copies and memsets together, so one kind shows that the lack of another is real. That is not so where
// graphs hide their work, or where the export was limited to some tables.
static void declare_process(vr_sink *sink, uint32_t sources, bool is_limited) {
  vr_tables on_gpu = vr_table_about(VR_T_GPU)->members;
  vr_tables recorded = 0;
  bool hides_rows = is_limited;
  for (size_t i = 0; i < VR_NSYS_MAPPING_COUNT; i++) {
    const vr_nsys_mapping *mapping = &vr_nsys_mappings[i];
    if (!(sources >> i & 1U)) continue;
    recorded |= VR_TABLE_BIT(mapping->table);
    hides_rows |= mapping->is_opaque;
    if (mapping->api) vr_sink_saw_call(sink, vr_text_from(mapping->api), VR_TEXT_OF(""));
  }
  if ((recorded & on_gpu) && !hides_rows) vr_sink_traced_gpu(sink);
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++)
    if (recorded & VR_TABLE_BIT(table)) vr_sink_recorded(sink, table);
}

bool vr_nsys_scan_timed(vr_nsys_export *file, vr_sink *sink) {
  _Static_assert(VR_NSYS_MAPPING_COUNT <= 32, "a process has one bit for each source that has rows of it");
  size_t count = vr_sink_process_count(sink);
  uint32_t *sources = VR_NEW_ARRAY(&file->arena, uint32_t, count);
  uint64_t rows[VR_TABLE_COUNT] = {0};
  for (size_t i = 0; i < VR_NSYS_MAPPING_COUNT; i++) {
    vr_nsys_source *source = &file->sources[i];
    bool *has_rows = VR_NEW_ARRAY(&file->arena, bool, count);
    if (!scan_source(file, sink, source, (int64_t)rows[source->mapping->table], has_rows)) return false;
    for (size_t process = 0; process < count; process++)
      sources[process] |= (uint32_t)has_rows[process] << i;
    if (memchr(has_rows, true, count)) rows[source->mapping->table] += (uint64_t)source->last_row;
  }
  bool is_limited =
      vr_nsys_has_rows(file, "META_DATA_EXPORT WHERE name = 'EXPORT_PARAM_TABLES_TO_EXPORT' AND value != ''");
  for (size_t i = 0; i < count; i++)
    if (vr_sink_process(sink, i)) declare_process(sink, sources[i], is_limited);
  return !file->failed;
}
