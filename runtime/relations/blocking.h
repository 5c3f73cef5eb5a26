// Gives each call its `blocking` field: whether the host waits there for the GPU.
//
// The name decides for most calls. For a copy, such as cudaMemcpyAsync, it depends on the memory that was
// copied, which only the GPU's record tells, and that record may come much later in the file. Such calls are
// therefore held back until all the files have been read. All other calls go on at once, so a rule about
// `blocking` still takes one pass. That is why it is no vr_relation, whose fields are filled only in a second
// pass.
#ifndef VR_RELATIONS_BLOCKING_H
#define VR_RELATIONS_BLOCKING_H

#include "base/sorter.h"
#include "runtime/sink/owner.h"
#include "runtime/sink/spool.h"

typedef struct {
  vr_sorter copies;
  vr_spool held;
} vr_blocking;

void vr_blocking_open(vr_blocking *blocking, vr_spill *spill);
// If `blocking` is projected, adds the fields that it follows from, and returns true.
bool vr_blocking_project(vr_projection *projection);
// Fills in `blocking` as far as the names tell, takes the calls that need their copies out of the batch, and
// notes the copies. It takes the lock while it changes `blocking`. The batch's layout must outlive that.
void vr_blocking_take(vr_blocking *blocking, pthread_mutex_t *lock, vr_batch *batch);
// Once every copy has been added, decides the calls that were held and hands them to `take`.
bool vr_blocking_release(vr_blocking *blocking, vr_take_batch *take, void *context, vr_error *error);
void vr_blocking_free(vr_blocking *blocking);

#endif
