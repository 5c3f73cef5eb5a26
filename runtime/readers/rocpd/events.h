// One process's events, which give each timed row its category and correlation, as arrays by position.
#ifndef VR_READERS_ROCPD_EVENTS_H
#define VR_READERS_ROCPD_EVENTS_H

#include "runtime/readers/rocpd/layout.h"
#include "runtime/syntax/sqlite/ids.h"

#include <stdatomic.h>

// Stands for an id that is NULL, or no integer.
#define VR_ROCPD_NO_ID INT64_MIN

// All zeroes has no events.
typedef struct {
  vr_id_index index;
  VR_ARRAY(int64_t) category_ids; // the distinct ones
  uint16_t *categories; // indexes of those: so small that reading them in no order stays in the cache
  int64_t *stacks;      // NULL unless they were asked for
  atomic_bool
      *claimed; // a counter or a region has it, so its sample is no further record; NULL with no samples
} vr_rocpd_events;

// With a sink, it may use the sink's threads.
bool vr_rocpd_events_load(vr_rocpd_events *events, const vr_rocpd_part *part, bool with_stacks, vr_sink *sink,
                          vr_error *error);
void vr_rocpd_events_free(vr_rocpd_events *events);

static inline int64_t vr_rocpd_id(sqlite3_value *cell) {
  int64_t id = 0;
  return vr_cell_integer(cell, &id) ? id : VR_ROCPD_NO_ID;
}

// The position of the event whose id the cell holds, or SIZE_MAX.
static inline size_t vr_rocpd_event(const vr_rocpd_events *events, sqlite3_value *cell) {
  return vr_id_index_find(&events->index, vr_rocpd_id(cell));
}

#endif
