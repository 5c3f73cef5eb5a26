// One invocation of vrun: a command line goes in, and reports and an exit code come out.
//
// dispatch.c parses the command line into a vr_invocation, opens the reports, and calls the subcommand's
// handler. A handler is mostly a chain of the steps declared here. For example, `vrun query` is
//
//   vr_cli_prepare_job(call) && vr_cli_run_job(call, VR_RESULTS_ANSWERS)
//
// A step that fails sets `error` and returns false. The invocation owns everything, so a handler can return
// at once, and the error is written to every report from one place. CI then never sees a stale pass.
#ifndef VR_CLI_VRUN_INVOCATION_H
#define VR_CLI_VRUN_INVOCATION_H

#include "cli/memory_limit.h"
#include "cli/options.h"
#include "driver/commands/secrets.h"
#include "driver/outputs.h"
#include "driver/packs/load.h"
#include "driver/review/baseline.h"
#include "driver/runs.h"
#include "driver/workloads/suite.h"
#include "runtime/mpi/group.h"

// vr_vrun() frees all of it.
typedef struct {
  vr_arguments arguments;
  const char *subject; // the PACK or the EXPRESSION, if one was given
  vr_words inputs;
  vr_text fallback_location; // as in vr_results
  vr_outputs outputs;
  vr_loaded_pack loaded;
  vr_secrets secrets; // of the pack
  vr_job job;
  vr_runs runs;
  vr_baselines baselines;
  vr_buffer baseline_notes; // lines for stderr, on the baselines that were left out
  vr_report report;
  vr_buffer text; // what goes to standard output in place of a report
  vr_arena arena;
  vr_exit_code exit_code;
  vr_error error;
} vr_invocation;

// Runs vrun, and returns its exit code. In an MPI group, only the first member writes reports.
int vr_vrun(int argc, char **argv, vr_mpi_group *group);

// A handler sets `exit_code`. If it is false, vr_vrun() reports `error` and exits with VR_EXIT_NO_VERDICT.
#define VR_DECLARE_HANDLER(id, name, handler, form, usage) bool handler(vr_invocation *call);
VR_VRUN_COMMANDS(VR_DECLARE_HANDLER)

static inline const vr_words *vr_cli_values(const vr_invocation *call, vr_option option) {
  return &call->arguments.values[option];
}

static inline bool vr_cli_has(const vr_invocation *call, vr_option option) {
  return vr_cli_values(call, option)->count > 0;
}

// Sets the job's threads from -j.
bool vr_cli_read_threads(vr_invocation *call);
// Reads -j, loads the pack, prints its diagnostics, and binds the -D parameters.
bool vr_cli_prepare_pack(vr_invocation *call);
bool vr_cli_select_rules(vr_invocation *call);
// Prepares the pack and selects its rules.
bool vr_cli_prepare_job(vr_invocation *call);
bool vr_cli_prepare_runs(vr_invocation *call, bool needs_input);
// Evaluates the prepared job on the inputs, and writes the reports.
bool vr_cli_run_job(vr_invocation *call, vr_results_kind kind);
// The same for the command after `--`, which it runs.
bool vr_cli_check_command(vr_invocation *call);
// Adds the gaps to `call->report`, masks its secrets, sets the exit code, and writes every report.
bool vr_cli_write_reports(vr_invocation *call, const vr_results *results);
bool vr_cli_print_text(vr_invocation *call);
// list.c: writes the selection to every report. The cells are listed too, unless `suite` is NULL.
bool vr_cli_write_list(vr_invocation *call, const vr_suite_selection *selection, const vr_suite *suite);

#endif
