// A hash table of a record's pairs, which is filled by the first search. See record_index.h.
#include "model/record_index.h"

static bool has_key(const void *pair, const void *key) {
  return vr_text_equal(vr_text_of(*(const vr_value *)pair), *(const vr_text *)key);
}

const vr_value *vr_record_look_up(vr_record_index *index, vr_value record, vr_text key) {
  if (record.kind != VR_RECORD || record.len < VR_WIDE_RECORD) return vr_record_find(record, key);
  // This goes backwards, since the last value of a repeated key is the one that counts.
  for (size_t i = record.len; i > index->pairs; i--) {
    const vr_value *pair = &record.items[2 * (i - 1)];
    if (pair->kind != VR_TEXT) continue;
    vr_text name = vr_text_of(*pair);
    uint64_t hash = vr_text_hash(name);
    if (!vr_map_find(&index->by_key, hash, has_key, &name)) vr_map_add(&index->by_key, hash, (void *)pair);
  }
  index->pairs = record.len;
  const vr_value *found = vr_map_find(&index->by_key, vr_text_hash(key), has_key, &key);
  return found ? found + 1 : NULL;
}

void vr_record_index_free(vr_record_index *index) {
  vr_map_free(&index->by_key);
}
