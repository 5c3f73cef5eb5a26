// Builds and searches the hash table or the interval tree of one join.
#include "runtime/planning/joins.h"

#include "pack/operators.h"
#include "runtime/aggregates/ranges.h"

typedef struct vr_window {
  vr_range range;
  vr_range reach; // `process` and `start` are the latest process and end in this subtree
  const vr_branch *child;
} vr_window;

enum { ANY_CLASS, TEXTS, DURATIONS, RATES, NUMBERS, UNINDEXED };

// Within a key_class `==` agrees with vr_value_order(). Across two, it converts or fails.
static int key_class_of(const vr_branch *branch, vr_value key) {
  if (vr_is_absent(key)) return UNINDEXED;
  if (branch->stage->kind != VR_STAGE_GROUP && vr_is_timeout(key)) return UNINDEXED;
  if (branch->stage->kind == VR_STAGE_GROUP || key.kind == VR_TEXT) return TEXTS;
  if (vr_time_power(key.kind)) return key.kind == VR_DURATION ? DURATIONS : RATES;
  return vr_is_number(key) ? NUMBERS : UNINDEXED;
}

static void index_key(vr_join *join, const vr_branch *branch, vr_branch *child) {
  int key_class = key_class_of(branch, child->captures[0]);
  if (join->key_class == ANY_CLASS && key_class != UNINDEXED) join->key_class = key_class;
  if (key_class == join->key_class)
    vr_map_add(&join->by_key, vr_value_hash(child->captures[0]), child);
  else
    VR_PUSH(join->unindexed, child);
}

static vr_range find_reach(vr_window *windows, size_t count) {
  if (count == 0) return (vr_range){INT64_MIN, INT64_MIN, 0};
  size_t middle = count / 2;
  vr_range reach = {windows[middle].range.process, windows[middle].range.end, 0};
  const vr_range sides[] = {find_reach(windows, middle),
                            find_reach(windows + middle + 1, count - middle - 1)};
  for (size_t i = 0; i < VR_COUNT(sides); i++)
    if (vr_range_order(&sides[i], &reach) > 0) reach = sides[i];
  windows[middle].reach = reach;
  return reach;
}

vr_join *vr_join_open(const vr_branch *branch) {
  vr_join *join = vr_alloc(1, sizeof *join);
  for (vr_branch *child = branch->child; child; child = child->sibling) {
    join->has_more_stages |= child->child || child->turn_trees;
    vr_value key = child->captures[0];
    if (branch->stage->kind != VR_STAGE_DURING) index_key(join, branch, child);
    for (size_t i = 0; branch->stage->kind == VR_STAGE_DURING && i < key.len; i++)
      VR_PUSH(join->windows, (vr_window){.range = key.ranges[i], .child = child});
  }
  vr_sort(join->windows.items, join->windows.count, sizeof(vr_window), vr_range_order);
  find_reach(join->windows.items, join->windows.count);
  return join;
}

void vr_join_free(vr_join *join) {
  if (!join) return;
  vr_map_free(&join->by_key);
  free(join->unindexed.items);
  free(join->windows.items);
  free(join);
}

bool vr_join_can_look_up(const vr_branch *branch, vr_value key) {
  return key_class_of(branch, key) == branch->join->key_class;
}

static bool has_key(const void *item, const void *key) {
  return vr_value_order(((const vr_branch *)item)->captures[0], *(const vr_value *)key) == 0;
}

const vr_branch *vr_join_look_up(const vr_join *join, vr_value key) {
  return vr_map_find(&join->by_key, vr_value_hash(key), has_key, &key);
}

static bool is_after(int64_t process, int64_t time, const vr_range *moment) {
  return process != moment->process ? process > moment->process : time > moment->start;
}

static void search_tree(const vr_window *windows, size_t count, const vr_range *moment,
                        vr_selected_row selected_row, vr_pairings *pairings) {
  while (count) {
    size_t middle = count / 2;
    const vr_window *window = &windows[middle];
    if (!is_after(window->reach.process, window->reach.start, moment)) return;
    if (is_after(window->range.process, window->range.start, moment)) {
      count = middle;
      continue;
    }
    search_tree(windows, middle, moment, selected_row, pairings);
    if (is_after(window->range.process, window->range.end, moment))
      VR_PUSH(*pairings, (vr_pairing){window->child, selected_row});
    windows += middle + 1;
    count -= middle + 1;
  }
}

void vr_join_find_ranges(const vr_join *join, int64_t process, int64_t time, vr_selected_row selected_row,
                         vr_pairings *pairings) {
  search_tree(join->windows.items, join->windows.count, &(vr_range){process, time, 0}, selected_row,
              pairings);
}
