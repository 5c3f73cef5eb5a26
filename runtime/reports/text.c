// The text report of verdicts, which is the default.
#include "runtime/reports/text.h"

#include "runtime/reports/kinds.h"
#include "runtime/reports/layout.h"
#include "runtime/reports/rows.h"
#include "runtime/reports/turns.h"

enum { CELL_LIMIT = 60, LONE_CELL_LIMIT = 160, SOURCE_LINES = 8, PAGE_WIDTH = 120, LEAST_CELL_LIMIT = 30 };

#define ERROR_MARK "NO VERDICT"
#define SHARD_MARK "shard "

static const struct {
  const char *word, *colour;
} styles[VR_VERDICT_COUNT] = {
    [VR_VERDICT_SKIP] = {"SKIP", "36"},
    [VR_VERDICT_PASS] = {"PASS", "32"},
    [VR_VERDICT_WAIVED] = {"WAIVED", "36"},
    [VR_VERDICT_WARN] = {"WARN", "1;33"},
    [VR_VERDICT_UNCHECKED] = {"UNCHECKED", "1;31"},
    [VR_VERDICT_FAIL] = {"FAIL", "1;31"},
};

typedef uint32_t format_set;

static format_set only(vr_format format) {
  return 1U << (unsigned)format;
}

static format_set formats_with(const vr_outcome *outcome, vr_verdict verdict) {
  format_set set = 0;
  for (size_t i = 0; i < outcome->format_count; i++)
    if (outcome->formats[i].verdict == verdict) set |= only(outcome->formats[i].format);
  return set;
}

static void write_formats(vr_buffer *out, const char *before, format_set set, const char *after) {
  set &= ~only(VR_FORMAT_NONE);
  if (!set) return;
  for (vr_format format = 0; format < VR_FORMAT_COUNT; format++) {
    if (!(set & only(format))) continue;
    vr_buffer_printf(out, "%s%s", before, vr_format_name(format));
    before = ", ";
  }
  vr_buffer_puts(out, after);
}

static void write_heading(vr_buffer *out, const vr_outcome *outcome, vr_verdict verdict, format_set set,
                          bool colour) {
  vr_show_heading(out, styles[verdict].word, colour ? styles[verdict].colour : NULL, outcome->name);
  write_formats(out, " [", set, "]");
  if (outcome->title.len) vr_buffer_puts(out, "  ");
  vr_show_text(out, outcome->title);
  vr_buffer_putc(out, '\n');
}

static void write_source(vr_buffer *out, const vr_finding *finding) {
  vr_text rest = finding->source;
  vr_buffer_puts(out, "  ");
  vr_show_text(out, finding->location.file);
  // The message is all that such a check has to say.
  bool is_only_message = finding->message.len && (vr_text_starts(rest, "expect false else ") ||
                                                  vr_text_starts(rest, "expect false\n"));
  vr_buffer_printf(out, is_only_message ? ":%u\n" : ":%u  ", finding->location.line);
  if (is_only_message) return;
  vr_show_text(out, vr_text_trim(vr_take_line(&rest)));
  vr_buffer_putc(out, '\n');
  for (size_t line = 1; rest.len && line < SOURCE_LINES; line++)
    vr_show_lines(out, 6, vr_text_trim(vr_take_line(&rest)));
  if (rest.len) vr_buffer_puts(out, "      ...\n");
}

static void write_summary(vr_buffer *out, const vr_finding *finding, vr_value values,
                          vr_verdict heading_verdict) {
  bool adds_nothing = finding->message.len && vr_text_is(finding->summary, VR_PLAIN_FAILURE);
  vr_text rest = adds_nothing ? VR_TEXT_OF("") : finding->summary;
  vr_text first = vr_take_line(&rest);
  bool has_values = vr_item_count(values) > 0, differs = finding->verdict != heading_verdict;
  if (!first.len && !has_values && !differs) return;
  vr_buffer_puts(out, "  ");
  if (differs) vr_buffer_puts(out, finding->verdict == VR_VERDICT_FAIL ? "failed" : "unchecked");
  if (differs && (first.len || has_values)) vr_buffer_puts(out, ": ");
  vr_show_text(out, first);
  if (has_values && first.len) vr_buffer_puts(out, " (");
  vr_show_pairs(out, values);
  if (has_values && first.len) vr_buffer_putc(out, ')');
  vr_buffer_puts(out, finding->example_count && !rest.len ? ":\n" : "\n");
  vr_show_lines(out, 2, rest);
}

static void write_labelled(vr_buffer *out, const char *label, vr_text text) {
  if (!text.len) return;
  vr_buffer_puts(out, label);
  vr_show_text(out, text);
  vr_buffer_putc(out, '\n');
}

// The parts of a cause share a line as far as they fit.
static void write_cause(vr_buffer *out, vr_arena *arena, const char *lead, const vr_cause *cause) {
  vr_cause_words words = vr_words_for_cause(arena, cause);
  size_t line = out->len;
  for (size_t i = 0; i < words.count; i++) {
    bool fits = out->len - line + strlen(", ,") + words.parts[i].len <= PAGE_WIDTH;
    if (i) vr_buffer_puts(out, fits ? ", " : ",\n");
    if (i && !fits) line = out->len;
    if (line == out->len) vr_buffer_printf(out, "      %s", i ? "" : lead);
    vr_show_text(out, words.parts[i]);
  }
  if (words.count) vr_buffer_putc(out, '\n');
}

// Lays the rows out with a line for each, after one for the headings.
static vr_text lay_out_examples(vr_arena *arena, const vr_finding *finding, size_t limit, bool with_files) {
  vr_row_table table = vr_row_table_of(arena, finding);
  vr_grid grid = {.columns = table.columns + 1};
  for (size_t i = 0; i < table.columns; i++)
    vr_grid_value(&grid, table.headings[i], VR_PRINT_BRIEF, limit);
  vr_grid_text(&grid, VR_TEXT_OF("where"), VR_UNCUT);
  for (size_t row = 0; row < finding->example_count; row++) {
    const vr_example_row *example = &finding->examples[row];
    for (size_t i = 0; i < table.columns; i++)
      vr_grid_value(&grid, table.cells[row * table.columns + i], VR_PRINT_BRIEF, limit);
    vr_text where = vr_text_format(arena, "%.*s%s%.*s", VR_SHOW(example->file),
                                   example->record.len ? ", " : "", VR_SHOW(example->record));
    vr_grid_text(&grid, with_files ? where : example->record, VR_UNCUT);
  }
  vr_buffer lines = {0};
  vr_grid_finish(&grid, 4, &lines);
  return vr_buffer_finish(&lines, arena);
}

static bool fits_the_page(vr_text lines) {
  while (lines.len)
    if (vr_utf8_length(vr_take_line(&lines)) > PAGE_WIDTH) return false;
  return true;
}

static bool share_a_file(const vr_finding *finding) {
  for (size_t row = 1; row < finding->example_count; row++)
    if (!vr_text_equal(finding->examples[row].file, finding->examples[0].file)) return false;
  return true;
}

// A trace's table that is too wide first names its file only once, and then has its cells cut shorter.
static void write_examples(vr_buffer *out, const vr_finding *finding) {
  vr_arena arena = {0};
  size_t limit = vr_item_count(finding->headings) == 1 ? LONE_CELL_LIMIT : CELL_LIMIT;
  vr_text lines = lay_out_examples(&arena, finding, limit, true);
  bool is_too_wide = finding->format != VR_FORMAT_NONE && !fits_the_page(lines);
  bool with_files = !is_too_wide || !share_a_file(finding);
  for (; is_too_wide && limit >= LEAST_CELL_LIMIT && !fits_the_page(lines); limit -= 2)
    lines = lay_out_examples(&arena, finding, limit, with_files);
  bool has_one_cause = vr_share_a_cause(finding);
  for (size_t line = 0; line <= finding->example_count; line++) {
    vr_buffer_add(out, vr_take_line(&lines));
    vr_buffer_putc(out, '\n');
    if (line && !has_one_cause) write_cause(out, &arena, "", &finding->examples[line - 1].cause);
  }
  if (has_one_cause) write_cause(out, &arena, "each ", &finding->examples[0].cause);
  if (!with_files) write_labelled(out, "    file: ", finding->examples[0].file);
  vr_arena_free(&arena);
  if (finding->offenders > finding->example_count)
    vr_buffer_printf(out, "    ... and %llu more\n",
                     (unsigned long long)(finding->offenders - finding->example_count));
}

static void write_finding(vr_buffer *out, const vr_outcome *outcome, const vr_finding *finding,
                          vr_verdict heading_verdict) {
  vr_arena arena = {0};
  write_labelled(out, "  for ", finding->turn);
  vr_show_lines(out, 2, finding->message);
  write_summary(out, finding, vr_values_to_show(&arena, finding), heading_verdict);
  if (finding->example_count) write_examples(out, finding);
  vr_show_lines(out, 2, vr_describe_more_turns(&arena, outcome, finding));
  vr_arena_free(&arena);
}

static void write_left_out(vr_buffer *out, const vr_finding *finding) {
  write_source(out, finding);
  vr_buffer_puts(out, "  left out");
  write_formats(out, " for ", only(finding->format), "");
  if (finding->summary.len) vr_buffer_puts(out, ": ");
  vr_show_text(out, finding->summary);
  vr_buffer_putc(out, '\n');
}

static bool is_broken_in(const vr_finding *finding, vr_format format) {
  return finding->verdict != VR_VERDICT_SKIP &&
         (finding->format == format || finding->format == VR_FORMAT_NONE);
}

// A check in a loop has a finding for each turn. They go together, under one copy of its source.
static void write_findings(vr_buffer *out, const vr_outcome *outcome, const vr_format_verdict *in) {
  VR_ARRAY(const vr_finding *) left = {0};
  for (size_t i = 0; i < outcome->finding_count; i++)
    if (is_broken_in(&outcome->findings[i], in->format) &&
        !vr_is_repeated_turn(outcome, &outcome->findings[i]))
      VR_PUSH(left, &outcome->findings[i]);
  while (left.count) {
    const vr_finding *first = left.items[0];
    write_source(out, first);
    size_t kept = 0;
    for (size_t i = 0; i < left.count; i++) {
      if (vr_is_same_check(first, left.items[i]))
        write_finding(out, outcome, left.items[i], in->verdict);
      else
        left.items[kept++] = left.items[i];
    }
    left.count = kept;
  }
  free((void *)left.items);
}

// A rule that does not hold gets a heading for each format in which it does not.
static void write_not_passed(vr_buffer *out, const vr_outcome *outcome, bool colour) {
  for (size_t i = 0; i < outcome->format_count; i++) {
    const vr_format_verdict *in = &outcome->formats[i];
    if (in->verdict <= VR_VERDICT_PASS) continue;
    write_heading(out, outcome, in->verdict, only(in->format), colour);
    vr_show_lines(out, 2, in->reason);
    write_findings(out, outcome, in);
  }
  write_formats(out, "  it passes in ", formats_with(outcome, VR_VERDICT_PASS), "\n");
}

// Prints each distinct reason for a skip once. It names the formats unless the reason covers the whole rule.
static void write_skips(vr_buffer *out, const vr_outcome *outcome) {
  format_set skipped = formats_with(outcome, VR_VERDICT_SKIP), written = 0;
  for (size_t i = 0; i < outcome->format_count; i++) {
    const vr_format_verdict *in = &outcome->formats[i];
    if (!(skipped & ~written & only(in->format)) || !in->reason.len) continue;
    format_set same = 0;
    for (size_t j = i; j < outcome->format_count; j++)
      if (vr_text_equal(outcome->formats[j].reason, in->reason))
        same |= skipped & only(outcome->formats[j].format);
    written |= same;
    vr_buffer_puts(out, "  ");
    if (outcome->verdict != VR_VERDICT_SKIP || same != skipped)
      write_formats(out, "skipped for ", same, ": ");
    vr_show_rest_of_line(out, 2, in->reason);
  }
}

static void write_waiver(vr_buffer *out, const vr_outcome *outcome) {
  if (!vr_has_waiver(outcome) || outcome->verdict == VR_VERDICT_SKIP) return;
  bool is_unneeded = vr_waiver_is_unneeded(outcome);
  if (is_unneeded)
    vr_buffer_puts(out, "  passes now, so remove the waiver");
  else
    vr_buffer_puts(out, outcome->waiver_expired ? "  the waiver has expired; it held" : "  waived");
  if (outcome->waived_until.len && !is_unneeded) {
    vr_buffer_puts(out, " until ");
    vr_show_text(out, outcome->waived_until);
  }
  if (outcome->waiver.len) vr_buffer_puts(out, ": ");
  vr_show_rest_of_line(out, 4, outcome->waiver);
}

void vr_show_outcome(vr_buffer *out, const vr_outcome *outcome, bool colour) {
  if (outcome->verdict > VR_VERDICT_PASS)
    write_not_passed(out, outcome, colour);
  else
    write_heading(out, outcome, outcome->verdict, formats_with(outcome, outcome->verdict), colour);
  vr_show_measures(out, outcome);
  write_skips(out, outcome);
  for (size_t i = 0; i < outcome->finding_count; i++)
    if (outcome->findings[i].verdict == VR_VERDICT_SKIP) write_left_out(out, &outcome->findings[i]);
  write_waiver(out, outcome);
}

static void write_selection(vr_buffer *out, const vr_check_counts *check,
                            const vr_selection_count *selection) {
  vr_buffer_printf(out, "    looked at %llu ", (unsigned long long)selection->looked_at);
  vr_show_text(out, selection->unit);
  write_formats(out, " in ", only(check->format), "");
  vr_buffer_printf(out, ", kept %llu", (unsigned long long)selection->kept);
  if (check->selection_count > 1) {
    vr_buffer_puts(out, ": ");
    vr_show_text(out, selection->source);
  }
  vr_buffer_putc(out, '\n');
}

static void write_counts(vr_buffer *out, const vr_outcome *outcome) {
  for (size_t i = 0; i < outcome->check_count; i++) {
    const vr_check_counts *check = &outcome->checks[i];
    write_source(out, &(vr_finding){.location = check->location, .source = check->source});
    if (check->selection_count == 0) vr_buffer_puts(out, "    reads no rows itself\n");
    for (size_t at = 0; at < check->selection_count; at++)
      write_selection(out, check, &check->selections[at]);
  }
}

void vr_show_cell(vr_buffer *out, const vr_cell *cell, vr_verdict worst) {
  if (!cell) return;
  for (vr_text notes = cell->notes; notes.len;)
    write_labelled(out, "note: ", vr_take_line(&notes));
  write_labelled(out, "kept: ", cell->kept);
  if (worst >= VR_VERDICT_UNCHECKED) write_labelled(out, "repeat: ", cell->repeat);
}

static void show_totals(vr_buffer *out, const vr_report *report) {
  if (report->shard_count)
    vr_buffer_printf(out, SHARD_MARK "%u of %u\n", report->shard_index, report->shard_count);
  vr_totals totals = vr_totals_of(report);
  size_t warned = totals.counts[VR_VERDICT_WARN], waived = totals.counts[VR_VERDICT_WAIVED];
  if (warned) vr_buffer_printf(out, "%zu warned%s", warned, waived ? ", " : "\n");
  if (waived) vr_buffer_printf(out, "%zu waived\n", waived);
  vr_buffer_printf(out, "%zu passed, %zu failed", totals.counts[VR_VERDICT_PASS],
                   totals.counts[VR_VERDICT_FAIL] + totals.counts[VR_VERDICT_UNCHECKED]);
  if (totals.counts[VR_VERDICT_SKIP]) vr_buffer_printf(out, ", %zu skipped", totals.counts[VR_VERDICT_SKIP]);
  vr_buffer_putc(out, '\n');
}

void vr_write_text_verdicts(vr_buffer *out, const vr_results *results) {
  const vr_report *report = results->report;
  for (size_t at = 0; at < report->outcomes.count;) {
    size_t end = vr_run_end(report, at);
    vr_text run = report->outcomes.items[at].run;
    if (results->run_count > 1 || report->cells.count) vr_show_run_heading(out, run);
    vr_verdict worst = vr_totals_between(report, at, end).worst;
    for (; at < end; at++) {
      vr_show_outcome(out, &report->outcomes.items[at], results->colour);
      if (results->is_verbose) write_counts(out, &report->outcomes.items[at]);
    }
    vr_show_cell(out, vr_cell_named(report, run), worst);
  }
  show_totals(out, report);
}

void vr_write_text_error(vr_buffer *out, const vr_results *results) {
  vr_buffer_puts(out, ERROR_MARK "\n");
  vr_show_lines(out, 2, results->error);
}

bool vr_is_text_report(vr_text contents) {
  if (vr_text_starts(contents, ERROR_MARK "\n") || vr_is_text_diff(contents)) return true;
  // Any log might begin with a verdict's word, so the totals must end it too.
  vr_text first = vr_take_line(&contents), last = first;
  while (contents.len)
    last = vr_take_line(&contents);
  if (vr_text_contains(last, " missed, score "))
    return vr_text_starts(first, "CAUGHT ") || vr_text_starts(first, "MISSED ");
  if (!vr_text_contains(last, " passed, ") || !vr_text_contains(last, " failed")) return false;
  for (vr_verdict verdict = 0; verdict < VR_VERDICT_COUNT; verdict++)
    if (vr_text_starts(first, styles[verdict].word)) return true;
  return vr_text_starts(first, VR_RUN_MARK) || vr_text_starts(first, SHARD_MARK);
}
