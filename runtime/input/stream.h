// Reads an input once from start to end, decompressed, and converted as far as the mode says.
#ifndef VR_INPUT_STREAM_H
#define VR_INPUT_STREAM_H

#include "runtime/input/input.h"

typedef struct vr_stream vr_stream;

typedef enum {
  VR_STREAM_BYTES,
  VR_STREAM_TEXT,    // also without a byte-order mark, and with UTF-16 and UTF-32 turned into UTF-8
  VR_STREAM_CONSOLE, // also valid UTF-8, with LF for CRLF, and without colour codes
} vr_stream_mode;

// A machine that crashes can leave zeroes in place of a file's end. Fewer than this many may have been
// printed by the program itself.
enum { VR_ZEROES_OF_A_CRASH = 8 };

vr_stream *vr_stream_open(const vr_input *input, vr_stream_mode mode, vr_error *error);
// The bytes of a file that is not compressed, from an offset on.
vr_stream *vr_stream_open_at(const vr_input *input, uint64_t offset, vr_error *error);
// Fills the buffer; `*got` is less than `size` only at the end. Compressed data that is cut short is an
// error, and so is a saved console that ends in zeroes.
bool vr_stream_read(vr_stream *stream, void *buffer, size_t size, size_t *got, vr_error *error);
// Puts text back, so that it is read again next. The mode must be VR_STREAM_TEXT.
void vr_stream_unread(vr_stream *stream, vr_text text);
// Says whether all of the file's threads now take turns to read the stream, so that none is spare to
// decompress it ahead of them.
void vr_stream_set_shared(vr_stream *stream, bool is_shared);
bool vr_stream_is_compressed(const vr_stream *stream);
void vr_stream_close(vr_stream *stream);

#endif
