// Interval arithmetic over the language's values, which decides a condition for many values at once.
//
// Bounds stand for a set of values by its least and its greatest. If every `start` lies from 10 to 20 and
// every `s.end` from 30 to 90, then `start < s.end` is true of every pair. A condition that may go either way
// has the bounds false and true. Bounds are *unknown* if the values have no common order, or if an operation
// on some of them might fail. An absent value bounds only itself.
#ifndef VR_PLANNING_BOUNDS_H
#define VR_PLANNING_BOUNDS_H

#include "model/value.h"
#include "pack/functions.h"
#include "pack/opcodes.h"

typedef struct {
  vr_value low, high;
} vr_bounds;

static inline vr_bounds vr_exactly(vr_value value) {
  return (vr_bounds){value, value};
}
// No row and no capture holds a pending value, so that kind is free for this.
static inline vr_bounds vr_unknown_bounds(void) {
  return vr_exactly((vr_value){.kind = VR_PENDING});
}
static inline bool vr_are_unknown(const vr_bounds *bounds) {
  return bounds->low.kind == VR_PENDING;
}

// What a condition gives, where it is known to give a bool.
typedef enum { VR_ALWAYS, VR_NEVER, VR_SOMETIMES, VR_NOT_KNOWN } vr_how_often;

static inline vr_how_often vr_how_often_if(bool is_always, bool is_never) {
  return is_always ? VR_ALWAYS : is_never ? VR_NEVER : VR_SOMETIMES;
}
static inline vr_bounds vr_truth_bounds(vr_how_often how_often) {
  return (vr_bounds){vr_bool(how_often == VR_ALWAYS), vr_bool(how_often != VR_NEVER)};
}
// Of a comparison or IN. `least` orders the left side's low against the right side's high, and `greatest` the
// left side's high against the right side's low.
static inline vr_how_often vr_how_often_compares(vr_opcode op, int least, int greatest) {
  bool are_equal = least == 0 && greatest == 0;
  bool are_apart = greatest < 0 || least > 0;
  switch (op) {
  case VR_OP_EQ: return vr_how_often_if(are_equal, are_apart);
  case VR_OP_NE: return vr_how_often_if(are_apart, are_equal);
  case VR_OP_LT: return vr_how_often_if(greatest < 0, least >= 0);
  case VR_OP_LE: return vr_how_often_if(greatest <= 0, least > 0);
  case VR_OP_GT: return vr_how_often_if(least > 0, greatest <= 0);
  case VR_OP_GE: return vr_how_often_if(least >= 0, greatest < 0);
  default: return vr_how_often_if(false, are_apart);
  }
}
static inline bool vr_may_go_either_way(const vr_bounds *truth) {
  return truth->low.kind == VR_BOOL && truth->low.i != truth->high.i;
}

// Widens the bounds to hold the others too. The keys of `by` are all ordered, whatever their kinds.
void vr_widen(vr_bounds *bounds, const vr_bounds *others, bool are_keys);
// Whether vr_bounds_of_operation() takes this opcode.
bool vr_has_bounds(vr_opcode op);
// For IN, `b` bounds the items of the lists. For NOT, it is ignored.
vr_bounds vr_bounds_of_operation(vr_arena *arena, vr_opcode op, const vr_bounds *a, const vr_bounds *b);
// Of `if condition then yes else no`.
vr_bounds vr_bounds_of_choice(const vr_bounds *condition, vr_bounds yes, vr_bounds no);
// Of `min`, `max` or `abs`. For the last, `b` is the same as `a`.
vr_bounds vr_bounds_of_call(vr_function function, const vr_bounds *a, const vr_bounds *b);
// Whether the keys of `by` are equal.
vr_bounds vr_bounds_of_key_match(const vr_bounds *a, const vr_bounds *b);

#endif
