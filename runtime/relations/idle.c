// The relation that makes the table `idle`: the intervals in which a device has no work.
//
// The GPU rows wait in a spool until all have been read. Their times are then sorted by process, device and
// start, and one sweep finds each row that starts after all the earlier ones have ended. That row is the
// `next` of an interval. Processes have different clocks, so each one's devices are swept by themselves.
#include "model/stash.h"
#include "runtime/relations/relations.h"

#define TIMES (VR_F(START) | VR_F(END))
#define NO_DEVICE INT64_MIN
#define UNKNOWN_LAUNCH INT64_MAX

// The words of a GPU row's key. Of the rows that start together, the one that was launched first comes first.
// The start is INT64_MIN if it has none.
enum { PROCESS, DEVICE, START, LAUNCHED_AT, FILE_NUMBER, RECORD, TIE, WORK_WORDS };

// What follows the key. After it come the row's cells, if a rule reads `next`.
typedef struct {
  int64_t end; // INT64_MAX if it has none
  const char *noun;
  int64_t is_agent; // the device is the profiler's own number for the GPU, which rules do not see
} work;

// The devices that the rows of one process name.
typedef struct {
  int64_t first;
  bool has_any, has_several, has_ordinal;
} devices;

typedef struct {
  vr_spool gpu_rows;
  VR_ARRAY(devices) by_process;
  vr_sorter work;
} idle_index;

static vr_fields carried(const vr_facts *facts, vr_table table, vr_fields fields) {
  (void)table, (void)fields;
  if ((facts->carried[VR_T_KERNELS] & TIMES) != TIMES) return 0;
  vr_fields of_gpu = vr_fields_carried(facts, VR_T_GPU);
  return of_gpu | VR_F(NEXT) | (of_gpu & VR_F(LAUNCH) ? VR_F(CAUSE) : 0);
}

static int64_t cell_or(const vr_batch *batch, size_t row, vr_field field, int64_t otherwise) {
  vr_value cell = *vr_batch_cell(batch, row, field);
  return vr_is_integer(cell) && !(cell.flags & VR_ABOVE_INT64) ? cell.i : otherwise;
}

static int64_t device_of(const vr_batch *batch, size_t row) {
  return cell_or(batch, row, VR_F_DEVICE, cell_or(batch, row, VR_F_AGENT, NO_DEVICE));
}

static bool has_ordinal(const vr_batch *batch, size_t row) {
  return cell_or(batch, row, VR_F_DEVICE, NO_DEVICE) != NO_DEVICE;
}

static void collect(void *state, vr_relations *relations, const vr_batch *batch) {
  idle_index *idle = state;
  vr_spool_add(&idle->gpu_rows, relations->spill, batch, NULL, &relations->linked_layout);
  VR_RESERVE(idle->by_process, (size_t)batch->process + 1);
  devices *named = &idle->by_process.items[batch->process];
  for (size_t row = 0; row < batch->count; row++) {
    int64_t device = device_of(batch, row);
    if (device == NO_DEVICE) continue;
    if (!named->has_any) named->first = device;
    named->has_any = true;
    named->has_several |= device != named->first;
    named->has_ordinal |= has_ordinal(batch, row);
  }
}

static void add_work(idle_index *idle, const vr_relations *relations, const vr_batch *batch, size_t row,
                     vr_buffer *bytes) {
  vr_row_key at = vr_key_of(batch, row);
  int64_t key[WORK_WORDS] = {at.process,
                             device_of(batch, row),
                             cell_or(batch, row, VR_F_START, INT64_MIN),
                             cell_or(batch, row, VR_F_ISSUED, UNKNOWN_LAUNCH),
                             at.file,
                             at.record,
                             (int64_t)at.tie};
  work it = {cell_or(batch, row, VR_F_END, INT64_MAX), at.noun, !has_ordinal(batch, row)};
  if (it.end < key[START]) it.end = INT64_MAX;
  // Without a launch, the time of issue is only the row's own start, unless it was before tracing began.
  if (vr_is_absent(*vr_batch_cell(batch, row, VR_F_LAUNCH)) && key[LAUNCHED_AT] != VR_BEFORE_TRACING)
    key[LAUNCHED_AT] = UNKNOWN_LAUNCH;
  // If the other rows all name the same device, or none does, the process has one device.
  const devices *named = &idle->by_process.items[at.process];
  if (key[DEVICE] == NO_DEVICE && !named->has_several) {
    key[DEVICE] = named->first;
    it.is_agent = !named->has_ordinal;
  }
  bytes->len = 0;
  vr_buffer_add(bytes, (vr_text){(const char *)&it, sizeof it});
  if (relations->fields & VR_F(NEXT)) vr_stash_row(bytes, batch, row, &relations->linked_layout);
  vr_sorter_add(&idle->work, key, vr_buffer_text(bytes));
}

// The relations that it needs are built before this one, so they can already tell when each row was launched.
static bool sort_work(idle_index *idle, const vr_relations *relations, vr_error *error) {
  idle->work = (vr_sorter){.spill = relations->spill, .key_words = WORK_WORDS};
  vr_arena arena = {0};
  vr_buffer bytes = {0};
  bool ok = true;
  for (size_t block = 0; ok && block < idle->gpu_rows.blocks.count; block++) {
    vr_batch batch;
    ok = vr_spool_read(&idle->gpu_rows, block, &arena, &batch, error);
    if (!ok) break;
    vr_relations_fill(relations, &batch, &arena);
    // Copies alone would make all the time of the untraced kernels look idle.
    bool has_kernels =
        vr_has_table(vr_facts_of_process(&relations->trace->facts, batch.process), VR_T_KERNELS);
    for (size_t row = 0; has_kernels && row < batch.count; row++)
      add_work(idle, relations, &batch, row, &bytes);
    vr_arena_reset(&arena);
  }
  vr_buffer_free(&bytes);
  vr_arena_free(&arena);
  vr_spool_free(&idle->gpu_rows);
  vr_sorter_finish(&idle->work);
  return ok;
}

static const work *work_after(const int64_t *key) {
  return (const work *)(const void *)(key + WORK_WORDS);
}

// An interval that a row may or may not have filled has no end, so no check on its length can pass.
static void add_interval(vr_relations *relations, int64_t start, const int64_t *next, size_t place,
                         bool is_certain) {
  vr_value row[VR_FIELD_COUNT] = {0};
  row[VR_F_START] = vr_integer(VR_DURATION, start);
  row[VR_F_NEXT_NUMBER] = vr_int((int64_t)place);
  if (!work_after(next)->is_agent) row[VR_F_DEVICE] = vr_int(next[DEVICE]);
  if (is_certain) {
    row[VR_F_END] = vr_integer(VR_DURATION, next[START]);
    row[VR_F_DURATION] = vr_integer(VR_DURATION, (vr_wide)next[START] - start);
    if (next[LAUNCHED_AT] != UNKNOWN_LAUNCH)
      row[VR_F_CAUSE] = vr_literal(next[LAUNCHED_AT] >= start ? "host" : "queue");
  }
  vr_row_key at = {next[START],
                   next[RECORD],
                   work_after(next)->noun,
                   (uint32_t)next[PROCESS],
                   (uint32_t)next[FILE_NUMBER],
                   (uint64_t)next[TIE]};
  vr_made_rows_add(&relations->made, VR_T_IDLE, row, &at);
}

static bool is_of(const int64_t *key, int64_t process, int64_t device) {
  return key && key[PROCESS] == process && key[DEVICE] == device;
}

// Sweeps the device whose rows start at this place, and returns where they end. The *strays* are the rows of
// its process that may have run on any of several devices.
static size_t sweep_device(vr_relations *relations, vr_cursor *rows, size_t place, int64_t process,
                           int64_t device) {
  vr_cursor strays = {.sorter = rows->sorter};
  size_t stray_place = vr_cursor_count_before(&strays, &process, 1, false);
  const int64_t *stray = vr_cursor_read(&strays, stray_place, NULL);
  bool has_begun = false;
  int64_t busy_until = INT64_MIN, may_be_busy_until = INT64_MIN;
  for (const int64_t *it; is_of(it = vr_cursor_read(rows, place, NULL), process, device); place++) {
    for (; is_of(stray, process, NO_DEVICE) && stray[START] < it[START];
         stray = vr_cursor_read(&strays, ++stray_place, NULL))
      if (may_be_busy_until < work_after(stray)->end) may_be_busy_until = work_after(stray)->end;
    if (has_begun && busy_until < it[START])
      add_interval(relations, busy_until, it, place, may_be_busy_until <= busy_until);
    int64_t end = work_after(it)->end, surely_until = end == INT64_MAX ? it[START] : end;
    if (may_be_busy_until < end) may_be_busy_until = end;
    if (it[START] == INT64_MIN) continue;
    if (busy_until < surely_until) busy_until = surely_until;
    has_begun = true;
  }
  vr_cursor_close(&strays);
  return place;
}

static bool build(void *state, vr_relations *relations, vr_error *error) {
  idle_index *idle = state;
  if (!sort_work(idle, relations, error)) return false;
  vr_cursor rows = {.sorter = &idle->work};
  const int64_t *it = NULL;
  for (size_t place = 0; (it = vr_cursor_read(&rows, place, NULL));)
    place =
        it[DEVICE] == NO_DEVICE ? place + 1 : sweep_device(relations, &rows, place, it[PROCESS], it[DEVICE]);
  vr_cursor_close(&rows);
  if (!(relations->fields & VR_F(NEXT))) vr_sorter_free(&idle->work);
  return true;
}

static void fill(const void *state, const vr_relations *relations, vr_batch *batch, vr_arena *arena) {
  if (batch->table != VR_T_IDLE || !(batch->layout->fields & VR_F(NEXT))) return;
  vr_cursor rows = {.sorter = &((const idle_index *)state)->work};
  size_t width = relations->linked_layout.width;
  for (size_t row = 0; row < batch->count; row++) {
    vr_text bytes;
    if (!vr_cursor_read(&rows, (size_t)vr_batch_cell(batch, row, VR_F_NEXT_NUMBER)->i, &bytes)) continue;
    vr_value *cells = vr_arena_alloc(arena, width * sizeof *cells);
    vr_unstash(bytes.ptr + sizeof(work), cells, width, arena);
    *vr_batch_cell(batch, row, VR_F_NEXT) = vr_list(cells, width);
  }
  vr_cursor_close(&rows);
}

static void free_idle(void *state) {
  idle_index *idle = state;
  vr_spool_free(&idle->gpu_rows);
  free(idle->by_process.items);
  vr_sorter_free(&idle->work);
}

#define WORK (TIMES | VR_F(DEVICE) | VR_F(AGENT) | VR_F(LAUNCH) | VR_F(ISSUED))

const vr_relation vr_idle_relation = {
    .reads = {[VR_T_KERNELS] = WORK, [VR_T_COPIES] = WORK, [VR_T_MEMSETS] = WORK},
    .state_size = sizeof(idle_index),
    .carried = carried,
    .collect = collect,
    .build = build,
    .fill = fill,
    .free = free_idle,
};
