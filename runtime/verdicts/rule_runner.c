// The VM's host while a rule runs: it gives the results of queries, and carries out statements.
#include "runtime/verdicts/rule_runner.h"

#include "model/print.h"
#include "pack/operators.h"
#include "runtime/vm/lists.h"

static const vr_statement *check_at(const vr_rule_runner *runner, uint32_t check) {
  return &runner->scanner->pack->statements.items[check];
}

static vr_query_answer look_up(vr_rule_runner *runner, uint32_t query, const vr_value *captures,
                               vr_empty_mode mode) {
  enum { COST_OF_LOOKING_UP = 200 };
  vr_scanner *scanner = runner->scanner;
  vr_vm *vm = runner->vm;
  size_t asked = scanner->bound_queries.all.count, held = scanner->bound_queries.arena.held;
  vr_query_answer answer =
      vr_look_up_answer(scanner, &vm->arena, query, runner->format, captures, mode, !runner->only_looking);
  vr_budget_spend(&vm->budget, COST_OF_LOOKING_UP +
                                   (scanner->bound_queries.all.count - asked) * VR_COST_OF_QUERY +
                                   (scanner->bound_queries.arena.held - held) * VR_COST_OF_NEW_BYTE);
  if (answer.bound && scanner->job->with_counts) VR_PUSH(runner->counter.recent, answer.bound);
  return answer;
}

// The `for` that loops over the result of this instruction, or NULL.
static const vr_instruction *loop_over(const vr_pack *pack, const vr_instruction *step) {
  const vr_instruction *end = pack->code.items + pack->code.count;
  do
    step++;
  while (step < end && step->op == VR_OP_NONEMPTY);
  return step < end && step->op == VR_OP_FOR ? step : NULL;
}

static vr_value query(vr_rule_runner *runner, const vr_instruction *step, const vr_value *captures) {
  vr_scanner *scanner = runner->scanner;
  vr_arena *arena = &runner->vm->arena;
  vr_query_answer answer = look_up(runner, step->a, captures, step->b);
  // A loop is unchecked if a rank lacks its rows, but still runs over the others, which may show a failure.
  const vr_instruction *loop = vr_is_absent(answer.gap) ? loop_over(scanner->pack, step) : NULL;
  if (loop && answer.bound->accumulator.rows) {
    vr_runner_absent(runner, loop->a, answer.gap, true);
    answer.gap = vr_bool(true);
  }
  if (answer.bound) vr_buffer_add(&runner->remarks, answer.bound->remarks);
  runner->vm->last_answer = answer.bound;
  return vr_answer_value(scanner, arena, &answer, step->b);
}

// `and` stops at the side that fails, so a search that another query follows is not what went wrong.
static const vr_bound_query *last_search(const vr_rule_runner *runner) {
  const vr_bound_query *bound = runner->vm->last_answer;
  return bound && runner->scanner->pack->queries.items[bound->query].origin == VR_FROM_SEARCH ? bound : NULL;
}

static void expect(vr_rule_runner *runner, uint32_t check, vr_value truth) {
  if (vr_is_absent(truth)) {
    vr_runner_absent(runner, check, truth, false);
  } else if (truth.i) {
    vr_runner_pass(runner, check);
  } else {
    const vr_bound_query *search = last_search(runner);
    const vr_bound_query *match = search && search->accumulator.rows ? search : NULL;
    if (match)
      vr_buffer_puts(&runner->remarks, "the text matches");
    else if (search)
      vr_buffer_printf(&runner->remarks, "nothing matches %s",
                       vr_printed(&runner->vm->arena, search->captures[0], VR_PRINT_BRIEF).ptr);
    vr_text remarks = vr_text_copy(&runner->vm->arena, vr_text_trim(vr_buffer_text(&runner->remarks)));
    vr_runner_fail(runner, check, remarks, match);
  }
}

static void fail_on_rows(vr_rule_runner *runner, const vr_instruction *step, const vr_query_answer *answer) {
  const vr_bound_query *bound = answer->bound;
  const vr_query *asked = &runner->scanner->pack->queries.items[step->a];
  unsigned long long rows = bound->accumulator.rows;
  unsigned long long offenders = bound->accumulator.offenders;
  vr_buffer summary = {0};
  if (step->op == VR_OP_EVERY)
    vr_buffer_printf(&summary, "%llu of %llu %s %s it", offenders, rows, vr_rows_noun(asked, rows),
                     offenders == 1 ? "breaks" : "break");
  else if (rows)
    vr_buffer_printf(&summary, "%llu %s %s", rows, vr_rows_noun(asked, rows),
                     rows == 1 ? "matches" : "match");
  else
    vr_buffer_printf(&summary, "no %s matches", vr_rows_noun(asked, 1));
  const vr_problem *problem = vr_accumulator_problem_of(&bound->accumulator, VR_PROBLEM_VALUE);
  if (problem) {
    vr_buffer_putc(&summary, '\n');
    vr_describe_problem(runner->scanner, bound, problem, &summary);
  }
  if (answer->undecided.kind == VR_UNCHECKED)
    vr_buffer_printf(&summary, "\nthere may be more, as %.*s", VR_SHOW(vr_text_of(answer->undecided)));
  vr_runner_fail(runner, step->b, vr_buffer_text(&summary), offenders ? bound : NULL);
  vr_buffer_free(&summary);
}

// `every`, `some` and `no`. A row that settles the matter outweighs those that were left undecided.
static void check_rows(vr_rule_runner *runner, const vr_instruction *step, const vr_value *captures) {
  vr_arena *arena = &runner->vm->arena;
  vr_empty_mode mode = check_at(runner, step->b)->allow_empty ? VR_EMPTY_ALLOWED : VR_EMPTY_STRICT;
  vr_query_answer answer = look_up(runner, step->a, captures, mode);
  vr_counter_credit(&runner->counter, runner->scanner, step->b);
  if (answer.obstacle.kind == VR_LEFT_OUT && answer.bound &&
      vr_fails_on_the_rest(runner->scanner, answer.bound, step->op == VR_OP_SOME)) {
    fail_on_rows(runner, step, &answer);
    return;
  }
  if (vr_is_absent(answer.obstacle)) {
    vr_runner_absent(runner, step->b, answer.obstacle, false);
    return;
  }
  const vr_accumulator *accumulator = &answer.bound->accumulator;
  vr_value absent = vr_worse(answer.undecided, vr_worse(answer.unrecorded, answer.gap));
  if (step->op == VR_OP_EVERY && accumulator->rows == 0)
    absent = vr_worse(absent, vr_no_rows(runner->scanner, arena, &answer));
  if (vr_is_absent(absent) && !accumulator->offenders)
    vr_runner_absent(runner, step->b, absent, false);
  else if ((step->op == VR_OP_SOME) == (accumulator->offenders > 0))
    vr_runner_pass(runner, step->b);
  else
    fail_on_rows(runner, step, &answer);
}

static void forget_evidence(vr_rule_runner *runner) {
  runner->remarks.len = runner->counter.recent.count = 0;
  runner->vm->last_answer = NULL;
}

static bool run_block(vr_rule_runner *runner, uint32_t program) {
  forget_evidence(runner);
  if (program != VR_NONE) runner->vm->statement = &runner->scanner->pack->programs.items[program];
  return program == VR_NONE || vr_is_true(vr_vm_run(runner->vm, program));
}

// While the condition is pending both branches run, so that they ask for their queries in the same pass.
static bool run_if(vr_rule_runner *runner, uint32_t index, vr_value truth) {
  const vr_statement *check = check_at(runner, index);
  if (!vr_is_absent(truth)) {
    vr_runner_enter(runner, index);
    return run_block(runner, truth.i ? check->body : check->otherwise);
  }
  vr_runner_absent(runner, index, truth, true);
  if (truth.kind != VR_PENDING) return true;
  run_block(runner, check->body);
  run_block(runner, check->otherwise);
  return true;
}

// The checks of a turn are about the same row or value as its measures, so those fail with them.
static void run_turn(vr_rule_runner *runner, uint32_t body) {
  bool outer_has_failed = runner->turn_has_failed;
  size_t first = runner->measures.count;
  runner->turn_has_failed = false;
  run_block(runner, body);
  for (size_t i = first; runner->turn_has_failed && i < runner->measures.count; i++)
    runner->measures.items[i].verdict = VR_VERDICT_FAIL;
  runner->turn_has_failed = outer_has_failed;
}

// The program that makes the items of a loop over markers, or NULL if the `for` goes over something else. The
// instructions before a `for` give its list.
static const vr_program *marker_columns(const vr_pack *pack, const vr_instruction *step) {
  for (step--; step->op == VR_OP_NONEMPTY || step->op == VR_OP_CACHED; step--)
    if (step->op == VR_OP_CACHED)
      step = &pack->code.items[pack->programs.items[step->a].first + pack->programs.items[step->a].count];
  const vr_query *query = step->op == VR_OP_QUERY ? &pack->queries.items[step->a] : NULL;
  return query && query->table == VR_T_MARKERS && query->value != VR_NONE
             ? &pack->programs.items[query->value]
             : NULL;
}

// An item of a loop over rows is a tuple, and each of its columns comes from one instruction.
static vr_value column_of(const vr_pack *pack, const vr_program *columns, vr_value item, vr_field field) {
  for (size_t i = 0; item.kind == VR_LIST && item.len + 1 == columns->count && i < item.len; i++) {
    const vr_instruction *step = &pack->code.items[columns->first + i];
    if (step->op == VR_OP_FIELD && step->a == field && step->b == VR_VIA_NOTHING) return item.items[i];
  }
  return vr_missing();
}

static void note_marker(vr_rule_runner *runner, const vr_program *columns, vr_value item, size_t turn) {
  vr_value name = column_of(runner->scanner->pack, columns, item, VR_F_NAME);
  vr_value start = column_of(runner->scanner->pack, columns, item, VR_F_START);
  if (name.kind == VR_TEXT && vr_is_integer(start))
    runner->loop_marker = (vr_loop_marker){vr_text_of(name), start.i, (int64_t)turn};
}

static void run_for(vr_rule_runner *runner, const vr_instruction *step, vr_value list) {
  const vr_statement *check = check_at(runner, step->a);
  vr_vm *vm = runner->vm;
  if (list.kind != VR_LIST)
    list = vr_not_a(&vm->arena, list, "a list");
  else if (list.len == 0)
    list = vr_textual(VR_EMPTY, VR_TEXT_OF("the list is empty"));
  if (vr_is_absent(list)) {
    vr_runner_absent(runner, step->a, list, true);
    return;
  }
  vr_runner_enter(runner, step->a);
  const vr_value outer[] = {vm->locals[step->b], vm->locals[step->b + 1]};
  const vr_loop_marker outer_marker = runner->loop_marker;
  const vr_program *columns = marker_columns(runner->scanner->pack, step);
  VR_PUSH(runner->loops, check);
  for (size_t i = 0; i < list.len && !vm->budget.is_exceeded; i++) {
    vr_arena mark = vm->arena;
    vm->locals[step->b] = vr_part_of(list, list.items[i]);
    vm->locals[step->b + 1] = vr_int((int64_t)i + 1);
    if (columns) note_marker(runner, columns, list.items[i], i + 1);
    run_turn(runner, check->body);
    vr_arena_rewind(&vm->arena, mark);
  }
  runner->loops.count--;
  runner->loop_marker = outer_marker;
  memcpy(&vm->locals[step->b], outer, sizeof outer);
}

// Returns whether the rule goes on. Inside a loop, a skip ends only that turn.
static bool run_skip(vr_rule_runner *runner, uint32_t index, vr_value truth) {
  if (vr_is_absent(truth)) {
    vr_runner_absent(runner, index, truth, truth.kind != VR_PENDING);
    return truth.kind == VR_PENDING;
  }
  vr_runner_enter(runner, index);
  if (!truth.i) return true;
  vr_runner_skip(runner, index);
  return false;
}

static void yield(vr_rule_runner *runner, uint32_t check, vr_value value) {
  VR_PUSH(runner->yielded, vr_string(vr_text_from(vr_format_name(runner->format))));
  VR_PUSH(runner->yielded, vr_value_clone(runner->arena, value));
  if (vr_is_absent(value))
    vr_runner_absent(runner, check, value, true);
  else
    vr_runner_pass(runner, check);
}

static bool is_statement_on_a_value(uint32_t op) {
  return op == VR_OP_EXPECT || op == VR_OP_IF || op == VR_OP_FOR || op == VR_OP_SKIP || op == VR_OP_MEASURE;
}

static bool host(void *context, const vr_instruction *step, const vr_value *operands, vr_value *result) {
  vr_rule_runner *runner = context;
  vr_arena *arena = &runner->vm->arena;
  bool goes_on = true;
  if (is_statement_on_a_value(step->op)) vr_counter_credit(&runner->counter, runner->scanner, step->a);
  switch (step->op) {
  case VR_OP_QUERY: *result = query(runner, step, operands); return true;
  case VR_OP_CARRIES: *result = vr_is_carried(runner->scanner, step->a, runner->format, step->b); return true;
  case VR_OP_RECORDED:
    *result = vr_is_recorded(runner->scanner, step->a, step->b ? step->b : runner->format, *operands);
    return true;
  case VR_OP_EXPECT: expect(runner, step->a, vr_to_bool(arena, *operands)); break;
  case VR_OP_IF: goes_on = run_if(runner, step->a, vr_to_bool(arena, *operands)); break;
  case VR_OP_FOR: run_for(runner, step, *operands); break;
  case VR_OP_SKIP: goes_on = run_skip(runner, step->a, vr_to_bool(arena, *operands)); break;
  case VR_OP_MEASURE: vr_runner_measure(runner, step->a, operands); break;
  case VR_OP_YIELD: yield(runner, step->a, *operands); break;
  default: check_rows(runner, step, operands);
  }
  forget_evidence(runner);
  runner->vm->statement = step;
  return goes_on;
}

static void run_in_format(vr_rule_runner *runner, const vr_rule *rule, vr_format format,
                          vr_outcome *outcome) {
  runner->format = format;
  runner->verdict = &outcome->formats[outcome->format_count++];
  runner->verdict->format = format;
  if (format != VR_FORMAT_NONE && !(runner->scanner->traces->formats & 1U << format)) {
    runner->verdict->verdict = VR_VERDICT_UNCHECKED;
    runner->verdict->reason =
        vr_text_format(runner->arena, "the run has no %s trace", vr_format_name(format));
    return;
  }
  size_t measured = runner->measures.count;
  run_block(runner, rule->program);
  // What was measured before a `skip` is only part of the rule, like what passed before it.
  if (runner->verdict->verdict == VR_VERDICT_SKIP) runner->measures.count = measured;
  vr_runner_count(runner);
  for (size_t i = 0; i < runner->checks.count; i++) {
    vr_statement_state *state = &runner->checks.items[i];
    *state = (vr_statement_state){.check = state->check,
                                  .was_whole = state->was_whole || (state->is_made && !state->is_left_out)};
  }
  vr_arena_reset(&runner->vm->arena);
}

// A bit for each format that the rule gets a verdict in. That of VR_FORMAT_NONE means once, in no format.
static uint32_t formats_of(const vr_rule *rule, const vr_traces *traces) {
  uint32_t present = traces->formats;
  if (!rule->per_format) return 1U << VR_FORMAT_NONE | (rule->formats & ~present);
  uint32_t formats = rule->formats ? rule->formats : present & ~traces->run->only_if_named;
  return formats ? formats : 1U << VR_FORMAT_NONE;
}

bool vr_run_rule(vr_scanner *scanner, vr_vm *vm, const vr_rule *rule, vr_arena *arena, vr_outcome *outcome) {
  const vr_pack *pack = scanner->pack;
  vr_arena mark = *arena;
  vr_rule_runner runner = {.scanner = scanner, .vm = vm, .arena = arena};
  vm->host = host;
  vm->context = &runner;
  vm->remarks = &runner.remarks;
  *outcome = (vr_outcome){
      .run = vr_text_copy(arena, vr_text_from(scanner->traces->run->name ? scanner->traces->run->name : "")),
      .name = vr_text_copy(arena, vr_pack_text(pack, rule->name)),
      .title = vr_text_copy(arena, vr_pack_text(pack, rule->title)),
      .tags = vr_value_clone(arena, pack->constants.items[rule->tags]),
      .location = vr_location_of(pack, arena, rule->place),
      .is_warning = rule->is_warning};
  for (unsigned format = 0; format < VR_FORMAT_COUNT; format++)
    if (formats_of(rule, scanner->traces) & 1U << format) run_in_format(&runner, rule, format, outcome);
  vr_runner_close(&runner, outcome);
  if (runner.yielded.count)
    outcome->yielded =
        vr_record(vr_arena_copy(arena, runner.yielded.items, runner.yielded.count * sizeof(vr_value)),
                  runner.yielded.count / 2);
  if (runner.is_pending) vr_arena_rewind(arena, mark);
  vm->context = vm->remarks = NULL;
  free(runner.findings.items);
  free(runner.checks.items);
  free(runner.counts.items);
  free(runner.left_out.items);
  free(runner.loops.items);
  free(runner.yielded.items);
  free(runner.measures.items);
  vr_buffer_free(&runner.remarks);
  return !runner.is_pending;
}
