// Does with a pack all that vrun and vrulec can, short of executing commands.
#include "tests/fuzz/support/packs.h"

#include "authoring/test/setup.h"
#include "authoring/test/tests.h"
#include "compiler/explain/explain.h"
#include "driver/packs/params.h"
#include "driver/packs/standard.h"
#include "driver/review/review.h"
#include "driver/workloads/suite.h"
#include "runtime/reports/describe.h"
#include "runtime/reports/kinds.h"
#include "tests/fuzz/support/fuzz.h"

bool fuzz_compile(vr_loaded_pack *loaded, vr_compile_goal goal, vr_text source) {
  vr_sources *sources = &loaded->sources;
  sources->is_closed = true;
  sources->folder = vr_text_format(&sources->arena, "%s/", fuzz_folder());
  for (const vr_standard_pack *pack = vr_standard_packs; pack->name; pack++)
    if (vr_text_contains(source, pack->name))
      vr_sources_add(sources, (vr_source_file){vr_text_from(pack->name), pack->text}, NULL, false);
  vr_error error;
  bool compiled = vr_load_text(loaded, goal, (vr_source_file){VR_TEXT_OF("fuzz.vrule"), source}, &error);
  FUZZ_REQUIRE(compiled == !loaded->diagnostics.errors, "%s",
               compiled ? "errors were ignored" : error.message);
  for (size_t i = 0; i < loaded->diagnostics.list.count; i++) {
    vr_text message = loaded->diagnostics.list.items[i].message;
    FUZZ_REQUIRE(!vr_text_starts(message, "this pack cannot be run"), "%.*s", VR_SHOW(message));
  }
  vr_buffer printed = {0};
  vr_diagnostics_print(&loaded->diagnostics, source.len % 2, &printed);
  vr_buffer_free(&printed);
  return compiled;
}

// The rows that world.vrule gives. They are made once, and stay.
static const vr_run *world(void) {
  static vr_loaded_pack loaded;
  static vr_test_setup setup;
  if (setup.test) return &setup.run;
  const char *path = FUZZ_TESTS "/fuzz/support/world.vrule";
  vr_error error;
  FUZZ_REQUIRE(vr_load_pack(&loaded, &path, 1, &error), "%s: %s", path, error.message);
  setup = (vr_test_setup){.job.pack = &loaded.pack, .test = loaded.pack.tests.items};
  FUZZ_REQUIRE(vr_bind_params(&loaded, &(vr_words){0}, &loaded.pack.arena, &setup.job.params, &error) &&
                   vr_test_setup_open(&setup, &error),
               "%s", error.message);
  return &setup.run;
}

// A SQLite trace, for filters and sql().
static const vr_run *database(void) {
  static vr_run run;
  vr_error error;
  FUZZ_REQUIRE(run.name || vr_run_open(&run, FUZZ_TESTS "/fixtures/recorded/stencil-sound.sqlite.gz", &error),
               "%s", error.message);
  return &run;
}

static bool speaks_sql(const vr_pack *pack) {
  for (size_t i = 0; i < pack->queries.count; i++)
    if (pack->queries.items[i].origin == VR_FROM_SQL) return true;
  return pack->filters.count > 0;
}

static void deliver(bool ok, vr_results_kind kind, vr_report *report, const vr_error *error) {
  vr_results results = {.kind = ok ? kind : VR_RESULTS_ERROR, .report = report, .run_count = 1};
  if (!ok) results.error = vr_text_from(error->message);
  fuzz_write_reports(&results);
  vr_report_free(report);
}

static bool yields(const vr_report *report) {
  return report->outcomes.count == 1 && report->outcomes.items[0].yielded.kind == VR_RECORD;
}

static void check(const vr_job *job, const vr_run *run) {
  vr_report report = {0};
  vr_error error = {0};
  bool ok = vr_evaluate_run(job, run, &report, &error) && vr_review(job, NULL, NULL, &report, 0, &error);
  deliver(ok, yields(&report) ? VR_RESULTS_ANSWERS : VR_RESULTS_VERDICTS, &report, &error);
}

static void run_tests(vr_loaded_pack *loaded, const vr_job *job) {
  vr_report report = {0};
  vr_error error = {0};
  bool ok = vr_run_tests(loaded, job, &(vr_words){0}, VR_TEXT_OF("fuzz"), &report, &error);
  deliver(ok, VR_RESULTS_VERDICTS, &report, &error);
}

static void preview_workloads(const vr_job *job, vr_buffer *out) {
  vr_suite suite = {.job = *job};
  vr_words none = {0};
  vr_error error;
  if (vr_select_workloads(job->pack, &none, &none, &suite.arena, &suite.selection, &error) &&
      vr_suite_plan(&suite, &error)) {
    vr_suite_keep_shard(&suite);
    vr_suite_list_cells(&suite, &suite.arena, out);
    vr_describe_workloads(out, job->pack, suite.selection.workloads);
    vr_suite_dry_run(&suite, true, &suite.arena, out);
    vr_job rules = *job;
    rules.selected = suite.selection.rules;
    check(&rules, world());
  }
  vr_suite_free(&suite);
}

static void use_rules(vr_loaded_pack *loaded, const vr_job *job, vr_buffer *out) {
  // The database takes many times as long as all the rest, so only some packs get it.
  enum { ONE_IN = 16 };
  const vr_pack *pack = job->pack;
  vr_error error;
  vr_describe_pack(out, pack, job->selected);
  if (pack->tests.count) run_tests(loaded, job);
  if (!vr_require_params(pack, job->params, &error)) return;
  check(job, world());
  if (speaks_sql(pack) && pack->code.count % ONE_IN == 0) check(job, database());
}

void fuzz_use_pack(vr_loaded_pack *loaded, const vr_words *definitions) {
  const vr_pack *pack = &loaded->pack;
  vr_job job = {.pack = pack, .threads = 1, .with_timelines = pack->code.count % 2};
  vr_words none = {0};
  vr_arena arena = {0};
  vr_buffer out = {0};
  vr_error error;
  vr_explain_bytecode(&out, pack);
  vr_explain_sql(&out, pack);
  vr_pack_record_describe(&out, &loaded->sources.record);
  if (vr_bind_params(loaded, definitions, &arena, &job.params, &error)) {
    if (pack->workloads.count) preview_workloads(&job, &out);
    if (vr_select_rules(pack, &none, &none, &arena, &job.selected, &error)) use_rules(loaded, &job, &out);
  }
  vr_buffer_free(&out);
  vr_arena_free(&arena);
}
