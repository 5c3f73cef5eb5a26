// Reads the stages of a query back from their bytecode, as the tests of a turn tree, and evaluates those.
#ifndef VR_PLANNING_TURN_TERMS_H
#define VR_PLANNING_TURN_TERMS_H

#include "runtime/planning/turn_tree.h"

// Fills in all of the tree but its nodes, for the stages from `stage` on. `varies` says of each capture
// whether it differs among the turns, of which `turn` is one.
void vr_add_turn_tests(vr_turn_tree *tree, vr_arena *arena, const vr_pack *pack, const vr_bound_query *turn,
                       const bool *varies, size_t stage);
// Whether the term depends on the turn, and only in ways that have bounds.
bool vr_bounds_can_decide(const vr_term *term);

// Some rows of one process, at one node.
typedef struct {
  const vr_turn_tree *tree;
  const vr_turn_node *node;
  const vr_bounds *parts; // of the rows
  int64_t process;
  vr_arena *arena;
} vr_rows_at_node;

vr_bounds vr_bounds_of_term(const vr_term *term, const vr_rows_at_node *rows);
// A quick way to the same for the commonest conditions: `during`, and comparisons of integers.
vr_how_often vr_decide_quickly(const vr_term *term, const vr_rows_at_node *rows);

#endif
