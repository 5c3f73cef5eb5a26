// The reader of the SQLite files that `nsys export` writes. A database goes in, and rows of calls, markers,
// kernels, copies, memsets, allocations, devices and threads come out through a sink.
//
// The export has many tables, whose columns differ between releases. So the reader is driven by a list of
// *mappings* (mappings.c), each of which says how one stored table becomes rows of one of ours. For example,
// a mapping says that each row of CUPTI_ACTIVITY_KIND_KERNEL is a kernel, and that its `registers` is the
// column registersPerThread. Mappings name only plain columns, and compute the rest in C, so that the page
// walker can read them. A *source* is a mapping applied to one file. A *timed* row is one that has a start
// and an end.
#ifndef VR_READERS_NSYS_EXPORT_H
#define VR_READERS_NSYS_EXPORT_H

#include "base/map.h"
#include "runtime/readers/reader.h"
#include "runtime/syntax/sqlite/ids.h"
#include "runtime/syntax/sqlite/rows.h"

// A global id holds a machine, a pid and a tid. Without its tid, it identifies a process.
enum { VR_NSYS_ID_BITS = 24, VR_NSYS_ID_MASK = (1 << VR_NSYS_ID_BITS) - 1 };
enum { VR_NSYS_MAPPING_COUNT = 20, VR_NSYS_MAX_COLUMNS = 16 };

// Room for a text that is made for one row.
typedef union {
  char text[64];
  vr_sql_digits digits;
} vr_nsys_scratch;

// Computes one value from the cells of some columns.
typedef vr_sql_value vr_nsys_formula(const vr_sql_value *cells, vr_nsys_scratch *scratch);

typedef struct {
  vr_field field;           // for VR_F_ARGS, the name of the stored column is the key
  const char *stored;       // the columns that it needs, with commas between them
  vr_nsys_formula *formula; // if NULL, the value is the one column as it is
} vr_nsys_column;

// Which of a stored table's rows a mapping takes.
typedef enum {
  VR_NSYS_ALL,
  VR_NSYS_CUDA_CALLS,    // those that do not repeat another: see repeats.h
  VR_NSYS_MPI_CALLS,     // one for each call, though a call such as MPI_Waitall has a row for each request
  VR_NSYS_PTHREAD_CALLS, // those whose name begins with pthread_
  VR_NSYS_OS_CALLS,      // the others
  VR_NSYS_NVTX_CALLS,    // the ranges of the domain MPI
  VR_NSYS_NVTX_MARKERS,  // the other ranges, and the marks
} vr_nsys_selection;

// How to read one kind of timed row.
typedef struct {
  const char *stored, *noun;
  vr_table table;
  vr_nsys_selection selection;
  const char *api;       // of calls
  const char *category;  // if all rows have the same one. That of an NVTX marker is only the default
  const char *global_id; // a thread's or a process's
  const char *end;       // if NULL, the column of that name
  // The columns that give the name, and then any that the selection needs. Without a formula, the name is the
  // first of them. It is a text, or an id in StringIds.
  const char *name;
  vr_nsys_formula *name_formula;
  bool is_sampled; // the table is often very long, and a process that has rows in it usually has many
  bool is_opaque;  // a row stands for GPU work of any kind, which has no rows of its own
  vr_nsys_column columns[VR_NSYS_MAX_COLUMNS]; // optional ones, up to the first with no stored column
} vr_nsys_mapping;

// VR_NSYS_MAPPING_COUNT of them, in the order in which they are read.
extern const vr_nsys_mapping vr_nsys_mappings[];

// The cells that begin a timed row, and those that follow the name of a CUDA call or of an NVTX event.
enum { VR_NSYS_ROW, VR_NSYS_GLOBAL_ID, VR_NSYS_START, VR_NSYS_END, VR_NSYS_NAME };
enum { VR_NSYS_CLASS = VR_NSYS_NAME + 1, VR_NSYS_CORRELATION };
enum { VR_NSYS_NAME_ID = VR_NSYS_NAME + 1, VR_NSYS_EVENT_TYPE, VR_NSYS_DOMAIN };

// Values of eventClass. The runtime's own calls have 0.
enum { VR_NSYS_DRIVER_CLASS = 1, VR_NSYS_BACKTRACE_CLASS = 67 };

typedef struct {
  const vr_nsys_mapping *mapping;
  const char *head; // the columns that begin a row; NULL if the stored table is empty or absent
  vr_sql_rows rows;
  int64_t last_row; // of the stored table
} vr_nsys_source;

// One mention of a thread. Of several for one thread, the one that is last in this order gives its name.
typedef struct {
  int64_t global_id;
  enum { VR_NSYS_UNNAMED, VR_NSYS_NAMED_BY_SYSTEM, VR_NSYS_NAMED_BY_PROGRAM } origin;
  vr_text name;
} vr_nsys_thread;

typedef struct {
  vr_database database;
  vr_arena arena;
  vr_error *error;
  bool failed; // set, with the error, once the file has proved damaged
  vr_nsys_source sources[VR_NSYS_MAPPING_COUNT];
  vr_id_index process_ids; // in the survey's order
  VR_ARRAY(vr_nsys_thread) threads;
  vr_map domains; // NVTX's, by process and id
  bool has_mpi_domain;
} vr_nsys_export;

// Whether `SELECT columns FROM source` names only what the file has.
bool vr_nsys_has(vr_nsys_export *file, const char *columns, const char *source);
// Sets `number` from the first row of a query. Returns false if there is none, or the file lacks what it
// names.
bool vr_nsys_query_number(vr_nsys_export *file, const char *column, const char *source, int64_t *number);
// Whether `source`, which may have a WHERE clause, exists and has a row.
bool vr_nsys_has_rows(vr_nsys_export *file, const char *source);

// The cell's number. If it has none, the result is -1, which no enumeration of the export uses.
static inline int64_t vr_nsys_code(vr_sql_value cell) {
  int64_t code = 0;
  return vr_sql_integer(cell, &code) ? code : -1;
}

// The process of a global id. It is -1 for rows that have none.
static inline int64_t vr_nsys_process_id(vr_sql_value global_id) {
  int64_t id = 0;
  return vr_sql_integer(global_id, &id) ? (int64_t)((uint64_t)id >> (unsigned)VR_NSYS_ID_BITS) : -1;
}

static inline bool vr_nsys_is_nvtx(const vr_nsys_mapping *mapping) {
  return mapping->selection == VR_NSYS_NVTX_CALLS || mapping->selection == VR_NSYS_NVTX_MARKERS;
}

typedef enum { VR_NSYS_UNTIMED, VR_NSYS_MARK, VR_NSYS_RANGE } vr_nsys_event_kind;

// These two take a timed row of NVTX_EVENTS. The name is NULL if the domain has none.
vr_nsys_event_kind vr_nsys_kind_of_event(const vr_sql_value *cells);
const vr_text *vr_nsys_domain_name(const vr_nsys_export *file, const vr_sql_value *cells);
// Collects the names that NVTX events give to domains and threads.
bool vr_nsys_read_nvtx_names(vr_nsys_export *file, vr_nsys_source *source);

// Lists each process that has timed rows. It fails if the profiler says that it dropped records.
bool vr_nsys_list_processes(vr_nsys_export *file, const vr_input *input, vr_survey *survey);
// Sends the rows of every source, says what each process records, and notes the threads that have rows.
bool vr_nsys_scan_timed(vr_nsys_export *file, vr_sink *sink);
// Sends the rows of `devices` and `threads`. Call it after vr_nsys_scan_timed().
bool vr_nsys_scan_threads_and_devices(vr_nsys_export *file, vr_sink *sink);

#endif
