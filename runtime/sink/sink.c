// Gathers a reader's rows into batches, and derives the fields that follow from others.
#include "base/utf8.h"
#include "model/apis.h"
#include "model/print.h"
#include "runtime/sink/owner.h"

// A batch is passed on early once its texts take this much memory, so that long lines do not pile up.
enum { BATCH_BYTES = 1 << 20 };
// A batch holds the rows of one process, and in a file that goes by time the processes take turns row by row.
// So each table fills several batches at once, and a process uses the one that its number picks.
enum { OPEN_BATCHES = 16 };

#define XYZ(field) (VR_F(field##_X) | VR_F(field##_Y) | VR_F(field##_Z))
#define SHAPE (XYZ(GRID) | XYZ(BLOCKS) | XYZ(WORKGROUP))

typedef struct {
  vr_value row[VR_FIELD_COUNT];
  vr_layout projected; // the fields that the reader may set and the sink reads, to be cleared after each row
  const vr_layout *layout;
  vr_batch batches[OPEN_BATCHES];
  vr_row_position last;
} table_state;

struct vr_sink {
  vr_sink_setup setup;
  size_t process;
  vr_process_number current;
  vr_value file_name;
  vr_value kinds[VR_TABLE_COUNT]; // the `kind` of each table's rows, once it has been interned
  vr_arena arena;
  VR_ARRAY(vr_value) args;
  vr_tables recorded; // what the facts have been told of the present process
  table_state *tables[VR_TABLE_COUNT];
  table_state *from_kernels[VR_TABLE_COUNT]; // the kernels that are also copies or memsets
  table_state *collectives;                  // the kernels that are also collectives
};

// The fields that the wanted ones are derived from.
static vr_fields sources_of(vr_fields wanted) {
  vr_fields sources = 0;
  if (wanted & VR_F(DURATION)) sources |= VR_F(START) | VR_F(END);
  if (wanted & VR_F(KIND)) sources |= VR_F(NAME);
  for (unsigned axis = 0; axis < 3; axis++)
    if (wanted & (VR_F(GRID_X) | VR_F(BLOCKS_X)) << axis)
      sources |= (VR_F(GRID_X) | VR_F(BLOCKS_X) | VR_F(WORKGROUP_X)) << axis;
  return sources;
}

void vr_projection_add_records(vr_projection *projection, vr_table table, const vr_columns *columns) {
  for (unsigned member = 0; member < VR_TABLE_COUNT; member++) {
    if (!(vr_table_about(table)->members & VR_TABLE_BIT(member))) continue;
    vr_columns *projected = &projection->tables[member].columns;
    vr_columns_add(projected, columns);
    // `file` costs a reader nothing, and says that rows are wanted even if no field is.
    projected->fields |= sources_of(columns->fields) | VR_F(FILE);
    projection->layouts[member] = vr_layout_of(projection->layouts[member].fields | columns->fields);
  }
}

void vr_projection_add(vr_projection *projection, vr_table table, const vr_columns *columns) {
  vr_projection_add_records(projection, table, columns);
  if (table == VR_T_COLLECTIVES) {
    projection->has_collectives = true;
    vr_projection_add_records(projection, table, &(vr_columns){.fields = VR_F(NAME)});
  }
  if (table != VR_T_COPIES && table != VR_T_MEMSETS) return;
  projection->from_kernels |= VR_TABLE_BIT(table);
  vr_columns shared = *columns;
  shared.fields = (shared.fields & vr_table_about(VR_T_KERNELS)->fields) | VR_F(NAME);
  vr_projection_add_records(projection, VR_T_KERNELS, &shared);
}

void vr_projection_edit(vr_projection *projection, const vr_editor *editor, vr_format format) {
  projection->editor = editor;
  projection->format = format;
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
    if (editor->columns[table].fields) vr_projection_add(projection, table, &editor->columns[table]);
}

void vr_projection_free(vr_projection *projection) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++)
    vr_columns_free(&projection->tables[table].columns);
}

vr_sink *vr_sink_open(const vr_sink_setup *setup) {
  vr_sink *sink = vr_alloc(1, sizeof *sink);
  sink->setup = *setup;
  if (setup->process_count) sink->current = setup->numbers[0];
  sink->file_name = vr_intern(setup->names, setup->file_name);
  if (vr_is_absent(sink->file_name)) sink->file_name = vr_string(setup->file_name);
  return sink;
}

static void flush_batch(vr_sink *sink, vr_batch *batch) {
  if (batch->count == 0) return;
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++)
    if (vr_batch_is_of(batch, table)) sink->setup.facts->rows[table] += batch->count;
  sink->setup.take(sink->setup.context, batch);
  batch->count = 0;
}

static void flush_table(vr_sink *sink, table_state *state) {
  for (size_t i = 0; state && i < OPEN_BATCHES; i++)
    flush_batch(sink, &state->batches[i]);
}

static void flush(vr_sink *sink) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    flush_table(sink, sink->tables[table]);
    flush_table(sink, sink->from_kernels[table]);
  }
  flush_table(sink, sink->collectives);
}

static void free_table(table_state *state) {
  for (size_t i = 0; state && i < OPEN_BATCHES; i++) {
    free(state->batches[i].cells);
    free(state->batches[i].positions);
  }
  free(state);
}

void vr_sink_close(vr_sink *sink) {
  flush(sink);
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    free_table(sink->tables[table]);
    free_table(sink->from_kernels[table]);
  }
  free_table(sink->collectives);
  free(sink->args.items);
  vr_arena_free(&sink->arena);
  free(sink);
}

const vr_table_projection *vr_sink_projection(const vr_sink *sink, vr_table table) {
  return &sink->setup.projection->tables[table];
}

bool vr_sink_projects(const vr_sink *sink, vr_table table) {
  return vr_sink_projection(sink, table)->columns.fields != 0;
}

size_t vr_sink_process_count(const vr_sink *sink) {
  return sink->setup.process_count ? sink->setup.process_count : 1;
}

const vr_process *vr_sink_surveyed(const vr_sink *sink, size_t index) {
  static const vr_process only = {.rank = -1};
  return index < sink->setup.process_count ? &sink->setup.surveyed[index] : &only;
}

bool vr_sink_is_thorough(const vr_sink *sink) {
  return sink->setup.thorough;
}

bool vr_sink_process(vr_sink *sink, size_t index) {
  if (index < sink->setup.process_count) {
    if (sink->setup.numbers[index].process != sink->current.process) sink->recorded = 0;
    sink->current = sink->setup.numbers[index];
    sink->process = index;
  }
  return !sink->current.is_repeat;
}

void vr_sink_log_rank(vr_sink *sink, int64_t rank) {
  flush(sink);
  vr_sink_process(sink, 0);
  if (rank >= 0) sink->current = (vr_process_number){.process = (uint32_t)rank, .rank = rank};
}

const vr_process *vr_sink_saved(const vr_sink *sink, size_t index) {
  return index < sink->setup.saved_count ? &sink->setup.saved[index] : NULL;
}

// The flags are those of its batches.
static table_state *new_table(const vr_sink *sink, vr_table table, bool repeats_kernels, bool is_collective) {
  table_state *state = vr_alloc(1, sizeof *state);
  state->layout = &sink->setup.projection->layouts[table];
  state->projected = vr_layout_of(vr_sink_projection(sink, table)->columns.fields);
  for (size_t i = 0; i < OPEN_BATCHES; i++)
    state->batches[i] = (vr_batch){.table = table,
                                   .file = sink->setup.file,
                                   .layout = state->layout,
                                   .repeats_kernels = repeats_kernels,
                                   .is_collective = is_collective};
  return state;
}

static table_state *state_of(vr_sink *sink, vr_table table) {
  if (!sink->tables[table]) sink->tables[table] = new_table(sink, table, false, false);
  return sink->tables[table];
}

vr_value *vr_sink_row(vr_sink *sink, vr_table table) {
  return state_of(sink, table)->row;
}

static void set_if_it_fits(vr_value *cell, vr_kind kind, vr_wide number) {
  if (vr_is_absent(*cell) && vr_wide_fits(number)) *cell = vr_integer(kind, number);
}

static void derive_shape(vr_value *row) {
  for (unsigned axis = 0; axis < 3; axis++) {
    vr_value *grid = &row[VR_F_GRID_X + axis];
    vr_value *blocks = &row[VR_F_BLOCKS_X + axis];
    if (!vr_is_integer(row[VR_F_WORKGROUP_X + axis])) continue;
    vr_wide size = vr_wide_of(row[VR_F_WORKGROUP_X + axis]);
    vr_wide product = 0;
    if (vr_is_integer(*blocks) && !__builtin_mul_overflow(vr_wide_of(*blocks), size, &product))
      set_if_it_fits(grid, VR_INT, product);
    // On AMD the last workgroup may be a partial one.
    if (vr_is_integer(*grid) && size > 0)
      set_if_it_fits(blocks, VR_INT, (vr_wide_of(*grid) + size - 1) / size);
  }
}

// Some formats write a dynamic value as a number and others as text, so it is text in all.
static vr_value as_text(vr_sink *sink, vr_value value) {
  if (!vr_is_number(value) && value.kind != VR_BOOL) return value;
  return vr_string(vr_printed(&sink->arena, value, VR_PRINT_PLAIN));
}

static vr_value take_args(vr_sink *sink, vr_table table) {
  if (sink->args.count == 0) return vr_record(NULL, 0);
  vr_value *pairs = vr_arena_copy(&sink->arena, sink->args.items, sink->args.count * sizeof *pairs);
  for (size_t i = 1; vr_table_about(table)->traced && i < sink->args.count; i += 2)
    pairs[i] = as_text(sink, pairs[i]);
  return vr_record(pairs, sink->args.count / 2);
}

// HIP runs fills, small copies and copies within one GPU as kernels of its own, and profilers record them
// only as kernels. Gives the table that such a kernel also belongs to, or `kernels` for any other.
static vr_table table_of_kernel(vr_value name) {
  if (name.kind != VR_TEXT || !vr_text_starts(vr_text_of(name), "__amd_rocclr_")) return VR_T_KERNELS;
  if (vr_text_starts(vr_text_of(name), "__amd_rocclr_copy")) return VR_T_COPIES;
  return vr_text_starts(vr_text_of(name), "__amd_rocclr_fill") ? VR_T_MEMSETS : VR_T_KERNELS;
}

__attribute__((always_inline)) static inline void derive(vr_sink *sink, vr_table table, vr_fields wanted,
                                                         vr_value *row) {
  if (wanted & VR_F(FILE)) row[VR_F_FILE] = sink->file_name;
  if (wanted & VR_F(PROCESS)) row[VR_F_PROCESS] = vr_int(sink->current.process);
  if (wanted & VR_F(RANK)) row[VR_F_RANK] = vr_int(sink->current.rank);
  if ((wanted & VR_F(DURATION)) && vr_is_integer(row[VR_F_START]) && vr_is_integer(row[VR_F_END]))
    set_if_it_fits(&row[VR_F_DURATION], VR_DURATION, vr_wide_of(row[VR_F_END]) - vr_wide_of(row[VR_F_START]));
  if (wanted & SHAPE) derive_shape(row);
  if (wanted & VR_F(RETVAL)) row[VR_F_RETVAL] = as_text(sink, row[VR_F_RETVAL]);
  if ((wanted & VR_F(ARGS)) && vr_is_absent(row[VR_F_ARGS])) row[VR_F_ARGS] = take_args(sink, table);
  if ((wanted & VR_F(KIND)) && (vr_table_about(VR_T_EVENTS)->members & VR_TABLE_BIT(table))) {
    vr_table kind = table == VR_T_KERNELS ? table_of_kernel(row[VR_F_NAME]) : table;
    if (!(sink->kinds[kind].flags & VR_INTERNED))
      sink->kinds[kind] = vr_sink_name(sink, vr_text_from(vr_table_about(kind)->singular));
    row[VR_F_KIND] = sink->kinds[kind];
  }
}

// Texts can be released only when no batch points to them, so one full batch passes on all the others.
static inline void end_row(vr_sink *sink, table_state *state, bool filled_batch) {
  for (size_t i = 0, width = state->projected.width; i < width; i++)
    state->row[state->projected.field[i]] = vr_missing();
  sink->args.count = 0;
  if (!filled_batch && sink->arena.held < BATCH_BYTES) return;
  flush(sink);
  vr_arena_reset(&sink->arena);
}

void vr_sink_discard(vr_sink *sink, vr_table table) {
  end_row(sink, state_of(sink, table), false);
}

// Empties the batch for the present process.
static void start_batch(vr_sink *sink, vr_batch *batch) {
  flush_batch(sink, batch);
  batch->process = sink->current.process;
  if (batch->cells) return;
  batch->cells = vr_resize(NULL, VR_BATCH_ROWS * batch->layout->width, sizeof(vr_value));
  batch->positions = vr_resize(NULL, VR_BATCH_ROWS, sizeof(vr_row_position));
}

// Adds the row that `from` has built. Returns whether that filled a batch.
static inline bool add_to_batch(vr_sink *sink, table_state *into, const table_state *from) {
  vr_batch *batch = &into->batches[sink->current.process % OPEN_BATCHES];
  if (batch->process != sink->current.process || !batch->cells) start_batch(sink, batch);
  const uint8_t *fields = into->layout->field;
  size_t width = into->layout->width, count = batch->count;
  vr_value *cells = batch->cells + count * width;
  for (size_t i = 0; i < width; i++)
    cells[i] = from->row[fields[i]];
  // The fields were just stored one by one, and reading them together would wait for those stores.
  batch->positions[count] = (vr_row_position){from->last.noun, from->last.record, from->last.repeat};
  return (batch->count = count + 1) == VR_BATCH_ROWS;
}

// Adds a copy or fill kernel to `copies` or `memsets` too. This does not mark `copies` as recorded, since
// larger copies may have gone untraced. Returns whether it filled a batch.
static bool repeat_kernel(vr_sink *sink, const table_state *kernel) {
  vr_table table = table_of_kernel(kernel->row[VR_F_NAME]);
  if (!(sink->setup.projection->from_kernels & VR_TABLE_BIT(table))) return false;
  if (!sink->from_kernels[table]) sink->from_kernels[table] = new_table(sink, table, true, false);
  sink->setup.facts->from_kernels |= VR_TABLE_BIT(table);
  return add_to_batch(sink, sink->from_kernels[table], kernel);
}

// Collectives are batched apart from other kernels, so that a batch belongs to a table wholly or not at all.
static table_state *table_for_kernel(vr_sink *sink, table_state *kernels) {
  if (!vr_is_collective_kernel(vr_text_of(kernels->row[VR_F_NAME]))) return kernels;
  if (!sink->collectives) sink->collectives = new_table(sink, VR_T_KERNELS, false, true);
  return sink->collectives;
}

static inline void keep_row(vr_sink *sink, vr_table table, const char *noun, int64_t record) {
  table_state *state = state_of(sink, table);
  if (!(sink->recorded & VR_TABLE_BIT(table)) &&
      (!sink->setup.only_stated_facts || !vr_sink_projects(sink, table) || sink->current.is_repeat))
    vr_sink_recorded(sink, table);
  bool filled_batch = false;
  if (vr_sink_projects(sink, table) && !sink->current.is_repeat) {
    // A reader may set `start` for its own purposes. If no rule reads it, it must not affect the order of
    // rows.
    if (!(vr_sink_projection(sink, table)->columns.fields & VR_F(START)))
      state->row[VR_F_START] = vr_missing();
    derive(sink, table, state->layout->fields, state->row);
    bool repeats = state->last.noun && state->last.record == record;
    state->last = (vr_row_position){noun, record, repeats ? state->last.repeat + 1 : 0};
    bool may_be_collective = table == VR_T_KERNELS && sink->setup.projection->has_collectives;
    filled_batch = add_to_batch(sink, may_be_collective ? table_for_kernel(sink, state) : state, state);
    if (table == VR_T_KERNELS && sink->setup.projection->from_kernels)
      filled_batch |= repeat_kernel(sink, state);
  }
  end_row(sink, state, filled_batch);
}

static void edit_row(vr_sink *sink, vr_table table, const char *noun, int64_t record) {
  const vr_projection *projection = sink->setup.projection;
  const vr_editor *editor = projection->editor;
  table_state *state = state_of(sink, table);
  derive(sink, table, state->layout->fields, state->row);
  vr_edited_row row = {sink,      projection->format, table, sink->current.process, sink->current.rank,
                       state->row};
  vr_edit edit = editor->edit(editor->context, &row);
  if (edit == VR_EDIT_DROP)
    end_row(sink, state, false);
  else
    keep_row(sink, table, noun, record);
  if (edit == VR_EDIT_KEEP_AND_ADD) editor->add(editor->context, sink, projection->format);
}

void vr_sink_emit(vr_sink *sink, vr_table table, const char *noun, int64_t record) {
  if (sink->setup.projection->editor && vr_sink_projects(sink, table) && !sink->current.is_repeat)
    edit_row(sink, table, noun, record);
  else
    keep_row(sink, table, noun, record);
}

vr_value vr_sink_text(vr_sink *sink, vr_text text) {
  return vr_value_copy(&sink->arena, vr_string(vr_utf8_repaired(&sink->arena, text)));
}

vr_value vr_sink_name(vr_sink *sink, vr_text text) {
  vr_value name = vr_intern(sink->setup.names, text);
  return vr_is_absent(name) ? vr_sink_text(sink, text) : name;
}

vr_arena *vr_sink_arena(vr_sink *sink) {
  return &sink->arena;
}

bool vr_sink_projects_arg(vr_sink *sink, vr_table table, vr_text key) {
  const vr_columns *columns = &vr_sink_projection(sink, table)->columns;
  if (!(columns->fields & VR_F(ARGS))) return false;
  vr_facts_add_arg_key(sink->setup.facts, key);
  for (size_t i = 0; i < columns->args.count; i++)
    if (vr_text_equal(columns->args.items[i], key)) return true;
  return columns->all_args;
}

void vr_sink_arg(vr_sink *sink, vr_text key, vr_value value) {
  VR_PUSH(sink->args, vr_sink_name(sink, key));
  VR_PUSH(sink->args, value);
}

void vr_sink_carries(vr_sink *sink, vr_table table, vr_fields fields) {
  fields |= VR_F(FILE) | VR_F(PROCESS) | VR_F(RANK);
  if ((fields & VR_F(START)) && (fields & VR_F(END))) fields |= VR_F(DURATION);
  if (table == VR_T_CALLS && (fields & VR_F(NAME))) fields |= VR_F(BLOCKING);
  if (vr_table_about(VR_T_EVENTS)->members & VR_TABLE_BIT(table)) fields |= VR_F(KIND);
  if ((fields & VR_F(WORKGROUP_X)) && (fields & (VR_F(GRID_X) | VR_F(BLOCKS_X)))) fields |= SHAPE;
  sink->setup.facts->carried[table] |= fields;
  if (table == VR_T_KERNELS && sink->setup.fills_are_kernels)
    sink->setup.facts->from_kernels |= VR_TABLE_BIT(VR_T_MEMSETS);
}

void vr_sink_lacks(vr_sink *sink, vr_table table, vr_fields fields) {
  sink->setup.facts->carried[table] &= ~fields;
}

static bool is_hidden(const vr_sink *sink, vr_table table, vr_text api) {
  const vr_editor *editor = sink->setup.projection->editor;
  return editor && editor->hides &&
         editor->hides(editor->context, sink->setup.projection->format, table, api);
}

void vr_sink_recorded(vr_sink *sink, vr_table table) {
  if ((sink->recorded & VR_TABLE_BIT(table)) || is_hidden(sink, table, (vr_text){0})) return;
  sink->recorded |= VR_TABLE_BIT(table);
  vr_facts_add_table(sink->setup.facts, sink->current.process, table);
  if (table == VR_T_KERNELS && sink->setup.fills_are_kernels) vr_sink_recorded(sink, VR_T_MEMSETS);
}

void vr_sink_traced_gpu(vr_sink *sink) {
  vr_sink_recorded(sink, VR_T_COPIES);
  vr_sink_recorded(sink, VR_T_MEMSETS);
  if (!is_hidden(sink, VR_T_KERNELS, (vr_text){0}))
    vr_facts_trace_kernels(sink->setup.facts, sink->current.process);
}

void vr_sink_saw_call(vr_sink *sink, vr_text api, vr_text name) {
  if (!is_hidden(sink, VR_T_CALLS, api))
    vr_facts_add_call(sink->setup.facts, sink->current.process, api, name);
}

// One part of a file that is read in parallel, with the setup of its own sink.
typedef struct {
  vr_sink_setup setup;
  vr_facts facts;
  size_t index, process;
  vr_part_reader *read;
  void *context;
  pthread_t thread;
  bool has_thread;
} part;

static void *read_part(void *context) {
  part *own = context;
  vr_sink *sink = vr_sink_open(&own->setup);
  vr_sink_process(sink, own->process);
  own->read(own->context, own->index, sink);
  vr_sink_close(sink);
  return NULL;
}

size_t vr_sink_threads(const vr_sink *sink) {
  return sink->setup.worker_pool && !sink->setup.thorough ? sink->setup.worker_pool->threads : 1;
}

void vr_sink_read_parts(vr_sink *sink, size_t count, vr_part_reader *read, void *context) {
  const vr_sink_setup *setup = &sink->setup;
  const vr_worker_pool *worker_pool = setup->worker_pool;
  part *parts = vr_alloc(count, sizeof *parts);
  size_t process = sink->process; // A part may use this sink as soon as its thread starts.
  for (size_t i = 1; i < count; i++) {
    parts[i] = (part){.setup = *setup, .index = i, .process = process, .read = read, .context = context};
    parts[i].setup.facts = &parts[i].facts;
    parts[i].setup.worker_pool = NULL;
    if (!worker_pool) continue;
    worker_pool->lend(&parts[i].setup);
    parts[i].has_thread = pthread_create(&parts[i].thread, NULL, read_part, &parts[i]) == 0;
  }
  if (count) read(context, 0, sink);
  for (size_t i = 1; i < count; i++) {
    if (parts[i].has_thread)
      pthread_join(parts[i].thread, NULL);
    else
      read_part(&parts[i]);
  }
  // A part may use this sink for as long as it runs, so nothing is merged until all have ended.
  for (size_t i = 1; i < count; i++) {
    if (worker_pool) worker_pool->take_back(&parts[i].setup);
    vr_facts_merge(setup->facts, &parts[i].facts);
    vr_facts_free(&parts[i].facts);
  }
  free(parts);
}
