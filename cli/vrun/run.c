// vrun run: executes a suite's workloads, and checks what each cell leaves behind.
#include "cli/vrun/invocation.h"
#include "driver/commands/interrupts.h"
#include "driver/commands/quote.h"
#include "driver/packs/params.h"
#include "driver/review/review.h"
#include "driver/workloads/suite.h"

static bool validate_usage(vr_invocation *call) {
  bool lists = vr_cli_has(call, VR_OPTION_LIST), is_dry = vr_cli_has(call, VR_OPTION_DRY_RUN);
  const char *out = vr_option_value(&call->arguments, VR_OPTION_OUT);
  if (!call->subject) return VR_FAIL(&call->error, "no SUITE was given; see vrun --help");
  if (call->inputs.count)
    return VR_FAIL(&call->error, "vrun run takes one SUITE and no INPUT, so not '%s'", call->inputs.items[0]);
  if (!is_dry && vr_cli_has(call, VR_OPTION_PROBE))
    return VR_FAIL(&call->error, "--probe goes with --dry-run");
  if (lists && is_dry) return VR_FAIL(&call->error, "give either --list or --dry-run");
  if (is_dry && vr_cli_has(call, VR_OPTION_REPORT))
    return VR_FAIL(&call->error, "--dry-run checks nothing, so it has no --report");
  return !out || *out || VR_FAIL(&call->error, "--out takes a directory");
}

// Returns the command line that reruns a cell, with the options that affect its verdict or directory.
static vr_text repeat_line(vr_invocation *call) {
  static const vr_option repeated[] = {VR_OPTION_DEFINE, VR_OPTION_BASELINE, VR_OPTION_OUT};
  vr_buffer line = {0};
  vr_buffer_puts(&line, "vrun run ");
  vr_quote_word(&line, call->subject);
  for (size_t i = 0; i < VR_COUNT(repeated); i++) {
    const vr_words *values = vr_cli_values(call, repeated[i]);
    for (size_t j = 0; j < values->count; j++) {
      vr_buffer_printf(&line, " %s ", vr_options[repeated[i]].name);
      vr_quote_word(&line, values->items[j]);
    }
  }
  return vr_buffer_finish(&line, &call->arena);
}

static bool prepare(vr_invocation *call, vr_suite *suite) {
  vr_error *error = &call->error;
  if (!validate_usage(call) ||
      !vr_read_shard(vr_option_value(&call->arguments, VR_OPTION_SHARD), &suite->shard, error) ||
      !vr_cli_prepare_pack(call) ||
      !vr_select_workloads(call->job.pack, vr_cli_values(call, VR_OPTION_RULE),
                           vr_cli_values(call, VR_OPTION_TAG), &call->arena, &suite->selection, error))
    return false;
  vr_loaded_use_paths(&call->loaded);
  suite->job = call->job;
  suite->job.threads = 0;
  suite->parallel = call->job.threads;
  // The cells that run at once share the process's memory. Rounding up keeps a limit from becoming none.
  if (suite->parallel)
    suite->job.memory_limit = (suite->job.memory_limit + suite->parallel - 1) / suite->parallel;
  suite->out = vr_option_value(&call->arguments, VR_OPTION_OUT);
  suite->keep = vr_cli_has(call, VR_OPTION_KEEP);
  suite->repeat = repeat_line(call);
  if (!vr_suite_plan(suite, error) || !vr_suite_choose(suite, vr_cli_values(call, VR_OPTION_CELL), error))
    return false;
  vr_suite_keep_shard(suite);
  return true;
}

static bool dry_run(vr_invocation *call, const vr_suite *suite) {
  if (!vr_interrupts_catch(&call->error)) return false;
  if (!vr_suite_dry_run(suite, vr_cli_has(call, VR_OPTION_PROBE), &call->arena, &call->text) ||
      vr_interrupted())
    call->exit_code = VR_EXIT_FAILED;
  return vr_cli_print_text(call);
}

static bool prepare_baselines(vr_invocation *call, vr_suite *suite) {
  suite->baselines = &call->baselines;
  // Any other run than an earlier --out belongs to no cell, so every selected rule looks for its measures
  // there.
  call->job.selected = suite->selection.rules;
  for (size_t i = 0; i < call->baselines.count; i++) {
    vr_baseline *baseline = &call->baselines.items[i];
    if (baseline->is_run && !vr_suite_evaluate_kept(suite, baseline->path, &baseline->report, &call->error))
      return false;
  }
  return vr_baselines_prepare(&call->baselines, &call->job, &call->baseline_notes, &call->error);
}

// Only a whole suite can tell that a cell of the baseline is gone, and not merely left out.
static bool review_whole(vr_invocation *call, const vr_suite *suite) {
  bool is_part = suite->shard.count > 1 || vr_cli_has(call, VR_OPTION_RULE) ||
                 vr_cli_has(call, VR_OPTION_TAG) || vr_cli_has(call, VR_OPTION_CELL) || vr_interrupted();
  return is_part || vr_review_whole_suite(&call->job, suite->baselines, &call->report, &call->error);
}

static bool run(vr_invocation *call, vr_suite *suite) {
  if (!prepare_baselines(call, suite) || !vr_suite_run(suite, &call->report, &call->text, &call->error) ||
      !review_whole(call, suite))
    return false;
  vr_results results = {.kind = VR_RESULTS_VERDICTS,
                        .report = &call->report,
                        .run_count = suite->cells.count,
                        .error = vr_text_trim(vr_buffer_text(&call->text))};
  if (!vr_cli_write_reports(call, &results)) return false;
  if (suite->cells.count == 0) {
    vr_buffer_printf(&call->text, "vrun: shard %u of %u has no cell to run\n", suite->shard.index,
                     suite->shard.count);
    vr_stderr_write(&call->text);
  }
  if (vr_interrupted() && call->exit_code != VR_EXIT_NO_VERDICT) call->exit_code = VR_EXIT_FAILED;
  return true;
}

bool vr_dispatch_run(vr_invocation *call) {
  vr_suite suite = {0};
  bool ok = prepare(call, &suite);
  if (ok && vr_cli_has(call, VR_OPTION_LIST))
    ok = vr_cli_write_list(call, &suite.selection, &suite);
  else if (ok)
    ok = vr_cli_has(call, VR_OPTION_DRY_RUN) ? dry_run(call, &suite) : run(call, &suite);
  vr_suite_free(&suite);
  return ok;
}
