// The handlers of the subcommands that read existing runs: check and query.
#include "cli/vrun/invocation.h"
#include "driver/packs/select.h"

// This lists workloads but not their cells, which may need parameters. `vrun run --list` shows those.
static bool list(vr_invocation *call) {
  if (!vr_cli_prepare_pack(call)) return false;
  vr_suite_selection selection = {0};
  if (call->job.pack->workloads.count)
    return vr_select_workloads(call->job.pack, vr_cli_values(call, VR_OPTION_RULE),
                               vr_cli_values(call, VR_OPTION_TAG), &call->arena, &selection, &call->error) &&
           vr_cli_write_list(call, &selection, NULL);
  if (!vr_cli_select_rules(call)) return false;
  selection.rules =
      vr_arena_copy(&call->arena, call->job.selected, call->job.pack->rules.count * sizeof(bool));
  return vr_cli_write_list(call, &selection, NULL);
}

// vrun [check]: evaluates a pack on runs, or lists its rules.
bool vr_dispatch_check(vr_invocation *call) {
  if (!call->arguments.rest && vr_cli_has(call, VR_OPTION_TIMEOUT))
    return VR_FAIL(&call->error, "--timeout limits a COMMAND after --, and none was given");
  if (vr_cli_has(call, VR_OPTION_LIST)) return list(call);
  if (!vr_cli_prepare_job(call)) return false;
  return call->arguments.rest ? vr_cli_check_command(call) : vr_cli_run_job(call, VR_RESULTS_VERDICTS);
}

// vrun query: prints the value of an expression.
bool vr_dispatch_query(vr_invocation *call) {
  return vr_cli_prepare_job(call) && vr_cli_run_job(call, VR_RESULTS_ANSWERS);
}
