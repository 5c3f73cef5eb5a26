// Each operation here is monotonic, so the interpreter's own operators need to run only on the extremes.
#include "runtime/planning/bounds.h"

#include "pack/operators.h"

#include <math.h>

// Whether the comparison operators agree with vr_value_order() on it.
static bool is_ordered(vr_value value) {
  if (vr_is_real(value)) return isfinite(value.f);
  return vr_is_integer(value) || value.kind == VR_BOOL || (value.kind == VR_TEXT && !vr_is_timeout(value));
}

// A column of numbers from a file may mix ints and floats, and is then bounded by floats.
static bool make_floats(vr_bounds *bounds) {
  if (bounds->low.kind != VR_INT) return bounds->low.kind == VR_FLOAT;
  if (vr_real_of(bounds->low) < -0x1p53 || vr_real_of(bounds->high) > 0x1p53) return false;
  *bounds = (vr_bounds){vr_float((double)bounds->low.i), vr_float((double)bounds->high.i)};
  return true;
}

static int order(vr_value a, vr_value b) {
  return vr_is_integer(a) && vr_is_integer(b) ? VR_ORDER(vr_wide_of(a), vr_wide_of(b)) : vr_value_order(a, b);
}

void vr_widen(vr_bounds *bounds, const vr_bounds *others, bool are_keys) {
  // Times come here for each row and node, so they get a path with no copies.
  if (vr_is_integer(bounds->low) && bounds->low.kind == others->low.kind && !are_keys &&
      !((bounds->high.flags | others->high.flags) & VR_ABOVE_INT64)) {
    if (others->low.i < bounds->low.i) bounds->low.i = others->low.i;
    if (others->high.i > bounds->high.i) bounds->high.i = others->high.i;
    return;
  }
  vr_bounds more = *others;
  bool fits = bounds->low.kind == more.low.kind;
  if (vr_is_absent(bounds->low) || vr_is_absent(more.low))
    fits = fits && bounds->low.flags == more.low.flags && order(bounds->low, more.low) == 0;
  else
    fits = are_keys || (is_ordered(bounds->low) && is_ordered(more.low) &&
                        (fits || (make_floats(bounds) && make_floats(&more))));
  if (!fits) *bounds = vr_unknown_bounds();
  if (vr_is_absent(bounds->low)) return;
  if (order(more.low, bounds->low) < 0) bounds->low = more.low;
  if (order(more.high, bounds->high) > 0) bounds->high = more.high;
}

bool vr_has_bounds(vr_opcode op) {
  return (op >= VR_OP_EQ && op <= VR_OP_GE) || (op >= VR_OP_ADD && op <= VR_OP_IDIV) || op == VR_OP_IN ||
         op == VR_OP_NOT || op == VR_OP_AND || op == VR_OP_OR;
}

static bool is_single(const vr_bounds *bounds) {
  return order(bounds->low, bounds->high) == 0;
}

vr_bounds vr_bounds_of_key_match(const vr_bounds *a, const vr_bounds *b) {
  if (vr_is_absent(a->low) || vr_is_absent(b->low)) return vr_is_absent(a->low) ? *a : vr_unknown_bounds();
  return vr_truth_bounds(vr_how_often_compares(VR_OP_EQ, order(a->low, b->high), order(a->high, b->low)));
}

// Whether no comparison between the two can fail or convert a text.
static bool are_comparable(const vr_bounds *a, const vr_bounds *b) {
  if (!is_ordered(a->low) || !is_ordered(b->low)) return false;
  if (!vr_is_number(a->low) || !vr_is_number(b->low)) return a->low.kind == VR_TEXT && b->low.kind == VR_TEXT;
  // Zero needs no unit.
  return vr_time_power(a->low.kind) == vr_time_power(b->low.kind) ||
         (a->low.kind == VR_INT && !(a->low.i | a->high.i)) ||
         (b->low.kind == VR_INT && !(b->low.i | b->high.i));
}

// A text that is compared with a number is read as one, which does not keep the order of several texts.
static vr_bounds beside(vr_arena *arena, const vr_bounds *bounds, const vr_bounds *other) {
  if (bounds->low.kind != VR_TEXT || !vr_is_number(other->low) || !is_single(bounds)) return *bounds;
  return vr_exactly(vr_to_number(arena, bounds->low));
}

static vr_bounds compare(vr_arena *arena, vr_opcode op, const vr_bounds *left, const vr_bounds *right) {
  vr_bounds a = beside(arena, left, right);
  vr_bounds b = beside(arena, right, left);
  if (!are_comparable(&a, &b)) return vr_unknown_bounds();
  return vr_truth_bounds(vr_how_often_compares(op, order(a.low, b.high), order(a.high, b.low)));
}

// While a divisor keeps its sign, the extremes of a result come from those of the operands.
static vr_bounds calculate(vr_arena *arena, vr_opcode op, const vr_bounds *a, const vr_bounds *b) {
  if (!vr_is_integer(a->low) || !vr_is_integer(b->low)) return vr_unknown_bounds();
  bool divides = op == VR_OP_DIV || op == VR_OP_IDIV;
  if (divides && vr_wide_of(b->low) <= 0 && vr_wide_of(b->high) >= 0) return vr_unknown_bounds();
  vr_bounds result = {vr_calculate(arena, op, a->low, op == VR_OP_SUB ? b->high : b->low),
                      vr_calculate(arena, op, a->high, op == VR_OP_SUB ? b->low : b->high)};
  if (vr_is_absent(result.low) || vr_is_absent(result.high)) return vr_unknown_bounds();
  if (op == VR_OP_ADD || op == VR_OP_SUB) return result;
  const vr_value others[] = {result.high, vr_calculate(arena, op, a->low, b->high),
                             vr_calculate(arena, op, a->high, b->low)};
  result.high = result.low;
  for (size_t i = 0; i < VR_COUNT(others); i++)
    vr_widen(&result, &(vr_bounds){others[i], others[i]}, false);
  return result;
}

static bool is_always(const vr_bounds *truth, bool value) {
  return truth->low.kind == VR_BOOL && truth->low.i == value && truth->high.i == value;
}

// `and` when `decisive` is false, `or` when it is true.
static vr_bounds and_or(const vr_bounds *a, const vr_bounds *b, bool decisive) {
  if (is_always(a, decisive)) return *a;
  if (b->low.kind > VR_BOOL) return vr_unknown_bounds();
  if (is_always(a, !decisive)) return *b;
  bool yields = a->low.kind == VR_BOOL || a->low.kind == VR_MISSING;
  if (yields && is_always(b, decisive)) return *b;
  if (yields && (is_always(b, !decisive) || (a->low.kind == VR_BOOL && b->low.kind == VR_BOOL))) return *a;
  bool are_missing = a->low.kind == VR_MISSING && b->low.kind == VR_MISSING;
  return are_missing ? *a : vr_unknown_bounds();
}

vr_bounds vr_bounds_of_operation(vr_arena *arena, vr_opcode op, const vr_bounds *a, const vr_bounds *b) {
  if (op == VR_OP_AND || op == VR_OP_OR) return and_or(a, b, op == VR_OP_OR);
  if (op == VR_OP_NOT && a->low.kind == VR_BOOL)
    return vr_truth_bounds(vr_how_often_if(!a->high.i, a->low.i));
  if (op == VR_OP_NOT) return vr_is_absent(a->low) ? *a : vr_unknown_bounds();
  // Unknown bounds are worse than any other absent value.
  if (vr_is_absent(a->low) || vr_is_absent(b->low)) return vr_exactly(vr_worse(a->low, b->low));
  return op >= VR_OP_ADD && op <= VR_OP_IDIV ? calculate(arena, op, a, b) : compare(arena, op, a, b);
}

vr_bounds vr_bounds_of_choice(const vr_bounds *condition, vr_bounds yes, vr_bounds no) {
  if (condition->low.kind != VR_BOOL) return vr_is_absent(condition->low) ? *condition : vr_unknown_bounds();
  if (!vr_may_go_either_way(condition)) return condition->low.i ? yes : no;
  vr_widen(&yes, &no, false);
  return yes;
}

vr_bounds vr_bounds_of_call(vr_function function, const vr_bounds *a, const vr_bounds *b) {
  if (vr_is_absent(a->low) || vr_is_absent(b->low)) return vr_exactly(vr_worse(a->low, b->low));
  vr_kind kind = a->low.kind;
  if (!vr_is_integer(a->low) || b->low.kind != kind) return vr_unknown_bounds();
  // The absolute value is the greater of a number and its negative.
  vr_wide low = function == VR_FN_abs ? -vr_wide_of(a->high) : vr_wide_of(b->low);
  vr_wide high = function == VR_FN_abs ? -vr_wide_of(a->low) : vr_wide_of(b->high);
  if ((vr_wide_of(a->low) < low) == (function == VR_FN_least)) low = vr_wide_of(a->low);
  if ((vr_wide_of(a->high) < high) == (function == VR_FN_least)) high = vr_wide_of(a->high);
  return (vr_bounds){vr_integer(kind, low), vr_integer(kind, high)};
}
