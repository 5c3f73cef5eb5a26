// Builds the tree that rows go down in one pass.
#include "runtime/engine/routes.h"

#include "runtime/engine/joins.h"

// Each memo takes a byte for each name, in each thread.
enum { MOST_MEMOS = 1024 };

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

static identity *identify(vr_routes *routes, vr_map *map, const void *owner, uint32_t index,
                          vr_value captures) {
  identity wanted = {owner, index, captures, NULL, (uint32_t)map->count};
  uint64_t hash = vr_hash_mix(vr_hash_mix(vr_value_hash(captures), (uintptr_t)owner), index);
  identity *found = vr_map_find(map, hash, is_identical, &wanted);
  if (found) return found;
  found = vr_arena_copy(&routes->arena, &wanted, sizeof wanted);
  vr_map_add(map, hash, found);
  return found;
}

// The one field that the program reads, if that is one that holds names; otherwise VR_FIELD_COUNT.
static vr_field only_name_read(const vr_pack *pack, uint32_t program) {
  static const vr_field named[] = {VR_F_NAME,  VR_F_API,    VR_F_CATEGORY, VR_F_KIND,
                                   VR_F_LABEL, VR_F_KERNEL, VR_F_DIRECTION};
  vr_need need = {0};
  vr_need_program(&need, pack, program);
  vr_field only = VR_FIELD_COUNT;
  for (size_t i = 0; i < VR_COUNT(named); i++)
    if (need.row.fields == VR_FIELD_BIT(named[i]) && !need.in_sequence) only = named[i];
  vr_need_free(&need);
  return only;
}

static uint32_t memo_for(vr_routes *routes, uint32_t program, vr_value captures, uint8_t *field) {
  if (routes->memos.count >= MOST_MEMOS) return VR_NONE;
  *field = (uint8_t)only_name_read(routes->pack, program);
  return *field == VR_FIELD_COUNT ? VR_NONE : identify(routes, &routes->memos, NULL, program, captures)->memo;
}

static vr_branch *child_of(vr_routes *routes, vr_branch *parent, uint32_t stage, vr_value captures,
                           bool *is_new) {
  identity *known = identify(routes, &routes->branches, parent, stage, captures);
  *is_new = !known->item;
  if (known->item) return known->item;
  vr_branch *branch = known->item = VR_NEW(&routes->arena, vr_branch);
  *branch = (vr_branch){.parent = parent,
                        .sibling = parent->child,
                        .captures = captures.items,
                        .slot = routes->slots++,
                        .memo = VR_NONE};
  if (stage != VR_NONE) branch->stage = &routes->pack->stages.items[stage];
  parent->child = branch;
  return branch;
}

static vr_branch *follow_stage(vr_routes *routes, vr_branch *from, uint32_t index, const vr_value *captures) {
  const vr_stage *stage = &routes->pack->stages.items[index];
  vr_value own = vr_list(captures, stage->captures);
  bool is_new = false;
  if (stage->kind == VR_STAGE_EQUALS || stage->kind == VR_STAGE_GROUP || stage->kind == VR_STAGE_DURING) {
    vr_branch *join = child_of(routes, from, index, vr_list(NULL, 0), &is_new);
    if (is_new) VR_PUSH(routes->joins, join);
    return child_of(routes, join, VR_NONE, own, &is_new);
  }
  vr_branch *branch = child_of(routes, from, index, own, &is_new);
  if (is_new && stage->kind == VR_STAGE_WHERE)
    branch->memo = memo_for(routes, stage->program, own, &branch->memo_field);
  return branch;
}

static vr_root *new_root(vr_routes *routes, const vr_query *query, vr_format format,
                         const vr_value *captures) {
  vr_root *root = VR_NEW(&routes->arena, vr_root);
  *root = (vr_root){.branch = {.captures = captures, .slot = routes->slots++, .memo = VR_NONE},
                    .query = query,
                    .format = format};
  return root;
}

static vr_root *table_root(vr_routes *routes, const vr_query *query, vr_format format) {
  vr_root **root = &routes->tables[format][query->table];
  if (!*root) *root = new_root(routes, query, format, NULL);
  return *root;
}

static vr_root *other_root(vr_routes *routes, const vr_query *query, vr_ask *ask) {
  uint32_t which = (query->origin * VR_TABLE_COUNT + query->table) * VR_FORMAT_COUNT + ask->format;
  identity *known =
      identify(routes, &routes->branches, NULL, which, vr_list(ask->captures, VR_ORIGIN_CAPTURES));
  vr_root *root = known->item;
  if (!root) {
    root = known->item = new_root(routes, query, ask->format, ask->captures);
    root->wants = VR_NEW(&routes->arena, vr_wants);
    root->outcome = VR_NEW(&routes->asks->arena, vr_origin_outcome);
    VR_PUSH(routes->others, root);
    VR_PUSH(routes->asks->origins, root->outcome);
  }
  vr_wants_add(root->wants, VR_T_ROWS, &routes->demand->queries[ask->query].need.row);
  ask->origin = root->outcome;
  return root;
}

void vr_routes_add_ask(vr_routes *routes, vr_ask *ask) {
  const vr_pack *pack = routes->pack;
  const vr_query *query = &pack->queries.items[ask->query];
  vr_root *root = query->origin == VR_FROM_TABLE ? table_root(routes, query, ask->format)
                                                 : other_root(routes, query, ask);
  vr_branch *branch = &root->branch;
  const vr_value *captures = ask->captures + VR_ORIGIN_CAPTURES;
  for (size_t i = 0; i < query->stages.count; i++) {
    branch = follow_stage(routes, branch, vr_pack_link(pack, query->stages, i), captures);
    captures += vr_query_stage(pack, query, i)->captures;
  }
  ask->next = branch->asks;
  branch->asks = ask;
  ask->end = branch;
  ask->slot = routes->slots++;
  ask->memo = VR_NONE;
  if (query->aggregate == VR_AGG_OFFENDERS)
    ask->memo = memo_for(routes, query->value, vr_list(vr_ask_last_captures(pack, ask), query->captures),
                         &ask->memo_field);
}

void vr_routes_add_aside(vr_routes *routes, uint32_t query, vr_format format) {
  const vr_query *late = &routes->pack->queries.items[query];
  vr_branch *branch = &table_root(routes, late, format)->branch;
  for (size_t i = 0; i < routes->demand->queries[query].early_stages; i++) {
    branch = follow_stage(routes, branch, vr_pack_link(routes->pack, late->stages, i), NULL);
    branch->leads_aside = true;
  }
  branch->sets_aside = true;
}

void vr_routes_seal(vr_routes *routes) {
  vr_map_free(&routes->branches);
  for (size_t i = 0; i < routes->joins.count; i++)
    routes->joins.items[i]->join = vr_join_open(routes->joins.items[i]);
}

void vr_routes_free(vr_routes *routes) {
  for (size_t i = 0; i < routes->joins.count; i++)
    vr_join_free(routes->joins.items[i]->join);
  for (size_t i = 0; i < routes->others.count; i++)
    vr_wants_free(routes->others.items[i]->wants);
  free(routes->joins.items);
  free(routes->others.items);
  vr_map_free(&routes->memos);
  vr_map_free(&routes->branches);
  vr_arena_free(&routes->arena);
}
