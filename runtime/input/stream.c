// Stacks a stream's layers: bytes, then text, then console. Each reads straight into the caller's buffer, and
// copies only from the first byte that it has to change.
#include "runtime/input/stream.h"

#include "runtime/input/ahead.h"
#include "runtime/input/encoding.h"

enum { PIECE_SIZE = 128 << 10 };

typedef struct {
  vr_buffer held;  // read from the layer below, and not yet converted
  vr_buffer ready; // converted
  size_t consumed; // how much of `ready` the caller has had
  bool ended;      // the layer below has no more
} layer;

struct vr_stream {
  vr_bytes bytes;
  vr_ahead *ahead; // if set, it alone reads the bytes
  vr_stream_mode mode;
  const vr_encoding *encoding;
  layer text, console;
  bool is_saved_console; // as opposed to a command's output, which has a mark for each LF and lost nothing
  bool ends_lines_with_cr;
  size_t zeroes; // at the end of what has been read
};

static size_t copy_ready(layer *self, char *buffer, size_t size) {
  size_t count = self->ready.len - self->consumed;
  if (count > size) count = size;
  if (count > 0) memcpy(buffer, self->ready.data + self->consumed, count);
  self->consumed += count;
  if (self->consumed == self->ready.len) self->consumed = self->ready.len = 0;
  return count;
}

// Takes bytes from the layer below, and shortens `fresh` to those that can stay as they are.
static bool convert(vr_stream *stream, layer *self, vr_text *fresh, vr_error *error) {
  bool is_console = self == &stream->console;
  if (!is_console && stream->encoding->unit == 1) return true;
  size_t clean = is_console && self->held.len == 0 ? vr_console_clean_prefix(*fresh) : 0;
  vr_buffer_add(&self->held, vr_text_slice(*fresh, clean, fresh->len));
  fresh->len = clean;
  vr_text held = vr_buffer_text(&self->held);
  size_t used = is_console ? vr_console_convert(held, self->ended, &self->ready)
                           : vr_convert_to_utf8(held, stream->encoding, self->ended, &self->ready);
  if (used == SIZE_MAX) return vr_cannot_convert(stream->bytes.shown, stream->encoding, error);
  self->held.len -= used;
  if (used > 0) memmove(self->held.data, held.ptr + used, self->held.len);
  return true;
}

static bool read_layer(vr_stream *stream, vr_stream_mode mode, char *buffer, size_t size, size_t *got,
                       vr_error *error) {
  if (mode == VR_STREAM_BYTES && stream->ahead) return vr_ahead_read(stream->ahead, buffer, size, got, error);
  if (mode == VR_STREAM_BYTES) return vr_bytes_read(&stream->bytes, buffer, size, got, error);
  layer *self = mode == VR_STREAM_TEXT ? &stream->text : &stream->console;
  vr_stream_mode below = mode == VR_STREAM_TEXT ? VR_STREAM_BYTES : VR_STREAM_TEXT;
  *got = copy_ready(self, buffer, size);
  while (*got < size && !self->ended) {
    size_t wanted = size - *got < PIECE_SIZE ? size - *got : PIECE_SIZE;
    vr_text fresh = {buffer + *got, 0};
    if (!read_layer(stream, below, buffer + *got, wanted, &fresh.len, error)) return false;
    self->ended = fresh.len < wanted;
    if (!convert(stream, self, &fresh, error)) return false;
    *got += fresh.len;
    *got += copy_ready(self, buffer + *got, size - *got);
  }
  if (self->ended && self->held.len > 0)
    return VR_FAIL(error, "%s: the %.6s text is cut short: it ends in half a character", stream->bytes.shown,
                   stream->encoding->name);
  return true;
}

static bool find_encoding(vr_stream *stream, vr_error *error) {
  char sample[VR_ENCODING_SAMPLE];
  vr_text start = {sample, 0};
  if (!vr_bytes_read(&stream->bytes, sample, sizeof sample, &start.len, error)) return false;
  if (!vr_refuse_unmarked_utf16(start, stream->bytes.shown, error)) return false;
  stream->encoding = vr_encoding_of(start);
  start = vr_text_slice(start, stream->encoding->mark.len, start.len);
  if (!convert(stream, &stream->text, &start, error)) return false;
  vr_buffer_add(&stream->text.ready, start);
  return true;
}

vr_stream *vr_stream_open(const vr_input *input, vr_stream_mode mode, vr_error *error) {
  vr_stream *stream = vr_alloc(1, sizeof *stream);
  stream->mode = mode;
  stream->is_saved_console = mode == VR_STREAM_CONSOLE && !input->is_output;
  stream->ends_lines_with_cr = input->ends_lines_with_cr;
  if (vr_bytes_open(&stream->bytes, input, PIECE_SIZE, error) &&
      (mode == VR_STREAM_BYTES || find_encoding(stream, error))) {
    if (input->has_spare_thread && stream->bytes.decompressor) stream->ahead = vr_ahead_start(&stream->bytes);
    return stream;
  }
  vr_stream_close(stream);
  return NULL;
}

vr_stream *vr_stream_open_at(const vr_input *input, uint64_t offset, vr_error *error) {
  vr_stream *stream = vr_stream_open(input, VR_STREAM_BYTES, error);
  if (stream && !stream->ahead) stream->bytes.offset = offset;
  return stream;
}

static bool finish_saved_console(vr_stream *stream, char *bytes, size_t count, bool is_last,
                                 vr_error *error) {
  for (size_t i = 0; stream->ends_lines_with_cr && i < count; i++)
    if (bytes[i] == '\r') bytes[i] = '\n';
  size_t zeroes = 0;
  while (zeroes < count && bytes[count - 1 - zeroes] == '\0')
    zeroes++;
  stream->zeroes = zeroes + (zeroes == count ? stream->zeroes : 0);
  return !is_last || stream->zeroes < VR_ZEROES_OF_A_CRASH ||
         VR_FAIL(error, "%s: the file is cut short: it ends in %zu zero bytes", stream->bytes.shown,
                 stream->zeroes);
}

bool vr_stream_read(vr_stream *stream, void *buffer, size_t size, size_t *got, vr_error *error) {
  return read_layer(stream, stream->mode, buffer, size, got, error) &&
         (!stream->is_saved_console || finish_saved_console(stream, buffer, *got, *got < size, error));
}

void vr_stream_unread(vr_stream *stream, vr_text text) {
  layer *self = &stream->text;
  vr_buffer ready = {0};
  vr_buffer_add(&ready, text);
  vr_buffer_add(&ready, vr_text_slice(vr_buffer_text(&self->ready), self->consumed, self->ready.len));
  vr_buffer_free(&self->ready);
  self->ready = ready;
  self->consumed = 0;
}

void vr_stream_set_shared(vr_stream *stream, bool is_shared) {
  if (stream->ahead) vr_ahead_pause(stream->ahead, is_shared);
}

bool vr_stream_is_compressed(const vr_stream *stream) {
  return stream->bytes.decompressor != NULL;
}

void vr_stream_close(vr_stream *stream) {
  if (!stream) return;
  vr_ahead_stop(stream->ahead);
  vr_bytes_close(&stream->bytes);
  vr_buffer_free(&stream->text.held);
  vr_buffer_free(&stream->text.ready);
  vr_buffer_free(&stream->console.held);
  vr_buffer_free(&stream->console.ready);
  free(stream);
}
