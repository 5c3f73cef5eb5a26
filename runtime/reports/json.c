// The JSON report. docs/reports.md gives its schema, which programs depend on: keys may be added, but never
// renamed or removed.
#include "model/print.h"
#include "runtime/reports/brief.h"
#include "runtime/reports/document.h"
#include "runtime/reports/kinds.h"
#include "runtime/reports/types.h"

#include <math.h>

// Adds an array with an object for each of the items, which `fill` fills in.
#define PUT_EACH(object, key, fill, items, count)     \
  do {                                                \
    cJSON *array = vr_doc_put_array(object, key);     \
    for (size_t i = 0; i < (count); i++)              \
      fill(vr_doc_append_object(array), &(items)[i]); \
  } while (0)

static void put_verdict(cJSON *object, vr_verdict verdict) {
  vr_doc_put_string(object, "verdict", vr_verdict_name(verdict));
}

static void put_format(cJSON *object, vr_format format) {
  vr_doc_put(object, "format", vr_doc_text_or_null(vr_text_from(vr_format_name(format))));
}

static void put_location(cJSON *object, vr_location location) {
  vr_doc_put(object, "file", vr_doc_text(location.file));
  vr_doc_put(object, "line", vr_doc_count(location.line));
}

static cJSON *object_of(vr_value record) {
  return record.kind == VR_RECORD ? vr_doc_value(record) : cJSON_CreateObject();
}

static void put_types(cJSON *object, vr_value record) {
  vr_arena arena = {0};
  vr_doc_put(object, "types", object_of(vr_types_of(&arena, record)));
  vr_arena_free(&arena);
}

static void fill_row(cJSON *row, const vr_example_row *example, vr_value headings) {
  VR_ARRAY(vr_value) pairs = {0};
  for (size_t i = 0; i < vr_item_count(headings) && i < vr_item_count(example->cells); i++) {
    VR_PUSH(pairs, headings.items[i]);
    VR_PUSH(pairs, example->cells.items[i]);
  }
  vr_value cells = vr_record(pairs.items, pairs.count / 2);
  vr_doc_put(row, "file", vr_doc_text(example->file));
  vr_doc_put(row, "record", vr_doc_text(example->record));
  vr_doc_put(row, "cells", vr_doc_value(cells));
  put_types(row, cells);
  const vr_cause *cause = &example->cause;
  vr_doc_put(row, "duration", vr_doc_value(cause->duration));
  vr_doc_put(row, "operators",
             cause->operators.kind == VR_LIST ? vr_doc_value(cause->operators) : cJSON_CreateArray());
  vr_doc_put(row, "module", vr_doc_text_or_null(cause->module));
  vr_doc_put(row, "frame", vr_doc_text_or_null(cause->frame));
  vr_doc_put(row, "step", vr_doc_text_or_null(cause->step));
  vr_doc_put(row, "into_step", vr_doc_value(cause->step.len ? vr_int(cause->into_step) : vr_missing()));
  free(pairs.items);
}

static void fill_bar(cJSON *object, const vr_timeline_bar *bar) {
  vr_doc_put(object, "kind", vr_doc_text(bar->kind));
  vr_doc_put(object, "name", vr_doc_text(bar->name));
  vr_doc_put(object, "lane", vr_doc_text(bar->lane));
  vr_doc_put(object, "start", vr_doc_value(vr_int(bar->start)));
  vr_doc_put(object, "end", vr_doc_value(vr_int(bar->end)));
  vr_doc_put(object, "offender", cJSON_CreateBool(bar->is_offender));
}

static void fill_finding(cJSON *object, const vr_finding *finding) {
  put_verdict(object, finding->verdict);
  put_format(object, finding->format);
  put_location(object, finding->location);
  vr_doc_put(object, "source", vr_doc_text(finding->source));
  vr_doc_put(object, "turn", vr_doc_text_or_null(finding->turn));
  vr_doc_put(object, "more_turns", vr_doc_count(finding->more_turns));
  cJSON *turns = vr_doc_put_array(object, "same_turns");
  for (size_t i = 0; i < finding->same_turns.count; i++)
    vr_doc_append(turns, vr_doc_text(finding->same_turns.items[i]));
  vr_doc_put(object, "summary", vr_doc_text(finding->summary));
  vr_doc_put(object, "message", vr_doc_text_or_null(finding->message));
  vr_doc_put(object, "values", object_of(finding->values));
  put_types(object, finding->values);
  vr_doc_put(object, "offenders", vr_doc_count(finding->offenders));
  cJSON *rows = vr_doc_put_array(object, "rows");
  for (size_t i = 0; i < finding->example_count; i++)
    fill_row(vr_doc_append_object(rows), &finding->examples[i], finding->headings);
  PUT_EACH(object, "timeline", fill_bar, finding->timeline, finding->bar_count);
}

static void fill_check(cJSON *object, const vr_check_counts *check) {
  put_format(object, check->format);
  put_location(object, check->location);
  vr_doc_put(object, "source", vr_doc_text(check->source));
  cJSON *selections = vr_doc_put_array(object, "selections");
  for (size_t i = 0; i < check->selection_count; i++) {
    cJSON *selection = vr_doc_append_object(selections);
    vr_doc_put(selection, "source", vr_doc_text(check->selections[i].source));
    vr_doc_put(selection, "unit", vr_doc_text(check->selections[i].unit));
    vr_doc_put(selection, "looked_at", vr_doc_count(check->selections[i].looked_at));
    vr_doc_put(selection, "kept", vr_doc_count(check->selections[i].kept));
  }
}

static void fill_measure(cJSON *object, const vr_measure *measure) {
  vr_doc_put(object, "name", vr_doc_text(measure->name));
  vr_doc_put(object, "labels", object_of(measure->labels));
  put_format(object, measure->format);
  put_verdict(object, measure->verdict);
  vr_doc_put(object, "value", vr_doc_value(measure->value));
  vr_doc_put(object, "unit", vr_doc_text_or_null(measure->unit));
  const char *better = measure->lower_is_better ? "lower" : "higher";
  vr_doc_put_string(object, "better", measure->has_no_direction ? NULL : better);
  vr_doc_put(object, "tolerance", vr_doc_value(vr_float(measure->tolerance)));
  vr_doc_put(object, "floor", vr_doc_value(vr_float(measure->floor)));
  vr_doc_put(object, "max_noise", vr_doc_value(vr_float(measure->max_noise)));
  vr_doc_put(object, "baseline", vr_doc_value(measure->baseline));
  vr_doc_put(object, "baseline_runs", vr_doc_count(measure->baseline_runs));
  double limit = (double)vr_limit_of(measure);
  vr_doc_put(object, "margin",
             vr_doc_value(measure->baseline_runs > 1 ? vr_float(measure->margin) : vr_missing()));
  vr_doc_put(
      object, "limit",
      vr_doc_value(vr_is_number(measure->baseline) && isfinite(limit) ? vr_float(limit) : vr_missing()));
  vr_doc_put(object, "change", vr_doc_value(vr_change_of(measure)));
  vr_value pairs[] = {vr_string(VR_TEXT_OF("labels")),   measure->labels,
                      vr_string(VR_TEXT_OF("value")),    measure->value,
                      vr_string(VR_TEXT_OF("baseline")), measure->baseline};
  put_types(object, vr_record(pairs, VR_COUNT(pairs) / 2));
}

static cJSON *waiver_of(const vr_outcome *outcome) {
  if (!vr_has_waiver(outcome)) return cJSON_CreateNull();
  cJSON *waiver = cJSON_CreateObject();
  vr_doc_put(waiver, "reason", vr_doc_text(outcome->waiver));
  vr_doc_put(waiver, "until", vr_doc_text_or_null(outcome->waived_until));
  vr_doc_put(waiver, "expired", cJSON_CreateBool(outcome->waiver_expired));
  return waiver;
}

static void fill_rule(cJSON *rule, const vr_outcome *outcome) {
  vr_doc_put(rule, "name", vr_doc_text(outcome->name));
  vr_doc_put(rule, "title", vr_doc_text_or_null(outcome->title));
  vr_doc_put(rule, "run", vr_doc_text(outcome->run));
  vr_doc_put(rule, "tags", outcome->tags.kind == VR_LIST ? vr_doc_value(outcome->tags) : cJSON_CreateArray());
  vr_doc_put_string(rule, "severity", outcome->is_warning ? "warning" : "error");
  put_location(rule, outcome->location);
  put_verdict(rule, outcome->verdict);
  vr_arena arena = {0};
  vr_doc_put(rule, "headline", vr_doc_text_or_null(vr_headline_of(&arena, outcome)));
  vr_arena_free(&arena);
  cJSON *formats = vr_doc_put_array(rule, "formats");
  for (size_t i = 0; i < outcome->format_count; i++) {
    cJSON *format = vr_doc_append_object(formats);
    put_format(format, outcome->formats[i].format);
    put_verdict(format, outcome->formats[i].verdict);
    vr_doc_put(format, "reason", vr_doc_text_or_null(outcome->formats[i].reason));
  }
  PUT_EACH(rule, "findings", fill_finding, outcome->findings, outcome->finding_count);
  PUT_EACH(rule, "checks", fill_check, outcome->checks, outcome->check_count);
  PUT_EACH(rule, "measures", fill_measure, outcome->measures, outcome->measure_count);
  vr_doc_put(rule, "waiver", waiver_of(outcome));
}

static void fill_cell(cJSON *object, const vr_cell *cell) {
  vr_doc_put(object, "name", vr_doc_text(cell->name));
  vr_doc_put(object, "workload", vr_doc_text_or_null(cell->workload));
  vr_doc_put(object, "kept", vr_doc_text_or_null(cell->kept));
  vr_doc_put(object, "repeat", vr_doc_text_or_null(cell->repeat));
  vr_doc_put(object, "notes", vr_doc_text_or_null(cell->notes));
  vr_doc_put(object, "began", vr_doc_value(vr_int(cell->began)));
  vr_doc_put(object, "duration", vr_doc_value(vr_int(cell->duration)));
}

static cJSON *shard_of(const vr_report *report) {
  if (!report->shard_count) return cJSON_CreateNull();
  cJSON *shard = cJSON_CreateObject();
  vr_doc_put(shard, "index", vr_doc_count(report->shard_index));
  vr_doc_put(shard, "count", vr_doc_count(report->shard_count));
  return shard;
}

// A report without a verdict has every key that one with a verdict has.
void vr_write_json(vr_buffer *out, const vr_results *results) {
  bool is_error = results->kind == VR_RESULTS_ERROR;
  const vr_report *report = is_error ? &(vr_report){0} : results->report;
  vr_totals totals = vr_totals_of(report);
  cJSON *document = cJSON_CreateObject();
  vr_doc_put(document, "vrule_report", vr_doc_count(VR_REPORT_SCHEMA));
  vr_doc_put_string(document, "verdict", is_error ? "error" : vr_verdict_name(totals.worst));
  vr_doc_put(document, "exit_code", vr_doc_count(vr_results_exit_code(results)));
  vr_doc_put(document, "error", vr_doc_text_or_null(results->error));
  cJSON *summary = vr_doc_put_object(document, "summary");
  static const vr_verdict order[VR_VERDICT_COUNT] = {VR_VERDICT_PASS, VR_VERDICT_FAIL, VR_VERDICT_UNCHECKED,
                                                     VR_VERDICT_WARN, VR_VERDICT_SKIP, VR_VERDICT_WAIVED};
  for (size_t i = 0; i < VR_COUNT(order); i++)
    vr_doc_put(summary, vr_verdict_name(order[i]), vr_doc_count(totals.counts[order[i]]));
  vr_doc_put(document, "shard", shard_of(report));
  vr_doc_put(document, "suite", vr_doc_text_or_null(report->suite));
  vr_doc_put(document, "params", report->shard_count ? object_of(report->params) : cJSON_CreateNull());
  if (vr_item_count(report->upload)) vr_doc_put(document, "upload", object_of(report->upload));
  vr_doc_put(document, "baseline", vr_doc_text_or_null(report->baseline));
  PUT_EACH(document, "cells", fill_cell, report->cells.items, report->cells.count);
  PUT_EACH(document, "rules", fill_rule, report->outcomes.items, report->outcomes.count);
  vr_doc_finish(out, document);
}

static void fill_answer(cJSON *object, const vr_answer *answer) {
  bool is_absent = vr_is_absent(answer->value);
  vr_buffer reason = {0};
  if (is_absent) vr_print_absence(&reason, answer->value);
  vr_doc_put(object, "run", vr_doc_text_or_null(answer->run));
  vr_doc_put(object, "format", vr_doc_text_or_null(answer->format));
  vr_doc_put_string(object, "type", is_absent ? NULL : vr_kind_name(answer->value.kind));
  vr_doc_put(object, "value", vr_doc_value(answer->value));
  vr_doc_put(object, "reason", vr_doc_text_or_null(vr_buffer_text(&reason)));
  vr_buffer_free(&reason);
}

void vr_write_json_answers(vr_buffer *out, const vr_results *results) {
  cJSON *document = cJSON_CreateObject();
  vr_doc_put(document, "vrule_query", vr_doc_count(VR_REPORT_SCHEMA));
  vr_doc_put(document, "exit_code", vr_doc_count(vr_results_exit_code(results)));
  vr_answers answers = vr_answers_of(results->report);
  PUT_EACH(document, "results", fill_answer, answers.items, answers.count);
  free(answers.items);
  vr_doc_finish(out, document);
}

bool vr_is_json_report(vr_text contents) {
  return vr_text_starts(contents, "{\n  \"vrule_report\":") ||
         vr_text_starts(contents, "{\n  \"vrule_query\":") ||
         vr_text_starts(contents, "{\n  \"vrule_mutation\":");
}
