// Adapts zlib, ISA-L and zstd to vr_decompressor.
#include "runtime/input/decompress.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>
#ifdef VR_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

static void advance(vr_flow *flow, size_t in_left, size_t out_left) {
  flow->in += flow->in_size - in_left;
  flow->in_size = in_left;
  flow->out += flow->out_size - out_left;
  flow->out_size = out_left;
}

static vr_inflate_step flawed(vr_flow *flow, const char *flaw) {
  flow->flaw = flaw;
  return VR_STEP_FLAW;
}

// Both libraries give the same words, so that a report does not depend on the build.
static vr_inflate_step gzip_flawed(vr_flow *flow, bool in_checksum) {
  return flawed(flow, in_checksum ? "its checksum does not match" : "it cannot be decoded");
}

static bool gzip_begins(vr_text bytes) {
  return vr_text_starts(bytes, "\x1f\x8b");
}

static void *zlib_open(void) {
  enum { GZIP_WRAPPER = 16 };
  z_stream *zlib = vr_alloc(1, sizeof *zlib);
  if (inflateInit2(zlib, MAX_WBITS + GZIP_WRAPPER) != Z_OK) vr_out_of_memory();
  return zlib;
}

static vr_inflate_step zlib_step(void *state, vr_flow *flow) {
  z_stream *zlib = state;
  zlib->next_in = flow->in;
  zlib->avail_in = (uInt)flow->in_size;
  zlib->next_out = flow->out;
  zlib->avail_out = (uInt)flow->out_size;
  int result = inflate(zlib, Z_NO_FLUSH);
  advance(flow, zlib->avail_in, zlib->avail_out);
  if (result == Z_MEM_ERROR) vr_out_of_memory();
  if (result == Z_OK || result == Z_BUF_ERROR) return VR_STEP_MORE;
  if (result != Z_STREAM_END) return gzip_flawed(flow, zlib->msg && strstr(zlib->msg, " check"));
  inflateReset(zlib);
  return VR_STEP_END;
}

static void zlib_close(void *state) {
  inflateEnd(state);
  free(state);
}

const vr_decompressor vr_zlib_decompressor = {"gzip", gzip_begins, zlib_open, zlib_step, zlib_close};

#ifdef VR_HAVE_ISAL
// The header is read apart, because isal_inflate() forgets its flags when it is split between two inputs.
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
  advance(flow, isal->avail_in, isal->avail_out);
  if (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)
    return gzip_flawed(flow, result == ISAL_INCORRECT_CHECKSUM);
  if (isal->block_state != ISAL_BLOCK_FINISH) return VR_STEP_MORE;
  igzip_begin_member(gzip);
  return VR_STEP_END;
}

const vr_decompressor *vr_gzip_decompressor(void) {
  static const vr_decompressor isal = {"gzip", gzip_begins, igzip_open, igzip_step, free};
  return &isal;
}
#else
const vr_decompressor *vr_gzip_decompressor(void) {
  return &vr_zlib_decompressor;
}
#endif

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
  if (ZSTD_isError(result)) return flawed(flow, ZSTD_getErrorName(result));
  return result == 0 ? VR_STEP_END : VR_STEP_MORE;
}

static void zstd_close(void *state) {
  ZSTD_freeDCtx(state);
}

const vr_decompressor vr_zstd_decompressor = {"zstd", zstd_begins, zstd_open, zstd_step, zstd_close};
