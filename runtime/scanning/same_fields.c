// Finds the runs of rows for which a program need run only once.
#include "runtime/scanning/worker.h"

static bool is_same_cell(const vr_value *a, const vr_value *b) {
  return a->i == b->i && a->kind == b->kind && a->flags == b->flags && a->len == b->len;
}

// A text, a list or a link is the same only if it is at the same address.
void vr_mark_same_as_last(const vr_worker *worker, uint32_t program, const vr_selected_row *selected,
                          size_t count, bool *is_same) {
  memset(is_same, true, count);
  is_same[0] = false;
  if (count < 2) return;
  vr_field_usage usage = {0};
  vr_field_usage_add_program(&usage, worker->vm.pack, program);
  const vr_layout *layout = worker->batch->layout;
  for (size_t cell = 0, width = layout->width; cell < width; cell++) {
    if (!(usage.row.fields & VR_FIELD_BIT(layout->field[cell]))) continue;
    const vr_value *column = worker->batch->cells + cell;
    for (size_t i = 1; i < count; i++)
      is_same[i] &= is_same_cell(&column[selected[i].row * width], &column[selected[i - 1].row * width]);
  }
  vr_field_usage_free(&usage);
}
