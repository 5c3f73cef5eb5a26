// Fills a report from its JSON. Only the keys that identify a rule or give a verdict must be there, so that
// the reports of earlier versions can be read.
#include "runtime/reports/parse.h"

#include "runtime/reports/layout.h"
#include "runtime/reports/results.h"
#include "runtime/reports/tree.h"
#include "runtime/reports/types.h"
#include "runtime/syntax/json/json.h"

#include <limits.h>
#include <sys/stat.h>

#define MARK "vrule_report"

static vr_text text_at(const vr_json_node *object, const char *key) {
  return vr_text_of(vr_node_as(vr_node_member(object, key), VR_TEXT));
}

static vr_text name_at(const vr_json_node *object, const char *key) {
  return vr_text_of(vr_node_as(vr_node_required(object, key), VR_TEXT));
}

static bool flag_at(const vr_json_node *object, const char *key) {
  return vr_is_true(vr_node_as(vr_node_member(object, key), VR_BOOL));
}

static uint64_t count_at(const vr_json_node *object, const char *key) {
  return (uint64_t)vr_node_integer(vr_node_member(object, key), 0, UINT64_MAX);
}

static int64_t time_at(const vr_json_node *object, const char *key) {
  return (int64_t)vr_node_integer(vr_node_member(object, key), INT64_MIN, INT64_MAX);
}

// Whether the member is the second of its two possible words.
static bool choice_at(const vr_json_node *object, const char *key, const char *first, const char *second) {
  vr_json_node node = vr_node_member(object, key);
  vr_text word = text_at(object, key);
  if (!vr_is_absent(node.value) && !vr_text_is(word, first) && !vr_text_is(word, second))
    vr_node_fail(&node, "is neither \"%s\" nor \"%s\"", first, second);
  return vr_text_is(word, second);
}

static vr_verdict verdict_of(const vr_json_node *object) {
  vr_json_node node = vr_node_required(object, "verdict");
  vr_text word = vr_text_of(vr_node_as(node, VR_TEXT));
  for (vr_verdict verdict = 0; verdict < VR_VERDICT_COUNT; verdict++)
    if (vr_text_is(word, vr_verdict_name(verdict))) return verdict;
  vr_node_fail(&node, "is '%.*s', which is no verdict", VR_SHOW(word));
  return VR_VERDICT_FAIL;
}

static vr_format format_of(const vr_json_node *object) {
  vr_json_node node = vr_node_member(object, "format");
  vr_text word = vr_text_of(vr_node_as(node, VR_TEXT));
  vr_format format = VR_FORMAT_NONE;
  if (word.len == 0 || vr_format_find(word, &format)) return format;
  vr_node_fail(&node, "is '%.*s', a format that this vrun does not know", VR_SHOW(word));
  return VR_FORMAT_NONE;
}

static vr_location location_of(const vr_json_node *object) {
  return (vr_location){text_at(object, "file"),
                       (uint32_t)vr_node_integer(vr_node_member(object, "line"), 0, UINT32_MAX)};
}

static vr_value typed_record_at(const vr_json_node *object, const char *key) {
  return vr_with_types(object->tree->arena, vr_node_as(vr_node_member(object, key), VR_RECORD),
                       vr_node_member(object, "types").value);
}

typedef void item_reader(const vr_json_node *object, void *item);

static void *array_at(const vr_json_node *object, const char *key, item_reader *read, size_t size,
                      size_t *count) {
  vr_json_node array = vr_node_member(object, key);
  *count = vr_node_as(array, VR_LIST).len;
  char *items = vr_arena_zeroed(object->tree->arena, *count, size);
  for (size_t i = 0; i < *count; i++) {
    vr_json_node item = vr_node_item(&array, i);
    read(&item, items + (i * size));
  }
  return items;
}

static vr_value texts_at(const vr_json_node *object, const char *key) {
  vr_json_node node = vr_node_member(object, key);
  vr_value texts = vr_node_as(node, VR_LIST);
  for (size_t i = 0; i < texts.len; i++)
    if (texts.items[i].kind != VR_TEXT) vr_node_fail(&node, "is not an array of strings");
  return texts;
}

static vr_cause cause_of(const vr_json_node *row) {
  bool has_duration = !vr_is_absent(vr_node_member(row, "duration").value);
  return (vr_cause){.duration =
                        has_duration ? vr_integer(VR_DURATION, time_at(row, "duration")) : vr_missing(),
                    .operators = texts_at(row, "operators"),
                    .module = text_at(row, "module"),
                    .frame = text_at(row, "frame"),
                    .step = text_at(row, "step"),
                    .into_step = time_at(row, "into_step")};
}

// Its cells stay a record until the finding's headings are known.
static void read_example(const vr_json_node *row, void *item) {
  *(vr_example_row *)item = (vr_example_row){.cells = typed_record_at(row, "cells"),
                                             .file = text_at(row, "file"),
                                             .record = text_at(row, "record"),
                                             .cause = cause_of(row)};
}

static void read_examples(const vr_json_node *object, vr_finding *finding) {
  vr_arena *arena = object->tree->arena;
  vr_example_row *rows = array_at(object, "rows", read_example, sizeof *rows, &finding->example_count);
  size_t columns = finding->example_count ? rows[0].cells.len : 0;
  vr_value *headings = VR_NEW_ARRAY(arena, vr_value, columns);
  for (size_t i = 0; i < columns; i++)
    headings[i] = rows[0].cells.items[2 * i];
  for (size_t row = 0; row < finding->example_count; row++) {
    vr_value *cells = VR_NEW_ARRAY(arena, vr_value, columns);
    for (size_t i = 0; i < columns; i++) {
      const vr_value *cell = vr_record_find(rows[row].cells, vr_text_of(headings[i]));
      if (cell) cells[i] = *cell;
    }
    rows[row].cells = vr_list(cells, columns);
  }
  finding->headings = vr_list(headings, columns);
  finding->examples = rows;
}

static void read_bar(const vr_json_node *object, void *item) {
  *(vr_timeline_bar *)item = (vr_timeline_bar){.kind = text_at(object, "kind"),
                                               .name = text_at(object, "name"),
                                               .lane = text_at(object, "lane"),
                                               .start = time_at(object, "start"),
                                               .end = time_at(object, "end"),
                                               .is_offender = flag_at(object, "offender")};
}

static void read_finding(const vr_json_node *object, void *item) {
  vr_finding *finding = item;
  *finding = (vr_finding){.verdict = verdict_of(object),
                          .format = format_of(object),
                          .location = location_of(object),
                          .source = text_at(object, "source"),
                          .turn = text_at(object, "turn"),
                          .summary = text_at(object, "summary"),
                          .message = text_at(object, "message"),
                          .values = typed_record_at(object, "values"),
                          .offenders = count_at(object, "offenders"),
                          .more_turns = count_at(object, "more_turns")};
  vr_value turns = texts_at(object, "same_turns");
  for (size_t i = 0; i < turns.len && turns.items[i].kind == VR_TEXT; i++)
    VR_APPEND(object->tree->arena, finding->same_turns, vr_text_of(turns.items[i]));
  read_examples(object, finding);
  finding->timeline = array_at(object, "timeline", read_bar, sizeof(vr_timeline_bar), &finding->bar_count);
}

static void read_selection(const vr_json_node *object, void *item) {
  *(vr_selection_count *)item = (vr_selection_count){.source = text_at(object, "source"),
                                                     .unit = text_at(object, "unit"),
                                                     .looked_at = count_at(object, "looked_at"),
                                                     .kept = count_at(object, "kept")};
}

static void read_check(const vr_json_node *object, void *item) {
  vr_check_counts *check = item;
  *check = (vr_check_counts){
      .format = format_of(object), .location = location_of(object), .source = text_at(object, "source")};
  check->selections =
      array_at(object, "selections", read_selection, sizeof(vr_selection_count), &check->selection_count);
}

static double real_or_zero_at(const vr_json_node *object, const char *key) {
  vr_value number = vr_node_number(vr_node_member(object, key));
  return vr_is_number(number) ? (double)vr_real_of(number) : 0;
}

static void read_measure(const vr_json_node *object, void *item) {
  vr_json_node typed = *object;
  typed.value = vr_with_types(object->tree->arena, object->value, vr_node_member(object, "types").value);
  *(vr_measure *)item = (vr_measure){.name = name_at(object, "name"),
                                     .unit = text_at(object, "unit"),
                                     .labels = vr_node_as(vr_node_member(&typed, "labels"), VR_RECORD),
                                     .value = vr_node_number(vr_node_member(&typed, "value")),
                                     .format = format_of(object),
                                     .lower_is_better = choice_at(object, "better", "higher", "lower"),
                                     .has_no_direction = !text_at(object, "better").len,
                                     .tolerance = real_or_zero_at(object, "tolerance"),
                                     .floor = real_or_zero_at(object, "floor"),
                                     .max_noise = real_or_zero_at(object, "max_noise"),
                                     .baseline_runs = count_at(object, "baseline_runs"),
                                     .margin = real_or_zero_at(object, "margin"),
                                     .baseline = vr_node_number(vr_node_member(&typed, "baseline")),
                                     .verdict = verdict_of(object)};
}

static void read_format_verdict(const vr_json_node *object, void *item) {
  *(vr_format_verdict *)item = (vr_format_verdict){
      .format = format_of(object), .verdict = verdict_of(object), .reason = text_at(object, "reason")};
}

static void read_formats(const vr_json_node *object, vr_outcome *outcome) {
  size_t count = 0;
  vr_json_node node = vr_node_required(object, "formats");
  const vr_format_verdict *formats =
      array_at(object, "formats", read_format_verdict, sizeof *formats, &count);
  if (count > VR_FORMAT_COUNT) {
    vr_node_fail(&node, "has more entries than there are formats");
    return;
  }
  vr_verdict worst = VR_VERDICT_SKIP;
  for (size_t i = 0; i < count; i++) {
    outcome->formats[outcome->format_count++] = formats[i];
    if (formats[i].verdict > worst) worst = formats[i].verdict;
  }
  if (worst > outcome->verdict)
    vr_node_fail(&node, "holds a worse verdict than the rule's own, %s", vr_verdict_name(outcome->verdict));
}

static void read_outcome(const vr_json_node *object, void *item) {
  vr_outcome *outcome = item;
  vr_json_node waiver = vr_node_member(object, "waiver");
  *outcome = (vr_outcome){.name = name_at(object, "name"),
                          .run = name_at(object, "run"),
                          .title = text_at(object, "title"),
                          .tags = texts_at(object, "tags"),
                          .location = location_of(object),
                          .is_warning = choice_at(object, "severity", "error", "warning"),
                          .verdict = verdict_of(object),
                          .waiver = text_at(&waiver, "reason"),
                          .waived_until = text_at(&waiver, "until"),
                          .waiver_expired = flag_at(&waiver, "expired")};
  read_formats(object, outcome);
  outcome->findings = array_at(object, "findings", read_finding, sizeof(vr_finding), &outcome->finding_count);
  outcome->checks = array_at(object, "checks", read_check, sizeof(vr_check_counts), &outcome->check_count);
  outcome->measures = array_at(object, "measures", read_measure, sizeof(vr_measure), &outcome->measure_count);
}

static void read_cell(const vr_json_node *object, void *item) {
  *(vr_cell *)item = (vr_cell){.name = name_at(object, "name"),
                               .workload = text_at(object, "workload"),
                               .kept = text_at(object, "kept"),
                               .repeat = text_at(object, "repeat"),
                               .notes = text_at(object, "notes"),
                               .began = time_at(object, "began"),
                               .duration = time_at(object, "duration")};
}

static void read_shard(const vr_json_node *root, vr_report *report) {
  vr_json_node shard = vr_node_member(root, "shard");
  report->suite = text_at(root, "suite");
  if (vr_is_absent(shard.value)) return;
  report->params = vr_node_as(vr_node_member(root, "params"), VR_RECORD);
  report->shard_count = (unsigned)vr_node_integer(vr_node_required(&shard, "count"), 1, UINT_MAX);
  report->shard_index = (unsigned)vr_node_integer(vr_node_required(&shard, "index"), 1, report->shard_count);
}

// Compares the summary with the rules, so that a report which has lost a failing rule cannot pass.
static void check_totals(const vr_json_node *root, const vr_report *report) {
  vr_totals totals = vr_totals_of(report);
  vr_json_node summary = vr_node_required(root, "summary");
  for (vr_verdict verdict = 0; verdict < VR_VERDICT_COUNT; verdict++) {
    vr_json_node node = vr_node_member(&summary, vr_verdict_name(verdict));
    unsigned long long stated = count_at(&summary, node.key);
    if (stated != totals.counts[verdict])
      vr_node_fail(&node, "is %llu, but `rules` holds %zu", stated, totals.counts[verdict]);
  }
  vr_json_node node = vr_node_member(root, "verdict");
  if (verdict_of(root) != totals.worst) vr_node_fail(&node, "is not the worst of the rules'");
}

static bool holds_verdicts(const vr_json_node *root) {
  vr_json_tree *tree = root->tree;
  if (root->value.kind != VR_RECORD || !vr_record_find(root->value, VR_TEXT_OF(MARK)))
    return VR_FAIL(tree->error,
                   "%s: it is not a report of checks from `vrun --report json`: it lacks the key " MARK,
                   tree->shown);
  long long version = (long long)vr_node_integer(vr_node_required(root, MARK), 1, INT64_MAX);
  if (version > VR_REPORT_SCHEMA)
    return VR_FAIL(tree->error,
                   "%s: the report is from a newer vrun: its schema is %lld, and this one reads %d",
                   tree->shown, version, VR_REPORT_SCHEMA);
  vr_text error = text_at(root, "error");
  if (vr_text_is(name_at(root, "verdict"), "error")) {
    vr_text first = vr_take_line(&error);
    return VR_FAIL(tree->error, "%s: the report has no verdict, since its run ended in an error: %.*s",
                   tree->shown, VR_SHOW(first));
  }
  return !tree->failed;
}

bool vr_report_read_input(vr_report *report, const vr_input *input, vr_error *error) {
  vr_json_tree tree = {.shown = input->shown, .arena = &report->arena, .error = error};
  vr_json_node root = vr_tree_read(&tree, input);
  if (tree.failed || !holds_verdicts(&root)) return false;
  size_t count = 0;
  vr_node_required(&root, "rules");
  const vr_outcome *outcomes = array_at(&root, "rules", read_outcome, sizeof *outcomes, &count);
  for (size_t i = 0; i < count; i++)
    VR_PUSH(report->outcomes, outcomes[i]);
  const vr_cell *cells = array_at(&root, "cells", read_cell, sizeof *cells, &count);
  for (size_t i = 0; i < count; i++)
    VR_PUSH(report->cells, cells[i]);
  report->problems = text_at(&root, "error");
  report->baseline = text_at(&root, "baseline");
  report->upload = vr_node_as(vr_node_member(&root, "upload"), VR_RECORD);
  read_shard(&root, report);
  check_totals(&root, report);
  return !tree.failed;
}

bool vr_report_read(vr_report *report, const char *path, vr_error *error) {
  return vr_report_read_input(report, &(vr_input){.path = path, .shown = path}, error);
}

bool vr_report_is_at(const char *path) {
  struct stat about;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return false;
  vr_error ignored;
  vr_json *json = vr_json_open(&(vr_input){.path = path, .shown = path}, (vr_json_options){0}, &ignored);
  vr_json_enter_object(json);
  for (vr_text key; vr_json_next_key(json, &key); vr_json_skip(json)) {
    if (vr_text_is(key, MARK)) return vr_json_close(json, true);
    // The mark may come last if a tool has sorted the keys, but looking for it in a trace would read it all.
    if (vr_text_is(key, "traceEvents") || vr_text_is(key, "rocprofiler-sdk-tool")) break;
  }
  return vr_json_close(json, false);
}
