// Turns row ids into positions 0, 1, 2... so that arrays can stand in for joins.
#ifndef VR_SQLITE_IDS_H
#define VR_SQLITE_IDS_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

// All zeroes is an empty index. While ids have no gaps, it takes no memory.
typedef struct {
  int64_t first, last;
  size_t count;
  VR_ARRAY(int64_t) listed; // every id, once there has been a gap
} vr_id_index;

// The slow cases of the two functions that follow.
bool vr_id_index_add_any(vr_id_index *index, int64_t id);
size_t vr_id_index_search(const vr_id_index *index, int64_t id);

// Gives the id the next position. False, and no change, unless it is above every id so far.
static inline bool vr_id_index_add(vr_id_index *index, int64_t id) {
  if (!index->count || index->listed.count || id <= index->last || id - 1 != index->last)
    return vr_id_index_add_any(index, id);
  index->last = id;
  index->count++;
  return true;
}

// Adds all the ids of another index. False, and no change, unless they are above every id so far.
bool vr_id_index_add_all(vr_id_index *index, const vr_id_index *more);

// The id's position, or SIZE_MAX.
static inline size_t vr_id_index_find(const vr_id_index *index, int64_t id) {
  if (index->count == 0 || id < index->first || id > index->last) return SIZE_MAX;
  return index->listed.count ? vr_id_index_search(index, id) : (size_t)(id - index->first);
}

void vr_id_index_free(vr_id_index *index);

static inline int64_t vr_id_index_at(const vr_id_index *index, size_t position) {
  return index->listed.count ? index->listed.items[position] : index->first + (int64_t)position;
}

#endif
