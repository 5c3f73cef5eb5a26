// Adds rows to accumulators, and merges accumulators. finish.c turns them into results.
#include "runtime/aggregates/accumulator.h"

#include "pack/operators.h"
#include "runtime/aggregates/ranges.h"
#include "runtime/aggregates/sorted_rows.h"

int vr_row_key_order(const vr_row_key *a, const vr_row_key *b) {
  if (a->start != b->start) return VR_ORDER(a->start, b->start);
  if (a->process != b->process) return VR_ORDER(a->process, b->process);
  if (a->file != b->file) return VR_ORDER(a->file, b->file);
  return a->record != b->record ? VR_ORDER(a->record, b->record) : VR_ORDER(a->tie, b->tie);
}

int vr_entry_order_by_process(const void *a, const void *b) {
  const vr_row_key *x = &((const vr_entry *)a)->key;
  const vr_row_key *y = &((const vr_entry *)b)->key;
  return x->process != y->process ? VR_ORDER(x->process, y->process) : vr_row_key_order(x, y);
}

static vr_accumulator_state *state_of(vr_accumulator *accumulator) {
  if (!accumulator->kept) accumulator->kept = vr_alloc(1, sizeof *accumulator->kept);
  return accumulator->kept;
}

static vr_exact *exact_at(vr_exact **place) {
  if (!*place) *place = vr_alloc(1, sizeof **place);
  return *place;
}

// Replacing an entry or a problem leaves its old value in the arena. When enough have piled up, this copies
// the live values to a new arena, as a copying garbage collector does.
static void compact_arena(vr_accumulator_state *kept) {
  if (kept->arena.held < kept->compact_at_bytes + (16U << 10U) || kept->values.count) return;
  vr_arena live = {0};
  for (size_t i = 0; i < kept->entries.count; i++)
    kept->entries.items[i].value = vr_value_copy(&live, kept->entries.items[i].value);
  for (size_t i = 0; kept->problems && i < VR_PROBLEM_COUNT; i++)
    kept->problems[i].first.value = vr_value_copy(&live, kept->problems[i].first.value);
  vr_arena_free(&kept->arena);
  kept->arena = live;
  kept->compact_at_bytes = 2 * live.held;
}

static void replace(vr_accumulator_state *kept, vr_entry *entry, const vr_row_key *key, vr_value value) {
  *entry = (vr_entry){*key, vr_value_copy(&kept->arena, value)};
  compact_arena(kept);
}

static void add_problem(vr_accumulator *accumulator, vr_problem_kind kind, const vr_problem *more) {
  vr_accumulator_state *kept = state_of(accumulator);
  if (!kept->problems) kept->problems = vr_alloc(VR_PROBLEM_COUNT, sizeof *kept->problems);
  vr_problem *problem = &kept->problems[kind];
  if (problem->rows == 0 || vr_row_key_order(&more->first.key, &problem->first.key) < 0)
    replace(kept, &problem->first, &more->first.key, more->first.value);
  problem->rows += more->rows;
}

void vr_accumulator_note_problem(vr_accumulator *accumulator, vr_problem_kind kind, const vr_row_key *key,
                                 vr_value absent) {
  add_problem(accumulator, kind, &(vr_problem){1, {*key, absent}});
}

const vr_problem *vr_accumulator_problem_of(const vr_accumulator *accumulator, vr_problem_kind kind) {
  if (!accumulator->kept || !accumulator->kept->problems || accumulator->kept->problems[kind].rows == 0)
    return NULL;
  return &accumulator->kept->problems[kind];
}

bool vr_accumulator_has_room_for_example(const vr_accumulator *accumulator, const vr_row_key *key) {
  return !accumulator->kept || accumulator->kept->entries.count < VR_MAX_EXAMPLES ||
         vr_row_key_order(key, &accumulator->kept->entries.items[VR_MAX_EXAMPLES - 1].key) < 0;
}

void vr_accumulator_add_example(vr_accumulator *accumulator, const vr_row_key *key, vr_value cells) {
  if (!vr_accumulator_has_room_for_example(accumulator, key)) return;
  vr_accumulator_state *kept = state_of(accumulator);
  if (kept->entries.count < VR_MAX_EXAMPLES) VR_PUSH(kept->entries, (vr_entry){0});
  vr_entry *entries = kept->entries.items;
  size_t at = kept->entries.count - 1;
  for (; at > 0 && vr_row_key_order(key, &entries[at - 1].key) < 0; at--)
    entries[at] = entries[at - 1];
  replace(kept, &entries[at], key, cells);
}

// Keeps in entry `slot` the row that comes first, or with a `sign` of -1 last, by value or else by start.
static void keep_best(vr_accumulator_state *kept, size_t slot, int sign, bool by_value, const vr_entry *row) {
  if (kept->entries.count <= slot) {
    VR_PUSH(kept->entries, (vr_entry){0});
  } else {
    const vr_entry *best = &kept->entries.items[slot];
    int order = by_value ? vr_value_order(row->value, best->value) : 0;
    if (sign * (order ? order : vr_row_key_order(&row->key, &best->key)) >= 0) return;
  }
  replace(kept, &kept->entries.items[slot], &row->key, row->value);
}

static bool is_value(const void *item, const void *key) {
  return vr_value_order(*(const vr_value *)item, *(const vr_value *)key) == 0;
}

// For UNIQUE, the one entry is the least value that came twice.
static void keep_distinct(vr_accumulator_state *kept, vr_aggregate aggregate, vr_value value) {
  uint64_t hash = vr_value_hash(value);
  if (vr_map_find(&kept->distinct, hash, is_value, &value)) {
    if (aggregate == VR_AGG_UNIQUE) keep_best(kept, 0, 1, true, &(vr_entry){.value = value});
    return;
  }
  value = vr_value_copy(&kept->arena, value);
  vr_map_add(&kept->distinct, hash, vr_arena_copy(&kept->arena, &value, sizeof value));
  VR_PUSH(kept->values, value);
}

// Whether a list has doubled since it was last compacted. Waiting for that keeps the amortised cost low.
static bool needs_compacting(const vr_accumulator_state *kept, size_t count) {
  return count >= 2 * kept->compacted_count + 1024;
}

void vr_accumulator_trim_cut(vr_accumulator_state *kept, vr_value n) {
  vr_entry *entries = kept->entries.items;
  vr_sort(entries, kept->entries.count, sizeof *entries, vr_entry_order_by_process);
  size_t left = 0;
  vr_wide place = 0;
  uint32_t process = 0;
  for (size_t i = 0; i < kept->entries.count; i++) {
    place = i && entries[i].key.process == process ? place + 1 : 0;
    process = entries[i].key.process;
    if (vr_is_integer(n) && place < vr_wide_of(n)) entries[left++] = entries[i];
  }
  kept->compacted_count = kept->entries.count = left;
}

// Both a new row and an entry of another accumulator come here, so merging needs no logic of its own.
static void keep_entry(vr_accumulator *accumulator, const vr_aggregation *how, const vr_entry *row) {
  vr_accumulator_state *kept = state_of(accumulator);
  switch (how->aggregate) {
  case VR_AGG_UNIQUE:
  case VR_AGG_ALL: // false is less than true
  case VR_AGG_MIN: keep_best(kept, 0, 1, true, row); break;
  case VR_AGG_ANY:
  case VR_AGG_MAX: keep_best(kept, 0, -1, true, row); break;
  case VR_AGG_FIRST: keep_best(kept, 0, 1, false, row); break;
  case VR_AGG_LAST: keep_best(kept, 0, -1, false, row); break;
  case VR_AGG_SAME:
    keep_best(kept, 0, 1, true, row);
    keep_best(kept, 1, -1, true, row);
    break;
  case VR_AGG_WITNESSES:
  case VR_AGG_OFFENDERS: vr_accumulator_add_example(accumulator, &row->key, row->value); break;
  default:
    if (how->in_sequence) {
      vr_add_to_sequence(&kept->sequence, how->spill, row);
      break;
    }
    VR_PUSH(kept->entries, (vr_entry){row->key, vr_value_copy(&kept->arena, row->value)});
    if (how->aggregate == VR_AGG_CUT && needs_compacting(kept, kept->entries.count))
      vr_accumulator_trim_cut(kept, how->parameter);
  }
}

static void keep_value(vr_accumulator *accumulator, const vr_aggregation *how, vr_value value) {
  vr_accumulator_state *kept = state_of(accumulator);
  if (how->aggregate == VR_AGG_PERCENTILE)
    vr_add_to_numbers(&kept->numbers, how->spill, value);
  else
    keep_distinct(kept, how->aggregate, value);
}

static void add_number(vr_accumulator *accumulator, vr_aggregate aggregate, vr_value number) {
  if (vr_is_real(number))
    vr_exact_add(exact_at(&state_of(accumulator)->reals), number);
  else
    accumulator->integers += vr_wide_of(number);
  if (aggregate == VR_AGG_STDDEV) vr_exact_add_square(exact_at(&state_of(accumulator)->squares), number);
}

// Returns the first absent value inside a record or list, or else the value itself. Without this, `same`
// would pass on two records that both lack a field.
static vr_value first_absent_part(vr_value value) {
  for (size_t i = 0; i < vr_item_count(value); i++) {
    vr_value item = first_absent_part(value.items[i]);
    if (vr_is_absent(item)) return item;
  }
  return value;
}

void vr_accumulator_step(vr_accumulator *accumulator, const vr_aggregation *how, vr_arena *scratch,
                         const vr_row_key *key, vr_value value) {
  vr_aggregate aggregate = how->aggregate;
  bool adds = aggregate == VR_AGG_SUM || aggregate == VR_AGG_MEAN || aggregate == VR_AGG_STDDEV;
  if (adds || aggregate == VR_AGG_PERCENTILE || value.kind == VR_FLOAT) value = vr_to_number(scratch, value);
  if (aggregate == VR_AGG_ANY || aggregate == VR_AGG_ALL) value = vr_to_bool(scratch, value);
  if (aggregate == VR_AGG_SAME || aggregate == VR_AGG_UNIQUE) value = first_absent_part(value);
  accumulator->rows++;
  if (vr_is_absent(value)) {
    vr_accumulator_note_problem(accumulator, VR_PROBLEM_VALUE, key, value);
    return;
  }
  accumulator->kinds |= 1U << value.kind;
  if (adds)
    add_number(accumulator, aggregate, value);
  else if (aggregate == VR_AGG_PERCENTILE || aggregate == VR_AGG_SET || aggregate == VR_AGG_UNIQUE)
    keep_value(accumulator, how, value);
  else if (aggregate != VR_AGG_COUNT)
    keep_entry(accumulator, how, &(vr_entry){*key, value});
}

static void keep_range(vr_accumulator_state *kept, vr_aggregate aggregate, vr_range range) {
  VR_PUSH(kept->ranges, range);
  if (aggregate == VR_AGG_CONCURRENCY || !needs_compacting(kept, kept->ranges.count)) return;
  kept->compacted_count = kept->ranges.count =
      vr_ranges_join(kept->ranges.items, kept->ranges.count, aggregate == VR_AGG_SPAN);
}

void vr_accumulator_step_range(vr_accumulator *accumulator, const vr_aggregation *how, vr_range range) {
  accumulator->rows++;
  keep_range(state_of(accumulator), how->aggregate, range);
}

void vr_accumulator_merge_problems(vr_accumulator *accumulator, const vr_accumulator *other) {
  for (unsigned kind = 0; kind < VR_PROBLEM_COUNT; kind++)
    if (vr_accumulator_problem_of(other, kind))
      add_problem(accumulator, kind, vr_accumulator_problem_of(other, kind));
}

static void merge_state(vr_accumulator *accumulator, const vr_accumulator_state *other,
                        const vr_aggregation *how) {
  vr_accumulator_state *kept = state_of(accumulator);
  if (other->reals) vr_exact_merge(exact_at(&kept->reals), other->reals);
  if (other->squares) vr_exact_merge(exact_at(&kept->squares), other->squares);
  for (size_t i = 0; i < other->entries.count; i++)
    keep_entry(accumulator, how, &other->entries.items[i]);
  for (size_t i = 0; i < other->values.count; i++)
    keep_value(accumulator, how, other->values.items[i]);
  for (size_t i = 0; i < other->ranges.count; i++)
    keep_range(kept, how->aggregate, other->ranges.items[i]);
  vr_copy_sorted(&kept->numbers, other->numbers);
  vr_copy_sorted(&kept->sequence, other->sequence);
}

void vr_accumulator_add(vr_accumulator *accumulator, const vr_accumulator *other, const vr_aggregation *how) {
  accumulator->integers += other->integers;
  accumulator->rows += other->rows;
  accumulator->offenders += other->offenders;
  accumulator->kinds |= other->kinds;
  vr_accumulator_merge_problems(accumulator, other);
  if (other->kept) merge_state(accumulator, other->kept, how);
}

void vr_accumulator_merge(vr_accumulator *accumulator, vr_accumulator *other, const vr_aggregation *how) {
  if (!accumulator->kept) {
    accumulator->kept = other->kept;
    other->kept = NULL;
  } else if (other->kept) {
    vr_move_sorted(&accumulator->kept->numbers, &other->kept->numbers);
    vr_move_sorted(&accumulator->kept->sequence, &other->kept->sequence);
  }
  vr_accumulator_add(accumulator, other, how);
  vr_accumulator_free(other);
}

void vr_accumulator_free(vr_accumulator *accumulator) {
  vr_accumulator_state *kept = accumulator->kept;
  *accumulator = (vr_accumulator){0};
  if (!kept) return;
  vr_arena_free(&kept->arena);
  vr_map_free(&kept->distinct);
  free(kept->entries.items);
  free(kept->values.items);
  free(kept->ranges.items);
  vr_free_sorted(&kept->numbers);
  vr_free_sorted(&kept->sequence);
  free(kept->reals);
  free(kept->squares);
  free(kept->problems);
  free(kept);
}
