// Holds one process's events in arrays, so that a timed row finds its category and correlation id without an
// SQL join. An event's position is its index in those arrays.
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
  uint16_t *categories; // indexes into `category_ids`, kept small so that they stay in the CPU cache
  int64_t *stacks;      // correlation ids; NULL unless VR_F(CORRELATION) was wanted
  // How many positions before this event lies one with the same `extdata`, or 0. A marker's message is in
  // that JSON, and most programs repeat a few messages, so each is parsed once. NULL unless VR_F(NAME) was
  // wanted.
  uint32_t *back_to_same_data;
  // Whether a counter or a region uses the event, in which case its sample is not a row of its own. NULL if
  // the file has no samples.
  atomic_bool *claimed;
} vr_rocpd_events;

// `wanted` may have the correlation id and a marker's name. The sink's threads share the reading.
bool vr_rocpd_events_load(vr_rocpd_events *events, const vr_rocpd_process *process, vr_fields wanted,
                          vr_sink *sink, vr_error *error);
void vr_rocpd_events_free(vr_rocpd_events *events);

static inline int64_t vr_rocpd_id(vr_sql_value cell) {
  int64_t id = 0;
  return vr_sql_integer(cell, &id) ? id : VR_ROCPD_NO_ID;
}

// A cell that only numbers or orders rows.
static inline int64_t vr_rocpd_number(vr_sql_value cell) {
  int64_t number = 0;
  return vr_sql_integer(cell, &number) ? number : 0;
}

// The position of the event whose id the cell holds, or SIZE_MAX.
static inline size_t vr_rocpd_event(const vr_rocpd_events *events, vr_sql_value cell) {
  return vr_id_index_find(&events->index, vr_rocpd_id(cell));
}

#endif
