// vrun [check]: checks runs against a pack, or lists its rules.
#include "cli/vrun/invocation.h"
#include "runtime/reports/describe.h"

bool vr_obey_check(vr_invocation *call) {
  if (!vr_cli_prepare_job(call)) return false;
  if (!call->arguments.rest && vr_given(call, VR_OPTION_TIMEOUT)->count)
    return VR_FAIL(&call->error, "--timeout limits a COMMAND after --, and none was given");
  if (!vr_given(call, VR_OPTION_LIST)->count)
    return call->arguments.rest ? vr_cli_check_command(call) : vr_cli_run_job(call, VR_RESULTS_VERDICTS);
  if (vr_given(call, VR_OPTION_REPORT)->count)
    return VR_FAIL(&call->error, "--list checks nothing, so it has no --report");
  vr_describe_pack(&call->text, call->job.pack, call->job.selected);
  return vr_cli_print_text(call);
}
