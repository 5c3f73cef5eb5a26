// Builds the nodes of a turn tree, by splitting the turns in two again and again.
#include "base/lower_bound.h"
#include "runtime/planning/turn_terms.h"

#include <math.h>

// A turn's bounds are worked out once, since those of a list take a look at every item.
typedef struct {
  vr_bound_query *turn;
  vr_bounds *bounds;
  const vr_value *key; // by which it is being sorted
} leaf;

typedef struct {
  const vr_turn_tree *tree;
  vr_arena *arena;
  uint32_t *slots;
  const leaf *leaves; // all of them
} builder;

typedef struct {
  vr_value item;
  VR_ARRAY(uint32_t) turns; // in order
} holders;

static vr_bounds bounds_of_items(vr_value list) {
  if (list.kind != VR_LIST || list.len == 0) return vr_unknown_bounds();
  vr_bounds bounds = vr_exactly(list.items[0]);
  for (size_t i = 1; i < list.len; i++)
    vr_widen(&bounds, &(vr_bounds){list.items[i], list.items[i]}, false);
  return vr_is_absent(bounds.low) ? vr_unknown_bounds() : bounds;
}

static vr_bounds bounds_of_ranges(vr_value ranges, vr_axis_kind kind) {
  if (kind == VR_AXIS_RANGE_COUNT) return vr_exactly(vr_int(ranges.len));
  // No row has this process.
  if (ranges.len == 0) return vr_exactly(vr_int(-1));
  vr_range whole = ranges.ranges[0];
  for (size_t i = 1; i < ranges.len; i++) {
    if (ranges.ranges[i].start < whole.start) whole.start = ranges.ranges[i].start;
    if (ranges.ranges[i].end > whole.end) whole.end = ranges.ranges[i].end;
  }
  if (kind == VR_AXIS_PROCESS)
    return (vr_bounds){vr_int(whole.process), vr_int(ranges.ranges[ranges.len - 1].process)};
  return vr_exactly(vr_int(kind == VR_AXIS_START ? whole.start : whole.end));
}

static vr_bounds bounds_of_capture(vr_value capture, vr_axis_kind kind) {
  if (kind >= VR_AXIS_PROCESS) return bounds_of_ranges(capture, kind);
  return kind == VR_AXIS_ITEMS ? bounds_of_items(capture) : vr_exactly(capture);
}

static int by_key(const void *a, const void *b) {
  return vr_by_value(((const leaf *)a)->key, ((const leaf *)b)->key);
}

// How far apart the turns lie on an axis. What has no distance counts as far, if it differs at all.
static double spread_of(const builder *b, const leaf *leaves, size_t count, size_t axis) {
  vr_value low = leaves[0].bounds[axis].low;
  vr_value high = low;
  bool has_distance = !b->tree->axes.items[axis].goes_first;
  for (size_t i = 0; i < count; i++) {
    vr_value value = leaves[i].bounds[axis].low;
    if (!has_distance || !vr_is_number(value) || !vr_is_number(low)) {
      if (vr_value_order(value, low) != 0) return INFINITY;
    } else if (vr_value_order(value, high) > 0) {
      high = value;
    } else if (vr_value_order(value, low) < 0) {
      low = value;
    }
  }
  return vr_is_number(low) ? (double)(vr_real_of(high) - vr_real_of(low)) : 0;
}

// Sorts the turns on the axis where they are most spread out, and returns how many go to the left. Turns that
// are equal on it stay together, so that a node can decide an `==`.
static size_t split(const builder *b, leaf *leaves, size_t count) {
  size_t middle = count / 2;
  size_t widest = 0;
  double most = 0;
  for (size_t axis = 0; axis < b->tree->axes.count; axis++) {
    double spread = spread_of(b, leaves, count, axis);
    if (spread > most) widest = axis;
    if (spread > most) most = spread;
  }
  if (most == 0) return middle;
  for (size_t i = 0; i < count; i++)
    leaves[i].key = &leaves[i].bounds[widest].low;
  vr_sort(leaves, count, sizeof *leaves, by_key);
  for (size_t distance = 0; middle + distance < count; distance++) {
    if (distance < middle && by_key(&leaves[middle - distance - 1], &leaves[middle - distance]))
      return middle - distance;
    if (by_key(&leaves[middle + distance - 1], &leaves[middle + distance])) return middle + distance;
  }
  return middle;
}

static bool have_same_captures(const vr_turn_test *test, const vr_bound_query *a, const vr_bound_query *b) {
  return vr_value_order(vr_list(a->captures + test->first_capture, test->captures),
                        vr_list(b->captures + test->first_capture, test->captures)) == 0;
}

static vr_turn_node *build_node(const builder *b, leaf *leaves, size_t count) {
  const vr_turn_tree *tree = b->tree;
  vr_turn_node *node = VR_NEW(b->arena, vr_turn_node);
  bool *is_constant = memset(vr_arena_alloc(b->arena, tree->tests.count), true, tree->tests.count);
  *node = (vr_turn_node){.turn = leaves->turn,
                         .first = (uint32_t)(leaves - b->leaves),
                         .count = (uint32_t)count,
                         .bounds = leaves->bounds,
                         .is_constant = is_constant,
                         .slot = leaves->turn->slot};
  if (count == 1) return node;
  size_t half = split(b, leaves, count);
  const vr_turn_node *left = node->left = build_node(b, leaves, half);
  const vr_turn_node *right = node->right = build_node(b, leaves + half, count - half);
  node->slot = (*b->slots)++;
  node->turn = left->turn;
  node->bounds = vr_arena_copy(b->arena, left->bounds, tree->axes.count * sizeof(vr_bounds));
  for (size_t i = 0; i < tree->axes.count; i++)
    vr_widen(&node->bounds[i], &right->bounds[i], tree->axes.items[i].kind == VR_AXIS_KEY);
  for (size_t i = 0; i < tree->tests.count; i++)
    is_constant[i] = left->is_constant[i] && right->is_constant[i] &&
                     have_same_captures(&tree->tests.items[i], left->turn, right->turn);
  return node;
}

static bool is_of_item(const void *item, const void *key) {
  return vr_by_value(&((const holders *)item)->item, key) == 0;
}

static void find_holders(vr_arena *arena, vr_axis *axis, const leaf *leaves, size_t count) {
  for (uint32_t turn = 0; turn < count; turn++) {
    vr_value list = leaves[turn].turn->captures[axis->capture];
    for (size_t i = 0; list.kind == VR_LIST && i < list.len; i++) {
      uint64_t hash = vr_value_hash(list.items[i]);
      holders *known = vr_map_find(&axis->holders, hash, is_of_item, &list.items[i]);
      if (!known) {
        known = vr_arena_copy(arena, &(holders){.item = list.items[i]}, sizeof *known);
        vr_map_add(&axis->holders, hash, known);
      }
      if (!known->turns.count || known->turns.items[known->turns.count - 1] != turn)
        VR_APPEND(arena, known->turns, turn);
    }
  }
}

static size_t holders_before(const holders *known, uint32_t turn) {
  return VR_LOWER_BOUND(i, 0, known->turns.count, known->turns.items[i] < turn);
}

size_t vr_count_holders(const vr_axis *axis, const vr_turn_node *node, vr_value item) {
  const holders *known = vr_map_find(&axis->holders, vr_value_hash(item), is_of_item, &item);
  return known ? holders_before(known, node->first + node->count) - holders_before(known, node->first) : 0;
}

// A capture with few values is most likely the variable of an outer loop. Splitting on it first leaves
// subtrees in which only the inner loop's variable changes.
static bool has_few_values(vr_bound_query *const *turns, size_t count, size_t capture) {
  enum { FEW = 16 };
  vr_value seen[FEW + 1];
  size_t distinct = 0;
  for (size_t i = 0; i < count && distinct <= FEW; i++) {
    seen[distinct] = turns[i]->captures[capture];
    size_t at = 0;
    while (at < distinct && vr_value_order(seen[at], seen[distinct]) != 0)
      at++;
    distinct += at == distinct;
  }
  return distinct <= FEW;
}

// Whether the rules use the query's ranges only for their length.
static bool is_only_measured(const vr_pack *pack, uint32_t query) {
  const vr_instruction *code = pack->code.items;
  for (size_t i = 0; i < pack->code.count; i++)
    if (code[i].op == VR_OP_QUERY && code[i].a == query &&
        (i + 1 == pack->code.count || code[i + 1].op != VR_OP_CALL || code[i + 1].b != VR_FN_busy))
      return false;
  return pack->queries.items[query].aggregate == VR_AGG_UNION;
}

vr_turn_tree *vr_turn_tree_build(vr_arena *arena, const vr_pack *pack, vr_bound_query *const *turns,
                                 size_t count, size_t stage, uint32_t *slots) {
  size_t captures = vr_query_capture_count(pack, &pack->queries.items[turns[0]->query]);
  bool *varies = VR_NEW_ARRAY(arena, bool, captures);
  for (size_t capture = 0; capture < captures; capture++)
    for (size_t i = 1; i < count && !varies[capture]; i++)
      varies[capture] = vr_value_order(turns[0]->captures[capture], turns[i]->captures[capture]) != 0;
  vr_turn_tree *tree = VR_NEW(arena, vr_turn_tree);
  vr_add_turn_tests(tree, arena, pack, turns[0], varies, stage);
  const vr_turn_test *first = tree->tests.items;
  if (!memchr(varies + first->first_capture, true, first->captures) || !vr_bounds_can_decide(first->term))
    return NULL;
  tree->is_only_measured = is_only_measured(pack, turns[0]->query);
  for (uint32_t capture = first->first_capture; capture < captures; capture++)
    if (varies[capture] && has_few_values(turns, count, capture))
      VR_APPEND(arena, tree->axes, (vr_axis){.kind = VR_AXIS_KEY, .capture = capture, .goes_first = true});

  leaf *leaves = vr_alloc(count, sizeof *leaves);
  for (size_t i = 0; i < count; i++) {
    leaves[i] = (leaf){turns[i], VR_NEW_ARRAY(arena, vr_bounds, tree->axes.count), NULL};
    for (size_t j = 0; j < tree->axes.count; j++)
      leaves[i].bounds[j] =
          bounds_of_capture(turns[i]->captures[tree->axes.items[j].capture], tree->axes.items[j].kind);
  }
  tree->root = build_node(&(builder){tree, arena, slots, leaves}, leaves, count);
  for (size_t j = 0; j < tree->axes.count; j++)
    if (tree->axes.items[j].kind == VR_AXIS_ITEMS) find_holders(arena, &tree->axes.items[j], leaves, count);
  free(leaves);
  return tree;
}

void vr_turn_tree_free(vr_turn_tree *tree) {
  for (size_t i = 0; i < tree->axes.count; i++)
    vr_map_free(&tree->axes.items[i].holders);
}
