// The nodes of the call tree, and what the files that build it share.
#ifndef VR_RELATIONS_CALL_TREE_H
#define VR_RELATIONS_CALL_TREE_H

#include "runtime/relations/relations.h"

// From the outermost to the innermost, for rows with the same times. A leaf is an allocation, and holds
// nothing.
typedef enum { VR_NODE_MARKER, VR_NODE_PYTHON, VR_NODE_OPERATOR, VR_NODE_CALL, VR_NODE_LEAF } vr_node_class;

// The ways in which one row can be the innermost round another. The first three are links.
typedef enum {
  VR_AS_PARENT,
  VR_AS_OP,
  VR_AS_MARKER,
  VR_AS_MODULE,
  VR_AS_FRAME,
  VR_ENCLOSURE_COUNT,
  VR_TREE_LINKS = VR_AS_MODULE
} vr_enclosure;

// A call, marker or allocation, as a sorter's record. Its *index* is its place among them all.
//
// The key sorts them thread by thread, each before those that it holds. Rows with the same times go by their
// class, since coarse clocks often give an operator the times of the one call inside it.
typedef struct {
  int64_t process, tid, start, inverted_end, class_and_file, record, repeat;
  int64_t sequence; // an operator's number, or negative
  const char *name; // NULL if the name is not lasting, and its bytes follow the node instead
  uint32_t name_length : 31, is_backward : 1;
  uint32_t spooled; // its place in the spool, or VR_NONE
} vr_tree_node;

enum { VR_NODE_WORDS = offsetof(vr_tree_node, sequence) / sizeof(int64_t) };

// What lies round a node and inside it, as a record whose key is the node's index.
typedef struct {
  int64_t index;
  uint64_t in_children;           // their durations, added up
  uint32_t linked[VR_TREE_LINKS]; // places in the spool, or VR_NONE
  uint32_t parent, frame;         // indexes, or VR_NONE
  uint32_t module;                // a place in `module_paths`, or VR_NONE
  uint32_t depth;
  uint32_t last; // the index of its last descendant, or its own
} vr_surroundings;

typedef struct {
  bool is_partial;         // see partial_tree.h
  vr_shared_sorter wanted; // the process, thread and start of each row that a partial tree is for
  vr_shared_sorter nodes;
  vr_sorter surroundings;
  atomic_bool has_markers;
  vr_sorter
      borrowed; // the index of each node that takes a marker from another thread, and the marker's place
  VR_ARRAY(vr_text) module_paths;
  vr_spool spool; // of the rows that a link may lead to
  uint32_t spooled_count;
  bool *is_target;               // by place in the spool, whether one does
  const vr_value **linked_cells; // the same, for those rows
  vr_arena arena;
} vr_call_tree;

extern const vr_relation vr_tree_relation;

// Makes a node of each of the batch's rows. Several threads may call it at once.
void vr_tree_add_nodes(vr_call_tree *tree, vr_relations *relations, const vr_batch *batch);

// tree_sweep.c: finds the `surroundings` of the sorted nodes, and marks in `is_target` where their links
// lead.
void vr_sweep_tree(vr_call_tree *tree, const vr_relations *relations);

// borrowed_markers.c
enum { VR_BORROWING_WORDS = 5 };
// Adds the node to a sorter with such keys, if it is a marker or `borrows` one.
void vr_add_for_borrowing(vr_sorter *by_time, const vr_tree_node *node, uint32_t index, bool borrows);
// Fills `borrowed`, and marks those markers in `is_target`.
void vr_borrow_markers(vr_call_tree *tree, vr_sorter *by_time);

// NULL if it was lost. It lasts until the cursor is next used.
static inline const vr_tree_node *vr_node_at(vr_cursor *nodes, size_t index) {
  return (const void *)vr_cursor_read(nodes, index, NULL);
}
// INT64_MAX if it has none.
static inline int64_t vr_node_end(const vr_tree_node *node) {
  return ~node->inverted_end;
}
static inline uint64_t vr_node_length(const vr_tree_node *node) {
  return (uint64_t)vr_node_end(node) - (uint64_t)node->start;
}
static inline vr_node_class vr_class_of(const vr_tree_node *node) {
  return (vr_node_class)(node->class_and_file >> 32U);
}
static inline vr_text vr_node_name(const vr_tree_node *node) {
  return (vr_text){node->name ? node->name : (const char *)(node + 1), node->name_length};
}

#endif
