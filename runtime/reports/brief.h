// The short form of a rule's outcome that JUnit, SARIF and GitHub reports share: a headline, a location, and
// the details as the text report prints them.
#ifndef VR_REPORTS_BRIEF_H
#define VR_REPORTS_BRIEF_H

#include "runtime/reports/results.h"

typedef struct {
  vr_text headline;     // one line of raw text on why it did not pass; empty if it did
  vr_location location; // the first check that does not hold, or else the rule; empty if neither is in a file
  vr_text details;      // escaped lines, without a final line break
} vr_brief;

vr_text vr_headline_of(vr_arena *arena, const vr_outcome *outcome);
vr_brief vr_brief_of(vr_arena *arena, const vr_report *report, const vr_outcome *outcome);
// The details, after the headline if the rule failed or warned, for viewers that show only a message's start.
vr_text vr_headline_and_details(vr_arena *arena, const vr_outcome *outcome, const vr_brief *brief);
// Returns the error that prevented a verdict, as escaped lines without a final line break.
vr_text vr_error_details(vr_arena *arena, const vr_results *results);

// junit.c: adds a whole report that has one test case. The two names must need no escaping.
void vr_write_junit_case(vr_buffer *out, const char *suite, const char *name, vr_verdict verdict,
                         const vr_brief *brief);
// github.c: adds an annotation that belongs to no rule. The lines are already escaped.
void vr_annotate_error(vr_buffer *out, const char *title, vr_text lines);

#endif
