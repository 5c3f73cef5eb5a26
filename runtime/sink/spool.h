// A spool keeps rows for a later pass, so that a file need not be read twice. It holds them in memory while
// they are few, and then in the temporary file of base/spill.h.
#ifndef VR_SINK_SPOOL_H
#define VR_SINK_SPOOL_H

#include "base/spill.h"
#include "runtime/sink/batch.h"

typedef struct {
  vr_batch shape; // without its cells and positions
  size_t page, offset, size;
} vr_spool_block;

// All zeroes is an empty spool. One thread writes it; afterwards any number may read it.
typedef struct {
  VR_ARRAY(vr_spool_block) blocks;
  VR_ARRAY(vr_page) pages;
  vr_buffer tail; // the bytes of the next page
  vr_spill *spill;
} vr_spool;

// Sets aside the rows that `keep` marks, or all if it is NULL, with the fields of `layout`. The layout must
// outlive the spool, and `spill` must be the same each time.
void vr_spool_add(vr_spool *spool, vr_spill *spill, const vr_batch *batch, const bool *keep,
                  const vr_layout *layout);
// Makes the batch in the arena. False if its rows were lost.
bool vr_spool_read(const vr_spool *spool, size_t block, vr_arena *arena, vr_batch *batch, vr_error *error);
void vr_spool_free(vr_spool *spool);

// Appends a row's cells as model/stash.h does, in the order of another layout.
void vr_stash_row(vr_buffer *out, const vr_batch *batch, size_t row, const vr_layout *layout);

#endif
