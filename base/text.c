// Slices of text, and a buffer to build text in.
#include "base/text.h"

#include "base/map.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

bool vr_text_is_any_case(vr_text text, const char *string) {
  return text.len == strlen(string) && (text.len == 0 || strncasecmp(text.ptr, string, text.len) == 0);
}

size_t vr_text_find(vr_text text, vr_text needle) {
  if (needle.len == 0) return 0;
  if (text.len < needle.len) return SIZE_MAX;
  const char *found = memmem(text.ptr, text.len, needle.ptr, needle.len);
  return found ? (size_t)(found - text.ptr) : SIZE_MAX;
}

// A count of one byte makes the fastest vector code, so the text is taken in blocks that cannot overflow it.
size_t vr_text_count_newlines(vr_text text) {
  enum { BLOCK = 192 };
  size_t count = 0;
  size_t at = 0;
  for (; at + BLOCK <= text.len; at += BLOCK) {
    uint8_t in_block = 0;
    for (size_t i = 0; i < BLOCK; i++)
      in_block += text.ptr[at + i] == '\n';
    count += in_block;
  }
  for (; at < text.len; at++)
    count += text.ptr[at] == '\n';
  return count;
}

bool vr_text_contains(vr_text text, const char *needle) {
  return vr_text_find(text, vr_text_from(needle)) != SIZE_MAX;
}

vr_text vr_text_trim(vr_text text) {
  size_t from = 0;
  while (from < text.len && isspace((uint8_t)text.ptr[from]))
    from++;
  while (text.len > from && isspace((uint8_t)text.ptr[text.len - 1]))
    text.len--;
  return vr_text_slice(text, from, text.len);
}

int vr_text_compare(vr_text a, vr_text b) {
  size_t shared = MIN(a.len, b.len);
  int order = shared && a.ptr != b.ptr ? memcmp(a.ptr, b.ptr, shared) : 0;
  return order ? VR_ORDER(order, 0) : VR_ORDER(a.len, b.len);
}

// Takes the digits at `*at`, without their leading zeroes.
static vr_text take_digits(vr_text text, size_t *at) {
  while (*at < text.len && text.ptr[*at] == '0')
    ++*at;
  size_t from = *at;
  while (*at < text.len && vr_is_digit(text.ptr[*at]))
    ++*at;
  return vr_text_slice(text, from, *at);
}

int vr_text_compare_natural(vr_text a, vr_text b) {
  size_t i = 0;
  size_t j = 0;
  while (i < a.len && j < b.len) {
    int order = 0;
    if (vr_is_digit(a.ptr[i]) && vr_is_digit(b.ptr[j])) {
      vr_text x = take_digits(a, &i);
      vr_text y = take_digits(b, &j);
      order = x.len == y.len ? vr_text_compare(x, y) : VR_ORDER(x.len, y.len);
    } else {
      order = VR_ORDER((uint8_t)a.ptr[i], (uint8_t)b.ptr[j]);
      i++;
      j++;
    }
    if (order) return order;
  }
  return i < a.len || j < b.len ? VR_ORDER(a.len - i, b.len - j) : vr_text_compare(a, b);
}

static uint64_t word_at(const char *bytes) {
  uint64_t word = 0;
  memcpy(&word, bytes, sizeof word);
  return word;
}

uint64_t vr_text_hash(vr_text text) {
  uint64_t hash = vr_hash_mix(0, text.len);
  if (text.len < 8) {
    uint64_t word = 0;
    for (size_t i = 0; i < text.len; i++)
      word = word << 8U | (uint8_t)text.ptr[i];
    return vr_hash_mix(hash, word);
  }
  // Two independent hashes let the processor overlap their multiplications, which helps on long kernel names.
  uint64_t other = 0;
  size_t at = 0;
  for (; at + 16 <= text.len; at += 16) {
    hash = vr_hash_mix(hash, word_at(text.ptr + at));
    other = vr_hash_mix(other, word_at(text.ptr + at + 8));
  }
  if (at + 8 <= text.len) hash = vr_hash_mix(hash, word_at(text.ptr + at));
  return vr_hash_mix(hash, vr_hash_mix(other, word_at(text.ptr + text.len - 8)));
}

vr_text vr_text_copy(vr_arena *arena, vr_text text) {
  char *copy = vr_arena_alloc(arena, text.len + 1);
  if (text.len) memcpy(copy, text.ptr, text.len);
  copy[text.len] = '\0';
  return (vr_text){copy, text.len};
}

vr_text vr_text_vformat(vr_arena *arena, const char *format, va_list arguments) {
  vr_buffer buffer = {0};
  vr_buffer_vprintf(&buffer, format, arguments);
  return vr_buffer_finish(&buffer, arena);
}

vr_text vr_text_format(vr_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vr_text text = vr_text_vformat(arena, format, arguments);
  va_end(arguments);
  return text;
}

enum { LONGEST_SUGGESTION = 64 };

// The Damerau-Levenshtein distance (optimal string alignment): the number of insertions, deletions, changes
// and swaps of neighbours that turn one word into the other. A change of letter case costs nothing.
static size_t edit_distance(vr_text a, vr_text b) {
  uint8_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1] = {{0}};
  for (size_t i = 0; i <= a.len; i++)
    for (size_t j = 0; j <= b.len; j++) {
      size_t best = i + j;
      if (i && j) {
        best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
        best = MIN(best, cost[i - 1][j - 1] +
                             (size_t)(tolower((uint8_t)a.ptr[i - 1]) != tolower((uint8_t)b.ptr[j - 1])));
      }
      if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
        best = MIN(best, cost[i - 2][j - 2] + 1U);
      cost[i][j] = (uint8_t)best;
    }
  return cost[a.len][b.len];
}

void vr_suggest(vr_suggestion *suggestion, vr_text candidate) {
  vr_text word = suggestion->word;
  if (word.len > LONGEST_SUGGESTION || candidate.len > LONGEST_SUGGESTION || vr_text_equal(word, candidate))
    return;
  size_t distance = edit_distance(word, candidate);
  size_t allowed = (word.len + 2) / 3;
  if (distance > allowed || distance >= word.len) {
    // `size` for `sizeBytes` is far in edits, but a likely slip.
    if (word.len < 3 || vr_text_find(candidate, word) != 0) return;
    distance = allowed + 1;
  }
  // Ties are broken alphabetically, so that the order of the candidates does not matter.
  if (suggestion->best.len &&
      (distance > suggestion->distance ||
       (distance == suggestion->distance && vr_text_compare(candidate, suggestion->best) > 0)))
    return;
  suggestion->best = candidate;
  suggestion->distance = distance;
}

static char *make_room(vr_buffer *buffer, size_t more) {
  if (!buffer->data || buffer->capacity - buffer->len <= more) {
    buffer->capacity = buffer->len + buffer->len / 2 + more + 64;
    buffer->data = vr_resize(buffer->data, buffer->capacity, 1);
  }
  return buffer->data + buffer->len;
}

void vr_buffer_add(vr_buffer *buffer, vr_text text) {
  char *end = make_room(buffer, text.len);
  if (text.len) memcpy(end, text.ptr, text.len);
  end[text.len] = '\0';
  buffer->len += text.len;
}

void vr_buffer_puts(vr_buffer *buffer, const char *string) {
  vr_buffer_add(buffer, vr_text_from(string));
}

void vr_buffer_putc(vr_buffer *buffer, char byte) {
  vr_buffer_add(buffer, (vr_text){&byte, 1});
}

void vr_buffer_vprintf(vr_buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (length < 0) vr_out_of_memory();
  (void)vsnprintf(make_room(buffer, (size_t)length), (size_t)length + 1, format, arguments);
  buffer->len += (size_t)length;
}

void vr_buffer_printf(vr_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vr_buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

void vr_buffer_free(vr_buffer *buffer) {
  free(buffer->data);
  *buffer = (vr_buffer){0};
}

vr_text vr_buffer_finish(vr_buffer *buffer, vr_arena *arena) {
  vr_text text = vr_text_copy(arena, vr_buffer_text(buffer));
  vr_buffer_free(buffer);
  return text;
}
