// Runs the rules, answers in one pass all that they asked, and repeats until none is waiting.
#include "runtime/engine/engine.h"

#include "runtime/reports/gather/causes.h"
#include "runtime/reports/gather/timelines.h"
#include "runtime/reports/turns.h"
#include "runtime/run/beside.h"
#include "runtime/scanning/blame.h"
#include "runtime/verdicts/measures.h"
#include "runtime/verdicts/rule_runner.h"
#include "runtime/vm/constraints.h"

// A pass answers one more level of the queries that depend on each other, so no pack needs this many.
enum { MAX_PASSES = 4096 };

static bool limits_held(const vr_vm *vm, vr_error *error) {
  if (vm->budget.is_exceeded) *error = vm->budget.error;
  return !vm->budget.is_exceeded;
}

// The rules' step budget grows with the input. It goes by the largest result, which a pack cannot raise by
// asking more queries as it could their sum, and which is the same in every MPI process.
static uint64_t steps_earned_by_rules(const vr_scanner *scanner) {
  uint64_t most = 0;
  for (size_t i = 0; i < scanner->bound_queries.all.count; i++) {
    const vr_bound_query *bound = scanner->bound_queries.all.items[i];
    bool is_sql = scanner->pack->queries.items[bound->query].origin == VR_FROM_SQL;
    uint64_t steps = bound->accumulator.rows * (is_sql ? VR_STEPS_PER_BYTE : VR_STEPS_PER_ROW);
    if (steps > most) most = steps;
  }
  return most;
}

// The first pass happens even if no rule asks for rows, so that a damaged input never gets a verdict.
static vr_read_status run_rules(vr_scanner *scanner, vr_arena *arena, vr_outcome *outcomes, vr_error *error) {
  const vr_pack *pack = scanner->pack;
  const bool *selected = scanner->job->selected;
  vr_vm vm = {.pack = pack, .statics = scanner->statics};
  bool *is_settled = vr_alloc(pack->rules.count, sizeof(bool));
  vr_read_status status = VR_READ_OK;
  for (size_t passes = 0; status == VR_READ_OK; passes++) {
    bool waiting = !scanner->has_read;
    vm.budget.earned = steps_earned_by_rules(scanner);
    for (size_t i = 0; i < pack->rules.count; i++) {
      if (is_settled[i] || (selected && !selected[i])) continue;
      is_settled[i] = vr_run_rule(scanner, &vm, &pack->rules.items[i], arena, &outcomes[i]);
      waiting |= !is_settled[i];
      vr_blame_rule(&vm, &pack->rules.items[i]);
    }
    if (passes == MAX_PASSES) vr_error_set(error, "the pack needs more than %d passes", MAX_PASSES);
    if (passes == MAX_PASSES || !limits_held(&vm, error))
      status = VR_READ_DAMAGED;
    else if (waiting)
      status = vr_run_pass(scanner, error);
    else
      break;
    if (status == VR_READ_OK) vr_find_gaps(scanner);
  }
  free(is_settled);
  vr_vm_free(&vm);
  return status;
}

static void note_left_out_fields(vr_trace *trace) {
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++) {
    vr_fields carried = vr_fields_carried(&trace->facts, table);
    trace->left_out[table] = carried ? vr_table_about(table)->fields & ~carried : 0;
  }
}

static vr_read_status evaluate(vr_scanner scanner, vr_arena *arena, vr_outcome *outcomes, vr_error *error) {
  const vr_editor *editor = scanner.job->editor;
  vr_traces *traces = scanner.traces;
  if (editor && editor->begin) editor->begin(editor->context);
  vr_scanner_open(&scanner);
  bool ok =
      vr_find_repeats(traces->run, &traces->by_format[VR_FORMAT_NONE].projection, &traces->repeats, error);
  vr_read_status status = ok ? run_rules(&scanner, arena, outcomes, error) : VR_READ_DAMAGED;
  vr_scanner_close(&scanner);
  if (status != VR_READ_OK || !scanner.needs_left_out) return status;
  for (unsigned format = 0; format < VR_FORMAT_COUNT; format++)
    note_left_out_fields(&traces->by_format[format]);
  vr_traces_rewind(traces);
  vr_scanner again = {
      .job = scanner.job, .statics = scanner.statics, .traces = traces, .knows_left_out = true};
  return evaluate(again, arena, outcomes, error);
}

static vr_read_status attempt(const vr_job *job, const vr_value *statics, const vr_run *run, bool thorough,
                              vr_report *report, vr_error *error) {
  size_t count = job->pack->rules.count;
  vr_outcome *outcomes = vr_alloc(count, sizeof *outcomes);
  bool ok = false;
  vr_traces *traces = vr_traces_open(run, thorough, &ok, error);
  traces->spill.memory_limit = job->memory_limit;
  vr_scanner scanner = {.job = job, .statics = statics, .traces = traces};
  vr_read_status status = ok ? evaluate(scanner, &report->arena, outcomes, error) : VR_READ_DAMAGED;
  if (status == VR_READ_OK && !vr_measures_are_distinct(outcomes, count, error)) status = VR_READ_DAMAGED;
  size_t first = report->outcomes.count;
  for (size_t i = 0; status == VR_READ_OK && i < count; i++)
    if (!job->selected || job->selected[i]) VR_PUSH(report->outcomes, outcomes[i]);
  bool writes_reports = !job->group || job->group->index == 0;
  if (job->steps.kind == VR_REGEX && writes_reports) vr_gather_causes(traces, job->steps, report, first);
  for (size_t i = first; i < report->outcomes.count; i++)
    vr_fold_turns(&report->arena, &report->outcomes.items[i]);
  if (job->with_timelines && writes_reports) vr_gather_timelines(traces, report, first);
  free(outcomes);
  vr_traces_free(traces);
  return status;
}

static bool evaluate_run(const vr_job *job, const vr_run *run, vr_report *report, vr_error *error) {
  // A test or a workload's cell may have set params since the command line's were checked.
  if (!vr_validate_constraints(job->pack, job->params, error)) return false;
  vr_vm vm = {.pack = job->pack, .params = job->params};
  vr_value *statics = vr_vm_compute_statics(&vm);
  vr_blame(&vm, job, VR_BLAME_PROGRAM, vm.stopped_program);
  vr_read_status status =
      limits_held(&vm, error) ? attempt(job, statics, run, false, report, error) : VR_READ_DAMAGED;
  if (status == VR_READ_RESURVEY) status = attempt(job, statics, run, true, report, error);
  if (status == VR_READ_RESURVEY)
    vr_error_set(error, "%s: a file changed while it was being read", run->name);
  vr_vm_free(&vm);
  free(statics);
  return status == VR_READ_OK;
}

// A bit for each format that a selected rule names, or that the pack asks about with recorded().
static uint32_t formats_named(const vr_job *job) {
  const vr_pack *pack = job->pack;
  uint32_t formats = 0;
  for (size_t i = 0; i < pack->rules.count; i++) {
    const vr_rule *rule = &pack->rules.items[i];
    if (job->selected && !job->selected[i]) continue;
    formats |= rule->formats;
    for (size_t j = 0; j < rule->queries.count; j++)
      formats |= 1U << pack->queries.items[vr_pack_link(pack, rule->queries, j)].format;
  }
  for (size_t i = 0; i < pack->code.count; i++)
    if (pack->code.items[i].op == VR_OP_RECORDED) formats |= 1U << pack->code.items[i].b;
  return formats;
}

bool vr_evaluate_run(const vr_job *job, const vr_run *run, vr_report *report, vr_error *error) {
  vr_run wider;
  bool ok = vr_run_with_formats(run, formats_named(job), &wider, error) &&
            evaluate_run(job, wider.only_if_named ? &wider : run, report, error);
  vr_run_close(&wider);
  return ok;
}
