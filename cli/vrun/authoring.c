// The handlers of `vrun learn` and `vrun test`, whose logic is in authoring/.
#include "authoring/learn/learn.h"
#include "authoring/test/tests.h"
#include "cli/vrun/invocation.h"

// The output must not overwrite an input. An earlier pack in a run's folder does not count as one.
static bool choose_target(vr_invocation *call, const vr_run *runs, vr_target *target) {
  const char *to = vr_option_value(&call->arguments, VR_OPTION_OUTPUT);
  vr_words read = {0};
  for (size_t run = 0; run < call->inputs.count; run++)
    for (size_t i = 0; i < runs[run].inputs.count; i++)
      if (!vr_named_as_source(vr_text_from(runs[run].inputs.items[i].path)))
        VR_APPEND(&call->arena, read, runs[run].inputs.items[i].path);
  return vr_target_choose_for_source(target, to ? to : "-", &read, &call->arena, &call->error);
}

bool vr_dispatch_learn(vr_invocation *call) {
  if (!vr_cli_read_threads(call) || !vr_cli_prepare_runs(call, true)) return false;
  vr_error *error = &call->error;
  size_t count = call->inputs.count, opened = 0;
  vr_run *runs = VR_NEW_ARRAY(&call->arena, vr_run, count);
  bool ok = true;
  for (; ok && opened < count; opened++)
    ok = vr_run_open(&runs[opened], call->inputs.items[opened], error) &&
         (vr_run_is_build(&runs[opened]) || vr_run_require_known(&runs[opened], error));
  vr_target target;
  vr_text source;
  ok = ok && choose_target(call, runs, &target) &&
       vr_learn(runs, count, call->job.threads, &call->arena, &source, error) &&
       vr_target_write(&target, source, error);
  while (opened)
    vr_run_close(&runs[--opened]);
  return ok;
}

// vrun test: runs a pack's tests, and lists the rules that none makes fail.
bool vr_dispatch_test(vr_invocation *call) {
  if (call->inputs.count)
    return VR_FAIL(&call->error,
                   "%s: vrun test takes one PACK and no INPUT; a test names its run with `given`",
                   call->inputs.items[0]);
  if (!vr_cli_prepare_pack(call)) return false;
  if (call->job.pack->tests.count == 0)
    return VR_FAIL(&call->error, "%s has no test; add one, as in `test \"TITLE\" { given ...  fails RULE }`",
                   call->subject);
  return vr_cli_select_rules(call) &&
         vr_run_tests(&call->loaded, &call->job, vr_cli_values(call, VR_OPTION_TEST),
                      vr_text_from(call->subject), &call->report, &call->error) &&
         vr_cli_write_reports(
             call, &(vr_results){.kind = VR_RESULTS_VERDICTS, .report = &call->report, .run_count = 1});
}
