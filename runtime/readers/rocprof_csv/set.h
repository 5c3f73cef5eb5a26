// The reader of the CSV files that rocprofv3 and `rocpd convert` write. One file goes in, and rows of one or
// two tables come out. The profiler writes a file for each kind of record, and the files of one process form
// a *set*, whose names differ only in that kind:
//
//   42_hip_api_trace.csv   42_kernel_trace.csv   42_agent_info.csv
//
// A file's header says what it holds, and its name says which set it is in (sets.c). All files of a set give
// the survey the same process key, so their rows belong to one process. A file from `rocpd convert` may hold
// several processes, which its Guid column tells apart.
//
// An *agent* is a CPU or a GPU. Rows name agents by number, and the set's agent_info file says which GPU each
// number means (agents.c).
#ifndef VR_READERS_ROCPROF_CSV_SET_H
#define VR_READERS_ROCPROF_CSV_SET_H

#include "base/map.h"
#include "runtime/readers/reader.h"
#include "runtime/readers/rocm.h"
#include "runtime/sink/split.h"
#include "runtime/syntax/csv/csv.h"

typedef enum {
  VR_RC_UNKNOWN,
  VR_RC_API,
  VR_RC_KERNELS,
  VR_RC_COPIES,
  VR_RC_ALLOCATIONS,
  VR_RC_COUNTERS,
  VR_RC_PC_SAMPLES,
  VR_RC_AGENTS,
} vr_rc_kind;

typedef struct {
  size_t process;
  int64_t line, node, logical_node;
  vr_text guid;
  vr_rocm_agent device;
  vr_value raw;
} vr_rc_agent;

// All zeroes knows no agent.
typedef struct {
  vr_arena arena;
  VR_ARRAY(vr_rc_agent) list;
  size_t first, end;   // the part of the list that is the current process's
  bool has_typed_cell; // a cell such as "GPU 0" was met, which needs no list
  bool is_absolute;    // the cells hold node ids, not the usual logical ones
  bool has_assumed;    // a cell was read as a logical id, and would mean another agent as a node id
} vr_rc_agents;

typedef struct {
  vr_csv *csv;
  vr_sink *sink;
  vr_split *split; // set in a scan
  vr_rc_kind kind;
  vr_rc_agents agents;
  size_t guid_column;
  size_t kind_column;    // holds a word that says what the row is, such as its Domain
  vr_map by_guid;        // of the surveyed processes, once a row has needed it
  size_t process;        // of the current row, by the survey's index
  vr_tables tables_seen; // those that its rows belong to
  bool needs_resurvey;   // a row was of a process that the quick survey missed
} vr_rc_file;

// sets.c
vr_rc_kind vr_rc_kind_of_header(vr_text line);
// Opens the file and moves to its header. The sink may be NULL.
void vr_rc_open(vr_rc_file *file, const vr_input *input, vr_sink *sink, vr_error *error);
// Moves to the next row that is not one of totals, and tells the sink whose it is.
bool vr_rc_next_row(vr_rc_file *file);
bool vr_rc_close(vr_rc_file *file);
// The column of this name, or of the one that other versions use, which may be NULL.
size_t vr_rc_column(const vr_rc_file *file, const char *name, const char *other_name);
// Fails if the file was cut short in this row's last cell. A missing final newline does not prove that, since
// editors drop it. It counts as damage if the last cell is also empty, or if its value `last` is below
// `least`, as when an end time has lost digits and is before the start.
void vr_rc_require_whole(const vr_rc_file *file, vr_value least, vr_value last);
// The current row's cells as a record in the arena, or missing if no rule reads the `raw` of this table.
vr_value vr_rc_raw(const vr_rc_file *file, vr_table table, vr_arena *arena);
bool vr_rc_promises(vr_text name);
bool vr_rc_survey(const vr_input *input, vr_survey *survey, vr_error *error);

// agents.c
// Reads the rest of an agent_info file.
void vr_rc_read_agents(vr_rc_file *file, vr_rc_agents *agents);
void vr_rc_send_agents(vr_rc_file *file);
// The index of the GPU that the current row's cell names. It is missing for a CPU, and if it cannot be known.
vr_value vr_rc_gpu(vr_rc_file *file, size_t column);
// `fields` if the file's agent cells could be read, else none. It is known once the rows were read.
vr_fields vr_rc_if_gpus_known(const vr_rc_file *file, vr_fields fields);

// parts.c
// Takes the rows that vr_rc_next_row() gives. `part` is less than the split's number of threads.
typedef void vr_rc_row_reader(vr_rc_file *file, size_t part, void *context);
// Calls `read` for the file, or for each of its ranges on several threads, before any row has been read.
// Gives the number of parts.
size_t vr_rc_share_rows(vr_rc_file *file, vr_rc_row_reader *read, void *context);

// records.c, counters.c and pc_samples.c. Each reads the rest of the file.
void vr_rc_send_records(vr_rc_file *file);
void vr_rc_send_counters(vr_rc_file *file);
void vr_rc_send_pc_samples(vr_rc_file *file);

#endif
