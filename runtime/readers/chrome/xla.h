// The Chrome traces that XLA's profiler writes. There a pid stands for a plane and a tid for a line, and only
// the metadata events that name them say which is which. runtime/readers/xla/events.h explains those words.
#ifndef VR_READERS_CHROME_XLA_H
#define VR_READERS_CHROME_XLA_H

#include "runtime/readers/chrome/event.h"
#include "runtime/readers/xla/events.h"

// A plane that has rows, or a line that is a stream.
typedef struct {
  int64_t pid, tid; // a plane's tid is INT64_MIN
  int64_t plane;
} vr_ch_track;

// What the survey has found.
typedef struct {
  VR_ARRAY(vr_ch_track) tracks;
  uint64_t last_offset; // of the last event that it read
  size_t ranges;        // how many it read
  uint64_t digest;      // of the first VR_CH_DIGEST_RANGES, by which a copy of the trace is recognised
} vr_ch_planes;

enum { VR_CH_DIGEST_RANGES = 1000 };

void vr_ch_planes_observe(vr_ch_planes *planes, const vr_ch_event *event);
// Adds the struct and then its sorted tracks to a digest. The functions below take planes that are stored so.
void vr_ch_planes_store(const vr_ch_planes *planes, vr_buffer *out);
// Whether the event names a plane or a stream that the survey did not get to.
bool vr_ch_planes_missed(const vr_ch_planes *planes, const vr_ch_event *event);
// The plane of the event's pid, or VR_XLA_OTHER_PLANE.
int64_t vr_ch_plane_of(const vr_ch_planes *planes, const vr_ch_event *event);
void vr_ch_send_xla(const vr_ch_planes *planes, vr_xla_rows *rows, vr_json *json, const vr_ch_event *event);
// Fails if the number of ranges shows that the profiler left the later ones out.
void vr_ch_require_uncapped(vr_json *json, size_t ranges);

#endif
