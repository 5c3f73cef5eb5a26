// The constructors that the grammar's actions call. None recurses, so a tree of any depth can be built and
// then refused.
#ifndef VR_GRAMMAR_NODES_H
#define VR_GRAMMAR_NODES_H

#include "grammar/tree.h"

// From the start of one place to the end of another.
vr_place vr_place_join(vr_place first, vr_place last);

vr_node *vr_node_new(vr_arena *arena, vr_node_kind kind, vr_place place, vr_place focus,
                     vr_node *const *children, size_t count);
// Adds a child to a node that was made with at most two, and stretches its place over the child.
vr_node *vr_node_append(vr_arena *arena, vr_node *node, vr_node *child);
// Gives the node the name that a NAME has, and its focus.
vr_node *vr_node_named(vr_node *node, const vr_node *name);
vr_node *vr_node_operator(vr_node *node, vr_operator op);
vr_node *vr_node_flagged(vr_node *node, unsigned flags);
// For a node that was begun before its brackets or its keyword were known.
vr_node *vr_node_placed(vr_node *node, vr_node_kind kind, vr_place place, vr_place focus);

#endif
