// A report: the verdicts of rules on runs, with the evidence for each.
//
// The engine fills in a vr_report, and each writer in this folder turns it into one kind of output, such as
// text, JSON or HTML (see kinds.h). A report is plain data that owns all its memory. So writers need neither
// the pack nor the run, and a JSON report can be read back (parse.h) and merged with others (merge.h).
//
// An "outcome" is the result of one rule on one run. A "finding" says why one of the rule's checks did not
// pass. An "offender" is a row that breaks a check, and the first few are kept as "example rows". A "turn" is
// one iteration of a `for` loop. For example, if 40 rows break
//
//   no calls where blocking
//
// the rule's outcome is FAIL, and it has one finding, with 40 offenders and a few example rows.
#ifndef VR_REPORTS_REPORT_H
#define VR_REPORTS_REPORT_H

#include "pack/pack.h"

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

// What a trace says of an offender beyond its own cells. Any part may be missing or empty.
typedef struct {
  vr_value duration;
  vr_value operators; // a list of the names of those round it, outermost first
  vr_text module, frame;
  vr_text step;      // the one that it lies in, or that launched it: "step 6"
  int64_t into_step; // from the start of that step to its own
} vr_cause;

// An example row of a finding.
typedef struct {
  vr_value cells; // a list, one for each heading; a cell may be absent
  vr_text file;   // the input that holds it
  vr_text record; // where in that file: "region 17"
  bool is_timed;  // it is a trace row with a start; only then are the next three set
  int64_t process, start, record_number;
  vr_cause cause;
} vr_example_row;

// The marker of one turn of a loop over markers.
typedef struct {
  vr_text name;
  int64_t start;
  int64_t number; // of the turn, from 1; 0 if there is no such loop
} vr_loop_marker;

// One bar of a timeline: a call, marker or GPU row near a finding's first offender.
typedef struct {
  vr_text kind, name; // the kind as in `events`
  vr_text lane;       // "thread 41872", "stream 7"
  int64_t start, end; // the end may be VR_NO_END
  bool is_offender;
} vr_timeline_bar;

#define VR_NO_END INT64_MAX

// The stretch of time that a timeline covers. Some rows that start at `whole_until` or later were dropped.
typedef struct {
  int64_t start, end, complete_until;
} vr_timeline_window;

// The summary of a finding has this line if some ranks did not record what its check reads.
#define VR_GAP_ADVICE "if that is expected, choose the ranks with `where rank …`, or add `allow empty`"

// Why one check did not pass, in one format and one turn of its loops. Texts may be empty.
typedef struct {
  vr_verdict verdict; // FAIL or UNCHECKED; SKIP if the check was left out for this format
  vr_format format;
  vr_location location;
  vr_text source;    // the statement as written
  vr_text turn;      // which turn of the loops round it: `op = getmem`
  vr_text summary;   // what went wrong, perhaps on several lines: "1 of 2 calls breaks it"
  vr_text message;   // the rule's own, after `else`
  vr_value values;   // a record of labels and their values, or missing
  vr_value headings; // a list of texts, if there are example rows
  const vr_example_row *examples;
  size_t example_count;
  uint64_t offenders;           // how many rows break the check, shown or not
  uint64_t more_turns;          // how many later turns of the loops did not hold either, and have no finding
  VR_ARRAY(vr_text) same_turns; // the later turns that failed in the same way, with a finding or not
  vr_loop_marker loop_marker;   // of the innermost loop over markers round it; only the engine fills it
  const vr_timeline_bar *timeline; // only when a report that draws it was asked for; the offender is first
  size_t bar_count;
  vr_timeline_window window;
} vr_finding;

// The summary of a failed `expect` that has no comparison to describe.
#define VR_PLAIN_FAILURE "it is false"

// A value that `measure` recorded. Its name and labels identify it, within its run's workload cell.
typedef struct {
  vr_text name, unit;
  vr_value labels; // a record
  vr_value value;  // a number; missing if only the baseline has it
  vr_format format;
  bool lower_is_better;
  double tolerance;  // a fraction of the baseline
  double floor;      // in the unit: a change of this size is tolerated, however small the baseline is
  double max_noise;  // the widest prediction interval that still allows a pass, as a fraction of the baseline
  vr_value baseline; // missing if there is none; the mean, if there are several
  size_t baseline_runs;  // how many baselines have it
  double margin;         // in the unit: how far their prediction interval reaches from the mean
  vr_verdict verdict;    // PASS, FAIL or UNCHECKED
  bool has_no_direction; // `better` was not given, so `lower_is_better` means nothing
  vr_location location;  // these three are for its finding, and only the engine fills them
  vr_text source, message;
} vr_measure;

// How many rows one selection of a check, such as `calls where blocking`, was about.
typedef struct {
  vr_text source, unit; // the unit is what the rows are, in the plural
  uint64_t looked_at;   // the rows of its table
  uint64_t kept;        // those that came through its `where` and the like, summed over a loop's turns
} vr_selection_count;

// A check that held in one format, or the header of a block that read rows.
typedef struct {
  vr_format format;
  vr_location location;
  vr_text source;
  const vr_selection_count *selections;
  size_t selection_count;
} vr_check_counts;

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
  const vr_check_counts *checks; // only when a report that shows them was asked for
  size_t check_count;
  vr_value yielded; // for `vrun query`: a record of each format's name ("" for none) and its value
  const vr_measure *measures;
  size_t measure_count;
  vr_text waiver; // the reason of the waiver that covers it, even if it passed or the waiver has expired
  vr_text waived_until;
  bool waiver_expired;
} vr_outcome;

// One cell of a workload, or the command after `--`. Its outcomes have its name as their `run`. The first is
// named after the workload, and says how its commands ended or why they were skipped or never began.
typedef struct {
  vr_text name;     // `mpi[mode=sampling,target=bcast]`
  vr_text workload; // `mpi`
  vr_text kept;     // its directory, if that was kept
  vr_text repeat;   // the shell line that runs this cell again
  vr_text notes;    // lines on what vrun did that changes no verdict, such as ending a leftover process
  int64_t began;    // nanoseconds since 1970
  int64_t duration; // nanoseconds
} vr_cell;

// All zeroes is an empty report. It owns all that it points to, so it outlives packs and runs.
typedef struct {
  vr_arena arena;
  VR_ARRAY(vr_outcome) outcomes;
  VR_ARRAY(vr_cell) cells;
  unsigned shard_index, shard_count; // from 1; both 0 if the work was not shared out
  vr_text suite;                     // a digest of the work that was shared out, the same on every shard
  vr_value params;                   // of a shard: a record of the -D values, each as a literal's text
  vr_value upload;  // a record of the -D values that describe an upload to TheRock, or all zeroes
  vr_text baseline; // the path that --baseline gave, if any
  vr_text problems; // of one that was read back: a line for each cell that allows no verdict
} vr_report;

const char *vr_verdict_name(vr_verdict verdict);
bool vr_is_same_check(const vr_finding *a, const vr_finding *b);
// Whether the operators, the module and the frame are the same.
bool vr_is_same_cause(const vr_cause *a, const vr_cause *b);
bool vr_has_timed_offender(const vr_finding *finding);
vr_location vr_location_of(const vr_pack *pack, vr_arena *arena, vr_place place);
void vr_report_free(vr_report *report);

#endif
