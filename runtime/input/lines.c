// Splits a stream into lines, in a buffer that grows only for a line that does not fit.
#include "runtime/input/lines.h"

#include <inttypes.h>

enum { PIECE_SIZE = 64 << 10 };

struct vr_lines {
  vr_stream *stream;
  const char *shown;
  VR_ARRAY(char) bytes;
  size_t start;     // of the next line
  uint64_t dropped; // how many bytes came before the first in the buffer
  int64_t number;
  bool ended, failed;
};

static vr_lines *lines_of(vr_stream *stream, const vr_input *input) {
  if (!stream) return NULL;
  vr_lines *lines = vr_alloc(1, sizeof *lines);
  lines->stream = stream;
  lines->shown = input->shown;
  VR_RESERVE(lines->bytes, PIECE_SIZE);
  return lines;
}

vr_lines *vr_lines_open(const vr_input *input, vr_stream_mode mode, vr_error *error) {
  return lines_of(vr_stream_open(input, mode, error), input);
}

vr_lines *vr_lines_open_at(const vr_input *input, uint64_t offset, vr_error *error) {
  return lines_of(vr_stream_open_at(input, offset, error), input);
}

static bool read_more(vr_lines *lines, vr_error *error) {
  size_t kept = lines->bytes.count - lines->start;
  if (lines->start > 0) memmove(lines->bytes.items, lines->bytes.items + lines->start, kept);
  lines->dropped += lines->start;
  lines->start = 0;
  VR_RESERVE(lines->bytes, kept + PIECE_SIZE);
  size_t got = 0;
  lines->failed = !vr_stream_read(lines->stream, lines->bytes.items + kept, PIECE_SIZE, &got, error);
  lines->bytes.count = kept + got;
  lines->ended = got < PIECE_SIZE;
  return !lines->failed;
}

bool vr_lines_next(vr_lines *lines, vr_line *line, vr_error *error) {
  if (lines->failed) return false;
  vr_text text = {0};
  const char *newline = NULL;
  for (;;) {
    size_t searched = text.len;
    text = (vr_text){lines->bytes.items + lines->start, lines->bytes.count - lines->start};
    newline = memchr(text.ptr + searched, '\n', text.len - searched);
    if (newline) text.len = (size_t)(newline - text.ptr);
    if (newline || lines->ended || text.len > VR_LONGEST_LINE) break;
    if (!read_more(lines, error)) return false;
  }
  if (!newline && text.len == 0) return false;
  lines->number++;
  lines->failed = text.len > VR_LONGEST_LINE;
  if (lines->failed)
    return VR_FAIL(error, "%s: line %" PRId64 ": the line is longer than the limit of %d MiB", lines->shown,
                   lines->number, VR_LONGEST_LINE >> 20);
  lines->start += text.len + (newline != NULL);
  if (newline && text.len > 0 && newline[-1] == '\r') text.len--;
  *line = (vr_line){text, lines->number, newline != NULL};
  return true;
}

uint64_t vr_lines_offset(const vr_lines *lines) {
  return lines->dropped + lines->start;
}

bool vr_lines_failed(const vr_lines *lines) {
  return lines->failed;
}

void vr_lines_close(vr_lines *lines) {
  if (!lines) return;
  vr_stream_close(lines->stream);
  free(lines->bytes.items);
  free(lines);
}
