// The text report of `vrun query`. A list of records is printed as a table.
#include "base/keys.h"
#include "model/record_index.h"
#include "runtime/reports/kinds.h"
#include "runtime/reports/layout.h"

static bool is_table(vr_value value) {
  if (value.kind != VR_LIST) return false;
  for (size_t i = 0; i < value.len; i++)
    if (value.items[i].kind != VR_RECORD || value.items[i].len == 0) return false;
  return value.len > 0;
}

// Begins the grid with a heading for each key that any row has, and gives those keys.
static const vr_text *add_headings(vr_grid *grid, vr_value rows) {
  VR_ARRAY(vr_text) keys = {0};
  vr_map known = {0};
  for (const vr_value *row = rows.items; row < rows.items + rows.len; row++) {
    for (size_t i = 0; i < row->len; i++) {
      vr_text key = vr_text_of(row->items[2 * i]);
      if (vr_map_find_text(&known, key)) continue;
      vr_map_add_text(&known, vr_arena_copy(&grid->arena, &key, sizeof key));
      VR_APPEND(&grid->arena, keys, key);
      vr_grid_text(grid, key, VR_UNCUT);
    }
  }
  vr_map_free(&known);
  grid->columns = keys.count;
  return keys.items;
}

static void write_table(vr_buffer *out, vr_value rows, size_t indent) {
  vr_grid grid = {0};
  const vr_text *keys = add_headings(&grid, rows);
  for (size_t row = 0; row < rows.len; row++) {
    vr_record_index index = {0};
    for (size_t i = 0; i < grid.columns; i++) {
      const vr_value *cell = vr_record_look_up(&index, rows.items[row], keys[i]);
      vr_grid_value(&grid, cell ? *cell : vr_missing(), VR_PRINT_LITERAL, VR_UNCUT);
    }
    vr_record_index_free(&index);
  }
  vr_grid_finish(&grid, indent, out);
}

static void write_label(vr_buffer *out, const vr_answer *answer, size_t run_count) {
  if (run_count > 1) vr_show_text(out, answer->run);
  if (answer->format.len) vr_buffer_printf(out, run_count > 1 ? " [%.*s]" : "%.*s", VR_SHOW(answer->format));
  vr_buffer_putc(out, ':');
}

static void write_answer(vr_buffer *out, vr_value value, bool is_labelled) {
  bool as_table = is_table(value);
  if (is_labelled) vr_buffer_putc(out, as_table ? '\n' : ' ');
  if (as_table) {
    write_table(out, value, is_labelled ? 2 : 0);
    return;
  }
  vr_show_value(out, value, value.kind >= VR_LIST ? VR_PRINT_LITERAL : VR_PRINT_PLAIN);
  vr_buffer_putc(out, '\n');
}

void vr_write_text_answers(vr_buffer *out, const vr_results *results) {
  vr_answers answers = vr_answers_of(results->report);
  bool agree = vr_answers_agree(&answers, results->run_count);
  for (size_t i = 0; i < answers.count && (i == 0 || !agree); i++) {
    if (vr_is_absent(answers.items[i].value)) continue;
    if (!agree) write_label(out, &answers.items[i], results->run_count);
    write_answer(out, answers.items[i].value, !agree);
  }
  free(answers.items);
}

void vr_write_absent_answers(vr_buffer *out, const vr_results *results, const char *program) {
  vr_answers answers = vr_answers_of(results->report);
  bool agree = vr_answers_agree(&answers, results->run_count);
  for (size_t i = 0; i < answers.count && (i == 0 || !agree); i++) {
    if (!vr_is_absent(answers.items[i].value)) continue;
    vr_buffer_printf(out, "%s: ", program);
    if (!agree) write_label(out, &answers.items[i], results->run_count);
    vr_buffer reason = {0};
    vr_print_absence(&reason, answers.items[i].value);
    vr_buffer_puts(out, agree ? "no value: " : " no value: ");
    vr_show_rest_of_line(out, 2, vr_buffer_text(&reason));
    vr_buffer_free(&reason);
  }
  free(answers.items);
}
