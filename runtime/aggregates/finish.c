// Turns the state of an aggregate into its result.
#include "model/print.h"
#include "pack/operators.h"
#include "runtime/aggregates/accumulator.h"
#include "runtime/aggregates/ranges.h"
#include "runtime/aggregates/sorted_rows.h"

#include <math.h>

static int by_start(const void *a, const void *b) {
  return vr_row_key_order(&((const vr_entry *)a)->key, &((const vr_entry *)b)->key);
}

static const char *brief(vr_arena *arena, vr_value value) {
  return vr_printed(arena, value, VR_PRINT_BRIEF).ptr;
}

static vr_kind kind_of_sum(const vr_accumulator *accumulator, const vr_aggregation *how) {
  static const vr_kind strongest_first[] = {VR_DURATION, VR_RATE, VR_FREQUENCY, VR_SIZE, VR_FLOAT, VR_INT};
  for (size_t i = 0; i < VR_COUNT(strongest_first); i++)
    if (accumulator->kinds & 1U << strongest_first[i]) return strongest_first[i];
  return how->kind >= VR_INT && how->kind <= VR_FREQUENCY ? how->kind : VR_INT;
}

static vr_value finish_sums(const vr_accumulator *accumulator, const vr_aggregation *how) {
  vr_kind kind = kind_of_sum(accumulator, how);
  const vr_exact *reals = accumulator->kept ? accumulator->kept->reals : NULL;
  if (how->aggregate == VR_AGG_SUM && !reals && kind < VR_FLOAT)
    return vr_from_wide(kind, accumulator->integers);
  vr_exact sum = reals ? *reals : (vr_exact){0};
  vr_exact_add_wide(&sum, accumulator->integers);
  if (how->aggregate == VR_AGG_SUM) return vr_from_real(kind, vr_exact_value(&sum));
  if (!vr_time_power(kind)) kind = VR_FLOAT;
  if (how->aggregate == VR_AGG_MEAN)
    return vr_from_real(kind, vr_exact_value(&sum) / (long double)accumulator->rows);
  if (accumulator->rows < 2 || !accumulator->kept)
    return vr_textual(VR_EMPTY, VR_TEXT_OF("`stddev` needs two values, and has one"));
  return vr_from_real(kind, sqrtl(vr_exact_variance(&sum, accumulator->kept->squares, accumulator->rows)));
}

// Interpolates between the two nearest values, as NumPy does.
static vr_value finish_percentile(const vr_accumulator *accumulator, const vr_aggregation *how,
                                  vr_arena *arena) {
  vr_value percent = vr_to_number(arena, how->parameter);
  if (vr_is_absent(percent) || vr_real_of(percent) < 0 || vr_real_of(percent) > 100)
    return vr_not_a(arena, percent, "a percentile from 0 to 100");
  vr_cursor numbers = vr_open_sorted(accumulator->kept->numbers);
  size_t count = numbers.sorter->count;
  long double position = vr_real_of(percent) * (long double)(count ? count - 1 : 0) / 100;
  size_t below = (size_t)position;
  long double low = vr_real_of(vr_number_at(&numbers, below));
  long double high = below + 1 < count ? vr_real_of(vr_number_at(&numbers, below + 1)) : low;
  vr_cursor_close(&numbers);
  vr_kind kind = kind_of_sum(accumulator, how);
  if (!vr_time_power(kind)) kind = VR_FLOAT;
  return vr_from_real(kind, low + (high - low) * (position - (long double)below));
}

static vr_value finish_list(vr_accumulator_state *kept, vr_arena *arena) {
  vr_sort(kept->entries.items, kept->entries.count, sizeof(vr_entry), by_start);
  vr_value *items = VR_NEW_ARRAY(arena, vr_value, kept->entries.count);
  for (size_t i = 0; i < kept->entries.count; i++)
    items[i] = vr_value_copy(arena, kept->entries.items[i].value);
  return vr_list(items, kept->entries.count);
}

static vr_value finish_ascending(vr_accumulator_state *kept, vr_arena *arena, vr_buffer *remarks) {
  const vr_entry *entries = kept->entries.items;
  vr_sort(kept->entries.items, kept->entries.count, sizeof *entries, by_start);
  for (size_t i = 1; i < kept->entries.count; i++) {
    if (vr_value_order(entries[i - 1].value, entries[i].value) <= 0) continue;
    if (remarks)
      vr_buffer_printf(remarks, "value %zu, %s, comes after %s\n", i + 1, brief(arena, entries[i].value),
                       brief(arena, entries[i - 1].value));
    return vr_bool(false);
  }
  return vr_bool(true);
}

// A report shortens long lists, so two of them may look equal. This names the first item that differs.
static void remark_difference(vr_value a, vr_value b, vr_arena *arena, vr_buffer *remarks) {
  if (a.kind != VR_LIST || b.kind != VR_LIST) {
    vr_buffer_printf(remarks, "they differ: one is %s, another %s\n", brief(arena, a), brief(arena, b));
    return;
  }
  size_t at = 0;
  while (at < a.len && at < b.len && vr_value_order(a.items[at], b.items[at]) == 0)
    at++;
  vr_buffer_printf(remarks, "they differ at item %zu: a list of %u has %s, and a list of %u has %s\n", at + 1,
                   a.len, at < a.len ? brief(arena, a.items[at]) : "ended", b.len,
                   at < b.len ? brief(arena, b.items[at]) : "ended");
}

static vr_value finish_same(const vr_accumulator_state *kept, vr_arena *arena, vr_buffer *remarks) {
  vr_value least = kept->entries.items[0].value;
  vr_value greatest = kept->entries.items[1].value;
  if (vr_value_order(least, greatest) == 0) return vr_bool(true);
  if (remarks) remark_difference(least, greatest, arena, remarks);
  return vr_bool(false);
}

static vr_value finish_unique(const vr_accumulator_state *kept, vr_arena *arena, vr_buffer *remarks) {
  if (kept->entries.count && remarks)
    vr_buffer_printf(remarks, "%s comes more than once\n", brief(arena, kept->entries.items[0].value));
  return vr_bool(kept->entries.count == 0);
}

static vr_value finish_all(const vr_entry *least, vr_buffer *remarks) {
  if (!remarks || vr_is_true(least->value)) return least->value;
  if (least->key.noun)
    vr_buffer_printf(remarks, "it is false of the row at %s %lld\n", least->key.noun,
                     (long long)least->key.record);
  else
    vr_buffer_printf(remarks, "item %lld is false\n", (long long)least->key.record + 1);
  return least->value;
}

static vr_value finish_ranges(vr_accumulator_state *kept, vr_aggregate aggregate, vr_arena *arena) {
  vr_range *ranges = kept->ranges.items;
  if (aggregate == VR_AGG_CONCURRENCY) return vr_int(vr_ranges_concurrency(ranges, kept->ranges.count));
  size_t count = vr_ranges_join(ranges, kept->ranges.count, aggregate == VR_AGG_SPAN);
  if (aggregate == VR_AGG_SPAN) return vr_from_wide(VR_DURATION, vr_ranges_length(ranges, count));
  return vr_value_copy(arena, vr_ranges(ranges, count));
}

// A cut is a flat list of integers: for each process, in order, the key of its last row before the cut.
enum { CUT_WIDTH = 5 };

static vr_value finish_cut(vr_accumulator_state *kept, vr_value n, vr_arena *arena) {
  vr_accumulator_trim_cut(kept, n);
  const vr_entry *entries = kept->entries.items;
  VR_ARRAY(vr_value) cut = {0};
  for (size_t i = 0; i < kept->entries.count; i++) {
    const vr_row_key *key = &entries[i].key;
    if (i + 1 < kept->entries.count && entries[i + 1].key.process == key->process) continue;
    const int64_t parts[CUT_WIDTH] = {key->process, key->start, key->file, key->record, (int64_t)key->tie};
    for (size_t part = 0; part < CUT_WIDTH; part++)
      VR_PUSH(cut, vr_int(parts[part]));
  }
  vr_value list = vr_value_copy(arena, vr_list(cut.items, cut.count));
  free(cut.items);
  return list;
}

static int by_process(const void *key, const void *item) {
  return VR_ORDER((int64_t)((const vr_row_key *)key)->process, ((const vr_value *)item)->i);
}

bool vr_is_after_cut(vr_value cut, const vr_row_key *key) {
  if (cut.len < CUT_WIDTH) return true;
  const vr_value *last = bsearch(key, cut.items, cut.len / CUT_WIDTH, CUT_WIDTH * sizeof *last, by_process);
  if (!last) return true;
  vr_row_key edge = {last[1].i, last[3].i, NULL, key->process, (uint32_t)last[2].i, (uint64_t)last[4].i};
  return vr_row_key_order(key, &edge) > 0;
}

static vr_value finish_empty(const vr_accumulator *accumulator, const vr_aggregation *how) {
  switch (how->aggregate) {
  case VR_AGG_SUM: return finish_sums(accumulator, how);
  case VR_AGG_ANY: return vr_bool(false);
  case VR_AGG_SET:
  case VR_AGG_LIST:
  case VR_AGG_CUT: return vr_list(NULL, 0);
  case VR_AGG_SUBTREES:
  case VR_AGG_WINDOWS: return vr_ranges(NULL, 0);
  default: return vr_textual(VR_EMPTY, VR_TEXT_OF("there are no values"));
  }
}

vr_value vr_accumulator_finish(vr_accumulator *accumulator, const vr_aggregation *how, vr_arena *arena,
                               vr_buffer *remarks) {
  vr_aggregate aggregate = how->aggregate;
  vr_accumulator_state *kept = accumulator->kept;
  if (aggregate >= VR_AGG_WITNESSES) return vr_int((int64_t)accumulator->rows);
  if (aggregate == VR_AGG_CUT && (how->parameter.kind != VR_INT || vr_wide_of(how->parameter) < 0))
    return vr_not_a(arena, how->parameter, "a number of rows");
  const vr_problem *problem = vr_accumulator_problem_of(accumulator, VR_PROBLEM_VALUE);
  if (problem) return vr_value_copy(arena, problem->first.value);
  if (aggregate == VR_AGG_COUNT) return vr_int((int64_t)accumulator->rows);
  if (accumulator->rows == 0) return finish_empty(accumulator, how);
  switch (aggregate) {
  case VR_AGG_SUM:
  case VR_AGG_MEAN:
  case VR_AGG_STDDEV: return finish_sums(accumulator, how);
  case VR_AGG_PERCENTILE: return finish_percentile(accumulator, how, arena);
  case VR_AGG_SET:
    vr_sort(kept->values.items, kept->values.count, sizeof(vr_value), vr_by_value);
    return vr_value_copy(arena, vr_list(kept->values.items, kept->values.count));
  case VR_AGG_LIST: return finish_list(kept, arena);
  case VR_AGG_UNIQUE: return finish_unique(kept, arena, remarks);
  case VR_AGG_SAME: return finish_same(kept, arena, remarks);
  case VR_AGG_ASCENDING: return finish_ascending(kept, arena, remarks);
  case VR_AGG_CUT: return finish_cut(kept, how->parameter, arena);
  case VR_AGG_ALL: return finish_all(&kept->entries.items[0], remarks);
  case VR_AGG_ANY:
  case VR_AGG_MIN:
  case VR_AGG_MAX:
  case VR_AGG_FIRST:
  case VR_AGG_LAST: return vr_value_copy(arena, kept->entries.items[0].value);
  default: return finish_ranges(kept, aggregate, arena);
  }
}

vr_value vr_fold(vr_arena *arena, vr_aggregation how, vr_value list, vr_buffer *remarks) {
  if (list.kind != VR_LIST) return vr_not_a(arena, list, "a list");
  if (vr_aggregate_about(how.aggregate)->has_parameter && vr_is_absent(how.parameter)) return how.parameter;
  vr_accumulator accumulator = {0};
  for (size_t i = 0; i < list.len; i++)
    vr_accumulator_step(&accumulator, &how, arena, &(vr_row_key){.record = (int64_t)i}, list.items[i]);
  vr_value result = vr_accumulator_finish(&accumulator, &how, arena, remarks);
  vr_accumulator_free(&accumulator);
  if (result.kind == VR_EMPTY && list.len == 0)
    return vr_absent(arena, VR_EMPTY, "`%s` has no values", vr_aggregate_about(how.aggregate)->name);
  if (result.kind != VR_MISSING) return result;
  // A missing item becomes a fault. Otherwise `sum(xs) ?? 0` would hide it, and all the other items with it.
  vr_buffer reason = {0};
  vr_print_absence(&reason, result);
  return vr_textual(VR_FAULT, vr_buffer_finish(&reason, arena));
}
