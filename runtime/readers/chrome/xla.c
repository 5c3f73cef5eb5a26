// Finds the plane and the line of each event in a Chrome trace from XLA's profiler.
#include "runtime/readers/chrome/xla.h"

#include "base/map.h"

static vr_ch_track track_at(const vr_ch_event *event, bool is_line) {
  return (vr_ch_track){.pid = vr_ch_value(event, VR_CH_PID, VR_INT).i,
                       .tid = is_line ? vr_ch_value(event, VR_CH_TID, VR_INT).i : INT64_MIN};
}

// False if the event names neither a plane that has rows nor a stream.
static bool names_track(const vr_ch_event *event, vr_ch_track *track) {
  if (event->phase != VR_CH_METADATA || !event->label.ptr) return false;
  bool is_line = vr_text_is(event->name, "thread_name");
  *track = track_at(event, is_line);
  if (is_line) return vr_xla_is_stream(event->label);
  track->plane = vr_xla_plane(event->label);
  return vr_text_is(event->name, "process_name") && track->plane != VR_XLA_OTHER_PLANE;
}

void vr_ch_planes_observe(vr_ch_planes *planes, const vr_ch_event *event) {
  vr_ch_track track;
  planes->last_offset = event->offset;
  if (names_track(event, &track)) VR_PUSH(planes->tracks, track);
  if (event->phase != VR_CH_COMPLETE || planes->ranges++ >= VR_CH_DIGEST_RANGES) return;
  planes->digest = vr_hash_mix(planes->digest, vr_text_hash(event->name));
  for (unsigned time = VR_CH_START; time <= VR_CH_DURATION; time++)
    planes->digest = vr_hash_mix(planes->digest, (uint64_t)vr_ch_value(event, time, VR_INT).i);
}

static int compare_tracks(const void *left, const void *right) {
  const vr_ch_track *a = left, *b = right;
  return a->pid != b->pid ? VR_ORDER(a->pid, b->pid) : VR_ORDER(a->tid, b->tid);
}

void vr_ch_planes_store(const vr_ch_planes *planes, vr_buffer *out) {
  vr_ch_planes stored = *planes;
  stored.tracks.items = NULL;
  vr_sort(planes->tracks.items, planes->tracks.count, sizeof(vr_ch_track), compare_tracks);
  vr_buffer_add(out, (vr_text){(const char *)&stored, sizeof stored});
  vr_buffer_add(out,
                (vr_text){(const char *)planes->tracks.items, planes->tracks.count * sizeof(vr_ch_track)});
}

bool vr_ch_planes_missed(const vr_ch_planes *planes, const vr_ch_event *event) {
  vr_ch_track track;
  return event->offset > planes->last_offset && names_track(event, &track);
}

static const vr_ch_track *find_track(const vr_ch_planes *planes, vr_ch_track wanted) {
  return bsearch(&wanted, planes + 1, planes->tracks.count, sizeof wanted, compare_tracks);
}

int64_t vr_ch_plane_of(const vr_ch_planes *planes, const vr_ch_event *event) {
  const vr_ch_track *found = find_track(planes, track_at(event, false));
  return found ? found->plane : VR_XLA_OTHER_PLANE;
}

void vr_ch_send_xla(const vr_ch_planes *planes, vr_xla_rows *rows, vr_json *json, const vr_ch_event *event) {
  int64_t plane = vr_ch_plane_of(planes, event);
  vr_ch_track line = track_at(event, true);
  if (plane == VR_XLA_OTHER_PLANE || (plane != VR_XLA_HOST && !find_track(planes, line))) return;
  if (!vr_ch_has(event, VR_CH_START) || !vr_ch_has(event, VR_CH_FINISH))
    vr_json_fail(json, event->offset, "the range has only one of its ends");
  if (json->failed) return;
  const char *stat = vr_xla_send(rows, &(vr_xla_event){.plane = plane,
                                                       .line = line.tid,
                                                       .name = event->name,
                                                       .start = event->numbers[VR_CH_START],
                                                       .end = event->numbers[VR_CH_FINISH],
                                                       .stats = event->args,
                                                       .offset = event->offset});
  if (stat) vr_json_fail(json, event->offset, "the event's `%s` is malformed", stat);
}

// The profiler keeps only so many events for a viewer, and the file has no other sign of that. Releases
// differ in the number.
void vr_ch_require_uncapped(vr_json *json, size_t ranges) {
  if (ranges == 1000000 || ranges == 5000000)
    vr_json_fail(json, vr_json_offset(json),
                 "the trace is incomplete, since XLA's profiler stops its JSON at %zu events; check the "
                 ".xplane.pb file by itself",
                 ranges);
}
