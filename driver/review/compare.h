// Holding measures against those of a baseline.
#ifndef VR_DRIVER_REVIEW_COMPARE_H
#define VR_DRIVER_REVIEW_COMPARE_H

#include "runtime/engine/engine.h"

// The arguments are those of vr_review(). It adds an outcome for a rule that only the baseline knows.
void vr_compare_with_baseline(const vr_job *job, const vr_report *baseline, const vr_cell *cell,
                              vr_report *report, size_t first);
// Adds outcomes for the measures that belong to none of the report's cells, which must be all that there are.
void vr_compare_whole_suite(const vr_report *baseline, vr_report *report);

#endif
