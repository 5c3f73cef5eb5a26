// Maps rising row ids to positions: by subtraction while they have no gaps, and by binary search otherwise.
#include "runtime/syntax/sqlite/ids.h"

bool vr_id_index_add_any(vr_id_index *index, int64_t id) {
  if (index->count && id <= index->last) return false;
  if (index->count == 0) {
    index->first = id;
  } else if (index->listed.count || id != index->last + 1) {
    for (size_t i = index->listed.count; i < index->count; i++)
      VR_PUSH(index->listed, index->first + (int64_t)i);
    VR_PUSH(index->listed, id);
  }
  index->last = id;
  index->count++;
  return true;
}

bool vr_id_index_add_all(vr_id_index *index, const vr_id_index *more) {
  for (size_t i = 0; i < more->count; i++) {
    if (!vr_id_index_add(index, vr_id_index_at(more, i))) return false;
    if (index->listed.count || more->listed.count) continue;
    // There is no gap so far, and none will come.
    index->last = more->last;
    index->count += more->count - 1;
    break;
  }
  return true;
}

size_t vr_id_index_search(const vr_id_index *index, int64_t id) {
  size_t low = 0;
  for (size_t span = index->count; span > 1; span -= span / 2)
    low += index->listed.items[low + span / 2] <= id ? span / 2 : 0;
  return index->listed.items[low] == id ? low : SIZE_MAX;
}

void vr_id_index_free(vr_id_index *index) {
  free(index->listed.items);
  *index = (vr_id_index){0};
}
