// The tree that rows go down in one pass, so that many queries share one scan.
//
// There is a root for each table or other origin, and a branch for each stage. Queries that begin with the
// same stages share those branches, as words share a trie's, and each bound query hangs on the branch of its
// last stage. For `calls where blocking during s`, over five steps:
//
//   calls -> where blocking -> during (a join) -> step 1, ..., step 5
//
// A join is one branch whose children are looked up in an index, so a row meets only the turns of a loop that
// it belongs to, and not all five. Where a long loop has no join, its queries hang in a turn tree
// (turn_tree.h), which takes the place of their remaining stages.
#ifndef VR_PLANNING_STAGE_TREE_H
#define VR_PLANNING_STAGE_TREE_H

#include "runtime/planning/bound_queries.h"
#include "runtime/planning/scan_plan.h"
#include "runtime/planning/turn_tree.h"

typedef struct vr_branch {
  struct vr_branch *parent, *child, *sibling;
  const vr_stage *stage;         // NULL at a root, and in the child of a join
  const vr_value *captures;      // of its stage; the child of a join has the join's one
  vr_bound_query *bound_queries; // a list of those whose rows are the ones that get here
  struct vr_join *join;
  vr_turn_tree *turn_trees; // a list
  uint32_t slot;            // which of a worker's accumulators takes the problems that rows meet here
  uint32_t
      memo; // which of a worker's memos holds its answer for each name; VR_NONE if it reads more than a name
  uint8_t memo_field;
  vr_consumers spools_for; // the waiting queries that need the rows which get here
  vr_consumers leads_to;   // those that need any row on which this stage faults, to report that fault
  vr_consumers serves;     // the waiting queries of this pass that hang here or beneath
} vr_branch;

typedef struct {
  vr_branch branch;
  const vr_query *query; // the first to use it, for its origin and table
  vr_format format;
  vr_projection *projection; // with `outcome`, for an origin other than a table
  vr_origin_outcome *outcome;
} vr_root;

// Set the first three members, and leave the rest zero.
typedef struct {
  const vr_pack *pack;
  const vr_scan_plan *plan;
  vr_bound_queries *bound_queries;
  vr_arena arena;
  vr_map branches, memos;
  VR_ARRAY(vr_root *) tables, others; // the roots of tables, and of the other origins
  VR_ARRAY(vr_branch *) joins;
  VR_ARRAY(vr_turn_tree *) turn_trees;
  vr_map loops_by_place;
  VR_ARRAY(struct vr_loop *) loops; // those that are not placed until all their turns have been added
  uint32_t slots;
} vr_stage_tree;

void vr_stage_tree_add_query(vr_stage_tree *tree, vr_bound_query *bound);
// Has the rows spooled that a waiting query could keep.
void vr_stage_tree_add_spooling(vr_stage_tree *tree, uint32_t query, vr_format format);
// Indexes the loops and the joins. Nothing may be added afterwards.
void vr_stage_tree_seal(vr_stage_tree *tree);
void vr_stage_tree_free(vr_stage_tree *tree);

#endif
