// Reads the optional columns of one source. Versions of rocpd differ in their columns, so this finds out
// which ones the file has, and selects only those that the rules use.
#ifndef VR_READERS_ROCPD_COLUMNS_H
#define VR_READERS_ROCPD_COLUMNS_H

#include "runtime/readers/rocpd/layout.h"
#include "runtime/syntax/sqlite/lookup.h"

typedef struct {
  vr_fields carried;  // the fields that the file can fill
  const char *select; // the query's leading cells, then a cell for each wanted column
  size_t count;
  struct {
    vr_field field;
    vr_kind kind;
    vr_lookup lookup; // closed if the cell is the value
  } wanted[VR_ROCPD_MAX_COLUMNS];
  VR_ARRAY(vr_text) raw_names; // of the cells that come last, if `raw` is wanted
} vr_rocpd_columns;

// Values have the kinds that they have in `table`.
void vr_rocpd_columns_open(vr_rocpd_columns *columns, const vr_rocpd_process *process, vr_rocpd_source source,
                           vr_table table, vr_fields wanted);
// Fills the row from the cells that follow the leading ones.
bool vr_rocpd_columns_fill(vr_rocpd_columns *columns, const vr_sql_value *cells, vr_value *row, vr_sink *sink,
                           vr_error *error);
void vr_rocpd_columns_close(vr_rocpd_columns *columns);

#endif
