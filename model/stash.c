// A stashed value is a tag, which says what follows it.
#include "model/stash.h"

enum {
  TAG_MISSING = 0,  // nothing
  TAG_SHORT = 0x20, // plus the kind: an `i` that fits four bytes
  TAG_LONG = 0x40,  // plus the kind: the eight bytes of a number
  TAG_WHOLE = 0x60, // the vr_value itself, and then, unless it is lasting, what it points to
  TAG_NAME = 0x61,  // two bytes of length, and the address of an interned text
  KIND_MASK = 0x1F
};
_Static_assert(VR_KIND_COUNT <= KIND_MASK + 1, "a tag has room for any kind");

enum { NAME_FLAGS = VR_INTERNED | VR_LASTING };

static bool is_scalar(vr_value value) {
  return value.kind == VR_BOOL || vr_is_number(value);
}

// Of a text or of ranges.
static size_t size_of_contents(vr_value value) {
  return value.len * (value.kind == VR_RANGES ? sizeof(vr_range) : 1);
}

static char *put(char *at, unsigned tag, const void *bytes, size_t size) {
  *at = (char)tag;
  memcpy(at + 1, bytes, size);
  return at + 1 + size;
}

static void stash_contents(vr_buffer *out, vr_value value) {
  if (value.kind == VR_LIST || value.kind == VR_RECORD)
    vr_stash(out, value.items, vr_item_count(value));
  else
    vr_buffer_add(out, (vr_text){value.s, size_of_contents(value)});
}

// Makes room for values, apart from their contents, and gives its start.
static char *room_for(vr_buffer *out, size_t count) {
  out->data = vr_grow(out->data, &out->capacity, out->len + count * (1 + sizeof(vr_value)), 1);
  return out->data + out->len;
}

void vr_stash(vr_buffer *out, const vr_value *values, size_t count) {
  char *at = room_for(out, count);
  for (const vr_value *value = values; count--; value++) {
    bool has_contents = false;
    if (value->kind == VR_MISSING && !value->flags && !value->len) {
      *at++ = TAG_MISSING;
    } else if (value->kind == VR_TEXT && value->flags == NAME_FLAGS && value->len <= UINT16_MAX) {
      at = put(at, TAG_NAME, &(uint16_t){(uint16_t)value->len}, sizeof(uint16_t));
      at = mempcpy(at, &value->i, sizeof value->i);
    } else if (!is_scalar(*value) || value->flags) {
      at = put(at, TAG_WHOLE, value, sizeof *value);
      has_contents = !is_scalar(*value) && !(value->flags & VR_LASTING);
    } else if (value->i == (int32_t)value->i) {
      at = put(at, TAG_SHORT + value->kind, &(int32_t){(int32_t)value->i}, sizeof(int32_t));
    } else {
      at = put(at, TAG_LONG + value->kind, &value->i, sizeof value->i);
    }
    if (!has_contents) continue;
    out->len = (size_t)(at - out->data);
    stash_contents(out, *value);
    at = room_for(out, count);
  }
  out->len = (size_t)(at - out->data);
}

static const char *take(const char *at, void *bytes, size_t size) {
  memcpy(bytes, at, size);
  return at + size;
}

static const char *unstash_contents(const char *bytes, vr_value *value, vr_arena *arena) {
  if (value->kind == VR_LIST || value->kind == VR_RECORD) {
    vr_value *items = vr_arena_alloc(arena, vr_item_count(*value) * sizeof *items);
    value->items = items;
    return vr_unstash(bytes, items, vr_item_count(*value), arena);
  }
  value->s = vr_arena_copy(arena, bytes, size_of_contents(*value));
  return bytes + size_of_contents(*value);
}

const char *vr_unstash(const char *bytes, vr_value *values, size_t count, vr_arena *arena) {
  for (vr_value *value = values; count--; value++) {
    unsigned tag = (uint8_t)*bytes++;
    *value = (vr_value){.kind = tag & KIND_MASK};
    if (tag == TAG_NAME) {
      uint16_t length = 0;
      bytes = take(bytes, &length, sizeof length);
      *value = (vr_value){.kind = VR_TEXT, .flags = NAME_FLAGS, .len = length};
      bytes = take(bytes, &value->i, sizeof value->i);
    } else if (tag == TAG_WHOLE) {
      bytes = take(bytes, value, sizeof *value);
      if (!is_scalar(*value) && !(value->flags & VR_LASTING)) bytes = unstash_contents(bytes, value, arena);
    } else if (tag >= TAG_LONG) {
      bytes = take(bytes, &value->i, sizeof value->i);
    } else if (tag >= TAG_SHORT) {
      int32_t number = 0;
      bytes = take(bytes, &number, sizeof number);
      value->i = number;
    }
  }
  return bytes;
}
