// Rows set aside come back as they were, from memory and from disk.
#include "runtime/sink/spool.h"
#include "tests/support/sandbox.h"

#include <sys/stat.h>
#include <unistd.h>

// With texts this long, these batches are more than a spool keeps in memory.
enum { BATCHES = 60, TEXT_BYTES = 1000 };

static bool is_kept(size_t row) {
  return row % 3 != 1;
}

static vr_row_position mark_of(size_t batch, size_t row) {
  // Records also go back, and jump further than four bytes can say.
  const int64_t records[] = {(int64_t)(batch * VR_BATCH_ROWS + row), 0, INT32_MIN, INT64_MAX, INT64_MIN};
  return (vr_row_position){row % 7 ? "region" : "sample",
                           records[row % 11 < VR_COUNT(records) ? row % 11 : 0], (uint32_t)(row / 100)};
}

static vr_value cell_of(vr_arena *arena, size_t batch, size_t row, vr_field field) {
  if (field == VR_F_NAME) return vr_string(vr_text_format(arena, "%0*zu", TEXT_BYTES, batch * row));
  if (field == VR_F_START) return vr_integer(VR_DURATION, row % 2 ? UINT64_MAX - batch : row);
  return row % 5 ? vr_float((double)row / 3) : vr_missing();
}

static void fill(vr_spool *spool, vr_spill *spill, const vr_layout *layout, size_t batches) {
  vr_row_position positions[VR_BATCH_ROWS];
  bool keep[VR_BATCH_ROWS];
  for (size_t i = 0; i < batches; i++) {
    vr_arena arena = {0};
    vr_value *cells = VR_NEW_ARRAY(&arena, vr_value, VR_BATCH_ROWS * layout->width);
    vr_batch batch = {VR_T_COUNTERS, 1, (uint32_t)i, layout, VR_BATCH_ROWS, cells, positions, false, false};
    for (size_t row = 0; row < VR_BATCH_ROWS; row++) {
      keep[row] = is_kept(row);
      positions[row] = mark_of(i, row);
      for (size_t cell = 0; cell < layout->width; cell++)
        vr_batch_row(&batch, row)[cell] = cell_of(&arena, i, row, layout->field[cell]);
    }
    vr_spool_add(spool, spill, &batch, keep, layout);
    vr_arena_free(&arena);
  }
}

static void check_block(const vr_spool *spool, size_t block) {
  vr_arena arena = {0};
  vr_batch batch;
  vr_error error;
  assert_true(vr_spool_read(spool, block, &arena, &batch, &error));
  assert_int_equal(batch.process, block);
  size_t at = 0;
  for (size_t row = 0; row < VR_BATCH_ROWS; row++) {
    if (!is_kept(row)) continue;
    vr_row_position mark = mark_of(block, row);
    assert_string_equal(batch.positions[at].noun, mark.noun);
    assert_int_equal(batch.positions[at].record, mark.record);
    assert_int_equal(batch.positions[at].repeat, mark.repeat);
    for (size_t cell = 0; cell < batch.layout->width; cell++) {
      vr_value expected = cell_of(&arena, block, row, batch.layout->field[cell]);
      assert_int_equal(vr_batch_row(&batch, at)[cell].kind, expected.kind);
      assert_int_equal(vr_value_order(vr_batch_row(&batch, at)[cell], expected), 0);
    }
    at++;
  }
  assert_int_equal(batch.count, at);
  vr_arena_free(&arena);
}

TEST(rows_come_back_from_a_file_that_has_no_name) {
  vr_layout layout = vr_layout_of(VR_F(NAME) | VR_F(VALUE));
  vr_spool spool = {0};
  vr_spill spill = {0};
  vr_error error;
  assert_int_equal(mkdir("spill", 0700), 0);
  setenv("TMPDIR", "spill", 1);
  fill(&spool, &spill, &layout, BATCHES);
  assert_int_equal(rmdir("spill"), 0);
  assert_true(vr_spill_is_whole(&spill, &error));
  assert_true(spill.file_size > 0 && spill.held > 0);
  assert_int_equal(spool.blocks.count, BATCHES);
  for (size_t block = 0; block < BATCHES; block++)
    check_block(&spool, block);
  vr_spool_free(&spool);
  assert_int_equal(spill.held, 0);
  vr_spill_close(&spill);
}

TEST(only_many_rows_need_the_folder) {
  vr_layout layout = vr_layout_of(VR_F(NAME));
  vr_spool spool = {0};
  vr_spill spill = {0};
  vr_error error;
  setenv("TMPDIR", "absent", 1);
  fill(&spool, &spill, &layout, 1);
  assert_true(vr_spill_is_whole(&spill, &error));
  fill(&spool, &spill, &layout, BATCHES);
  assert_false(vr_spill_is_whole(&spill, &error));
  assert_error(error, "temporary file in absent");
  vr_spool_free(&spool);
  assert_int_equal(spill.held, 0);
  vr_spill_close(&spill);
}

static int leave(void **state) {
  unsetenv("TMPDIR");
  return sandbox_leave(state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(rows_come_back_from_a_file_that_has_no_name, sandbox_enter, leave),
      cmocka_unit_test_setup_teardown(only_many_rows_need_the_folder, sandbox_enter, leave),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
