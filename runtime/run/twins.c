// Compares the files that have one name but for a compressor's ending.
#include "runtime/run/twins.h"

#include "runtime/input/file_names.h"
#include "runtime/input/stream.h"

// A file that cannot be read is like no other, so its reader reports the damage.
static bool have_same_bytes(const vr_input *a, const vr_input *b) {
  enum { PIECE = 64 << 10 };
  vr_error ignored;
  vr_stream *left = vr_stream_open(a, VR_STREAM_BYTES, &ignored);
  vr_stream *right = vr_stream_open(b, VR_STREAM_BYTES, &ignored);
  char *pieces = vr_alloc(2, PIECE);
  bool same = left && right;
  for (size_t got = PIECE, also = 0; same && got == PIECE;)
    same = vr_stream_read(left, pieces, PIECE, &got, &ignored) &&
           vr_stream_read(right, pieces + PIECE, PIECE, &also, &ignored) && got == also &&
           memcmp(pieces, pieces + PIECE, got) == 0;
  free(pieces);
  if (left) vr_stream_close(left);
  if (right) vr_stream_close(right);
  return same;
}

static vr_text unpacked_path(const vr_input *input) {
  vr_text name = vr_inner_name(input->relative);
  return (vr_text){input->relative, (size_t)(name.ptr - input->relative) + name.len};
}

// The inputs are in order, so a twin is among the earlier neighbours whose paths begin alike.
static const vr_input *find_twin(const vr_run *run, size_t index) {
  const vr_input *input = &run->inputs.items[index];
  vr_text path = unpacked_path(input);
  while (index-- > 0 && strncmp(run->inputs.items[index].relative, path.ptr, path.len) == 0) {
    const vr_input *other = &run->inputs.items[index];
    if (other->reader == input->reader && other->is_log == input->is_log &&
        vr_text_equal(unpacked_path(other), path) && have_same_bytes(other, input))
      return other;
  }
  return NULL;
}

void vr_set_twins_aside(vr_run *run) {
  for (size_t i = 0; i < run->inputs.count; i++) {
    vr_input *input = &run->inputs.items[i];
    const vr_input *twin = input->reader || input->is_log ? find_twin(run, i) : NULL;
    if (!twin) continue;
    input->reader = NULL;
    input->is_log = false;
    input->unknown =
        vr_text_format(&run->arena, "it is a copy of %s, which is read in its place", twin->relative).ptr;
  }
}
