// Evaluates each rule that a test names on the test's run, and compares the verdict with the expected one.
#include "authoring/test/tests.h"

#include "authoring/test/setup.h"
#include "base/choice.h"
#include "driver/review/review.h"

typedef struct {
  const vr_job *job;
  vr_text name, pack_folder;
  const vr_text *folders; // one for each source
  vr_report *report;
  bool *was_failed;              // for each rule, whether a test made it fail
  VR_ARRAY(vr_finding) findings; // of the test at hand
} tester;

static bool has_failed_check(const vr_outcome *outcome) {
  for (size_t i = 0; i < outcome->finding_count; i++)
    if (outcome->findings[i].verdict == VR_VERDICT_FAIL) return true;
  return false;
}

// A warning rule also warns when it could not be checked, and that proves nothing.
static bool really_failed(const vr_outcome *outcome) {
  bool is_broken = outcome->verdict == VR_VERDICT_FAIL || outcome->verdict == VR_VERDICT_WARN;
  return is_broken && has_failed_check(outcome);
}

static vr_text what_happened(vr_arena *arena, const vr_outcome *outcome) {
  vr_buffer out = {0};
  if (outcome->verdict == VR_VERDICT_PASS)
    vr_buffer_puts(&out, "the rule passed");
  else if (outcome->verdict == VR_VERDICT_SKIP)
    vr_buffer_puts(&out, "the rule was skipped");
  else if (outcome->verdict == VR_VERDICT_WAIVED)
    vr_buffer_printf(&out, "the rule is waived, which is neither a pass nor a failure: %.*s",
                     VR_SHOW(outcome->waiver));
  else if (really_failed(outcome))
    vr_buffer_puts(&out, outcome->is_warning ? "the rule warned" : "the rule failed");
  else
    vr_buffer_puts(&out,
                   "the rule was unchecked: it had nothing to judge, which is neither a pass nor a failure");
  for (size_t i = 0; i < outcome->format_count; i++)
    if (outcome->formats[i].reason.len)
      vr_buffer_printf(&out, "%s%.*s", i ? "; " : ": ", VR_SHOW(outcome->formats[i].reason));
  return vr_buffer_finish(&out, arena);
}

// A test has no format, so a finding names its own where the rule was checked in several.
static void explain(tester *t, const vr_clause *clause, const vr_outcome *outcome, bool has_given_rows) {
  const vr_pack *pack = t->job->pack;
  vr_arena *arena = &t->report->arena;
  VR_PUSH(t->findings, (vr_finding){.verdict = VR_VERDICT_FAIL,
                                    .location = vr_location_of(pack, arena, clause->place),
                                    .source = vr_text_copy(arena, vr_place_text(pack, clause->place)),
                                    .summary = what_happened(arena, outcome)});
  for (size_t i = 0; i < outcome->finding_count; i++) {
    vr_finding finding = outcome->findings[i];
    if (outcome->format_count > 1 && finding.format != VR_FORMAT_NONE)
      finding.turn = vr_text_format(arena, "%s%s%.*s", vr_format_name(finding.format),
                                    finding.turn.len ? ", " : "", VR_SHOW(finding.turn));
    if (has_given_rows && vr_text_contains(finding.summary, " does not carry `"))
      finding.summary = vr_text_format(arena, "%.*s\ngiven rows carry only the fields that one of them names",
                                       VR_SHOW(finding.summary));
    if (finding.verdict != VR_VERDICT_SKIP) finding.format = VR_FORMAT_NONE;
    VR_PUSH(t->findings, finding);
  }
}

// Each rule gets a run of its own, because its `formats` decide which formats the given rows appear in.
static bool try_rule(tester *t, const vr_test *test, const vr_clause *clause, vr_error *error) {
  const vr_pack *pack = t->job->pack;
  vr_report *report = t->report;
  vr_test_setup setup = {.job = *t->job,
                         .test = test,
                         .pack_folder = t->pack_folder,
                         .folder = t->folders[test->place.source],
                         .formats = pack->rules.items[clause->subject].formats};
  bool *only = vr_alloc(pack->rules.count, sizeof *only);
  only[clause->subject] = true;
  setup.job.selected = only;
  size_t first = report->outcomes.count;
  bool ok = vr_test_setup_open(&setup, error) && vr_evaluate_run(&setup.job, &setup.run, report, error) &&
            vr_review(&setup.job, NULL, NULL, report, first, error);
  bool has_given_rows = !setup.has_path;
  vr_test_setup_close(&setup);
  free(only);
  if (!ok) return false;
  const vr_outcome *outcome = &report->outcomes.items[first];
  bool holds = clause->kind == VR_CLAUSE_FAILS ? really_failed(outcome) : outcome->verdict == VR_VERDICT_PASS;
  if (!holds) explain(t, clause, outcome, has_given_rows);
  t->was_failed[clause->subject] |= holds && clause->kind == VR_CLAUSE_FAILS;
  report->outcomes.count = first;
  return true;
}

static vr_outcome *add_outcome(tester *t, uint32_t name, vr_place place, vr_verdict verdict) {
  vr_report *report = t->report;
  const vr_pack *pack = t->job->pack;
  VR_PUSH(report->outcomes, (vr_outcome){.run = t->name,
                                         .name = vr_text_copy(&report->arena, vr_pack_text(pack, name)),
                                         .tags = vr_list(NULL, 0),
                                         .location = vr_location_of(pack, &report->arena, place),
                                         .verdict = verdict,
                                         .formats = {{.verdict = verdict}},
                                         .format_count = 1});
  return &report->outcomes.items[report->outcomes.count - 1];
}

static bool run_test(tester *t, const vr_test *test, vr_error *error) {
  bool has_tried = false;
  t->findings.count = 0;
  for (size_t i = 0; i < test->count; i++) {
    const vr_clause *clause = &t->job->pack->clauses.items[test->first + i];
    if (clause->kind < VR_CLAUSE_PASSES || !t->job->selected[clause->subject]) continue;
    if (!try_rule(t, test, clause, error)) return false;
    has_tried = true;
  }
  if (!has_tried) return true;
  size_t count = t->findings.count;
  vr_outcome *outcome = add_outcome(t, test->title, test->place, count ? VR_VERDICT_FAIL : VR_VERDICT_PASS);
  outcome->finding_count = count;
  if (count)
    outcome->findings = vr_arena_copy(&t->report->arena, t->findings.items, count * sizeof(vr_finding));
  return true;
}

static void list_untested_rules(tester *t) {
  const vr_pack *pack = t->job->pack;
  for (size_t i = 0; i < pack->rules.count; i++) {
    if (!t->job->selected[i] || t->was_failed[i]) continue;
    const vr_rule *rule = &pack->rules.items[i];
    add_outcome(t, rule->name, rule->place, VR_VERDICT_SKIP)->formats[0].reason =
        VR_TEXT_OF("no test makes this rule fail");
  }
}

// Call this before vr_loaded_use_paths(), after which the sources of a .vpack no longer say which folder it
// is in.
static const vr_text *folders_of_sources(vr_loaded_pack *loaded) {
  const vr_pack *pack = &loaded->pack;
  vr_arena *arena = &loaded->sources.arena;
  vr_text *folders = VR_NEW_ARRAY(arena, vr_text, pack->sources.count);
  for (size_t i = 0; i < pack->sources.count; i++) {
    vr_text name = vr_pack_text(pack, pack->sources.items[i].name);
    folders[i] = vr_path_folder(vr_text_from(vr_path_join(arena, loaded->sources.folder, name)));
  }
  return folders;
}

static bool require_title(const vr_pack *pack, const char *title, vr_error *error) {
  vr_choice choice = {.suggestion.word = vr_text_from(title)};
  for (size_t i = 0; i < pack->tests.count; i++)
    if (vr_choice_offer(&choice, vr_pack_text(pack, pack->tests.items[i].title))) return true;
  return vr_choice_fail(&choice, error, "--test %s: no test has this title", title);
}

static bool is_chosen(vr_text title, const vr_words *titles) {
  for (size_t i = 0; i < titles->count; i++)
    if (vr_text_is(title, titles->items[i])) return true;
  return titles->count == 0;
}

bool vr_run_tests(vr_loaded_pack *loaded, const vr_job *job, const vr_words *titles, vr_text name,
                  vr_report *report, vr_error *error) {
  const vr_pack *pack = job->pack;
  for (size_t i = 0; i < titles->count; i++)
    if (!require_title(pack, titles->items[i], error)) return false;
  tester t = {.job = job,
              .name = vr_text_copy(&report->arena, name),
              .pack_folder = loaded->sources.folder,
              .folders = folders_of_sources(loaded),
              .report = report,
              .was_failed = vr_alloc(pack->rules.count + 1, sizeof(bool))};
  vr_loaded_use_paths(loaded);
  size_t first = report->outcomes.count;
  bool ok = true;
  for (size_t i = 0; ok && i < pack->tests.count; i++)
    if (is_chosen(vr_pack_text(pack, pack->tests.items[i].title), titles))
      ok = run_test(&t, &pack->tests.items[i], error);
  if (ok && report->outcomes.count == first) ok = VR_FAIL(error, "no test names a rule that is selected");
  if (ok && titles->count == 0) list_untested_rules(&t);
  free(t.was_failed);
  free(t.findings.items);
  return ok;
}
