// The reports of a mutation. docs/mutate.md gives the JSON's schema: keys may be added, but never renamed or
// removed.
#include "authoring/mutate/reports.h"

#include "runtime/reports/document.h"
#include "runtime/reports/layout.h"

enum { SCHEMA = 1 };

static void show_caught(vr_buffer *out, const vr_fault *fault, bool colour) {
  vr_show_heading(out, "CAUGHT", colour ? "32" : NULL, fault->description);
  for (size_t i = 0; i < fault->caught_by.count; i++) {
    vr_buffer_puts(out, i ? ", " : "  by ");
    vr_show_text(out, fault->caught_by.items[i]);
  }
  vr_buffer_putc(out, '\n');
}

// A rule is shown once, and only source is indented by four, so that all of them can be pasted at once.
static void show_missed(vr_buffer *out, const vr_mutation *mutation, const vr_fault *fault, bool colour) {
  vr_show_heading(out, "MISSED", colour ? "1;31" : NULL, fault->description);
  vr_buffer_putc(out, '\n');
  const vr_fault *first = mutation->faults.items;
  while (!vr_text_equal(first->suggestion_name, fault->suggestion_name))
    first++;
  if (!fault->suggestion.len)
    vr_buffer_puts(out, "    # no simple rule tells it from the sound run\n");
  else if (first != fault)
    vr_buffer_printf(out, "    # %s, above, catches it\n", fault->suggestion_name.ptr);
  else
    vr_show_lines(out, 4, fault->suggestion);
}

static void show_never_failed(vr_buffer *out, const vr_tracked_check *check, size_t *last_rule, bool colour) {
  if (*last_rule != check->rule_index) {
    vr_show_heading(out, "NEVER FAILED", colour ? "1;33" : NULL, check->rule);
    vr_buffer_putc(out, '\n');
  }
  *last_rule = check->rule_index;
  vr_buffer_puts(out, "  ");
  vr_show_text(out, check->location.file);
  vr_buffer_printf(out, ":%u  ", check->location.line);
  vr_text rest = check->source;
  vr_show_text(out, vr_take_line(&rest));
  vr_buffer_puts(out, rest.len ? " ...\n" : "\n");
  if (check->note) vr_buffer_printf(out, "  %s\n", check->note);
}

// The percentage is rounded down, so that 100% means all.
static void show_score(vr_buffer *out, const vr_mutation *mutation) {
  size_t planted = mutation->faults.count;
  if (planted < mutation->possible)
    vr_buffer_printf(out, "seed %llu chose %zu of %zu possible faults\n", (unsigned long long)mutation->seed,
                     planted, mutation->possible);
  vr_buffer_printf(out, "%zu caught, %zu missed, score %zu%%", mutation->caught, planted - mutation->caught,
                   100 * mutation->caught / planted);
  if (mutation->min_score < 1) vr_buffer_printf(out, ", needs %g%%", 100 * mutation->min_score);
  vr_buffer_putc(out, '\n');
}

static void write_text(vr_buffer *out, const vr_results *results) {
  const vr_mutation *mutation = results->details;
  const vr_fault *faults = mutation->faults.items;
  for (size_t i = 0; i < mutation->faults.count; i++)
    if (faults[i].caught_by.count) show_caught(out, &faults[i], results->colour);
  for (size_t i = 0; i < mutation->faults.count; i++)
    if (!faults[i].caught_by.count) show_missed(out, mutation, &faults[i], results->colour);
  for (size_t i = 0, last_rule = SIZE_MAX; i < mutation->checks.count; i++)
    if (!mutation->checks.items[i].has_failed)
      show_never_failed(out, &mutation->checks.items[i], &last_rule, results->colour);
  for (vr_fault_kind kind = 0; kind < VR_FAULT_KIND_COUNT; kind++) {
    if (!mutation->not_applicable[kind]) continue;
    vr_show_heading(out, "NOT APPLICABLE", results->colour ? "36" : NULL,
                    vr_text_from(vr_fault_kind_name(kind)));
    vr_buffer_printf(out, "  %s\n", mutation->not_applicable[kind]);
  }
  show_score(out, mutation);
}

static void fill_fault(cJSON *object, const vr_fault *fault) {
  const vr_surveyed_operation *operation = fault->operation;
  const vr_instance *at = fault->at[fault->format];
  vr_doc_put_string(object, "kind", vr_fault_kind_name(fault->kind));
  vr_doc_put(object, "description", vr_doc_text(fault->description));
  vr_doc_put_string(object, "table", operation ? vr_table_about(operation->table)->name : NULL);
  vr_doc_put(object, "name", operation ? vr_doc_text(operation->name) : cJSON_CreateNull());
  vr_doc_put_string(object, "field", fault->kind == VR_FAULT_CHANGE ? vr_field_name(fault->field) : NULL);
  vr_doc_put(object, "argument", vr_doc_text_or_null(fault->key));
  vr_doc_put(object, "start", vr_doc_value(at ? vr_int(at->start) : vr_missing()));
  vr_doc_put(object, "rank",
             vr_doc_value(fault->kind == VR_FAULT_LOSE_RANK ? vr_int(fault->rank) : vr_missing()));
  cJSON *rules = vr_doc_put_array(object, "caught_by");
  for (size_t i = 0; i < fault->caught_by.count; i++)
    vr_doc_append(rules, vr_doc_text(fault->caught_by.items[i]));
  vr_doc_put(object, "suggestion", vr_doc_text_or_null(fault->suggestion));
}

static void fill_check(cJSON *object, const vr_tracked_check *check) {
  vr_doc_put(object, "rule", vr_doc_text(check->rule));
  vr_doc_put(object, "file", vr_doc_text(check->location.file));
  vr_doc_put(object, "line", vr_doc_count(check->location.line));
  vr_doc_put(object, "source", vr_doc_text(check->source));
  vr_doc_put_string(object, "note", check->note);
}

static void put_lists(cJSON *document, const vr_mutation *mutation) {
  cJSON *list = vr_doc_put_array(document, "faults");
  for (size_t i = 0; i < mutation->faults.count; i++)
    fill_fault(vr_doc_append_object(list), &mutation->faults.items[i]);
  list = vr_doc_put_array(document, "never_failed");
  for (size_t i = 0; i < mutation->checks.count; i++)
    if (!mutation->checks.items[i].has_failed)
      fill_check(vr_doc_append_object(list), &mutation->checks.items[i]);
  list = vr_doc_put_array(document, "not_applicable");
  for (vr_fault_kind kind = 0; kind < VR_FAULT_KIND_COUNT; kind++) {
    if (!mutation->not_applicable[kind]) continue;
    cJSON *object = vr_doc_append_object(list);
    vr_doc_put_string(object, "kind", vr_fault_kind_name(kind));
    vr_doc_put_string(object, "reason", mutation->not_applicable[kind]);
  }
}

static void write_json(vr_buffer *out, const vr_results *results) {
  const vr_mutation *mutation = results->details;
  size_t planted = mutation->faults.count;
  bool passes = vr_mutation_passes(mutation);
  cJSON *document = cJSON_CreateObject();
  vr_doc_put(document, "vrule_mutation", vr_doc_count(SCHEMA));
  vr_doc_put_string(document, "verdict", passes ? "pass" : "fail");
  vr_doc_put(document, "exit_code", vr_doc_count(passes ? VR_EXIT_OK : VR_EXIT_FAILED));
  vr_doc_put_string(document, "run", mutation->run.name);
  vr_doc_put(document, "seed", vr_doc_count(mutation->seed));
  vr_doc_put(document, "score", vr_doc_value(vr_float((double)mutation->caught / (double)planted)));
  vr_doc_put(document, "min_score", vr_doc_value(vr_float(mutation->min_score)));
  cJSON *summary = vr_doc_put_object(document, "summary");
  vr_doc_put(summary, "possible", vr_doc_count(mutation->possible));
  vr_doc_put(summary, "planted", vr_doc_count(planted));
  vr_doc_put(summary, "caught", vr_doc_count(mutation->caught));
  vr_doc_put(summary, "missed", vr_doc_count(planted - mutation->caught));
  put_lists(document, mutation);
  vr_doc_finish(out, document);
}

static void add_case(vr_report *report, vr_text run, vr_text name, vr_verdict verdict, vr_text why) {
  VR_PUSH(report->outcomes, (vr_outcome){.run = run,
                                         .name = name,
                                         .verdict = verdict,
                                         .formats = {{.verdict = verdict, .reason = why}},
                                         .format_count = 1});
}

// Each fault is a test case. One that --min-score excuses is a warning, so the report agrees with the exit
// code.
static void write_junit(vr_buffer *out, const vr_results *results) {
  const vr_mutation *mutation = results->details;
  vr_text run = vr_text_from(mutation->run.name);
  vr_verdict missed = vr_mutation_passes(mutation) ? VR_VERDICT_WARN : VR_VERDICT_FAIL;
  vr_report report = {0};
  for (size_t i = 0; i < mutation->faults.count; i++) {
    const vr_fault *fault = &mutation->faults.items[i];
    if (fault->caught_by.count)
      add_case(&report, run, fault->description, VR_VERDICT_PASS, (vr_text){0});
    else
      add_case(&report, run, fault->description, missed,
               vr_text_format(&report.arena, "no rule caught it\n%.*s", VR_SHOW(fault->suggestion)));
  }
  for (vr_fault_kind kind = 0; kind < VR_FAULT_KIND_COUNT; kind++)
    if (mutation->not_applicable[kind])
      add_case(&report, run, vr_text_from(vr_fault_kind_name(kind)), VR_VERDICT_SKIP,
               vr_text_from(mutation->not_applicable[kind]));
  vr_write_junit_verdicts(out, &(vr_results){.report = &report, .run_count = 1});
  vr_report_free(&report);
}

static const vr_report_kind *own_kind(const vr_report_kind *usual) {
  static const vr_report_kind kinds[] = {
      {.name = "text", .write = {write_text, NULL, vr_write_text_error}, .is_for_people = true},
      {.name = "json", .write = {write_json, NULL, vr_write_json}},
      {.name = "junit", .write = {write_junit, NULL, vr_write_junit_error}},
  };
  for (size_t i = 0; i < VR_COUNT(kinds); i++)
    if (strcmp(kinds[i].name, usual->name) == 0) return &kinds[i];
  return NULL;
}

bool vr_mutation_suits(const vr_outputs *outputs, vr_error *error) {
  for (size_t i = 0; i < outputs->list.count; i++)
    if (!own_kind(outputs->list.items[i].kind))
      return VR_FAIL(error, "--report %s cannot show planted faults; use text, json or junit",
                     outputs->list.items[i].kind->name);
  return true;
}

bool vr_mutation_write(const vr_mutation *mutation, vr_outputs *outputs, vr_error *error) {
  for (size_t i = 0; i < outputs->list.count; i++)
    outputs->list.items[i].kind = own_kind(outputs->list.items[i].kind);
  return vr_outputs_write(outputs, &(vr_results){.kind = VR_RESULTS_VERDICTS, .details = mutation}, error);
}
