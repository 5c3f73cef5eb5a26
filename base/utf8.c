// Decodes, encodes and repairs UTF-8, and escapes untrusted text.
#include "base/utf8.h"

// Returns the character's length, or 0 if it is cut short, overlong, a surrogate or beyond Unicode.
static size_t decode(vr_text text, uint32_t *code_point) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (text.len == 0) return 0;
  uint32_t lead = (uint8_t)text.ptr[0];
  *code_point = lead;
  if (lead < 0x80) return 1;
  size_t length = 2 + (lead >= 0xE0) + (lead >= 0xF0);
  if (lead < 0xC2 || lead > 0xF4 || text.len < length) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; i++) {
    uint32_t next = (uint8_t)text.ptr[i];
    if ((next & 0xC0U) != 0x80) return 0;
    code = code << 6U | (next & 0x3FU);
  }
  *code_point = code;
  return code < smallest[length] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : length;
}

size_t vr_utf8_step(vr_text text) {
  uint32_t code_point = 0;
  return decode(text, &code_point);
}

uint32_t vr_utf8_code(vr_text text) {
  uint32_t code_point = 0;
  return decode(text, &code_point) ? code_point : 0xFFFD;
}

size_t vr_utf8_valid_prefix(vr_text text) {
  size_t at = 0;
  while (at < text.len) {
    uint64_t words[2];
    if (text.len - at >= sizeof words) {
      memcpy(words, text.ptr + at, sizeof words);
      if (!((words[0] | words[1]) & 0x8080808080808080U)) {
        at += sizeof words;
        continue;
      }
    }
    size_t step = (uint8_t)text.ptr[at] < 0x80 ? 1 : vr_utf8_step(vr_text_slice(text, at, text.len));
    if (step == 0) break;
    at += step;
  }
  return at;
}

size_t vr_utf8_length(vr_text text) {
  size_t length = 0;
  for (size_t i = 0; i < text.len; i++)
    length += ((uint8_t)text.ptr[i] & 0xC0U) != 0x80;
  return length;
}

void vr_utf8_encode(vr_buffer *out, uint32_t code_point) {
  static const uint32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
  unsigned more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  vr_buffer_putc(out, (char)(leads[more] | code_point >> 6 * more));
  while (more--)
    vr_buffer_putc(out, (char)(0x80U | (code_point >> 6 * more & 0x3FU)));
}

void vr_utf8_repair(vr_buffer *out, vr_text text) {
  for (;;) {
    size_t valid = vr_utf8_valid_prefix(text);
    vr_buffer_add(out, vr_text_slice(text, 0, valid));
    if (valid == text.len) return;
    vr_utf8_encode(out, 0xFFFD);
    text = vr_text_slice(text, valid + 1, text.len);
  }
}

bool vr_is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x61C || code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

bool vr_completes_a_command(vr_text before, uint32_t code) {
  return code == '[' &&
         (vr_text_ends(before, "##") || vr_text_ends(before, "##vso") || vr_text_ends(before, "##teamcity"));
}

void vr_utf8_printable(vr_buffer *out, vr_text text) {
  while (text.len) {
    uint32_t code = 0;
    size_t step = decode(text, &code);
    if (step == 0)
      vr_utf8_encode(out, 0xFFFD);
    else if (code == '\n')
      vr_buffer_puts(out, "\\n");
    else if (code == '\t')
      vr_buffer_puts(out, "\\t");
    else if (code == '\r')
      vr_buffer_puts(out, "\\r");
    else if (vr_is_control(code) || vr_completes_a_command(vr_buffer_text(out), code))
      vr_buffer_printf(out, "\\u{%x}", code);
    else
      vr_buffer_add(out, vr_text_slice(text, 0, step));
    text = vr_text_slice(text, step ? step : 1, text.len);
  }
}

const char *vr_one_line(vr_arena *arena, vr_text text) {
  vr_buffer out = {0};
  vr_utf8_printable(&out, text);
  return vr_buffer_finish(&out, arena).ptr;
}

// Some runners skip any Unicode space before they look for `::`, so all that is not ASCII counts as a space.
static bool may_be_blank(char byte) {
  return byte == ' ' || (uint8_t)byte >= 0x80;
}

bool vr_begins_a_command(const vr_buffer *out, vr_text text) {
  size_t first = 0, end = out->len;
  while (first < text.len && may_be_blank(text.ptr[first]))
    first++;
  if (!vr_text_starts(vr_text_slice(text, first, text.len), "::")) return false;
  while (end > 0 && may_be_blank(out->data[end - 1]))
    end--;
  return end == 0 || out->data[end - 1] == '\n';
}

void vr_show_text(vr_buffer *out, vr_text text) {
  if (vr_begins_a_command(out, text)) vr_buffer_putc(out, '\\');
  vr_utf8_printable(out, text);
}

vr_text vr_utf8_repaired(vr_arena *arena, vr_text text) {
  if (vr_utf8_valid_prefix(text) == text.len) return text;
  vr_buffer repaired = {0};
  vr_utf8_repair(&repaired, text);
  return vr_buffer_finish(&repaired, arena);
}
