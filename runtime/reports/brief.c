// Takes an outcome's headline and location from its worst finding.
#include "runtime/reports/brief.h"

#include "base/paths.h"
#include "runtime/reports/layout.h"
#include "runtime/reports/rows.h"
#include "runtime/reports/text.h"

static const vr_finding *worst_finding(const vr_outcome *outcome) {
  const vr_finding *worst = NULL;
  for (size_t i = 0; i < outcome->finding_count; i++)
    if (!worst || outcome->findings[i].verdict > worst->verdict) worst = &outcome->findings[i];
  return worst;
}

// The rule's own message, and then the first offender. A check with neither has its summary and values.
static vr_text cause_of(vr_arena *arena, const vr_finding *finding) {
  vr_text message = finding->message, summary = finding->summary.len ? finding->summary : finding->source;
  vr_text row = finding->example_count ? vr_describe_first_row(arena, finding) : VR_TEXT_OF("");
  vr_value values = vr_values_to_show(arena, finding);
  vr_buffer line = {0};
  if (message.len || !row.len) vr_buffer_add(&line, vr_take_line(message.len ? &message : &summary));
  if (line.len && row.len) vr_buffer_puts(&line, ": ");
  vr_buffer_add(&line, row);
  if (!finding->message.len && !row.len && finding->verdict == VR_VERDICT_FAIL && vr_item_count(values)) {
    vr_buffer_puts(&line, " (");
    vr_show_pairs(&line, values);
    vr_buffer_putc(&line, ')');
  }
  return vr_buffer_finish(&line, arena);
}

static vr_text reason_of(vr_arena *arena, const vr_outcome *outcome, const vr_finding *finding) {
  if (outcome->verdict == VR_VERDICT_PASS) return VR_TEXT_OF("");
  if (outcome->verdict == VR_VERDICT_WAIVED) return outcome->waiver;
  for (size_t i = 0; i < outcome->format_count; i++)
    if (outcome->formats[i].verdict == outcome->verdict && outcome->formats[i].reason.len)
      return outcome->formats[i].reason;
  return finding ? cause_of(arena, finding) : outcome->title;
}

static vr_text without_last_break(vr_arena *arena, vr_buffer *lines) {
  if (lines->len) lines->len--;
  return vr_buffer_finish(lines, arena);
}

// Rules that were given inline or are built in have names such as `<inline>` and `std/kernels`.
static bool is_in_a_file(vr_location location) {
  vr_text file = location.file;
  if (vr_text_starts(file, "std/")) return vr_named_as_source(file);
  return file.len && !(vr_text_starts(file, "<") && vr_text_ends(file, ">"));
}

vr_text vr_headline_of(vr_arena *arena, const vr_outcome *outcome) {
  vr_text reason = reason_of(arena, outcome, worst_finding(outcome));
  return vr_take_line(&reason);
}

vr_brief vr_brief_of(vr_arena *arena, const vr_report *report, const vr_outcome *outcome) {
  const vr_finding *finding = worst_finding(outcome);
  bool is_broken = outcome->verdict > VR_VERDICT_PASS;
  vr_buffer details = {0};
  vr_show_outcome(&details, outcome, false);
  if (is_broken) vr_show_cell(&details, vr_cell_named(report, outcome->run), outcome->verdict);
  bool has_check =
      is_broken && finding && finding->verdict != VR_VERDICT_SKIP && is_in_a_file(finding->location);
  vr_location location = has_check ? finding->location : outcome->location;
  return (vr_brief){.headline = vr_headline_of(arena, outcome),
                    .location = is_in_a_file(location) ? location : (vr_location){.line = 0},
                    .details = without_last_break(arena, &details)};
}

vr_text vr_headline_and_details(vr_arena *arena, const vr_outcome *outcome, const vr_brief *brief) {
  vr_buffer lines = {0};
  if (outcome->verdict > VR_VERDICT_WAIVED) vr_show_lines(&lines, 0, brief->headline);
  vr_buffer_add(&lines, brief->details);
  return vr_buffer_finish(&lines, arena);
}

vr_text vr_error_details(vr_arena *arena, const vr_results *results) {
  vr_buffer details = {0};
  vr_show_lines(&details, 0, results->error);
  return without_last_break(arena, &details);
}
