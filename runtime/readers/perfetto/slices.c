// Pairs begins with ends, and finds each slice's depth.
//
// The ROCm tools write a slice's end after its begin, properly nested, even where time goes backwards. So
// file order pairs them, in little memory, and gives slices that overlap their own ends. Depth is another
// matter, since an enclosing slice may be written later: where time goes backwards, the times are sorted.
#include "runtime/readers/perfetto/trace.h"

static bool is_tangled(const vr_pf_track *track) {
  return track->is_disordered && track->is_doubtful && !track->is_annotated;
}

bool vr_pf_is_tangled(const vr_pf_trace *trace) {
  for (size_t i = 0; i < trace->tracks.count; i++)
    if (is_tangled(trace->tracks.items[i])) return true;
  return false;
}

static void add_annotations(vr_pf_slice *slice, const vr_pf_event *event) {
  if (event->args.len) vr_buffer_add(&slice->args, vr_buffer_text(&event->args));
  uint32_t fresh = event->notes.present & ~slice->notes.present & ((1U << VR_PF_NOTE_COUNT) - 1);
  for (; fresh; fresh &= fresh - 1)
    slice->notes.numbers[__builtin_ctz(fresh)] = event->notes.numbers[__builtin_ctz(fresh)];
  slice->notes.present |= event->notes.present;
}

static void begin_slice(const vr_pf_trace *trace, vr_pf_slice *slice, uint32_t depth) {
  const vr_pf_event *event = &trace->event;
  slice->has_begun = true;
  slice->place = trace->place;
  slice->start = event->time;
  slice->depth = depth;
  slice->sequence = event->sequence;
  if (!trace->rows) return;
  slice->name_length = event->name.len;
  vr_buffer_add(&slice->words, event->name);
  vr_buffer_add(&slice->words, event->category);
  add_annotations(slice, event);
}

static void end_slice(const vr_pf_event *event, vr_pf_slice *slice) {
  // A file that was sorted afterwards has lost the pairing, but a begin may name its own end.
  bool names_end = slice->has_begun && event->type == VR_PF_END && vr_pf_has(&slice->notes, VR_PF_END_NS) &&
                   vr_pf_has(&slice->notes, VR_PF_BEGIN_NS) &&
                   slice->notes.numbers[VR_PF_BEGIN_NS] == slice->start;
  slice->end = names_end ? slice->notes.numbers[VR_PF_END_NS] : event->time;
  slice->has_ended = true;
  if (event->type == VR_PF_END) add_annotations(slice, event);
}

// The stack's slots keep their buffers for the next slice.
static void push(const vr_pf_trace *trace, vr_pf_track *track, uint32_t depth) {
  VR_RESERVE(track->open, track->open.count + 1);
  vr_pf_slice *slice = &track->open.items[track->open.count++];
  slice->words.len = slice->args.len = slice->inner_end = slice->notes.present = 0;
  slice->has_ended = false;
  begin_slice(trace, slice, depth);
}

// Threads that share a track each end their own slices, in packets that interleave.
static void raise_own_slice(vr_pf_track *track, uint32_t sequence) {
  enum { FURTHEST = 256 };
  vr_pf_slice *open = track->open.items;
  size_t top = track->open.count - 1;
  for (size_t i = top; i-- > 0 && top - i < FURTHEST;) {
    if (open[i].sequence != sequence) continue;
    vr_pf_slice own = open[i];
    memmove(&open[i], &open[i + 1], (top - i) * sizeof own);
    open[top] = own;
    return;
  }
}

static void pop(vr_pf_trace *trace, vr_pf_track *track) {
  const vr_pf_event *event = &trace->event;
  if (track->open.count == 0) {
    track->is_doubtful = true;
    return;
  }
  vr_pf_slice *slice = &track->open.items[track->open.count - 1];
  if (slice->sequence != event->sequence) {
    track->is_doubtful = true;
    if (track->is_annotated) raise_own_slice(track, event->sequence);
  }
  if (event->time < slice->start || event->time < slice->inner_end) track->is_doubtful = true;
  if (--track->open.count) {
    vr_pf_slice *outer = slice - 1;
    if (slice->start < outer->start && outer->start < event->time) track->is_doubtful = true;
    if (event->time > outer->inner_end) outer->inner_end = event->time;
  }
  if (!trace->rows) return;
  end_slice(event, slice);
  vr_pf_send_slice(trace, track, slice);
}

static void free_buffers(vr_pf_slice *slice) {
  vr_buffer_free(&slice->words);
  vr_buffer_free(&slice->args);
}

// Either half of the slice may come first.
static void pair_by_time(vr_pf_trace *trace, vr_pf_track *track, const vr_pf_mark *mark) {
  if (mark->begin == UINT32_MAX) return;
  VR_RESERVE(track->halves, track->marks.count);
  vr_pf_slice **half = &track->halves.items[mark->begin];
  if (!*half) *half = vr_alloc(1, sizeof **half);
  if (trace->event.type != VR_PF_END) begin_slice(trace, *half, mark->depth);
  if (trace->event.type != VR_PF_BEGIN) end_slice(&trace->event, *half);
  if (!(*half)->has_begun || !(*half)->has_ended) return;
  vr_pf_send_slice(trace, track, *half);
  free_buffers(*half);
  free(*half);
  *half = NULL;
}

void vr_pf_pair(vr_pf_trace *trace) {
  const vr_pf_event *event = &trace->event;
  vr_pf_track *track = event->track;
  if (event->type == VR_PF_COUNTER) {
    track->total = event->value + (track->is_incremental ? track->total : 0);
    if (trace->rows) vr_pf_send_sample(trace, track, track->total * (double)track->multiplier);
    return;
  }
  track->is_disordered |= event->time < track->time;
  track->is_annotated |= vr_pf_has(&event->notes, VR_PF_BEGIN_NS);
  track->time = event->time;
  const vr_pf_mark *mark =
      trace->rows && track->ordinal < track->marks.count ? &track->marks.items[track->ordinal++] : NULL;
  if (mark && is_tangled(track)) {
    pair_by_time(trace, track, mark);
    return;
  }
  if (event->type != VR_PF_END) push(trace, track, mark ? mark->depth : (uint32_t)track->open.count);
  if (event->type != VR_PF_BEGIN) pop(trace, track);
}

// What is still open never ended.
static void finish_track(vr_pf_trace *trace, vr_pf_track *track) {
  bool sends = trace->rows && !trace->failed;
  for (size_t i = 0; i < track->open.capacity; i++) {
    if (sends && i < track->open.count) vr_pf_send_slice(trace, track, &track->open.items[i]);
    free_buffers(&track->open.items[i]);
  }
  for (size_t i = 0; i < track->halves.capacity; i++) {
    vr_pf_slice *half = track->halves.items[i];
    if (!half) continue;
    if (sends && half->has_begun) vr_pf_send_slice(trace, track, half);
    free_buffers(half);
    free(half);
  }
  free(track->open.items);
  free((void *)track->halves.items);
  memset(&track->open, 0, sizeof track->open);
  memset(&track->halves, 0, sizeof track->halves);
  track->time = track->ordinal = 0;
  track->total = 0;
}

void vr_pf_pass(vr_pf_trace *trace, void (*take_event)(vr_pf_trace *)) {
  if (trace->failed) return;
  trace->take_event = take_event;
  trace->part = 0;
  vr_pf_read_packets(trace);
  vr_pf_end_recording(trace);
  for (size_t i = 0; i < trace->tracks.count; i++)
    finish_track(trace, trace->tracks.items[i]);
}

static void pair_until_disorder(vr_pf_trace *trace) {
  vr_pf_pair(trace);
  trace->stopped |= trace->event.track->is_disordered;
}

static void pair_and_mark(vr_pf_trace *trace) {
  const vr_pf_event *event = &trace->event;
  vr_pf_pair(trace);
  if (event->type == VR_PF_COUNTER) return;
  uint32_t ordinal = (uint32_t)event->track->marks.count;
  if (ordinal == UINT32_MAX) vr_pf_fail(trace, "the track has too many events to sort");
  VR_PUSH(event->track->marks,
          (vr_pf_mark){.time = event->time, .ordinal = ordinal, .type = (uint32_t)event->type});
}

static int by_time(const void *left, const void *right) {
  const vr_pf_mark *a = left;
  const vr_pf_mark *b = right;
  return a->time != b->time ? VR_ORDER(a->time, b->time) : VR_ORDER(a->ordinal, b->ordinal);
}

// Does what Perfetto's trace processor does, and leaves the marks in file order again.
static void sort_track(vr_pf_track *track) {
  vr_pf_mark *marks = track->marks.items;
  VR_ARRAY(uint32_t) open = {0};
  if (track->is_disordered) vr_sort(marks, track->marks.count, sizeof *marks, by_time);
  for (size_t i = 0; i < track->marks.count; i++) {
    marks[i].depth = (uint32_t)open.count;
    marks[i].begin = marks[i].ordinal;
    if (marks[i].type == VR_PF_BEGIN) VR_PUSH(open, marks[i].ordinal);
    if (marks[i].type == VR_PF_END) marks[i].begin = open.count ? open.items[--open.count] : UINT32_MAX;
  }
  free(open.items);
  for (size_t i = 0; i < track->marks.count; i++)
    while (marks[i].ordinal != i) {
      vr_pf_mark moved = marks[i];
      marks[i] = marks[moved.ordinal];
      marks[moved.ordinal] = moved;
    }
}

void vr_pf_learn(vr_pf_trace *trace, bool for_depth) {
  vr_pf_pass(trace, for_depth ? pair_until_disorder : vr_pf_pair);
  if (trace->stopped || vr_pf_is_tangled(trace)) vr_pf_pass(trace, pair_and_mark);
  for (size_t i = 0; i < trace->tracks.count && !trace->failed; i++)
    sort_track(trace->tracks.items[i]);
  vr_pf_resolve_all(trace);
}

void vr_pf_free(vr_pf_trace *trace) {
  for (size_t i = 0; i < trace->tracks.count; i++)
    free(trace->tracks.items[i]->marks.items);
  free((void *)trace->tracks.items);
  free((void *)trace->processes.items);
  vr_map_free(&trace->tracks_by_uuid);
  vr_map_free(&trace->processes_by_pid);
  vr_buffer_free(&trace->event.args);
  vr_buffer_free(&trace->event.categories);
  vr_buffer_free(&trace->event.key);
  vr_arena_free(&trace->arena);
}
