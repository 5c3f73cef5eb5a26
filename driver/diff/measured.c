// Gets the measures of each input, and makes sure that all were taken in the same way.
#include "driver/diff/measured.h"

#include "base/system.h"
#include "driver/files/files.h"
#include "driver/review/review.h"
#include "runtime/readers/reader.h"
#include "runtime/reports/layout.h"
#include "runtime/reports/parse.h"
#include "runtime/reports/results.h"

#include <pthread.h>
#include <sys/stat.h>

#define SETTINGS_RULE "diff_settings"

// After `use "std/regression" as r`, the rules' names begin with `r.`.
static bool is_named(vr_text name, const char *rule) {
  size_t length = strlen(rule);
  return vr_text_ends(name, rule) && (name.len == length || name.ptr[name.len - length - 1] == '.');
}

bool vr_is_regression_rule(vr_text name) {
  static const char *const rules[] = {SETTINGS_RULE, "diff_totals", "diff_memory",
                                      "diff_parts",  "diff_ranges", "diff_benchmarks"};
  for (size_t i = 0; i < VR_COUNT(rules); i++)
    if (is_named(name, rules[i])) return true;
  return false;
}

bool vr_is_code_rule(vr_text name) {
  return is_named(name, "code_measures");
}

// The other rules of std/code hold a binary to its budgets. One that breaks them can still be compared.
static bool is_budget_rule(vr_text name) {
  static const char *const rules[] = {"no_spills",        "no_scratch", "few_registers",
                                      "enough_occupancy", "every_arch", "budgets_apply"};
  for (size_t i = 0; i < VR_COUNT(rules); i++)
    if (is_named(name, rules[i])) return true;
  return false;
}

static bool has_rule(const vr_pack *pack, bool (*is_wanted)(vr_text)) {
  for (size_t i = 0; i < pack->rules.count; i++)
    if (is_wanted(vr_pack_text(pack, pack->rules.items[i].name))) return true;
  return false;
}

// The path of the report that an input is, or NULL. A CI artefact is a directory that holds only the report.
static const char *report_at(vr_arena *arena, const char *path) {
  if (!vr_is_folder(path)) return vr_report_is_at(path) ? path : NULL;
  vr_words entries = {0};
  vr_error ignored;
  bool has_one = vr_list_folder(path, arena, &entries, &ignored) && entries.count == 1;
  return has_one ? report_at(arena, entries.items[0]) : NULL;
}

typedef enum { UNREADABLE, BUILD, OTHER } input_kind;

// A pipe is not looked at, since it can be read only once.
static input_kind kind_of(const char *path) {
  vr_error ignored;
  input_kind kind = UNREADABLE;
  struct stat status;
  if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) return kind;
  vr_report report = {0};
  const char *stored = report_at(&report.arena, path);
  if (stored) {
    if (vr_report_read(&report, stored, &ignored)) kind = OTHER;
    for (size_t i = 0; kind == OTHER && i < report.outcomes.count; i++)
      if (vr_is_code_rule(report.outcomes.items[i].name)) kind = BUILD;
  } else {
    vr_run run = {0};
    if (vr_run_open(&run, path, &ignored)) kind = vr_run_is_build(&run) ? BUILD : OTHER;
    vr_run_close(&run);
  }
  vr_report_free(&report);
  return kind;
}

// An input that cannot be read has no say, and gets its error when it is measured.
const char *vr_measuring_pack(const vr_words *inputs) {
  bool has_build = false;
  for (size_t i = 0; i < inputs->count; i++) {
    input_kind kind = kind_of(inputs->items[i]);
    if (kind == OTHER) return "std/regression";
    has_build |= kind == BUILD;
  }
  return has_build ? "std/code" : "std/regression";
}

// The labels of one measure of the settings rule. Missing if there is none.
static vr_value labels_of(const vr_outcome *outcomes, size_t count, const char *measure) {
  for (size_t i = 0; i < count; i++)
    for (size_t at = 0; is_named(outcomes[i].name, SETTINGS_RULE) && at < outcomes[i].measure_count; at++)
      if (vr_text_is(outcomes[i].measures[at].name, measure)) return outcomes[i].measures[at].labels;
  return vr_missing();
}

static vr_report *add_report(vr_measured *measured) {
  VR_PUSH(measured->reports, (vr_report){0});
  return &measured->reports.items[measured->reports.count - 1];
}

// The settings rule needs no input. Evaluating it gives the values that -D or a team's pack chose, even if
// every input is a report.
static bool read_settings(vr_measured *measured, const vr_job *job, vr_value *settings, vr_error *error) {
  vr_report *report = add_report(measured);
  bool *selected = VR_NEW_ARRAY(&report->arena, bool, job->pack->rules.count);
  for (size_t i = 0; i < job->pack->rules.count; i++)
    selected[i] = is_named(vr_pack_text(job->pack, job->pack->rules.items[i].name), SETTINGS_RULE);
  vr_job only_settings = *job;
  only_settings.selected = selected;
  if (!vr_evaluate_run(&only_settings, &(vr_run){.name = ""}, report, error)) return false;
  *settings = labels_of(report->outcomes.items, report->outcomes.count, "settings");
  measured->bounds = labels_of(report->outcomes.items, report->outcomes.count, "bounds");
  return (settings->kind == VR_RECORD && measured->bounds.kind == VR_RECORD) ||
         VR_FAIL(error,
                 "the pack of --pack must have the line `use \"std/regression\"` or `use \"std/code\"`");
}

// An input on its way to becoming a report.
typedef struct {
  const char *path;
  vr_report *report;
  vr_job job;
  vr_run run;
  bool is_run; // and not a stored report
  bool ok;
  vr_error error;
} measurement;

static void open_input(measurement *it) {
  const char *stored = report_at(&it->report->arena, it->path);
  vr_runs runs = {0};
  vr_words inputs = {.items = &it->path, .count = 1};
  it->is_run = !stored;
  it->ok = stored ? vr_report_read(it->report, stored, &it->error)
                  : vr_runs_prepare(&runs, &inputs, &(vr_words){0}, &it->error) &&
                        vr_runs_open(&runs, 0, vr_reads_any_file(&it->job), &it->run, &it->error);
  vr_runs_free(&runs);
}

static void *evaluate(void *context) {
  measurement *it = context;
  if (it->is_run)
    it->ok = it->ok && vr_evaluate_run(&it->job, &it->run, it->report, &it->error) &&
             vr_review(&it->job, NULL, NULL, it->report, 0, &it->error);
  vr_run_close(&it->run);
  return NULL;
}

// OTF2 is read in a forked child, which would wait for ever on a lock that another thread held at the fork.
static bool can_run_beside_another(const measurement *it) {
  for (size_t i = 0; i < it->run.inputs.count; i++) {
    const vr_input *input = &it->run.inputs.items[i];
    const vr_reader *reader = input->reader ? input->reader : input->set_aside;
    if (reader && reader->format == VR_FORMAT_OTF2) return false;
  }
  return it->is_run && it->ok;
}

// Building the call tree and running the rules take only one thread, so two runs are evaluated side by side.
// Each gets half of the threads, and keeps less in memory than it would alone.
static void measure_pair(measurement *pair, size_t threads) {
  enum { MEMORY_OF_EACH = 128 << 20 };
  open_input(&pair[0]);
  open_input(&pair[1]);
  bool shares = can_run_beside_another(&pair[0]) && can_run_beside_another(&pair[1]);
  for (size_t i = 0; shares && i < 2; i++) {
    pair[i].job.threads = (unsigned)((threads + i) / 2);
    pair[i].job.memory_limit = MEMORY_OF_EACH;
  }
  pthread_t thread;
  shares = shares && pthread_create(&thread, NULL, evaluate, &pair[1]) == 0;
  evaluate(&pair[0]);
  if (shares)
    pthread_join(thread, NULL);
  else
    evaluate(&pair[1]);
}

// Stops after the first input that fails. Under a memory limit, each run has all of it to itself.
static void measure_all(measurement *all, size_t count, const vr_job *job) {
  size_t threads = job->threads ? job->threads : vr_processor_count();
  for (size_t i = 0; i < count; i++) {
    if (threads > 1 && !job->memory_limit && i + 1 < count) {
      measure_pair(&all[i], threads);
      if (!all[i++].ok) return;
    } else {
      open_input(&all[i]);
      evaluate(&all[i]);
    }
    if (!all[i].ok) return;
  }
}

// A report may hold several runs, and each is then a sample of its own.
static bool add_runs(vr_measured *measured, vr_report *report, const char *path, vr_error *error) {
  if (report->problems.len || report->outcomes.count == 0)
    return VR_FAIL(error, "%s: the report is not of a complete evaluation", path);
  bool has_several = vr_run_end(report, 0) < report->outcomes.count;
  for (size_t first = 0, end = 0; first < report->outcomes.count; first = end) {
    end = vr_run_end(report, first);
    const vr_outcome *outcomes = &report->outcomes.items[first];
    vr_text name = has_several ? vr_text_format(&report->arena, "%s (%.*s)", path, VR_SHOW(outcomes->run))
                               : vr_text_from(path);
    VR_PUSH(measured->runs, (vr_measured_run){name, outcomes, end - first, VR_FORMAT_NONE});
  }
  return true;
}

static bool require_same_rules(const vr_measured_run *run, const vr_pack *pack, vr_error *error) {
  for (size_t i = 0; i < pack->rules.count; i++) {
    vr_text name = vr_pack_text(pack, pack->rules.items[i].name);
    size_t at = 0;
    while (at < run->outcome_count && !vr_text_equal(run->outcomes[at].name, name))
      at++;
    if (at == run->outcome_count)
      return VR_FAIL(error, "%.*s is the report of another pack: it lacks the rule %.*s", VR_SHOW(run->name),
                     VR_SHOW(name));
  }
  return run->outcome_count == pack->rules.count ||
         VR_FAIL(error, "%.*s is the report of a pack with further rules; name that pack with --pack",
                 VR_SHOW(run->name));
}

static size_t measures_in(const vr_measured_run *run, vr_format format) {
  size_t count = 0;
  for (size_t i = 0; i < run->outcome_count; i++)
    for (size_t at = 0; at < run->outcomes[i].measure_count; at++)
      count += run->outcomes[i].measures[at].format == format;
  return count;
}

// A format without GPU rows fails the pack, but does no harm beside another that has them.
static bool failed_only_in_unused_formats(const vr_measured_run *run, const vr_outcome *outcome) {
  size_t failures = 0;
  for (size_t i = 0; i < outcome->format_count; i++) {
    vr_format format = outcome->formats[i].format;
    if (outcome->formats[i].verdict < VR_VERDICT_UNCHECKED) continue;
    if (format == VR_FORMAT_NONE || measures_in(run, format)) return false;
    failures++;
  }
  return failures && run->format != VR_FORMAT_NONE && is_named(outcome->name, "diff_totals");
}

static bool require_pass(const vr_measured_run *run, bool is_code, vr_error *error) {
  for (size_t i = 0; i < run->outcome_count; i++) {
    const vr_outcome *outcome = &run->outcomes[i];
    if (outcome->verdict < VR_VERDICT_UNCHECKED || failed_only_in_unused_formats(run, outcome)) continue;
    if (is_code && is_budget_rule(outcome->name)) continue;
    vr_text why = {0};
    for (size_t at = 0; !why.len && at < outcome->finding_count; at++) {
      const vr_finding *finding = &outcome->findings[at];
      if (finding->verdict >= VR_VERDICT_UNCHECKED)
        why = finding->message.len ? finding->message : finding->summary;
    }
    vr_text line = vr_take_line(&why);
    return VR_FAIL(error, "%.*s cannot be compared: %.*s (the rule %.*s %s)", VR_SHOW(run->name),
                   VR_SHOW(line), VR_SHOW(outcome->name),
                   outcome->verdict == VR_VERDICT_FAIL ? "failed" : "is unchecked");
  }
  return true;
}

static bool require_settings(const vr_measured_run *run, vr_value wanted, vr_error *error) {
  vr_value own = labels_of(run->outcomes, run->outcome_count, "settings");
  for (size_t i = 0; i < vr_item_count(wanted); i += 2) {
    vr_text name = vr_text_of(wanted.items[i]);
    const vr_value *value = own.kind == VR_RECORD ? vr_record_find(own, name) : NULL;
    if (!value || vr_value_order(*value, wanted.items[i + 1]) != 0)
      return VR_FAIL(error,
                     "%.*s was measured with another `%.*s`; give the same -D options, or make it again",
                     VR_SHOW(run->name), VR_SHOW(name));
  }
  return true;
}

// Several formats of a run show the same execution, so only one may count. The best is one that most other
// runs have too, and then the one that says the most.
static void choose_formats(vr_measured *measured) {
  size_t runs_with[VR_FORMAT_COUNT] = {0}, measures[VR_FORMAT_COUNT] = {0};
  for (size_t i = 0; i < measured->runs.count; i++)
    for (vr_format format = VR_FORMAT_NONE + 1; format < VR_FORMAT_COUNT; format++) {
      size_t count = measures_in(&measured->runs.items[i], format);
      runs_with[format] += count > 0;
      measures[format] += count;
    }
  for (size_t i = 0; i < measured->runs.count; i++) {
    vr_measured_run *run = &measured->runs.items[i];
    for (vr_format format = VR_FORMAT_NONE + 1; format < VR_FORMAT_COUNT; format++) {
      int order = VR_ORDER(runs_with[format], runs_with[run->format]);
      if (measures_in(run, format) && (order ? order > 0 : measures[format] > measures[run->format]))
        run->format = format;
    }
  }
}

bool vr_measure_inputs(vr_measured *measured, const vr_job *job, bool has_params, const vr_words *inputs,
                       size_t old_count, vr_error *error) {
  vr_value settings = vr_record(NULL, 0);
  measured->is_code = has_rule(job->pack, vr_is_code_rule) && !has_rule(job->pack, vr_is_regression_rule);
  if (!measured->is_code && !read_settings(measured, job, &settings, error)) return false;
  // Adding a report must not move the others.
  VR_RESERVE(measured->reports, measured->reports.count + inputs->count);
  measurement *all = vr_alloc(inputs->count, sizeof *all);
  for (size_t i = 0; i < inputs->count; i++)
    all[i] = (measurement){.path = inputs->items[i], .report = add_report(measured), .job = *job};
  measure_all(all, inputs->count, job);
  bool ok = true, has_only_reports = true;
  for (size_t i = 0; ok && i < inputs->count; i++) {
    has_only_reports &= !all[i].is_run;
    if (!all[i].ok) *error = all[i].error;
    ok = all[i].ok && add_runs(measured, all[i].report, all[i].path, error);
    if (i < old_count) measured->old_count = measured->runs.count;
  }
  free(all);
  if (!ok) return false;
  choose_formats(measured);
  const vr_measured_run *runs = measured->runs.items;
  vr_value of_first = labels_of(runs->outcomes, runs->outcome_count, "settings");
  if (has_only_reports && !has_params) settings = vr_value_or(of_first, settings);
  for (size_t i = 0; i < measured->runs.count; i++)
    if (!require_same_rules(&runs[i], job->pack, error) ||
        !require_pass(&runs[i], measured->is_code, error) || !require_settings(&runs[i], settings, error))
      return false;
  return true;
}

void vr_measured_free(vr_measured *measured) {
  for (size_t i = 0; i < measured->reports.count; i++)
    vr_report_free(&measured->reports.items[i]);
  free(measured->reports.items);
  free(measured->runs.items);
}
