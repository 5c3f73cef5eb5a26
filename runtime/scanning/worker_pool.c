// The pool of workers. A thread borrows one for as long as it has rows to send down the tree, and a reader
// that splits a file among threads borrows one for each part.
#include "runtime/scanning/scanner.h"

static vr_worker *new_worker(vr_scanner *scanner) {
  vr_worker *worker = vr_alloc(1, sizeof *worker);
  worker->scanner = scanner;
  worker->plan = &scanner->plan;
  worker->names.shared = &scanner->traces->names;
  worker->vm.pack = scanner->pack;
  worker->vm.statics = scanner->statics;
  VR_PUSH(scanner->workers, worker);
  return worker;
}

vr_worker *vr_borrow_worker(vr_scanner *scanner) {
  vr_worker *worker = NULL;
  pthread_mutex_lock(&scanner->lock);
  for (size_t i = 0; !worker && i < scanner->workers.count; i++)
    if (!scanner->workers.items[i]->is_busy) worker = scanner->workers.items[i];
  if (!worker) worker = new_worker(scanner);
  worker->is_busy = true;
  pthread_mutex_unlock(&scanner->lock);
  if (!worker->accumulators) worker->accumulators = vr_alloc(scanner->tree.slots, sizeof(vr_accumulator *));
  VR_RESERVE(worker->memos, scanner->tree.memos.count);
  return worker;
}

void vr_return_worker(vr_worker *worker) {
  pthread_mutex_lock(&worker->scanner->lock);
  worker->is_busy = false;
  pthread_mutex_unlock(&worker->scanner->lock);
}

void vr_worker_end_pass(vr_worker *worker) {
  for (size_t slot = 0; worker->accumulators && slot < worker->scanner->tree.slots; slot++)
    if (worker->accumulators[slot]) vr_accumulator_free(worker->accumulators[slot]);
  free(worker->accumulators);
  worker->accumulators = NULL;
  vr_arena_free(&worker->accumulator_arena);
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
  free(worker->undecided_reasons.items);
  free(worker->memos.items);
  for (size_t i = 0; i < worker->block_notes.count; i++)
    vr_page_free(worker->spool.spill, &worker->block_notes.items[i].filled);
  free(worker->block_notes.items);
  vr_spool_free(&worker->spool);
  for (size_t i = 0; i < worker->block_layouts.count; i++)
    free(worker->block_layouts.items[i]);
  free(worker->block_layouts.items);
  vr_map_free(&worker->names.known);
  vr_value_memo_free(&worker->value_memo);
  vr_vm_free(&worker->vm);
  free(worker);
}
