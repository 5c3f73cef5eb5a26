// The CSV report of `vrun query` and `vrun show`, as RFC 4180 has it. All the answers go into one table.
#include "base/keys.h"
#include "model/record_index.h"
#include "runtime/reports/kinds.h"
#include "runtime/reports/layout.h"

#define LINE_END "\r\n"
#define ERROR_HEADER "vrule error" LINE_END

typedef struct {
  vr_text name;
  vr_kind kind; // of its cells; absent while it has none
  bool is_mixed;
} column;

typedef struct {
  vr_buffer *out;
  bool is_labelled; // each row begins with its run and format
  vr_arena arena;
  VR_ARRAY(column *) columns;
  vr_map by_name;
} table;

// A spreadsheet runs a cell that begins with one of these signs as a formula. A plain negative number is
// none.
static bool looks_like_formula(vr_text text) {
  text = vr_text_trim(text);
  if (text.len == 0 || !text.ptr[0] || !strchr("=+-@", text.ptr[0])) return false;
  size_t at = 1;
  while (at < text.len && (vr_is_digit(text.ptr[at]) || text.ptr[at] == '.'))
    at++;
  return text.ptr[0] != '-' || at == 1 || at < text.len;
}

// Empty text is quoted to tell it from a missing value, and some spreadsheets split at a semicolon too.
static bool needs_quotes(vr_text text) {
  for (size_t i = 0; i < text.len; i++)
    if (text.ptr[i] && strchr(",;\"\r\n\t", text.ptr[i])) return true;
  return text.len == 0 || vr_begins_a_command(&(vr_buffer){0}, text);
}

// Tabs and line breaks stay, inside the quotes. Other control characters are escaped, as in every report.
static void write_text(vr_buffer *out, vr_text text) {
  bool is_quoted = needs_quotes(text);
  if (is_quoted) vr_buffer_putc(out, '"');
  if (looks_like_formula(text)) vr_buffer_putc(out, '\'');
  size_t from = 0;
  for (size_t at = 0; at < text.len; at++) {
    char byte = text.ptr[at];
    bool is_kept =
        byte == '\t' || byte == '\n' || vr_text_starts(vr_text_slice(text, at, text.len), LINE_END);
    if (!is_kept && byte != '"') continue;
    vr_show_text(out, vr_text_slice(text, from, at));
    if (byte == '"') vr_buffer_putc(out, '"');
    vr_buffer_putc(out, byte);
    from = at + 1;
  }
  vr_show_text(out, vr_text_slice(text, from, text.len));
  if (is_quoted) vr_buffer_putc(out, '"');
}

// The unit that all the column's cells share, or NULL.
static const char *unit_of(const column *it) {
  static const char *const units[VR_KIND_COUNT] = {
      [VR_DURATION] = "ns", [VR_SIZE] = "B", [VR_RATE] = "B/s", [VR_FREQUENCY] = "/s"};
  return it->is_mixed ? NULL : units[it->kind];
}

static void write_cell(vr_buffer *out, const column *it, vr_value value) {
  if (vr_is_absent(value)) return;
  vr_buffer printed = {0};
  vr_print(&printed, value, value.kind >= VR_LIST ? VR_PRINT_LITERAL : VR_PRINT_PLAIN);
  if (unit_of(it)) printed.len -= strlen(unit_of(it));
  if (unit_of(it) || value.kind == VR_FLOAT)
    vr_buffer_add(out, vr_buffer_text(&printed));
  else
    write_text(out, vr_buffer_text(&printed));
  vr_buffer_free(&printed);
}

static void note_cell(table *it, vr_text name, vr_value value) {
  column *found = vr_map_find_text(&it->by_name, name);
  if (!found) {
    found = vr_arena_copy(&it->arena, &(column){.name = name}, sizeof *found);
    vr_map_add_text(&it->by_name, found);
    VR_APPEND(&it->arena, it->columns, found);
  }
  if (vr_is_absent(value)) return;
  found->is_mixed |= found->kind != VR_MISSING && found->kind != value.kind;
  found->kind = value.kind;
}

static void note_row(table *it, const vr_answer *answer, vr_value row) {
  (void)answer;
  for (size_t i = 0; i < row.len; i++)
    note_cell(it, vr_text_of(row.items[2 * i]), row.items[2 * i + 1]);
}

static void write_header(table *it) {
  if (it->is_labelled) vr_buffer_puts(it->out, "run,format,");
  for (size_t i = 0; i < it->columns.count; i++) {
    const column *shown = it->columns.items[i];
    vr_buffer name = {0};
    vr_buffer_add(&name, shown->name);
    if (unit_of(shown)) vr_buffer_printf(&name, " (%s)", unit_of(shown));
    write_text(it->out, vr_buffer_text(&name));
    vr_buffer_puts(it->out, i + 1 < it->columns.count ? "," : LINE_END);
    vr_buffer_free(&name);
  }
}

static void write_row(table *it, const vr_answer *answer, vr_value row) {
  size_t start = it->out->len;
  if (it->is_labelled) {
    write_text(it->out, answer->run);
    vr_buffer_printf(it->out, ",%.*s,", VR_SHOW(answer->format));
  }
  vr_record_index index = {0};
  for (size_t i = 0; i < it->columns.count; i++) {
    const vr_value *cell = vr_record_look_up(&index, row, it->columns.items[i]->name);
    if (i) vr_buffer_putc(it->out, ',');
    if (cell) write_cell(it->out, it->columns.items[i], *cell);
  }
  vr_record_index_free(&index);
  // Readers skip a blank line.
  vr_buffer_puts(it->out, it->out->len == start ? "\"\"" LINE_END : LINE_END);
}

// A list has a row for each item, and any other value is one row. A row that is no record has one column.
static void visit_rows(table *it, const vr_answers *answers,
                       void (*visit)(table *, const vr_answer *, vr_value)) {
  for (const vr_answer *answer = answers->items; answer < answers->items + answers->count; answer++) {
    if (vr_is_absent(answer->value)) continue;
    vr_value rows = answer->value.kind == VR_LIST ? answer->value : vr_list(&answer->value, 1);
    for (size_t i = 0; i < rows.len; i++) {
      vr_value row = rows.items[i], pair[] = {vr_literal("value"), row};
      visit(it, answer, row.kind == VR_RECORD && row.len ? row : vr_record(pair, 1));
    }
  }
}

void vr_write_csv_answers(vr_buffer *out, const vr_results *results) {
  vr_answers answers = vr_answers_of(results->report);
  table it = {.out = out, .is_labelled = !vr_answers_agree(&answers, results->run_count)};
  if (!it.is_labelled && answers.count) answers.count = 1;
  visit_rows(&it, &answers, note_row);
  if (it.columns.count) write_header(&it);
  visit_rows(&it, &answers, write_row);
  vr_map_free(&it.by_name);
  vr_arena_free(&it.arena);
  free(answers.items);
}

void vr_write_csv_error(vr_buffer *out, const vr_results *results) {
  vr_buffer_puts(out, ERROR_HEADER);
  write_text(out, results->error);
  vr_buffer_puts(out, LINE_END);
}

// A table of answers looks like any other CSV file, so it is never taken for a report that may be replaced.
bool vr_is_csv_report(vr_text contents) {
  return vr_text_starts(contents, ERROR_HEADER);
}
