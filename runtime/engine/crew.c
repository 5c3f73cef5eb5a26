// The workers of a run. A thread borrows one for as long as it has rows to route.
#include "common/system.h"
#include "runtime/engine/checking.h"

enum { MOST_THREADS = 256 };

size_t vr_thread_count(const vr_checking *checking) {
  size_t count = checking->job->threads ? checking->job->threads : vr_processor_count();
  return count < MOST_THREADS ? count : MOST_THREADS;
}

static vr_worker *new_worker(vr_checking *checking) {
  vr_worker *worker = vr_alloc(1, sizeof *worker);
  worker->checking = checking;
  worker->demand = &checking->demand;
  worker->names.shared = &checking->names;
  worker->vm.pack = checking->pack;
  worker->vm.statics = checking->statics;
  VR_PUSH(checking->workers, worker);
  return worker;
}

vr_worker *vr_borrow_worker(vr_checking *checking) {
  vr_worker *worker = NULL;
  pthread_mutex_lock(&checking->lock);
  for (size_t i = 0; !worker && i < checking->workers.count; i++)
    if (!checking->workers.items[i]->is_busy) worker = checking->workers.items[i];
  if (!worker) worker = new_worker(checking);
  worker->is_busy = true;
  pthread_mutex_unlock(&checking->lock);
  if (!worker->tallies) worker->tallies = vr_alloc(checking->routes.slots, sizeof(vr_tally *));
  VR_RESERVE(worker->memos, checking->routes.memos.count);
  return worker;
}

void vr_return_worker(vr_worker *worker) {
  pthread_mutex_lock(&worker->checking->lock);
  worker->is_busy = false;
  pthread_mutex_unlock(&worker->checking->lock);
}

void vr_worker_end_pass(vr_worker *worker) {
  for (size_t slot = 0; worker->tallies && slot < worker->checking->routes.slots; slot++)
    if (worker->tallies[slot]) vr_tally_free(worker->tallies[slot]);
  free(worker->tallies);
  worker->tallies = NULL;
  vr_arena_free(&worker->tally_arena);
  for (size_t i = 0; i < worker->memos.capacity; i++) {
    free(worker->memos.items[i].items);
    worker->memos.items[i] = (vr_name_memo){0};
  }
}

void vr_worker_free(vr_worker *worker) {
  for (size_t i = 0; i < worker->levels.count; i++) {
    free(worker->levels.items[i]->pairings.items);
    free(worker->levels.items[i]);
  }
  free(worker->levels.items);
  free(worker->doubts.items);
  free(worker->memos.items);
  vr_spool_free(&worker->spool);
  vr_map_free(&worker->names.known);
  vr_vm_free(&worker->vm);
  free(worker);
}
