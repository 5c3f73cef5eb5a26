// Makes and evaluates terms. A program's term comes from running it on a stack of terms in place of values.
// In `start - 1ms < s.end`, the three instructions of the left side read no capture that varies, so they
// become one row part, and the right side becomes an axis.
#include "runtime/planning/turn_terms.h"

#include "pack/field_usage.h"

typedef struct {
  vr_turn_tree *tree;
  vr_arena *arena;
  const vr_pack *pack;
  // Of the test at hand.
  uint32_t program, first_capture, capture_count;
  const vr_value *captures;
  const bool *varies;
} reader;

// A value on the stack, which the instructions from `from` on have computed.
typedef struct {
  uint32_t from;
  const vr_term *term; // NULL if it is the same in every turn
} operand;

static const vr_term unknown = {.kind = VR_TERM_UNKNOWN};

static const vr_term *make(reader *r, vr_term term) {
  return vr_arena_copy(r->arena, &term, sizeof term);
}

static const vr_term *row_term(reader *r, vr_row_part part) {
  VR_APPEND(r->arena, r->tree->parts, part);
  return make(r, (vr_term){.kind = VR_TERM_ROW, .index = (uint32_t)r->tree->parts.count - 1});
}

static const vr_term *code_term(reader *r, uint32_t from, uint32_t to, bool is_key) {
  return row_term(r, (vr_row_part){r->program, from, to, .captures = r->captures, .is_key = is_key});
}

static const vr_term *turn_term(reader *r, vr_axis_kind kind, uint32_t capture, bool goes_first) {
  VR_APPEND(r->arena, r->tree->axes,
            (vr_axis){.kind = kind, .capture = r->first_capture + capture, .goes_first = goes_first});
  return make(r, (vr_term){.kind = VR_TERM_TURN, .index = (uint32_t)r->tree->axes.count - 1});
}

// A jump stands between each operand of an `if` and the next.
static const vr_term *choice_term(reader *r, const operand *in, uint32_t at) {
  const vr_term *parts[3];
  for (size_t i = 0; i < 3; i++) {
    uint32_t end = i < 2 ? in[i + 1].from - 1 : at;
    if (end <= in[i].from) return &unknown;
    parts[i] = in[i].term ? in[i].term : code_term(r, in[i].from, end, false);
  }
  const vr_term *branches = make(r, (vr_term){.kind = VR_TERM_CHOICE, .left = parts[1], .right = parts[2]});
  return make(r, (vr_term){.kind = VR_TERM_CHOICE, .left = parts[0], .right = branches});
}

// The term of the instruction at `at`, some of whose operands vary.
static const vr_term *varying_term(reader *r, const vr_instruction *step, const operand *in, uint32_t at) {
  vr_opcode op = step->op;
  if (op == VR_OP_CHOOSE) return choice_term(r, in, at);
  vr_term term = {op == VR_OP_CALL ? VR_TERM_CALL : VR_TERM_OPERATION, op, step->b, in[0].term, NULL};
  if (op == VR_OP_NOT || (op == VR_OP_CALL && step->b == VR_FN_abs)) return make(r, term);
  if (op == VR_OP_CALL ? step->b != VR_FN_least && step->b != VR_FN_greatest : !vr_has_bounds(op))
    return &unknown;
  if (op == VR_OP_IN) {
    if (!in[1].term || in[1].term->kind != VR_TERM_TURN) return &unknown;
    vr_axis *axis = &r->tree->axes.items[in[1].term->index];
    if (r->captures[axis->capture - r->first_capture].kind == VR_TEXT) return &unknown;
    axis->kind = VR_AXIS_ITEMS;
  }
  // The jump of an `and` or `or` stands between its operands.
  uint32_t left_end = in[1].from - (op == VR_OP_AND || op == VR_OP_OR);
  if (left_end <= in[0].from) return &unknown;
  if (!term.left) term.left = code_term(r, in[0].from, left_end, false);
  term.right = in[1].term ? in[1].term : code_term(r, in[1].from, at, false);
  return make(r, term);
}

static bool any_capture_varies(const reader *r) {
  return memchr(r->varies, true, r->capture_count) != NULL;
}

static bool runs_program(vr_opcode op) {
  return vr_opcode_about(op)->a == VR_OPERAND_PROGRAM;
}

static const vr_term *program_term(reader *r) {
  const vr_program *program = &r->pack->programs.items[r->program];
  if (!any_capture_varies(r)) return code_term(r, 0, program->count, false);
  // Terms are evaluated by recursion, so their depth must be bounded.
  enum { MAX_INSTRUCTIONS = 256 };
  if (program->count > MAX_INSTRUCTIONS) return &unknown;
  operand stack[MAX_INSTRUCTIONS + 1] = {0};
  size_t depth = 0;
  for (uint32_t at = 0; at < program->count; at++) {
    const vr_instruction *step = &r->pack->code.items[program->first + at];
    const vr_opcode_info *info = vr_opcode_about(step->op);
    if (info->a == VR_OPERAND_TARGET || info->a == VR_OPERAND_SKIP) continue;
    size_t pops = info->pops[0] == '#' ? step->a : strlen(info->pops);
    depth -= pops;
    operand result = {pops ? stack[depth].from : at, runs_program(step->op) ? &unknown : NULL};
    if (step->op == VR_OP_CAPTURE && r->varies[step->a])
      result.term = turn_term(r, VR_AXIS_VALUE, step->a, false);
    for (size_t i = 0; i < pops && !result.term; i++)
      if (stack[depth + i].term) result.term = varying_term(r, step, &stack[depth], at);
    stack[depth++] = result;
  }
  return stack[0].term ? stack[0].term : code_term(r, 0, program->count, false);
}

static const vr_term *during_term(reader *r, vr_field field) {
  vr_term term = {.kind = VR_TERM_DURING,
                  .index = (uint32_t)r->tree->axes.count,
                  .left = row_term(r, (vr_row_part){.program = VR_NONE, .field = field})};
  // The ranges of `within` are no times, so the start rules none of them out.
  if (field != VR_F_POSITION)
    term.right = row_term(r, (vr_row_part){.program = VR_NONE, .field = VR_F_START});
  for (vr_axis_kind kind = VR_AXIS_PROCESS; kind <= VR_AXIS_RANGE_COUNT; kind++)
    turn_term(r, kind, 0, kind == VR_AXIS_PROCESS);
  return make(r, term);
}

static const vr_term *stage_term(reader *r, const vr_stage *stage) {
  if (stage->kind == VR_STAGE_WHERE) return program_term(r);
  if (stage->kind == VR_STAGE_DURING) return during_term(r, stage->field);
  if (stage->kind == VR_STAGE_OUTSIDE)
    return make(r, (vr_term){VR_TERM_OPERATION, VR_OP_NOT, 0, during_term(r, stage->field), NULL});
  if (stage->program == VR_NONE) return &unknown;
  bool is_key = stage->kind == VR_STAGE_GROUP;
  const vr_term *own = code_term(r, 0, r->pack->programs.items[r->program].count, is_key);
  const vr_term *other = turn_term(r, is_key ? VR_AXIS_KEY : VR_AXIS_VALUE, 0, true);
  return make(r, (vr_term){is_key ? VR_TERM_KEY_MATCH : VR_TERM_OPERATION, VR_OP_EQ, 0, own, other});
}

static bool may_read_captures(const vr_pack *pack, uint32_t program) {
  for (size_t i = 0; program != VR_NONE && i < pack->programs.items[program].count; i++) {
    vr_opcode op = pack->code.items[pack->programs.items[program].first + i].op;
    if (op == VR_OP_CAPTURE || runs_program(op)) return true;
  }
  return false;
}

// A predicate with `prev` or `gap` cannot run until all the rows are there.
static bool runs_during_pass(const vr_pack *pack, uint32_t program) {
  vr_field_usage usage = {0};
  vr_field_usage_add_program(&usage, pack, program);
  bool in_sequence = usage.in_sequence;
  vr_field_usage_free(&usage);
  return !in_sequence;
}

static bool has_unknown_part(const vr_term *term) {
  return term &&
         (term->kind == VR_TERM_UNKNOWN || has_unknown_part(term->left) || has_unknown_part(term->right));
}

bool vr_bounds_can_decide(const vr_term *term) {
  return term->kind != VR_TERM_ROW && !has_unknown_part(term);
}

void vr_add_turn_tests(vr_turn_tree *tree, vr_arena *arena, const vr_pack *pack, const vr_bound_query *turn,
                       const bool *varies, size_t stage) {
  const vr_query *query = &pack->queries.items[turn->query];
  uint32_t first = VR_ORIGIN_CAPTURES;
  for (size_t i = 0; i < query->stages.count; i++) {
    const vr_stage *own = vr_query_stage(pack, query, i);
    reader r = {tree,          arena, pack, own->program, first, own->captures, turn->captures + first,
                varies + first};
    if (i >= stage)
      VR_APPEND(arena, tree->tests, (vr_turn_test){own, first, own->captures, stage_term(&r, own)});
    first += own->captures;
  }
  uint32_t rest = (uint32_t)vr_query_capture_count(pack, query) - first;
  reader r = {tree, arena, pack, query->value, first, rest, turn->captures + first, varies + first};
  bool has_predicate =
      query->aggregate == VR_AGG_OFFENDERS && any_capture_varies(&r) && runs_during_pass(pack, query->value);
  const vr_term *predicate = has_predicate ? program_term(&r) : &unknown;
  VR_APPEND(arena, tree->tests,
            (vr_turn_test){NULL, first, rest, vr_bounds_can_decide(predicate) ? predicate : &unknown});
  tree->shows_captures = may_read_captures(pack, query->show);
}

// This and the next decide as is_during() in runtime/scanning/stages.c does. The axes bound the ranges' first
// start and last end.
static vr_how_often how_often_during(const vr_term *term, const vr_rows_at_node *rows) {
  const vr_bounds *processes = &rows->node->bounds[term->index];
  const vr_bounds *start = processes + 1;
  const vr_bounds *end = processes + 2;
  const vr_bounds *count = processes + 3;
  const vr_bounds *time = &rows->parts[term->left->index];
  if (vr_is_absent(time->low)) return VR_NOT_KNOWN;
  if (rows->process < processes->low.i || rows->process > processes->high.i) return VR_NEVER;
  return vr_how_often_if(processes->low.i == processes->high.i && count->high.i == 1 &&
                             start->high.i <= time->low.i && time->high.i < end->low.i,
                         time->high.i < start->low.i || time->low.i >= end->high.i);
}

static vr_bounds during_without_time(const vr_term *term, const vr_rows_at_node *rows) {
  const vr_bounds *processes = &rows->node->bounds[term->index];
  const vr_bounds *start = processes + 1;
  const vr_bounds *time = &rows->parts[term->left->index];
  if (!vr_is_lost_launch(time->low)) return *time;
  vr_bounds began = term->right ? rows->parts[term->right->index] : vr_exactly(vr_int(INT64_MAX));
  if (vr_are_unknown(&began)) return began;
  if (rows->process < processes->low.i || rows->process > processes->high.i || began.high.i < start->low.i)
    return vr_truth_bounds(VR_NEVER);
  return processes->low.i == processes->high.i && start->high.i <= began.low.i ? *time : vr_unknown_bounds();
}

// The bounds of a term that needs no computing and holds only integers of one kind that fit an int64_t, or
// NULL.
static const vr_bounds *plain_integers(const vr_term *term, const vr_rows_at_node *rows) {
  if (term->kind != VR_TERM_ROW && term->kind != VR_TERM_TURN) return NULL;
  const vr_bounds *bounds = &(term->kind == VR_TERM_ROW ? rows->parts : rows->node->bounds)[term->index];
  bool is_plain = vr_is_integer(bounds->low) && bounds->high.kind == bounds->low.kind;
  return is_plain && !(bounds->high.flags & VR_ABOVE_INT64) ? bounds : NULL;
}

vr_how_often vr_decide_quickly(const vr_term *term, const vr_rows_at_node *rows) {
  if (term->kind == VR_TERM_DURING) return how_often_during(term, rows);
  if (term->kind == VR_TERM_OPERATION && term->op == VR_OP_NOT) {
    vr_how_often inner = vr_decide_quickly(term->left, rows);
    return inner == VR_NOT_KNOWN ? inner : vr_how_often_if(inner == VR_NEVER, inner == VR_ALWAYS);
  }
  if (term->op < VR_OP_EQ || term->op > VR_OP_GE) return VR_NOT_KNOWN;
  const vr_bounds *a = plain_integers(term->left, rows);
  const vr_bounds *b = plain_integers(term->right, rows);
  if (!a || !b || a->low.kind != b->low.kind) return VR_NOT_KNOWN;
  return vr_how_often_compares(term->op, VR_ORDER(a->low.i, b->high.i), VR_ORDER(a->high.i, b->low.i));
}

// The least and the greatest item rule out few lists of names, so one row's item is looked up exactly.
static vr_bounds bounds_of_membership(const vr_axis *axis, const vr_turn_node *node, vr_value item) {
  size_t holders = vr_count_holders(axis, node, item);
  return vr_truth_bounds(vr_how_often_if(holders == node->count, holders == 0));
}

vr_bounds vr_bounds_of_term(const vr_term *term, const vr_rows_at_node *rows) {
  vr_how_often how_often = vr_decide_quickly(term, rows);
  if (how_often != VR_NOT_KNOWN) return vr_truth_bounds(how_often);
  switch (term->kind) {
  case VR_TERM_UNKNOWN: return vr_unknown_bounds();
  case VR_TERM_ROW: return rows->parts[term->index];
  case VR_TERM_TURN: return rows->node->bounds[term->index];
  case VR_TERM_DURING: return during_without_time(term, rows);
  default: break;
  }
  vr_bounds left = vr_bounds_of_term(term->left, rows);
  if (term->kind == VR_TERM_CHOICE)
    return vr_bounds_of_choice(&left, vr_bounds_of_term(term->right->left, rows),
                               vr_bounds_of_term(term->right->right, rows));
  const vr_term *second = term->right ? term->right : term->left;
  vr_bounds right = term->right ? vr_bounds_of_term(second, rows) : left;
  if (term->kind == VR_TERM_CALL) return vr_bounds_of_call(term->index, &left, &right);
  if (term->kind == VR_TERM_KEY_MATCH) return vr_bounds_of_key_match(&left, &right);
  vr_bounds result = vr_bounds_of_operation(rows->arena, term->op, &left, &right);
  if (term->op == VR_OP_IN && vr_may_go_either_way(&result) &&
      vr_is_number(left.low) == vr_is_number(right.low) && vr_value_order(left.low, left.high) == 0)
    return bounds_of_membership(&rows->tree->axes.items[second->index], rows->node, left.low);
  return result;
}
