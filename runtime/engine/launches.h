// The join of GPU rows with the calls that launched them, on process and correlation. Its memory follows the
// number of GPU rows, not of calls.
#ifndef VR_ENGINE_LAUNCHES_H
#define VR_ENGINE_LAUNCHES_H

#include "common/map.h"
#include "runtime/sink/batch.h"

// All zeroes is an empty join.
typedef struct {
  vr_arena arena;
  vr_map map;
} vr_launches;

// All the GPU rows come first, then the calls, which must all have one layout. It serves one thread at a
// time.
void vr_launches_add_gpu_rows(vr_launches *launches, const vr_batch *batch);
void vr_launches_add_calls(vr_launches *launches, const vr_batch *batch);
// Fills in `launch`, `launched` and the time of issue, where the batch has cells for them.
void vr_launches_fill(const vr_launches *launches, vr_batch *batch);
void vr_launches_free(vr_launches *launches);

#endif
