// Fills a row from a parsed event and sends it to the sink. It also tracks which optional fields the file
// has, so that a check of a field that was never recorded does not pass.
#include "model/apis.h"
#include "model/number.h"
#include "runtime/readers/chrome/trace.h"
#include "runtime/readers/rocm.h"
#include "runtime/sink/facts.h"

static const char *const apis[] = {[VR_CH_HOST] = "host",         [VR_CH_TORCH_API] = "torch",
                                   [VR_CH_PYTHON_API] = "python", [VR_CH_CUDA] = "cuda",
                                   [VR_CH_HIP] = "hip",           [VR_CH_HSA] = "hsa",
                                   [VR_CH_XPU] = "xpu",           [VR_CH_PRIVATEUSE1] = "privateuse1",
                                   [VR_CH_MTIA] = "mtia"};

// A row being made from an event.
typedef struct {
  vr_ch_scan *scan;
  const vr_ch_event *event;
  vr_table table;
  vr_fields wanted;
  vr_value *row;
} row_builder;

static vr_value number(const row_builder *d, unsigned index) {
  return vr_ch_value(d->event, index, VR_INT);
}

// Interns a name that is most likely the same as last time, which is quicker to test than to look up.
static vr_value name_like(const row_builder *d, vr_value *last, vr_text name) {
  if (!(last->flags & VR_INTERNED) || !vr_text_equal(vr_text_of(*last), name))
    *last = vr_sink_name(d->scan->sink, name);
  return *last;
}

// Sets a field that only some files have, and notes whether this row has it.
static void set_optional(const row_builder *d, vr_field field, vr_value value) {
  d->row[field] = value;
  (vr_is_absent(value) ? d->scan->fields_missing : d->scan->fields_seen)[d->table] |= VR_FIELD_BIT(field);
}

static vr_value correlation_of(const row_builder *d) {
  vr_value id = number(d, VR_CH_CORRELATION);
  return id.i ? vr_integer(VR_INT, (uint64_t)id.i) : vr_missing();
}

// An id of 0 links nothing, but it shows that the file has ids. If all are 0, they were lost.
static void set_correlation(const row_builder *d) {
  set_optional(d, VR_F_CORRELATION, number(d, VR_CH_CORRELATION));
  d->row[VR_F_CORRELATION] = correlation_of(d);
}

// A set of correlation ids is a sparse bitmap: a hash map of pages with a bit for each id.
enum { PAGE_BITS = 512 };

// Whether the event's correlation id is of a launch whose `grid` counts work-items. `adds` makes it one.
static bool counts_work_items(const row_builder *d, bool adds) {
  if (vr_is_absent(correlation_of(d))) return false;
  uint64_t id = (uint64_t)d->event->numbers[VR_CH_CORRELATION];
  // Each process numbers its launches for itself.
  uint64_t index = (id / PAGE_BITS) ^ ((uint64_t)d->scan->process << 40U);
  uint64_t *page = vr_map_find_id(&d->scan->work_item_launches, index);
  if (!page) {
    if (!adds) return false;
    page = VR_NEW_ARRAY(&d->scan->arena, uint64_t, PAGE_BITS / 64);
    d->scan->has_work_item_launches = true;
    vr_map_add_id(&d->scan->work_item_launches, index, page);
  }
  uint64_t *word = &page[id % PAGE_BITS / 64];
  *word |= (uint64_t)adds << (id % 64);
  return *word >> (id % 64) & 1U;
}

static void fill_call(const row_builder *d, vr_ch_api api) {
  vr_ch_scan *scan = d->scan;
  vr_text name = d->event->name;
  // The name of a call without a known category may still show its API.
  if (api == VR_CH_HIP || (api == VR_CH_HOST && vr_api_of_name(name)) || !(scan->apis >> api & 1U) ||
      (api >= VR_CH_CUDA && vr_is_launch(name)))
    vr_sink_saw_call(scan->sink, vr_text_from(apis[api]), name);
  scan->apis |= 1U << api;
  if (d->wanted & VR_F(API)) d->row[VR_F_API] = name_like(d, &scan->api_names[api], vr_text_from(apis[api]));
  if (api < VR_CH_CUDA) return;
  vr_ch_require_valid(scan->json, d->event, VR_CH_CORRELATION, VR_CH_CORRELATION);
  set_correlation(d);
  // PyTorch copies a launch's arguments to its kernel, and these two take a size in work-items.
  if (api == VR_CH_HIP &&
      (vr_text_is(name, "hipExtModuleLaunchKernel") || vr_text_is(name, "hipHccModuleLaunchKernel")))
    counts_work_items(d, true);
}

static void fill_kernel(const row_builder *d) {
  bool is_swapped = d->scan->info.swaps_shapes;
  bool in_work_items = is_swapped || counts_work_items(d, false);
  unsigned size = is_swapped ? VR_CH_BLOCK : VR_CH_GRID;
  unsigned workgroup = is_swapped ? VR_CH_GRID : VR_CH_BLOCK;
  // On ROCm, PyTorch writes zeroes where it does not know the shape, as for a cooperative launch.
  bool is_known =
      !vr_ch_has(d->event, size) || number(d, size).i || number(d, size + 1).i || number(d, size + 2).i;
  for (unsigned axis = 0; axis < 3; axis++) {
    set_optional(d, VR_F_WORKGROUP_X + axis, is_known ? number(d, workgroup + axis) : vr_missing());
    set_optional(d, (in_work_items ? VR_F_GRID_X : VR_F_BLOCKS_X) + axis,
                 is_known ? number(d, size + axis) : vr_missing());
  }
  set_optional(d, VR_F_REGISTERS, number(d, VR_CH_REGISTERS));
  set_optional(d, VR_F_LDS, vr_ch_value(d->event, VR_CH_SHARED, VR_SIZE));
  set_optional(d, VR_F_QUEUE, number(d, VR_CH_QUEUE));
}

// `A` is a CUDA array and `P` a peer, both on a GPU.
static bool is_side(char letter) {
  return letter == 'H' || letter == 'D' || letter == 'A' || letter == 'P';
}

// Reads the direction from a name such as "Memcpy HtoD (Pinned -> Device)".
static vr_value direction_of(vr_text name) {
  static const char *const directions[2][2] = {{"d2d", "d2h"}, {"h2d", "h2h"}};
  size_t at = strlen("Memcpy ");
  if (!vr_text_starts(name, "Memcpy ") || name.len < at + strlen("HtoD")) return vr_rocm_direction(name);
  const char *word = name.ptr + at;
  if (memcmp(word + 1, "to", 2) != 0 || !is_side(word[0]) || !is_side(word[3])) return vr_missing();
  return vr_literal(directions[word[0] == 'H'][word[3] == 'H']);
}

static void fill_copy(const row_builder *d, vr_value device) {
  vr_text name = d->event->name;
  vr_value direction = direction_of(name);
  bool from_gpu = direction.len && direction.s[0] == 'd';
  bool to_gpu = direction.len && direction.s[2] == 'd';
  // Through rocprofiler-sdk, the device is the agent that receives the copy, which may be a CPU. Only ROCm's
  // copies are named "-> Host", and a file that names no tracer may have come from either.
  vr_ch_tracer tracer = d->scan->info.tracer;
  bool is_receiver = tracer >= VR_CH_SDK || (!tracer && vr_text_ends(name, "-> Host)"));
  if (is_receiver && !to_gpu) device = vr_missing();
  set_optional(d, VR_F_DIRECTION, direction);
  set_optional(d, VR_F_DEVICE, direction.len && !from_gpu && !to_gpu ? vr_missing() : device);
  d->row[VR_F_SOURCE] =
      from_gpu && !is_receiver ? vr_value_or(number(d, VR_CH_FROM_DEVICE), device) : vr_missing();
  d->row[VR_F_DESTINATION] = to_gpu ? vr_value_or(number(d, VR_CH_TO_DEVICE), device) : vr_missing();
  bool is_pageable = vr_text_contains(name, "Pageable");
  // On AMD the name says only "Host". A copy within GPUs is not pageable, but shows nothing about the file.
  if (is_pageable || vr_text_contains(name, "Pinned"))
    set_optional(d, VR_F_PAGEABLE, vr_bool(is_pageable));
  else if (from_gpu && to_gpu)
    d->row[VR_F_PAGEABLE] = vr_bool(false);
  else
    set_optional(d, VR_F_PAGEABLE, vr_missing());
}

// Where `args` do not say, PyTorch's pid is the device and its tid the stream.
static vr_value id_from_track(const row_builder *d, unsigned index) {
  vr_value id = number(d, index);
  return d->scan->info.dialect == VR_CH_TORCH && id.i >= 0 ? id : vr_missing();
}

static vr_value device_of(const row_builder *d) {
  if (d->scan->info.dialect == VR_CH_TORCH)
    return vr_value_or(vr_value_or(number(d, VR_CH_DEVICE), number(d, VR_CH_IN_DEVICE)),
                       id_from_track(d, VR_CH_PID));
  int64_t lane = number(d, VR_CH_PID).i;
  return lane >= VR_CH_FIRST_GPU_LANE ? vr_int(lane - VR_CH_FIRST_GPU_LANE) : vr_missing();
}

static void fill_gpu_row(const row_builder *d) {
  vr_ch_require_valid(d->scan->json, d->event, VR_CH_CORRELATION, VR_CH_BLOCK + 2);
  // PyTorch traces the three kinds together, so one shows that the lack of another is real.
  if (!d->scan->has_gpu_rows && d->scan->info.dialect == VR_CH_TORCH) vr_sink_traced_gpu(d->scan->sink);
  d->scan->has_gpu_rows = true;
  set_optional(d, VR_F_PID, d->scan->info.pid);
  set_correlation(d);
  set_optional(d, VR_F_STREAM,
               vr_value_or(vr_value_or(number(d, VR_CH_STREAM), number(d, VR_CH_STREAM_ID)),
                           id_from_track(d, VR_CH_TID)));
  if (d->table == VR_T_COPIES)
    fill_copy(d, device_of(d));
  else
    set_optional(d, VR_F_DEVICE, device_of(d));
  if (d->table == VR_T_KERNELS)
    fill_kernel(d);
  else
    set_optional(d, VR_F_BYTES, vr_ch_value(d->event, VR_CH_BYTES, VR_SIZE));
}

// A free has a negative size, and device type 0 is the host.
static void fill_allocation(const row_builder *d) {
  vr_ch_require_valid(d->scan->json, d->event, VR_CH_ALLOCATED, VR_CH_DEVICE_TYPE);
  if (!vr_ch_has(d->event, VR_CH_ALLOCATED))
    vr_json_fail(d->scan->json, d->event->offset, "the event's `args` have no `Bytes`");
  vr_wide change = number(d, VR_CH_ALLOCATED).i;
  vr_value address = number(d, VR_CH_ADDRESS);
  vr_value device = number(d, VR_CH_DEVICE_ID);
  d->row[VR_F_ACTION] = vr_literal(change < 0 ? "free" : "alloc");
  d->row[VR_F_BYTES] = vr_integer(VR_SIZE, change < 0 ? -change : change);
  d->row[VR_F_DEVICE] = number(d, VR_CH_DEVICE_TYPE).i != 0 && device.i >= 0 ? device : vr_missing();
  d->row[VR_F_SCRATCH] = vr_bool(false);
  set_optional(d, VR_F_ADDRESS, vr_is_absent(address) ? address : vr_integer(VR_INT, (uint64_t)address.i));
}

static void fill_thread(const row_builder *d) {
  bool in_args = d->scan->info.dialect == VR_CH_ROCPROF;
  d->row[VR_F_PID] = number(d, in_args ? VR_CH_HOST_PID : VR_CH_PID);
  d->row[VR_F_TID] = number(d, in_args ? VR_CH_HOST_TID : VR_CH_TID);
  vr_ch_note_thread(d->scan, d->row[VR_F_PID], d->row[VR_F_TID], d->event->thread, d->event->offset);
  if (d->scan->info.has_label) d->row[VR_F_PID] = d->scan->info.pid;
}

static void fill_timed(const row_builder *d, vr_ch_api api) {
  vr_sink *sink = d->scan->sink;
  const vr_ch_event *event = d->event;
  vr_text name = api == VR_CH_CUDA ? vr_without_cupti_version(event->name) : event->name;
  if ((d->wanted & VR_F(NAME)) && name.ptr)
    d->row[VR_F_NAME] = vr_sink_name(sink, d->table == VR_T_KERNELS ? vr_rocm_kernel_name(name) : name);
  if ((d->wanted & VR_F(CATEGORY)) && event->category.ptr)
    d->row[VR_F_CATEGORY] = name_like(d, &d->scan->categories[event->role], event->category);
  // rocprof v1 writes no categories, but std/steps reads that of every marker.
  else if (d->table == VR_T_MARKERS && d->scan->info.dialect == VR_CH_ROCPROF)
    d->row[VR_F_CATEGORY] = vr_literal("roctx");
  d->row[VR_F_START] = vr_ch_value(event, VR_CH_START, VR_DURATION);
  d->row[VR_F_END] = vr_ch_value(event, VR_CH_FINISH, VR_DURATION);
  for (size_t i = 0; i < vr_item_count(event->args); i += 2) {
    vr_text key = vr_text_of(event->args.items[i]);
    if (vr_sink_projects_arg(sink, d->table, key))
      vr_sink_arg(sink, key, vr_value_copy(vr_sink_arena(sink), event->args.items[i + 1]));
  }
}

void vr_ch_send_row(vr_ch_scan *scan, const vr_ch_event *event) {
  vr_ch_class class = vr_ch_classify(scan->info.dialect, event);
  if (class.table == VR_T_ROWS || scan->json->failed) return;
  row_builder d = {scan, event, class.table, vr_sink_projection(scan->sink, class.table)->columns.fields,
                   vr_sink_row(scan->sink, class.table)};
  if (vr_table_about(VR_T_GPU)->members & VR_TABLE_BIT(d.table))
    fill_gpu_row(&d);
  else
    fill_thread(&d);
  if (d.table == VR_T_CALLS) fill_call(&d, class.api);
  if (d.table == VR_T_ALLOCATIONS) fill_allocation(&d);
  if (d.wanted) fill_timed(&d, class.api);
  vr_sink_emit(scan->sink, d.table, "byte", (int64_t)event->offset);
}

void vr_ch_send(vr_ch_scan *scan, const vr_ch_event *event) {
  if (scan->info.planes) {
    scan->ranges++;
    vr_ch_send_xla(scan->info.planes, &scan->xla, scan->json, event);
    return;
  }
  if (scan->info.block)
    vr_ch_send_in_block(scan, event);
  else if (scan->info.dialect != VR_CH_TORCH || !vr_ch_hold_step(scan, event))
    vr_ch_send_row(scan, event);
}

// Each member of `args` is a series.
void vr_ch_send_counters(vr_ch_scan *scan, const vr_ch_event *event) {
  vr_sink *sink = scan->sink;
  vr_buffer name = {0};
  for (size_t i = 0; i < vr_item_count(event->args) && vr_sink_projects(sink, VR_T_COUNTERS); i += 2) {
    vr_text series = vr_text_of(event->args.items[i]);
    vr_value sample = event->args.items[i + 1];
    name.len = 0;
    vr_buffer_add(&name, event->name);
    if (event->id.ptr) vr_buffer_printf(&name, "[%.*s]", VR_SHOW(event->id));
    if (series.len > 0 && !vr_text_is(series, "value") && !vr_text_equal(series, event->name))
      vr_buffer_printf(&name, ".%.*s", VR_SHOW(series));
    vr_value *row = vr_sink_row(sink, VR_T_COUNTERS);
    row[VR_F_NAME] = vr_sink_name(sink, vr_buffer_text(&name));
    row[VR_F_START] = vr_ch_value(event, VR_CH_START, VR_DURATION);
    if (sample.kind == VR_TEXT && vr_parse_number(vr_text_of(sample), &sample))
      row[VR_F_VALUE] = vr_float((double)vr_real_of(sample));
    vr_sink_emit(sink, VR_T_COUNTERS, "byte", (int64_t)event->offset);
  }
  vr_buffer_free(&name);
  vr_sink_recorded(sink, VR_T_COUNTERS);
}

// Tells the sink which fields a table has. An optional field is left out only if the table has rows and none
// of them has it.
static void declare(const vr_ch_scan *scan, vr_table table, vr_fields always, vr_fields optional) {
  always |= VR_F(NAME) | VR_F(START) | VR_F(END) | VR_F(ARGS);
  if (scan->info.dialect != VR_CH_ROCPROF || table == VR_T_MARKERS) always |= VR_F(CATEGORY);
  // Only PyTorch could have written such a field for the rows that are not there.
  if (scan->info.dialect != VR_CH_TORCH) optional &= scan->fields_seen[table];
  vr_sink_carries(scan->sink, table,
                  always | (optional & (scan->fields_seen[table] | ~scan->fields_missing[table])));
}

static void declare_gpu_tables(const vr_ch_scan *scan) {
  vr_fields fields_missing = 0;
  vr_fields fields_seen = 0;
  for (vr_table table = VR_T_KERNELS; table <= VR_T_MEMSETS; table++) {
    fields_missing |= scan->fields_missing[table];
    fields_seen |= scan->fields_seen[table];
  }
  vr_fields common =
      (VR_F(PID) | VR_F(CORRELATION) | VR_F(DEVICE) | VR_F(STREAM)) & (fields_seen | ~fields_missing);
  vr_fields kernel = VR_F(REGISTERS) | VR_F(LDS) | (scan->fields_seen[VR_T_KERNELS] & VR_F(QUEUE));
  for (unsigned axis = 0; axis < 3; axis++)
    kernel |= (VR_F(WORKGROUP_X) | VR_F(BLOCKS_X) | (scan->fields_seen[VR_T_KERNELS] & VR_F(GRID_X))) << axis;
  vr_fields sides = scan->info.dialect == VR_CH_TORCH ? VR_F(SOURCE) | VR_F(DESTINATION) : 0;
  declare(scan, VR_T_KERNELS, 0, common | kernel);
  declare(scan, VR_T_COPIES, sides | VR_F(DIRECTION), common | VR_F(BYTES) | VR_F(PAGEABLE));
  declare(scan, VR_T_MEMSETS, 0, common | VR_F(BYTES));
}

void vr_ch_declare(const vr_ch_scan *scan) {
  vr_sink_carries(scan->sink, VR_T_COUNTERS, VR_F(NAME) | VR_F(START) | VR_F(VALUE));
  if (scan->info.planes) {
    vr_xla_declare(&scan->xla);
    return;
  }
  vr_fields on_host = VR_F(PID) | VR_F(TID);
  declare(scan, VR_T_CALLS, on_host | VR_F(API), VR_F(CORRELATION));
  declare(scan, VR_T_MARKERS, on_host, 0);
  vr_sink_carries(scan->sink, VR_T_THREADS, on_host | (scan->info.dialect == VR_CH_ROCPROF ? 0 : VR_F(NAME)));
  if (scan->info.dialect != VR_CH_GENERIC) declare_gpu_tables(scan);
  if (scan->info.dialect == VR_CH_TORCH)
    declare(scan, VR_T_ALLOCATIONS, on_host | VR_F(ACTION) | VR_F(BYTES) | VR_F(DEVICE) | VR_F(SCRATCH),
            VR_F(ADDRESS));
}
