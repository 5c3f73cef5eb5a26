// The query planner, which orders a selection's steps. Queries share the stages that they begin with, and the
// iterations of a loop share one join. So the steps that are the same for every iteration go first, then the
// joins, then the rest. It is an insertion sort that never moves a step past drop() or take(), nor where that
// could cause or hide a run-time error.
#include "compiler/emit/emit.h"
#include "model/apis.h"

static bool is_typed(vr_type type) {
  if (type.kind == VR_LIST) return !type.item || is_typed(*type.item);
  return type.kind != VR_ANY && type.kind != VR_RECORD;
}

static bool can_fault(const vr_expr *expr, bool regexes_can) {
  // The rule computes this before any row is read, so the order of the stages does not bear on it.
  if (expr->level == VR_LEVEL_RULE || expr->op == VR_IR_PER_ROW) return false;
  bool compares =
      (expr->op >= VR_OP_EQ && expr->op <= VR_OP_GE) || expr->op == VR_OP_IN || expr->op == VR_OP_MATCH;
  for (size_t i = 0; i < expr->count; i++)
    if (can_fault(expr->children[i], regexes_can) || (compares && !is_typed(expr->children[i]->type)))
      return true;
  switch (expr->op) {
  case VR_OP_MATCH: return regexes_can;
  case VR_OP_CALL: return expr->b != VR_FN_text && expr->b != VR_FN_glob;
  case VR_OP_CONST:
  case VR_OP_PARAM:
  case VR_IR_OPAQUE:
  case VR_OP_FIELD:
  case VR_OP_ARG:
  case VR_OP_LIST:
  case VR_OP_NOT:
  case VR_OP_HAS:
  case VR_OP_AND:
  case VR_OP_OR:
  case VR_OP_DEFAULT:
  case VR_OP_CHOOSE: return false;
  default: return !compares;
  }
}

bool vr_step_can_fault(const vr_step *step) {
  if (!step->test) return false;
  if (step->kind == VR_STAGE_EQUALS && !(is_typed(step->test->type) && is_typed(step->against->type)))
    return true;
  return can_fault(step->test, true);
}

bool vr_step_is_static(const vr_step *step) {
  return step->kind == VR_STAGE_WHERE && !step->test->variables && !step->test->reads_run;
}

// Turns `where FIELD == x`, where x depends on a loop variable, into an EQUALS step. The engine can then look
// each row up among all values of x, rather than test it once for each iteration.
static vr_step as_join(vr_step step) {
  if (step.kind != VR_STAGE_WHERE || step.test->op != VR_OP_EQ) return step;
  for (size_t i = 0; i < 2; i++) {
    vr_expr *own = step.test->children[i];
    vr_expr *other = step.test->children[1 - i];
    if (own->rows && !own->variables && !own->reads_run && !other->rows && other->variables)
      return (vr_step){.kind = VR_STAGE_EQUALS, .test = own, .against = other, .text = step.text};
  }
  return step;
}

static bool is_cut(const vr_step *step) {
  return step->kind == VR_STAGE_DROP || step->kind == VR_STAGE_TAKE;
}

static bool goes_before(const vr_step *step, const vr_step *earlier) {
  if (is_cut(step) || is_cut(earlier)) return false;
  // A regex faults only at a limit of its engine. Running it on more rows can turn no failure into a pass.
  if (vr_step_is_static(step))
    return !can_fault(step->test, false) && !vr_step_is_static(earlier) && !vr_step_can_fault(earlier);
  bool is_join = step->against && step->against->variables;
  return is_join && earlier->kind == VR_STAGE_WHERE && (earlier->test->variables || earlier->test->per_row);
}

static bool is_field(const vr_expr *expr, vr_field field) {
  return expr->op == VR_OP_FIELD && expr->a == field && expr->b == VR_VIA_NOTHING;
}

static vr_expr *list_of_one(vr_builder *b, vr_expr *value) {
  return vr_make_unary(b, VR_OP_LIST, vr_type_of(VR_LIST), value);
}

// A list of the values that the condition confines the field to, or NULL. For `name`, it may hold regexes.
static vr_expr *possible_values(vr_builder *b, const vr_expr *condition, vr_field field) {
  if (condition->count != 2) return NULL;
  vr_expr *left = condition->children[0];
  vr_expr *right = condition->children[1];
  if (condition->op == VR_OP_OR || condition->op == VR_OP_AND) {
    vr_expr *x = possible_values(b, left, field);
    vr_expr *y = possible_values(b, right, field);
    return condition->op == VR_OP_AND || (x && y) ? vr_make_joined(b, VR_OP_ADD, x, y) : NULL;
  }
  if (condition->op == VR_OP_IN && is_field(left, field) && !right->rows && right->type.kind == VR_LIST)
    return right;
  if (condition->op != VR_OP_EQ && !(condition->op == VR_OP_MATCH && field == VR_F_NAME)) return NULL;
  if (is_field(left, field) && !right->rows) return list_of_one(b, right);
  return is_field(right, field) && !left->rows ? list_of_one(b, left) : NULL;
}

// The apis or kinds that a selection names, as `api == "hip"` does. The engine makes sure that those were
// recorded, since `no calls where api == "hip"` would otherwise pass on a trace without them.
static vr_expr *required_parts(vr_builder *b, const vr_selection *selection) {
  if (selection->table != VR_T_CALLS && selection->table != VR_T_GPU && selection->table != VR_T_EVENTS)
    return selection->inputs[0];
  vr_field field = selection->table == VR_T_CALLS ? VR_F_API : VR_F_KIND;
  vr_expr *parts = selection->inputs[0]; // those of a union's sides
  for (size_t i = 0; i < selection->step_count; i++) {
    const vr_step *step = &selection->steps[i];
    if (step->kind == VR_STAGE_WHERE)
      parts = vr_make_joined(b, VR_OP_ADD, parts, possible_values(b, step->test, field));
    if (step->kind == VR_STAGE_GROUP && is_field(step->test, field))
      parts = vr_make_joined(b, VR_OP_ADD, parts, list_of_one(b, step->against));
  }
  return parts;
}

static vr_expr *apis_of(vr_builder *b, vr_expr *names) {
  return names ? vr_make_call(b, VR_FN_apis, vr_type_of(VR_LIST), names->place, VR_EXPRS(names)) : NULL;
}

// For a name that is known only when the rule runs: a list that holds it if it is an operator's, and else
// nothing.
static vr_expr *list_if_operator(vr_builder *b, vr_expr *name) {
  vr_expr *names = list_of_one(b, name);
  vr_expr *is_operator = vr_make_binary(b, VR_OP_IN, vr_type_of(VR_BOOL),
                                        vr_make_text(b, name->place, VR_TEXT_OF("torch")), apis_of(b, names));
  vr_expr *none = vr_make_op(b, VR_OP_LIST, names->type, name->place, (vr_exprs){0});
  return vr_make_op(b, VR_OP_CHOOSE, names->type, name->place, VR_EXPRS(is_operator, names, none));
}

// The operators of PyTorch that a row must be in for the condition to have this truth, as with
// `"aten::mm" in stack`, or NULL. Any other name may be a marker's, which says nothing about what was traced.
static vr_expr *enclosing_operators(vr_builder *b, const vr_expr *condition, bool truth) {
  if (condition->op == VR_OP_NOT) return enclosing_operators(b, condition->children[0], !truth);
  if (condition->count != 2) return NULL;
  vr_expr *left = condition->children[0];
  vr_expr *right = condition->children[1];
  if (condition->op == VR_OP_OR || condition->op == VR_OP_AND) {
    vr_expr *x = enclosing_operators(b, left, truth);
    vr_expr *y = enclosing_operators(b, right, truth);
    return (condition->op == VR_OP_AND) == truth || (x && y) ? vr_make_joined(b, VR_OP_ADD, x, y) : NULL;
  }
  if (!truth || condition->op != VR_OP_IN || !is_field(right, VR_F_STACK)) return NULL;
  if (left->op != VR_OP_CONST) return left->rows ? NULL : list_if_operator(b, left);
  if (left->value.kind != VR_TEXT) return NULL;
  const char *api = vr_api_of_name(vr_text_of(left->value));
  return api && strcmp(api, "torch") == 0 ? list_of_one(b, left) : NULL;
}

// The same for the rows that a query looks for: those that break its `every`, or else that its steps keep.
static vr_expr *required_operators(vr_builder *b, const vr_selection *selection, const vr_expr *predicate) {
  if (predicate) return enclosing_operators(b, predicate, false);
  vr_expr *names = NULL;
  for (size_t i = 0; !names && i < selection->step_count; i++)
    if (selection->steps[i].kind == VR_STAGE_WHERE)
      names = enclosing_operators(b, selection->steps[i].test, true);
  return names;
}

// The apis that a selection of calls is about by their names, as `name == "MPI_Abort"` is about `mpi`, and by
// the operators that they are in.
static vr_expr *implied_apis(vr_builder *b, const vr_selection *selection, vr_expr *operators) {
  vr_expr *apis = NULL;
  for (size_t i = 0; i < selection->step_count; i++) {
    const vr_step *step = &selection->steps[i];
    vr_expr *names = step->kind == VR_STAGE_WHERE ? possible_values(b, step->test, VR_F_NAME) : NULL;
    if (names)
      apis = vr_make_joined(b, VR_OP_ADD, apis, apis_of(b, vr_make_joined(b, VR_OP_ADD, names, operators)));
  }
  if (apis || !operators) return apis;
  // Calls of any name are about a vendor's api, which an empty text stands for.
  return vr_make_joined(b, VR_OP_ADD, apis_of(b, operators),
                        list_of_one(b, vr_make_text(b, operators->place, VR_TEXT_OF(""))));
}

const vr_selection *vr_plan(vr_builder *b, const vr_selection *selection, const vr_expr *predicate) {
  vr_selection *plan = vr_arena_copy(b->arena, selection, sizeof *selection);
  vr_step *steps = VR_NEW_ARRAY(b->arena, vr_step, selection->step_count + 1);
  for (size_t i = 0; i < selection->step_count; i++) {
    vr_step step = as_join(selection->steps[i]);
    size_t at = i;
    for (; at > 0 && goes_before(&step, &steps[at - 1]); at--)
      steps[at] = steps[at - 1];
    steps[at] = step;
  }
  plan->steps = steps;
  if (plan->origin != VR_FROM_TABLE) return plan;
  plan->inputs[0] = required_parts(b, selection);
  vr_expr *operators = required_operators(b, selection, predicate);
  bool goes_by_names = plan->table == VR_T_CALLS && !plan->inputs[0];
  plan->inputs[1] = goes_by_names ? implied_apis(b, selection, operators) : apis_of(b, operators);
  return plan;
}
