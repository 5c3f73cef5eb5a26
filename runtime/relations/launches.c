// The relation between GPU rows and the calls that launched them: `launch`, `launched`, and the time of issue
// that `during` goes by.
//
// It is a join on process and correlation id. Both sides are sorted by those, in bounded memory, and each row
// looks the other side up. Correlations count up through a trace, so the answer is mostly next to the last.
#include "model/stash.h"
#include "runtime/relations/relations.h"

// The words of a call's key. Where calls share a correlation, the launch is the first: the runtime's call,
// not the driver's inside it. A GPU row's key is only the first two.
enum { PROCESS, CORRELATION, START, PLACE_HIGH, PLACE_LOW, CALL_WORDS, JOIN_WORDS = START };

typedef struct {
  vr_shared_sorter calls; // each with the cells that are read through `launch`
  vr_shared_sorter gpu_rows;
} launch_index;

// Keys are signed. This turns the order of unsigned numbers, such as correlations, into theirs, and back.
static int64_t flip_sign(int64_t number) {
  return (int64_t)((uint64_t)number ^ (uint64_t)INT64_MIN);
}

// A call's file, record and repeat take 32, 64 and 32 bits of one number, which orders calls as they do.
static void put_place(int64_t *key, uint32_t file, const vr_row_position *position) {
  uint64_t record = (uint64_t)flip_sign(position->record);
  key[PLACE_HIGH] = flip_sign((int64_t)((uint64_t)file << 32U | record >> 32U));
  key[PLACE_LOW] = flip_sign((int64_t)(record << 32U | position->repeat));
}

static uint32_t take_place(const int64_t *key, vr_row_position *position) {
  uint64_t high = (uint64_t)flip_sign(key[PLACE_HIGH]), low = (uint64_t)flip_sign(key[PLACE_LOW]);
  *position = (vr_row_position){NULL, flip_sign((int64_t)(high << 32U | low >> 32U)), (uint32_t)low};
  return (uint32_t)(high >> 32U);
}

// Sets the first two words. False if the row has no correlation.
static bool join_key(const vr_batch *batch, size_t row, int64_t *key) {
  vr_value correlation = *vr_batch_cell(batch, row, VR_F_CORRELATION);
  key[PROCESS] = batch->process;
  key[CORRELATION] = flip_sign(correlation.i);
  return vr_is_correlation(correlation);
}

static bool is_on_gpu(const vr_batch *batch) {
  return vr_table_about(VR_T_GPU)->members & VR_TABLE_BIT(batch->table);
}

static vr_fields carried(const vr_facts *facts, vr_table table, vr_fields fields) {
  (void)table;
  const vr_fields own = VR_F(LAUNCH) | VR_F(LAUNCHED);
  bool correlates = (vr_facts_carried(facts, VR_T_GPU) & facts->carried[VR_T_CALLS] & VR_F(CORRELATION)) != 0;
  bool has_both_sides = vr_has_gpu_api(&facts->recorded) && vr_has_table(&facts->recorded, VR_T_GPU);
  return correlates && has_both_sides ? fields | own : fields & ~own;
}

static bool is_plain(vr_value value, vr_kind kind) {
  return value.kind == kind && !value.flags && value.i != INT64_MAX;
}

// A call's key holds its start and its correlation, so they are stashed as missing, which takes less room.
static void stash_call(vr_buffer *out, const vr_batch *calls, size_t row, const vr_layout *layout) {
  vr_value cells[VR_FIELD_COUNT];
  for (size_t i = 0; i < layout->width; i++)
    cells[i] = *vr_batch_cell(calls, row, layout->field[i]);
  if (is_plain(*vr_batch_cell(calls, row, VR_F_START), VR_DURATION))
    cells[layout->cell[VR_F_START]] = vr_missing();
  if ((layout->fields & VR_F(CORRELATION)) && is_plain(*vr_batch_cell(calls, row, VR_F_CORRELATION), VR_INT))
    cells[layout->cell[VR_F_CORRELATION]] = vr_missing();
  vr_stash(out, cells, layout->width);
}

static void unstash_call(const int64_t *key, vr_text bytes, const vr_layout *layout, vr_value *cells,
                         vr_arena *arena) {
  vr_unstash(bytes.ptr, cells, layout->width, arena);
  vr_value *start = &cells[layout->cell[VR_F_START]], *correlation = &cells[layout->cell[VR_F_CORRELATION]];
  if (start->kind == VR_MISSING && key[START] != INT64_MAX) *start = vr_integer(VR_DURATION, key[START]);
  if ((layout->fields & VR_F(CORRELATION)) && correlation->kind == VR_MISSING)
    *correlation = vr_int(flip_sign(key[CORRELATION]));
}

static void collect_calls(launch_index *launches, const vr_relations *relations, const vr_batch *calls) {
  // The other relations follow a row's `launch` too.
  bool is_linked = (relations->fields & ~(VR_F(LAUNCHED) | VR_F(ISSUED))) != 0;
  vr_sorter *sorter = vr_own_sorter(&launches->calls, relations->spill, CALL_WORDS);
  vr_buffer cells = {0};
  for (size_t row = 0; row < calls->count; row++) {
    vr_row_key at = vr_key_of(calls, row);
    int64_t key[CALL_WORDS] = {[START] = at.start};
    if (!join_key(calls, row, key)) continue;
    put_place(key, calls->file, &calls->positions[row]);
    cells.len = 0;
    // The key is enough for the time of issue, unless it cannot hold the start.
    if (is_linked || at.start == INT64_MAX) stash_call(&cells, calls, row, &relations->linked_layout);
    vr_sorter_add(sorter, key, vr_buffer_text(&cells));
  }
  vr_buffer_free(&cells);
}

static void collect(void *state, vr_relations *relations, const vr_batch *batch) {
  launch_index *launches = state;
  if (batch->table == VR_T_CALLS) {
    if (relations->fields != VR_F(LAUNCHED)) collect_calls(launches, relations, batch);
  } else if (relations->fields & VR_F(LAUNCHED)) {
    vr_sorter *sorter = vr_own_sorter(&launches->gpu_rows, relations->spill, JOIN_WORDS);
    int64_t key[JOIN_WORDS];
    for (size_t row = 0; row < batch->count; row++)
      if (join_key(batch, row, key)) vr_sorter_add(sorter, key, (vr_text){0});
  }
}

static bool build(void *state, vr_relations *relations, vr_error *error) {
  (void)relations, (void)error;
  launch_index *launches = state;
  vr_shared_sorter_finish(&launches->calls);
  vr_shared_sorter_finish(&launches->gpu_rows);
  return true;
}

static void count_launched(const launch_index *launches, vr_batch *calls) {
  vr_cursor cursor = {.sorter = &launches->gpu_rows.all};
  for (size_t row = 0; row < calls->count; row++) {
    int64_t key[JOIN_WORDS];
    size_t count = 0;
    if (join_key(calls, row, key)) {
      size_t first = vr_cursor_count_before(&cursor, key, JOIN_WORDS, false);
      count = vr_cursor_count_before(&cursor, key, JOIN_WORDS, true) - first;
    }
    *vr_batch_cell(calls, row, VR_F_LAUNCHED) = vr_int((int64_t)count);
  }
  vr_cursor_close(&cursor);
}

// The driver migrates unified memory by itself, when a page is touched, so such a copy needs no launch.
static bool is_migration(const vr_batch *batch, size_t row) {
  if (batch->table != VR_T_COPIES) return false;
  vr_value name = *vr_batch_cell(batch, row, VR_F_NAME);
  return name.kind == VR_TEXT && vr_text_ends(vr_text_of(name), "(Unified Memory)");
}

// When a GPU row was issued, if none of the calls is its launch.
static vr_value issued_without_launch(vr_cursor *calls, const vr_facts *facts, const vr_batch *batch,
                                      size_t row) {
  // In a process whose calls were not traced, no launch can have been lost.
  bool has_launches =
      carried(facts, VR_T_GPU, 0) && vr_has_gpu_api(vr_facts_of_process(facts, batch->process));
  if (!has_launches || is_migration(batch, row)) return *vr_batch_cell(batch, row, VR_F_START);
  // Correlations count up, so one below every call's was given out before tracing began.
  int64_t key[JOIN_WORDS];
  const int64_t *oldest = join_key(batch, row, key) ? vr_cursor_find(calls, key, 1, NULL) : NULL;
  return oldest && key[CORRELATION] < oldest[CORRELATION] ? vr_integer(VR_DURATION, VR_BEFORE_TRACING)
                                                          : vr_missing();
}

// Gives the calls that were found their own related fields, which is how links chain, and forgets them.
// A GPU row also needs those of its launch to find its own place in the call tree.
static void fill_calls(const vr_relations *relations, vr_fields of_gpu_rows, vr_batch *calls,
                       vr_arena *arena) {
  bool are_read = (of_gpu_rows & VR_TREE_FIELDS) || (relations->read_through_links.fields & VR_RELATED);
  if (calls->count && are_read) vr_relations_fill(relations, calls, arena);
  calls->cells = vr_batch_row(calls, calls->count);
  calls->count = 0;
}

static void find_launches(const launch_index *launches, const vr_relations *relations, vr_batch *batch,
                          vr_arena *arena) {
  const vr_layout *layout = &relations->linked_layout;
  vr_fields fields = batch->layout->fields;
  vr_row_position positions[VR_BATCH_ROWS];
  vr_batch calls = {.table = VR_T_CALLS, .process = batch->process, .layout = layout, .positions = positions};
  calls.cells = vr_arena_alloc(arena, batch->count * layout->width * sizeof(vr_value));
  vr_cursor cursor = {.sorter = &launches->calls.all};
  for (size_t row = 0; row < batch->count; row++) {
    int64_t key[JOIN_WORDS];
    vr_text bytes = {0};
    const int64_t *call = join_key(batch, row, key) ? vr_cursor_find(&cursor, key, JOIN_WORDS, &bytes) : NULL;
    vr_value issued = call ? vr_integer(VR_DURATION, call[START]) : vr_missing();
    if (call && bytes.len && ((fields & VR_F(LAUNCH)) || call[START] == INT64_MAX)) {
      vr_row_position position;
      uint32_t file = take_place(call, &position);
      if (calls.file != file) fill_calls(relations, fields, &calls, arena);
      calls.file = file;
      positions[calls.count] = position;
      vr_value *cells = vr_batch_row(&calls, calls.count++);
      unstash_call(call, bytes, layout, cells, arena);
      issued = cells[layout->cell[VR_F_START]];
      if (fields & VR_F(LAUNCH)) *vr_batch_cell(batch, row, VR_F_LAUNCH) = vr_list(cells, layout->width);
    }
    if (fields & VR_F(ISSUED))
      *vr_batch_cell(batch, row, VR_F_ISSUED) =
          call ? issued : issued_without_launch(&cursor, &relations->trace->facts, batch, row);
  }
  vr_cursor_close(&cursor);
  fill_calls(relations, fields, &calls, arena);
}

static void fill(const void *state, const vr_relations *relations, vr_batch *batch, vr_arena *arena) {
  vr_fields fields = batch->layout->fields;
  if (batch->table == VR_T_CALLS && (fields & VR_F(LAUNCHED))) count_launched(state, batch);
  if (is_on_gpu(batch) && (fields & (VR_F(LAUNCH) | VR_F(ISSUED)))) {
    find_launches(state, relations, batch, arena);
    return;
  }
  for (size_t row = 0; (fields & VR_F(ISSUED)) && row < batch->count; row++)
    *vr_batch_cell(batch, row, VR_F_ISSUED) = *vr_batch_cell(batch, row, VR_F_START);
}

static void free_launches(void *state) {
  launch_index *launches = state;
  vr_shared_sorter_free(&launches->calls);
  vr_shared_sorter_free(&launches->gpu_rows);
}

#define KEY (VR_F(CORRELATION) | VR_F(START))

const vr_relation vr_launch_relation = {
    // A copy's name tells whether it needs a launch.
    .reads =
        {[VR_T_CALLS] = KEY, [VR_T_KERNELS] = KEY, [VR_T_COPIES] = KEY | VR_F(NAME), [VR_T_MEMSETS] = KEY},
    .needs_recorded = VR_TABLE_BIT(VR_T_CALLS) | VR_TABLE_BIT(VR_T_GPU),
    .state_size = sizeof(launch_index),
    .collects_at_once = true,
    .carried = carried,
    .collect = collect,
    .build = build,
    .fill = fill,
    .free = free_launches,
};
