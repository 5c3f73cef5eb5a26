// Tells the writers of a log apart by the prefixes of their lines.
#include "runtime/input/prefix.h"

#include "common/map.h"

static bool is_digit_at(vr_text text, size_t at) {
  return at < text.len && vr_is_digit(text.ptr[at]);
}

// The length of the date or time that begins the text, or 0. A lone number is more likely a rank.
static size_t time_length(vr_text text) {
  size_t at = 0;
  size_t groups = 0;
  while (is_digit_at(text, at)) {
    while (is_digit_at(text, at))
      at++;
    groups++;
    if (!is_digit_at(text, at + 1)) break;
    if (!strchr(groups > 1 ? ":./-T," : ":./-", text.ptr[at])) break;
    at++;
  }
  return groups > 1 ? at : 0;
}

uint64_t vr_prefix_writer(vr_text prefix) {
  uint64_t hash = 0;
  for (size_t at = 0; at < prefix.len;) {
    size_t time = time_length(vr_text_slice(prefix, at, prefix.len));
    if (!time && prefix.ptr[at] != ' ' && prefix.ptr[at] != '\t')
      hash = vr_hash_mix(hash, (uint8_t)prefix.ptr[at]);
    at += time ? time : 1;
  }
  return hash;
}
