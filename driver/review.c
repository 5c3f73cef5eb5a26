// The baseline comes first, so that a waiver can excuse a regression.
#include "driver/review.h"

#include "driver/compare.h"
#include "driver/waivers.h"

bool vr_review(const vr_job *job, const vr_report *baseline, const vr_cell *cell, vr_report *report,
               size_t first, vr_error *error) {
  if (baseline) vr_compare_with_baseline(job, baseline, cell, report, first);
  return vr_apply_waivers(job, cell, report, first, error);
}
