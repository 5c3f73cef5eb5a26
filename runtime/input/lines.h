// A file's lines, one at a time:
//
//   vr_line line;
//   while (vr_lines_next(lines, &line, error)) ...
//   if (vr_lines_failed(lines)) ...
#ifndef VR_INPUT_LINES_H
#define VR_INPUT_LINES_H

#include "runtime/input/stream.h"

// A longer line is an error.
enum { VR_LONGEST_LINE = 64 << 20 };

typedef struct vr_lines vr_lines;

typedef struct {
  vr_text text;     // without its LF or CRLF; it lasts until the next line is read
  int64_t number;   // from 1
  bool has_newline; // only the last line can lack it, which may mean that the file was cut short
} vr_line;

vr_lines *vr_lines_open(const vr_input *input, vr_stream_mode mode, vr_error *error);
// As vr_stream_open_at(). Lines and offsets are counted from there.
vr_lines *vr_lines_open_at(const vr_input *input, uint64_t offset, vr_error *error);
// False at the end of the file, and on an error.
bool vr_lines_next(vr_lines *lines, vr_line *line, vr_error *error);
// How many bytes of the stream come before the next line.
uint64_t vr_lines_offset(const vr_lines *lines);
bool vr_lines_failed(const vr_lines *lines);
void vr_lines_close(vr_lines *lines);

#endif
