// Tracks which checks some fault made fail, so that the report can list those that never did. It finds the
// checks, and the tables that each reads, by walking the bytecode.
#include "authoring/mutate/mutation.h"
#include "model/regex.h"

typedef struct {
  vr_mutation *mutation;
  const vr_pack *pack;
  size_t index;
  const vr_outcome *baseline;
} check_lister;

// What a statement reads: whether a trace table, and the first thing that is none.
typedef struct {
  bool trace;
  const char *other;
} tables_read;

static void note_query(const vr_query *query, tables_read *reads) {
  const vr_table_info *table = vr_table_about(query->table);
  const char *other = table->name;
  if (query->origin == VR_FROM_SQL) other = "sql()";
  if (query->origin == VR_FROM_JSON) other = "read_json()";
  if (query->origin == VR_FROM_CSV) other = "read_csv()";
  if (query->origin == VR_FROM_TABLE && table->traced)
    reads->trace = true;
  else if (!reads->other)
    reads->other = other;
}

static const char *note_on(const check_lister *list, tables_read reads) {
  if (list->baseline->verdict == VR_VERDICT_SKIP) return "its rule is skipped on this run";
  if (reads.other)
    return vr_text_format(&list->mutation->arena, "it reads %s, which no fault touches", reads.other).ptr;
  return reads.trace ? NULL : "it reads no rows";
}

static void add_check(const check_lister *list, uint32_t check, tables_read reads) {
  vr_mutation *mutation = list->mutation;
  vr_place place = list->pack->statements.items[check].place;
  VR_PUSH(mutation->checks,
          (vr_tracked_check){.rule_index = list->index,
                             .rule = vr_text_copy(&mutation->arena, list->baseline->name),
                             .source = vr_place_text(list->pack, place),
                             .location = vr_location_of(list->pack, &mutation->arena, place),
                             .note = note_on(list, reads)});
}

// A statement reads what the instructions since the one before it do, and what the blocks round it do.
static tables_read walk(const check_lister *list, uint32_t program, tables_read outer) {
  const vr_pack *pack = list->pack;
  tables_read reads = outer;
  for (size_t i = 0; program != VR_NONE && i < pack->programs.items[program].count; i++) {
    const vr_instruction *step = &pack->code.items[pack->programs.items[program].first + i];
    bool takes_rows = step->op == VR_OP_EVERY || step->op == VR_OP_SOME || step->op == VR_OP_NO;
    if (takes_rows || step->op == VR_OP_QUERY) note_query(&pack->queries.items[step->a], &reads);
    if (step->op == VR_OP_RECORDED) reads.trace = true;
    if (vr_opcode_about(step->op)->a == VR_OPERAND_PROGRAM) reads = walk(list, step->a, reads);
    if (takes_rows || step->op == VR_OP_EXPECT) add_check(list, takes_rows ? step->b : step->a, reads);
    if (step->op == VR_OP_IF || step->op == VR_OP_FOR) {
      walk(list, pack->statements.items[step->a].body, reads);
      walk(list, pack->statements.items[step->a].otherwise, reads);
    }
    if (vr_opcode_about(step->op)->roles == VR_ROLE_BLOCK) reads = outer;
  }
  return reads;
}

static bool mentions(vr_value constant, vr_text name) {
  for (size_t i = 0; i < vr_item_count(constant); i++)
    if (mentions(constant.items[i], name)) return true;
  if (constant.kind != VR_REGEX) return constant.kind == VR_TEXT && vr_text_equal(vr_text_of(constant), name);
  vr_error ignored;
  vr_regex *regex = vr_regex_compile(constant, NULL, &ignored);
  bool matches = vr_regex_finds(regex, name);
  vr_regex_free(regex);
  return matches;
}

bool vr_pack_mentions(const vr_pack *pack, vr_text name) {
  return mentions(vr_list(pack->constants.items, pack->constants.count), name);
}

void vr_list_checks(vr_mutation *mutation) {
  const vr_job *job = mutation->job;
  check_lister list = {.mutation = mutation, .pack = job->pack};
  for (size_t i = 0; i < job->pack->rules.count; i++) {
    list.index = i;
    list.baseline = mutation->baseline[i];
    if (list.baseline) walk(&list, job->pack->rules.items[i].program, (tables_read){0});
  }
}

void vr_note_failed_checks(vr_mutation *mutation, const vr_outcome *const *outcomes) {
  for (size_t i = 0; i < mutation->checks.count; i++) {
    vr_tracked_check *check = &mutation->checks.items[i];
    const vr_outcome *outcome = outcomes[check->rule_index];
    for (size_t j = 0; j < outcome->finding_count; j++) {
      const vr_finding *finding = &outcome->findings[j];
      check->has_failed |= finding->verdict >= VR_VERDICT_UNCHECKED &&
                           finding->location.line == check->location.line &&
                           vr_text_equal(finding->source, check->source);
    }
  }
}
