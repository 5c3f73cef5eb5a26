// Sets of time ranges, for `during`, `outside` and the interval functions. Each process has its own clock, so
// the ranges of two processes never overlap. A range includes its start but not its end.
#ifndef VR_AGGREGATES_RANGES_H
#define VR_AGGREGATES_RANGES_H

#include "model/value.h"

static inline vr_value vr_ranges(const vr_range *ranges, size_t count) {
  return (vr_value){.kind = VR_RANGES, .len = (uint32_t)count, .ranges = ranges};
}

// Returns true, or the absent value that says why the row is no range.
vr_value vr_range_of(vr_value process, vr_value start, vr_value end, bool may_be_open, vr_range *range);
// Orders by process, then by start.
int vr_range_order(const void *a, const void *b);
// Sorts, and joins the ranges that meet; with `across_gaps`, all those of a process. Returns how many are
// left.
size_t vr_ranges_join(vr_range *ranges, size_t count, bool across_gaps);
// The most that are under way at once in any process. Reorders them.
int64_t vr_ranges_concurrency(vr_range *ranges, size_t count);

// These take joined ranges.
vr_wide vr_ranges_length(const vr_range *ranges, size_t count);
// Cuts off what lies outside these times, in every process. Returns how many are left.
size_t vr_ranges_clip(vr_range *ranges, size_t count, int64_t start, int64_t end);
vr_wide vr_ranges_overlap(vr_value a, vr_value b);
vr_wide vr_ranges_widest_gap(vr_value ranges);
// How many come before this process and start, by binary search.
size_t vr_ranges_before(vr_value ranges, vr_range moment);
bool vr_ranges_hold(vr_value ranges, int64_t process, int64_t time);

#endif
