// The parts of the text report, which other reports quote. Each adds whole lines that are safe in a CI log.
#ifndef VR_REPORTS_TEXT_H
#define VR_REPORTS_TEXT_H

#include "runtime/reports/report.h"

// A rule's heading, findings, measures and waiver.
void vr_show_outcome(vr_buffer *out, const vr_outcome *outcome, bool colour);
void vr_show_measures(vr_buffer *out, const vr_outcome *outcome);
// Where a cell's files were kept, and how to repeat it if it failed. The cell may be NULL.
void vr_show_cell(vr_buffer *out, const vr_cell *cell, vr_verdict worst);

#endif
