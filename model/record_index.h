// Finds many keys of one record in linear time. vr_record_find() reads the whole record for each key, which
// is too slow to repeat for every column of a wide table.
//
//   vr_record_index index = {0};
//   for (...) value = vr_record_look_up(&index, record, key);
//   vr_record_index_free(&index);
#ifndef VR_MODEL_RECORD_INDEX_H
#define VR_MODEL_RECORD_INDEX_H

#include "base/map.h"
#include "model/value.h"

// A record with fewer keys is searched faster than it can be hashed.
enum { VR_WIDE_RECORD = 24 };

typedef struct {
  vr_map by_key;
  size_t pairs; // how many of the record's have been hashed
} vr_record_index;

// As vr_record_find(). An index serves one record, which may gain new keys between calls but must not move.
const vr_value *vr_record_look_up(vr_record_index *index, vr_value record, vr_text key);
void vr_record_index_free(vr_record_index *index);

#endif
