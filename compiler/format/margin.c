// Aligns the comments that stand beside code.
#include "compiler/format/margin.h"

#include "compiler/format/layout.h"

typedef struct {
  size_t start, indent, width;
} code_line;

static code_line line_of(vr_text code, const vr_margin_note *note) {
  code_line line = {.start = note->offset};
  while (line.start && code.ptr[line.start - 1] != '\n')
    line.start--;
  while (code.ptr[line.start + line.indent] == ' ')
    line.indent++;
  line.width = vr_layout_width(vr_text_slice(code, line.start, note->offset));
  return line;
}

// Finds the notes that share a column with the first: those on the next lines, at the same indent, for as
// long as all of them fit. Returns the index after them.
static size_t find_run(const vr_margin *margin, size_t first, vr_text code, size_t *column) {
  code_line top = line_of(code, &margin->items[first]);
  size_t longest = vr_layout_width(margin->items[first].text), next = first + 1;
  for (*column = top.width; next < margin->count; next++) {
    const vr_margin_note *note = &margin->items[next];
    code_line line = line_of(code, note);
    size_t length = vr_layout_width(note->text), widest = line.width > *column ? line.width : *column;
    if (length > longest) longest = length;
    bool is_neighbour = line.start == note[-1].offset + 1 && line.indent == top.indent;
    if (!is_neighbour || widest + 1 + longest > VR_LINE_WIDTH) break;
    *column = widest;
  }
  return next;
}

void vr_margin_merge(const vr_margin *margin, vr_text code, vr_buffer *out) {
  size_t written = 0, run_end = 0, column = 0;
  for (size_t i = 0; i < margin->count; i++) {
    const vr_margin_note *note = &margin->items[i];
    if (i == run_end) run_end = find_run(margin, i, code, &column);
    vr_buffer_add(out, vr_text_slice(code, written, note->offset));
    vr_buffer_printf(out, "%*s%.*s", (int)(column + 1 - line_of(code, note).width), "", VR_SHOW(note->text));
    written = note->offset;
  }
  vr_buffer_add(out, vr_text_slice(code, written, code.len));
}
