// Finds the process that an event belongs to, among those that the survey listed.
#include "base/lower_bound.h"
#include "runtime/readers/chrome/trace.h"

static const vr_ch_process_info *info_at(const vr_sink *sink, size_t process) {
  return (const vr_ch_process_info *)vr_sink_surveyed(sink, process)->digest.ptr;
}

vr_ch_process_info vr_ch_info_of(const vr_sink *sink, size_t process) {
  const vr_ch_process_info *stored = info_at(sink, process);
  vr_ch_process_info info = stored ? *stored : (vr_ch_process_info){0};
  if (info.dialect == VR_CH_XLA) info.planes = (const vr_ch_planes *)(stored + 1);
  if (info.has_block) info.block = (const vr_ch_block *)(stored + 1);
  return info;
}

void vr_ch_select_process(vr_ch_scan *scan, size_t process) {
  scan->process = process;
  scan->info = vr_ch_info_of(scan->sink, process);
  scan->apis = 0;
  scan->has_gpu_rows = false;
  vr_sink_process(scan->sink, process);
}

// Finds the process by binary search, since the survey sorted them by pid. An event without a pid belongs to
// the first process.
static bool enter_by_pid(vr_ch_scan *scan, vr_value pid) {
  if (scan->info.pid.kind == pid.kind && scan->info.pid.i == pid.i) return true;
  size_t count = vr_is_absent(pid) ? 1 : vr_sink_process_count(scan->sink);
  vr_ch_select_process(scan, VR_LOWER_BOUND(i, 1, count, info_at(scan->sink, i)->pid.i <= pid.i) - 1);
  return vr_is_absent(pid) || (scan->info.pid.kind == pid.kind && scan->info.pid.i == pid.i);
}

static bool covers(const vr_ch_process_info *info, const vr_ch_event *event) {
  return info->start_offset <= event->offset && event->offset < info->end_offset;
}

// In a merged trace, an event is assigned by its label or pid. An unlabelled GPU event has the device as its
// pid, so it is assigned by its position in the file.
static void enter_rank(vr_ch_scan *scan, const vr_ch_event *event) {
  bool has_id = vr_ch_has_label(event) || event->role < VR_CH_KERNEL;
  uint64_t id = vr_ch_rank_id(event);
  if (has_id ? scan->info.id == id : covers(&scan->info, event)) return;
  size_t found = 0;
  for (size_t i = 0; i < vr_sink_process_count(scan->sink); i++) {
    const vr_ch_process_info *info = info_at(scan->sink, i);
    bool is_own = has_id && info->id == id;
    if (is_own || covers(info, event)) found = i;
    if (is_own) break;
  }
  if (found != scan->process) vr_ch_select_process(scan, found);
}

bool vr_ch_note_runtime_pid(vr_ch_scan *scan, vr_value pid) {
  if (vr_is_absent(scan->runtime_pid)) scan->runtime_pid = vr_int(pid.i);
  return scan->runtime_pid.i == pid.i || vr_sink_is_thorough(scan->sink);
}

bool vr_ch_enter_process(vr_ch_scan *scan, const vr_ch_event *event) {
  vr_value pid = vr_ch_value(event, VR_CH_PID, VR_INT);
  if (scan->info.dialect != VR_CH_TORCH)
    return scan->info.dialect != VR_CH_GENERIC || enter_by_pid(scan, pid);
  if (scan->info.is_merged) {
    enter_rank(scan, event);
    return true;
  }
  if (event->process.ptr && vr_ch_has_label(event)) return false;
  if (!scan->info.has_block && vr_ch_is_block_mark(event)) return vr_sink_is_thorough(scan->sink);
  return event->role != VR_CH_RUNTIME || vr_ch_note_runtime_pid(scan, pid);
}
