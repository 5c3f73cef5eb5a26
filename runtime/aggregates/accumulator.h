// Aggregates, such as `sum`, `median` and `busy`. Values go into an *accumulator* one row at a time, and one
// result comes out. For `sum(bytes of copies)`, each thread calls vr_accumulator_step() for its rows, the
// threads' accumulators are merged, and vr_accumulator_finish() gives the total.
//
// The result never depends on the order of the rows or on how they were divided, so threads, files and MPI
// ranks all use the same merge. Sums are exact (exact.h), and whatever depends on order goes by each row's
// *key*: its start time, with its place in the file to break ties.
//
// An accumulator also keeps what a report needs. An *example* is one of the first few rows that a failed
// check shows. A *problem* counts the rows whose value was absent, and remembers the first.
#ifndef VR_AGGREGATES_ACCUMULATOR_H
#define VR_AGGREGATES_ACCUMULATOR_H

#include "base/map.h"
#include "base/sorter.h"
#include "model/codec.h"
#include "pack/functions.h"
#include "runtime/aggregates/exact.h"

enum { VR_MAX_EXAMPLES = 5 };

// A row's sort key. It also locates the row for a report, as "`noun` `record`" of a file.
typedef struct {
  int64_t start, record;
  const char *noun;
  uint32_t process, file;
  uint64_t tie; // between rows with the same record
} vr_row_key;

int vr_row_key_order(const vr_row_key *a, const vr_row_key *b);

typedef struct {
  vr_row_key key;
  vr_value value;
} vr_entry;

// Orders entries by process, then by start.
int vr_entry_order_by_process(const void *a, const void *b);

// The rows that gave an absent value: how many, and the first with that value.
typedef struct {
  uint64_t rows;
  vr_entry first;
} vr_problem;

typedef enum {
  VR_PROBLEM_VALUE,     // the aggregate's own input was absent
  VR_PROBLEM_FAULT,     // a stage failed
  VR_PROBLEM_UNDECIDED, // a stage met a missing value
  VR_PROBLEM_EMPTY,     // a stage or a check's predicate met an aggregate of nothing
  VR_PROBLEM_COUNT
} vr_problem_kind;

// The state that only some aggregates need. It is allocated on demand, because a loop can make 100,000
// accumulators, and most of them are plain counts.
typedef struct {
  vr_arena arena;
  size_t compacted_count, compact_at_bytes; // sizes at which to drop what is no longer needed
  VR_ARRAY(vr_entry) entries;
  VR_ARRAY(vr_value) values;
  VR_ARRAY(vr_range) ranges;
  vr_map distinct;               // of the `values`
  vr_sorter *numbers, *sequence; // see sorted_rows.h
  vr_exact *reals, *squares;
  vr_problem *problems; // one for each vr_problem_kind
} vr_accumulator_state;

// All zeroes has seen no row.
typedef struct {
  vr_wide integers; // their sum
  uint64_t rows;
  uint64_t offenders;
  uint32_t kinds; // a bit for each kind of number seen
  vr_accumulator_state *kept;
} vr_accumulator;

typedef struct {
  vr_aggregate aggregate;
  vr_kind kind; // of an empty sum
  vr_value parameter;
  bool in_sequence; // a LIST of whole rows, which are read from `sequence` and never become a result
  vr_spill *spill;  // NULL keeps everything in memory
} vr_aggregation;

// Adds a row to an aggregate that takes a value, or to CUT. An absent value is recorded as a problem.
void vr_accumulator_step(vr_accumulator *accumulator, const vr_aggregation *how, vr_arena *scratch,
                         const vr_row_key *key, vr_value value);
void vr_accumulator_step_range(vr_accumulator *accumulator, const vr_aggregation *how, vr_range range);
// Whether a row would be among the first few, so that its cells are worth computing.
bool vr_accumulator_has_room_for_example(const vr_accumulator *accumulator, const vr_row_key *key);
void vr_accumulator_add_example(vr_accumulator *accumulator, const vr_row_key *key, vr_value cells);
void vr_accumulator_note_problem(vr_accumulator *accumulator, vr_problem_kind kind, const vr_row_key *key,
                                 vr_value absent);
// Returns NULL if no row had that kind of problem.
const vr_problem *vr_accumulator_problem_of(const vr_accumulator *accumulator, vr_problem_kind kind);
// Adds only the other accumulator's problems.
void vr_accumulator_merge_problems(vr_accumulator *accumulator, const vr_accumulator *other);
void vr_accumulator_add(vr_accumulator *accumulator, const vr_accumulator *other, const vr_aggregation *how);
// Like vr_accumulator_add(), but it empties the other accumulator, and so can avoid copying.
void vr_accumulator_merge(vr_accumulator *accumulator, vr_accumulator *other, const vr_aggregation *how);
void vr_accumulator_free(vr_accumulator *accumulator);

// Holds the nouns of keys that came from another process. All zeroes has none.
typedef struct {
  vr_arena arena;
  VR_ARRAY(const char *) list;
} vr_nouns;

void vr_accumulator_encode(vr_buffer *out, const vr_accumulator *accumulator);
void vr_accumulator_merge_encoded(vr_accumulator *accumulator, const vr_aggregation *how, vr_decoder *in,
                                  vr_arena *scratch, vr_nouns *nouns);

// The result, made in the arena: the first absent input if there was one, and empty if it needs rows.
// A test that comes out false says why in `remarks`, if that is set.
vr_value vr_accumulator_finish(vr_accumulator *accumulator, const vr_aggregation *how, vr_arena *arena,
                               vr_buffer *remarks);
// Aggregates a list, in its order.
vr_value vr_fold(vr_arena *arena, vr_aggregation how, vr_value list, vr_buffer *remarks);

// Whether a row comes after the first n of its process, by the result of CUT.
bool vr_is_after_cut(vr_value cut, const vr_row_key *key);
// Keeps the first n entries of each process, in order.
void vr_accumulator_trim_cut(vr_accumulator_state *kept, vr_value n);

#endif
