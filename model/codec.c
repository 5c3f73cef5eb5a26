// A value is encoded as a tag, which holds its kind and flags, then a number or a length, then any contents.
// Integers are LEB128 varints.
#include "model/codec.h"

enum {
  STORED_FLAGS = VR_ABOVE_INT64 | VR_ARGUMENT | VR_REGEX_OPTIONS | VR_TEST_STATUS | VR_LOG_LINE | VR_UNQUOTED,
  KIND_BITS = 5
};
_Static_assert(VR_KIND_COUNT <= 1 << KIND_BITS, "every kind must fit in a tag");

void vr_encode_varint(vr_buffer *out, uint64_t number) {
  enum { LONGEST = 10 };
  char *bytes = out->data = vr_grow(out->data, &out->capacity, out->len + LONGEST + 1, 1);
  size_t length = out->len;
  for (; number >= 0x80; number >>= 7U)
    bytes[length++] = (char)(number | 0x80U);
  bytes[length++] = (char)number;
  bytes[length] = '\0';
  out->len = length;
}

void vr_encode_value(vr_buffer *out, vr_value value) {
  vr_encode_varint(out, value.kind | (unsigned)(value.flags & STORED_FLAGS) << KIND_BITS);
  if (value.kind == VR_BOOL || vr_is_number(value)) {
    vr_encode_varint(out, (uint64_t)value.i);
    return;
  }
  vr_encode_varint(out, value.len);
  if (vr_is_textual(value)) vr_buffer_add(out, vr_text_of(value));
  for (size_t i = 0; i < vr_item_count(value); i++)
    vr_encode_value(out, value.items[i]);
  for (size_t i = 0; value.kind == VR_RANGES && i < value.len; i++) {
    vr_encode_varint(out, (uint64_t)value.ranges[i].process);
    vr_encode_varint(out, (uint64_t)value.ranges[i].start);
    vr_encode_varint(out, (uint64_t)value.ranges[i].end);
  }
}

uint64_t vr_decode_varint(vr_decoder *in) {
  uint64_t number = 0;
  for (unsigned shift = 0; !in->failed && in->at < in->end && shift < 64; shift += 7) {
    uint8_t byte = *in->at++;
    number |= (uint64_t)(byte & 0x7FU) << shift;
    if (byte < 0x80) return number;
  }
  in->failed = true;
  return 0;
}

static const vr_range *decode_ranges(vr_decoder *in, vr_arena *arena, size_t count) {
  vr_range *ranges = VR_NEW_ARRAY(arena, vr_range, count);
  for (size_t i = 0; i < count; i++) {
    ranges[i].process = (int64_t)vr_decode_varint(in);
    ranges[i].start = (int64_t)vr_decode_varint(in);
    ranges[i].end = (int64_t)vr_decode_varint(in);
  }
  return ranges;
}

// `items_left` is how many items of the enclosing lists are still to come.
static vr_value decode(vr_decoder *in, vr_arena *arena, int depth, size_t items_left) {
  uint64_t tag = vr_decode_varint(in);
  uint64_t number = vr_decode_varint(in);
  vr_value value = {.kind = tag % (1U << KIND_BITS), .flags = tag >> KIND_BITS & STORED_FLAGS};
  in->failed |= value.kind >= VR_KIND_COUNT;
  if (value.kind == VR_BOOL) return vr_bool(number != 0);
  if (vr_is_number(value)) {
    value.i = (int64_t)number;
    return value;
  }
  // Every item takes at least a byte, so a forged length cannot allocate much more than the input's size.
  in->failed |= number > VR_MAX_LENGTH || number + items_left > (size_t)(in->end - in->at) ||
                depth > VR_MAX_VALUE_DEPTH;
  if (in->failed) return vr_missing();
  value.len = (uint32_t)number;
  if (vr_is_textual(value)) {
    value.s = (const char *)in->at;
    in->at += value.len;
  } else if (value.kind == VR_RANGES) {
    value.ranges = decode_ranges(in, arena, value.len);
  } else {
    vr_value *items = VR_NEW_ARRAY(arena, vr_value, vr_item_count(value));
    for (size_t i = 0; i < vr_item_count(value) && !in->failed; i++)
      items[i] = decode(in, arena, depth + 1, items_left + vr_item_count(value) - i - 1);
    value.items = items;
  }
  return value;
}

vr_value vr_decode_value(vr_decoder *in, vr_arena *arena) {
  vr_value value = decode(in, arena, 0, 0);
  return in->failed ? vr_missing() : value;
}
