// The part of the Perfetto reader that needs nothing from earlier packets. Bytes go in, and batches of
// decoded packets come out, in which interned strings are still ids and timestamps are still as they were
// written. Damage is only recorded here. It is reported when the packet's turn comes, so the first in the
// file wins.
#ifndef VR_READERS_PERFETTO_DECODE_H
#define VR_READERS_PERFETTO_DECODE_H

#include "model/value.h"
#include "runtime/syntax/protobuf/wire.h"

// The annotation keys that this reader knows. Those before VR_PF_KEY_COUNT fill fields of the model.
typedef enum {
  VR_PF_BEGIN_NS,
  VR_PF_END_NS,
  VR_PF_TID,
  VR_PF_CORRELATION,
  VR_PF_STREAM,
  VR_PF_QUEUE,
  VR_PF_DISPATCH,
  VR_PF_NODE,
  VR_PF_AGENT_TYPE,
  VR_PF_SOURCE,
  VR_PF_DESTINATION,
  VR_PF_COPIED,
  VR_PF_LDS,
  VR_PF_SCRATCH,
  VR_PF_VGPRS,
  VR_PF_ACCUM_VGPRS,
  VR_PF_WORKGROUP,                  // x, y and z
  VR_PF_GRID = VR_PF_WORKGROUP + 3, // likewise
  VR_PF_RETVAL = VR_PF_GRID + 3,    // its value is among the args
  VR_PF_KEY_COUNT,
  VR_PF_PLAIN,       // any other key, which is only an entry of `args`
  VR_PF_HIDDEN,      // dropped, because it may hold the environment
  VR_PF_BOOKKEEPING, // an arg that rocprofv3 gives every call
} vr_pf_key;

enum { VR_PF_CLEARS_STATE = 1, VR_PF_NEEDS_STATE = 2 };

// The most categories and annotations that one event may have. Each takes more memory here than in the file.
enum { VR_PF_MAX_EVENT_FIELDS = 1 << 20 };

// A string that is either written out or interned.
typedef struct {
  const char *ptr; // NULL if it is interned
  uint64_t number; // its length, or its iid
} vr_pf_string;

typedef struct {
  vr_pf_string key;
  vr_value value;   // with `has_interned_value`, the iid
  vr_text members;  // the whole message if it is a dictionary or an array, and otherwise empty
  vr_pf_key key_id; // unless the key is interned
  bool is_pointer, has_interned_value;
} vr_pf_annotation;

// The fields of one TrackEvent.
typedef struct {
  uint64_t type, track;
  double value;
  vr_pf_string name;
  uint32_t first_category, category_count, first_annotation, annotation_count; // in the batch's arrays
  bool has_track, is_legacy;
} vr_pf_event_fields;

typedef enum {
  VR_PF_ORDINARY,
  VR_PF_PADDING,    // no packet, but a NUL between two
  VR_PF_COMPRESSED, // the packets that it holds follow it
  // The rest are damage.
  VR_PF_MALFORMED,
  VR_PF_BAD_TAG,
  VR_PF_BAD_LENGTH,
  VR_PF_CUT_SHORT,
  VR_PF_BAD_COMPRESSION,
  VR_PF_TOO_MANY_FIELDS,
} vr_pf_packet_kind;

// The fields of one TracePacket that most packets have.
typedef struct {
  vr_text bytes;
  uint32_t offset; // in the block, of this packet or of the compressed one that holds it
  uint32_t size;   // with its tag and length; of a compressed packet, the size of what it holds
  uint64_t sequence, clock, timestamp;
  vr_pf_packet_kind kind;
  uint8_t flags;
  bool has_timestamp, follows_loss, is_first, has_event;
  bool has_rare_fields; // such as a descriptor or interned data, which are still to be decoded from `bytes`
  vr_pf_event_fields event;
} vr_pf_packet;

// Packets that follow each other. Their texts point into the block, or into what was unpacked from it.
typedef struct {
  VR_ARRAY(vr_pf_packet) packets;
  VR_ARRAY(vr_pf_string) categories;
  VR_ARRAY(vr_pf_annotation) annotations;
} vr_pf_batch;

// Turns a block, which is a run of whole packets, into batches. Most blocks make one.
typedef struct {
  vr_pf_batch batch;
  vr_text block;
  size_t used;               // how much of the block has been decoded
  uint32_t offset;           // of the last packet of the block that was decoded
  vr_text inner;             // what is left of the last compressed packet
  VR_ARRAY(char *) unpacked; // the contents of the batch's compressed packets
} vr_pf_decoder;

// packets.c
bool vr_pf_looks_like_trace(vr_text head);
// Returns the size of the whole packets at the start of the bytes, or SIZE_MAX if damage follows them.
size_t vr_pf_whole_packets(vr_text bytes);
// Decodes the first batch of a block.
void vr_pf_start_block(vr_pf_decoder *decoder, vr_text block);
// Replaces the batch with the next one, which is empty at the end of the block.
void vr_pf_next_batch(vr_pf_decoder *decoder);
void vr_pf_decoder_free(vr_pf_decoder *decoder);

// decode.c
vr_pf_key vr_pf_key_of(vr_text key);
// Decodes `packet->bytes`. If the packet is a compressed one, `compressed` gets the field that says so.
void vr_pf_decode_packet(vr_pf_batch *batch, vr_pf_packet *packet, vr_pb_message *compressed);
void vr_pf_decode_annotation(vr_pb_message field, vr_pf_annotation *found);

#endif
