// Keeps the threads' sorters in a list that only grows at its head, and so needs no lock.
#include "base/shared_sorter.h"

#include <pthread.h>

typedef struct vr_threads_sorter {
  struct vr_threads_sorter *next;
  pthread_t thread;
  vr_sorter sorter;
} part;

vr_sorter *vr_own_sorter(vr_shared_sorter *shared, vr_spill *spill, size_t key_words) {
  for (part *it = shared->parts; it; it = it->next)
    if (pthread_equal(it->thread, pthread_self())) return &it->sorter;
  part *own = vr_alloc(1, sizeof *own);
  *own = (part){shared->parts, pthread_self(), {.spill = spill, .key_words = key_words}};
  while (!atomic_compare_exchange_weak(&shared->parts, &own->next, own)) {
  }
  return &own->sorter;
}

static void gather(vr_shared_sorter *shared) {
  for (part *it; (it = shared->parts); free(it)) {
    shared->all.spill = it->sorter.spill;
    shared->all.key_words = it->sorter.key_words;
    vr_sorter_merge(&shared->all, &it->sorter);
    shared->parts = it->next;
  }
}

void vr_shared_sorter_finish(vr_shared_sorter *shared) {
  gather(shared);
  vr_sorter_finish(&shared->all);
}

void vr_shared_sorter_free(vr_shared_sorter *shared) {
  gather(shared);
  vr_sorter_free(&shared->all);
}
