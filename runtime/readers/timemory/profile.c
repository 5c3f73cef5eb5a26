// What timemory's text and JSON share: the marks before a label.
#include "runtime/readers/timemory/profile.h"

void vr_tm_free(vr_tm_profile *profile) {
  for (size_t i = 0; i < profile->tables.count; i++)
    free(profile->tables.items[i].rows.items);
  free(profile->tables.items);
  vr_arena_free(&profile->arena);
}

// Takes an index such as `|07` from the start of the text, or gives -1.
static int64_t take_index(vr_text *text) {
  enum { MOST_DIGITS = 18 };
  if (!vr_text_starts(*text, "|")) return -1;
  int64_t index = 0;
  size_t at = 1;
  for (; at < text->len && at <= MOST_DIGITS && vr_is_digit(text->ptr[at]); at++)
    index = index * 10 + (text->ptr[at] - '0');
  if (at == 1) return -1;
  *text = vr_text_slice(*text, at, text->len);
  return index;
}

bool vr_tm_read_label(vr_text text, vr_arena *arena, vr_tm_row *row) {
  vr_text rest = vr_text_trim(text);
  int64_t first = take_index(&rest);
  int64_t second = take_index(&rest);
  if (!vr_text_starts(rest, ">>>")) {
    row->label = vr_text_copy(arena, vr_text_trim(text));
    return false;
  }
  if (second >= 0) row->rank = first;
  if (first >= 0) row->thread = vr_int(second >= 0 ? second : first);
  rest = vr_text_slice(rest, strlen(">>>"), rest.len);
  vr_text label = vr_text_trim(rest);
  bool is_nested = vr_text_starts(label, "|_");
  if (vr_is_absent(row->depth)) row->depth = vr_int(is_nested ? (int64_t)(rest.len - label.len) / 2 + 1 : 0);
  row->label = vr_text_copy(arena, vr_text_slice(label, is_nested ? 2 : 0, label.len));
  return true;
}
