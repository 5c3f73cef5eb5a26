// The rows round the offenders of a run, for a report that draws them.
#ifndef VR_ENGINE_TIMELINES_H
#define VR_ENGINE_TIMELINES_H

#include "runtime/engine/roster.h"
#include "runtime/reports/report.h"

// Gives timelines to some findings of the outcomes from `first` on, with one scan for them all. The roster is
// the one that they were checked with. A picture must not change a verdict, so a failed scan just gives none.
void vr_gather_timelines(const vr_roster *roster, vr_report *report, size_t first);

#endif
