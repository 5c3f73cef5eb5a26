// The sorter agrees with qsort() and with counting by hand, in memory and through the file.
#include "base/sorter.h"
#include "tests/support/sandbox.h"

enum { KEY_WORDS = 4, SORTERS = 3 };

typedef struct {
  int64_t key[KEY_WORDS]; // the last word is its number, so no two are equal
} record;

typedef enum { SHUFFLED, IN_ORDER, REVERSED, FEW_KEYS, IN_TURNS, SHAPES } shape;

static int64_t draw(uint64_t *seed, int64_t below) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)(*seed >> 33U) % below;
}

static int order(const int64_t *a, const int64_t *b, size_t words) {
  for (size_t i = 0; i < words; i++)
    if (a[i] != b[i]) return VR_ORDER(a[i], b[i]);
  return 0;
}

static int by_key(const void *a, const void *b) {
  return order(a, b, KEY_WORDS);
}

// A few are larger than a page.
static vr_text bytes_of(int64_t number) {
  static const char text[20000] = "abcdefghijklmnopqrstuvwxyz0123456789";
  return (vr_text){text + number % 9, (size_t)(number % 5000 == 7 ? 19000 : number % 23)};
}

static record *fill(vr_sorter *sorters, shape how, size_t count) {
  uint64_t seed = count + how;
  record *records = vr_alloc(count, sizeof *records);
  for (int64_t i = 0; i < (int64_t)count; i++) {
    const int64_t second[SHAPES] = {draw(&seed, 9000) - 4000, i / 3, -i,
                                    draw(&seed, 2) ? INT64_MIN : INT64_MAX, i / 97 % 3 * 100000 + i};
    records[i] = (record){{how == SHUFFLED ? draw(&seed, 2) : 0, second[how], draw(&seed, 2), i}};
    vr_sorter_add(&sorters[i / 700 % SORTERS], records[i].key, bytes_of(i));
  }
  for (size_t i = 1; i < SORTERS; i++)
    vr_sorter_merge(&sorters[0], &sorters[i]);
  vr_sorter_finish(&sorters[0]);
  vr_sort(records, count, sizeof *records, by_key);
  return records;
}

static void check_searches(vr_cursor *cursor, const record *records, size_t count) {
  uint64_t seed = 1;
  for (size_t i = 0, place = 0; count && i < 60; i++) {
    // Most searches are a little before or after the last.
    place = (place + count + (size_t)(i % 5 ? draw(&seed, 14) - 3 : draw(&seed, (int64_t)count))) % count;
    record wanted = records[place];
    wanted.key[1] ^= draw(&seed, 2);
    size_t words = 1 + i % KEY_WORDS, less = 0, equal = 0;
    for (const record *it = records; it < records + count; it++) {
      less += order(it->key, wanted.key, words) < 0;
      equal += order(it->key, wanted.key, words) == 0;
    }
    assert_int_equal(vr_cursor_count_before(cursor, wanted.key, words, false), less);
    assert_int_equal(vr_cursor_count_before(cursor, wanted.key, words, true), less + equal);
    const int64_t *found = vr_cursor_find(cursor, wanted.key, words, NULL);
    assert_int_equal(found ? found[KEY_WORDS - 1] : -1, equal ? records[less].key[KEY_WORDS - 1] : -1);
  }
}

static void check(uint64_t memory_limit, shape how, size_t count) {
  vr_spill spill = {.memory_limit = memory_limit};
  vr_sorter sorters[SORTERS];
  for (size_t i = 0; i < SORTERS; i++)
    sorters[i] = (vr_sorter){.spill = &spill, .key_words = KEY_WORDS};
  record *records = fill(sorters, how, count);
  assert_int_equal(spill.file_size > 0, memory_limit && count > 1000);
  assert_true(!memory_limit || spill.held < memory_limit);
  vr_cursor cursor = {.sorter = sorters};
  for (size_t i = 0; i < count; i++) {
    vr_text bytes, expected = bytes_of(records[i].key[KEY_WORDS - 1]);
    assert_memory_equal(vr_cursor_read(&cursor, i, &bytes), records[i].key, sizeof(record));
    assert_int_equal(bytes.len, (expected.len + 7) / 8 * 8);
    assert_memory_equal(bytes.ptr, expected.ptr, expected.len);
  }
  assert_null(vr_cursor_read(&cursor, count, NULL));
  check_searches(&cursor, records, count);
  vr_cursor_close(&cursor);
  vr_sorter_free(sorters);
  assert_int_equal(spill.held, 0);
  assert_true(vr_spill_is_whole(&spill, &(vr_error){0}));
  vr_spill_close(&spill);
  free(records);
}

TEST(records_come_back_in_order) {
  for (shape how = 0; how < SHAPES; how++) {
    for (size_t count = 0; count < 4; count++)
      check(0, how, count);
    check(0, how, 70000);
    // The runs are then so short that merging them takes more than one round.
    check(60 << 10, how, 20000);
  }
}

TEST(a_folder_that_cannot_be_written_is_an_error) {
  setenv("TMPDIR", "absent", 1);
  vr_spill spill = {.memory_limit = 1 << 20};
  vr_sorter sorters[SORTERS];
  for (size_t i = 0; i < SORTERS; i++)
    sorters[i] = (vr_sorter){.spill = &spill, .key_words = KEY_WORDS};
  free(fill(sorters, SHUFFLED, 20000));
  vr_sorter_free(sorters);
  vr_error error;
  assert_false(vr_spill_is_whole(&spill, &error));
  assert_error(error, "temporary file in absent");
  unsetenv("TMPDIR");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(records_come_back_in_order, sandbox_enter, sandbox_leave),
      cmocka_unit_test_setup_teardown(a_folder_that_cannot_be_written_is_an_error, sandbox_enter,
                                      sandbox_leave),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
