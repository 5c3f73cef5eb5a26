// Writes the patterns of regexes that stand for a glob, or for a literal text.
#include "base/utf8.h"
#include "model/regex.h"

// The option `x` passes over these, as it does over a space.
static bool is_wide_space(uint32_t code) {
  return code == 0x85 || code == 0x200e || code == 0x200f || code == 0x2028 || code == 0x2029;
}

void vr_regex_escape(vr_buffer *out, vr_text text) {
  for (size_t i = 0; i < text.len; i++) {
    uint8_t byte = (uint8_t)text.ptr[i];
    if (byte < ' ') {
      vr_buffer_printf(out, "\\x%02x", byte);
      continue;
    }
    if (strchr("\\^$.|?*+()[]{}-# ", byte) || is_wide_space(vr_utf8_code(vr_text_slice(text, i, text.len))))
      vr_buffer_putc(out, '\\');
    vr_buffer_putc(out, (char)byte);
  }
}

// Returns the length of the class that begins the glob, or 0 if its bracket is never closed.
static size_t translate_class(vr_buffer *out, vr_text glob) {
  bool negated = glob.len > 1 && (glob.ptr[1] == '!' || glob.ptr[1] == '^');
  size_t first = 1 + (size_t)negated;
  size_t end = first + 1;
  while (end < glob.len && glob.ptr[end] != ']')
    end++;
  if (end >= glob.len) return 0;
  vr_buffer_puts(out, negated ? "[^" : "[");
  // PCRE2 would take [:a:] and [=a=] for POSIX classes.
  if (glob.ptr[first] == ':' || glob.ptr[first] == '=') vr_buffer_putc(out, '\\');
  for (size_t i = first; i < end; i++)
    if (glob.ptr[i] == '-')
      vr_buffer_putc(out, '-');
    else
      vr_regex_escape(out, vr_text_slice(glob, i, i + 1));
  vr_buffer_putc(out, ']');
  return end + 1;
}

void vr_regex_from_glob(vr_buffer *out, vr_text glob, bool path) {
  vr_buffer_puts(out, VR_GLOB_OPENING "^");
  while (glob.len) {
    size_t step = glob.ptr[0] == '[' ? translate_class(out, glob) : 0;
    if (glob.ptr[0] == '*') {
      while (step < glob.len && glob.ptr[step] == '*')
        step++;
      bool folders = path && step > 1 && step < glob.len && glob.ptr[step] == '/';
      if (folders)
        vr_buffer_puts(out, "(?:.*/)?");
      else
        vr_buffer_puts(out, path && step == 1 ? "[^/]*" : ".*");
      step += folders;
    } else if (glob.ptr[0] == '?') {
      vr_buffer_puts(out, path ? "[^/]" : ".");
    } else if (step == 0) {
      vr_regex_escape(out, vr_text_slice(glob, 0, 1));
    }
    glob = vr_text_slice(glob, step ? step : 1, glob.len);
  }
  vr_buffer_puts(out, "\\z");
}
