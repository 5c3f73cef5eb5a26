// Builds and searches the hash tables of lists. `==` converts its operands and can fail, so a table holds
// only the items for which it does neither, and the rest are still compared one by one.
#include "runtime/vm/membership.h"

#include "model/record_index.h"
#include "pack/operators.h"
#include "runtime/vm/costs.h"

#include <math.h>

// Building a table costs about as much as going through the list this many times.
enum { SEARCHES_BEFORE_HASHING = 4, COST_OF_HASHING_ITEM = 64 };

typedef struct {
  vr_value list;
  bool is_for_numbers; // a number is equal to a text that spells it, so numbers have a table of their own
  size_t searches;
  vr_value *keys; // those in the map, which all have the shape of the first; NULL until it is built
  vr_map map;
  VR_ARRAY(vr_value) others;
  vr_record_index by_key; // in place of the last three, if `list` is a record
} list_index;

// Whether `==` between these is true or false, and agrees with vr_value_order().
static bool have_same_shape(vr_value a, vr_value b) {
  if (vr_is_number(a) && vr_is_number(b))
    return vr_time_power(a.kind) == vr_time_power(b.kind) && (!vr_is_real(a) || isfinite(a.f)) &&
           (!vr_is_real(b) || isfinite(b.f));
  if (a.kind != b.kind || vr_is_absent(a) || vr_is_timeout(a) || vr_is_timeout(b)) return false;
  if (vr_item_count(a) != vr_item_count(b)) return false;
  bool is_same = true;
  vr_record_index index = {0};
  for (size_t i = 0; is_same && i < vr_item_count(a); i++) {
    is_same = have_same_shape(a.items[i], b.items[i]);
    if (!is_same || a.kind != VR_RECORD || i % 2) continue;
    // Records are equal by key and ordered by position, so each key must be in the same place, and only
    // there.
    is_same = a.items[i].kind == VR_TEXT && vr_value_order(a.items[i], b.items[i]) == 0 &&
              vr_record_look_up(&index, a, vr_text_of(a.items[i])) == &a.items[i + 1];
  }
  vr_record_index_free(&index);
  return is_same;
}

static bool is_key(const void *item, const void *key) {
  return vr_by_value(item, key) == 0;
}

static void build(list_index *index, vr_arena *arena) {
  index->keys = vr_alloc(index->list.len, sizeof *index->keys);
  for (size_t i = 0; i < index->list.len; i++) {
    vr_value item = index->list.items[i];
    vr_value *key = &index->keys[index->map.count];
    *key = index->is_for_numbers ? vr_to_number(arena, item) : item;
    uint64_t hash = vr_value_hash(*key);
    if (!have_same_shape(index->keys[0], *key))
      VR_PUSH(index->others, item);
    else if (!vr_map_find(&index->map, hash, is_key, key))
      vr_map_add(&index->map, hash, key);
  }
}

static bool is_of_list(const void *item, const void *key) {
  const list_index *a = item;
  const list_index *b = key;
  return a->list.items == b->list.items && a->list.len == b->list.len &&
         a->is_for_numbers == b->is_for_numbers;
}

static list_index *index_of(vr_list_indexes *indexes, vr_value list, bool is_for_numbers) {
  list_index wanted = {.list = list, .is_for_numbers = is_for_numbers};
  uint64_t hash = vr_hash_mix((uintptr_t)list.items, list.len);
  list_index *index = vr_map_find(indexes, hash, is_of_list, &wanted);
  if (index) return index;
  index = vr_alloc(1, sizeof *index);
  *index = wanted;
  vr_map_add(indexes, hash, index);
  return index;
}

static vr_value go_through(vr_budget *budget, vr_arena *arena, vr_value whole, vr_value item) {
  if (vr_is_absent(item) || vr_pay_for_finding(budget, item, whole)) return vr_contains(arena, whole, item);
  return vr_textual(VR_FAULT, vr_text_from(budget->error.message));
}

const vr_value *vr_find_key(vr_list_indexes *indexes, vr_budget *budget, vr_value record, vr_text key) {
  list_index *index = indexes ? index_of(indexes, record, false) : NULL;
  if (!index || index->searches++ < SEARCHES_BEFORE_HASHING) {
    vr_budget_spend(budget, record.len);
    return vr_record_find(record, key);
  }
  vr_budget_spend(budget, (record.len - index->by_key.pairs) * COST_OF_HASHING_ITEM + key.len);
  return vr_record_look_up(&index->by_key, record, key);
}

vr_value vr_find_item(vr_list_indexes *indexes, vr_budget *budget, vr_arena *arena, vr_value whole,
                      vr_value item) {
  if (whole.kind == VR_RECORD && item.kind == VR_TEXT)
    return vr_bool(vr_find_key(indexes, budget, whole, vr_text_of(item)) != NULL);
  if (!indexes || whole.kind != VR_LIST) return go_through(budget, arena, whole, item);
  list_index *index = index_of(indexes, whole, vr_is_number(item));
  if (index->searches++ == SEARCHES_BEFORE_HASHING && vr_pay_for_building(budget, &whole, 1) &&
      vr_budget_spend(budget, (uint64_t)whole.len * COST_OF_HASHING_ITEM))
    build(index, arena);
  if (!index->map.count) return go_through(budget, arena, whole, item);
  vr_value key = vr_is_number(index->keys[0]) ? vr_to_number(arena, item) : item;
  if (!have_same_shape(index->keys[0], key) || !vr_pay_for_comparing(budget, key, key))
    return go_through(budget, arena, whole, item);
  if (vr_map_find(&index->map, vr_value_hash(key), is_key, &key)) return vr_bool(true);
  return go_through(budget, arena, vr_list(index->others.items, index->others.count), item);
}

void vr_list_indexes_free(vr_list_indexes *indexes) {
  for (size_t i = 0; i < indexes->capacity; i++) {
    list_index *index = indexes->slots[i].item;
    if (!index) continue;
    free(index->keys);
    free(index->others.items);
    vr_map_free(&index->map);
    vr_record_index_free(&index->by_key);
    free(index);
  }
  vr_map_free(indexes);
}
