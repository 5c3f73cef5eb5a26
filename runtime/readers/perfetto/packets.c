// Splits a block of a Perfetto file into packets, and unpacks the compressed ones.
#include "runtime/readers/perfetto/decode.h"

#include <zlib.h>
#include <zstd.h>

enum {
  PACKET = VR_PB_BYTES(1),
  DEFLATED = VR_PB_BYTES(50),
  ZSTD_PACKED = VR_PB_BYTES(133),
  PIECE_SIZE = 32 << 10,
  LONGEST_PACKET = 256 << 20, // the SDK's own limit
};

// A batch ends once it has this much. A few compressed bytes can hold millions of packets.
enum { BATCH_PACKETS = 16 << 10, BATCH_FIELDS = 32 << 10, BATCH_UNPACKED = 2 << 20 };

typedef VR_ARRAY(char) byte_array;

// A newline is also the tag of a packet, so text that begins with an empty line can parse as one. Real traces
// have control bytes, which text lacks.
static bool has_binary_byte(vr_text bytes) {
  for (size_t i = 0; i < bytes.len; i++)
    if ((uint8_t)bytes.ptr[i] < '\a') return true;
  return false;
}

// Other protocol buffers begin with field 1 too, so a packet must show a field that is Perfetto's.
bool vr_pf_looks_like_trace(vr_text head) {
  enum { MAX_PACKETS = 16, SEQUENCE = VR_PB_VARINT(10), EVENT = VR_PB_BYTES(11), TRACK = VR_PB_BYTES(60) };
  bool malformed = false;
  vr_pb_message file = vr_pb_open(head, &malformed);
  for (int i = 0; i < MAX_PACKETS && !malformed && file.at < file.end && *file.at++ == PACKET; i++) {
    uint64_t length = 0;
    if (!vr_pb_varint(&file, &length)) return false;
    bool is_truncated = length > (size_t)(file.end - file.at);
    vr_pb_message packet = file;
    if (!is_truncated) packet.end = file.at + length;
    bool has_perfetto_field = false;
    while (vr_pb_next(&packet))
      has_perfetto_field |= packet.tag == SEQUENCE || packet.tag == EVENT || packet.tag == TRACK;
    bool is_packed = packet.tag == DEFLATED || packet.tag == ZSTD_PACKED;
    if ((has_perfetto_field || is_packed) && (is_truncated || !malformed)) return has_binary_byte(head);
    file.at = packet.end;
  }
  return false;
}

static bool reserve_piece(byte_array *out) {
  VR_RESERVE(*out, out->count + PIECE_SIZE);
  return out->count <= LONGEST_PACKET;
}

static bool unpack_deflated(vr_text packed, byte_array *out) {
  z_stream state = {.next_in = (Bytef *)packed.ptr, .avail_in = (uInt)packed.len};
  int status = inflateInit(&state);
  while (status == Z_OK && reserve_piece(out)) {
    state.next_out = (Bytef *)out->items + out->count;
    state.avail_out = PIECE_SIZE;
    status = inflate(&state, Z_NO_FLUSH);
    out->count += PIECE_SIZE - state.avail_out;
  }
  inflateEnd(&state);
  return status == Z_STREAM_END && state.avail_in == 0;
}

static bool unpack_zstd(vr_text packed, byte_array *out) {
  ZSTD_DStream *state = ZSTD_createDStream();
  if (!state) vr_out_of_memory();
  ZSTD_inBuffer in = {packed.ptr, packed.len, 0};
  bool is_done = false;
  while (!is_done && reserve_piece(out)) {
    ZSTD_outBuffer piece = {out->items + out->count, PIECE_SIZE, 0};
    size_t status = ZSTD_decompressStream(state, &piece, &in);
    out->count += piece.pos;
    is_done = status == 0 && in.pos == in.size;
    if (ZSTD_isError(status) || (in.pos == in.size && piece.pos < piece.size)) break;
  }
  ZSTD_freeDStream(state);
  return is_done;
}

// Moves past one packet of a file, or one NUL, unless it is damaged or goes on beyond the end.
__attribute__((always_inline)) static inline vr_pf_packet_kind skip_packet(vr_pb_message *file) {
  uint8_t tag = *file->at++;
  file->number = 0;
  // Omnitrace leaves one NUL between two packets. More of them are data that was never written.
  if (tag != PACKET)
    return tag == 0 && (file->at == file->end || *file->at == PACKET) ? VR_PF_PADDING : VR_PF_BAD_TAG;
  if (!vr_pb_length(file))
    return file->end - file->at >= VR_PB_LONGEST_VARINT ? VR_PF_BAD_LENGTH : VR_PF_CUT_SHORT;
  if (file->number > LONGEST_PACKET) return VR_PF_BAD_LENGTH;
  if (file->number > (size_t)(file->end - file->at)) return VR_PF_CUT_SHORT;
  file->at += file->number;
  return VR_PF_ORDINARY;
}

size_t vr_pf_whole_packets(vr_text bytes) {
  vr_pb_message file = vr_pb_open(bytes, NULL);
  const uint8_t *start = file.at;
  // The last byte is left out, because if it is a NUL, only the next one shows whether that is damage.
  for (; file.end - file.at > 1; start = file.at) {
    vr_pf_packet_kind kind = skip_packet(&file);
    if (kind == VR_PF_CUT_SHORT) break;
    if (kind >= VR_PF_MALFORMED) return SIZE_MAX;
  }
  return (size_t)((const char *)start - bytes.ptr);
}

static void unpack(vr_pf_decoder *decoder, vr_pf_packet *packet, const vr_pb_message *field) {
  byte_array out = {0};
  if ((field->tag == DEFLATED ? unpack_deflated : unpack_zstd)(vr_pb_bytes(field), &out))
    decoder->inner = (vr_text){out.items, out.count};
  else
    packet->kind = VR_PF_BAD_COMPRESSION;
  packet->size = (uint32_t)out.count;
  VR_PUSH(decoder->unpacked, out.items);
}

static void decode_outer(vr_pf_decoder *decoder, vr_pf_packet *packet) {
  vr_text rest = {decoder->block.ptr + decoder->used, decoder->block.len - decoder->used};
  vr_pb_message file = vr_pb_open(rest, NULL);
  packet->kind = skip_packet(&file);
  packet->offset = decoder->offset = (uint32_t)decoder->used;
  packet->size = (uint32_t)((const char *)file.at - rest.ptr);
  decoder->used += packet->size;
  if (packet->kind != VR_PF_ORDINARY) return;
  vr_pb_message compressed;
  packet->bytes = vr_pb_bytes(&file);
  vr_pf_decode_packet(&decoder->batch, packet, &compressed);
  if (packet->kind == VR_PF_COMPRESSED) unpack(decoder, packet, &compressed);
}

// A compressed packet holds nothing but packets, and none of them is compressed again.
static void decode_inner(vr_pf_decoder *decoder, vr_pf_packet *packet) {
  bool malformed = false;
  vr_pb_message packets = vr_pb_open(decoder->inner, &malformed);
  packet->kind = vr_pb_next(&packets) && packets.tag == PACKET ? VR_PF_ORDINARY : VR_PF_MALFORMED;
  packet->offset = decoder->offset;
  packet->size = (uint32_t)((const char *)packets.at - decoder->inner.ptr);
  decoder->inner = vr_text_slice(decoder->inner, packet->size, decoder->inner.len);
  if (packet->kind != VR_PF_ORDINARY) return;
  vr_pb_message compressed;
  packet->bytes = vr_pb_bytes(&packets);
  vr_pf_decode_packet(&decoder->batch, packet, &compressed);
  if (packet->kind == VR_PF_COMPRESSED) packet->kind = VR_PF_MALFORMED;
}

// Frees what was unpacked for the last batch, except for a packet that is still being decoded.
static void free_unpacked(vr_pf_decoder *decoder) {
  char *in_use = decoder->inner.len ? decoder->unpacked.items[--decoder->unpacked.count] : NULL;
  while (decoder->unpacked.count)
    free(decoder->unpacked.items[--decoder->unpacked.count]);
  if (in_use) VR_PUSH(decoder->unpacked, in_use);
}

void vr_pf_next_batch(vr_pf_decoder *decoder) {
  vr_pf_batch *batch = &decoder->batch;
  batch->packets.count = batch->categories.count = batch->annotations.count = 0;
  free_unpacked(decoder);
  size_t unpacked = 0;
  while (batch->packets.count < BATCH_PACKETS &&
         batch->categories.count + batch->annotations.count < BATCH_FIELDS) {
    if (!decoder->inner.len && (decoder->used == decoder->block.len || unpacked >= BATCH_UNPACKED)) return;
    VR_RESERVE(batch->packets, batch->packets.count + 1);
    vr_pf_packet *packet = &batch->packets.items[batch->packets.count++];
    if (decoder->inner.len)
      decode_inner(decoder, packet);
    else
      decode_outer(decoder, packet);
    if (packet->kind == VR_PF_COMPRESSED) unpacked += packet->size + PIECE_SIZE;
    if (packet->kind < VR_PF_MALFORMED) continue;
    // Nothing after damage is read.
    decoder->inner.len = 0;
    decoder->used = decoder->block.len;
  }
}

void vr_pf_start_block(vr_pf_decoder *decoder, vr_text block) {
  decoder->block = block;
  decoder->used = decoder->inner.len = 0;
  vr_pf_next_batch(decoder);
}

void vr_pf_decoder_free(vr_pf_decoder *decoder) {
  decoder->inner.len = 0;
  free_unpacked(decoder);
  free((void *)decoder->unpacked.items);
  free(decoder->batch.packets.items);
  free(decoder->batch.categories.items);
  free(decoder->batch.annotations.items);
}
