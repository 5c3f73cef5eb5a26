// Scans a Chrome trace: loops over its events, on one thread or several, and confirms what the survey
// guessed.
#include "runtime/readers/chrome/trace.h"

static void free_scan(vr_ch_scan *scan) {
  vr_map_free(&scan->threads_by_id);
  vr_map_free(&scan->work_item_launches);
  vr_arena_free(&scan->arena);
}

static void handle_complete(vr_ch_scan *scan, vr_ch_event *event) {
  int64_t end = 0;
  if (!vr_ch_has(event, VR_CH_DURATION)) {
    // A browser leaves it out of a range that has not ended. The profilers always write it.
    if (scan->info.dialect != VR_CH_GENERIC)
      vr_json_fail(scan->json, event->offset, "the event has no `dur`");
  } else if (__builtin_add_overflow(event->numbers[VR_CH_START], event->numbers[VR_CH_DURATION], &end)) {
    vr_json_fail(scan->json, event->offset, "the event's end does not fit 64 bits of nanoseconds");
  } else {
    vr_ch_set(event, VR_CH_FINISH, end);
  }
  if (scan->info.dialect == VR_CH_ROCPROF) {
    unsigned view = vr_ch_view_of(event);
    scan->views |= view;
    if (view & scan->info.duplicate_views) return;
    // rocprof v1 rounds `ts` and `dur` to microseconds, but keeps the exact times in `args`.
    vr_ch_require_valid(scan->json, event, VR_CH_BEGIN_NS, VR_CH_STREAM_ID);
    if (vr_ch_has(event, VR_CH_BEGIN_NS)) vr_ch_set(event, VR_CH_START, event->numbers[VR_CH_BEGIN_NS]);
    if (vr_ch_has(event, VR_CH_END_NS)) vr_ch_set(event, VR_CH_FINISH, event->numbers[VR_CH_END_NS]);
  }
  vr_ch_send(scan, event);
}

static void handle_metadata(vr_ch_scan *scan, const vr_ch_event *event) {
  if (!vr_text_is(event->name, "thread_name") || scan->info.dialect == VR_CH_ROCPROF) return;
  if (scan->info.planes && vr_ch_plane_of(scan->info.planes, event) != VR_XLA_HOST) return;
  // PyTorch draws a GPU's streams as threads.
  if (scan->info.dialect == VR_CH_TORCH && vr_text_starts(event->label, "stream ")) return;
  // XLA makes its pids up.
  vr_value pid = scan->info.planes ? vr_missing() : vr_ch_value(event, VR_CH_PID, VR_INT);
  vr_ch_note_thread(scan, pid, vr_ch_value(event, VR_CH_TID, VR_INT), event->label, event->offset);
}

// False if the event shows that the survey was wrong.
static bool handle_event(vr_ch_scan *scan, vr_ch_event *event) {
  if (scan->info.dialect != VR_CH_TORCH && vr_ch_dialect_of(event) > scan->info.dialect) return false;
  if (scan->info.planes && vr_ch_planes_missed(scan->info.planes, event)) return false;
  if (vr_ch_needs_process(event) && !vr_ch_enter_process(scan, event)) return false;
  switch (event->phase) {
  case VR_CH_IGNORED: break;
  case VR_CH_COMPLETE: handle_complete(scan, event); break;
  case VR_CH_METADATA: handle_metadata(scan, event); break;
  case VR_CH_COUNTER: vr_ch_send_counters(scan, event); break;
  case VR_CH_MARK:
    vr_ch_set(event, VR_CH_FINISH, event->numbers[VR_CH_START]);
    vr_ch_send(scan, event);
    break;
  default: vr_ch_pair(scan, event);
  }
  return true;
}

// The unit of a kernel's grid depends on the call that launched it, which comes earlier in the file. So a
// file with such calls must be read in order, but only if a rule uses `grid`.
static bool uses_grid(const vr_sink *sink) {
  return (vr_sink_projection(sink, VR_T_KERNELS)->columns.fields &
          (VR_F(GRID_X) | VR_F(GRID_Y) | VR_F(GRID_Z))) != 0;
}

// False if the survey was wrong, or if the range is one of several and needs what came before it.
static bool read_range(vr_ch_scan *scan, vr_json_range *range, bool is_shared) {
  vr_ch_parser parser;
  vr_ch_parser_open(&parser, range->json, scan->sink, scan->info.dialect);
  bool ok = true;
  while (ok && vr_ch_next_event(&parser, range))
    ok = !(is_shared && vr_ch_is_paired(&parser.event)) && handle_event(scan, &parser.event);
  vr_ch_parser_close(&parser);
  return ok && !(is_shared && scan->has_work_item_launches && uses_grid(scan->sink));
}

static bool read_shared_range(void *context, size_t part, vr_sink *sink, vr_json_range *range) {
  vr_ch_scan *scan = (vr_ch_scan *)context + part;
  scan->json = range->json;
  scan->sink = sink;
  return read_range(scan, range, true);
}

// False if the parts together show that the survey was wrong.
static bool merge(vr_ch_scan *scan, vr_ch_scan *part) {
  for (size_t table = 0; table < VR_TABLE_COUNT; table++) {
    scan->fields_seen[table] |= part->fields_seen[table];
    scan->fields_missing[table] |= part->fields_missing[table];
  }
  scan->views |= part->views;
  vr_ch_merge_steps(scan, part);
  vr_ch_merge_threads(scan, part);
  free_scan(part);
  return vr_is_absent(part->runtime_pid) || vr_ch_note_runtime_pid(scan, part->runtime_pid);
}

static bool resembles_event(void *context, vr_json *json) {
  (void)context;
  return vr_ch_is_event(json);
}

// Reads the array of events that the scanner has entered. Returns false if the survey proves wrong.
static bool read_events(vr_ch_scan *scan, const vr_ch_envelope *file, vr_json_split *split) {
  vr_ch_select_process(scan, 0);
  bool needs_order = vr_ch_info_of(scan->sink, 0).has_pairs || scan->info.planes ||
                     ((file->may_be_amd || scan->has_work_item_launches) && uses_grid(scan->sink));
  split->options.inside = file->is_bare ? "[" : "{[";
  size_t count = needs_order ? 0 : vr_json_plan(split, scan->json, resembles_event, NULL);
  if (count == 0) {
    vr_json_range range = vr_json_rest(scan->json);
    return read_range(scan, &range, false);
  }
  vr_ch_scan *parts = vr_alloc(count, sizeof *parts);
  for (size_t i = 0; i < count; i++)
    parts[i].info = scan->info;
  vr_json_share(split, scan->json, scan->sink, read_shared_range, parts);
  vr_ch_select_process(scan, 0); // The first part had this sink, and may have changed its process.
  bool as_surveyed = true;
  for (size_t i = 0; i < count; i++)
    as_surveyed &= merge(scan, &parts[i]);
  free(parts);
  return as_surveyed;
}

static bool promises(vr_text name) {
  return vr_text_ends(name, ".pt.trace.json");
}

// A quick survey has not seen the members that follow the events, so they may contradict it.
static bool agrees_with_survey(const vr_ch_envelope *file, const vr_ch_scan *scan) {
  const vr_ch_process_info *info = &scan->info;
  const vr_process *surveyed = vr_sink_surveyed(scan->sink, 0);
  if (file->dialect > info->dialect || file->world_size != surveyed->world_size) return false;
  if (!info->is_merged && file->rank != surveyed->rank) return false;
  if (info->dialect == VR_CH_ROCPROF) return vr_ch_duplicate_views(scan->views) == info->duplicate_views;
  // Knowing that the tracer is roctracer changes only the device of a copy to the host.
  bool tracer_matters = file->tracer != VR_CH_ROCTRACER || (scan->fields_missing[VR_T_COPIES] & VR_F(DEVICE));
  return info->dialect != VR_CH_TORCH || file->tracer == info->tracer || !tracer_matters;
}

static vr_read_status read_file(vr_json_split *split, vr_sink *sink, vr_error *error) {
  vr_ch_envelope file = vr_ch_open_envelope(split->input, sink, error);
  vr_ch_scan scan = {.json = file.json,
                     .sink = sink,
                     .info = vr_ch_info_of(sink, 0),
                     .xla = {.sink = sink, .pid = vr_missing()}};
  bool as_surveyed = true;
  while (as_surveyed && vr_ch_enter_events(&file))
    as_surveyed = read_events(&scan, &file, split);
  vr_ch_select_process(&scan, 0);
  as_surveyed &= agrees_with_survey(&file, &scan);
  bool has_allocations = file.profiles_memory && scan.info.dialect == VR_CH_TORCH;
  for (size_t i = 0; has_allocations && i < vr_sink_process_count(sink); i++) {
    vr_ch_select_process(&scan, i);
    vr_sink_recorded(sink, VR_T_ALLOCATIONS);
  }
  vr_ch_finish_pairs(&scan);
  vr_ch_finish_steps(&scan);
  vr_ch_send_block_steps(&scan);
  vr_ch_send_threads(&scan);
  vr_ch_declare(&scan);
  vr_ch_require_uncapped(file.json, scan.ranges);
  free_scan(&scan);
  bool resurveys = !as_surveyed && !file.json->failed && !vr_sink_is_thorough(sink);
  if (!as_surveyed) vr_json_fail(file.json, vr_json_offset(file.json), "the file changed while it was read");
  if (vr_json_close(file.json, vr_json_finish(file.json))) return VR_READ_OK;
  return resurveys ? VR_READ_RESURVEY : VR_READ_DAMAGED;
}

static vr_read_status scan_file(const vr_input *input, vr_sink *sink, vr_error *error) {
  return vr_json_scan_split(input, vr_ch_options, read_file, sink, error);
}

const vr_reader vr_chrome_reader = {.name = "Chrome JSON",
                                    .format = VR_FORMAT_CHROME,
                                    .has_open_array = true,
                                    .recognise = vr_ch_recognise,
                                    .promises = promises,
                                    .survey = vr_ch_survey,
                                    .scan = scan_file};
