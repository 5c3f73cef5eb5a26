// The work of a pass on its turn trees, and what that needs of the ordinary stages.
#ifndef VR_SCANNING_TURNS_H
#define VR_SCANNING_TURNS_H

#include "runtime/scanning/scanner.h"

// turns.c

void vr_worker_route_to_turns(vr_worker *worker, const vr_turn_tree *tree, const vr_selected_row *selected,
                              size_t count);
// Gives each turn's accumulator the rows that the nodes above it took.
void vr_merge_turn_trees(vr_scanner *scanner);

// stages.c

// The time that a `during` or `outside` stage goes by, which may be vr_lost_launch().
vr_value vr_worker_time_of(const vr_worker *worker, vr_field field, size_t row);
// What the branch's stage says of the row, with the branch's captures.
vr_value vr_worker_passes(vr_worker *worker, const vr_branch *branch, size_t row);
bool vr_worker_goes_on(vr_worker *worker, const vr_branch *branch, vr_value truth,
                       vr_selected_row *selected_row);

// Whether a row goes on past a stage that gave it this absent value.
static inline bool vr_leaves_undecided(vr_value absent) {
  return absent.kind == VR_MISSING || absent.kind == VR_UNCHECKED || absent.kind == VR_LEFT_OUT;
}

#endif
