// `vrun mutate`: mutation testing for packs. A pack and a run that passes it go in. Out come the faults that
// the pack catches, and a suggested rule for each one that it misses.
//
// The "baseline" is the run as recorded. A "fault" is one deliberate change, such as "drop one kernel gemm",
// and a "mutant" is the run with one fault injected. The pack catches the fault if the mutant fails. No file
// is rewritten: rows are edited on their way from the reader to the engine, so that one implementation serves
// every format.
//
// survey.c finds what the run holds, plan.c chooses the faults, inject.c evaluates each mutant, and
// suggestions.c writes rules for the faults that were missed. The files are parsed once for all of that (see
// runtime/trace/row_cache.h), and a rule that a fault cannot affect keeps the outcome of the baseline.
#ifndef VR_MUTATE_MUTATION_H
#define VR_MUTATE_MUTATION_H

#include "authoring/mutate/survey.h"
#include "driver/runs.h"

typedef enum {
  VR_FAULT_DROP,
  VR_FAULT_CHANGE,
  VR_FAULT_SWAP,
  VR_FAULT_SYNC,
  VR_FAULT_COPY,
  VR_FAULT_RENAME,
  VR_FAULT_LOSE_RANK,
  VR_FAULT_SLOW,
  VR_FAULT_DTYPE,
  VR_FAULT_KIND_COUNT
} vr_fault_kind;

// A step must be this many nanoseconds long to hold the rows that are added at its end.
enum { VR_MIN_STEP_NS = 8 };

typedef struct {
  vr_fault_kind kind;
  vr_surveyed_operation *operation;       // NULL for a sync, a copy or a lost rank
  bool hits_all_rows;                     // it affects every row of the operation, not just one
  bool is_to_host;                        // an added copy's direction
  vr_field field;                         // the field to change
  vr_text key;                            // if that is `args`
  int64_t rank;                           // the rank to lose
  vr_format format;                       // the first that it is planted in; the others follow this one
  const vr_instance *at[VR_FORMAT_COUNT]; // the one row, or the step, if the format has it
  uint64_t random_key, turn;              // the sort keys by which faults are sampled
  vr_text description;

  VR_ARRAY(vr_text) caught_by; // the names of rules
  vr_text suggestion_name,
      suggestion; // a rule that passes the baseline and catches it; empty if none was found
} vr_fault;

// One `expect`, `every`, `some` or `no` of a selected rule.
typedef struct {
  size_t rule_index; // in the pack
  vr_text rule, source;
  vr_location location;
  const char *note; // why no fault may be able to make it fail, or NULL
  bool has_failed;
} vr_tracked_check;

typedef struct {
  vr_fields of[VR_TABLE_COUNT];
} vr_fields_by_table;

// Set the first four members. The caller frees it whatever the result.
typedef struct {
  const vr_job *job;
  const vr_runs *runs; // with one input
  uint64_t seed;
  double min_score;

  vr_arena arena;
  const vr_outcome **baseline;     // for each of the pack's rules; NULL if it is not selected
  vr_fields_by_table *fields_read; // for each of the pack's rules
  vr_run run;
  vr_run_survey survey;
  VR_ARRAY(vr_fault) faults;
  // These target names that the pack mentions, to show that its checks can fail. They are not scored.
  VR_ARRAY(vr_fault) extra_faults;
  size_t possible, caught;
  const char *not_applicable[VR_FAULT_KIND_COUNT]; // why, for each kind that was not planted
  VR_ARRAY(vr_tracked_check) checks;
} vr_mutation;

// mutation.c: `baseline` is the report of the run without faults. False if none could be planted.
bool vr_mutate(vr_mutation *mutation, const vr_report *baseline, vr_error *error);
bool vr_mutation_passes(const vr_mutation *mutation);
void vr_mutation_free(vr_mutation *mutation);

// plan.c: chooses the faults, and then, once the survey lists their operations' rows, their places.
const char *vr_fault_kind_name(vr_fault_kind kind);
void vr_choose_faults(vr_mutation *mutation);
void vr_place_faults(vr_mutation *mutation);

// inject.c: evaluates the job on the run with the fault in it, and says whether that changed any row.
bool vr_evaluate_mutant(const vr_mutation *mutation, const vr_fault *fault, const vr_job *job,
                        vr_report *report, bool *has_changed, vr_error *error);

// affected_rules.c: the first sets `fields_read`, which the second needs.
void vr_list_fields_read(vr_mutation *mutation);
bool vr_can_affect(const vr_mutation *mutation, const vr_fault *fault, size_t rule);

// checks.c
// Whether the pack has this name as a text, or a regex that matches it.
bool vr_pack_mentions(const vr_pack *pack, vr_text name);
void vr_list_checks(vr_mutation *mutation);
// `outcomes` has one for each of the pack's selected rules, by its index in the pack.
void vr_note_failed_checks(vr_mutation *mutation, const vr_outcome *const *outcomes);

// suggestions.c: finds a rule for each fault that none caught.
bool vr_suggest_rules(vr_mutation *mutation, vr_error *error);

#endif
