// The reader of rocpd, the SQLite format of rocprofv3 and rocprof-sys. A database goes in, and the calls,
// markers, kernels, copies, allocations, counters, devices and threads of each process in it come out.
//
// rocpd spreads one call over several tables, which refer to each other by id:
//
//   rocpd_region   id=7, name_id=3, start=100, end=180, event_id=9
//   rocpd_string   id=3, string='hipMalloc'
//   rocpd_event    id=9, category_id=2, stack_id=41
//   rocpd_arg      event_id=9, name='size', value='64'
//
// The file's own views join these tables, but slowly. So the reader does the joins itself: it loads the
// events (events.c) and the arguments that the rules use (args.c), then scans each table once (timed.c) and
// makes its rows (rows.c). The large tables are read straight from their pages, on all threads
// (syntax/sqlite/rows.h). It uses the views only for a schema that it does not know (layout.c).
//
// Terms:
//   event    rocpd's record of what all timed rows have: a category, a correlation id and arguments
//   region   a span of time on a host thread, usually a call or a marker
//   sample   a single moment on a thread
//   source   a table or view that rows are read from (queries.h)
//   timed    having a start and an end, which counters, devices and threads do not
#ifndef VR_ROCPD_SCAN_H
#define VR_ROCPD_SCAN_H

#include "runtime/readers/rocpd/args.h"
#include "runtime/readers/rocpd/columns.h"
#include "runtime/syntax/sqlite/filter.h"

// The number of the last record that was sent to a table.
typedef struct {
  bool any;
  int64_t last;
} vr_rocpd_last_record;

typedef struct {
  vr_row_filter filter;
  vr_rocpd_last_record sent;
  bool knows_starts;
  vr_id_index starts; // of the rows in the table's own source
} vr_rocpd_table_state;

// The state of one thread while it scans the timed rows of one process.
typedef struct {
  const vr_rocpd_process *process;
  vr_sink *sink;
  vr_error *error;
  bool has_args;                      // the file has a table of arguments
  vr_tables wanted, tables_with_args; // the tables whose rows, and whose arguments, the rules use
  vr_fields wanted_fields;
  vr_rocpd_events *events; // with `args`, shared by all threads
  vr_rocpd_args *args;
  vr_rocpd_args_sender sender;
  vr_lookup categories, messages;
  vr_rocpd_table_state tables[VR_TABLE_COUNT];
  size_t gpu_count;
  vr_value last_gpu;
  // The rest belongs to the source being read.
  vr_rocpd_source source;
  vr_sql_rows *rows; // all of them, or this thread's part
  vr_rocpd_columns columns;
  vr_lookup names;
  vr_map operations;
  struct vr_rocpd_operation *recent_operations[256]; // by the low bits of the name's id, to save hashing
  vr_arena arena;
} vr_rocpd_scan;

typedef struct {
  const char *noun;
  vr_table table;    // if it is `calls`, the rows go wherever their category says
  vr_fields derived; // from the name
} vr_rocpd_source_info;

extern const vr_rocpd_source_info vr_rocpd_sources[VR_ROCPD_TIMED_COUNT];

// Sends one process's calls, markers, kernels, copies and allocations.
bool vr_rocpd_scan_timed(const vr_rocpd_process *process, vr_sink *sink, vr_error *error);
// Call this before reading the copies, since the number of GPUs can decide the source of a copy.
bool vr_rocpd_count_gpus(vr_rocpd_scan *self);
// Sends the row, if it is wanted. The context is the scan.
bool vr_rocpd_take_row(void *context, const vr_sql_value *cells);

#endif
