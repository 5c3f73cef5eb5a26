// The traces of a run, and how their files are read.
//
// A run may hold one execution in several formats, say as rocpd and as JSON. All the files of one format make
// one *trace*, and a rule is checked once in each. Logs, test results and the other tables that belong to no
// format make one more, under VR_FORMAT_NONE.
//
// Opening the traces *surveys* each file: its reader lists, cheaply, which processes the file holds. The
// processes are then numbered, so that one which is in two files (its own and a merged one) is read once.
// After that the caller fills in each trace's projection and scans the files, which yields batches of rows
// and adds to the trace's facts. For rank0.db and rank1.db there is one rocpd trace with processes 0 and 1.
#ifndef VR_TRACE_TRACES_H
#define VR_TRACE_TRACES_H

#include "base/spill.h"
#include "runtime/aggregates/accumulator.h"
#include "runtime/readers/reader.h"
#include "runtime/sink/owner.h"
#include "runtime/trace/repeated_results.h"

// One process of a trace, whichever files hold its records.
typedef struct {
  int64_t rank;
  bool has_rank;      // a file or its path gives the rank, which is otherwise just the process's number
  bool takes_part;    // it is one of the job's workers, and no launcher or data loader
  int64_t world_size; // 0 if no file says
  uint32_t file;      // the first that supplies its rows
} vr_traced_process;

typedef struct {
  vr_format format;
  VR_ARRAY(vr_traced_process) processes; // by number
  vr_projection projection;              // the rows and fields to read
  vr_facts facts;                        // what the files carry, and what each process recorded
  vr_layout spooled[VR_TABLE_COUNT];     // the fields kept of the rows that a later pass needs
  vr_fields left_out[VR_TABLE_COUNT];    // the fields that an earlier reading showed it not to carry
  vr_spill *spill;                       // the run's
  struct vr_relations *relations;        // NULL for a caller that builds none
} vr_trace;

// The processes in one file of the run.
typedef struct {
  const vr_process *surveyed;
  vr_process_number *numbers;
  size_t count;
  vr_process_number as_log, as_file; // its place among the logs, and among all the files
} vr_file_processes;

typedef struct {
  const vr_run *run;
  bool thorough;    // the survey guessed nothing: see VR_READ_RESURVEY
  uint32_t formats; // a bit for each trace format that the run has
  vr_trace by_format[VR_FORMAT_COUNT];
  vr_file_processes *files; // one for each of the run's inputs
  vr_repeats repeats;       // the test and benchmark results that two files hold
  vr_names names;
  vr_spill spill;
  pthread_mutex_t lock; // over the traces' facts, while files are being scanned
  vr_arena arena;
} vr_traces;

// Surveys the run's files. The caller frees the result even if `*ok` comes out false.
vr_traces *vr_traces_open(const vr_run *run, bool thorough, bool *ok, vr_error *error);
// Forgets the projections and all that scanning found, so that the files can be read again in another way.
void vr_traces_rewind(vr_traces *traces);
void vr_traces_free(vr_traces *traces);

typedef enum { VR_AS_TRACE, VR_AS_LOG, VR_AS_FILE } vr_file_role;

// Fills in which file a sink serves, and its processes.
void vr_traces_describe(const vr_traces *traces, size_t input, vr_file_role role, vr_sink_setup *setup);

// Where the batches of one scan go.
typedef struct {
  vr_name_cache *names;
  vr_take_batch *take;
  void *context;
  const vr_worker_pool *worker_pool; // NULL to read the file on one thread
} vr_scan_target;

// Reads one file with its own reader, even if no rows are projected, so that damage is always noticed. It
// also reads it as a log, and lists it in `files`, if those are projected. Threads may scan different files
// at once.
vr_read_status vr_traces_scan(vr_traces *traces, size_t input, const vr_scan_target *target, vr_error *error);
vr_trace *vr_trace_of_batch(vr_traces *traces, const vr_batch *batch);

// Sets `takes_part`, once every file has been scanned. The editor may be NULL.
void vr_find_participants(vr_trace *trace, const vr_editor *editor);

// A row's place in start order. A row with no start goes last.
static inline vr_row_key vr_key_of(const vr_batch *batch, size_t row) {
  vr_value start = *vr_batch_cell(batch, row, VR_F_START);
  const vr_row_position *mark = &batch->positions[row];
  int64_t time = vr_is_integer(start) && !(start.flags & VR_ABOVE_INT64) ? start.i : INT64_MAX;
  return (vr_row_key){time,           mark->record, mark->noun,
                      batch->process, batch->file,  (uint64_t)mark->repeat * VR_TABLE_COUNT + batch->table};
}

#endif
