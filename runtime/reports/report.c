// The names of verdicts, and the end of a report's life.
#include "runtime/reports/report.h"

const char *vr_verdict_name(vr_verdict verdict) {
  static const char *const names[VR_VERDICT_COUNT] = {
      [VR_VERDICT_SKIP] = "skip", [VR_VERDICT_PASS] = "pass",           [VR_VERDICT_WAIVED] = "waived",
      [VR_VERDICT_WARN] = "warn", [VR_VERDICT_UNCHECKED] = "unchecked", [VR_VERDICT_FAIL] = "fail",
  };
  return names[verdict];
}

void vr_report_free(vr_report *report) {
  vr_arena_free(&report->arena);
  free(report->outcomes.items);
  free(report->cells.items);
  *report = (vr_report){0};
}
