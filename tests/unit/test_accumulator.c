// Aggregates: their results depend neither on the order of the rows nor on how threads share them out.
#include "model/print.h"
#include "runtime/aggregates/accumulator.h"
#include "tests/support/sandbox.h"

#include <float.h>
#include <math.h>

// Enough rows to make the accumulators compact their lists.
enum { MOST_ROWS = 3000, MOST_SHARES = 5, SEEDS = 24 };

static vr_value random_value(uint64_t *seed, vr_kind kind, size_t variety) {
  int64_t number = (int64_t)sandbox_random(seed, variety) - 3;
  if (kind == VR_FLOAT) return vr_float(ldexp((double)number / 7, (int)(number % 80)));
  if (kind == VR_MISSING && number % 5 == 0)
    return vr_textual(VR_MISSING, number % 2 ? VR_TEXT_OF("a") : VR_TEXT_OF("b"));
  return vr_integer(kind == VR_MISSING ? VR_INT : kind, number);
}

static void step(vr_accumulator *accumulator, const vr_aggregation *how, vr_arena *arena,
                 const vr_entry *row) {
  const vr_row_key *key = &row->key;
  if (vr_aggregate_about(how->aggregate)->input == VR_INPUT_INTERVAL)
    vr_accumulator_step_range(accumulator, how,
                              (vr_range){key->process, key->start, key->start + key->record % 9});
  else
    vr_accumulator_step(accumulator, how, arena, key, row->value);
}

// The result, with all that a report would show of it.
static vr_text describe(vr_accumulator *accumulator, const vr_aggregation *how, vr_arena *arena) {
  vr_buffer out = {0};
  vr_value result = vr_accumulator_finish(accumulator, how, arena, &out);
  vr_print(&out, result, VR_PRINT_LITERAL);
  if (vr_is_absent(result)) vr_print_absence(&out, result);
  if (result.kind == VR_RANGES)
    vr_buffer_add(&out, (vr_text){(const char *)result.ranges, result.len * sizeof(vr_range)});
  for (size_t i = 0;
       how->aggregate >= VR_AGG_WITNESSES && accumulator->kept && i < accumulator->kept->entries.count; i++)
    vr_buffer_printf(&out, " %lld", (long long)accumulator->kept->entries.items[i].key.record);
  vr_accumulator_free(accumulator);
  return vr_buffer_finish(&out, arena);
}

static vr_text share_out(const vr_aggregation *how, vr_arena *arena, vr_entry *rows, size_t count,
                         size_t shares, uint64_t *seed) {
  vr_accumulator accumulators[MOST_SHARES] = {0};
  for (size_t left = count; left; left--) {
    size_t at = sandbox_random(seed, left);
    vr_entry row = rows[at];
    rows[at] = rows[left - 1];
    rows[left - 1] = row;
    step(&accumulators[sandbox_random(seed, shares)], how, arena, &row);
  }
  for (size_t last = shares - 1; last; last--)
    vr_accumulator_merge(&accumulators[sandbox_random(seed, last)], &accumulators[last], how);
  return describe(&accumulators[0], how, arena);
}

TEST(no_order_or_split_changes_a_result) {
  static const vr_kind kinds[] = {VR_INT, VR_FLOAT, VR_DURATION, VR_MISSING};
  for (uint64_t round = 0; round < SEEDS; round++) {
    uint64_t seed = round + 1;
    vr_arena arena = {0};
    size_t count = round % 3 ? sandbox_random(&seed, 12) : MOST_ROWS;
    size_t variety = round % 5 ? 1000 : 1;
    vr_entry *rows = VR_NEW_ARRAY(&arena, vr_entry, count);
    for (size_t i = 0; i < count; i++) {
      rows[i].key = (vr_row_key){.start = (int64_t)sandbox_random(&seed, 4 * count), .record = (int64_t)i};
      rows[i].key.process = (uint32_t)sandbox_random(&seed, 3);
      rows[i].value = random_value(&seed, kinds[round % VR_COUNT(kinds)], variety);
    }
    for (unsigned aggregate = 0; aggregate < VR_AGGREGATE_COUNT; aggregate++) {
      vr_aggregation how = {.aggregate = aggregate, .kind = VR_INT, .parameter = vr_int(37)};
      vr_text whole = share_out(&how, &arena, rows, count, 1, &seed);
      for (size_t shares = 1; shares <= MOST_SHARES; shares += 2)
        if (!vr_text_equal(whole, share_out(&how, &arena, rows, count, shares, &seed)))
          fail_msg("%s in round %d", vr_aggregate_about(aggregate)->name, (int)round);
    }
    vr_arena_free(&arena);
  }
}

static void check_fold(vr_aggregate aggregate, const vr_value *items, size_t count, const char *expected) {
  vr_arena arena = {0};
  assert_value(vr_fold(&arena,
                       (vr_aggregation){.aggregate = aggregate, .kind = VR_INT, .parameter = vr_int(25)},
                       vr_list(items, count), NULL),
               expected);
  vr_arena_free(&arena);
}

#define assert_fold(aggregate, expected, ...) \
  check_fold(VR_AGG_##aggregate, (vr_value[]){__VA_ARGS__}, VR_COUNT(((vr_value[]){__VA_ARGS__})), expected)

TEST(sums_are_exact) {
  const vr_value largest = vr_integer(VR_INT, UINT64_MAX);
  assert_fold(SUM, "1", vr_float(1e100), vr_float(1), vr_float(-1e100));
  assert_fold(SUM, "0.6", vr_float(0.1), vr_float(0.2), vr_float(0.3));
  assert_fold(SUM, "-1.5", vr_int(-2), vr_float(0.5));
  assert_fold(SUM, "1.7976931348623157e+308", vr_float(DBL_MAX), vr_float(DBL_MAX), vr_float(-DBL_MAX));
  assert_fold(SUM, "fault", vr_float(DBL_MAX), vr_float(DBL_MAX));
  assert_fold(SUM, "18446744073709551614", largest, vr_int(1), vr_int(-2));
  assert_fold(SUM, "fault", largest, vr_int(1));
  assert_fold(SUM, "fault", vr_int(1), vr_float(NAN));
}

TEST(timestamps_keep_their_spread) {
  const vr_wide now = 1712195495519689047;
  const vr_value times[] = {vr_integer(VR_DURATION, now - 3), vr_integer(VR_DURATION, now),
                            vr_integer(VR_DURATION, now + 3)};
  check_fold(VR_AGG_STDDEV, times, 3, "3ns");
  check_fold(VR_AGG_MEAN, times, 3, "1712195495519689047ns");
  check_fold(VR_AGG_PERCENTILE, times + 1, 2, "1712195495519689048ns");
  check_fold(VR_AGG_STDDEV, times, 1, "empty");
}

TEST(the_extremes_of_a_float_have_a_spread) {
  assert_fold(STDDEV, "1.7976931348623157e+308", vr_float(-DBL_MAX), vr_float(0), vr_float(DBL_MAX));
  assert_fold(STDDEV, "4.94065645841247e-324", vr_float(0), vr_float(DBL_TRUE_MIN),
              vr_float(2 * DBL_TRUE_MIN));
  assert_fold(STDDEV, "0", vr_float(0.1), vr_float(0.1), vr_float(0.1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_order_or_split_changes_a_result),
      cmocka_unit_test(sums_are_exact),
      cmocka_unit_test(timestamps_keep_their_spread),
      cmocka_unit_test(the_extremes_of_a_float_have_a_spread),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
