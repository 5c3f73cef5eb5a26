// The index for the turns of a loop that no join can look up, as with `kernels outside s` or `where start <
// s.end`. A row may belong to nearly every turn there, so even listing its turns would take too long.
//
// The turns of one query are the leaves of a k-d tree, and each node knows the bounds of the captures beneath
// it. A row goes down only until those bounds decide the query's remaining stages for all of a node's turns
// (bounds.h). If the stages keep it, it joins the node's own accumulator. After the pass, each turn adds up
// the accumulators of its ancestors, as in a segment tree. For n steps that follow one another, a row thus
// meets O(log n) nodes. A leaf has one turn, so the interpreter can always decide there.
#ifndef VR_PLANNING_TURN_TREE_H
#define VR_PLANNING_TURN_TREE_H

#include "runtime/planning/bound_queries.h"
#include "runtime/planning/bounds.h"

// A part of a condition that is the same in every turn, and so is computed once for each row.
typedef struct {
  uint32_t program, from, to; // some instructions; with VR_NONE for a program, the time in `field`
  vr_field field;
  const vr_value *captures;
  bool is_key; // of `by`
} vr_row_part;

// The time of a row that has a start, but not the launch that its stage goes by.
static inline vr_value vr_lost_launch(void) {
  return vr_textual(VR_MISSING, VR_TEXT_OF("launch"));
}
static inline bool vr_is_lost_launch(vr_value time) {
  return vr_is_absent(time) && vr_value_order(time, vr_lost_launch()) == 0;
}

// What a node bounds about a capture.
typedef enum {
  VR_AXIS_VALUE,
  VR_AXIS_KEY,   // the same, of `by`
  VR_AXIS_ITEMS, // of a list
  // Ranges have these four, in this order.
  VR_AXIS_PROCESS,
  VR_AXIS_START,
  VR_AXIS_END,
  VR_AXIS_RANGE_COUNT
} vr_axis_kind;

typedef struct {
  vr_axis_kind kind;
  uint32_t capture;
  bool goes_first; // it is split before the others, since it is tested for equality or has few values
  vr_map holders;  // of ITEMS: for each item, which turns have it
} vr_axis;

// A condition, as a tree in which the row and the turn stand apart.
typedef struct vr_term {
  enum {
    VR_TERM_UNKNOWN, // it depends on the turn in a way that has no bounds
    VR_TERM_ROW,     // row part `index`
    VR_TERM_TURN,    // axis `index`
    VR_TERM_OPERATION,
    VR_TERM_CALL,   // of function `index`
    VR_TERM_CHOICE, // the condition, and a term whose operands are the two branches
    VR_TERM_KEY_MATCH,
    VR_TERM_DURING // the row's time and its start; `index` is the first axis of the ranges
  } kind;
  vr_opcode op;
  uint32_t index;
  const struct vr_term *left, *right; // its operands, or NULL
} vr_term;

// A stage, or with no `stage` what the query does to the rows that it keeps. The term of that is the
// predicate of an `every`.
typedef struct {
  const vr_stage *stage;
  uint32_t first_capture, captures;
  const vr_term *term;
} vr_turn_test;

typedef struct vr_turn_node {
  struct vr_turn_node *left, *right; // NULL in a leaf
  vr_bound_query *turn;              // the first beneath it
  uint32_t first, count;             // of its turns, as the leaves are numbered from the left
  vr_bounds *bounds;                 // by axis
  bool *is_constant;                 // by test: whether its captures are the same in all these turns
  uint32_t slot;                     // of its accumulator; a leaf has that of its turn
  vr_range reach; // after the pass, for `busy`: from the first start to the last end of its and its
                  // descendants' rows
} vr_turn_node;

typedef struct vr_turn_tree {
  struct vr_turn_tree *next; // on the same branch of the stage tree
  VR_ARRAY(vr_row_part) parts;
  VR_ARRAY(vr_axis) axes;
  VR_ARRAY(vr_turn_test) tests; // the last has no stage
  bool shows_captures;          // the cells of an example may depend on the turn
  bool is_only_measured;        // the query is that of a `busy`
  vr_turn_node *root;
} vr_turn_tree;

// Indexes bound queries of one query, from this stage on, and takes slots for the nodes.
// Returns NULL if no bounds can decide that stage, or if it is the same in every turn.
vr_turn_tree *vr_turn_tree_build(vr_arena *arena, const vr_pack *pack, vr_bound_query *const *turns,
                                 size_t count, size_t stage, uint32_t *slots);

void vr_turn_tree_free(vr_turn_tree *tree);

// How many of the node's turns have the item in their list on this axis.
size_t vr_count_holders(const vr_axis *axis, const vr_turn_node *node, vr_value item);

#endif
