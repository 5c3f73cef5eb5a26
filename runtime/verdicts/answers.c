// Decides whether a query's result can be trusted. It cannot if a capture or a row had a problem, if the
// format lacks a field that the query reads, or if the run did not record the table.
#include "runtime/verdicts/answers.h"

#include "base/utf8.h"
#include "model/print.h"
#include "pack/operators.h"

const char *vr_rows_noun(const vr_query *query, uint64_t count) {
  vr_table table = query->origin == VR_FROM_TABLE ? query->table : VR_T_ROWS;
  if (count == 1) return vr_table_about(table)->singular;
  if (table == VR_T_GPU) return "GPU rows";
  if (table == VR_T_IDLE) return "idle intervals";
  if (table == VR_T_CODE) return "compiled kernels";
  if (table == VR_T_PROFILE) return "profile rows";
  return table == VR_T_LOG || table == VR_T_OUTPUT ? "lines" : vr_table_about(table)->name;
}

static const vr_facts *facts_of(const vr_scanner *scanner, const vr_bound_query *bound) {
  return bound->origin ? &bound->origin->facts : &scanner->traces->by_format[bound->format].facts;
}

static void suggest_for_missing(const vr_facts *facts, vr_value missing, bool is_dynamic, vr_buffer *out) {
  vr_suggestion suggestion = {.word = vr_text_of(missing)};
  bool occurs = false;
  for (size_t i = 0; is_dynamic && i < facts->arg_keys.list.count; i++) {
    occurs |= vr_text_equal(suggestion.word, vr_text_of(facts->arg_keys.list.items[i]));
    vr_suggest(&suggestion, vr_text_of(facts->arg_keys.list.items[i]));
  }
  bool is_slip = suggestion.best.len && !occurs;
  vr_value name = is_slip ? vr_textual(VR_MISSING, suggestion.best) : missing;
  name.flags = missing.flags & VR_ARGUMENT;
  vr_buffer_puts(out, is_slip ? "\ndid you mean `" : "\nif that is expected, test it first with `has ");
  vr_print_missing_name(out, name);
  vr_buffer_puts(out, is_slip ? "`?" : "`");
}

// Whether the row's problem is that of an aggregate which it looked up, and not that of one of its fields.
static bool is_looked_up(const vr_problem *problem) {
  return problem->first.value.kind == VR_UNCHECKED || problem->first.value.kind == VR_EMPTY;
}

void vr_describe_problem(const vr_scanner *scanner, const vr_bound_query *bound, const vr_problem *problem,
                         vr_buffer *out) {
  const vr_query *query = &scanner->pack->queries.items[bound->query];
  const vr_entry *first = &problem->first;
  // An aggregate's reason may have a place and advice of its own, so it goes last.
  if (is_looked_up(problem))
    vr_buffer_printf(out, "for the %s", vr_rows_noun(query, 1));
  else
    vr_print_absence(out, first->value);
  vr_buffer_puts(out, " at ");
  vr_utf8_printable(out, vr_text_from(scanner->traces->run->inputs.items[first->key.file].shown));
  vr_buffer_printf(out, ", %s %lld", first->key.noun, (long long)first->key.record);
  if (problem->rows > 1)
    vr_buffer_printf(out, ", the first of %llu such %s", (unsigned long long)problem->rows,
                     vr_rows_noun(query, problem->rows));
  if (is_looked_up(problem)) {
    vr_buffer_puts(out, ": ");
    vr_print_absence(out, first->value);
  }
  bool is_dynamic = (first->value.flags & VR_ARGUMENT) || bound->origin || vr_table_about(query->table)->open;
  if (first->value.kind == VR_MISSING)
    suggest_for_missing(facts_of(scanner, bound), first->value, is_dynamic, out);
}

static bool is_check(const vr_query *query) {
  return query->aggregate == VR_AGG_WITNESSES || query->aggregate == VR_AGG_OFFENDERS;
}

static vr_value problem_as_value(const vr_scanner *scanner, vr_arena *arena, const vr_bound_query *bound,
                                 vr_problem_kind which) {
  const vr_problem *problem = vr_accumulator_problem_of(&bound->accumulator, which);
  if (!problem) return VR_ALL_WELL;
  vr_buffer reason = {0};
  if (which == VR_PROBLEM_UNDECIDED && !is_looked_up(problem))
    vr_buffer_puts(&reason, "`where` cannot be decided: ");
  vr_describe_problem(scanner, bound, problem, &reason);
  bool is_fault = (which == VR_PROBLEM_VALUE && !is_looked_up(problem)) || which == VR_PROBLEM_FAULT;
  vr_kind kind = is_fault ? VR_FAULT : VR_UNCHECKED;
  // A check still tests its other rows, but an aggregate of only some would be wrong.
  if (which == VR_PROBLEM_EMPTY && is_check(&scanner->pack->queries.items[bound->query])) kind = VR_EMPTY;
  return vr_textual(kind, vr_buffer_finish(&reason, arena));
}

static vr_value not_carried(vr_arena *arena, vr_format format, vr_fields lacking, const char *owner) {
  unsigned field = 0;
  while (!(lacking & VR_FIELD_BIT(field)))
    field++;
  if (vr_requirement_of(field))
    return vr_absent(arena, VR_LEFT_OUT, "`%s` needs %s, which this %s trace lacks", vr_field_name(field),
                     vr_requirement_of(field), vr_format_name(format));
  if (format == VR_FORMAT_NONE)
    return vr_absent(arena, VR_LEFT_OUT, "no file of the run carries `%s.%s`", owner, vr_field_name(field));
  return vr_absent(arena, VR_LEFT_OUT, "%s does not carry `%s.%s` here", vr_format_name(format), owner,
                   vr_field_name(field));
}

static bool is_recorded_anywhere(const vr_scanner *scanner, vr_table table) {
  for (unsigned format = 0; format < VR_FORMAT_COUNT; format++)
    if (vr_has_table(&scanner->traces->by_format[format].facts.recorded, table)) return true;
  return false;
}

// A side of a union may read a field that only its own table has. The first capture lists the sides' kinds.
static vr_value require_fields_of_sides(const vr_facts *facts, vr_arena *arena, const vr_bound_query *bound,
                                        const vr_table_info *whole, vr_fields read) {
  vr_value kinds = bound->captures[0];
  vr_fields lacking = read & ~whole->fields;
  vr_tables sides = 0;
  for (vr_table member = 0; lacking && kinds.kind == VR_LIST && member < VR_TABLE_COUNT; member++) {
    if (!vr_is_true(vr_contains(arena, kinds, vr_literal(vr_table_about(member)->singular)))) continue;
    vr_fields carried = vr_fields_carried(facts, member);
    if (carried) sides |= VR_TABLE_BIT(member) & whole->members;
    lacking &= ~carried;
  }
  for (vr_table member = 0; sides && member < VR_TABLE_COUNT; member++) {
    const vr_table_info *side = vr_table_about(member);
    if ((sides & VR_TABLE_BIT(member)) && (lacking & side->fields))
      return not_carried(arena, bound->format, lacking & side->fields, side->name);
  }
  return VR_ALL_WELL;
}

static vr_value require_fields(const vr_scanner *scanner, vr_arena *arena, const vr_bound_query *bound,
                               vr_empty_mode mode) {
  const vr_query *query = &scanner->pack->queries.items[bound->query];
  const vr_query_plan *plan = &scanner->plan.queries[bound->query];
  const vr_table_info *table = vr_table_about(query->table);
  const vr_facts *facts = facts_of(scanner, bound);
  vr_fields carried = scanner->carried[bound->format][query->table];
  bool is_lacking =
      table->traced && bound->format != VR_FORMAT_NONE && !vr_has_table(&facts->recorded, query->table);
  // If this format were excused, that would count as making a check that those with the rows may leave out.
  if (is_lacking && mode == VR_EMPTY_ALLOWED && query->format == VR_FORMAT_NONE && !bound->accumulator.rows &&
      is_recorded_anywhere(scanner, query->table))
    return vr_absent(arena, VR_LEFT_OUT, "%s did not record `%s` here", vr_format_name(bound->format),
                     table->name);
  if (is_lacking && !carried && mode == VR_EMPTY_STRICT)
    return vr_absent(arena, VR_LEFT_OUT, "%s does not carry `%s` here", vr_format_name(bound->format),
                     table->name);
  if (!carried) return VR_ALL_WELL;
  vr_fields lacking = plan->decisive.row.fields & table->fields & ~carried;
  // Nsight Compute prints no times, but its rows are in the order of their launches already.
  if (bound->format == VR_FORMAT_NCU && plan->decisive.start_only_sorts) lacking &= ~VR_F(START);
  if (lacking) return not_carried(arena, bound->format, lacking, table->name);
  for (vr_field link = 0; plan->decisive.linked.fields && link < VR_FIELD_COUNT; link++) {
    vr_fields read = plan->decisive.through[link];
    if (read) read &= vr_table_about(vr_link_target(link))->fields;
    lacking = read ? read & ~scanner->carried[bound->format][vr_link_target(link)] : 0;
    if (lacking) return not_carried(arena, bound->format, lacking, vr_field_name(link));
  }
  return require_fields_of_sides(facts, arena, bound, table, plan->decisive.row.fields);
}

static vr_value logs_are_empty(void) {
  return vr_textual(VR_EMPTY, VR_TEXT_OF("every log of the run is empty"));
}

static vr_value explain_empty_origin(const vr_pack *pack, vr_arena *arena, const vr_query *query,
                                     const vr_bound_query *bound) {
  const vr_recording *recorded = &bound->origin->facts.recorded;
  // Finding no match is the point of `no extract(…)`, and `drop` and `take` only count the matches. A
  // condition on the matches, or their sum, is about values.
  bool has_condition = false;
  for (size_t i = 0; i < query->stages.count; i++)
    has_condition |= vr_query_stage(pack, query, i)->kind < VR_STAGE_DROP;
  bool needs_values = query->origin == VR_FROM_EXTRACT && (has_condition || query->aggregate == VR_AGG_SUM);
  if (vr_has_table(recorded, VR_T_ROWS) && needs_values && bound->origin->facts.rows[VR_T_ROWS] == 0)
    return vr_absent(arena, VR_EMPTY, "nothing matches %s, so no value was looked at",
                     vr_printed(arena, bound->captures[0], VR_PRINT_BRIEF).ptr);
  if (vr_has_table(recorded, VR_T_ROWS)) return VR_ALL_WELL;
  if (bound->origin->files == 0 && query->table != VR_T_ROWS)
    return vr_require_recording(recorded, arena, "the run", query->table, (vr_value[VR_ORIGIN_CAPTURES]){0});
  if (query->origin == VR_FROM_SEARCH || query->origin == VR_FROM_EXTRACT) return logs_are_empty();
  const char *first = vr_printed(arena, bound->captures[0], VR_PRINT_BRIEF).ptr;
  const char *second = vr_printed(arena, bound->captures[1], VR_PRINT_BRIEF).ptr;
  if (bound->origin->files == 0) return vr_absent(arena, VR_EMPTY, "no file of the run matches %s", first);
  if (query->origin == VR_FROM_JSON)
    return vr_absent(arena, VR_EMPTY, "no file that matches %s has the path %s", first, second);
  return vr_is_absent(bound->captures[1])
             ? vr_absent(arena, VR_EMPTY, "no table with a row was found")
             : vr_absent(arena, VR_EMPTY, "no table with a row has a header that matches %s", second);
}

static vr_value explain_emptiness(const vr_scanner *scanner, vr_arena *arena, const vr_bound_query *bound) {
  const vr_query *query = &scanner->pack->queries.items[bound->query];
  if (bound->accumulator.rows) return VR_ALL_WELL;
  if (bound->origin) return explain_empty_origin(scanner->pack, arena, query, bound);
  if (vr_table_about(query->table)->traced && bound->format == VR_FORMAT_NONE)
    return vr_absent(arena, VR_EMPTY, "the run has no trace, so it did not record `%s`",
                     vr_table_about(query->table)->name);
  const vr_facts *facts = facts_of(scanner, bound);
  // An empty log has the table's fields, but does not count as having recorded it.
  if (query->table == VR_T_LOG && facts->carried[VR_T_LOG] && !vr_has_table(&facts->recorded, VR_T_LOG))
    return logs_are_empty();
  if (query->table == VR_T_CODE && !vr_has_table(&facts->recorded, VR_T_CODE)) {
    if (bound->gap.len) return vr_textual(VR_EMPTY, bound->gap);
    return vr_absent(arena, VR_EMPTY,
                     facts->carried[VR_T_CODE]
                         ? "no binary of the run has compiled GPU kernels"
                         : "the run has no program, library or object, which `code` needs");
  }
  return vr_require_recording(&facts->recorded, arena, "the run", query->table, bound->captures);
}

static vr_value require(vr_arena *arena, vr_value capture, vr_kind kind) {
  return capture.kind == kind
             ? VR_ALL_WELL
             : vr_not_a(arena, capture, vr_text_format(arena, "a %s", vr_kind_name(kind)).ptr);
}

static vr_value require_origin_captures(vr_arena *arena, const vr_query *query, const vr_value *captures) {
  switch (query->origin) {
  case VR_FROM_TABLE: return VR_ALL_WELL;
  case VR_FROM_SEARCH:
  case VR_FROM_EXTRACT: return require(arena, captures[0], VR_REGEX);
  case VR_FROM_SQL: return require(arena, captures[0], VR_TEXT);
  default: break;
  }
  vr_value glob = query->table == VR_T_ROWS ? require(arena, captures[0], VR_TEXT) : VR_ALL_WELL;
  if (query->origin == VR_FROM_JSON) return vr_worse(glob, require(arena, captures[1], VR_TEXT));
  return captures[1].kind == VR_MISSING ? glob : vr_worse(glob, require(arena, captures[1], VR_REGEX));
}

// A missing or faulty capture of a condition is left for the rows, which may never come to use it. So is an
// empty one that is excused, since the rest of the condition may still find a row at fault.
static vr_value require_captures(const vr_pack *pack, vr_arena *arena, const vr_query *query,
                                 const vr_value *captures, vr_empty_mode mode) {
  vr_value verdict = require_origin_captures(arena, query, captures);
  bool excuses = mode == VR_EMPTY_ALLOWED && (is_check(query) || query->lists_keys);
  for (size_t i = 0, count = vr_query_capture_count(pack, query); i < count; i++)
    if (captures[i].kind != VR_MISSING && captures[i].kind != VR_FAULT &&
        !(excuses && captures[i].kind == VR_EMPTY))
      verdict = vr_worse(verdict, captures[i]);
  captures += VR_ORIGIN_CAPTURES;
  for (size_t i = 0; i < query->stages.count; i++) {
    const vr_stage *stage = vr_query_stage(pack, query, i);
    if (stage->kind >= VR_STAGE_DURING)
      verdict =
          vr_worse(verdict, require(arena, *captures, stage->kind >= VR_STAGE_DROP ? VR_LIST : VR_RANGES));
    captures += stage->captures;
  }
  return vr_aggregate_about(query->aggregate)->has_parameter ? vr_worse(verdict, *captures) : verdict;
}

static bool is_sqlite(vr_format format) {
  for (const vr_reader *const *reader = vr_readers(); *reader; reader++)
    if ((*reader)->format == format && (*reader)->is_sqlite) return true;
  return false;
}

static vr_value require_format(const vr_scanner *scanner, vr_arena *arena, const vr_query *query,
                               vr_format format) {
  if (format != VR_FORMAT_NONE && !(scanner->traces->formats & 1U << format))
    return vr_absent(arena, VR_UNCHECKED, "the run has no %s trace", vr_format_name(format));
  if (query->origin != VR_FROM_SQL || is_sqlite(format)) return VR_ALL_WELL;
  return vr_absent(arena, VR_LEFT_OUT, "sql() needs a SQLite trace");
}

vr_query_answer vr_look_up_answer(vr_scanner *scanner, vr_arena *arena, uint32_t query, vr_format format,
                                  const vr_value *captures, vr_empty_mode mode, bool adding) {
  const vr_query *asked = &scanner->pack->queries.items[query];
  bool is_traced = asked->origin == VR_FROM_SQL ||
                   (asked->origin == VR_FROM_TABLE && vr_table_about(asked->table)->traced);
  if (asked->format != VR_FORMAT_NONE) format = asked->format;
  if (!is_traced) format = VR_FORMAT_NONE;
  vr_query_answer answer = {.undecided = VR_ALL_WELL, .unrecorded = VR_ALL_WELL, .gap = VR_ALL_WELL};
  answer.obstacle = vr_worse(require_format(scanner, arena, asked, format),
                             require_captures(scanner->pack, arena, asked, captures, mode));
  if (vr_is_absent(answer.obstacle)) return answer;
  const vr_bound_query *bound =
      vr_bound_queries_find(&scanner->bound_queries, scanner->pack, query, format, captures, adding);
  if (!bound || !bound->is_answered)
    return (vr_query_answer){NULL, {.kind = VR_PENDING}, VR_ALL_WELL, VR_ALL_WELL, VR_ALL_WELL};
  answer.bound = bound;
  if (!bound->origin)
    answer.obstacle = require_fields(scanner, arena, bound, mode);
  else if (bound->origin->refusal.len)
    answer.obstacle = vr_textual(VR_FAULT, bound->origin->refusal);
  if (vr_is_absent(answer.obstacle)) return answer;
  answer.obstacle = problem_as_value(scanner, arena, bound, VR_PROBLEM_FAULT);
  answer.undecided = vr_worse(problem_as_value(scanner, arena, bound, VR_PROBLEM_UNDECIDED),
                              problem_as_value(scanner, arena, bound, VR_PROBLEM_EMPTY));
  answer.unrecorded = explain_emptiness(scanner, arena, bound);
  if (bound->gap.len && mode == VR_EMPTY_STRICT) answer.gap = vr_textual(VR_EMPTY, bound->gap);
  return answer;
}

static bool has_connective(const vr_pack *pack, uint32_t program) {
  const vr_program *extent = program == VR_NONE ? NULL : &pack->programs.items[program];
  for (size_t i = 0; extent && i < extent->count; i++) {
    vr_opcode op = pack->code.items[extent->first + i].op;
    if (op == VR_OP_AND || op == VR_OP_OR || op == VR_OP_CHOOSE) return true;
  }
  return false;
}

bool vr_fails_on_the_rest(vr_scanner *scanner, const vr_bound_query *bound, bool is_some) {
  const vr_query *query = &scanner->pack->queries.items[bound->query];
  const vr_facts *facts = facts_of(scanner, bound);
  if (bound->origin || !vr_has_table(&facts->recorded, query->table)) return false;
  // The compiler makes a stage of each half of an `and` in a `where`.
  bool has_halves = has_connective(scanner->pack, query->value) || (is_some && query->stages.count > 1);
  for (size_t i = 0; i < query->stages.count; i++)
    has_halves |= has_connective(scanner->pack, vr_query_stage(scanner->pack, query, i)->program);
  bool found_none = !bound->accumulator.rows && !bound->gap.len &&
                    !vr_accumulator_problem_of(&bound->accumulator, VR_PROBLEM_UNDECIDED);
  if (!has_halves || !(is_some ? found_none : bound->accumulator.offenders > 0)) return false;
  scanner->needs_left_out = !scanner->knows_left_out;
  return scanner->knows_left_out;
}

vr_value vr_no_rows(const vr_scanner *scanner, vr_arena *arena, const vr_query_answer *answer) {
  if (vr_is_absent(answer->unrecorded)) return answer->unrecorded;
  const vr_pack *pack = scanner->pack;
  return vr_absent(arena, VR_EMPTY, "`%.*s` has no rows",
                   VR_SHOW(vr_pack_text(pack, pack->queries.items[answer->bound->query].text)));
}

vr_value vr_answer_value(const vr_scanner *scanner, vr_arena *arena, const vr_query_answer *answer,
                         vr_empty_mode mode) {
  const vr_bound_query *bound = answer->bound;
  // The query that uses the keys reads the same rows, and reports whatever is wrong with them.
  if (bound && scanner->pack->queries.items[bound->query].lists_keys) return bound->result;
  if (!bound || vr_is_absent(answer->obstacle)) return answer->obstacle;
  const vr_query *query = &scanner->pack->queries.items[bound->query];
  vr_value spoilt = vr_worse(answer->undecided, problem_as_value(scanner, arena, bound, VR_PROBLEM_VALUE));
  if (vr_is_absent(spoilt)) return spoilt;
  if (vr_is_absent(answer->gap)) return answer->gap;
  if (bound->accumulator.rows || query->aggregate == VR_AGG_CUT) return bound->result;
  vr_value empty = vr_no_rows(scanner, arena, answer);
  if (vr_gives_windows(query->aggregate) && mode != VR_EMPTY_PLAIN)
    return vr_absent(arena, VR_UNCHECKED, "there are no ranges to look in: %.*s", VR_SHOW(vr_text_of(empty)));
  // Even where it is excused, a log that is not there neither matches nor fails to.
  bool needs_record =
      mode == VR_EMPTY_STRICT || (mode == VR_EMPTY_ALLOWED && query->origin == VR_FROM_SEARCH);
  return bound->result.kind == VR_EMPTY || (needs_record && vr_is_absent(answer->unrecorded)) ? empty
                                                                                              : bound->result;
}

vr_value vr_is_recorded(const vr_scanner *scanner, vr_table table, vr_format format, vr_value api) {
  if (!scanner->has_read) return (vr_value){.kind = VR_PENDING};
  if (vr_is_absent(api) && (api.kind != VR_MISSING || api.len)) return api;
  const vr_facts *facts =
      &scanner->traces->by_format[vr_table_about(table)->traced ? format : VR_FORMAT_NONE].facts;
  return vr_bool(api.kind == VR_TEXT ? vr_has_api(&facts->recorded, vr_text_of(api))
                                     : vr_has_table(&facts->recorded, table));
}

vr_value vr_is_carried(const vr_scanner *scanner, vr_table table, vr_format format, vr_field field) {
  if (!scanner->has_read) return (vr_value){.kind = VR_PENDING};
  const vr_trace *trace =
      &scanner->traces->by_format[vr_table_about(table)->traced ? format : VR_FORMAT_NONE];
  vr_fields carried = scanner->carried[trace->format][table];
  for (uint32_t process = 0; process < trace->processes.count; process++)
    if (trace->processes.items[process].takes_part) carried &= ~vr_fields_lacking_in(&trace->facts, process);
  return vr_bool((carried & VR_FIELD_BIT(field)) != 0);
}
