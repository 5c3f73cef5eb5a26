// Cuts a pass into tasks, which threads take from a shared list: files to read in the first pass, and spooled
// rows to replay in later ones.
#include "base/system.h"
#include "runtime/relations/partial_tree.h"
#include "runtime/scanning/scanner.h"

// How many blocks of a spool a thread takes at a time, and the fewest bytes of a file that are worth a
// thread.
enum { BLOCKS_PER_TASK = 32, BYTES_PER_THREAD = 64 << 10, MAX_THREADS = 256 };

typedef enum { READ_TABLES, READ_ORIGINS, REPLAY, FEED_TREE, LIST_PROCESSES } task_kind;

typedef struct {
  task_kind kind;
  size_t index; // of the input, of the spool's first block, or of the root of `processes`
  size_t share, shares;
  const vr_spool *spool;
  vr_block_notes *notes; // for each of its blocks, or NULL if any query may need them
} task;

typedef struct {
  vr_scanner *scanner;
  VR_ARRAY(task) tasks;
  size_t next;
  vr_pass_result *result; // tasks begin in order, so timing has no say in which failure this holds
} task_list;

static bool takes_batch(const vr_root *root, const vr_trace *trace, const vr_batch *batch) {
  return root->format == trace->format && vr_batch_is_of(batch, root->query->table);
}

static void route_to_tables(vr_worker *worker, const vr_trace *trace, const vr_batch *batch) {
  const vr_stage_tree *tree = &worker->scanner->tree;
  for (size_t i = 0; i < tree->tables.count; i++)
    if (takes_batch(tree->tables.items[i], trace, batch))
      vr_worker_route(worker, tree->tables.items[i], batch);
}

static void route_and_keep(void *context, vr_batch *batch) {
  vr_worker *worker = context;
  vr_trace *trace = vr_trace_of_batch(worker->scanner->traces, batch);
  memset(worker->consumers, 0, batch->count * sizeof(vr_consumers));
  route_to_tables(worker, trace, batch);
  vr_worker_spool(worker, trace, batch);
  vr_relations_collect(trace->relations, batch);
}

// Where a reader's rows arrive in the first pass.
static void take_batch(void *context, vr_batch *batch) {
  vr_worker *worker = context;
  vr_trace *trace = vr_trace_of_batch(worker->scanner->traces, batch);
  if (trace->projection.layouts[VR_T_CALLS].fields & VR_F(BLOCKING))
    vr_blocking_take(&trace->relations->blocking, &trace->relations->lock, batch);
  if (batch->count) route_and_keep(worker, batch);
}

// The files have been read, so the calls that waited for their copies can follow the other rows.
static void release_held_calls(vr_scanner *scanner, vr_pass_result *result) {
  vr_worker *worker = vr_borrow_worker(scanner);
  for (size_t format = 0; result->status == VR_READ_OK && format < VR_FORMAT_COUNT; format++) {
    vr_relations *relations = scanner->traces->by_format[format].relations;
    if (relations && !vr_blocking_release(&relations->blocking, route_and_keep, worker, &result->error))
      result->status = VR_READ_DAMAGED;
  }
  vr_return_worker(worker);
}

static void lend(vr_sink_setup *setup) {
  vr_worker *worker = vr_borrow_worker(((vr_worker *)setup->context)->scanner);
  setup->context = worker;
  setup->names = &worker->names;
}

static void take_back(const vr_sink_setup *setup) {
  vr_return_worker(setup->context);
}

static vr_read_status read_tables(vr_worker *worker, task todo, vr_error *error) {
  const vr_worker_pool pool = {todo.shares, lend, take_back};
  vr_scan_target target = {&worker->names, take_batch, worker, &pool};
  return vr_traces_scan(worker->scanner->traces, todo.index, &target, error);
}

static bool is_backlog(const vr_batch *batch, size_t row) {
  vr_value issued = *vr_batch_cell(batch, row, VR_F_ISSUED);
  return vr_is_integer(issued) && issued.i == VR_BEFORE_TRACING;
}

// A kernel that was launched before tracing began is no row of `collectives`. The trace says nothing of its
// size or group, and each rank has another number of them. So the batch is routed in runs of either sort.
static void route_collectives(vr_worker *worker, const vr_trace *trace, const vr_batch *batch) {
  for (size_t first = 0, end = 0; first < batch->count; first = end) {
    while (end < batch->count && is_backlog(batch, end) == is_backlog(batch, first))
      end++;
    vr_batch run = *batch;
    run.cells = vr_batch_row(batch, first);
    run.positions += first;
    run.count = end - first;
    run.is_collective = !is_backlog(batch, first);
    route_to_tables(worker, trace, &run);
  }
}

static bool replay_block(vr_worker *worker, task todo, size_t block, vr_arena *arena, vr_error *error) {
  vr_batch batch = todo.spool->blocks.items[block].shape;
  const vr_trace *trace = vr_trace_of_batch(worker->scanner->traces, &batch);
  vr_block_notes *notes = todo.notes ? &todo.notes[block] : &(vr_block_notes){.consumers = UINT64_MAX};
  vr_consumers consumers = notes->consumers;
  vr_fields read = vr_fields_to_replay(worker->scanner, &batch, consumers);
  if (!read) return true;
  if (!vr_read_filled(trace, todo.spool, block, notes, read, arena, &batch, error)) return false;
  worker->replayed_for = consumers & VR_ALL_QUERIES;
  if (batch.is_collective && (read & VR_F(ISSUED)))
    route_collectives(worker, trace, &batch);
  else
    route_to_tables(worker, trace, &batch);
  worker->replayed_for = 0;
  return true;
}

static bool feed_tree(vr_worker *worker, task todo, size_t block, vr_arena *arena, vr_error *error) {
  vr_batch batch = todo.spool->blocks.items[block].shape;
  vr_relations *relations = vr_trace_of_batch(worker->scanner->traces, &batch)->relations;
  if (!(todo.notes[block].consumers & VR_FEEDS_TREE) || !vr_tree_has_wanted_rows(relations)) return true;
  if (!vr_spool_read(todo.spool, block, arena, &batch, error)) return false;
  vr_tree_add_holders(relations, &batch);
  return true;
}

static bool read_blocks(vr_worker *worker, task todo, vr_error *error) {
  vr_arena arena = {0};
  bool ok = true;
  for (size_t i = todo.index; ok && i < todo.index + BLOCKS_PER_TASK && i < todo.spool->blocks.count; i++) {
    ok = (todo.kind == REPLAY ? replay_block : feed_tree)(worker, todo, i, &arena, error);
    vr_arena_reset(&arena);
  }
  vr_arena_free(&arena);
  return ok;
}

// No reader gives the rows of `processes`, since only the whole trace shows which take part.
static void list_processes(vr_worker *worker, const vr_root *root) {
  const vr_traces *traces = worker->scanner->traces;
  const vr_trace *trace = &traces->by_format[root->format];
  const vr_layout layout = vr_layout_of(vr_table_about(VR_T_PROCESSES)->fields);
  for (uint32_t number = 0; number < trace->processes.count; number++) {
    const vr_traced_process *process = &trace->processes.items[number];
    vr_value cells[VR_FIELD_COUNT] = {0};
    cells[layout.cell[VR_F_PROCESS]] = vr_int(number);
    cells[layout.cell[VR_F_RANK]] = vr_int(process->rank);
    cells[layout.cell[VR_F_FILE]] = vr_string(vr_text_from(traces->run->inputs.items[process->file].shown));
    if (process->world_size) cells[layout.cell[VR_F_WORLD_SIZE]] = vr_int(process->world_size);
    vr_row_position position = {"process", number, 0};
    vr_batch batch = {VR_T_PROCESSES, process->file, number, &layout, 1, cells, &position, false, false};
    if (process->takes_part) vr_worker_route(worker, root, &batch);
  }
}

static vr_read_status perform(vr_worker *worker, task todo, vr_error *error) {
  if (todo.kind == READ_TABLES) return read_tables(worker, todo, error);
  if (todo.kind == READ_ORIGINS) return vr_read_origins(worker, todo.index, todo.share, todo.shares, error);
  if (todo.kind == LIST_PROCESSES) list_processes(worker, worker->scanner->tree.tables.items[todo.index]);
  return !todo.spool || read_blocks(worker, todo, error) ? VR_READ_OK : VR_READ_DAMAGED;
}

static void *take_tasks(void *context) {
  task_list *shared = context;
  vr_worker *worker = vr_borrow_worker(shared->scanner);
  vr_pass_result *result = shared->result;
  pthread_mutex_t *lock = &shared->scanner->lock;
  pthread_mutex_lock(lock);
  while (shared->next < shared->tasks.count && result->status == VR_READ_OK) {
    task todo = shared->tasks.items[shared->next++];
    pthread_mutex_unlock(lock);
    vr_pass_result own = {.task = 2 * todo.index + (todo.kind == READ_ORIGINS)};
    own.status = perform(worker, todo, &own.error);
    pthread_mutex_lock(lock);
    if (own.status != VR_READ_OK && (result->status == VR_READ_OK || own.task < result->task)) *result = own;
  }
  pthread_mutex_unlock(lock);
  vr_return_worker(worker);
  return NULL;
}

// A file gets threads in proportion to its part of all the bytes.
static size_t threads_for(uint64_t size, uint64_t all, size_t threads) {
  size_t fair = all ? (size_t)((double)threads * (double)size / (double)all + 0.75) : 1;
  if (fair > size / BYTES_PER_THREAD) fair = size / BYTES_PER_THREAD;
  return fair ? fair : 1;
}

static void list_files(task_list *shared, size_t threads) {
  const vr_scanner *scanner = shared->scanner;
  const vr_run *run = scanner->traces->run;
  uint64_t all = 0;
  for (size_t i = 0; i < run->inputs.count; i++)
    if (vr_is_own_file(scanner, i) && (run->inputs.items[i].reader || run->inputs.items[i].is_log))
      all += run->inputs.items[i].size;
  for (size_t i = 0; i < run->inputs.count; i++) {
    if (!vr_is_own_file(scanner, i)) continue;
    size_t shares = threads_for(run->inputs.items[i].size, all, threads);
    if (shares > threads) shares = threads;
    if (!scanner->has_read) VR_PUSH(shared->tasks, (task){.kind = READ_TABLES, .index = i, .shares = shares});
    for (size_t share = 0; share < shares && share < scanner->tree.others.count; share++)
      VR_PUSH(shared->tasks, (task){.kind = READ_ORIGINS, .index = i, .share = share, .shares = shares});
  }
}

static void list_blocks(task_list *shared, task todo) {
  for (; todo.index < todo.spool->blocks.count; todo.index += BLOCKS_PER_TASK)
    VR_PUSH(shared->tasks, todo);
}

static void list_workers_blocks(task_list *shared, task_kind kind) {
  for (size_t i = 0; i < shared->scanner->workers.count; i++) {
    const vr_worker *worker = shared->scanner->workers.items[i];
    list_blocks(shared, (task){.kind = kind, .spool = &worker->spool, .notes = worker->block_notes.items});
  }
}

// If a thread cannot be started, the others do its share.
static void run_tasks(task_list *shared, size_t count) {
  pthread_t *threads = vr_alloc(count, sizeof *threads);
  size_t started = 1;
  while (started < count && started < shared->tasks.count &&
         pthread_create(&threads[started], NULL, take_tasks, shared) == 0)
    started++;
  take_tasks(shared);
  for (size_t i = 1; i < started; i++)
    pthread_join(threads[i], NULL);
  free(threads);
  free(shared->tasks.items);
}

// The files have been read, so it is known which rows a partial call tree is wanted for.
static void feed_partial_trees(vr_scanner *scanner, size_t threads, vr_pass_result *result) {
  bool is_wanted = false;
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
    vr_relations *relations = scanner->traces->by_format[format].relations;
    if (!relations || !vr_tree_has_wanted_rows(relations)) continue;
    vr_tree_sort_wanted_rows(relations);
    is_wanted = true;
  }
  if (!is_wanted) return;
  task_list shared = {.scanner = scanner, .result = result};
  list_workers_blocks(&shared, FEED_TREE);
  run_tasks(&shared, threads);
}

static bool is_otf2(const vr_input *input) {
  return input->reader && input->reader->format == VR_FORMAT_OTF2;
}

void vr_do_tasks(vr_scanner *scanner, vr_pass_result *result) {
  task_list shared = {.scanner = scanner, .result = result};
  size_t count = scanner->job->threads ? scanner->job->threads : vr_processor_count();
  if (count > MAX_THREADS) count = MAX_THREADS;
  list_files(&shared, count);
  // OTF2 is read in a forked child, which would wait for ever on a lock that another thread held at the fork.
  const vr_input *inputs = scanner->traces->run->inputs.items;
  for (size_t i = 0; i < shared.tasks.count; i++)
    if (is_otf2(&inputs[shared.tasks.items[i].index])) count = 1;
  list_workers_blocks(&shared, REPLAY);
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
    const vr_relations *relations = scanner->traces->by_format[format].relations;
    if (relations) list_blocks(&shared, (task){.kind = REPLAY, .spool = &relations->made.spool});
  }
  bool is_first_member = !scanner->job->group || scanner->job->group->index == 0;
  for (size_t i = 0; scanner->has_read && is_first_member && i < scanner->tree.tables.count; i++)
    if (scanner->tree.tables.items[i]->query->table == VR_T_PROCESSES)
      VR_PUSH(shared.tasks, (task){.kind = LIST_PROCESSES, .index = i});
  run_tasks(&shared, count);
  if (scanner->has_read) return;
  release_held_calls(scanner, result);
  feed_partial_trees(scanner, count, result);
}
