// The baseline comes first, so that a waiver can excuse a regression.
#include "driver/review/review.h"

#include "driver/review/compare.h"
#include "driver/review/waivers.h"

bool vr_review(const vr_job *job, const vr_report *baseline, const vr_cell *cell, vr_report *report,
               size_t first, vr_error *error) {
  if (baseline) vr_compare_with_baseline(job, baseline, cell, report, first);
  return vr_apply_waivers(job, cell, report, first, error);
}

bool vr_review_whole_suite(const vr_job *job, const vr_report *baseline, vr_report *report, vr_error *error) {
  size_t first = report->outcomes.count;
  vr_compare_whole_suite(baseline, report);
  return first == report->outcomes.count || vr_apply_waivers(job, NULL, report, first, error);
}
