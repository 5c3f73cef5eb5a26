// Writes what --list found, as text for people or as JSON for test runners.
#include "cli/vrun/invocation.h"
#include "runtime/reports/describe.h"
#include "runtime/reports/document.h"
#include "runtime/reports/types.h"

typedef struct {
  vr_invocation *call;
  const vr_suite_selection *selection;
  const vr_suite *suite;
} listing;

static cJSON *masked_text(vr_invocation *call, vr_text text) {
  return vr_doc_text(vr_masked(&call->secrets, &call->arena, text));
}

static cJSON *pack_text(vr_invocation *call, uint32_t constant) {
  return masked_text(call, vr_pack_text(call->job.pack, constant));
}

// Appends the items of a constant list of tags that are not in the array yet.
static void add_tags(vr_invocation *call, cJSON *array, uint32_t constant) {
  vr_value tags = call->job.pack->constants.items[constant];
  for (size_t i = 0; i < vr_item_count(tags); i++) {
    cJSON *tag = masked_text(call, vr_text_of(tags.items[i]));
    const cJSON *same = array->child;
    while (same && !cJSON_Compare(same, tag, true))
      same = same->next;
    if (same)
      cJSON_Delete(tag);
    else
      vr_doc_append(array, tag);
  }
}

static cJSON *append_entry(vr_invocation *call, cJSON *array, vr_text name, vr_place place) {
  cJSON *entry = vr_doc_append_object(array);
  vr_location location = vr_location_of(call->job.pack, &call->arena, place);
  vr_doc_put(entry, "name", masked_text(call, name));
  vr_doc_put(entry, "file", masked_text(call, location.file));
  vr_doc_put(entry, "line", vr_doc_count(location.line));
  return entry;
}

// A cell has every tag by which --tag would select it, so it has those of its rules too.
static void add_cells(const listing *list, cJSON *cells) {
  vr_invocation *call = list->call;
  const vr_pack *pack = call->job.pack;
  for (size_t i = 0; i < list->suite->cells.count; i++) {
    const vr_planned_cell *cell = &list->suite->cells.items[i];
    const vr_workload *workload = &pack->workloads.items[cell->workload];
    cJSON *entry = append_entry(call, cells, vr_cell_name(list->suite, cell, &call->arena), workload->place);
    vr_doc_put(entry, "workload", pack_text(call, workload->name));
    cJSON *tags = vr_doc_put_array(entry, "tags");
    add_tags(call, tags, workload->tags);
    for (size_t rule = 0; rule < pack->rules.count; rule++)
      if (list->selection->rules_of[cell->workload][rule]) add_tags(call, tags, pack->rules.items[rule].tags);
  }
}

static void add_workloads(const listing *list, cJSON *workloads) {
  const vr_pack *pack = list->call->job.pack;
  for (size_t i = 0; i < pack->workloads.count; i++) {
    const vr_workload *workload = &pack->workloads.items[i];
    if (!list->selection->workloads[i]) continue;
    cJSON *entry = append_entry(list->call, workloads, vr_pack_text(pack, workload->name), workload->place);
    add_tags(list->call, vr_doc_put_array(entry, "tags"), workload->tags);
  }
}

static void add_rules(const listing *list, cJSON *rules) {
  const vr_pack *pack = list->call->job.pack;
  for (size_t i = 0; i < pack->rules.count; i++) {
    const vr_rule *rule = &pack->rules.items[i];
    if (!list->selection->rules[i]) continue;
    cJSON *entry = append_entry(list->call, rules, vr_pack_text(pack, rule->name), rule->place);
    vr_doc_put(entry, "workload",
               rule->workload ? pack_text(list->call, pack->workloads.items[rule->workload - 1].name)
                              : cJSON_CreateNull());
    add_tags(list->call, vr_doc_put_array(entry, "tags"), rule->tags);
  }
}

// A test has the tags of the selected rules that it names, and is left out if it names none of them.
static void add_tests(const listing *list, cJSON *tests) {
  const vr_pack *pack = list->call->job.pack;
  for (size_t i = 0; i < pack->tests.count; i++) {
    const vr_test *test = &pack->tests.items[i];
    cJSON *tags = NULL;
    for (size_t at = test->first; at < test->first + test->count; at++) {
      const vr_clause *clause = &pack->clauses.items[at];
      if (clause->kind < VR_CLAUSE_PASSES || !list->selection->rules[clause->subject]) continue;
      if (!tags)
        tags = vr_doc_put_array(append_entry(list->call, tests, vr_pack_text(pack, test->title), test->place),
                                "tags");
      add_tags(list->call, tags, pack->rules.items[clause->subject].tags);
    }
  }
}

static void write_json(vr_buffer *out, const vr_results *results) {
  const listing *list = results->details;
  const vr_pack *pack = list->call->job.pack;
  cJSON *document = cJSON_CreateObject();
  vr_doc_put(document, "vrule_list", vr_doc_count(VR_REPORT_SCHEMA));
  cJSON *cells = vr_doc_put(document, "cells", list->suite ? cJSON_CreateArray() : cJSON_CreateNull());
  if (list->suite) add_cells(list, cells);
  add_workloads(list, vr_doc_put_array(document, "workloads"));
  add_rules(list, vr_doc_put_array(document, "rules"));
  add_tests(list, vr_doc_put_array(document, "tests"));
  cJSON *params = vr_doc_put_array(document, "params");
  for (const vr_param *param = pack->params.items; param < pack->params.items + pack->params.count; param++)
    if (param->use != VR_PARAM_BUILT_IN)
      append_entry(list->call, params, vr_pack_text(pack, param->name), param->place);
  vr_doc_finish(out, document);
}

static void write_text(vr_buffer *out, const vr_results *results) {
  const listing *list = results->details;
  vr_invocation *call = list->call;
  vr_pack_record_describe(out, &call->loaded.sources.record);
  if (list->suite) vr_suite_list_cells(list->suite, &call->arena, out);
  if (call->job.pack->workloads.count) vr_describe_workloads(out, call->job.pack, list->selection->workloads);
  vr_describe_pack(out, call->job.pack, list->selection->rules);
  vr_mask_buffer(&call->secrets, out);
}

static const vr_report_kind text_kind = {"text", {write_text, NULL, vr_write_text_error}, NULL, true};
static const vr_report_kind json_kind = {"json", {write_json, NULL, vr_write_json}, NULL, false};

bool vr_cli_write_list(vr_invocation *call, const vr_suite_selection *selection, const vr_suite *suite) {
  for (size_t i = 0; i < call->outputs.list.count; i++) {
    vr_output *output = &call->outputs.list.items[i];
    bool is_json = strcmp(output->kind->name, json_kind.name) == 0;
    if (!is_json && output->kind != vr_report_kinds)
      return VR_FAIL(&call->error, "--list checks nothing, so it has no %s report; use text or json",
                     output->kind->name);
    if (output->is_baseline)
      return VR_FAIL(&call->error, "will not write %s: it is the baseline", output->target.path);
    output->kind = is_json ? &json_kind : &text_kind;
  }
  vr_stop_watching_memory();
  vr_results results = {.kind = VR_RESULTS_VERDICTS, .details = &(listing){call, selection, suite}};
  return vr_outputs_write(&call->outputs, &results, &call->error);
}
