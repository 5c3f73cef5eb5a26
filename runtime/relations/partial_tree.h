// A call tree of only some rows. A rule such as `no calls where blocking and len(stack) > 3` asks about a few
// rows among millions, and their fields depend only on the rows round them.
//
// The first pass notes the *wanted* rows, which are those that get as far as reading a field of the tree, and
// spools every call and marker. The spool is then read once, and only the rows that are open when a wanted
// row starts on their thread become nodes. A row's parent is the latest row that holds it, so each wanted row
// has the same ancestors as in the whole tree.
#ifndef VR_RELATIONS_PARTIAL_TREE_H
#define VR_RELATIONS_PARTIAL_TREE_H

#include "runtime/relations/relations.h"

// All the fields that the call tree gives.
#define VR_FROM_TREE (VR_TREE_FIELDS | VR_F(DEPTH))

// Whether a partial tree can give all that a query of this table reads of its rows, and through their links.
bool vr_partial_tree_gives(vr_table table, vr_fields of_rows, vr_fields of_linked);
// Makes the trace's call tree, if it has one, a partial one. It adds to the trace's layouts of spooled rows.
// `of_linked` is what rules read through links.
void vr_make_tree_partial(vr_relations *relations, vr_fields of_linked);
// What a row must keep to become a node.
vr_fields vr_fields_of_node(const vr_relations *relations, vr_table table);
// Whether the trace has a partial tree that may need rows of this table.
bool vr_feeds_partial_tree(const vr_relations *relations, vr_table table);

// These are the steps, in order. Several threads may call the first and the last at once.
void vr_tree_want(vr_relations *relations, const vr_batch *batch, const bool *is_wanted);
bool vr_tree_has_wanted_rows(const vr_relations *relations);
void vr_tree_sort_wanted_rows(vr_relations *relations);
// Adds the rows that may hold a wanted one, and drops the others from the batch.
void vr_tree_add_holders(vr_relations *relations, vr_batch *batch);

#endif
