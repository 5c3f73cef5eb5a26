// Decodes the fields of one packet, of its event and of the event's annotations.
#include "runtime/readers/perfetto/decode.h"

// clang-format off
#define KEYS(KEY) \
  KEY("begin_ns", BEGIN_NS) KEY("end_ns", END_NS) KEY("corr_id", CORRELATION) \
  KEY("tid", TID) KEY("stream_id", STREAM) KEY("stream_ID", STREAM) \
  KEY("queue", QUEUE) KEY("dispatch_id", DISPATCH) KEY("node_id", NODE) KEY("agent", NODE) \
  KEY("agent_type", AGENT_TYPE) KEY("src_agent", SOURCE) KEY("dst_agent", DESTINATION) \
  KEY("copy_bytes", COPIED) KEY("group_segment_size", LDS) KEY("LDS_Block_Size", LDS) \
  KEY("private_segment_size", SCRATCH) KEY("Scratch_Size", SCRATCH) KEY("VGPR_Count", VGPRS) \
  KEY("Accum_VGPR_Count", ACCUM_VGPRS) KEY("workgroup_size", WORKGROUP) KEY("grid_size", GRID) \
  KEY("return", RETVAL) KEY("retval", RETVAL) KEY("environment", HIDDEN) \
  KEY("environ", HIDDEN) KEY("env", HIDDEN) KEY("envp", HIDDEN) \
  KEY("metadata", HIDDEN) KEY("delta_ns", BOOKKEEPING) KEY("kind", BOOKKEEPING) \
  KEY("operation", BOOKKEEPING) KEY("ancestor_id", BOOKKEEPING)
// clang-format on

// This runs for nearly every annotation, because most keys are not interned. The tests are expanded in line
// so that each compiles to a few integer comparisons.
// NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size)
vr_pf_key vr_pf_key_of(vr_text key) {
#define TEST(text, key_id) \
  if (key.len == sizeof(text) - 1 && memcmp(key.ptr, text, sizeof(text) - 1) == 0) return VR_PF_##key_id;
  KEYS(TEST)
#undef TEST
  return VR_PF_PLAIN;
}

static vr_pf_string written_out(const vr_pb_message *field) {
  return (vr_pf_string){vr_pb_bytes(field).ptr, field->number};
}

static inline void set_key(vr_pf_annotation *found, vr_text key) {
  found->key = (vr_pf_string){key.ptr, key.len};
  found->key_id = vr_pf_key_of(key);
}

__attribute__((always_inline)) static inline void decode_annotation(vr_pb_message field,
                                                                    vr_pf_annotation *found) {
  vr_text bytes = {(const char *)field.at, (size_t)(field.end - field.at)};
  *found = (vr_pf_annotation){.key.ptr = "", .key_id = VR_PF_PLAIN};
  // Most annotations are a key and then an unsigned number.
  if (vr_pb_take(&field, VR_PB_VARINT(1)))
    found->key = (vr_pf_string){NULL, field.number};
  else if (vr_pb_take(&field, VR_PB_BYTES(10)))
    set_key(found, vr_pb_bytes(&field));
  if (vr_pb_take(&field, VR_PB_VARINT(3))) found->value = vr_integer(VR_INT, field.number);
  while (vr_pb_next(&field)) {
    switch (field.tag) {
    case VR_PB_VARINT(1): found->key = (vr_pf_string){NULL, field.number}; continue;
    case VR_PB_BYTES(10): set_key(found, vr_pb_bytes(&field)); continue;
    case VR_PB_VARINT(2): found->value = vr_bool(field.number != 0); break;
    case VR_PB_VARINT(3):
    case VR_PB_VARINT(7):
    case VR_PB_VARINT(17): found->value = vr_integer(VR_INT, field.number); break;
    case VR_PB_VARINT(4): found->value = vr_int((int64_t)field.number); break;
    case VR_PB_FIXED(5): found->value = vr_float(vr_pb_double(&field)); break;
    case VR_PB_BYTES(6):
    case VR_PB_BYTES(9): found->value = vr_string(vr_pb_bytes(&field)); break;
    case VR_PB_BYTES(11):
    case VR_PB_BYTES(12): found->members = bytes; continue;
    default: continue;
    }
    // The field was a value.
    found->is_pointer = field.tag == VR_PB_VARINT(7);
    found->has_interned_value = field.tag == VR_PB_VARINT(17);
  }
}

void vr_pf_decode_annotation(vr_pb_message field, vr_pf_annotation *found) {
  decode_annotation(field, found);
}

static bool has_room(vr_pf_packet *packet) {
  if (packet->event.category_count + packet->event.annotation_count < VR_PF_MAX_EVENT_FIELDS) return true;
  packet->kind = VR_PF_TOO_MANY_FIELDS;
  return false;
}

static inline void add_category(vr_pf_batch *batch, vr_pf_packet *packet, vr_pf_string category) {
  if (!has_room(packet)) return;
  VR_PUSH(batch->categories, category);
  packet->event.category_count++;
}

static void add_packed_categories(vr_pf_batch *batch, vr_pf_packet *packet, vr_pb_message ids) {
  for (uint64_t iid = 0; vr_pb_varint(&ids, &iid);)
    add_category(batch, packet, (vr_pf_string){NULL, iid});
  if (ids.at != ids.end) *ids.malformed = true;
}

__attribute__((always_inline)) static inline void add_annotation(vr_pf_batch *batch, vr_pf_packet *packet,
                                                                 vr_pb_message field) {
  if (!has_room(packet)) return;
  VR_RESERVE(batch->annotations, batch->annotations.count + 1);
  decode_annotation(field, &batch->annotations.items[batch->annotations.count++]);
  packet->event.annotation_count++;
}

// This is kept out of line for speed. If it were inlined, its caller's variables would push those of its loop
// out of the registers.
__attribute__((noinline)) static void decode_event(vr_pf_batch *batch, vr_pf_packet *packet, vr_text bytes,
                                                   bool *malformed) {
  vr_pf_event_fields *event = &packet->event;
  *event = (vr_pf_event_fields){.name.ptr = "",
                                .first_category = (uint32_t)batch->categories.count,
                                .first_annotation = (uint32_t)batch->annotations.count};
  vr_pb_message field = vr_pb_open(bytes, malformed);
  if (vr_pb_take(&field, VR_PB_VARINT(9))) event->type = field.number;
  while (vr_pb_next(&field)) {
    switch (field.tag) {
    case VR_PB_VARINT(9): event->type = field.number; break;
    case VR_PB_VARINT(11):
      event->track = field.number;
      event->has_track = true;
      break;
    case VR_PB_VARINT(10): event->name = (vr_pf_string){NULL, field.number}; break;
    case VR_PB_BYTES(23): event->name = written_out(&field); break;
    case VR_PB_VARINT(3): add_category(batch, packet, (vr_pf_string){NULL, field.number}); break;
    case VR_PB_BYTES(3): add_packed_categories(batch, packet, vr_pb_inner(&field)); break;
    case VR_PB_BYTES(22): add_category(batch, packet, written_out(&field)); break;
    case VR_PB_BYTES(4):
      do
        add_annotation(batch, packet, vr_pb_inner(&field));
      while (vr_pb_take(&field, VR_PB_BYTES(4)));
      break;
    case VR_PB_VARINT(30): event->value = (double)(int64_t)field.number; break;
    case VR_PB_FIXED(44): event->value = vr_pb_double(&field); break;
    case VR_PB_BYTES(6): event->is_legacy = true; break;
    default: break;
    }
  }
}

void vr_pf_decode_packet(vr_pf_batch *batch, vr_pf_packet *packet, vr_pb_message *compressed) {
  bool malformed = false;
  vr_text event = {0};
  packet->sequence = packet->clock = packet->flags = 0;
  packet->follows_loss = packet->is_first = packet->has_rare_fields = false;
  vr_pb_message field = vr_pb_open(packet->bytes, &malformed);
  // Perfetto's SDK writes the timestamp first.
  packet->has_timestamp = vr_pb_take(&field, VR_PB_VARINT(8));
  packet->timestamp = field.number;
  while (vr_pb_next(&field)) {
    switch (field.tag) {
    case VR_PB_VARINT(8):
      packet->timestamp = field.number;
      packet->has_timestamp = true;
      break;
    case VR_PB_VARINT(10): packet->sequence = field.number; break;
    case VR_PB_VARINT(13): packet->flags |= (uint8_t)field.number; break;
    case VR_PB_VARINT(41): packet->flags |= field.number ? VR_PF_CLEARS_STATE : 0U; break;
    case VR_PB_VARINT(42): packet->follows_loss = field.number != 0; break;
    case VR_PB_VARINT(58): packet->clock = field.number; break;
    case VR_PB_VARINT(87): packet->is_first = field.number != 0; break;
    case VR_PB_BYTES(11): event = vr_pb_bytes(&field); break;
    case VR_PB_BYTES(50):
    case VR_PB_BYTES(133):
      *compressed = (vr_pb_message){.at = field.at, .tag = field.tag, .number = field.number};
      packet->kind = VR_PF_COMPRESSED;
      break;
    default: packet->has_rare_fields |= (field.tag & 7U) == VR_PB_BYTES(0); break;
    }
  }
  packet->has_event = event.ptr != NULL;
  if (packet->has_event) decode_event(batch, packet, event, &malformed);
  if (malformed) packet->kind = VR_PF_MALFORMED;
}
