// Sends a batch down the stage tree. Each stage passes on a list of the rows that it kept, as a selection
// vector does in a column store, so the cells are never copied.
#include "pack/operators.h"
#include "runtime/aggregates/ranges.h"
#include "runtime/scanning/blame.h"
#include "runtime/scanning/turns.h"

static vr_value time_of(const vr_worker *worker, vr_field field, size_t row) {
  vr_value time = *vr_batch_cell(worker->batch, row, field);
  if (!vr_is_integer(time)) return vr_textual(VR_MISSING, VR_TEXT_OF("start"));
  return time.flags & VR_ABOVE_INT64 ? vr_int(INT64_MAX - 1) : time;
}

vr_value vr_worker_time_of(const vr_worker *worker, vr_field field, size_t row) {
  vr_value time = time_of(worker, field, row);
  return vr_is_absent(time) && !vr_is_absent(time_of(worker, VR_F_START, row)) ? vr_lost_launch() : time;
}

// Whether a row whose launch is lost was launched in the ranges. That is unknown, unless they all began after
// it had started.
static vr_value was_launched_in(const vr_worker *worker, const vr_stage *stage, vr_value ranges, size_t row) {
  int64_t process = worker->batch->process;
  // The ranges of `within` are no times, so the start rules none of them out.
  int64_t start = stage->field == VR_F_POSITION ? INT64_MAX : time_of(worker, VR_F_START, row).i;
  size_t first = vr_ranges_before(ranges, (vr_range){process, INT64_MIN, 0});
  bool may_be =
      first < ranges.len && ranges.ranges[first].process == process && ranges.ranges[first].start <= start;
  return may_be ? vr_lost_launch() : vr_bool(false);
}

static vr_value is_during(const vr_worker *worker, const vr_stage *stage, vr_value ranges, size_t row) {
  vr_value time = vr_worker_time_of(worker, stage->field, row);
  if (vr_is_lost_launch(time)) return was_launched_in(worker, stage, ranges, row);
  return vr_is_absent(time) ? time : vr_bool(vr_ranges_hold(ranges, worker->batch->process, time.i));
}

static vr_condition condition_of(const vr_branch *branch) {
  return (vr_condition){branch->stage->program, branch->captures, branch->memo, branch->memo_field};
}

vr_value vr_worker_passes(vr_worker *worker, const vr_branch *branch, size_t row) {
  const vr_stage *stage = branch->stage;
  vr_condition condition = condition_of(branch);
  if (stage->kind == VR_STAGE_WHERE) return vr_worker_decide(worker, &condition, row);
  if (stage->kind == VR_STAGE_DURING || stage->kind == VR_STAGE_OUTSIDE) {
    vr_value inside = is_during(worker, stage, branch->captures[0], row);
    return vr_is_absent(inside) ? inside : vr_bool(inside.i == (stage->kind == VR_STAGE_DURING));
  }
  if (stage->kind == VR_STAGE_EQUALS || stage->kind == VR_STAGE_GROUP) {
    vr_value own = vr_worker_evaluate(worker, stage->program, NULL, row);
    if (stage->kind == VR_STAGE_GROUP && !vr_is_absent(vr_worse(own, branch->captures[0])))
      return vr_bool(vr_value_order(own, branch->captures[0]) == 0);
    return vr_is_absent(own) ? own : vr_compare(&worker->vm.arena, VR_OP_EQ, own, branch->captures[0]);
  }
  vr_row_key key = vr_key_of(worker->batch, row);
  return vr_bool(vr_is_after_cut(branch->captures[0], &key) == (stage->kind == VR_STAGE_DROP));
}

static void note_problem(vr_worker *worker, const vr_branch *branch, vr_problem_kind kind, size_t row,
                         vr_value absent) {
  vr_row_key key = vr_key_of(worker->batch, row);
  vr_accumulator_note_problem(vr_worker_accumulator(worker, branch->slot), kind, &key, absent);
}

// Whether the row goes on past a stage that gave it this value. A row that the stage cannot decide does go
// on, with the reason, since a later stage may drop it anyway. A fault spoils every query beneath, so it is
// noted once, here.
bool vr_worker_goes_on(vr_worker *worker, const vr_branch *branch, vr_value truth,
                       vr_selected_row *selected_row) {
  if (truth.kind == VR_BOOL) return truth.i;
  if (!vr_leaves_undecided(truth)) {
    note_problem(worker, branch, truth.kind == VR_EMPTY ? VR_PROBLEM_EMPTY : VR_PROBLEM_FAULT,
                 selected_row->row, truth);
    worker->consumers[selected_row->row] |= branch->leads_to;
    return false;
  }
  if (!selected_row->undecided) {
    VR_PUSH(worker->undecided_reasons, truth);
    selected_row->undecided = (uint32_t)worker->undecided_reasons.count;
  }
  return true;
}

static void pair_by_comparing(vr_worker *worker, const vr_branch *child, vr_value key,
                              vr_selected_row selected_row, vr_pairings *pairings) {
  vr_value equal = vr_compare(&worker->vm.arena, VR_OP_EQ, key, child->captures[0]);
  if (vr_worker_goes_on(worker, child, equal, &selected_row))
    VR_PUSH(*pairings, (vr_pairing){child, selected_row});
}

static void pair_without_key(vr_worker *worker, const vr_branch *branch, vr_value absent,
                             vr_selected_row selected_row, vr_pairings *pairings) {
  if (!vr_worker_goes_on(worker, branch, absent, &selected_row)) return;
  if (!branch->join->has_more_stages) {
    note_problem(worker, branch, VR_PROBLEM_UNDECIDED, selected_row.row,
                 worker->undecided_reasons.items[selected_row.undecided - 1]);
    return;
  }
  for (const vr_branch *child = branch->child; child; child = child->sibling)
    VR_PUSH(*pairings, (vr_pairing){child, selected_row});
}

// The index cannot narrow the children down for a row that may have been launched at any earlier time.
static void pair_without_launch(vr_worker *worker, const vr_branch *branch, vr_selected_row selected_row,
                                vr_pairings *pairings) {
  enum { STEPS_PER_CHILD = 50 };
  for (const vr_branch *child = branch->child; child && vr_budget_spend(&worker->vm.budget, STEPS_PER_CHILD);
       child = child->sibling)
    if (vr_worker_goes_on(worker, child,
                          was_launched_in(worker, branch->stage, child->captures[0], selected_row.row),
                          &selected_row))
      VR_PUSH(*pairings, (vr_pairing){child, selected_row});
}

static void pair(vr_worker *worker, const vr_branch *branch, vr_value key, vr_selected_row selected_row,
                 vr_pairings *pairings) {
  const vr_stage *stage = branch->stage;
  const vr_join *join = branch->join;
  bool during = stage->kind == VR_STAGE_DURING;
  if (during && vr_is_lost_launch(key)) {
    pair_without_launch(worker, branch, selected_row, pairings);
  } else if (vr_is_absent(key)) {
    pair_without_key(worker, branch, key, selected_row, pairings);
  } else if (during) {
    vr_join_find_ranges(join, worker->batch->process, key.i, selected_row, pairings);
  } else if (vr_join_can_look_up(branch, key)) {
    const vr_branch *child = vr_join_look_up(join, key);
    if (child) VR_PUSH(*pairings, (vr_pairing){child, selected_row});
    for (size_t i = 0; i < join->unindexed.count; i++)
      pair_by_comparing(worker, join->unindexed.items[i], key, selected_row, pairings);
  } else {
    for (const vr_branch *child = branch->child; child; child = child->sibling)
      pair_by_comparing(worker, child, key, selected_row, pairings);
  }
}

static int by_child(const void *a, const void *b) {
  return VR_ORDER(((const vr_pairing *)a)->child->slot, ((const vr_pairing *)b)->child->slot);
}

// Brings the rows of each child together, in their order. For a few rows one step of a radix sort does that
// well enough: children that share a bucket are only visited more often.
static void group_by_child(vr_pairing *pairings, size_t count) {
  enum { BUCKETS = 251 };
  size_t alike = 1;
  while (alike < count && pairings[alike].child == pairings[0].child)
    alike++;
  if (alike >= count) return;
  if (count > VR_BATCH_ROWS) {
    vr_sort(pairings, count, sizeof *pairings, by_child);
    return;
  }
  uint16_t next[BUCKETS + 1] = {0};
  vr_pairing unsorted[VR_BATCH_ROWS];
  memcpy(unsorted, pairings, count * sizeof *pairings);
  for (size_t i = 0; i < count; i++)
    next[unsorted[i].child->slot % BUCKETS + 1]++;
  for (size_t i = 1; i < BUCKETS; i++)
    next[i] += next[i - 1];
  for (size_t i = 0; i < count; i++)
    pairings[next[unsorted[i].child->slot % BUCKETS]++] = unsorted[i];
}

static void visit_branch(vr_worker *worker, const vr_branch *branch, const vr_selected_row *selected,
                         size_t count, size_t depth);

static vr_tree_level *level_at(vr_worker *worker, size_t depth) {
  while (worker->levels.count <= depth)
    VR_PUSH(worker->levels, (vr_tree_level *)vr_alloc(1, sizeof(vr_tree_level)));
  return worker->levels.items[depth];
}

// Whether the hash table alone says which child takes a row with this key.
static bool is_plain_key(const vr_branch *branch, vr_value key) {
  return !vr_is_absent(key) && vr_join_can_look_up(branch, key) && branch->join->unindexed.count == 0;
}

// Keys are mostly names, or lists of them from a memo, so rows with one key have it at one address. That is
// far quicker to look up than a long name. No address is used again while one batch is being routed.
enum { KNOWN_KEYS = 64 };

typedef struct {
  vr_value key;
  const vr_branch *child;
} known_key;

static const vr_branch *child_with_key(const vr_join *join, vr_value key, known_key *known) {
  known += vr_hash_mix(0, (uint64_t)key.i) % KNOWN_KEYS;
  if (known->key.i != key.i || known->key.len != key.len || known->key.kind != key.kind ||
      known->key.flags != key.flags)
    *known = (known_key){key, vr_join_look_up(join, key)};
  return known->child;
}

// Pairs rows by `==` or `by`. A run of rows with the same key needs only one look-up.
static void pair_by_keys(vr_worker *worker, const vr_branch *branch, const vr_selected_row *selected,
                         size_t count, vr_pairings *pairings) {
  bool is_same[VR_BATCH_ROWS];
  vr_mark_same_as_last(worker, branch->stage->program, selected, count, is_same);
  vr_value key = vr_missing();
  const vr_branch *child = NULL;
  bool is_plain = false;
  known_key known[KNOWN_KEYS] = {0};
  for (size_t i = 0; i < count; i++) {
    if (!is_same[i]) {
      key = vr_worker_evaluate(worker, branch->stage->program, NULL, selected[i].row);
      is_plain = is_plain_key(branch, key);
      child = is_plain ? child_with_key(branch->join, key, known) : NULL;
    }
    if (child) VR_PUSH(*pairings, (vr_pairing){child, selected[i]});
    if (!is_plain) pair(worker, branch, key, selected[i], pairings);
  }
}

static void run_join(vr_worker *worker, const vr_branch *branch, const vr_selected_row *selected,
                     size_t count, size_t depth) {
  vr_tree_level *level = level_at(worker, depth);
  vr_pairings *pairings = &level->pairings;
  pairings->count = 0;
  if (branch->stage->kind != VR_STAGE_DURING)
    pair_by_keys(worker, branch, selected, count, pairings);
  else
    for (size_t i = 0; i < count; i++)
      pair(worker, branch, vr_worker_time_of(worker, branch->stage->field, selected[i].row), selected[i],
           pairings);
  group_by_child(pairings->items, pairings->count);
  for (size_t i = 0; i < pairings->count;) {
    const vr_branch *child = pairings->items[i].child;
    size_t taken = 0;
    while (i < pairings->count && pairings->items[i].child == child && taken < VR_BATCH_ROWS)
      level->selected[taken++] = pairings->items[i++].selected_row;
    visit_branch(worker, child, level->selected, taken, depth + 1);
  }
}

static void run_filter(vr_worker *worker, const vr_branch *branch, const vr_selected_row *selected,
                       size_t count, size_t depth) {
  if (!vr_budget_spend(&worker->vm.budget, count)) return;
  vr_selected_row *kept = level_at(worker, depth)->selected;
  vr_condition condition = condition_of(branch);
  uint8_t truths[VR_BATCH_ROWS];
  if (branch->stage->kind == VR_STAGE_WHERE)
    vr_worker_decide_many(worker, &condition, selected, count, truths);
  else
    memset(truths, VR_MEMO_UNKNOWN, count);
  size_t taken = 0;
  for (size_t i = 0; i < count; i++) {
    kept[taken] = selected[i];
    if (truths[i] == VR_MEMO_UNKNOWN)
      taken +=
          vr_worker_goes_on(worker, branch, vr_worker_passes(worker, branch, selected[i].row), &kept[taken]);
    else
      taken += truths[i] == VR_MEMO_TRUE;
  }
  if (taken) visit_branch(worker, branch, kept, taken, depth + 1);
}

// A replayed block has only the fields of the queries that it was spooled for, and no rows for the others.
static bool is_for(const vr_worker *worker, vr_consumers queries) {
  return !worker->replayed_for || (worker->replayed_for & queries);
}

static bool is_for_query(const vr_worker *worker, const vr_bound_query *bound) {
  return is_for(worker, worker->plan->queries[bound->query].as_consumer);
}

static void visit_branch(vr_worker *worker, const vr_branch *branch, const vr_selected_row *selected,
                         size_t count, size_t depth) {
  for (size_t i = 0; branch->spools_for && i < count; i++)
    worker->consumers[selected[i].row] |= branch->spools_for;
  for (const vr_bound_query *bound = branch->bound_queries; bound; bound = bound->next) {
    if (!is_for_query(worker, bound)) continue;
    vr_worker_feed(worker, bound, selected, count);
    vr_blame(&worker->vm, worker->scanner->job, VR_BLAME_QUERY, bound->query);
  }
  for (const vr_turn_tree *tree = branch->turn_trees; tree; tree = tree->next)
    if (is_for_query(worker, tree->root->turn)) vr_worker_route_to_turns(worker, tree, selected, count);
  for (const vr_branch *next = branch->child; next; next = next->sibling) {
    if (!is_for(worker, next->serves)) continue;
    (next->join ? run_join : run_filter)(worker, next, selected, count, depth);
    vr_blame(&worker->vm, worker->scanner->job, VR_BLAME_STAGE, next->stage - worker->vm.pack->stages.items);
  }
}

void vr_worker_route(vr_worker *worker, const vr_root *root, const vr_batch *batch) {
  if (worker->vm.budget.is_exceeded || !is_for(worker, root->branch.serves)) return;
  // SQL can make up rows without end, so those earn only what passing them on takes.
  bool is_sql = root->query->origin == VR_FROM_SQL;
  worker->vm.budget.earned += batch->count * (uint64_t)(is_sql ? VR_STEPS_PER_BYTE : VR_STEPS_PER_ROW);
  worker->batch = batch;
  worker->numbered_field = VR_FIELD_COUNT;
  vr_worker_set_rows(worker, root->query, root->format, batch->layout);
  vr_selected_row *all = level_at(worker, 0)->selected;
  for (uint32_t row = 0; row < batch->count; row++)
    all[row] = (vr_selected_row){row, 0};
  visit_branch(worker, &root->branch, all, batch->count, 1);
  worker->undecided_reasons.count = 0;
  vr_arena_reset(&worker->vm.arena);
}
