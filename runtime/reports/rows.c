// Puts example rows and their causes into words, for all the reports that people read.
#include "runtime/reports/rows.h"

#include <ctype.h>

#include "runtime/reports/layout.h"

enum { LONGEST_CHAIN = 100, LONGEST_CELL = 160, LONGEST_REPEAT = 40 };

static vr_value cell_at(const vr_example_row *row, size_t column) {
  return column < vr_item_count(row->cells) ? row->cells.items[column] : vr_missing();
}

static bool has_heading(const vr_finding *finding, const char *heading) {
  for (size_t i = 0; i < vr_item_count(finding->headings); i++)
    if (vr_text_is(vr_text_of(finding->headings.items[i]), heading)) return true;
  return false;
}

// Such as "+14.8 ms into step 6". The time is only for finding the place, so three digits are enough.
static vr_text time_in_step(vr_arena *arena, const vr_cause *cause) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  double time = cause->into_step < 0 ? -(double)cause->into_step : (double)cause->into_step;
  size_t unit = 0;
  for (; unit + 1 < VR_COUNT(units) && time >= 999.5; unit++)
    time /= 1000;
  bool is_before = cause->into_step < 0;
  return vr_text_format(arena, time < 999.5 ? "%s%.3g %s %s %.*s" : "%s%.0f %s %s %.*s", is_before ? "" : "+",
                        time, units[unit], is_before ? "before" : "into", VR_SHOW(cause->step));
}

// A profiler's clock tells a reader little, so the time in the step takes its place, unless the check is
// about the clock.
static bool is_about_the_clock(const vr_finding *finding) {
  for (size_t i = 0; i < vr_item_count(finding->headings); i++) {
    vr_text heading = vr_text_of(finding->headings.items[i]);
    if (vr_text_ends(heading, "end") || vr_text_ends(heading, ".start")) return true;
  }
  return vr_text_contains(finding->source, "start");
}

typedef VR_ARRAY(vr_value) value_list;

typedef struct {
  bool has_steps, has_durations, keeps_start;
} time_columns;

// Adds the cells of the row, or with NULL the headings.
static void add_times(vr_arena *arena, value_list *out, time_columns times, const vr_example_row *row,
                      vr_value start) {
  vr_value in_step = row && row->cause.step.len ? vr_string(time_in_step(arena, &row->cause)) : start;
  if (times.keeps_start) VR_APPEND(arena, *out, start);
  if (times.has_steps) VR_APPEND(arena, *out, row ? in_step : vr_string(VR_TEXT_OF("when")));
  if (times.has_durations)
    VR_APPEND(arena, *out, row ? row->cause.duration : vr_string(VR_TEXT_OF("duration")));
}

vr_row_table vr_row_table_of(vr_arena *arena, const vr_finding *finding) {
  time_columns times = {0};
  for (size_t row = 0; row < finding->example_count; row++) {
    times.has_steps |= finding->examples[row].cause.step.len > 0;
    times.has_durations |= !vr_is_absent(finding->examples[row].cause.duration);
  }
  times.has_durations &= !has_heading(finding, "duration");
  times.keeps_start = !times.has_steps || is_about_the_clock(finding);
  value_list all = {0};
  for (size_t line = 0; line <= finding->example_count; line++) {
    const vr_example_row *row = line ? &finding->examples[line - 1] : NULL;
    for (size_t i = 0; i < vr_item_count(finding->headings); i++) {
      vr_value heading = finding->headings.items[i], cell = row ? cell_at(row, i) : heading;
      if (vr_text_is(vr_text_of(heading), "start"))
        add_times(arena, &all, times, row, cell);
      else
        VR_APPEND(arena, all, cell);
    }
  }
  size_t columns = all.count / (finding->example_count + 1);
  return (vr_row_table){columns, all.items, columns ? all.items + columns : NULL};
}

// An engineer knows the outermost operator, which is the one in the source, and the innermost says what it
// came to. So a long chain loses its middle.
static vr_text chain_of(vr_arena *arena, vr_value operators) {
  size_t count = operators.len, length = 0;
  for (size_t i = 0; i < count; i++)
    length += operators.items[i].len + strlen(" > ");
  vr_buffer chain = {0};
  for (size_t i = 0; i < count; i++) {
    bool is_dropped = length > LONGEST_CHAIN && i > 0 && i + 1 < count;
    if (is_dropped && i > 1) continue;
    vr_buffer_puts(&chain, i ? " > " : "in ");
    vr_buffer_add(&chain, is_dropped ? VR_TEXT_OF("...") : vr_text_of(operators.items[i]));
  }
  return vr_buffer_finish(&chain, arena);
}

vr_cause_words vr_words_for_cause(vr_arena *arena, const vr_cause *cause) {
  vr_cause_words words = {0};
  if (vr_item_count(cause->operators)) words.parts[words.count++] = chain_of(arena, cause->operators);
  if (cause->module.len)
    words.parts[words.count++] = vr_text_format(arena, "module %.*s", VR_SHOW(cause->module));
  if (cause->frame.len)
    words.parts[words.count++] = vr_text_format(arena, "from %.*s", VR_SHOW(cause->frame));
  return words;
}

bool vr_share_a_cause(const vr_finding *finding) {
  for (size_t row = 1; row < finding->example_count; row++)
    if (!vr_is_same_cause(&finding->examples[0].cause, &finding->examples[row].cause)) return false;
  return finding->example_count > 1;
}

static void add_cell(vr_buffer *out, vr_value cell) {
  if (cell.kind != VR_TEXT || !cell.len) {
    vr_print(out, cell, VR_PRINT_BRIEF);
    return;
  }
  bool is_cut = cell.len > LONGEST_CELL;
  vr_text text = vr_text_of(cell);
  if (is_cut) text.len = vr_utf8_valid_prefix(vr_text_slice(text, 0, LONGEST_CELL));
  vr_buffer_add(out, text);
  if (is_cut) vr_buffer_puts(out, "...");
}

// Uses the words up, so that they are added only once.
static void add_cause(vr_buffer *line, const char *separator, vr_cause_words *cause) {
  for (size_t i = 0; i < cause->count; i++)
    vr_buffer_printf(line, "%s%.*s", i ? ", " : separator, VR_SHOW(cause->parts[i]));
  cause->count = 0;
}

// Such as "cudaFree in aten::empty, +2 ms into step 6, duration = 5 us". A thread or a stream explains
// nothing, unless the check is about it.
vr_text vr_describe_first_row(vr_arena *arena, const vr_finding *finding) {
  vr_row_table table = vr_row_table_of(arena, finding);
  vr_cause_words cause = vr_words_for_cause(arena, &finding->examples[0].cause);
  vr_buffer line = {0};
  for (size_t i = 0; i < table.columns; i++) {
    vr_text heading = vr_text_of(table.headings[i]);
    bool is_place = vr_text_is(heading, "tid") || vr_text_is(heading, "stream");
    if (is_place && vr_text_find(finding->source, heading) == SIZE_MAX) continue;
    bool speaks_for_itself =
        vr_text_is(heading, "name") || vr_text_is(heading, "text") || vr_text_is(heading, "when");
    if (line.len) vr_buffer_puts(&line, ", ");
    if (!speaks_for_itself) vr_buffer_printf(&line, "%.*s = ", VR_SHOW(heading));
    add_cell(&line, table.cells[i]);
    if (vr_text_is(heading, "name")) add_cause(&line, " ", &cause);
  }
  add_cause(&line, ", ", &cause);
  if (line.len && finding->offenders > 1)
    vr_buffer_printf(&line, " (and %llu more)", (unsigned long long)finding->offenders - 1);
  return vr_buffer_finish(&line, arena);
}

static bool is_part_of_name(char letter) {
  return isalnum((unsigned char)letter) || letter == '_';
}

// The words of the check's message do not count.
static bool mentions(vr_text source, vr_text name) {
  size_t message = vr_text_find(source, VR_TEXT_OF("else \""));
  if (message != SIZE_MAX) source.len = message;
  for (size_t at = 0, end = name.len; end <= source.len; at++, end++)
    if (vr_text_equal(vr_text_slice(source, at, end), name) && !(at && is_part_of_name(source.ptr[at - 1])) &&
        !(end < source.len && is_part_of_name(source.ptr[end])))
      return true;
  return false;
}

vr_value vr_values_to_show(vr_arena *arena, const vr_finding *finding) {
  value_list pairs = {0};
  for (size_t i = 0; i < vr_item_count(finding->values); i += 2) {
    bool is_pattern = finding->values.items[i + 1].kind == VR_REGEX;
    if (is_pattern && !mentions(finding->source, vr_text_of(finding->values.items[i]))) continue;
    vr_text printed = vr_printed(arena, finding->values.items[i + 1], VR_PRINT_BRIEF);
    if (printed.len > LONGEST_REPEAT && vr_text_find(finding->summary, printed) != SIZE_MAX) continue;
    VR_APPEND(arena, pairs, finding->values.items[i]);
    VR_APPEND(arena, pairs, finding->values.items[i + 1]);
  }
  return vr_record(pairs.items, pairs.count / 2);
}
