// Reading a JSON report back, to merge it or to use it as a baseline.
#ifndef VR_REPORTS_PARSE_H
#define VR_REPORTS_PARSE_H

#include "runtime/input/input.h"
#include "runtime/reports/report.h"

// Whether the path is a regular file that is meant as a JSON report, sound or not: one whose top-level object
// has the key `vrule_report`.
bool vr_report_is_at(const char *path);

// Fills an empty report from the file, which may be compressed. A report that is damaged, is of a
// newer schema or has no verdicts is a failure. The caller frees the report whatever the result.
bool vr_report_read(vr_report *report, const char *path, vr_error *error);
// The same, for a file that has another name in messages.
bool vr_report_read_input(vr_report *report, const vr_input *input, vr_error *error);

#endif
