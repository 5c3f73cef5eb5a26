// Operations on sets of time ranges. Each is a sweep over sorted ranges, or a binary search in them.
#include "runtime/aggregates/ranges.h"

#include "base/lower_bound.h"

static bool is_time(vr_value value) {
  return vr_is_integer(value) && !(value.flags & VR_ABOVE_INT64);
}

vr_value vr_range_of(vr_value process, vr_value start, vr_value end, bool may_be_open, vr_range *range) {
  if (start.kind == VR_MISSING) start = vr_textual(VR_MISSING, VR_TEXT_OF("start"));
  if (end.kind == VR_MISSING)
    end = may_be_open ? vr_int(INT64_MAX) : vr_textual(VR_MISSING, VR_TEXT_OF("end"));
  vr_value absent = vr_worse(process, vr_worse(start, end));
  if (vr_is_absent(absent)) return absent;
  if (!is_time(process) || !is_time(start) || !is_time(end))
    return vr_textual(VR_FAULT, VR_TEXT_OF("a time is 2^63 ns or more"));
  if (end.i < start.i) return vr_textual(VR_FAULT, VR_TEXT_OF("a range ends before it starts"));
  *range = (vr_range){process.i, start.i, end.i};
  return vr_bool(true);
}

int vr_range_order(const void *a, const void *b) {
  const vr_range *x = a;
  const vr_range *y = b;
  return x->process != y->process ? VR_ORDER(x->process, y->process) : VR_ORDER(x->start, y->start);
}

size_t vr_ranges_join(vr_range *ranges, size_t count, bool across_gaps) {
  vr_sort(ranges, count, sizeof *ranges, vr_range_order);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    vr_range *last = kept ? &ranges[kept - 1] : NULL;
    if (!last || last->process != ranges[i].process || (last->end < ranges[i].start && !across_gaps))
      ranges[kept++] = ranges[i];
    else if (last->end < ranges[i].end)
      last->end = ranges[i].end;
  }
  return kept;
}

int64_t vr_ranges_concurrency(vr_range *ranges, size_t count) {
  // Each end goes in as a range that starts there, so that one order serves both lists.
  vr_range *ends = vr_alloc(count, sizeof *ends);
  size_t nonempty = 0;
  for (size_t i = 0; i < count; i++) {
    if (ranges[i].start == ranges[i].end) continue;
    ends[nonempty] = (vr_range){ranges[i].process, ranges[i].end, 0};
    ranges[nonempty++] = ranges[i];
  }
  vr_sort(ranges, nonempty, sizeof *ranges, vr_range_order);
  vr_sort(ends, nonempty, sizeof *ends, vr_range_order);
  size_t most = count > 0;
  size_t ended = 0;
  for (size_t i = 0; i < nonempty; i++) {
    while (vr_range_order(&ends[ended], &ranges[i]) <= 0)
      ended++;
    if (most < i + 1 - ended) most = i + 1 - ended;
  }
  free(ends);
  return (int64_t)most;
}

vr_wide vr_ranges_length(const vr_range *ranges, size_t count) {
  vr_wide length = 0;
  for (size_t i = 0; i < count; i++)
    length += (vr_wide)ranges[i].end - ranges[i].start;
  return length;
}

size_t vr_ranges_clip(vr_range *ranges, size_t count, int64_t start, int64_t end) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    vr_range range = ranges[i];
    ranges[kept] = (vr_range){range.process, range.start > start ? range.start : start,
                              range.end < end ? range.end : end};
    kept += ranges[kept].start < ranges[kept].end;
  }
  return kept;
}

vr_wide vr_ranges_overlap(vr_value a, vr_value b) {
  vr_wide length = 0;
  for (size_t i = 0, j = 0; i < a.len && j < b.len;) {
    vr_range x = a.ranges[i];
    vr_range y = b.ranges[j];
    int64_t start = x.start > y.start ? x.start : y.start;
    int64_t end = x.end < y.end ? x.end : y.end;
    if (x.process == y.process && start < end) length += (vr_wide)end - start;
    if (x.process != y.process ? x.process < y.process : x.end < y.end)
      i++;
    else
      j++;
  }
  return length;
}

vr_wide vr_ranges_widest_gap(vr_value ranges) {
  vr_wide widest = 0;
  for (size_t i = 1; i < ranges.len; i++) {
    vr_wide gap = (vr_wide)ranges.ranges[i].start - ranges.ranges[i - 1].end;
    if (ranges.ranges[i].process == ranges.ranges[i - 1].process && gap > widest) widest = gap;
  }
  return widest;
}

size_t vr_ranges_before(vr_value ranges, vr_range moment) {
  return VR_LOWER_BOUND(i, 0, ranges.len, vr_range_order(&ranges.ranges[i], &moment) < 0);
}

bool vr_ranges_hold(vr_value ranges, int64_t process, int64_t time) {
  if (time == INT64_MAX) return false;
  size_t begun = vr_ranges_before(ranges, (vr_range){process, time + 1, 0});
  return begun > 0 && ranges.ranges[begun - 1].process == process && time < ranges.ranges[begun - 1].end;
}
