// The results of checking runs: what the engine fills and the reports print.
#ifndef VR_REPORTS_REPORT_H
#define VR_REPORTS_REPORT_H

#include "common/model.h"

// From best to worst.
typedef enum {
  VR_VERDICT_SKIP,
  VR_VERDICT_PASS,
  VR_VERDICT_WAIVED,
  VR_VERDICT_WARN,
  VR_VERDICT_UNCHECKED,
  VR_VERDICT_FAIL,
  VR_VERDICT_COUNT
} vr_verdict;

typedef struct {
  vr_text file;
  uint32_t line;
} vr_location;

// A row that a finding shows.
typedef struct {
  vr_value cells; // a list, one for each heading; a cell may be absent
  vr_text file;   // the input that holds it
  vr_text record; // where in that file: "region 17"
} vr_witness;

// What one check has to say, in one format and one turn of its loops. Texts may be empty.
typedef struct {
  vr_verdict verdict; // FAIL or UNCHECKED; SKIP if the check was left out for this format
  vr_format format;
  vr_location location;
  vr_text source;    // the statement as written
  vr_text turn;      // which turn of the loops round it: `op = "getmem"`
  vr_text summary;   // what went wrong, perhaps on several lines: "1 of 2 calls breaks it"
  vr_text message;   // the rule's own, after `else`
  vr_value values;   // a record of labels and their values, or missing
  vr_value headings; // a list of texts, if there are witnesses
  const vr_witness *witnesses;
  size_t witness_count;
  uint64_t offenders;  // how many rows the witnesses are the first of
  uint64_t more_turns; // how many later turns of the loops did not hold either, and have no finding
} vr_finding;

// A rule's verdict in one format. A rule that reads no trace table has one, in VR_FORMAT_NONE.
typedef struct {
  vr_format format;
  vr_verdict verdict;
  vr_text reason; // why it was skipped, or that the run lacks a format which the rule names
} vr_format_verdict;

// One rule on one run.
typedef struct {
  vr_text run, name, title;
  vr_value tags; // a list of texts
  vr_location location;
  bool is_warning;
  vr_verdict verdict; // the worst of its formats'
  vr_format_verdict formats[VR_FORMAT_COUNT];
  size_t format_count;
  const vr_finding *findings;
  size_t finding_count;
  vr_value yielded; // for `vrun query`: a record of each format's name ("" for none) and its value
} vr_outcome;

// All zeroes is an empty report. It owns all that it points to, so it outlives packs and runs.
typedef struct {
  vr_arena arena;
  VR_ARRAY(vr_outcome) outcomes;
} vr_report;

const char *vr_verdict_name(vr_verdict verdict);
void vr_report_free(vr_report *report);

#endif
