// The kinds of report that `--report` names.
#ifndef VR_REPORTS_KINDS_H
#define VR_REPORTS_KINDS_H

#include "runtime/reports/results.h"

typedef void vr_report_writer(vr_buffer *out, const vr_results *results, bool colour);

typedef struct {
  const char *name;
  vr_report_writer *write[VR_RESULTS_KIND_COUNT];
  // Whether a file with these contents is such a report.
  bool (*recognise)(vr_text contents);
  // It is for people, who read errors on stderr, so an error goes only to its files.
  bool is_for_people;
} vr_report_kind;

// The first is the default. One without a name ends the list.
const vr_report_kind *vr_report_kinds(void);

vr_report_writer vr_write_text_verdicts, vr_write_text_answers, vr_write_text_error;
vr_report_writer vr_write_json_verdicts, vr_write_json_answers, vr_write_json_error;
bool vr_is_text_report(vr_text contents);
bool vr_is_json_report(vr_text contents);

// Adds a line for each answer that is absent, which the text report leaves out.
void vr_write_absent_answers(vr_buffer *out, const vr_results *results, const char *program);

#endif
