// Implements the operators, including their rules for units, overflow and absent values.
#include "pack/operators.h"

#include "model/number.h"
#include "model/print.h"
#include "model/record_index.h"

#include <math.h>

#define FAULT(literal) vr_textual(VR_FAULT, VR_TEXT_OF(literal))
#define OVERFLOWED FAULT("overflow: the result does not fit in 64 bits")

vr_value vr_from_wide(vr_kind kind, vr_wide number) {
  return vr_wide_fits(number) ? vr_integer(kind, number) : OVERFLOWED;
}

vr_value vr_from_real(vr_kind kind, long double number) {
  if (kind >= VR_FLOAT) return isfinite((double)number) ? vr_real(kind, (double)number) : OVERFLOWED;
  return fabsl(number) < 0x1p65L ? vr_from_wide(kind, (vr_wide)roundl(number)) : OVERFLOWED;
}

vr_value vr_not_a(vr_arena *arena, vr_value value, const char *wanted) {
  if (vr_is_absent(value)) return value;
  return vr_absent(arena, VR_FAULT, "%s is not %s", vr_printed(arena, value, VR_PRINT_BRIEF).ptr, wanted);
}

vr_value vr_to_number(vr_arena *arena, vr_value value) {
  vr_value number = value;
  if (vr_is_number(value) && !(vr_is_real(value) && !isfinite(value.f))) return value;
  if (value.kind == VR_TEXT && vr_parse_number(vr_text_of(value), &number)) return number;
  return vr_not_a(arena, value, "a number");
}

vr_value vr_to_bool(vr_arena *arena, vr_value value) {
  if (value.kind == VR_BOOL) return value;
  if (value.kind == VR_TEXT && vr_text_is_any_case(vr_text_of(value), "true")) return vr_bool(true);
  if (value.kind == VR_TEXT && vr_text_is_any_case(vr_text_of(value), "false")) return vr_bool(false);
  return vr_not_a(arena, value, "true or false");
}

vr_value vr_negate(vr_arena *arena, vr_value value) {
  value = vr_to_number(arena, value);
  if (vr_is_absent(value)) return value;
  return vr_is_real(value) ? vr_real(value.kind, 0 - value.f) : vr_from_wide(value.kind, -vr_wide_of(value));
}

static bool has_unit(vr_kind kind) {
  return kind == VR_DURATION || kind == VR_SIZE;
}

static bool has_bytes(vr_kind kind) {
  return kind == VR_SIZE || kind == VR_RATE;
}

// The kind of a sum. A size goes with a plain number, and so a rate with a frequency, but a duration does
// not.
static vr_kind common_kind(vr_kind a, vr_kind b) {
  if (a == b) return a;
  if (vr_time_power(a) != vr_time_power(b)) return VR_FAULT;
  if (vr_time_power(a)) return VR_RATE;
  return a == VR_SIZE || b == VR_SIZE ? VR_SIZE : VR_FLOAT;
}

// The power of time in a product or a quotient.
static int time_power_of(vr_opcode op, vr_kind a, vr_kind b) {
  return vr_time_power(a) + (op == VR_OP_MUL ? vr_time_power(b) : -vr_time_power(b));
}

// Whether an operand or the result is a rate or a frequency.
static bool involves_rate(vr_opcode op, vr_kind a, vr_kind b) {
  return vr_time_power(a) < 0 || vr_time_power(b) < 0 || (op == VR_OP_DIV && time_power_of(op, a, b) < 0);
}

static vr_kind kind_with_rate(vr_opcode op, vr_kind a, vr_kind b) {
  if (op == VR_OP_ADD || op == VR_OP_SUB) return common_kind(a, b);
  if (op != VR_OP_DIV && (op != VR_OP_MUL || (has_bytes(a) && has_bytes(b)))) return VR_FAULT;
  bool in_bytes = op == VR_OP_MUL ? has_bytes(a) || has_bytes(b) : has_bytes(a) && !has_bytes(b);
  switch (time_power_of(op, a, b)) {
  case -1: return in_bytes ? VR_RATE : VR_FREQUENCY;
  case 0: return in_bytes ? VR_SIZE : VR_FLOAT;
  case 1: return VR_DURATION;
  default: return VR_FAULT;
  }
}

vr_kind vr_calculated_kind(vr_opcode op, vr_kind a, vr_kind b) {
  if (involves_rate(op, a, b)) return kind_with_rate(op, a, b);
  if (op == VR_OP_MUL) {
    if (has_unit(a)) return has_unit(b) ? VR_FAULT : a;
    return has_unit(b) ? b : common_kind(a, b);
  }
  if (op != VR_OP_DIV && op != VR_OP_IDIV) return common_kind(a, b);
  if (has_unit(a) && !has_unit(b)) return a;
  if (common_kind(a, b) == VR_FAULT) return VR_FAULT;
  return op == VR_OP_DIV ? VR_FLOAT : VR_INT;
}

// `div` rounds down and `mod` takes the divisor's sign, as in the Python scripts that packs replace.
static vr_value calculate_integers(vr_opcode op, vr_kind kind, vr_wide a, vr_wide b) {
  vr_wide product = 0;
  if (op == VR_OP_ADD) return vr_from_wide(kind, a + b);
  if (op == VR_OP_SUB) return vr_from_wide(kind, a - b);
  if (op == VR_OP_MUL)
    return __builtin_mul_overflow(a, b, &product) ? OVERFLOWED : vr_from_wide(kind, product);
  if (op == VR_OP_DIV) return vr_from_wide(kind, (2 * a + ((a < 0) == (b < 0) ? b : -b)) / (2 * b));
  vr_wide quotient = a / b - (a % b != 0 && (a < 0) != (b < 0));
  return vr_from_wide(kind, op == VR_OP_IDIV ? quotient : a - quotient * b);
}

static long double calculate_reals(vr_opcode op, long double a, long double b) {
  switch (op) {
  case VR_OP_ADD: return a + b;
  case VR_OP_SUB: return a - b;
  case VR_OP_MUL: return a * b;
  case VR_OP_DIV: return a / b;
  case VR_OP_IDIV: return floorl(a / b);
  default: return a - floorl(a / b) * b;
  }
}

// Rounding twice, through a long double, would now and then differ in the last bit from other tools.
static vr_value calculate_floats(vr_opcode op, double a, double b) {
  switch (op) {
  case VR_OP_ADD: return vr_from_real(VR_FLOAT, a + b);
  case VR_OP_SUB: return vr_from_real(VR_FLOAT, a - b);
  case VR_OP_MUL: return vr_from_real(VR_FLOAT, a * b);
  case VR_OP_DIV: return vr_from_real(VR_FLOAT, a / b);
  default: return vr_from_real(VR_FLOAT, calculate_reals(op, a, b));
  }
}

// A rate is per second, but a duration is in nanoseconds.
static vr_value calculate_with_rate(vr_opcode op, vr_kind kind, vr_value a, vr_value b) {
  long double x = vr_real_of(a);
  long double y = vr_real_of(b);
  if (op == VR_OP_DIV && (b.kind == VR_DURATION || kind == VR_DURATION)) x *= VR_NS_PER_SECOND;
  long double result = calculate_reals(op, x, y);
  bool cancels_time = op == VR_OP_MUL && vr_time_power(kind) == 0;
  return vr_from_real(kind, cancels_time ? result / VR_NS_PER_SECOND : result);
}

static vr_value concatenate(vr_arena *arena, vr_value a, vr_value b) {
  if ((size_t)a.len + b.len > VR_MAX_LENGTH) return FAULT("the result is too long");
  size_t size = a.kind == VR_TEXT ? 1 : sizeof(vr_value) * (a.kind == VR_RECORD ? 2 : 1);
  char *joined = vr_arena_alloc(arena, ((size_t)a.len + b.len) * size);
  if (a.len) memcpy(joined, a.s, a.len * size);
  if (b.len) memcpy(joined + a.len * size, b.s, b.len * size);
  return (vr_value){.kind = a.kind, .len = a.len + b.len, .s = joined};
}

// A key that both have keeps its place, and takes the second record's value.
static vr_value join_records(vr_arena *arena, vr_value a, vr_value b) {
  vr_value *pairs = vr_arena_alloc(arena, (vr_item_count(a) + vr_item_count(b)) * sizeof *pairs);
  vr_value joined = vr_record(pairs, 0);
  vr_record_index index = {0};
  for (size_t i = 0; i < (size_t)a.len + b.len; i++) {
    const vr_value *pair = i < a.len ? &a.items[2 * i] : &b.items[2 * (i - a.len)];
    const vr_value *known =
        pair->kind == VR_TEXT ? vr_record_look_up(&index, joined, vr_text_of(*pair)) : NULL;
    memcpy(known ? &pairs[known - pairs - 1] : &pairs[2 * (size_t)joined.len++], pair, 2 * sizeof *pair);
  }
  vr_record_index_free(&index);
  return joined;
}

static vr_value units_differ(vr_arena *arena, vr_value a, vr_value b) {
  return vr_absent(arena, VR_FAULT, "the units of %s and %s do not go together",
                   vr_printed(arena, a, VR_PRINT_BRIEF).ptr, vr_printed(arena, b, VR_PRINT_BRIEF).ptr);
}

// Zero needs no unit.
static void share_unit_with_zero(vr_value *a, vr_value *b) {
  if (a->kind == VR_INT && a->i == 0 && vr_time_power(b->kind)) a->kind = b->kind;
  if (b->kind == VR_INT && b->i == 0 && vr_time_power(a->kind)) b->kind = a->kind;
}

vr_value vr_calculate(vr_arena *arena, vr_opcode op, vr_value a, vr_value b) {
  if (vr_is_absent(a) || vr_is_absent(b)) return vr_worse(a, b);
  if (op == VR_OP_ADD && a.kind == b.kind) {
    if (a.kind == VR_TEXT || a.kind == VR_LIST) return concatenate(arena, a, b);
    if (a.kind == VR_RECORD) return join_records(arena, a, b);
  }
  a = vr_to_number(arena, a);
  b = vr_to_number(arena, b);
  if (vr_is_absent(a) || vr_is_absent(b)) return vr_worse(a, b);
  if (op == VR_OP_ADD || op == VR_OP_SUB) share_unit_with_zero(&a, &b);
  vr_kind kind = vr_calculated_kind(op, a.kind, b.kind);
  if (kind == VR_FAULT) return units_differ(arena, a, b);
  bool divides = op == VR_OP_DIV || op == VR_OP_IDIV || op == VR_OP_MOD;
  if (divides && vr_real_of(b) == 0) return FAULT("division by zero");
  if (involves_rate(op, a.kind, b.kind)) return calculate_with_rate(op, kind, a, b);
  if (kind == VR_FLOAT) return calculate_floats(op, (double)vr_real_of(a), (double)vr_real_of(b));
  if (vr_is_integer(a) && vr_is_integer(b)) return calculate_integers(op, kind, vr_wide_of(a), vr_wide_of(b));
  return vr_from_real(kind, calculate_reals(op, vr_real_of(a), vr_real_of(b)));
}

// Adds one more comparison to an "all" (`decisive` is false) or an "any" (true), in three-valued logic.
static vr_value combine(vr_value so_far, vr_value next, bool decisive) {
  if (next.kind == VR_BOOL) return next.i == decisive ? next : so_far;
  return vr_worse(so_far, next);
}

static vr_value equal_items(vr_arena *arena, vr_value a, vr_value b) {
  vr_value equal = vr_bool(a.len == b.len);
  vr_record_index index = {0};
  for (size_t i = 0; i < a.len && !vr_is_false(equal); i++) {
    const vr_value *other = &b.items[i];
    if (a.kind == VR_RECORD)
      other =
          a.items[2 * i].kind == VR_TEXT ? vr_record_look_up(&index, b, vr_text_of(a.items[2 * i])) : NULL;
    vr_value own = a.items[a.kind == VR_RECORD ? 2 * i + 1 : i];
    equal = other ? combine(equal, vr_compare(arena, VR_OP_EQ, own, *other), false) : vr_bool(false);
  }
  vr_record_index_free(&index);
  return equal;
}

static bool holds(vr_opcode op, int order) {
  switch (op) {
  case VR_OP_EQ: return order == 0;
  case VR_OP_NE: return order != 0;
  case VR_OP_LT: return order < 0;
  case VR_OP_LE: return order <= 0;
  case VR_OP_GT: return order > 0;
  default: return order >= 0;
  }
}

static vr_value compare_numbers(vr_arena *arena, vr_opcode op, vr_value a, vr_value b) {
  a = vr_to_number(arena, a);
  b = vr_to_number(arena, b);
  if (vr_is_absent(a) || vr_is_absent(b)) return vr_worse(a, b);
  share_unit_with_zero(&a, &b);
  if (common_kind(a.kind, b.kind) == VR_FAULT) return units_differ(arena, a, b);
  return vr_bool(holds(op, vr_value_order(a, b)));
}

bool vr_is_timeout(vr_value value) {
  return value.kind == VR_TEXT && (value.flags & VR_TEST_STATUS) && vr_text_is(vr_text_of(value), "timeout");
}

// "timeout" equals the word "failed", but not another test's status "failed". Otherwise a loop over a run's
// statuses would count a test twice.
static bool is_timeout_and_failed(vr_value status, vr_value word) {
  return vr_is_timeout(status) && !(word.flags & VR_TEST_STATUS) && vr_text_is(vr_text_of(word), "failed");
}

static bool texts_are_equal(vr_value a, vr_value b) {
  if (vr_text_equal(vr_text_of(a), vr_text_of(b))) return true;
  return ((a.flags | b.flags) & VR_TEST_STATUS) &&
         (is_timeout_and_failed(a, b) || is_timeout_and_failed(b, a));
}

vr_value vr_compare(vr_arena *arena, vr_opcode op, vr_value a, vr_value b) {
  if (a.kind == b.kind && vr_is_integer(a)) return vr_bool(holds(op, VR_ORDER(vr_wide_of(a), vr_wide_of(b))));
  if (vr_is_absent(a) || vr_is_absent(b)) return vr_worse(a, b);
  bool equality = op == VR_OP_EQ || op == VR_OP_NE;
  if (a.kind == VR_TEXT && b.kind == VR_TEXT)
    return vr_bool(
        holds(op, equality ? !texts_are_equal(a, b) : vr_text_compare(vr_text_of(a), vr_text_of(b))));
  if (vr_is_number(a) || vr_is_number(b) || !equality) return compare_numbers(arena, op, a, b);
  if (a.kind == VR_BOOL || b.kind == VR_BOOL) {
    a = vr_to_bool(arena, a);
    b = vr_to_bool(arena, b);
    if (vr_is_absent(a) || vr_is_absent(b)) return vr_worse(a, b);
  }
  if (a.kind != b.kind) return vr_not_a(arena, a, vr_text_format(arena, "a %s", vr_kind_name(b.kind)).ptr);
  if (a.kind != VR_LIST && a.kind != VR_RECORD) return vr_bool(holds(op, vr_value_order(a, b)));
  vr_value equal = equal_items(arena, a, b);
  return vr_is_absent(equal) ? equal : vr_bool(holds(op, !equal.i));
}

vr_value vr_contains(vr_arena *arena, vr_value whole, vr_value item) {
  if (vr_is_absent(whole) || vr_is_absent(item)) return vr_worse(item, whole);
  if (whole.kind == VR_LIST) {
    vr_value found = vr_bool(false);
    for (size_t i = 0; i < whole.len && !vr_is_true(found); i++)
      found = combine(found, vr_compare(arena, VR_OP_EQ, item, whole.items[i]), true);
    return found;
  }
  if (whole.kind != VR_RECORD && whole.kind != VR_TEXT) return vr_not_a(arena, whole, "a list");
  if (item.kind != VR_TEXT) return vr_not_a(arena, item, "text");
  if (whole.kind == VR_RECORD) return vr_bool(vr_record_find(whole, vr_text_of(item)) != NULL);
  return vr_bool(vr_text_find(vr_text_of(whole), vr_text_of(item)) != SIZE_MAX ||
                 (vr_is_timeout(whole) && vr_text_find(VR_TEXT_OF("failed"), vr_text_of(item)) != SIZE_MAX) ||
                 (vr_is_timeout(item) && vr_text_contains(vr_text_of(whole), "failed")));
}
