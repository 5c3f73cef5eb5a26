// The queries that the rules have asked so far, and in time their results.
//
// A query in a pack is like a prepared statement: `calls during s` means nothing until `s` has a value. A
// *bound query* is a query together with a format and the values of its captures, so a loop over five steps
// makes five. They are kept in a hash table, which is how a rule that is run again finds the results that it
// waited for.
#ifndef VR_PLANNING_BOUND_QUERIES_H
#define VR_PLANNING_BOUND_QUERIES_H

#include "pack/pack.h"
#include "runtime/aggregates/accumulator.h"
#include "runtime/sink/facts.h"

// What came of reading an origin other than a table, such as extract() or sql().
typedef struct {
  vr_facts facts;
  size_t files;    // how many it was tried on
  vr_text refusal; // why the pack's request could not be met, if so
  size_t refused_file;
} vr_origin_outcome;

typedef struct vr_bound_query {
  uint32_t query;
  vr_format format;
  const vr_value *captures;
  bool is_answered;
  // Its place in the stage tree of the pass that answers it. The members mean what they do in vr_branch.
  uint8_t memo_field;
  uint32_t slot, memo;
  struct vr_bound_query *next;
  struct vr_branch *end;

  const vr_origin_outcome *origin;
  vr_accumulator accumulator; // once answered, only its counts, its problems and its example rows
  vr_value result;
  vr_text remarks;
  vr_text gap; // if not empty, says which ranks did not record what it reads
} vr_bound_query;

// All zeroes has been asked nothing.
typedef struct {
  vr_arena arena;
  vr_map map;
  VR_ARRAY(vr_bound_query *) all;
  VR_ARRAY(vr_origin_outcome *) origins;
} vr_bound_queries;

// NULL if it has not been asked, unless `adding` is set.
vr_bound_query *vr_bound_queries_find(vr_bound_queries *bound_queries, const vr_pack *pack, uint32_t query,
                                      vr_format format, const vr_value *captures, bool adding);
void vr_bound_queries_free(vr_bound_queries *bound_queries);

// The captures that the query's `value` and `show` read, and how it aggregates.
const vr_value *vr_bound_query_last_captures(const vr_pack *pack, const vr_bound_query *bound);
vr_aggregation vr_bound_query_aggregation(const vr_pack *pack, const vr_bound_query *bound);

#endif
