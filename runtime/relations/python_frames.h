// What PyTorch's Python frames say about a row: which of the user's functions it ran in, and in which
// nn.Module.
#ifndef VR_RELATIONS_PYTHON_FRAMES_H
#define VR_RELATIONS_PYTHON_FRAMES_H

#include "runtime/relations/call_tree.h"

// The number by which autograd ties a backward operator to its forward one.
typedef struct {
  int64_t number;
  bool is_backward;
} vr_sequence;

// Finds each row's module, as a place in the tree's `module_paths`. It starts as zeroes, apart from the tree
// and the sorter's `spill`.
typedef struct {
  vr_call_tree *tree;
  vr_map known;        // the paths of modules
  vr_sorter operators; // those that have a sequence number
} vr_module_finder;

// Whether a frame such as "train.py(55): forward" is outside Python's own library and the well-known
// packages.
bool vr_is_users_frame(vr_text name);

// Adds what the call tree needs only while it collects: names and, for `module`, autograd's arguments.
void vr_project_names_and_sequences(vr_projection *projection, vr_fields fields);
// The number is negative if the operator's arguments have none.
vr_sequence vr_sequence_of(vr_value args);
// Whether the node is the frame of a module.
bool vr_is_module(const vr_tree_node *node);

// Adds the path of a module's frame. `outer` is that of the module round it, or VR_NONE.
uint32_t vr_add_module(vr_module_finder *finder, const vr_tree_node *module, uint32_t outer);
// Notes an operator that has a sequence number, and returns its module. A forward operator keeps the one that
// it runs in. A backward one gets a new place, whose path is found at the end.
uint32_t vr_add_operator(vr_module_finder *finder, const vr_tree_node *node, uint32_t index,
                         uint32_t runs_in);
// Finds the paths of the backward operators, and frees the finder.
void vr_finish_modules(vr_module_finder *finder);
// A path such as "Sequential_0/Block_0", or a missing value.
vr_value vr_module_path(const vr_call_tree *tree, uint32_t place);

#endif
