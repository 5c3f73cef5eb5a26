// A hook that can change, drop and add rows between a trace's reader and the engine. `vrun mutate` uses it to
// inject faults without rewriting any file. Derived fields are computed afterwards, so they reflect the edit.
#ifndef VR_SINK_EDITOR_H
#define VR_SINK_EDITOR_H

#include "runtime/sink/sink.h"

typedef struct {
  vr_sink *sink;
  vr_format format;
  vr_table table;
  uint32_t process;
  int64_t rank;
  vr_value *fields; // by vr_field. A derived one that is made missing is derived again
} vr_edited_row;

typedef enum { VR_EDIT_KEEP, VR_EDIT_DROP, VR_EDIT_KEEP_AND_ADD } vr_edit;

// Any thread that reads may call the functions. All but `edit` may be NULL.
typedef struct vr_editor {
  vr_columns columns[VR_TABLE_COUNT]; // what it needs of each table, beside what the rules do
  void *context;
  // The reading begins, or starts over.
  void (*begin)(void *context);
  // Receives every row of each projected table. SQL filters are not applied.
  vr_edit (*edit)(void *context, const vr_edited_row *row);
  // After VR_EDIT_KEEP_AND_ADD: emits further rows, as a reader would.
  void (*add)(void *context, vr_sink *sink, vr_format format);
  // Whether the edits leave no sign that a table was recorded or, if `api` is not empty, that api's calls.
  // With this function, the files are parsed even if the run has a row cache.
  bool (*hides)(void *context, vr_format format, vr_table table, vr_text api);
  // Whether the run is to look as if this rank had left no file.
  bool (*loses_rank)(void *context, int64_t rank);
} vr_editor;

#endif
