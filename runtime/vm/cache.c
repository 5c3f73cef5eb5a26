// Implements the CACHED instruction.
#include "runtime/vm/vm.h"

// A value is cached with its remarks and its last query's answer, which a failed check needs for its report.
typedef struct vr_cached {
  struct vr_cached *next;
  uint32_t program;
  const void *statement; // each computes the value itself, so that the host sees which queries it rests on
  vr_value value;
  vr_text remarks;
  const void *last_answer;
} vr_cached;

static vr_value recall(vr_vm *vm, const vr_cached *cached) {
  if (cached->remarks.len && vm->remarks && vr_budget_spend(&vm->budget, cached->remarks.len))
    vr_buffer_add(vm->remarks, cached->remarks);
  if (cached->last_answer) vm->last_answer = cached->last_answer;
  return cached->value;
}

static bool is_long_list(vr_value value) {
  return value.kind == VR_LIST && value.len >= VR_LONG_LIST;
}

// vr_value_order() will not do here, since it takes 1 and 1ns for the same.
static bool is_identical(const void *item, const void *key) {
  const vr_value *a = item;
  const vr_value *b = key;
  if (a->kind != b->kind || a->len != b->len || ((a->flags ^ b->flags) & ~(VR_LASTING | VR_INTERNED)))
    return false;
  for (size_t i = 0; i < vr_item_count(*a); i++)
    if (!is_identical(&a->items[i], &b->items[i])) return false;
  return vr_item_count(*a) || (vr_is_number(*a) ? a->i == b->i : vr_by_value(a, b) == 0);
}

// Gives a list the same address each time that its rule runs. If every turn of a loop captures the list,
// their queries then share it, and are told apart without reading it.
static vr_value intern(vr_vm *vm, vr_value list) {
  vr_cache *cache = &vm->cache;
  uint64_t hash = vr_value_hash(list);
  vr_value *known = vr_map_find(&cache->lists, hash, is_identical, &list);
  if (known || !vr_pay_for_building(&vm->budget, &list, 1)) return known ? *known : list;
  known = VR_NEW(&cache->arena, vr_value);
  *known = vr_lasting(vr_value_copy(&cache->arena, list));
  vr_map_add(&cache->lists, hash, known);
  return *known;
}

static vr_value compute(vr_vm *vm, vr_run_scope *scope, uint32_t program) {
  size_t remarked = vm->remarks ? vm->remarks->len : 0;
  const void *earlier_answer = vm->last_answer;
  vm->last_answer = NULL;
  vr_value value = vr_vm_run(vm, program);
  if (scope->is_block && !scope->outer && is_long_list(value) && !(value.flags & VR_LASTING))
    value = intern(vm, value);

  vr_arena *arena = scope->is_block ? &scope->arena : &vm->arena;
  size_t held = arena->held;
  vr_cached *cached = VR_NEW(arena, vr_cached);
  *cached = (vr_cached){.next = scope->values,
                        .program = program,
                        .statement = vm->statement,
                        .value = scope->is_block ? vr_value_copy(arena, value) : value,
                        .last_answer = vm->last_answer};
  if (vm->remarks && vm->remarks->len > remarked)
    cached->remarks =
        vr_text_copy(arena, vr_text_slice(vr_buffer_text(vm->remarks), remarked, vm->remarks->len));
  scope->values = cached;
  vr_budget_spend(&vm->budget, (arena->held - held) * VR_COST_OF_NEW_BYTE);
  if (!vm->last_answer) vm->last_answer = earlier_answer;
  return cached->value;
}

vr_value vr_run_cached(vr_vm *vm, uint32_t program, uint32_t levels_out) {
  vr_run_scope *scope = vm->scope;
  for (uint32_t i = 0; i < levels_out && scope->outer; i++)
    scope = scope->outer;
  for (const vr_cached *cached = scope->values; cached && vr_budget_spend(&vm->budget, 1);
       cached = cached->next)
    if (cached->program == program && cached->statement == vm->statement) return recall(vm, cached);
  return compute(vm, scope, program);
}

static bool is_same_list(vr_value a, vr_value b) {
  return a.kind == b.kind && a.items == b.items;
}

vr_list_indexes *vr_indexes_for(vr_vm *vm, vr_value list) {
  if (!vr_item_count(list) || list.len < VR_LONG_LIST) return NULL;
  if (list.flags & VR_LASTING) return &vm->cache.indexes;
  // One that is not cached is sure to last to the end of this row, or of this turn of the innermost `for`.
  vr_list_indexes *of_turn = NULL;
  for (vr_run_scope *scope = vm->scope; scope; scope = scope->outer) {
    for (const vr_cached *cached = scope->values; cached && vr_budget_spend(&vm->budget, 1);
         cached = cached->next)
      if (is_same_list(cached->value, list)) return &scope->indexes;
    if (!of_turn && (scope->is_block || !scope->outer)) of_turn = &scope->indexes;
  }
  return of_turn;
}

void vr_cache_free(vr_cache *cache) {
  vr_list_indexes_free(&cache->indexes);
  vr_map_free(&cache->lists);
  vr_arena_free(&cache->arena);
}
