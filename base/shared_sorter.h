// A sorter that several threads fill at once. Each gets a sorter of its own, so none waits for another, and
// the records that a thread reads in order stay in order.
#ifndef VR_BASE_SHARED_SORTER_H
#define VR_BASE_SHARED_SORTER_H

#include "base/sorter.h"

// All zeroes is an empty one.
typedef struct {
  struct vr_threads_sorter *_Atomic parts;
  vr_sorter all; // once it is finished
} vr_shared_sorter;

// The calling thread's sorter. The arguments must be the same each time.
vr_sorter *vr_own_sorter(vr_shared_sorter *shared, vr_spill *spill, size_t key_words);
// Call it once no thread is adding any more.
void vr_shared_sorter_finish(vr_shared_sorter *shared);
void vr_shared_sorter_free(vr_shared_sorter *shared);

#endif
