// Decodes the wire format of protocol buffers, one field at a time and without copying:
//
//   for (vr_pb_message field = vr_pb_open(bytes, &malformed); vr_pb_next(&field);)
//     if (field.tag == VR_PB_VARINT(8)) timestamp = field.number;
//
// The readers need few of their formats' fields, and spend most of their time here, so this is inline code
// and not a generated decoder.
#ifndef VR_PROTOBUF_WIRE_H
#define VR_PROTOBUF_WIRE_H

#include "base/text.h"

// A field's tag, from its number and wire type. A known number with another type is an unknown field.
#define VR_PB_VARINT(number) ((number)*8U)
#define VR_PB_FIXED(number) ((number)*8U + 1)
#define VR_PB_BYTES(number) ((number)*8U + 2)

// A cursor in a message, with the field that it has just passed.
typedef struct {
  const uint8_t *at, *end;
  bool *malformed; // shared with the enclosing messages, and only ever set
  uint64_t tag;
  uint64_t number; // the value, or the length of a field of bytes
} vr_pb_message;

static inline vr_pb_message vr_pb_open(vr_text bytes, bool *malformed) {
  const uint8_t *start = (const uint8_t *)(bytes.ptr ? bytes.ptr : "");
  return (vr_pb_message){.at = start, .end = start + bytes.len, .malformed = malformed};
}

enum { VR_PB_LONGEST_VARINT = 10 };

// Whether a varint that starts at `at` stops before `end`. Any byte below 0x80 stops it, and the search goes
// backwards because the last byte of a message is nearly always one.
static inline bool vr_pb_has_varint_end(const uint8_t *at, const uint8_t *end) {
  while (end > at && end[-1] >= 0x80)
    end--;
  return end > at;
}

__attribute__((always_inline)) static inline bool vr_pb_varint(vr_pb_message *message, uint64_t *number) {
  const uint8_t *at = message->at;
  if (__builtin_expect(at < message->end && *at < 0x80, 1)) {
    *number = *message->at++;
    return true;
  }
  if (message->end - at < VR_PB_LONGEST_VARINT && !vr_pb_has_varint_end(at, message->end)) return false;
  uint64_t sum = *at;
#pragma GCC unroll 9
  for (unsigned i = 1; i < VR_PB_LONGEST_VARINT; i++) {
    // Taking 1 from this byte cancels the top bit of the one before.
    sum += ((uint64_t)at[i] - 1) << (7 * i);
    if (at[i] >= 0x80) continue;
    message->at = at + i + 1;
    *number = sum;
    return true;
  }
  return false;
}

// Reads the length of a field of bytes. Perfetto's SDK pads lengths to four bytes, so that form is tried
// first.
__attribute__((always_inline)) static inline bool vr_pb_length(vr_pb_message *message) {
  const uint8_t *at = message->at;
  if (message->end - at < 4 || at[0] < 0x80 || memcmp(at + 1, "\x80\x80", 2) != 0 || at[3] != 0)
    return vr_pb_varint(message, &message->number);
  message->number = at[0] & 0x7fU;
  message->at += 4;
  return true;
}

__attribute__((always_inline)) static inline bool vr_pb_fixed(vr_pb_message *message, unsigned size) {
  if ((size_t)(message->end - message->at) < size) return false;
  message->number = 0;
  for (unsigned i = 0; i < size; i++)
    message->number |= (uint64_t)*message->at++ << (8 * i);
  return true;
}

__attribute__((always_inline)) static inline bool vr_pb_value(vr_pb_message *message) {
  unsigned type = message->tag & 7U;
  if (type == 0) return vr_pb_varint(message, &message->number);
  if (type != 2) return (type == 1 || type == 5) && vr_pb_fixed(message, type == 1 ? 8 : 4);
  if (!vr_pb_length(message)) return false;
  if (message->number > (size_t)(message->end - message->at)) return false;
  message->at += message->number;
  return true;
}

// Moves past the next field if it has this tag, which must be below 0x80. Where a writer's order of fields is
// known, this is much faster than vr_pb_next() and a switch. It leaves a malformed field for vr_pb_next().
__attribute__((always_inline)) static inline bool vr_pb_take(vr_pb_message *message, uint8_t tag) {
  const uint8_t *start = message->at;
  if (start == message->end || *start != tag) return false;
  message->at++;
  message->tag = tag;
  if (vr_pb_value(message)) return true;
  message->at = start;
  return false;
}

// Moves past a field. False at the end of the message, and where it is malformed.
__attribute__((always_inline)) static inline bool vr_pb_next(vr_pb_message *message) {
  if (message->at == message->end) return false;
  if (vr_pb_varint(message, &message->tag) && message->tag >= VR_PB_VARINT(1) && vr_pb_value(message))
    return true;
  *message->malformed = true;
  return false;
}

// The contents of a field of bytes.
static inline vr_text vr_pb_bytes(const vr_pb_message *message) {
  return (vr_text){(const char *)message->at - message->number, message->number};
}

static inline vr_pb_message vr_pb_inner(const vr_pb_message *message) {
  return vr_pb_open(vr_pb_bytes(message), message->malformed);
}

static inline double vr_pb_double(const vr_pb_message *message) {
  double number = 0;
  memcpy(&number, &message->number, sizeof number);
  return number;
}

#endif
