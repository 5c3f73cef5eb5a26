// Builds the stage tree. Equal branches are found through a hash table, so adding a query costs only its
// stages.
#include "runtime/planning/stage_tree.h"

#include "runtime/planning/joins.h"

// Each memo takes a byte for each name, in each thread.
enum { MAX_MEMOS = 1024 };

// With fewer turns, it is as quick to test a column of rows in each.
enum { FEWEST_FOR_TURN_TREE = 64 };

// The bound queries of one query that have got as far as the same branch.
typedef struct vr_loop {
  vr_branch *branch;
  size_t stage;          // the next
  vr_bound_query *turns; // a list
  size_t count;
} vr_loop;

// What tells one branch or memo from another.
typedef struct {
  const void *owner;
  uint32_t index;
  vr_value captures;
  void *item;
  uint32_t memo;
} identity;

static bool is_identical(const void *item, const void *key) {
  const identity *a = item;
  const identity *b = key;
  return a->owner == b->owner && a->index == b->index && vr_value_order(a->captures, b->captures) == 0;
}

static identity *identify(vr_stage_tree *tree, vr_map *map, const void *owner, uint32_t index,
                          vr_value captures) {
  identity wanted = {owner, index, captures, NULL, (uint32_t)map->count};
  uint64_t hash = vr_hash_mix(vr_hash_mix(vr_value_hash(captures), (uintptr_t)owner), index);
  identity *found = vr_map_find(map, hash, is_identical, &wanted);
  if (found) return found;
  found = vr_arena_copy(&tree->arena, &wanted, sizeof wanted);
  vr_map_add(map, hash, found);
  return found;
}

// The one field that the program reads, if that is one that holds names; otherwise VR_FIELD_COUNT.
static vr_field only_name_read(const vr_pack *pack, uint32_t program) {
  static const vr_field named[] = {VR_F_NAME,  VR_F_API,    VR_F_CATEGORY, VR_F_KIND,
                                   VR_F_LABEL, VR_F_KERNEL, VR_F_DIRECTION};
  vr_field_usage usage = {0};
  vr_field_usage_add_program(&usage, pack, program);
  vr_field only = VR_FIELD_COUNT;
  for (size_t i = 0; i < VR_COUNT(named); i++)
    if (usage.row.fields == VR_FIELD_BIT(named[i]) && !usage.in_sequence) only = named[i];
  vr_field_usage_free(&usage);
  return only;
}

static uint32_t memo_for(vr_stage_tree *tree, uint32_t program, vr_value captures, uint8_t *field) {
  if (tree->memos.count >= MAX_MEMOS) return VR_NONE;
  *field = (uint8_t)only_name_read(tree->pack, program);
  return *field == VR_FIELD_COUNT ? VR_NONE : identify(tree, &tree->memos, NULL, program, captures)->memo;
}

static vr_branch *child_of(vr_stage_tree *tree, vr_branch *parent, uint32_t stage, vr_value captures,
                           bool *is_new) {
  identity *known = identify(tree, &tree->branches, parent, stage, captures);
  *is_new = !known->item;
  if (known->item) return known->item;
  vr_branch *branch = known->item = VR_NEW(&tree->arena, vr_branch);
  *branch = (vr_branch){.parent = parent,
                        .sibling = parent->child,
                        .captures = captures.items,
                        .slot = tree->slots++,
                        .memo = VR_NONE};
  if (stage != VR_NONE) branch->stage = &tree->pack->stages.items[stage];
  parent->child = branch;
  return branch;
}

static bool is_join(const vr_stage *stage) {
  return stage->kind == VR_STAGE_EQUALS || stage->kind == VR_STAGE_GROUP || stage->kind == VR_STAGE_DURING;
}

static vr_branch *follow_stage(vr_stage_tree *tree, vr_branch *from, uint32_t index,
                               const vr_value *captures) {
  const vr_stage *stage = &tree->pack->stages.items[index];
  vr_value own = vr_list(captures, stage->captures);
  bool is_new = false;
  if (is_join(stage)) {
    vr_branch *join = child_of(tree, from, index, vr_list(NULL, 0), &is_new);
    if (is_new) VR_PUSH(tree->joins, join);
    return child_of(tree, join, VR_NONE, own, &is_new);
  }
  vr_branch *branch = child_of(tree, from, index, own, &is_new);
  if (is_new && stage->kind == VR_STAGE_WHERE)
    branch->memo = memo_for(tree, stage->program, own, &branch->memo_field);
  return branch;
}

static vr_root *new_root(vr_stage_tree *tree, const vr_query *query, vr_format format,
                         const vr_value *captures) {
  vr_root *root = VR_NEW(&tree->arena, vr_root);
  *root = (vr_root){.branch = {.captures = captures, .slot = tree->slots++, .memo = VR_NONE},
                    .query = query,
                    .format = format};
  return root;
}

static vr_root *table_root(vr_stage_tree *tree, const vr_query *query, vr_format format) {
  for (size_t i = 0; i < tree->tables.count; i++)
    if (tree->tables.items[i]->format == format && tree->tables.items[i]->query->table == query->table)
      return tree->tables.items[i];
  VR_PUSH(tree->tables, new_root(tree, query, format, NULL));
  return tree->tables.items[tree->tables.count - 1];
}

static vr_root *other_root(vr_stage_tree *tree, const vr_query *query, vr_bound_query *bound) {
  uint32_t which = (query->origin * VR_TABLE_COUNT + query->table) * VR_FORMAT_COUNT + bound->format;
  identity *known =
      identify(tree, &tree->branches, NULL, which, vr_list(bound->captures, VR_ORIGIN_CAPTURES));
  vr_root *root = known->item;
  if (!root) {
    root = known->item = new_root(tree, query, bound->format, bound->captures);
    root->projection = VR_NEW(&tree->arena, vr_projection);
    root->outcome = VR_NEW(&tree->bound_queries->arena, vr_origin_outcome);
    VR_PUSH(tree->others, root);
    VR_PUSH(tree->bound_queries->origins, root->outcome);
  }
  vr_projection_add(root->projection, VR_T_ROWS, &tree->plan->queries[bound->query].usage.row);
  bound->origin = root->outcome;
  return root;
}

static void join_loop(vr_stage_tree *tree, vr_bound_query *bound, vr_branch *branch, size_t stage) {
  identity *known = identify(tree, &tree->loops_by_place, branch, bound->query, vr_list(NULL, 0));
  if (!known->item) {
    known->item = vr_arena_copy(&tree->arena, &(vr_loop){branch, stage, NULL, 0}, sizeof(vr_loop));
    VR_PUSH(tree->loops, known->item);
  }
  vr_loop *loop = known->item;
  bound->next = loop->turns;
  loop->turns = bound;
  loop->count++;
}

// Follows the query's stages from this one on. At any from `may_wait` on that would test a row in each turn
// of a loop, it stops to wait for the other turns. The predicate of `every` counts as one more stage.
static void hang(vr_stage_tree *tree, vr_bound_query *bound, vr_branch *branch, size_t first,
                 size_t may_wait) {
  const vr_pack *pack = tree->pack;
  const vr_query *query = &pack->queries.items[bound->query];
  const vr_value *captures = bound->captures + VR_ORIGIN_CAPTURES;
  for (size_t i = 0; i <= query->stages.count; i++) {
    const vr_stage *stage = i < query->stages.count ? vr_query_stage(pack, query, i) : NULL;
    bool depends_on_turn =
        stage ? stage->captures && !is_join(stage) : query->captures && query->aggregate == VR_AGG_OFFENDERS;
    if (i >= may_wait && depends_on_turn) {
      join_loop(tree, bound, branch, i);
      return;
    }
    if (stage && i >= first)
      branch = follow_stage(tree, branch, vr_pack_link(pack, query->stages, i), captures);
    if (stage) captures += stage->captures;
  }
  bound->next = branch->bound_queries;
  branch->bound_queries = bound;
  bound->end = branch;
}

static void place_loop(vr_stage_tree *tree, const vr_loop *loop) {
  vr_bound_query **turns = vr_alloc(loop->count, sizeof(vr_bound_query *));
  vr_bound_query *turn = loop->turns;
  for (size_t i = loop->count; i > 0; turn = turn->next)
    turns[--i] = turn;
  vr_turn_tree *turn_tree =
      loop->count >= FEWEST_FOR_TURN_TREE
          ? vr_turn_tree_build(&tree->arena, tree->pack, turns, loop->count, loop->stage, &tree->slots)
          : NULL;
  for (size_t i = 0; i < loop->count; i++)
    if (turn_tree)
      turns[i]->end = loop->branch;
    else
      hang(tree, turns[i], loop->branch, loop->stage, loop->stage + 1);
  free(turns);
  if (!turn_tree) return;
  turn_tree->next = loop->branch->turn_trees;
  loop->branch->turn_trees = turn_tree;
  VR_PUSH(tree->turn_trees, turn_tree);
}

void vr_stage_tree_add_query(vr_stage_tree *tree, vr_bound_query *bound) {
  const vr_pack *pack = tree->pack;
  const vr_query *query = &pack->queries.items[bound->query];
  vr_root *root = query->origin == VR_FROM_TABLE ? table_root(tree, query, bound->format)
                                                 : other_root(tree, query, bound);
  hang(tree, bound, &root->branch, 0, 0);
  bound->slot = tree->slots++;
  bound->memo = VR_NONE;
  if (query->aggregate == VR_AGG_OFFENDERS)
    bound->memo =
        memo_for(tree, query->value, vr_list(vr_bound_query_last_captures(pack, bound), query->captures),
                 &bound->memo_field);
}

void vr_stage_tree_add_spooling(vr_stage_tree *tree, uint32_t query, vr_format format) {
  const vr_query *waiting = &tree->pack->queries.items[query];
  vr_branch *branch = &table_root(tree, waiting, format)->branch;
  for (size_t i = 0; i < tree->plan->queries[query].early_stages; i++) {
    branch = follow_stage(tree, branch, vr_pack_link(tree->pack, waiting->stages, i), NULL);
    branch->leads_to |= tree->plan->queries[query].as_consumer;
  }
  branch->spools_for |= tree->plan->queries[query].as_consumer;
}

void vr_stage_tree_seal(vr_stage_tree *tree) {
  // Placing a loop may add others, for its later stages.
  for (size_t i = 0; i < tree->loops.count; i++)
    place_loop(tree, tree->loops.items[i]);
  vr_map_free(&tree->loops_by_place);
  vr_map_free(&tree->branches);
  for (size_t i = 0; i < tree->joins.count; i++)
    tree->joins.items[i]->join = vr_join_open(tree->joins.items[i]);
}

void vr_stage_tree_free(vr_stage_tree *tree) {
  for (size_t i = 0; i < tree->joins.count; i++)
    vr_join_free(tree->joins.items[i]->join);
  for (size_t i = 0; i < tree->others.count; i++)
    vr_projection_free(tree->others.items[i]->projection);
  for (size_t i = 0; i < tree->turn_trees.count; i++)
    vr_turn_tree_free(tree->turn_trees.items[i]);
  free(tree->joins.items);
  free(tree->loops.items);
  free(tree->turn_trees.items);
  free(tree->tables.items);
  free(tree->others.items);
  vr_map_free(&tree->memos);
  vr_map_free(&tree->branches);
  vr_arena_free(&tree->arena);
}
