// The state of one thread's scan of a process's timed rows. timed.c drives it, and rows.c makes each row.
#ifndef VR_ROCPD_SCAN_H
#define VR_ROCPD_SCAN_H

#include "runtime/readers/rocpd/args.h"
#include "runtime/readers/rocpd/columns.h"
#include "runtime/syntax/sqlite/filter.h"
#include "runtime/syntax/sqlite/ranges.h"

typedef struct {
  bool any;
  int64_t last;
} vr_rocpd_records;

typedef struct {
  vr_row_filter filter;
  vr_rocpd_records sent;
  bool knows_starts;
  vr_id_index starts; // of the rows in the table's own source
} vr_rocpd_table_state;

typedef struct {
  const vr_rocpd_part *part;
  vr_sink *sink;
  vr_error *error;
  vr_tables wanted, wants_args;
  vr_fields wanted_fields;
  vr_rocpd_events *events; // with `args`, shared by all threads
  vr_rocpd_args *args;
  vr_rocpd_args_sender sender;
  vr_row_range *range; // NULL if this scan has all the rows
  vr_lookup categories, messages;
  vr_rocpd_table_state tables[VR_TABLE_COUNT];
  size_t gpu_count;
  vr_value last_gpu;
  // The rest belongs to the source being read.
  vr_rocpd_source source;
  vr_rocpd_columns columns;
  vr_lookup names;
  vr_map operations;
  vr_arena arena;
} vr_rocpd_scan;

typedef struct {
  const char *noun;
  vr_table table;    // if it is `calls`, the rows go wherever their category says
  vr_fields derived; // from the name
} vr_rocpd_source_info;

const vr_rocpd_source_info *vr_rocpd_source_about(vr_rocpd_source source);
// Comes before the copies, whose sides may depend on it.
bool vr_rocpd_count_gpus(vr_rocpd_scan *self);
// Sends the row, if it is wanted. The context is the scan.
bool vr_rocpd_take_row(void *context, sqlite3_value **cells);

#endif
