// One pass: routes the open asks, shares the rows out among threads, and merges what they tallied.
#include "runtime/engine/checking.h"

// How many blocks of a spool a thread takes at a time.
enum { BLOCKS_A_TASK = 32 };

// A file to read or, if `spool` is set, blocks to replay.
typedef struct {
  const vr_spool *spool;
  size_t index;
} task;

typedef struct {
  vr_checking *checking;
  VR_ARRAY(task) tasks;
  size_t next;
  // Of the first task, in their order, that failed. Every task before it has begun, so timing has no say.
  size_t failed_task;
  vr_read_status status;
  vr_error *error;
} pass;

typedef struct {
  pass *pass;
  vr_worker *worker;
  pthread_t thread;
} shift;

static void route_to_tables(vr_worker *worker, vr_format format, const vr_batch *batch) {
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++) {
    const vr_root *root = worker->checking->routes.tables[format][table];
    if (root && (vr_table_about(table)->members & VR_TABLE_BIT(batch->table)))
      vr_worker_route(worker, root, batch);
  }
}

static void keep_for_launches(vr_worker *worker, vr_format format, const vr_batch *batch) {
  vr_checking *checking = worker->checking;
  if (vr_table_about(VR_T_GPU)->members & VR_TABLE_BIT(batch->table)) {
    pthread_mutex_lock(&checking->lock);
    vr_launches_add_gpu_rows(&checking->launches[format], batch);
    pthread_mutex_unlock(&checking->lock);
  } else if (batch->table == VR_T_CALLS) {
    for (size_t row = 0; row < batch->count; row++)
      worker->aside[row] = !vr_is_absent(*vr_batch_cell(batch, row, VR_F_CORRELATION));
    vr_spool_add(&worker->spool, batch, worker->aside, &checking->demand.launch);
  }
}

static void take_batch(void *context, vr_batch *batch) {
  vr_worker *worker = context;
  vr_format format = vr_format_of_batch(&worker->checking->roster, batch);
  const vr_layout *aside = &worker->demand->set_aside[format][batch->table];
  memset(worker->aside, 0, sizeof worker->aside);
  route_to_tables(worker, format, batch);
  if (aside->width) vr_spool_add(&worker->spool, batch, worker->aside, aside);
  if (worker->demand->joins[format]) keep_for_launches(worker, format, batch);
  if (!worker->demand->nests[format]) return;
  pthread_mutex_lock(&worker->checking->lock);
  vr_depths_add(&worker->checking->depths[format], batch);
  pthread_mutex_unlock(&worker->checking->lock);
}

static vr_read_status read_tables(vr_worker *worker, size_t input, vr_error *error) {
  vr_checking *checking = worker->checking;
  vr_facts facts[VR_FORMAT_COUNT] = {0};
  vr_scan_target target = {checking->demand.wants, facts, &worker->names, take_batch, worker};
  vr_read_status status = vr_roster_scan(&checking->roster, input, &target, error);
  pthread_mutex_lock(&checking->lock);
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
    vr_facts_merge(&checking->facts[format], &facts[format]);
    vr_facts_free(&facts[format]);
  }
  pthread_mutex_unlock(&checking->lock);
  return status == VR_READ_OK && !vr_spool_is_whole(&worker->spool, error) ? VR_READ_DAMAGED : status;
}

static bool is_routed(const vr_checking *checking, const vr_batch *shape) {
  vr_format format = vr_format_of_batch(&checking->roster, shape);
  for (unsigned table = 0; shape->layout != &checking->demand.launch && table < VR_TABLE_COUNT; table++)
    if (checking->routes.tables[format][table] &&
        (vr_table_about(table)->members & VR_TABLE_BIT(shape->table)))
      return true;
  return false;
}

static bool replay(vr_worker *worker, task work, vr_error *error) {
  const vr_checking *checking = worker->checking;
  vr_arena arena = {0};
  bool ok = true;
  for (size_t i = work.index; ok && i < work.index + BLOCKS_A_TASK && i < work.spool->blocks.count; i++) {
    if (!is_routed(checking, &work.spool->blocks.items[i].shape)) continue;
    vr_batch batch;
    ok = vr_spool_read(work.spool, i, &arena, &batch, error);
    if (!ok) break;
    vr_format format = vr_format_of_batch(&checking->roster, &batch);
    vr_depths_fill(&checking->depths[format], &batch);
    vr_launches_fill(&checking->launches[format], &batch);
    route_to_tables(worker, format, &batch);
    vr_arena_reset(&arena);
  }
  vr_arena_free(&arena);
  return ok;
}

static vr_read_status perform(vr_worker *worker, task work, vr_error *error) {
  vr_read_status status = VR_READ_OK;
  if (work.spool && !replay(worker, work, error)) return VR_READ_DAMAGED;
  if (!work.spool && !worker->checking->has_read) status = read_tables(worker, work.index, error);
  if (!work.spool && status == VR_READ_OK) status = vr_read_origins(worker, work.index, error);
  if (status != VR_READ_OK || !worker->vm.patterns.hit_limit) return status;
  *error = worker->vm.patterns.error;
  return VR_READ_DAMAGED;
}

static void *work_shift(void *context) {
  const shift *own = context;
  pass *shared = own->pass;
  pthread_mutex_t *lock = &shared->checking->lock;
  pthread_mutex_lock(lock);
  while (shared->next < shared->tasks.count && shared->status == VR_READ_OK) {
    size_t index = shared->next++;
    pthread_mutex_unlock(lock);
    vr_error error = {{0}};
    vr_read_status status = perform(own->worker, shared->tasks.items[index], &error);
    pthread_mutex_lock(lock);
    if (status == VR_READ_OK || (shared->status != VR_READ_OK && shared->failed_task < index)) continue;
    shared->failed_task = index;
    shared->status = status;
    *shared->error = error;
  }
  pthread_mutex_unlock(lock);
  return NULL;
}

// If a thread cannot be started, the others do its share.
static void work_all(pass *shared) {
  vr_checking *checking = shared->checking;
  shift *shifts = vr_alloc(checking->worker_count, sizeof *shifts);
  size_t started = 1;
  shifts[0] = (shift){.pass = shared, .worker = &checking->workers[0]};
  for (; started < checking->worker_count && started < shared->tasks.count; started++) {
    shifts[started] = (shift){.pass = shared, .worker = &checking->workers[started]};
    if (pthread_create(&shifts[started].thread, NULL, work_shift, &shifts[started]) != 0) break;
  }
  work_shift(&shifts[0]);
  for (size_t i = 1; i < started; i++)
    pthread_join(shifts[i].thread, NULL);
  free(shifts);
}

static void list_tasks(pass *shared) {
  const vr_checking *checking = shared->checking;
  bool opens_files = !checking->has_read || checking->routes.others.count;
  for (size_t i = 0; opens_files && i < checking->roster.run->inputs.count; i++)
    VR_PUSH(shared->tasks, (task){NULL, i});
  for (size_t i = 0; i < checking->worker_count; i++)
    for (size_t block = 0; block < checking->workers[i].spool.blocks.count; block += BLOCKS_A_TASK)
      VR_PUSH(shared->tasks, (task){&checking->workers[i].spool, block});
}

static bool route_asks(vr_checking *checking, vr_error *error) {
  const vr_pack *pack = checking->pack;
  vr_routes *routes = &checking->routes;
  bool sound = true;
  for (size_t i = 0; i < checking->asks.all.count; i++) {
    vr_ask *ask = checking->asks.all.items[i];
    bool is_late = checking->demand.queries[ask->query].is_late;
    if (ask->is_answered || (is_late && !checking->has_read)) continue;
    sound &= is_late || !checking->has_read || pack->queries.items[ask->query].origin != VR_FROM_TABLE;
    vr_routes_add_ask(routes, ask);
  }
  for (uint32_t query = 0; !checking->has_read && query < pack->queries.count; query++)
    for (unsigned format = 0; checking->demand.queries[query].is_late && format < VR_FORMAT_COUNT; format++)
      if (vr_query_reads(&pack->queries.items[query], format)) vr_routes_add_aside(routes, query, format);
  vr_routes_seal(routes);
  return sound || VR_FAIL(error, "the pack asks for rows after they have gone by; compile it again");
}

// The troubles of a branch are those of every ask beneath it.
static void collect(vr_checking *checking, vr_ask *ask) {
  vr_folding how = vr_worker_folding(&checking->workers[0], ask);
  for (size_t i = 0; i < checking->worker_count; i++) {
    vr_tally **tallies = checking->workers[i].tallies;
    if (tallies[ask->slot]) vr_tally_merge(&ask->tally, tallies[ask->slot], &how);
    for (const vr_branch *branch = ask->end; branch; branch = branch->parent)
      if (tallies[branch->slot]) vr_tally_merge_troubles(&ask->tally, tallies[branch->slot]);
  }
}

static void settle(vr_checking *checking, vr_ask *ask) {
  collect(checking, ask);
  if (checking->demand.queries[ask->query].need.in_sequence)
    vr_worker_check_sequence(&checking->workers[0], ask);
  vr_folding how = vr_ask_folding(checking->pack, ask);
  vr_buffer remarks = {0};
  ask->result = vr_lasting(vr_tally_finish(&ask->tally, &how, &checking->asks.arena, &remarks));
  if (remarks.len) ask->remarks = vr_buffer_finish(&remarks, &checking->asks.arena);
  ask->is_answered = true;
  ask->end = NULL;
  if (how.aggregate == VR_AGG_WITNESSES || how.aggregate == VR_AGG_OFFENDERS) return;
  vr_tally counts = {.rows = ask->tally.rows};
  vr_tally_merge_troubles(&counts, &ask->tally);
  vr_tally_free(&ask->tally);
  ask->tally = counts;
}

static bool derive_fields(vr_checking *checking, vr_error *error) {
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++)
    vr_depths_nest(&checking->depths[format]);
  vr_arena arena = {0};
  bool ok = true;
  for (size_t i = 0; i < checking->worker_count; i++) {
    const vr_spool *spool = &checking->workers[i].spool;
    for (size_t block = 0; ok && block < spool->blocks.count; block++) {
      if (spool->blocks.items[block].shape.layout != &checking->demand.launch) continue;
      vr_batch batch;
      ok = vr_spool_read(spool, block, &arena, &batch, error);
      if (!ok) break;
      vr_format format = vr_format_of_batch(&checking->roster, &batch);
      vr_depths_fill(&checking->depths[format], &batch);
      vr_launches_add_calls(&checking->launches[format], &batch);
      vr_arena_reset(&arena);
    }
  }
  vr_arena_free(&arena);
  return ok;
}

static void begin_pass(vr_worker *worker, const vr_routes *routes) {
  worker->tallies = vr_alloc(routes->slots, sizeof(vr_tally *));
  VR_RESERVE(worker->memos, routes->memos.count);
}

static void end_pass(vr_worker *worker, const vr_routes *routes) {
  for (size_t slot = 0; slot < routes->slots; slot++)
    if (worker->tallies[slot]) vr_tally_free(worker->tallies[slot]);
  free(worker->tallies);
  vr_arena_free(&worker->tally_arena);
  for (size_t i = 0; i < routes->memos.count; i++) {
    free(worker->memos.items[i].items);
    worker->memos.items[i] = (vr_name_memo){0};
  }
}

vr_read_status vr_run_pass(vr_checking *checking, vr_error *error) {
  vr_routes *routes = &checking->routes;
  *routes = (vr_routes){.pack = checking->pack, .demand = &checking->demand, .asks = &checking->asks};
  pass shared = {.checking = checking, .error = error};
  if (!route_asks(checking, error)) shared.status = VR_READ_DAMAGED;
  for (size_t i = 0; i < checking->worker_count; i++)
    begin_pass(&checking->workers[i], routes);
  list_tasks(&shared);
  work_all(&shared);
  for (size_t i = 0; shared.status == VR_READ_OK && i < checking->asks.all.count; i++)
    if (checking->asks.all.items[i]->end) settle(checking, checking->asks.all.items[i]);
  for (size_t i = 0; i < checking->worker_count; i++)
    end_pass(&checking->workers[i], routes);
  free(shared.tasks.items);
  vr_routes_free(routes);
  if (shared.status == VR_READ_OK && !checking->has_read && !derive_fields(checking, error))
    return VR_READ_DAMAGED;
  checking->has_read = true;
  return shared.status;
}
