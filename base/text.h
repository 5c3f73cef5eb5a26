// Strings. A vr_text is a pointer and a length that owns nothing, so a reader can refer to part of a file
// without copying it. A vr_buffer is a growable string on the heap.
#ifndef VR_BASE_TEXT_H
#define VR_BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// A text is not NUL-terminated unless the function that made it says so. An empty one may have a NULL `ptr`.
typedef struct {
  const char *ptr;
  size_t len;
} vr_text;

#define VR_TEXT_OF(literal) ((vr_text){"" literal, sizeof(literal) - 1})
// The two arguments of printf's "%.*s".
#define VR_SHOW(text) (int)(text).len, (text).len ? (text).ptr : ""

static inline bool vr_is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

static inline vr_text vr_text_from(const char *string) {
  return (vr_text){string, strlen(string)};
}
static inline bool vr_text_equal(vr_text a, vr_text b) {
  return a.len == b.len && (a.len == 0 || a.ptr == b.ptr || memcmp(a.ptr, b.ptr, a.len) == 0);
}
static inline bool vr_text_is(vr_text text, const char *string) {
  return vr_text_equal(text, vr_text_from(string));
}
static inline vr_text vr_text_slice(vr_text text, size_t from, size_t to) {
  return (vr_text){from ? text.ptr + from : text.ptr, to - from};
}

bool vr_text_is_any_case(vr_text text, const char *string);
static inline bool vr_text_starts(vr_text text, const char *prefix) {
  size_t length = strlen(prefix);
  return text.len >= length && vr_text_is(vr_text_slice(text, 0, length), prefix);
}
static inline bool vr_text_ends(vr_text text, const char *suffix) {
  size_t length = strlen(suffix);
  return text.len >= length && vr_text_is(vr_text_slice(text, text.len - length, text.len), suffix);
}
// The offset of the first `needle`, or SIZE_MAX.
size_t vr_text_find(vr_text text, vr_text needle);
bool vr_text_contains(vr_text text, const char *needle);
size_t vr_text_count_newlines(vr_text text);
vr_text vr_text_trim(vr_text text);
int vr_text_compare(vr_text a, vr_text b);
// Orders runs of digits by value, so that rank-2 comes before rank-10.
int vr_text_compare_natural(vr_text a, vr_text b);
uint64_t vr_text_hash(vr_text text);

// These results are NUL-terminated.
vr_text vr_text_copy(vr_arena *arena, vr_text text);
vr_text vr_text_format(vr_arena *arena, const char *format, ...) VR_PRINTF(2, 3);
vr_text vr_text_vformat(vr_arena *arena, const char *format, va_list arguments) VR_PRINTF(2, 0);

// Picks the candidate that a misspelt word most likely meant. Set `word`, and leave the rest zero.
typedef struct {
  vr_text word;
  vr_text best; // empty while nothing is near enough
  size_t distance;
} vr_suggestion;

void vr_suggest(vr_suggestion *suggestion, vr_text candidate);

// All zeroes is an empty buffer. Once anything was added, `data` is NUL-terminated.
typedef struct {
  char *data;
  size_t len, capacity;
} vr_buffer;

void vr_buffer_add(vr_buffer *buffer, vr_text text);
void vr_buffer_puts(vr_buffer *buffer, const char *string);
void vr_buffer_putc(vr_buffer *buffer, char byte);
void vr_buffer_printf(vr_buffer *buffer, const char *format, ...) VR_PRINTF(2, 3);
void vr_buffer_vprintf(vr_buffer *buffer, const char *format, va_list arguments) VR_PRINTF(2, 0);
void vr_buffer_free(vr_buffer *buffer);
// Moves the contents into the arena, NUL-terminated, and frees the buffer.
vr_text vr_buffer_finish(vr_buffer *buffer, vr_arena *arena);

static inline vr_text vr_buffer_text(const vr_buffer *buffer) {
  return (vr_text){buffer->data ? buffer->data : "", buffer->len};
}

#endif
