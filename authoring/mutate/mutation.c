// Surveys the run, evaluates the pack on each mutant in turn, and counts the faults that it catches.
#include "authoring/mutate/mutation.h"

#include "authoring/generate/inventory.h"
#include "driver/commands/progress.h"
#include "driver/review/review.h"
#include "runtime/trace/row_cache.h"
#include "runtime/vm/vm.h"

static vr_value regex_in(const vr_pack *pack, const vr_value *statics, const vr_program *program) {
  for (size_t i = 0; i < program->count; i++) {
    const vr_instruction *step = &pack->code.items[program->first + i];
    if (step->op != VR_OP_STATIC && step->op != VR_OP_CONST) continue;
    vr_value value = step->op == VR_OP_STATIC ? statics[step->a] : pack->constants.items[step->a];
    if (value.kind == VR_REGEX) return value;
  }
  return vr_missing();
}

static bool selects_steps(vr_text condition) {
  return vr_text_is(condition, "name ~ step") || vr_text_starts(condition, "name ~ step or ");
}

// If the pack selects `markers where name ~ step`, as std/steady-state does, its regex is used, so that
// faults land in the steps that its rules look at.
static vr_value step_of_pack(vr_mutation *mutation) {
  const vr_pack *pack = mutation->job->pack;
  vr_vm vm = {.pack = pack, .params = mutation->job->params};
  vr_value *statics = vr_vm_compute_statics(&vm), step = vr_missing();
  for (size_t i = 0; i < pack->queries.count && vr_is_absent(step); i++) {
    const vr_query *query = &pack->queries.items[i];
    if (query->table != VR_T_MARKERS || !query->stages.count) continue;
    const vr_stage *stage = vr_query_stage(pack, query, 0);
    if (stage->kind == VR_STAGE_WHERE && selects_steps(vr_pack_text(pack, stage->text)))
      step = vr_value_clone(&mutation->arena, regex_in(pack, statics, &pack->programs.items[stage->program]));
  }
  vr_vm_free(&vm);
  free(statics);
  return step;
}

// Sets `outcomes[i]` for each rule i that the job selects. The report has theirs in the same order.
static void index_outcomes(const vr_job *job, const vr_report *report, const vr_outcome **outcomes) {
  for (size_t i = 0, next = 0; i < job->pack->rules.count; i++)
    if (!job->selected || job->selected[i]) outcomes[i] = &report->outcomes.items[next++];
}

// An extra fault has no score, so it is tried only on the rules with a check that has not failed yet.
static bool *select_rules(const vr_mutation *mutation, const vr_fault *fault, bool is_extra) {
  size_t count = mutation->job->pack->rules.count;
  bool *selected = vr_alloc(count + 1, sizeof *selected);
  for (size_t i = 0; i < mutation->checks.count; i++)
    selected[mutation->checks.items[i].rule_index] |= !mutation->checks.items[i].has_failed;
  for (size_t i = 0; i < count; i++)
    selected[i] = mutation->baseline[i] && (selected[i] || !is_extra) && vr_can_affect(mutation, fault, i);
  return selected;
}

// A waived rule or a warning does not fail the run, so it catches nothing.
static bool try_fault(vr_mutation *mutation, vr_fault *fault, bool is_extra, bool *has_changed,
                      vr_error *error) {
  vr_report report = {0};
  vr_job job = *mutation->job;
  bool *selected = select_rules(mutation, fault, is_extra);
  job.selected = selected;
  bool ok = vr_evaluate_mutant(mutation, fault, &job, &report, has_changed, error) &&
            vr_review(&job, NULL, NULL, &report, 0, error);
  if (ok && *has_changed) {
    const vr_outcome **outcomes = (const vr_outcome **)vr_arena_copy(
        &report.arena, (const void *)mutation->baseline, job.pack->rules.count * sizeof *outcomes);
    index_outcomes(&job, &report, outcomes);
    vr_note_failed_checks(mutation, outcomes);
    for (size_t i = 0; i < report.outcomes.count; i++)
      if (report.outcomes.items[i].verdict >= VR_VERDICT_UNCHECKED)
        VR_PUSH(fault->caught_by, vr_text_copy(&mutation->arena, report.outcomes.items[i].name));
  }
  vr_report_free(&report);
  free(selected);
  return ok;
}

// A fault that changed no row is forgotten.
static bool try_faults(vr_mutation *mutation, vr_error *error) {
  vr_progress *progress = vr_progress_start(mutation->faults.count);
  size_t kept = 0;
  bool ok = true;
  for (size_t i = 0; ok && i < mutation->faults.count; i++) {
    vr_fault fault = mutation->faults.items[i];
    bool has_changed = false;
    vr_progress_begin(progress, fault.description.ptr);
    ok = try_fault(mutation, &fault, false, &has_changed, error);
    vr_progress_end(progress, fault.description.ptr);
    mutation->possible -= !has_changed;
    if (!has_changed) continue;
    mutation->not_applicable[fault.kind] = NULL;
    mutation->caught += fault.caught_by.count > 0;
    mutation->faults.items[kept++] = fault;
  }
  mutation->faults.count = kept;
  vr_progress_stop(progress);
  return ok;
}

static bool has_check_to_fail(const vr_mutation *mutation) {
  for (size_t i = 0; i < mutation->checks.count; i++)
    if (!mutation->checks.items[i].has_failed && !mutation->checks.items[i].note) return true;
  return false;
}

// Without the extra faults, a check on one of many kernels would be reported as never failing whenever the
// random sample missed that kernel.
static bool try_extra_faults(vr_mutation *mutation, vr_error *error) {
  vr_progress *progress = vr_progress_start(mutation->extra_faults.count);
  bool ok = true, has_changed = false;
  for (size_t i = 0; ok && i < mutation->extra_faults.count && has_check_to_fail(mutation); i++) {
    vr_fault extra = mutation->extra_faults.items[i];
    vr_progress_begin(progress, extra.description.ptr);
    ok = try_fault(mutation, &extra, true, &has_changed, error);
    vr_progress_end(progress, extra.description.ptr);
    free(extra.caught_by.items);
  }
  vr_progress_stop(progress);
  return ok;
}

// A change of dtype shows in the operator too, and an editor cannot follow the link from a kernel to it.
static bool survey_operators(vr_mutation *mutation, vr_error *error) {
  VR_ARRAY(vr_surveyed_operation *) kernels = {0};
  size_t scored = mutation->faults.count;
  for (size_t i = 0; i < scored + mutation->extra_faults.count; i++) {
    const vr_fault *fault =
        i < scored ? &mutation->faults.items[i] : &mutation->extra_faults.items[i - scored];
    if (fault->kind == VR_FAULT_DTYPE && fault->operation->has_typed_operator)
      VR_PUSH(kernels, fault->operation);
  }
  bool ok = vr_survey_operators(kernels.items, kernels.count, mutation->job, &mutation->run, error);
  free((void *)kernels.items);
  return ok;
}

bool vr_mutate(vr_mutation *mutation, const vr_report *baseline, vr_error *error) {
  vr_run *run = &mutation->run;
  if (!vr_runs_open(mutation->runs, 0, true, run, error)) return false;
  run->row_cache = vr_row_cache_open(run);
  vr_value step = step_of_pack(mutation);
  if (vr_is_absent(step) && !vr_find_step_marker(run, mutation->job->threads, &mutation->arena, &step, error))
    return false;
  if (!vr_survey_operations(&mutation->survey, mutation->job, run, step, error)) return false;
  vr_choose_faults(mutation);
  if (!vr_survey_instances(&mutation->survey, mutation->job, run, error)) return false;
  if (!survey_operators(mutation, error)) return false;
  vr_place_faults(mutation);
  mutation->baseline = VR_NEW_ARRAY(&mutation->arena, const vr_outcome *, mutation->job->pack->rules.count);
  index_outcomes(mutation->job, baseline, mutation->baseline);
  vr_list_checks(mutation);
  vr_list_fields_read(mutation);
  if (!try_faults(mutation, error)) return false;
  if (!mutation->faults.count)
    return VR_FAIL(error, "%s: no fault can be planted, as it has no trace with calls or GPU rows",
                   run->name);
  return try_extra_faults(mutation, error) && vr_suggest_rules(mutation, error);
}

// The margin is for the rounding of a share such as 70%.
bool vr_mutation_passes(const vr_mutation *mutation) {
  return (double)mutation->caught / (double)mutation->faults.count >= mutation->min_score - 1e-12;
}

void vr_mutation_free(vr_mutation *mutation) {
  for (size_t i = 0; i < mutation->faults.count; i++)
    free(mutation->faults.items[i].caught_by.items);
  free(mutation->faults.items);
  free(mutation->extra_faults.items);
  free(mutation->checks.items);
  vr_run_survey_free(&mutation->survey);
  vr_row_cache_close(mutation->run.row_cache);
  vr_run_close(&mutation->run);
  vr_arena_free(&mutation->arena);
}
