// Decides, before any file is read, what the selected rules need of each trace.
//
// From the queries' bytecode it works out each trace's *projection*: the tables and fields that its reader
// must give, so that the reader can skip the rest. For `no calls where blocking` that is the names and times
// of calls, and no kernel at all. A query that must wait for a later pass cannot have the files read again,
// so the plan also says which fields of its rows to *spool*, and starts the relations that it reads.
#ifndef VR_PLANNING_SCAN_PLAN_H
#define VR_PLANNING_SCAN_PLAN_H

#include "runtime/planning/job.h"
#include "runtime/relations/relations.h"

// The *consumers* of a spooled row are the waiting queries that may need it, so that a later pass can skip
// the rest. Each query has one of the low bits. A large pack has too few to go round, which only costs time.
typedef uint64_t vr_consumers;
enum { VR_QUERY_BITS = 62 };
#define VR_ALL_QUERIES ((1ULL << VR_QUERY_BITS) - 1)
#define VR_NEEDS_TREE (1ULL << VR_QUERY_BITS) // a query reads the row's fields from the call tree
#define VR_FEEDS_TREE (VR_NEEDS_TREE << 1U)   // a partial call tree may need the row as a node

typedef struct {
  bool is_used;             // a selected rule may ask it
  bool must_wait;           // it is answered in a later pass, from spooled rows
  size_t early_stages;      // how many of its first stages can already thin those rows out in the first pass
  vr_consumers as_consumer; // the bits that it gives the rows which get past those stages
  vr_field_usage usage;     // all that it reads, including the columns that a failure shows
  vr_field_usage decisive;  // only what decides its result, which a format must carry
  vr_layout layout;         // of a row that it keeps whole, for `prev` and `gap`
} vr_query_plan;

typedef struct {
  vr_traces *traces;
  vr_query_plan *queries; // one for each of the pack's
  size_t query_count;
  vr_arena arena;
} vr_scan_plan;

// Fills in each trace's projection, spooled layouts and relations.
void vr_scan_plan_open(vr_scan_plan *plan, const vr_job *job, const vr_value *statics, vr_traces *traces);
void vr_scan_plan_free(vr_scan_plan *plan);

// Whether a query may be asked of this format. VR_FORMAT_NONE stands for the tables that no trace holds.
bool vr_query_reads(const vr_query *query, vr_format format);

#endif
