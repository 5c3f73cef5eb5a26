// The nodes of the call tree, which call_tree.c builds and python_frames.c reads.
#ifndef VR_RELATIONS_CALL_TREE_H
#define VR_RELATIONS_CALL_TREE_H

#include "runtime/relations/relations.h"

// From the outermost to the innermost, for rows with the same times. A leaf is an allocation, and holds
// nothing.
typedef enum { VR_NODE_MARKER, VR_NODE_PYTHON, VR_NODE_OPERATOR, VR_NODE_CALL, VR_NODE_LEAF } vr_node_class;

// The ways in which one row can be the innermost round another.
typedef enum {
  VR_AS_PARENT,
  VR_AS_OP,
  VR_AS_MARKER,
  VR_AS_MODULE,
  VR_AS_FRAME,
  VR_ENCLOSURE_COUNT
} vr_enclosure;

// A call, marker or allocation. A large trace has millions, so it is kept small.
typedef struct {
  int64_t start, end, tid, record;
  const char *name;
  uint32_t name_length, process, file;
  uint32_t inside[VR_ENCLOSURE_COUNT]; // indexes of nodes, or VR_NONE
  uint32_t spooled;                    // its place in the spool, or VR_NONE
  uint32_t sequence;                   // an operator's place in `sequences`, or VR_NONE
  uint16_t repeat;
  uint8_t class;
} vr_tree_node;

typedef struct {
  uint32_t depth;
  uint32_t last;        // the index of its last descendant, or its own
  uint64_t in_children; // their durations, added up
} vr_subtree;

// The number by which autograd ties a backward operator to its forward one.
typedef struct {
  int64_t number;
  bool is_backward;
} vr_sequence;

// When and on which thread a row starts.
typedef struct {
  int64_t process, tid, start;
} vr_tree_instant;

typedef struct {
  bool is_partial; // see partial_tree.h
  VR_ARRAY(vr_tree_instant) wanted;
  VR_ARRAY(vr_tree_node) nodes; // outermost first, once built
  VR_ARRAY(vr_sequence) sequences;
  vr_subtree *subtrees;   // by node
  vr_value *module_paths; // by node, for those that give a module
  vr_spool spool;
  uint32_t spooled_count;
  const vr_value **linked_cells; // by place in the spool, for the rows that a link leads to
  vr_arena arena;
} vr_call_tree;

extern const vr_relation vr_tree_relation;

// Makes a node of each of the batch's rows. One thread may call it at a time.
void vr_tree_add_nodes(vr_call_tree *tree, const vr_relations *relations, const vr_batch *batch);

static inline vr_text vr_node_name(const vr_tree_node *node) {
  return (vr_text){node->name, node->name_length};
}

#endif
