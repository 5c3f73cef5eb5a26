// The reader of Chrome JSON: the loop over a file's events.
#include "runtime/readers/chrome/trace.h"

static bool promises(vr_text name) {
  return vr_text_ends(name, ".pt.trace.json");
}

static void take_complete(vr_ch_scan *scan, vr_ch_event *event) {
  int64_t end = 0;
  if (!vr_ch_has(event, VR_CH_DURATION)) {
    // A browser leaves it out of a range that has not ended. The profilers always write it.
    if (scan->owner.dialect != VR_CH_GENERIC)
      vr_json_fail(scan->json, event->offset, "the event has no `dur`");
  } else if (__builtin_add_overflow(event->numbers[VR_CH_START], event->numbers[VR_CH_DURATION], &end)) {
    vr_json_fail(scan->json, event->offset, "the event's end does not fit 64 bits of nanoseconds");
  } else {
    vr_ch_set(event, VR_CH_FINISH, end);
  }
  if (scan->owner.dialect == VR_CH_ROCPROF) {
    unsigned view = vr_ch_view_of(event);
    scan->views |= view;
    if (view & scan->owner.repeated_views) return;
    // Its `ts` and `dur` have lost their fractions.
    vr_ch_require_sound(scan->json, event, VR_CH_BEGIN_NS, VR_CH_STREAM_ID);
    if (vr_ch_has(event, VR_CH_BEGIN_NS)) vr_ch_set(event, VR_CH_START, event->numbers[VR_CH_BEGIN_NS]);
    if (vr_ch_has(event, VR_CH_END_NS)) vr_ch_set(event, VR_CH_FINISH, event->numbers[VR_CH_END_NS]);
  }
  vr_ch_send(scan, event);
}

static void take_metadata(vr_ch_scan *scan, const vr_ch_event *event) {
  if (!vr_text_is(event->name, "thread_name") || scan->owner.dialect == VR_CH_ROCPROF) return;
  // PyTorch draws a GPU's streams as threads.
  if (scan->owner.dialect == VR_CH_TORCH && vr_text_starts(event->label, "stream ")) return;
  vr_ch_note_thread(scan, vr_ch_value(event, VR_CH_PID, VR_INT), vr_ch_value(event, VR_CH_TID, VR_INT),
                    event->label, event->offset);
}

// False if the event shows that the survey was wrong.
static bool take(vr_ch_scan *scan, vr_ch_event *event) {
  if (scan->owner.dialect != VR_CH_TORCH) {
    if (vr_ch_dialect_of(event) > scan->owner.dialect) return false;
    if (vr_ch_needs_process(event) && !vr_ch_enter_process(scan, vr_ch_value(event, VR_CH_PID, VR_INT)))
      return false;
  }
  switch (event->phase) {
  case VR_CH_IGNORED: break;
  case VR_CH_COMPLETE: take_complete(scan, event); break;
  case VR_CH_METADATA: take_metadata(scan, event); break;
  case VR_CH_COUNTER: vr_ch_send_counters(scan, event); break;
  case VR_CH_MARK:
    vr_ch_set(event, VR_CH_FINISH, event->numbers[VR_CH_START]);
    vr_ch_send(scan, event);
    break;
  default: vr_ch_pair(scan, event);
  }
  return true;
}

// Reads from wherever the scanner stands in an array of events, to the end of the array or of its text. It
// needs nothing from the envelope, so the scanner could as well be over a range of the file's bytes.
static bool read_events(vr_ch_scan *scan) {
  vr_ch_parser parser;
  vr_ch_parser_open(&parser, scan->json, scan->sink, scan->owner.dialect);
  bool as_surveyed = true;
  while (as_surveyed && vr_ch_next_event(&parser))
    as_surveyed = take(scan, &parser.event);
  vr_ch_parser_close(&parser);
  return as_surveyed;
}

static void finish(vr_ch_scan *scan) {
  vr_ch_finish_pairs(scan);
  vr_ch_send_threads(scan);
  vr_ch_declare(scan);
  vr_map_free(&scan->work_item_launches);
  vr_arena_free(&scan->arena);
}

static vr_read_status scan_file(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_ch_envelope file = vr_ch_open_envelope(input, sink, error);
  vr_ch_scan scan = {.json = file.json, .sink = sink, .owner = vr_ch_owner_of(sink, 0)};
  bool as_surveyed = true;
  while (as_surveyed && vr_ch_enter_events(&file))
    as_surveyed = read_events(&scan);
  as_surveyed &= file.dialect <= scan.owner.dialect && file.rank == vr_sink_surveyed(sink, 0)->rank;
  if (scan.owner.dialect == VR_CH_ROCPROF)
    as_surveyed &= vr_ch_repeated_views(scan.views) == scan.owner.repeated_views;
  if (file.profiles_memory && scan.owner.dialect == VR_CH_TORCH) vr_sink_recorded(sink, VR_T_ALLOCATIONS);
  finish(&scan);
  bool resurveys = !as_surveyed && !file.json->failed && !vr_sink_is_thorough(sink);
  if (!as_surveyed) vr_json_fail(file.json, vr_json_offset(file.json), "the file changed while it was read");
  if (vr_json_close(file.json, vr_json_finish(file.json))) return VR_READ_OK;
  return resurveys ? VR_READ_RESURVEY : VR_READ_DAMAGED;
}

const vr_reader vr_chrome_reader = {.name = "Chrome JSON",
                                    .format = VR_FORMAT_CHROME,
                                    .recognise = vr_ch_recognise,
                                    .promises = promises,
                                    .survey = vr_ch_survey,
                                    .scan = scan_file};
