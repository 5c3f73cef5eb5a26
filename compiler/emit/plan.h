// Plans a selection: which of its conditions are joins, and the order in which they run.
#ifndef VR_COMPILER_EMIT_PLAN_H
#define VR_COMPILER_EMIT_PLAN_H

#include "compiler/ir/build.h"

// The same rows, with the steps in the order of the query's stages, and with the inputs of a TABLE filled in.
const vr_selection *vr_plan(vr_builder *b, const vr_selection *selection);

// Whether running the step on a row could fail a check, so that it matters which rows reach it.
bool vr_step_can_fault(const vr_step *step);
// Whether it is a condition that needs nothing but the row and static values.
bool vr_step_is_static(const vr_step *step);

#endif
