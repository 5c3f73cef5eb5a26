// One pass: hangs the open queries in a stage tree, has the rows sent down it, and merges what the threads
// accumulated.
#include "runtime/scanning/turns.h"

#include <malloc.h>

void vr_scanner_open(vr_scanner *scanner) {
  scanner->pack = scanner->job->pack;
  pthread_mutex_init(&scanner->lock, NULL);
  scanner->is_asked = vr_alloc(scanner->pack->queries.count, sizeof(bool));
  vr_scan_plan_open(&scanner->plan, scanner->job, scanner->statics, scanner->traces);
}

void vr_scanner_close(vr_scanner *scanner) {
  for (size_t i = 0; i < scanner->workers.count; i++)
    vr_worker_free(scanner->workers.items[i]);
  free(scanner->workers.items);
  free(scanner->in_pass.items);
  free(scanner->is_asked);
  free(scanner->nouns.list.items);
  vr_arena_free(&scanner->nouns.arena);
  vr_bound_queries_free(&scanner->bound_queries);
  vr_scan_plan_free(&scanner->plan);
  pthread_mutex_destroy(&scanner->lock);
}

static bool build_tree(vr_scanner *scanner, vr_error *error) {
  const vr_pack *pack = scanner->pack;
  vr_stage_tree *tree = &scanner->tree;
  *tree = (vr_stage_tree){.pack = pack, .plan = &scanner->plan, .bound_queries = &scanner->bound_queries};
  scanner->in_pass.count = 0;
  memset(scanner->is_asked, 0, pack->queries.count * sizeof(bool));
  bool has_rows = true;
  for (size_t i = 0; i < scanner->bound_queries.all.count; i++) {
    vr_bound_query *bound = scanner->bound_queries.all.items[i];
    bool must_wait = scanner->plan.queries[bound->query].must_wait;
    if (bound->is_answered || (must_wait && !scanner->has_read)) continue;
    has_rows &= must_wait || !scanner->has_read || pack->queries.items[bound->query].origin != VR_FROM_TABLE;
    vr_stage_tree_add_query(tree, bound);
    VR_PUSH(scanner->in_pass, bound);
    scanner->is_asked[bound->query] = true;
  }
  for (uint32_t query = 0; !scanner->has_read && query < pack->queries.count; query++)
    for (unsigned format = 0; scanner->plan.queries[query].must_wait && format < VR_FORMAT_COUNT; format++)
      if (vr_query_reads(&pack->queries.items[query], format))
        vr_stage_tree_add_spooling(tree, query, format);
  vr_stage_tree_seal(tree);
  for (size_t i = 0; i < scanner->in_pass.count; i++) {
    const vr_bound_query *bound = scanner->in_pass.items[i];
    for (vr_branch *branch = bound->end; branch; branch = branch->parent)
      branch->serves |= scanner->plan.queries[bound->query].as_consumer;
  }
  return has_rows || VR_FAIL(error, "the pack asks for rows after they have gone by; compile it again");
}

// A problem that a row met in a shared stage was noted only once, on that branch. It spoils the result of
// every query beneath the branch, so each takes a copy here.
static void merge_workers(vr_scanner *scanner, vr_bound_query *bound) {
  vr_aggregation how = vr_aggregation_in_pass(scanner->pack, &scanner->plan, bound);
  for (size_t i = 0; i < scanner->workers.count; i++) {
    vr_accumulator **accumulators = scanner->workers.items[i]->accumulators;
    if (!accumulators) continue;
    if (accumulators[bound->slot]) vr_accumulator_merge(&bound->accumulator, accumulators[bound->slot], &how);
    for (const vr_branch *branch = bound->end; branch; branch = branch->parent)
      if (accumulators[branch->slot])
        vr_accumulator_merge_problems(&bound->accumulator, accumulators[branch->slot]);
  }
}

// Turns the merged accumulator into a result. Only a check needs the rows that the accumulator kept
// afterwards.
static void finish_query(vr_scanner *scanner, vr_bound_query *bound) {
  if (scanner->plan.queries[bound->query].usage.in_sequence)
    vr_worker_check_sequence(scanner->workers.items[0], bound);
  vr_aggregation how = vr_bound_query_aggregation(scanner->pack, bound);
  vr_buffer remarks = {0};
  bound->result =
      vr_lasting(vr_accumulator_finish(&bound->accumulator, &how, &scanner->bound_queries.arena, &remarks));
  if (remarks.len) bound->remarks = vr_buffer_finish(&remarks, &scanner->bound_queries.arena);
  bound->is_answered = true;
  bound->end = NULL;
  if (how.aggregate == VR_AGG_WITNESSES || how.aggregate == VR_AGG_OFFENDERS) return;
  vr_accumulator counts = {.rows = bound->accumulator.rows};
  vr_accumulator_merge_problems(&counts, &bound->accumulator);
  vr_accumulator_free(&bound->accumulator);
  bound->accumulator = counts;
}

// A worker goes on after it loses rows or passes a limit, so these are looked for afterwards.
static void inspect_workers(const vr_scanner *scanner, vr_pass_result *result) {
  for (size_t i = 0; result->status == VR_READ_OK && i < scanner->workers.count; i++) {
    const vr_worker *worker = scanner->workers.items[i];
    if (worker->vm.budget.is_exceeded) result->error = worker->vm.budget.error;
    if (worker->vm.budget.is_exceeded || !vr_spill_is_whole(&scanner->traces->spill, &result->error))
      result->status = VR_READ_DAMAGED;
  }
}

// What can be known only once every file has been read.
static void finish_reading(vr_scanner *scanner, vr_pass_result *result) {
  for (unsigned format = 0; result->status == VR_READ_OK && format < VR_FORMAT_COUNT; format++) {
    vr_trace *trace = &scanner->traces->by_format[format];
    if (!(scanner->traces->formats & 1U << format)) continue;
    vr_find_participants(trace, scanner->job->editor);
    if (!vr_relations_build(trace->relations, scanner->traces->run, &result->error))
      result->status = VR_READ_DAMAGED;
  }
  for (unsigned format = 0; format < VR_FORMAT_COUNT; format++)
    for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
      scanner->carried[format][table] = vr_fields_carried(&scanner->traces->by_format[format].facts, table);
  // What reading and building freed lies in other threads' heaps, where the later passes could not reuse it.
  // But a run with a row cache is evaluated again at once, and would only fetch the pages back.
  if (!scanner->traces->run->row_cache) malloc_trim(0);
  scanner->has_read = true;
}

vr_read_status vr_run_pass(vr_scanner *scanner, vr_error *error) {
  vr_pass_result result = {.status = VR_READ_OK};
  if (!build_tree(scanner, &result.error)) result.status = VR_READ_DAMAGED;
  vr_do_tasks(scanner, &result);
  inspect_workers(scanner, &result);
  if (result.status == VR_READ_OK) vr_merge_turn_trees(scanner);
  for (size_t i = 0; result.status == VR_READ_OK && i < scanner->in_pass.count; i++)
    merge_workers(scanner, scanner->in_pass.items[i]);
  if (scanner->job->group) vr_merge_with_mpi_group(scanner, &result);
  for (size_t i = 0; result.status == VR_READ_OK && i < scanner->in_pass.count; i++)
    finish_query(scanner, scanner->in_pass.items[i]);
  inspect_workers(scanner, &result);
  for (size_t i = 0; i < scanner->workers.count; i++)
    vr_worker_end_pass(scanner->workers.items[i]);
  vr_stage_tree_free(&scanner->tree);
  if (!scanner->has_read) finish_reading(scanner, &result);
  if (result.status != VR_READ_OK) *error = result.error;
  return result.status;
}
