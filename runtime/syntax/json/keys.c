// Builds a set of known keys.
#include "runtime/syntax/json/keys.h"

#include <assert.h>

void vr_json_keys_init(vr_json_keys *set, const char *const *names, size_t count) {
  assert(count <= VR_JSON_MAX_KEYS);
  memset(set->slots, 0, sizeof set->slots);
  for (size_t i = 1; i < count; i++) {
    vr_text name = vr_text_from(names[i]);
    char padded[8] = {0};
    if (name.len < sizeof padded) memcpy(padded, name.ptr, name.len);
    set->keys[i] = vr_json_key_of(name.len < sizeof padded ? (vr_text){padded, name.len} : name);
    set->keys[i].text = name;
    uint8_t slot = vr_json_key_slot(set->keys[i]);
    while (set->slots[slot])
      slot++;
    set->slots[slot] = (uint8_t)i;
  }
}
