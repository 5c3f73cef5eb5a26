// Makes `counters` from a counter_collection file, which may have a row for each hardware instance.
//
// The sums are held until the file ends, since a file that was sorted has a dispatch's rows far apart.
// Each thread keeps sums of its own, and those of one reading are then added together.
#include "runtime/readers/rocprof_csv/set.h"

#include <math.h>

typedef struct counter_sum {
  size_t process;
  vr_value dispatch, start, name; // with `process`, they tell one reading from another
  vr_value kernel, device;
  vr_value raw; // of the first instance
  double value; // NaN if an instance has none
  // No partial sum is larger than this. It is infinite unless all the instances are whole numbers.
  double bound;
  int64_t line;
  uint64_t hash;
  struct counter_sum *added_to; // another thread's sum, which is sent in its place
} counter_sum;

typedef struct {
  vr_rc_file *file;
  size_t dispatch, start, end, name, kernel, agent, value;
  vr_arena arena;
  vr_map by_key;
  VR_ARRAY(counter_sum *) sums;
} counter_reader;

static bool is_same(const void *item, const void *key) {
  const counter_sum *a = item;
  const counter_sum *b = key;
  return a->process == b->process && vr_value_order(a->dispatch, b->dispatch) == 0 &&
         vr_value_order(a->start, b->start) == 0 && vr_value_order(a->name, b->name) == 0;
}

static void add(counter_reader *r, counter_sum instance) {
  vr_sink *sink = r->file->sink;
  instance.name = vr_sink_name_if_any(sink, vr_csv_cell(r->file->csv, r->name));
  instance.hash = vr_hash_mix(vr_hash_mix(vr_value_hash(instance.name), (uint64_t)instance.dispatch.i),
                              (uint64_t)instance.start.i + instance.process);
  counter_sum *total = vr_map_find(&r->by_key, instance.hash, is_same, &instance);
  if (total) {
    total->value += instance.value;
    total->bound += instance.bound;
  } else {
    vr_text kernel = vr_rocm_kernel_name(vr_csv_cell(r->file->csv, r->kernel));
    instance.name = vr_value_copy(&r->arena, instance.name);
    instance.kernel = vr_value_copy(&r->arena, vr_sink_name_if_any(sink, kernel));
    instance.raw = vr_rc_raw(r->file, VR_T_COUNTERS, &r->arena);
    total = vr_arena_copy(&r->arena, &instance, sizeof instance);
    vr_map_add(&r->by_key, instance.hash, total);
    VR_APPEND(&r->arena, r->sums, total);
  }
  vr_sink_discard(sink, VR_T_COUNTERS);
}

static void read_row(counter_reader *r) {
  vr_rc_file *file = r->file;
  counter_sum instance = {.process = file->process, .line = vr_csv_line(file->csv)};
  instance.dispatch = vr_csv_integer(file->csv, r->dispatch, VR_INT);
  instance.device = vr_rc_gpu(file, r->agent);
  vr_value value = vr_csv_number(file->csv, r->value);
  instance.value = vr_is_number(value) ? (double)vr_real_of(value) : NAN;
  instance.bound = instance.value == floor(instance.value) ? fabs(instance.value) : INFINITY;
  instance.start = vr_csv_integer(file->csv, r->start, VR_DURATION);
  vr_rc_require_whole(file, instance.start, vr_csv_integer(file->csv, r->end, VR_DURATION));
  if (vr_csv_cell(file->csv, r->name).len == 0) vr_csv_fail(file->csv, "the row has no `Counter_Name`");
  vr_sink_recorded(file->sink, VR_T_COUNTERS);
  if (vr_sink_projects(file->sink, VR_T_COUNTERS)) add(r, instance);
}

static void send(vr_sink *sink, const counter_sum *total) {
  vr_sink_process(sink, total->process);
  vr_value *row = vr_sink_row(sink, VR_T_COUNTERS);
  row[VR_F_NAME] = vr_value_copy(vr_sink_arena(sink), total->name);
  row[VR_F_KERNEL] = vr_value_copy(vr_sink_arena(sink), total->kernel);
  row[VR_F_RAW] = vr_value_copy(vr_sink_arena(sink), total->raw);
  row[VR_F_VALUE] = isfinite(total->value) ? vr_float(total->value) : vr_missing();
  row[VR_F_START] = total->start;
  row[VR_F_DEVICE] = total->device;
  row[VR_F_DISPATCH] = total->dispatch;
  vr_sink_emit(sink, VR_T_COUNTERS, "line", total->line);
}

static void read_rows(vr_rc_file *file, size_t part, void *context) {
  counter_reader *parts = context;
  counter_reader r = parts[part];
  r.file = file;
  while (vr_rc_next_row(file))
    read_row(&r);
  parts[part] = r;
}

// Adds together two threads' sums of one reading, in the one that began first. False if rounding could make
// the result differ from the sum in file order.
static bool combine(counter_sum *known, counter_sum *more) {
  while (known->added_to)
    known = known->added_to;
  counter_sum *first = known->line < more->line ? known : more;
  counter_sum *second = first == known ? more : known;
  first->value += second->value;
  first->bound += second->bound;
  second->added_to = first;
  return first->bound < 0x1p53;
}

static bool merge(counter_reader *parts, size_t count) {
  for (size_t part = 1; part < count; part++) {
    for (size_t i = 0; i < parts[part].sums.count; i++) {
      counter_sum *more = parts[part].sums.items[i];
      counter_sum *known = vr_map_find(&parts->by_key, more->hash, is_same, more);
      if (known && !combine(known, more)) return false;
      if (!known && part + 1 < count) vr_map_add(&parts->by_key, more->hash, more);
    }
  }
  return true;
}

static void send_sums(void *context, size_t part, vr_sink *sink) {
  const counter_reader *r = (const counter_reader *)context + part;
  for (size_t i = 0; i < r->sums.count; i++)
    if (!r->sums.items[i]->added_to) send(sink, r->sums.items[i]);
}

void vr_rc_send_counters(vr_rc_file *file) {
  counter_reader r = {.dispatch = vr_rc_column(file, "Dispatch_Id", NULL),
                      .start = vr_rc_column(file, "Start_Timestamp", "Timestamp"),
                      .end = vr_rc_column(file, "End_Timestamp", NULL),
                      .name = vr_rc_column(file, "Counter_Name", NULL),
                      .kernel = vr_rc_column(file, "Kernel_Name", NULL),
                      .agent = vr_rc_column(file, "Agent_Id", NULL),
                      .value = vr_rc_column(file, "Counter_Value", NULL)};
  counter_reader *parts = vr_alloc(file->split->threads, sizeof *parts);
  for (size_t i = 0; i < file->split->threads; i++)
    parts[i] = r;
  size_t count = vr_rc_share_rows(file, read_rows, parts);
  if (!vr_csv_failed(file->csv) && !merge(parts, count)) file->split->guessed_wrong = true;
  if (!vr_csv_failed(file->csv) && !file->split->guessed_wrong)
    vr_sink_read_parts(file->sink, count, send_sums, parts);
  vr_sink_carries(file->sink, VR_T_COUNTERS,
                  VR_F(RAW) | VR_F(NAME) | VR_F(VALUE) | VR_F(KERNEL) | VR_F(DISPATCH) |
                      (r.start == VR_CSV_NO_COLUMN ? 0 : VR_F(START)) |
                      vr_rc_if_gpus_known(file, VR_F(DEVICE)));
  for (size_t i = 0; i < count; i++) {
    vr_map_free(&parts[i].by_key);
    vr_arena_free(&parts[i].arena);
  }
  free(parts);
}
