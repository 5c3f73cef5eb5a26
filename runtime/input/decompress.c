// Adapts ISA-L and zstd to vr_decompressor. ISA-L inflates gzip about four times as fast as zlib does.
#include "runtime/input/decompress.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

static void advance(vr_flow *flow, size_t in_left, size_t out_left) {
  flow->in += flow->in_size - in_left;
  flow->in_size = in_left;
  flow->out += flow->out_size - out_left;
  flow->out_size = out_left;
}

static vr_inflate_step damaged(vr_flow *flow, const char *damage) {
  flow->damage = damage;
  return VR_STEP_DAMAGED;
}

static bool gzip_begins(vr_text bytes) {
  return vr_text_starts(bytes, "\x1f\x8b");
}

// The header is read separately, because isal_inflate() forgets its flags when it is split between two
// inputs.
typedef struct {
  struct inflate_state inflate;
  struct isal_gzip_header header;
  bool in_body;
} igzip;

static void igzip_begin_member(igzip *gzip) {
  isal_inflate_init(&gzip->inflate);
  gzip->inflate.crc_flag = ISAL_GZIP_NO_HDR_VER;
  isal_gzip_header_init(&gzip->header);
  gzip->in_body = false;
}

static void *igzip_open(void) {
  igzip *gzip = vr_alloc(1, sizeof *gzip);
  igzip_begin_member(gzip);
  return gzip;
}

static vr_inflate_step igzip_step(void *state, vr_flow *flow) {
  igzip *gzip = state;
  struct inflate_state *isal = &gzip->inflate;
  isal->next_in = flow->in;
  isal->avail_in = (uint32_t)flow->in_size;
  isal->next_out = flow->out;
  isal->avail_out = (uint32_t)flow->out_size;
  int result = gzip->in_body ? ISAL_DECOMP_OK : isal_read_gzip_header(isal, &gzip->header);
  if (result == ISAL_DECOMP_OK) {
    gzip->in_body = true;
    result = isal_inflate(isal);
  }
  bool is_damaged = result != ISAL_DECOMP_OK && result != ISAL_END_INPUT;
  // After some errors, ISA-L's count of the input that is left has wrapped round.
  advance(flow, is_damaged ? 0 : isal->avail_in, isal->avail_out);
  if (is_damaged)
    return damaged(flow, result == ISAL_INCORRECT_CHECKSUM ? "its checksum does not match"
                                                           : "it cannot be decoded");
  if (isal->block_state != ISAL_BLOCK_FINISH) return VR_STEP_MORE;
  igzip_begin_member(gzip);
  return VR_STEP_END;
}

// pzstd begins its files with a skippable frame.
static bool zstd_begins(vr_text bytes) {
  if (bytes.len < 4) return false;
  bool skippable = ((uint8_t)bytes.ptr[0] & 0xf0U) == 0x50 && memcmp(bytes.ptr + 1, "\x2a\x4d\x18", 3) == 0;
  return skippable || vr_text_starts(bytes, "\x28\xb5\x2f\xfd");
}

static void *zstd_open(void) {
  ZSTD_DCtx *context = ZSTD_createDCtx();
  if (!context) vr_out_of_memory();
  return context;
}

static vr_inflate_step zstd_step(void *state, vr_flow *flow) {
  ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
  ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
  size_t result = ZSTD_decompressStream(state, &out, &in);
  advance(flow, in.size - in.pos, out.size - out.pos);
  if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) return VR_STEP_WIDE_WINDOW;
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) vr_out_of_memory();
  if (ZSTD_isError(result)) return damaged(flow, ZSTD_getErrorName(result));
  return result == 0 ? VR_STEP_END : VR_STEP_MORE;
}

static void zstd_close(void *state) {
  ZSTD_freeDCtx(state);
}

static bool xz_begins(vr_text bytes) {
  return vr_text_starts(bytes, "\3757zX");
}

static bool bzip2_begins(vr_text bytes) {
  return bytes.len > 3 && vr_text_starts(bytes, "BZh") && vr_is_digit(bytes.ptr[3]);
}

const vr_decompressor *vr_decompressor_for(vr_text start) {
  static const vr_decompressor all[] = {{"gzip", gzip_begins, igzip_open, igzip_step, free},
                                        {"zstd", zstd_begins, zstd_open, zstd_step, zstd_close},
                                        {.name = "xz", .begins = xz_begins},
                                        {.name = "bzip2", .begins = bzip2_begins}};
  for (size_t i = 0; i < VR_COUNT(all); i++)
    if (all[i].begins(start)) return &all[i];
  return NULL;
}
