// One thread's share of a pass. A worker sends batches down the stage tree, into accumulators of its own.
#ifndef VR_SCANNING_WORKER_H
#define VR_SCANNING_WORKER_H

#include "runtime/planning/joins.h"
#include "runtime/scanning/value_memo.h"
#include "runtime/sink/spool.h"
#include "runtime/vm/vm.h"

// What is known of one block of a spool. In any pass, only the thread that replays the block changes it.
typedef struct {
  vr_consumers consumers;
  unsigned fills; // how many passes have read its related fields
  vr_page filled; // its rows with those fields, or empty
} vr_block_notes;

typedef struct {
  vr_selected_row selected[VR_BATCH_ROWS];
  vr_pairings pairings;
} vr_tree_level;

// A worker lasts for all the passes over a run.
typedef struct {
  struct vr_scanner *scanner;
  const vr_scan_plan *plan;
  vr_vm vm;
  vr_value_memo value_memo;
  vr_name_cache names;
  vr_spool spool;
  VR_ARRAY(vr_block_notes) block_notes; // for each block of the spool
  VR_ARRAY(vr_layout *) block_layouts;  // those that its blocks have
  bool is_busy;

  // For one pass.
  vr_accumulator **accumulators; // by slot, each made when first needed
  vr_arena accumulator_arena;
  VR_ARRAY(vr_name_memo) memos;

  // For one batch.
  const vr_batch *batch;
  vr_consumers replayed_for; // the queries that its block was spooled for, or 0 if it is not from a spool
  VR_ARRAY(vr_tree_level *) levels; // by depth in the stage tree
  VR_ARRAY(vr_value) undecided_reasons;
  vr_field numbered_field; // whose names the next holds
  uint32_t name_numbers[VR_BATCH_ROWS];
  vr_consumers consumers[VR_BATCH_ROWS]; // of each row; one that has none is not spooled
} vr_worker;

// Sends the batch down from one root. It adds to `consumers`, which the caller clears.
void vr_worker_route(vr_worker *worker, const vr_root *root, const vr_batch *batch);

// Feeds the rows that got through a query's stages to its aggregate.
void vr_worker_feed(vr_worker *worker, const vr_bound_query *bound, const vr_selected_row *selected,
                    size_t count);
// Checks the rows that were kept whole for `prev` and `gap`, now that all are there.
void vr_worker_check_sequence(vr_worker *worker, vr_bound_query *bound);
// How the query aggregates while rows are still coming: one with `prev` or `gap` only lists them.
vr_aggregation vr_aggregation_in_pass(const vr_pack *pack, const vr_scan_plan *plan,
                                      const vr_bound_query *bound);

static inline vr_accumulator *vr_worker_accumulator(vr_worker *worker, uint32_t slot) {
  if (!worker->accumulators[slot])
    worker->accumulators[slot] = VR_NEW(&worker->accumulator_arena, vr_accumulator);
  return worker->accumulators[slot];
}

static inline vr_value vr_worker_evaluate(vr_worker *worker, uint32_t program, const vr_value *captures,
                                          size_t row) {
  worker->vm.captures = captures;
  worker->vm.row.cells = vr_batch_row(worker->batch, row);
  return vr_run_with_memo(&worker->value_memo, &worker->vm, program);
}

// Marks each row that has the same cells as the selected row before it, in all the fields that the program
// reads, and so gives the same value. Keys such as `process` and `stream` come in long runs.
void vr_mark_same_as_last(const vr_worker *worker, uint32_t program, const vr_selected_row *selected,
                          size_t count, bool *is_same);

// With a memo, a condition runs once for each distinct name in `memo_field`.
typedef struct {
  uint32_t program;
  const vr_value *captures;
  uint32_t memo;
  vr_field memo_field;
} vr_condition;

// Has the VM read rows of this query that have this layout.
void vr_worker_set_rows(vr_worker *worker, const vr_query *query, vr_format format, const vr_layout *layout);
// Gives a VR_MEMO_ value for each selected_row, quickly. Those that stay unknown are for vr_worker_decide().
void vr_worker_decide_many(vr_worker *worker, const vr_condition *condition, const vr_selected_row *selected,
                           size_t count, uint8_t *truths);
vr_value vr_worker_decide(vr_worker *worker, const vr_condition *condition, size_t row);

#endif
