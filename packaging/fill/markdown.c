// Turns pages of the manual into man macros. It knows only the Markdown that docs/ uses. Tables become tagged
// lists, since theirs are too wide for a terminal.
#include "packaging/fill/fill.h"
#include "runtime/reports/layout.h"

#include <ctype.h>

enum { MOST_COLUMNS = 16 };

typedef struct {
  vr_text cells[MOST_COLUMNS];
  size_t count;
} table_row;

static vr_text after(vr_text text, size_t count) {
  return vr_text_slice(text, count, text.len);
}

// Takes the span between two `mark`s off the start of `rest`, if there is one.
static bool take_span(vr_text *rest, const char *open, const char *close, vr_text *inside) {
  if (!vr_text_starts(*rest, open)) return false;
  vr_text body = after(*rest, strlen(open));
  size_t end = vr_text_find(body, vr_text_from(close));
  if (end == SIZE_MAX) return false;
  *inside = vr_text_slice(body, 0, end);
  *rest = after(body, end + strlen(close));
  return true;
}

static void write_code(vr_buffer *out, vr_text code) {
  vr_buffer_puts(out, "\\fB");
  for (; code.len; code = after(code, 1))
    if (!vr_text_starts(code, "\\|")) vr_roff_text(out, vr_text_slice(code, 0, 1));
  vr_buffer_puts(out, "\\fR");
}

static void write_spans(vr_buffer *out, vr_text rest) {
  while (rest.len) {
    vr_text inside;
    if (take_span(&rest, "`` ", " ``", &inside) || take_span(&rest, "`", "`", &inside)) {
      write_code(out, inside);
    } else if (take_span(&rest, "**", "**", &inside) || take_span(&rest, "*", "*", &inside)) {
      vr_buffer_puts(out, "\\fI");
      write_spans(out, inside);
      vr_buffer_puts(out, "\\fR");
    } else if (vr_text_starts(rest, "[") && vr_text_contains(rest, "](")) {
      rest = after(rest, 1);
    } else if (!take_span(&rest, "](", ")", &inside)) {
      vr_roff_text(out, vr_text_slice(rest, 0, 1));
      rest = after(rest, 1);
    }
  }
}

static void write_line(vr_buffer *out, const char *before, vr_text line) {
  vr_buffer_puts(out, before);
  write_spans(out, line);
  vr_buffer_putc(out, '\n');
}

static table_row split_row(vr_text line) {
  table_row row = {0};
  for (size_t start = 1, i = 1; i < line.len && row.count < MOST_COLUMNS; i++) {
    if (line.ptr[i] != '|' || line.ptr[i - 1] == '\\') continue;
    row.cells[row.count++] = vr_text_trim(vr_text_slice(line, start, i));
    start = i + 1;
  }
  return row;
}

// Two columns are named once, above the list. More are named in each entry.
static void write_table(vr_buffer *out, vr_text first_line, vr_text *rest) {
  table_row head = split_row(first_line);
  vr_take_line(rest);
  if (head.count == 2) {
    write_line(out, ".PP\n", head.cells[0]);
    write_line(out, "\\(em ", head.cells[1]);
  }
  while (vr_text_starts(*rest, "|")) {
    table_row row = split_row(vr_take_line(rest));
    write_line(out, ".TP\n\\&", row.cells[0]);
    for (size_t column = 1; column < row.count; column++) {
      if (row.cells[column].len == 0) continue;
      if (head.count > 2) write_spans(out, head.cells[column]);
      write_line(out, head.count > 2 ? ": " : "", row.cells[column]);
      vr_buffer_puts(out, ".br\n");
    }
  }
}

static void write_example(vr_buffer *out, vr_text fence, vr_text *rest) {
  vr_text title = after(fence, strcspn(fence.ptr, "\"\n"));
  vr_buffer_puts(out, ".PP\n");
  if (take_span(&title, "\"", "\"", &fence)) {
    write_code(out, fence);
    vr_buffer_puts(out, ":\n");
  }
  vr_buffer_puts(out, ".RS 4\n.EX\n");
  for (vr_text line; rest->len && !vr_text_starts(line = vr_take_line(rest), "```");) {
    // This mark is for the tests that run the examples.
    if (vr_text_ends(line, " (glob)")) line.len -= strlen(" (glob)");
    vr_roff_text(out, line);
    vr_buffer_putc(out, '\n');
  }
  vr_buffer_puts(out, ".EE\n.RE\n");
}

static void write_title(vr_buffer *out, vr_text title) {
  vr_buffer_puts(out, ".SH ");
  for (size_t i = 0; i < title.len; i++) {
    char letter = (char)toupper((unsigned char)title.ptr[i]);
    if (letter != '`') vr_roff_text(out, (vr_text){&letter, 1});
  }
  vr_buffer_putc(out, '\n');
}

void vr_fill_man_markdown(vr_buffer *out, const vr_fill_subject *subject) {
  const char *gap = "";
  for (vr_text rest = subject->markdown; rest.len;) {
    vr_text line = vr_text_trim(vr_take_line(&rest));
    if (vr_text_starts(line, "# "))
      write_title(out, after(line, 2));
    else if (vr_text_starts(line, "##"))
      write_line(out, ".SS ", after(line, strspn(line.ptr, "# ")));
    else if (vr_text_starts(line, "```"))
      write_example(out, line, &rest);
    else if (vr_text_starts(line, "|"))
      write_table(out, line, &rest);
    else if (vr_text_starts(line, "- "))
      write_line(out, ".IP \\(bu 2\n", after(line, 2));
    else if (line.len)
      write_line(out, gap, line);
    gap = line.len ? "" : ".PP\n";
  }
}
