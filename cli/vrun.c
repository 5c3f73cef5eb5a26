// vrun: checks runs against a pack, answers queries about them, and shows what they hold.
#include "cli/options.h"
#include "driver/outputs.h"
#include "driver/params.h"
#include "driver/runs.h"
#include "driver/select.h"
#include "runtime/reports/describe.h"

#include <limits.h>
#include <unistd.h>

// All that one invocation holds.
typedef struct {
  vr_arguments arguments;
  const char *subject; // the PACK or the EXPRESSION, if one was given
  vr_words inputs;
  vr_outputs outputs;
  vr_loaded loaded;
  vr_job job;
  vr_runs runs;
  vr_report report;
  vr_buffer text; // what goes to standard output in place of a report
  vr_arena arena;
  vr_exit_code exit_code;
  vr_error error;
} invocation;

static const vr_words *given(const invocation *call, vr_option option) {
  return &call->arguments.values[option];
}

static void split_operands(invocation *call) {
  const vr_words *operands = &call->arguments.operands;
  bool has_subject = call->arguments.command != VR_COMMAND_SHOW && !given(call, VR_OPTION_STATEMENTS)->count;
  if (has_subject && operands->count) call->subject = operands->items[0];
  for (size_t i = has_subject; i < operands->count; i++)
    VR_PUSH(call->inputs, operands->items[i]);
}

static bool open_outputs(invocation *call, vr_error *error) {
  vr_words read = {0};
  // A pack's folder is no run: only its .vrule files are read, and no report goes to such a file.
  if (call->subject && !vr_is_folder(call->subject)) VR_PUSH(read, call->subject);
  for (size_t i = 0; i < call->inputs.count; i++)
    VR_PUSH(read, call->inputs.items[i]);
  const vr_words *logs = given(call, VR_OPTION_LOG);
  for (size_t i = 0; i < logs->count; i++)
    VR_PUSH(read, strcmp(logs->items[i], "-") == 0 ? "/dev/stdin" : logs->items[i]);
  call->outputs.colour = vr_wants_colour(call->arguments.colour, STDOUT_FILENO);
  bool ok = vr_outputs_open(&call->outputs, given(call, VR_OPTION_REPORT), &read, error);
  free(read.items);
  return ok;
}

static bool read_threads(invocation *call) {
  const char *word = vr_option_value(&call->arguments, VR_OPTION_JOBS);
  if (!word) return true;
  char *end = NULL;
  long threads = strtol(word, &end, 10);
  if (*end || threads < 1 || threads > INT_MAX)
    return VR_FAIL(&call->error, "-j takes a whole number from 1 up, not '%s'", word);
  call->job.threads = (unsigned)threads;
  return true;
}

static bool load(invocation *call) {
  const vr_words *statements = given(call, VR_OPTION_STATEMENTS);
  if (call->arguments.command == VR_COMMAND_QUERY) {
    if (!call->subject) return VR_FAIL(&call->error, "no EXPRESSION was given; see vrun --help");
    vr_source_file source = {VR_TEXT_OF("<query>"), vr_text_from(call->subject)};
    return vr_load_text(&call->loaded, VR_COMPILE_EXPRESSION, source, &call->error);
  }
  if (statements->count) {
    vr_buffer lines = {0};
    for (size_t i = 0; i < statements->count; i++)
      vr_buffer_printf(&lines, "%s%s", i ? "\n" : "", statements->items[i]);
    vr_source_file source = {VR_TEXT_OF("<inline>"), vr_buffer_finish(&lines, &call->arena)};
    return vr_load_text(&call->loaded, VR_COMPILE_STATEMENTS, source, &call->error);
  }
  if (!call->subject || !*call->subject) return VR_FAIL(&call->error, "no PACK was given; see vrun --help");
  return vr_refuse_misspelt_command(&call->arguments, &call->error) &&
         vr_load_pack(&call->loaded, &call->subject, 1, &call->error);
}

static bool prepare_job(invocation *call) {
  vr_job *job = &call->job;
  bool loaded = read_threads(call) && load(call);
  vr_say_diagnostics(&call->loaded.diagnostics, call->arguments.colour);
  job->pack = &call->loaded.pack;
  job->without_filters = given(call, VR_OPTION_NO_PUSHDOWN)->count > 0;
  return loaded &&
         vr_select_rules(job->pack, given(call, VR_OPTION_RULE), given(call, VR_OPTION_TAG), &call->arena,
                         &job->selected, &call->error) &&
         vr_bind_params(&call->loaded, given(call, VR_OPTION_DEFINE), &call->arena, &job->params,
                        &call->error);
}

static bool prepare_runs(invocation *call, bool needs_input) {
  if (needs_input && call->inputs.count == 0 && given(call, VR_OPTION_LOG)->count == 0)
    return VR_FAIL(&call->error, "no INPUT was given; name a trace, a log or a directory");
  return vr_runs_prepare(&call->runs, &call->inputs, given(call, VR_OPTION_LOG), &call->error);
}

static bool print_text(invocation *call) {
  return vr_write_stdout(vr_buffer_text(&call->text), &call->error);
}

static bool run_job(invocation *call, vr_results_kind kind) {
  bool needs_input = kind == VR_RESULTS_VERDICTS || vr_pack_reads_input(call->job.pack);
  if (!vr_require_params(call->job.pack, call->job.params, &call->error) || !prepare_runs(call, needs_input))
    return false;
  vr_loaded_use_paths(&call->loaded);
  if (!vr_runs_check(&call->runs, &call->job, &call->report, &call->error)) return false;
  vr_results results = {.kind = kind, .report = &call->report, .run_count = vr_runs_count(&call->runs)};
  call->exit_code = vr_results_exit_code(&results);
  if (!vr_outputs_write(&call->outputs, &results, &call->error)) return false;
  if (kind == VR_RESULTS_ANSWERS) {
    vr_write_absent_answers(&call->text, &results, call->arguments.program);
    vr_say(&call->text);
  }
  return true;
}

static bool check(invocation *call) {
  if (!prepare_job(call)) return false;
  if (!given(call, VR_OPTION_LIST)->count) return run_job(call, VR_RESULTS_VERDICTS);
  if (given(call, VR_OPTION_REPORT)->count)
    return VR_FAIL(&call->error, "--list checks nothing, so it has no --report");
  vr_describe_pack(&call->text, call->job.pack, call->job.selected);
  return print_text(call);
}

static bool query(invocation *call) {
  return prepare_job(call) && run_job(call, VR_RESULTS_ANSWERS);
}

static bool show(invocation *call) {
  return prepare_runs(call, true) && vr_runs_describe(&call->runs, &call->text, &call->error) &&
         print_text(call);
}

static bool obey(invocation *call, int argc, char **argv) {
  static bool (*const handlers[VR_COMMAND_COUNT])(invocation *) = {
      [VR_COMMAND_CHECK] = check, [VR_COMMAND_QUERY] = query, [VR_COMMAND_SHOW] = show};
  bool ok = vr_parse_arguments(&call->arguments, VR_COMMAND_CHECK, argc, argv, &call->error);
  if (ok && vr_answer_about_program(&call->arguments, &call->text)) return print_text(call);
  split_operands(call);
  vr_error later;
  ok &= open_outputs(call, ok ? &call->error : &later);
  return ok && handlers[call->arguments.command](call);
}

// Says why there is no verdict, on stderr and in each report.
static void give_no_verdict(invocation *call) {
  vr_buffer why = {0};
  if (call->loaded.diagnostics.errors) {
    vr_diagnostics_print(&call->loaded.diagnostics, false, &why);
  } else {
    vr_say_error(call->arguments.program, &call->error, call->arguments.colour);
    vr_buffer_puts(&why, call->error.message);
  }
  vr_results results = {.kind = VR_RESULTS_ERROR, .error = vr_text_trim(vr_buffer_text(&why))};
  vr_error second;
  if (!vr_outputs_write(&call->outputs, &results, &second) &&
      strcmp(second.message, call->error.message) != 0)
    vr_say_error(call->arguments.program, &second, call->arguments.colour);
  call->exit_code = VR_EXIT_NO_VERDICT;
  vr_buffer_free(&why);
}

int main(int argc, char **argv) {
  vr_console_start();
  invocation call = {0};
  if (!obey(&call, argc, argv)) give_no_verdict(&call);
  vr_arena_free(&call.arena);
  vr_buffer_free(&call.text);
  vr_report_free(&call.report);
  vr_runs_free(&call.runs);
  vr_loaded_free(&call.loaded);
  vr_outputs_free(&call.outputs);
  free(call.inputs.items);
  vr_arguments_free(&call.arguments);
  return (int)call.exit_code;
}
