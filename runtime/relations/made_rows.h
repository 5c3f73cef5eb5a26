// The rows of a table that a relation makes, such as `idle`. They go into a spool, which later passes replay
// like the rows that were read from files.
#ifndef VR_RELATIONS_MADE_ROWS_H
#define VR_RELATIONS_MADE_ROWS_H

#include "runtime/sink/spool.h"
#include "runtime/trace/traces.h"

// It starts as zeroes, apart from `trace` and `run`.
typedef struct {
  const vr_trace *trace;
  const vr_run *run;
  vr_spool spool;
  vr_batch pending;                // the rows that are not in the spool yet
  uint64_t counts[VR_TABLE_COUNT]; // under MPI, of this member's processes only
} vr_made_rows;

// Adds a row, given as one value for each field, and sets its `file`, `process` and `rank`. Reports place it
// in the file where the row with the key `at` is.
void vr_made_rows_add(vr_made_rows *made, vr_table table, vr_value *row, const vr_row_key *at);
// Makes the spool complete, and adds the counts to the facts.
void vr_made_rows_finish(vr_made_rows *made, vr_facts *facts);
void vr_made_rows_free(vr_made_rows *made);

#endif
