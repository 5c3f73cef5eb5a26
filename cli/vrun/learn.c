// vrun learn: writes a pack from known-good runs.
#include "driver/learn/learn.h"

#include "cli/vrun/invocation.h"

bool vr_obey_learn(vr_invocation *call) {
  const char *to = vr_option_value(&call->arguments, VR_OPTION_OUTPUT);
  vr_error *error = &call->error;
  vr_target target;
  if (!vr_cli_read_threads(call) || !vr_cli_prepare_runs(call, true) ||
      !vr_target_choose_for_source(&target, to ? to : "-", &call->inputs, &call->arena, error))
    return false;
  size_t count = call->inputs.count, opened = 0;
  vr_run *runs = VR_NEW_ARRAY(&call->arena, vr_run, count);
  bool ok = true;
  for (; ok && opened < count; opened++)
    ok = vr_run_open(&runs[opened], call->inputs.items[opened], error) &&
         vr_run_require_known(&runs[opened], error);
  vr_text source;
  ok = ok && vr_learn(runs, count, call->job.threads, &call->arena, &source, error) &&
       vr_target_write(&target, source, error);
  while (opened)
    vr_run_close(&runs[--opened]);
  return ok;
}
