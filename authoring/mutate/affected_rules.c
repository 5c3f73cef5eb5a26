// Finds the rules whose verdict a fault can change, so that the others need not be evaluated again. The
// engine's planner says which fields each rule reads, those of its relations included.
#include "authoring/mutate/mutation.h"
#include "runtime/planning/scan_plan.h"
#include "runtime/vm/vm.h"

static void add_fields_read(const vr_mutation *mutation, const vr_job *job, const vr_value *statics,
                            vr_fields *fields) {
  vr_traces *traces = vr_alloc(1, sizeof *traces);
  for (vr_format format = 0; format < VR_FORMAT_COUNT; format++) {
    traces->by_format[format].format = format;
    if (mutation->survey.formats[format].ranks.count) traces->formats |= 1U << format;
  }
  vr_scan_plan plan;
  vr_scan_plan_open(&plan, job, statics, traces);
  for (vr_format format = 0; format < VR_FORMAT_COUNT; format++)
    for (vr_table table = 0; table < VR_TABLE_COUNT; table++)
      fields[table] |= traces->by_format[format].projection.tables[table].columns.fields;
  vr_scan_plan_free(&plan);
  vr_traces_rewind(traces);
  free(traces);
}

// The survey has not seen a format that is read only for the rules that name it, so any field may count.
static bool has_unsurveyed_format(const vr_run *run) {
  for (size_t i = 0; i < run->inputs.count; i++)
    if (run->inputs.items[i].set_aside) return true;
  return false;
}

void vr_list_fields_read(vr_mutation *mutation) {
  vr_job job = *mutation->job;
  size_t count = job.pack->rules.count;
  vr_vm vm = {.pack = job.pack, .params = job.params};
  vr_value *statics = vr_vm_compute_statics(&vm);
  bool *only = VR_NEW_ARRAY(&mutation->arena, bool, count);
  bool may_read_any = has_unsurveyed_format(&mutation->run);
  job.selected = only;
  mutation->fields_read = VR_NEW_ARRAY(&mutation->arena, vr_fields_by_table, count);
  for (size_t i = 0; i < count; i++) {
    only[i] = true;
    if (may_read_any)
      memset(&mutation->fields_read[i], 0xff, sizeof mutation->fields_read[i]);
    else
      add_fields_read(mutation, &job, statics, mutation->fields_read[i].of);
    only[i] = false;
  }
  vr_vm_free(&vm);
  free(statics);
}

// A rule that reads a derived field also reads its sources, so only the fields that are edited count here.
// Any rule may notice a row that is added or dropped, if only through what counts as recorded.
bool vr_can_affect(const vr_mutation *mutation, const vr_fault *fault, size_t rule) {
  const vr_fields *read = mutation->fields_read[rule].of;
  bool reads_name = (read[VR_T_KERNELS] & VR_F(NAME)) || (read[VR_T_COUNTERS] & VR_F(KERNEL));
  switch (fault->kind) {
  case VR_FAULT_CHANGE: return (read[fault->operation->table] & VR_FIELD_BIT(fault->field)) != 0;
  case VR_FAULT_SWAP: return (read[fault->operation->table] & (VR_F(START) | VR_F(END))) != 0;
  case VR_FAULT_RENAME: return reads_name;
  case VR_FAULT_DTYPE: return reads_name || (read[VR_T_CALLS] & VR_F(ARGS));
  default: return true;
  }
}
