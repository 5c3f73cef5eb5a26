// Sends rows down a turn tree (runtime/planning/turn_tree.h), and hands each turn its share after the pass.
//
// The rows of a batch tend to be close in time, so they have narrow bounds too. They go down together for as
// long as those decide half of a node's turns, and only then one by one. Most of a row's cost is thus the
// same however many turns there are.
#include "runtime/scanning/turns.h"

#include "runtime/aggregates/ranges.h"
#include "runtime/planning/turn_terms.h"
#include "runtime/scanning/blame.h"

enum { COST_OF_TEST = 8, MANY_ROWS = UINT16_MAX };

typedef struct {
  vr_worker *worker;
  const vr_turn_tree *tree;
  const vr_selected_row *selected;
  vr_bounds *parts; // of each selected row in turn
} router;

// Some of the selected rows, by their places among those.
typedef struct {
  uint16_t places[VR_BATCH_ROWS];
  size_t count;
  vr_bounds *parts;
  vr_accumulator total; // of them all, once a node has taken them all
  bool has_total;
} row_set;

// What the turns of a node do with some rows.
typedef struct {
  enum { DROP, TAKE_ONCE, TAKE_IN_EACH_TURN, DIFFER } action;
  vr_value truth; // of rows that are taken: true, or the absent value that a stage gave
} decision;

static const vr_bounds *parts_of_row(const router *r, size_t place) {
  return &r->parts[place * r->tree->parts.count];
}

static vr_bounds truth_of(const router *r, const vr_rows_at_node *rows, size_t index, size_t place) {
  const vr_turn_test *test = &r->tree->tests.items[index];
  const vr_turn_node *node = rows->node;
  vr_bounds truth = vr_bounds_of_term(test->term, rows);
  if (truth.low.kind > VR_BOOL) truth = vr_unknown_bounds();
  if (place == MANY_ROWS || !node->is_constant[index] ||
      !(vr_are_unknown(&truth) || vr_may_go_either_way(&truth)))
    return truth;
  vr_branch branch = {
      .stage = test->stage, .captures = node->turn->captures + test->first_capture, .memo = VR_NONE};
  return vr_exactly(vr_worker_passes(r->worker, &branch, r->selected[place].row));
}

// `parts` bounds one row, which is at `place`, or else MANY_ROWS. A stage that keeps the rows in only some
// turns does not end the search, since a later one may yet drop them in all.
static decision decide(const router *r, const vr_turn_node *node, const vr_bounds *parts, size_t place) {
  size_t last = r->tree->tests.count - 1;
  decision result = {TAKE_ONCE, vr_bool(true)};
  vr_rows_at_node rows = {r->tree, node, parts, r->worker->batch->process, &r->worker->vm.arena};
  for (size_t i = 0; i < last; i++) {
    vr_how_often how_often = vr_decide_quickly(r->tree->tests.items[i].term, &rows);
    if (how_often == VR_NEVER) return (decision){.action = DROP};
    if (how_often == VR_SOMETIMES && !node->is_constant[i]) result.action = DIFFER;
    if (how_often == VR_ALWAYS || (how_often == VR_SOMETIMES && !node->is_constant[i])) continue;
    vr_bounds truth = truth_of(r, &rows, i, place);
    if (vr_is_false(truth.high)) return (decision){.action = DROP};
    if (vr_are_unknown(&truth)) return (decision){.action = DIFFER};
    if (vr_may_go_either_way(&truth)) result.action = DIFFER;
    if (!vr_is_absent(truth.low)) continue;
    if (!vr_leaves_undecided(truth.low)) return (decision){result.action, truth.low};
    if (!vr_is_absent(result.truth)) result.truth = truth.low;
  }
  if (result.action == DIFFER || node->is_constant[last]) return result;
  vr_bounds holds = truth_of(r, &rows, last, MANY_ROWS);
  if (vr_may_go_either_way(&holds) || (vr_are_unknown(&holds) && r->tree->tests.items[last].term->left))
    result.action = DIFFER;
  else if (!vr_is_true(holds.low) && (vr_are_unknown(&holds) || r->tree->shows_captures))
    result.action = TAKE_IN_EACH_TURN;
  return result;
}

static void feed(const router *r, const vr_turn_node *node, const vr_selected_row *rows, size_t count) {
  vr_bound_query stand_in = *node->turn;
  stand_in.slot = node->slot;
  if (count) vr_worker_feed(r->worker, &stand_in, rows, count);
}

static void feed_each_turn(const router *r, const vr_turn_node *node, const vr_selected_row *rows,
                           size_t count) {
  if (count == 0 || r->worker->vm.budget.is_exceeded) return;
  if (node->is_constant[r->tree->tests.count - 1]) {
    feed(r, node, rows, count);
  } else {
    feed_each_turn(r, node->left, rows, count);
    feed_each_turn(r, node->right, rows, count);
  }
}

// Adds the row to a list of those to feed, unless it met a fault. Returns the new length of the list.
static size_t take(const router *r, const vr_turn_node *node, size_t place, vr_value truth,
                   vr_selected_row *rows, size_t count) {
  rows[count] = r->selected[place];
  if (truth.kind == VR_BOOL) return count + 1;
  return count + vr_worker_goes_on(r->worker, &(vr_branch){.slot = node->slot}, truth, &rows[count]);
}

// Several nodes may take the same rows, so these are aggregated once, and each node adds the total.
static void take_all(const router *r, const vr_turn_node *node, row_set *set, decision decided) {
  bool shares =
      set->count > 1 && vr_is_true(decided.truth) && r->tree->root->is_constant[r->tree->tests.count - 1];
  vr_selected_row rows[VR_BATCH_ROWS];
  size_t count = 0;
  for (size_t i = 0; i < set->count && !(shares && set->has_total); i++)
    count = take(r, node, set->places[i], decided.truth, rows, count);
  if (!shares) {
    (decided.action == TAKE_ONCE ? feed : feed_each_turn)(r, node, rows, count);
    return;
  }
  vr_accumulator *accumulator = vr_worker_accumulator(r->worker, node->slot);
  if (!set->has_total) {
    vr_accumulator earlier = *accumulator;
    *accumulator = (vr_accumulator){0};
    feed(r, node, rows, count);
    set->total = *accumulator;
    set->has_total = true;
    *accumulator = earlier;
  }
  vr_aggregation how = vr_aggregation_in_pass(r->worker->vm.pack, r->worker->plan, node->turn);
  vr_accumulator_add(accumulator, &set->total, &how);
}

static void open_set(const router *r, row_set *set) {
  const vr_turn_tree *tree = r->tree;
  set->total = (vr_accumulator){0};
  set->has_total = false;
  set->parts = vr_resize(NULL, tree->parts.count + 1, sizeof(vr_bounds));
  memcpy(set->parts, parts_of_row(r, set->places[0]), tree->parts.count * sizeof(vr_bounds));
  for (size_t i = 1; i < set->count; i++)
    for (size_t part = 0; part < tree->parts.count; part++)
      vr_widen(&set->parts[part], &parts_of_row(r, set->places[i])[part], tree->parts.items[part].is_key);
}

static void close_set(row_set *set) {
  vr_accumulator_free(&set->total);
  free(set->parts);
}

// Decides each row by itself, and leaves in `rest` those on which the node's turns differ.
static void take_one_by_one(const router *r, const vr_turn_node *node, const row_set *set, row_set *rest) {
  vr_selected_row once[VR_BATCH_ROWS], in_each[VR_BATCH_ROWS];
  size_t once_count = 0, in_each_count = 0;
  rest->count = 0;
  if (!vr_budget_spend(&r->worker->vm.budget, set->count * r->tree->tests.count * COST_OF_TEST)) return;
  for (size_t i = 0; i < set->count; i++) {
    uint16_t place = set->places[i];
    decision decided = decide(r, node, parts_of_row(r, place), place);
    if (decided.action == TAKE_ONCE) once_count = take(r, node, place, decided.truth, once, once_count);
    if (decided.action == TAKE_IN_EACH_TURN)
      in_each_count = take(r, node, place, decided.truth, in_each, in_each_count);
    if (decided.action == DIFFER) rest->places[rest->count++] = place;
  }
  feed(r, node, once, once_count);
  feed_each_turn(r, node, in_each, in_each_count);
}

static decision decide_all(const router *r, const vr_turn_node *node, const row_set *set) {
  return decide(r, node, set->parts, MANY_ROWS);
}

static void visit(const router *r, const vr_turn_node *node, row_set *set, decision decided) {
  if (decided.action == DROP || !vr_budget_spend(&r->worker->vm.budget, r->tree->tests.count * COST_OF_TEST))
    return;
  if (decided.action != DIFFER) {
    take_all(r, node, set, decided);
    return;
  }
  if (node->left) {
    decision left = decide_all(r, node->left, set);
    decision right = decide_all(r, node->right, set);
    // One row has nothing to gain from being decided again, unless the interpreter can take a stage here.
    bool is_alone = set->count == 1 && !memchr(node->is_constant, true, r->tree->tests.count - 1);
    if (left.action != DIFFER || right.action != DIFFER || is_alone) {
      visit(r, node->left, set, left);
      visit(r, node->right, set, right);
      return;
    }
  }
  row_set rest;
  take_one_by_one(r, node, set, &rest);
  if (rest.count == 0 || !node->left) return;
  open_set(r, &rest);
  visit(r, node->left, &rest, decide_all(r, node->left, &rest));
  visit(r, node->right, &rest, decide_all(r, node->right, &rest));
  close_set(&rest);
}

static vr_value value_of_part(vr_worker *worker, const vr_row_part *part, size_t row) {
  if (part->program == VR_NONE) return vr_worker_time_of(worker, part->field, row);
  worker->vm.captures = part->captures;
  worker->vm.row.cells = vr_batch_row(worker->batch, row);
  return vr_vm_run_part(&worker->vm, part->program, part->from, part->to);
}

void vr_worker_route_to_turns(vr_worker *worker, const vr_turn_tree *tree, const vr_selected_row *selected,
                              size_t count) {
  if (count == 0) return;
  router r = {worker, tree, selected, vr_resize(NULL, count * tree->parts.count + 1, sizeof(vr_bounds))};
  row_set all;
  all.count = count;
  for (size_t i = 0; i < count; i++) {
    all.places[i] = (uint16_t)i;
    for (size_t part = 0; part < tree->parts.count; part++)
      r.parts[i * tree->parts.count + part] =
          vr_exactly(value_of_part(worker, &tree->parts.items[part], selected[i].row));
  }
  open_set(&r, &all);
  visit(&r, tree->root, &all, decide_all(&r, tree->root, &all));
  close_set(&all);
  free(r.parts);
  vr_blame(&worker->vm, worker->scanner->job, VR_BLAME_QUERY, tree->root->turn->query);
}

static vr_accumulator *accumulator_of(const vr_scanner *scanner, size_t worker, const vr_turn_node *node) {
  vr_accumulator **accumulators = scanner->workers.items[worker]->accumulators;
  return accumulators ? accumulators[node->slot] : NULL;
}

static void extend(vr_range *reach, vr_range range) {
  if (range.start < reach->start) reach->start = range.start;
  if (range.end > reach->end) reach->end = range.end;
}

static vr_range find_reach(const vr_scanner *scanner, vr_turn_node *node) {
  node->reach = node->left ? find_reach(scanner, node->left) : (vr_range){0, INT64_MAX, INT64_MIN};
  if (node->right) extend(&node->reach, find_reach(scanner, node->right));
  for (size_t i = 0; i < scanner->workers.count; i++) {
    const vr_accumulator *own = accumulator_of(scanner, i, node);
    for (size_t j = 0; own && own->kept && j < own->kept->ranges.count; j++)
      extend(&node->reach, own->kept->ranges.items[j]);
  }
  return node->reach;
}

// Copying every range into every turn would take quadratic time. `span` needs only the ends. For `busy`, time
// that no row beneath the node can cover too is needed only as a length, which this cuts off and returns.
static vr_wide thin_ranges(const vr_turn_tree *tree, const vr_turn_node *node, vr_aggregate aggregate,
                           vr_accumulator_state *kept) {
  if (!kept || (aggregate != VR_AGG_SPAN && !tree->is_only_measured)) return 0;
  vr_range *ranges = kept->ranges.items;
  kept->ranges.count = vr_ranges_join(ranges, kept->ranges.count, aggregate == VR_AGG_SPAN);
  if (aggregate == VR_AGG_SPAN) return 0;
  vr_wide length = vr_ranges_length(ranges, kept->ranges.count);
  kept->ranges.count = vr_ranges_clip(ranges, kept->ranges.count, node->reach.start, node->reach.end);
  return length - vr_ranges_length(ranges, kept->ranges.count);
}

// Puts a length back as ranges. Each has a process of its own, which no row has, and no other MPI process
// uses.
static void restore_length(const vr_mpi_group *group, vr_accumulator_state *kept, vr_wide length) {
  int64_t process = group ? -1 - (int64_t)group->index : -1;
  for (; length > 0; length -= INT64_MAX, process -= group ? (int64_t)group->size : 1)
    VR_PUSH(kept->ranges, (vr_range){process, 0, length < INT64_MAX ? (int64_t)length : INT64_MAX});
}

// `above` has the rows that the node's ancestors took, less the length that was cut off. This empties it.
static void hand_down(vr_scanner *scanner, const vr_turn_tree *tree, const vr_turn_node *node,
                      vr_accumulator *above, vr_wide cut_off) {
  vr_aggregation how = vr_aggregation_in_pass(scanner->pack, &scanner->plan, node->turn);
  cut_off += thin_ranges(tree, node, how.aggregate, above->kept);
  if (!node->left) {
    restore_length(scanner->job->group, above->kept, cut_off);
    // A copy leaves behind the room that the ranges took before they were cut.
    vr_accumulator_add(&node->turn->accumulator, above, &how);
    vr_accumulator_free(above);
    return;
  }
  for (size_t i = 0; i < scanner->workers.count; i++)
    if (accumulator_of(scanner, i, node)) vr_accumulator_merge(above, accumulator_of(scanner, i, node), &how);
  vr_accumulator copy = {0};
  vr_accumulator_add(&copy, above, &how);
  hand_down(scanner, tree, node->left, &copy, cut_off);
  hand_down(scanner, tree, node->right, above, cut_off);
}

void vr_merge_turn_trees(vr_scanner *scanner) {
  for (size_t i = 0; i < scanner->tree.turn_trees.count; i++) {
    const vr_turn_tree *tree = scanner->tree.turn_trees.items[i];
    if (tree->is_only_measured) find_reach(scanner, tree->root);
    hand_down(scanner, tree, tree->root, &(vr_accumulator){0}, 0);
  }
}
