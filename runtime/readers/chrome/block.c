// Finds the steps of a block that the Python package recorded, and the calls in it that are not the user's.
#include "base/lower_bound.h"
#include "base/words.h"
#include "model/number.h"
#include "runtime/readers/chrome/trace.h"

// PyTorch's allocator needs up to three steps before it has all the memory that a loop uses.
enum { SETTLING_STEPS = 3 };

typedef VR_ARRAY(int64_t) time_list;

typedef struct {
  int64_t tid, start, end;
  bool may_start_library;
} span;

typedef struct {
  vr_ch_block *block;
  int64_t begin, warm_up_steps; // the latter is negative if the user did not choose it
  // The starts and ends of the user's own `step` markers, and the ends of steps by each of the other signs.
  time_list own_steps, own_step_ends, step_calls, turns, optimizer_steps;
  time_list optimizer_starts;
  bool misses_turns;
  vr_buffer optimizer; // the name of the first optimizer's marker, since one optimizer may wrap another
  VR_ARRAY(span) operators, frees;
} findings;

bool vr_ch_is_block_mark(const vr_ch_event *event) {
  return event->role == VR_CH_ANNOTATION &&
         (vr_text_starts(event->name, "vrule.begin") ||
          VR_IS_AMONG(event->name, "vrule.turn", "vrule.lost", "vrule.step", "vrule.end"));
}

static bool is_step(const vr_ch_event *event) {
  return event->role == VR_CH_ANNOTATION && vr_text_is(event->name, "step");
}

static bool is_free(const vr_ch_event *event) {
  return event->role == VR_CH_RUNTIME && VR_IS_AMONG(event->name, "cudaFree", "hipFree");
}

// A free in an operator that only allocates, or in one that the user wrote, is a real one.
static bool may_start_library(vr_text name) {
  return vr_text_starts(name, "aten::") && !vr_text_starts(name, "aten::empty") &&
         !vr_text_starts(name, "aten::resize");
}

static void observe_begin(findings *found, const vr_ch_event *event) {
  found->begin = event->numbers[VR_CH_START];
  found->block->pid = vr_ch_value(event, VR_CH_PID, VR_INT).i;
  found->block->tid = vr_ch_value(event, VR_CH_TID, VR_INT).i;
  found->block->offset = event->offset;
  vr_text rest = vr_text_trim(vr_text_slice(event->name, strlen("vrule.begin"), event->name.len));
  vr_value count;
  if (vr_parse_number(rest, &count) && count.kind == VR_INT) found->warm_up_steps = count.i;
}

static void observe(findings *found, const vr_ch_event *event) {
  span it = {.tid = vr_ch_value(event, VR_CH_TID, VR_INT).i, .start = event->numbers[VR_CH_START]};
  if (event->phase != VR_CH_COMPLETE ||
      __builtin_add_overflow(it.start, vr_ch_value(event, VR_CH_DURATION, VR_INT).i, &it.end))
    return;
  it.may_start_library = may_start_library(event->name);
  if (event->role == VR_CH_OPERATOR) VR_PUSH(found->operators, it);
  if (is_free(event)) VR_PUSH(found->frees, it);
  if (event->role != VR_CH_ANNOTATION) return;
  if (is_step(event)) {
    VR_PUSH(found->own_steps, it.start);
    VR_PUSH(found->own_step_ends, it.end);
  }
  if (vr_text_is(event->name, "vrule.lost")) found->misses_turns = true;
  if (vr_text_starts(event->name, "vrule.begin")) observe_begin(found, event);
  if (vr_text_is(event->name, "vrule.step")) VR_PUSH(found->step_calls, it.start);
  if (vr_text_is(event->name, "vrule.turn")) VR_PUSH(found->turns, it.start);
  if (vr_text_is(event->name, "vrule.end")) found->block->end = it.start;
  if (!vr_text_starts(event->name, "Optimizer.step#")) return;
  if (found->optimizer.len == 0) vr_buffer_add(&found->optimizer, event->name);
  if (!vr_text_equal(event->name, vr_buffer_text(&found->optimizer))) return;
  VR_PUSH(found->optimizer_starts, it.start);
  VR_PUSH(found->optimizer_steps, it.end);
}

static bool are_turns_steps(const findings *found) {
  if (found->turns.count < 2 || found->misses_turns) return false;
  size_t turns = found->turns.count - 1;
  // A loop that holds little of the block's work only prepares for that work.
  size_t inside = 0;
  for (size_t i = 0; i < found->operators.count; i++) {
    int64_t start = found->operators.items[i].start;
    inside += found->turns.items[0] <= start && start < found->turns.items[turns];
  }
  if (2 * inside < found->operators.count) return false;
  // In a loop that accumulates gradients, or that runs one epoch, the optimizer tells the steps better.
  size_t updates = found->optimizer_steps.count;
  return updates <= 1 || (turns > 1 && updates % turns == 0);
}

static int compare_times(const void *a, const void *b) {
  return VR_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void sort_times(time_list *times) {
  vr_sort(times->items, times->count, sizeof *times->items, compare_times);
}

// A time lies in some range if more ranges have started by then than have ended. Both lists are sorted.
static bool is_in_a_range(const time_list *starts, const time_list *ends, int64_t time) {
  size_t started = VR_LOWER_BOUND(i, 0, starts->count, starts->items[i] <= time);
  size_t ended = VR_LOWER_BOUND(i, 0, ends->count, ends->items[i] <= time);
  return started > ended;
}

// People also give the name `step` to a range round the optimizer alone, beside `forward` and `backward`.
// Such a range holds little of the block's other work.
static bool are_own_steps_whole(findings *found) {
  sort_times(&found->own_steps);
  sort_times(&found->own_step_ends);
  sort_times(&found->optimizer_starts);
  sort_times(&found->optimizer_steps);
  size_t inside = 0, all = 0;
  for (size_t i = 0; i < found->operators.count; i++) {
    int64_t start = found->operators.items[i].start;
    if (is_in_a_range(&found->optimizer_starts, &found->optimizer_steps, start)) continue;
    inside += is_in_a_range(&found->own_steps, &found->own_step_ends, start);
    all++;
  }
  return 2 * inside >= all;
}

// Returns the times at which each step starts. Unless the user marked the steps, the end of the last follows.
static time_list *choose_steps(findings *found) {
  bool has_turns = found->step_calls.count == 0 && are_turns_steps(found);
  bool has_choice = has_turns || found->step_calls.count;
  if (found->own_steps.count && (!has_choice || are_own_steps_whole(found))) return &found->own_steps;
  if (has_turns) return &found->turns;
  time_list *ends = found->step_calls.count ? &found->step_calls : &found->optimizer_steps;
  if (ends->count) VR_PUSH(*ends, found->begin);
  return ends;
}

static int64_t start_of_step(const time_list *starts, size_t index) {
  return index < starts->count ? starts->items[index] : INT64_MAX;
}

// cuBLAS and cuDNN call cudaFree(NULL) when an operator first uses them on a thread. That frees nothing.
static bool sets_up_library(const findings *found, span call) {
  const span *innermost = NULL;
  for (size_t i = 0; i < found->operators.count; i++) {
    const span *around = &found->operators.items[i];
    if (around->tid != call.tid || around->start > call.start || call.end > around->end) continue;
    if (!innermost || (around->start >= innermost->start && around->end <= innermost->end))
      innermost = around;
  }
  return innermost && innermost->may_start_library;
}

static void store(findings *found, vr_buffer *digest) {
  vr_ch_block *block = found->block;
  time_list *starts = choose_steps(found);
  sort_times(starts);
  block->boundary_count = starts == &found->own_steps ? 0 : starts->count;
  size_t steps = starts->count - (block->boundary_count > 0);
  if (found->warm_up_steps >= 0) {
    block->warm_up_end = block->settling_end = start_of_step(starts, (size_t)found->warm_up_steps);
  } else if (steps > 1) {
    block->warm_up_end = starts->items[1];
    block->settling_end = starts->items[steps > SETTLING_STEPS ? SETTLING_STEPS : steps - 1];
  }
  time_list set_up = {0};
  for (size_t i = 0; i < found->frees.count; i++) {
    span call = found->frees.items[i];
    if (call.start < start_of_step(starts, 1) && sets_up_library(found, call)) VR_PUSH(set_up, call.start);
  }
  block->set_up_count = set_up.count;
  vr_buffer_add(digest, (vr_text){(const char *)block, sizeof *block});
  vr_buffer_add(digest, (vr_text){(const char *)starts->items, block->boundary_count * sizeof(int64_t)});
  vr_buffer_add(digest, (vr_text){(const char *)set_up.items, set_up.count * sizeof(int64_t)});
  free(set_up.items);
}

bool vr_ch_survey_block(const vr_input *input, vr_buffer *digest, vr_error *error) {
  vr_ch_block block = {.end = INT64_MAX, .warm_up_end = INT64_MIN, .settling_end = INT64_MIN};
  findings found = {.block = &block, .warm_up_steps = -1};
  vr_ch_envelope file = vr_ch_open_envelope(input, NULL, error);
  vr_ch_parser parser;
  vr_ch_parser_open(&parser, file.json, NULL, VR_CH_GENERIC);
  vr_json_range range = vr_json_rest(file.json);
  while (vr_ch_enter_events(&file))
    while (vr_ch_next_event(&parser, &range))
      observe(&found, &parser.event);
  vr_ch_parser_close(&parser);
  store(&found, digest);
  free(found.own_steps.items);
  free(found.own_step_ends.items);
  free(found.step_calls.items);
  free(found.turns.items);
  free(found.optimizer_steps.items);
  free(found.optimizer_starts.items);
  free(found.operators.items);
  free(found.frees.items);
  vr_buffer_free(&found.optimizer);
  return vr_json_close(file.json, !file.json->failed);
}

static bool is_the_users(const vr_ch_block *block, const vr_ch_event *event) {
  int64_t start = event->numbers[VR_CH_START];
  // The GPU may still be running the user's work when the block ends.
  if (event->role >= VR_CH_KERNEL || event->role == VR_CH_UNKNOWN) return true;
  for (size_t i = 0; i < block->set_up_count; i++)
    if (block->times[block->boundary_count + i] == start && is_free(event)) return false;
  return start < block->end && !vr_ch_is_block_mark(event);
}

void vr_ch_send_in_block(vr_ch_scan *scan, const vr_ch_event *event) {
  const vr_ch_block *block = scan->info.block;
  int64_t start = event->numbers[VR_CH_START];
  if (is_step(event) && start < block->settling_end) {
    vr_ch_event early = *event;
    early.category = vr_text_from(start < block->warm_up_end ? "warm-up" : "settling");
    vr_ch_send_row(scan, &early);
  } else if (is_the_users(block, event)) {
    vr_ch_send_row(scan, event);
  }
}

void vr_ch_send_block_steps(vr_ch_scan *scan) {
  const vr_ch_block *block = scan->info.block;
  for (size_t i = 1; block && i < block->boundary_count; i++) {
    vr_ch_event step = {.offset = block->offset,
                        .phase = VR_CH_COMPLETE,
                        .role = VR_CH_ANNOTATION,
                        .name = VR_TEXT_OF("step"),
                        .category = VR_TEXT_OF("user_annotation")};
    vr_ch_set(&step, VR_CH_PID, block->pid);
    vr_ch_set(&step, VR_CH_TID, block->tid);
    vr_ch_set(&step, VR_CH_START, block->times[i - 1]);
    vr_ch_set(&step, VR_CH_FINISH, block->times[i]);
    vr_ch_send_in_block(scan, &step);
  }
}
