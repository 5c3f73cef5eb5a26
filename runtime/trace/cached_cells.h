// Writes one field of many rows as bytes, and reads them back, for the row cache (row_cache.h). The bytes
// never leave this process, so they hold pointers to interned names, and nothing in them is checked.
#ifndef VR_TRACE_CACHED_CELLS_H
#define VR_TRACE_CACHED_CELLS_H

#include "runtime/sink/batch.h"
#include "runtime/sink/sink.h"

// Writes nothing if the field is missing in every row.
void vr_cells_write(vr_buffer *out, const vr_batch *batch, vr_field field);

// Gives cached values to one sink. Set `sink`, and free `names.items` afterwards.
typedef struct {
  vr_sink *sink;
  VR_ARRAY(vr_value) names; // what the sink calls each name of the cache, by its number
} vr_cell_reader;

// A place in the bytes of one field.
typedef struct {
  const char *at;
  vr_value last;
  const vr_columns *keys; // if the field is `args` and only some keys are wanted, those; otherwise NULL
} vr_cell_cursor;

// The first byte of a cell says what follows it.
enum {
  VR_CELL_SAME,  // nothing, as the value is the last one again
  VR_CELL_NEAR,  // four bytes to add to the last number
  VR_CELL_NAME,  // a pointer to an interned name
  VR_CELL_WHOLE, // the kind, flags and length, and then the number, the bytes or the items
};

vr_value vr_cells_read_other(vr_cell_reader *reader, vr_cell_cursor *cursor);

// Returns the next row's value. The two common cases are inline, since this runs for every cell.
static inline vr_value vr_cells_read(vr_cell_reader *reader, vr_cell_cursor *cursor) {
  if (*cursor->at == VR_CELL_SAME) {
    cursor->at++;
  } else if (*cursor->at == VR_CELL_NEAR) {
    int32_t step = 0;
    memcpy(&step, cursor->at + 1, sizeof step);
    cursor->at += 1 + sizeof step;
    return (cursor->last = (vr_value){.kind = cursor->last.kind, .i = cursor->last.i + step});
  } else {
    cursor->last = vr_cells_read_other(reader, cursor);
  }
  return cursor->last;
}

#endif
