// vrun: reads the command line, opens the reports, and hands over to a subcommand.
#include "cli/vrun/invocation.h"

#include <unistd.h>

static void split_operands(vr_invocation *call) {
  const vr_words *operands = &call->arguments.operands;
  bool has_subject =
      vr_commands[call->arguments.command].form == VR_FORM_SUBJECT && !vr_cli_has(call, VR_OPTION_STATEMENTS);
  if (has_subject && operands->count) call->subject = operands->items[0];
  for (size_t i = has_subject; i < operands->count; i++)
    VR_APPEND(&call->arena, call->inputs, operands->items[i]);
}

// Code scanning shows a result only in a file of the repository. Without a pack's file, the nearest thing is
// the GitHub workflow that holds the command, which is named as `owner/repository/PATH@ref`.
static vr_text find_fallback_location(const vr_invocation *call) {
  if (call->subject && vr_is_regular_file(call->subject)) return vr_text_from(call->subject);
  const char *workflow = getenv("GITHUB_WORKFLOW_REF");
  const char *path = workflow ? strstr(workflow, "/.github/workflows/") : NULL;
  if (path) return (vr_text){path + 1, strcspn(path + 1, "@")};
  if (call->inputs.count) return vr_text_from(call->inputs.items[0]);
  const char *log = vr_option_value(&call->arguments, VR_OPTION_LOG);
  return vr_text_from(log && strcmp(log, "-") != 0 ? log : "");
}

static bool open_baselines(vr_invocation *call, vr_error *error) {
  if (!vr_baselines_open(&call->baselines, error)) return false;
  for (size_t i = 0; call->arguments.rest && i < call->inputs.count; i++)
    if (!vr_baselines_require_outside(&call->baselines, call->inputs.items[i], error)) return false;
  return vr_baselines_require_outside(&call->baselines, vr_option_value(&call->arguments, VR_OPTION_OUT),
                                      error);
}

static bool open_outputs(vr_invocation *call, vr_error *error) {
  vr_words read = {0};
  // A pack's folder is no run: only its .vrule files are read, and no report goes to such a file.
  if (call->subject && !vr_is_folder(call->subject)) VR_APPEND(&call->arena, read, call->subject);
  for (size_t i = 0; i < call->inputs.count; i++)
    VR_APPEND(&call->arena, read, call->inputs.items[i]);
  for (size_t i = 0; i < call->baselines.count; i++)
    if (call->baselines.items[i].is_run) VR_APPEND(&call->arena, read, call->baselines.items[i].path);
  const char *pack = vr_option_value(&call->arguments, VR_OPTION_PACK);
  if (pack && !vr_is_folder(pack)) VR_APPEND(&call->arena, read, pack);
  const vr_words *logs = vr_cli_values(call, VR_OPTION_LOG);
  for (size_t i = 0; i < logs->count; i++)
    VR_APPEND(&call->arena, read, strcmp(logs->items[i], "-") == 0 ? "/dev/stdin" : logs->items[i]);
  call->outputs.baselines = vr_cli_values(call, VR_OPTION_BASELINE);
  call->outputs.colour = vr_use_colour(call->arguments.colour, STDOUT_FILENO);
  bool ok = vr_outputs_open(&call->outputs, vr_cli_values(call, VR_OPTION_REPORT), &read, error);
  call->job.with_timelines = vr_outputs_draw_timelines(&call->outputs);
  bool gives_answers =
      call->arguments.command == VR_COMMAND_QUERY || call->arguments.command == VR_COMMAND_SHOW;
  // `vrun mutate` has writers of its own, and checks for them itself.
  if (!ok || call->arguments.command == VR_COMMAND_MUTATE) return ok;
  if (call->arguments.command == VR_COMMAND_DIFF)
    return vr_outputs_can_hold(&call->outputs, VR_RESULTS_DIFF, error);
  return vr_outputs_can_hold(&call->outputs, gives_answers ? VR_RESULTS_ANSWERS : VR_RESULTS_VERDICTS, error);
}

static bool is_allowed_under_mpi(const vr_arguments *arguments, vr_error *error) {
  bool only_reads =
      arguments->command == VR_COMMAND_QUERY || (arguments->command == VR_COMMAND_CHECK && !arguments->rest);
  return only_reads || VR_FAIL(error, "vrun-mpi only checks and queries files; use vrun for this");
}

// A report may hold a verdict already. All are removed first, in case there is no memory to write the error.
static void report_out_of_memory(void *context, const char *cause) {
  vr_invocation *call = context;
  vr_error ignored;
  for (size_t i = 0; i < call->outputs.list.count; i++)
    if (call->outputs.list.items[i].target.kind == VR_TARGET_FILE && !call->outputs.list.items[i].is_baseline)
      vr_target_clear(&call->outputs.list.items[i].target, &ignored);
  vr_results results = {
      .kind = VR_RESULTS_ERROR, .error = vr_text_from(cause), .fallback_location = call->fallback_location};
  vr_outputs_write(&call->outputs, &results, &ignored);
}

static bool dispatch(vr_invocation *call, int argc, char **argv) {
#define HANDLER(id, name, handler, form, usage) [VR_COMMAND_##id] = (handler),
  static bool (*const handlers[VR_COMMAND_COUNT])(vr_invocation *) = {VR_VRUN_COMMANDS(HANDLER)};
  bool ok = vr_parse_arguments(&call->arguments, VR_COMMAND_CHECK, argc, argv, &call->error);
  if (ok && vr_help_or_version(&call->arguments, &call->text)) return vr_cli_print_text(call);
  const vr_mpi_group *group = call->job.group;
  if (ok && group) ok = is_allowed_under_mpi(&call->arguments, &call->error);
  if (vr_commands[call->arguments.command].form != VR_FORM_OWN_FLAGS) {
    split_operands(call);
    vr_error later;
    call->fallback_location = find_fallback_location(call);
    // Old reports go before anything is read, since reading may take long enough for vrun to be killed.
    call->baselines = vr_baselines_at(vr_cli_values(call, VR_OPTION_BASELINE));
    if (!group || group->index == 0) ok &= open_outputs(call, ok ? &call->error : &later);
  }
  vr_set_last_words(report_out_of_memory, call);
  ok = ok && vr_watch_memory(vr_option_value(&call->arguments, VR_OPTION_MAX_MEMORY), &call->error);
  // With a limit of one byte, nothing fits, which lets tests spill the rows of a small trace.
  const char *spills_all = getenv("VRULE_SPILL_ALL");
  call->job.memory_limit = spills_all && strcmp(spills_all, "1") == 0 ? 1 : vr_memory_limit();
  ok = ok && open_baselines(call, &call->error) && handlers[call->arguments.command](call);
  vr_stop_watching_memory();
  return ok;
}

// Says why there is no verdict, on stderr and in each report.
static void report_no_verdict(vr_invocation *call) {
  vr_buffer why = {0};
  if (call->loaded.diagnostics.errors) {
    vr_diagnostics_print(&call->loaded.diagnostics, false, &why);
  } else {
    vr_mask_error(&call->secrets, &call->error);
    vr_stderr_error(call->arguments.program, &call->error, call->arguments.colour);
    vr_buffer_puts(&why, call->error.message);
  }
  vr_results results = {.kind = VR_RESULTS_ERROR,
                        .error = vr_text_trim(vr_buffer_text(&why)),
                        .fallback_location = call->fallback_location};
  vr_error second;
  if (!vr_outputs_write(&call->outputs, &results, &second) &&
      strcmp(second.message, call->error.message) != 0)
    vr_stderr_error(call->arguments.program, &second, call->arguments.colour);
  call->exit_code = VR_EXIT_NO_VERDICT;
  vr_buffer_free(&why);
}

int vr_vrun(int argc, char **argv, vr_mpi_group *group) {
  vr_console_start();
  vr_invocation call = {.job.group = group};
  bool ok = dispatch(&call, argc, argv);
  if (group && !ok && !call.error.message[0]) vr_error_set(&call.error, "the pack does not compile");
  if (group) ok = vr_mpi_group_finish(group, ok, &call.error);
  if (!ok) report_no_verdict(&call);
  vr_set_last_words(NULL, NULL);
  vr_arena_free(&call.arena);
  vr_buffer_free(&call.text);
  vr_report_free(&call.report);
  vr_baselines_free(&call.baselines);
  vr_buffer_free(&call.baseline_notes);
  vr_runs_free(&call.runs);
  vr_arena_free(&call.secrets.arena);
  vr_loaded_free(&call.loaded);
  vr_arena_free(&call.outputs.arena);
  vr_arena_free(&call.arguments.arena);
  return (int)call.exit_code;
}
