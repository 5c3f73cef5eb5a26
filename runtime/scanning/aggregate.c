// Feeds a bound query's accumulator with the rows that got through its stages.
#include "pack/operators.h"
#include "runtime/aggregates/ranges.h"
#include "runtime/aggregates/sorted_rows.h"
#include "runtime/scanning/blame.h"
#include "runtime/scanning/scanner.h"
#include "runtime/vm/columns.h"

// What stays the same for all the rows of one bound query.
typedef struct {
  vr_worker *worker;
  const vr_bound_query *bound;
  const vr_query *query;
  const vr_value *captures;
  vr_aggregation how;
  vr_accumulator *accumulator;
} feeder;

vr_aggregation vr_aggregation_in_pass(const vr_pack *pack, const vr_scan_plan *plan,
                                      const vr_bound_query *bound) {
  vr_aggregation how = vr_bound_query_aggregation(pack, bound);
  how.spill = plan->traces->by_format[bound->format].spill;
  how.in_sequence = plan->queries[bound->query].usage.in_sequence;
  if (how.in_sequence) how.aggregate = VR_AGG_LIST;
  return how;
}

static feeder feeder_of(vr_worker *worker, const vr_bound_query *bound, vr_accumulator *accumulator) {
  const vr_pack *pack = worker->vm.pack;
  return (feeder){worker,
                  bound,
                  &pack->queries.items[bound->query],
                  vr_bound_query_last_captures(pack, bound),
                  vr_aggregation_in_pass(pack, worker->plan, bound),
                  accumulator};
}

// The VM is on the row already.
static void add_offender(const feeder *feed, const vr_row_key *key, vr_value truth) {
  if (truth.kind == VR_LEFT_OUT) return;
  if (truth.kind == VR_EMPTY || truth.kind == VR_UNCHECKED) {
    vr_problem_kind kind = truth.kind == VR_EMPTY ? VR_PROBLEM_EMPTY : VR_PROBLEM_UNDECIDED;
    vr_accumulator_note_problem(feed->accumulator, kind, key, truth);
    return;
  }
  feed->accumulator->offenders++;
  if (vr_is_absent(truth)) vr_accumulator_note_problem(feed->accumulator, VR_PROBLEM_VALUE, key, truth);
  if (!vr_accumulator_has_room_for_example(feed->accumulator, key)) return;
  vr_vm *vm = &feed->worker->vm;
  vm->captures = feed->captures;
  // A cell that is left out would take the whole row with it, where a missing one shows as a blank.
  const vr_row row = vm->row;
  vm->row.left_out = NULL;
  vr_accumulator_add_example(feed->accumulator, key,
                             feed->query->show == VR_NONE ? vr_list(NULL, 0)
                                                          : vr_vm_run(vm, feed->query->show));
  vm->row = row;
}

static vr_condition predicate_of(const feeder *feed) {
  return (vr_condition){feed->query->value, feed->captures, feed->bound->memo, feed->bound->memo_field};
}

static void feed_check(const feeder *feed, size_t row) {
  vr_worker *worker = feed->worker;
  vr_value truth = vr_bool(false);
  vr_condition predicate = predicate_of(feed);
  if (feed->how.aggregate == VR_AGG_OFFENDERS) truth = vr_worker_decide(worker, &predicate, row);
  feed->accumulator->rows++;
  if (vr_is_true(truth)) return;
  vr_row_key key = vr_key_of(worker->batch, row);
  worker->vm.row.cells = vr_batch_row(worker->batch, row);
  add_offender(feed, &key, truth);
}

static void feed_interval(const feeder *feed, size_t row) {
  const vr_batch *batch = feed->worker->batch;
  vr_range range;
  bool is_subtree = feed->how.aggregate == VR_AGG_SUBTREES;
  vr_value start = *vr_batch_cell(batch, row, is_subtree ? VR_F_POSITION : VR_F_START);
  vr_value end = *vr_batch_cell(batch, row, is_subtree ? VR_F_SUBTREE_END : VR_F_END);
  // A row is not within itself.
  if (is_subtree)
    start = vr_is_absent(start) ? vr_textual(VR_MISSING, VR_TEXT_OF("tid")) : vr_int(start.i + 1);
  vr_value flaw =
      vr_range_of(vr_int(batch->process), start, end, feed->how.aggregate == VR_AGG_WINDOWS, &range);
  vr_row_key key = vr_key_of(batch, row);
  if (vr_is_absent(flaw))
    vr_accumulator_step(feed->accumulator, &feed->how, &feed->worker->vm.arena, &key, flaw);
  else
    vr_accumulator_step_range(feed->accumulator, &feed->how, range);
}

static vr_value whole_row(const feeder *feed, size_t row) {
  const vr_layout *layout = &feed->worker->plan->queries[feed->bound->query].layout;
  vr_value *cells = vr_arena_alloc(&feed->worker->vm.arena, layout->width * sizeof *cells);
  for (size_t i = 0; i < layout->width; i++)
    cells[i] = *vr_batch_cell(feed->worker->batch, row, layout->field[i]);
  return vr_list(cells, layout->width);
}

static void feed_value(const feeder *feed, size_t row) {
  vr_value value = vr_bool(true);
  if (feed->how.aggregate != feed->query->aggregate)
    value = whole_row(feed, row);
  else if (feed->query->value != VR_NONE)
    value = vr_worker_evaluate(feed->worker, feed->query->value, feed->captures, row);
  vr_row_key key = vr_key_of(feed->worker->batch, row);
  vr_accumulator_step(feed->accumulator, &feed->how, &feed->worker->vm.arena, &key, value);
}

static void feed_key(const feeder *feed, size_t row) {
  vr_value fields = vr_worker_evaluate(feed->worker, feed->query->value, feed->captures, row);
  vr_row_key key = vr_key_of(feed->worker->batch, row);
  if (!vr_is_absent(fields))
    vr_accumulator_step(feed->accumulator, &feed->how, &feed->worker->vm.arena, &key, fields);
}

// Only the rows that are best in their batch can be the least or the greatest of all, and the whole numbers
// of a sum or a mean are added at once. Marks the rows that this leaves nothing to do for.
static void feed_columns(const feeder *feed, const vr_selected_row *selected, size_t count, uint8_t *truths) {
  vr_worker *worker = feed->worker;
  vr_aggregate aggregate = feed->how.aggregate;
  uint32_t rows[VR_BATCH_ROWS];
  bool is_done[VR_BATCH_ROWS];
  for (size_t i = 0; i < count; i++)
    rows[i] = selected[i].row;
  worker->vm.captures = feed->captures;
  if (aggregate == VR_AGG_MIN || aggregate == VR_AGG_MAX) {
    vr_mark_beaten_rows(&worker->vm, feed->query->value, worker->batch, rows, count, aggregate == VR_AGG_MAX,
                        is_done);
  } else {
    vr_kind kind = vr_sum_by_columns(&worker->vm, feed->query->value, worker->batch, rows, count,
                                     &feed->accumulator->integers, is_done);
    if (kind != VR_MISSING) feed->accumulator->kinds |= 1U << kind;
  }
  for (size_t i = 0; i < count; i++)
    truths[i] = is_done[i] ? VR_MEMO_TRUE : VR_MEMO_UNKNOWN;
}

// A set needs only the first of a run of rows that give the same value.
static void feed_set(const feeder *feed, const vr_selected_row *selected, size_t count) {
  bool is_same[VR_BATCH_ROWS];
  vr_mark_same_as_last(feed->worker, feed->query->value, selected, count, is_same);
  vr_value value = vr_missing();
  for (size_t i = 0; i < count; i++) {
    if (!is_same[i])
      value = vr_worker_evaluate(feed->worker, feed->query->value, feed->captures, selected[i].row);
    // Each row with an absent value is counted as a problem, and a float may turn out to be one.
    if (is_same[i] && !vr_is_absent(value) && value.kind != VR_FLOAT) {
      feed->accumulator->rows++;
      continue;
    }
    vr_row_key key = vr_key_of(feed->worker->batch, selected[i].row);
    vr_accumulator_step(feed->accumulator, &feed->how, &feed->worker->vm.arena, &key, value);
  }
}

// Whether each of the rows gives a value to the aggregate, so that one row may stand in for another.
static bool takes_every_row(const feeder *feed, size_t count) {
  const vr_worker *worker = feed->worker;
  return count > 1 && feed->query->value != VR_NONE && !feed->query->lists_keys &&
         !worker->undecided_reasons.count && !worker->vm.row.left_out;
}

// Marks the rows that only add to the number of rows: all of a count's, those that `every` holds for, and
// most of those of a `min`, a `max`, a `sum` or a `mean`.
static void find_plain_rows(const feeder *feed, const vr_selected_row *selected, size_t count,
                            uint8_t *truths) {
  vr_condition predicate = predicate_of(feed);
  vr_aggregate aggregate = feed->how.aggregate;
  if (aggregate == VR_AGG_OFFENDERS)
    vr_worker_decide_many(feed->worker, &predicate, selected, count, truths);
  else if ((aggregate == VR_AGG_MIN || aggregate == VR_AGG_MAX || aggregate == VR_AGG_SUM ||
            aggregate == VR_AGG_MEAN) &&
           takes_every_row(feed, count))
    feed_columns(feed, selected, count, truths);
  else
    memset(truths, aggregate == VR_AGG_COUNT ? VR_MEMO_TRUE : VR_MEMO_UNKNOWN, count);
}

// Whether some of the batch's rows may be ones that another file supplies to this bound query.
static bool may_repeat(const vr_worker *worker, const vr_bound_query *bound) {
  const vr_traces *traces = worker->scanner->traces;
  const vr_query *query = &worker->scanner->pack->queries.items[bound->query];
  // A repeat is dropped only after the stages, one of which may look it up.
  if (query->lists_keys) return false;
  return (traces->repeats.count || traces->run->inputs.items[worker->batch->file].original) &&
         query->table != VR_T_ROWS && !vr_chooses_by_file(worker->scanner->pack, query);
}

static size_t without_repeats(const vr_worker *worker, const vr_selected_row *selected, size_t count,
                              vr_selected_row *kept) {
  const vr_traces *traces = worker->scanner->traces;
  size_t taken = 0;
  for (size_t i = 0; i < count; i++)
    if (!vr_is_repeat(&traces->repeats, traces->run, worker->batch, selected[i].row))
      kept[taken++] = selected[i];
  return taken;
}

void vr_worker_feed(vr_worker *worker, const vr_bound_query *bound, const vr_selected_row *selected,
                    size_t count) {
  vr_selected_row kept[VR_BATCH_ROWS];
  if (may_repeat(worker, bound)) {
    count = without_repeats(worker, selected, count, kept);
    selected = kept;
  }
  if (!vr_budget_spend(&worker->vm.budget, count)) return;
  feeder feed = feeder_of(worker, bound, vr_worker_accumulator(worker, bound->slot));
  if (feed.how.aggregate == VR_AGG_COUNT && !worker->undecided_reasons.count) {
    feed.accumulator->rows += count;
    return;
  }
  if (feed.how.aggregate == VR_AGG_SET && takes_every_row(&feed, count)) {
    feed_set(&feed, selected, count);
    return;
  }
  void (*feed_row)(const feeder *, size_t) = feed_value;
  if (feed.how.aggregate == VR_AGG_WITNESSES || feed.how.aggregate == VR_AGG_OFFENDERS) feed_row = feed_check;
  if (vr_aggregate_about(feed.how.aggregate)->input == VR_INPUT_INTERVAL) feed_row = feed_interval;
  if (feed.query->lists_keys) feed_row = feed_key;
  uint8_t truths[VR_BATCH_ROWS];
  find_plain_rows(&feed, selected, count, truths);
  size_t plain = 0;
  for (size_t i = 0; i < count; i++) {
    // An undecided row goes on to the stage that looks it up, so it needs its key too.
    if (selected[i].undecided && !feed.query->lists_keys) {
      vr_row_key key = vr_key_of(worker->batch, selected[i].row);
      vr_accumulator_note_problem(feed.accumulator, VR_PROBLEM_UNDECIDED, &key,
                                  worker->undecided_reasons.items[selected[i].undecided - 1]);
    } else if (truths[i] == VR_MEMO_TRUE) {
      plain++;
    } else {
      feed_row(&feed, selected[i].row);
    }
  }
  feed.accumulator->rows += plain;
}

// Once a row has no end, the latest end is unknown.
static vr_value later(vr_value a, vr_value b) {
  if (vr_is_absent(a) || vr_is_absent(b)) return vr_missing();
  return vr_value_order(a, b) < 0 ? b : a;
}

static void check_pair(const feeder *feed, const vr_entry *before, const vr_entry *row) {
  vr_vm *vm = &feed->worker->vm;
  vm->row.cells = row->value.items;
  vm->row.prev = before->value.items;
  vm->captures = feed->captures;
  vr_value truth = vr_to_bool(&vm->arena, vr_vm_run(vm, feed->query->value));
  if (!vr_is_true(truth)) add_offender(feed, &row->key, truth);
  vr_arena_reset(&vm->arena);
}

void vr_worker_check_sequence(vr_worker *worker, vr_bound_query *bound) {
  vr_accumulator rows = bound->accumulator;
  bound->accumulator = (vr_accumulator){.rows = rows.rows};
  vr_accumulator_merge_problems(&bound->accumulator, &rows);
  feeder feed = feeder_of(worker, bound, &bound->accumulator);
  const vr_layout *layout = &worker->plan->queries[bound->query].layout;
  bool has_gap = (layout->fields & VR_F(GAP)) != 0;
  vr_cursor sorted = vr_open_sorted(rows.kept ? rows.kept->sequence : NULL);
  vr_vm *vm = &worker->vm;
  vm->budget.earned += sorted.sorter->count * (uint64_t)VR_STEPS_PER_ROW;
  vr_worker_set_rows(worker, feed.query, bound->format, layout);
  // A row must last while the next is checked, so two arenas take turns.
  vr_arena arenas[2] = {0};
  vr_value latest_end = vr_missing();
  vr_entry row, before = {0};
  for (size_t i = 0; vr_row_at(&sorted, i, &arenas[i % 2], &row); i++) {
    vr_value *cells = (vr_value *)row.value.items;
    vr_value end = cells[layout->cell[VR_F_END]];
    bool is_first = i == 0 || row.key.process != before.key.process;
    if (has_gap && !is_first)
      cells[layout->cell[VR_F_GAP]] =
          vr_calculate(&arenas[i % 2], VR_OP_SUB, cells[layout->cell[VR_F_START]], latest_end);
    if (has_gap) latest_end = later(is_first ? end : latest_end, end);
    if (!is_first) check_pair(&feed, &before, &row);
    before = row;
    vr_arena_reset(&arenas[(i + 1) % 2]);
  }
  vr_arena_free(&arenas[0]);
  vr_arena_free(&arenas[1]);
  vr_cursor_close(&sorted);
  vr_blame(vm, worker->scanner->job, VR_BLAME_QUERY, bound->query);
  vr_accumulator_free(&rows);
}
