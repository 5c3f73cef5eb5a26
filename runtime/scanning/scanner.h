// Makes the passes that answer the rules' queries.
//
// A pass takes the bound queries that have no result yet and hangs them in a stage tree. Its work is cut into
// *tasks*: in the first pass a file to read, and in later ones some blocks of spooled rows to replay. Each
// thread takes tasks and sends their batches down the tree into accumulators of its own, so threads share
// nothing while rows flow. At the end those are merged, also across MPI processes, and each bound query gets
// its result.
//
// Every aggregate merges exactly, so the results do not depend on the number of threads.
#ifndef VR_SCANNING_SCANNER_H
#define VR_SCANNING_SCANNER_H

#include "runtime/mpi/group.h"
#include "runtime/scanning/worker.h"

typedef struct vr_scanner {
  const vr_job *job;
  const vr_pack *pack;
  const vr_value *statics;
  vr_traces *traces;
  vr_scan_plan plan;
  vr_bound_queries bound_queries;
  vr_nouns nouns;
  bool has_read; // the first pass is over, so the traces' facts are known
  // What vr_fields_carried() says of those facts. Every answer is checked against it.
  vr_fields carried[VR_FORMAT_COUNT][VR_TABLE_COUNT];

  // A check that needs a field which its format lacks is left out. If it is an `and`, its other half must
  // still be checked, but until the files have been read such a field looks like any missing value. So when
  // that could change a verdict, a rule sets `needs_left_out`, and the engine evaluates the run again with
  // `knows_left_out`.
  bool needs_left_out, knows_left_out;

  // Of the pass under way, or of the last one.
  vr_stage_tree tree;
  VR_ARRAY(vr_bound_query *) in_pass;
  bool *is_asked; // by query: whether one of `in_pass` binds it

  pthread_mutex_t lock; // over the list of workers, the tasks, and the outcomes of origins
  VR_ARRAY(vr_worker *) workers;
} vr_scanner;

// Plans the scan. The caller sets `job`, `statics`, `traces` and `knows_left_out` first.
void vr_scanner_open(vr_scanner *scanner);
// Answers every bound query that can be answered now, and lists them in `in_pass`.
vr_read_status vr_run_pass(vr_scanner *scanner, vr_error *error);
void vr_scanner_close(vr_scanner *scanner);

// The rest is shared by the files of this folder.

// tasks.c
void vr_do_tasks(vr_scanner *scanner, vr_pass_result *result);

// spooling.c
// Spools the rows of a batch that has been routed, for their `consumers`.
void vr_worker_spool(vr_worker *worker, const vr_trace *trace, const vr_batch *batch);
// The fields that the queries of this pass read of a spooled block, or 0 if they have no use for it.
vr_fields vr_fields_to_replay(const vr_scanner *scanner, const vr_batch *shape, vr_consumers consumers);
// Like vr_spool_read(), but the batch also gets those of its related fields that are `read`.
bool vr_read_filled(const vr_trace *trace, const vr_spool *spool, size_t block, vr_block_notes *notes,
                    vr_fields read, vr_arena *arena, vr_batch *batch, vr_error *error);

// worker_pool.c
vr_worker *vr_borrow_worker(vr_scanner *scanner);
void vr_return_worker(vr_worker *worker);
void vr_worker_end_pass(vr_worker *worker);
void vr_worker_free(vr_worker *worker);

// mpi_group.c
bool vr_is_own_file(const vr_scanner *scanner, size_t input);
// Adds the other members' accumulators to those of `in_pass`, and makes the result that of the whole group.
void vr_merge_with_mpi_group(vr_scanner *scanner, vr_pass_result *result);

// origins.c: reads one file for the pass's sql(), read_json(), read_csv(), extract() and searches. Of these
// it takes one in every `shares`, so that several threads can work on a large file.
vr_read_status vr_read_origins(vr_worker *worker, size_t input, size_t share, size_t shares, vr_error *error);
// Keeps the refusal of the first file that has one.
void vr_note_refusal(vr_origin_outcome *outcome, size_t input, vr_text refusal);

#endif
