// A pull parser for JSON of any size. Bytes go in, and the caller takes keys and values out one at a time. No
// tree is built, because a trace can be larger than memory: only a sliding *window* of the text is held. All
// of the text is validated, whether it is read or skipped, so damage cannot go unnoticed.
//
// It works in two stages, as simdjson does. The *indexer* (index.h) validates the window and lists where its
// tokens start. The functions here then walk that list.
//
//   vr_json *json = vr_json_open(input, (vr_json_options){0}, error);
//   vr_json_enter_object(json);
//   for (vr_text key; vr_json_next_key(json, &key);)
//     if (vr_text_is(key, "pid")) pid = vr_json_i64(json);
//     else vr_json_skip(json);
//   return vr_json_close(json, vr_json_finish(json));
//
// Each key or item is followed by exactly one call that reads, enters or skips its value. Failure is sticky:
// the first syntax error, or value of the wrong type, sets the error; from then on every loop ends and every
// value is zero or empty. So a reader need only test at the end, with vr_json_finish().
//
// It accepts RFC 8259 and, beyond that, only invalid UTF-8 inside strings and what the options allow.
#ifndef VR_JSON_JSON_H
#define VR_JSON_JSON_H

#include "runtime/input/input.h"
#include "runtime/syntax/json/index.h"

typedef struct {
  bool allow_nan;   // bare NaN and Infinity, and C's nan and inf, are values, with or without a minus sign
  bool allow_lines; // several top-level values may follow one another, as in JSON Lines
  bool allow_open_array; // the text may end between the items of the top-level array, or of the one `inside`
  // For text that starts just before an item of an array: the brackets open there, as in "{[", and its
  // offset.
  const char *inside;
  uint64_t offset;
  vr_json_simd simd;
  size_t step; // how many bytes to read at a time, or 0 for what is fastest
} vr_json_options;

// Where bytes come from. `read` behaves as vr_stream_read() does; `close` may be NULL.
typedef struct {
  const char *shown; // the name in messages
  void *context;
  bool (*read)(void *context, void *buffer, size_t size, size_t *got, vr_error *error);
  void (*close)(void *context);
} vr_json_source;

// The members are for the inline functions below. The rest of the scanner's state lies behind them.
typedef struct {
  const char *bytes;
  const uint32_t *next; // the next token's place in `bytes`. After the last one come places that hold NUL
  const uint32_t *low;  // from here on, too few tokens are listed for a key and its value
  uint32_t plain;       // no string that ends before this place has an escape
  bool failed;
} vr_json;

struct vr_stream;

// These never give NULL: a file that cannot be opened makes a scanner that has failed. `error` must outlive
// it.
vr_json *vr_json_open(const vr_input *input, vr_json_options options, vr_error *error);
vr_json *vr_json_open_text(vr_text text, const char *shown, vr_json_options options, vr_error *error);
// The scanner closes the stream.
vr_json *vr_json_open_stream(struct vr_stream *stream, const char *shown, vr_json_options options,
                             vr_error *error);
vr_json *vr_json_open_source(vr_json_source source, vr_json_options options, vr_error *error);
// After a top-level value: whether another follows, which `allow_lines` permits.
bool vr_json_next_line(vr_json *json);
// After the top-level value: whether nothing failed and nothing follows.
bool vr_json_finish(vr_json *json);
// Whether the scanner failed because the file could not be read, rather than because of its contents.
bool vr_json_is_unreadable(const vr_json *json);
// After vr_json_finish(): whether the text breaks the grammar, as text that is only cut short does not.
bool vr_json_is_malformed(const vr_json *json);
// Swaps the positions of two scanners, but not their errors. Neither may have failed, or come from
// vr_json_open_text().
void vr_json_swap(vr_json *json, vr_json *other);
// Takes the stream from a scanner that stands at an object, and winds it back to there. The scanner may then
// only be swapped, failed or closed. Gives NULL, and changes nothing, if the scanner has no stream or has
// already met the end of the text or an error.
struct vr_stream *vr_json_take_stream(vr_json *json);
// Frees the scanner and returns `result`, so that a caller can close it and return in one statement.
bool vr_json_close(vr_json *json, bool result);

// Where the next value starts, in bytes of the text.
uint64_t vr_json_offset(const vr_json *json);
// Fails with "FILE: line 3, byte 40: CAUSE", unless it has failed already. The line is left out if it is the
// first, or no longer known.
void vr_json_fail(vr_json *json, uint64_t offset, const char *format, ...) VR_PRINTF(3, 4);
// Fails at the next value, with "expected WHAT, found a string" or the like.
void vr_json_expected(vr_json *json, const char *what);

// The rare paths of the inline functions.
void vr_json_refill(vr_json *json);
void vr_json_end_of_input(vr_json *json);
void vr_json_skip_nested(vr_json *json);
vr_text vr_json_unescape(vr_json *json, vr_text raw, bool is_key);

typedef enum {
  VR_JSON_NOTHING, // the scanner has failed, or will when the value is read
  VR_JSON_NULL,
  VR_JSON_BOOL,
  VR_JSON_NUMBER,
  VR_JSON_STRING,
  VR_JSON_ARRAY,
  VR_JSON_OBJECT,
} vr_json_type;

static inline const char *vr_json_here(const vr_json *json) {
  return json->bytes + *json->next;
}

// The type of the next value, which stays unread.
static inline vr_json_type vr_json_peek(const vr_json *json) {
  switch (*vr_json_here(json)) {
  case '"': return VR_JSON_STRING;
  case '{': return VR_JSON_OBJECT;
  case '[': return VR_JSON_ARRAY;
  case 't':
  case 'f': return VR_JSON_BOOL;
  case 'n': return VR_JSON_NULL;
  case '\0': return VR_JSON_NOTHING;
  default: return VR_JSON_NUMBER;
  }
}

static inline void vr_json_enter_object(vr_json *json) {
  if (*vr_json_here(json) == '{')
    json->next++;
  else
    vr_json_expected(json, "an object");
}

static inline void vr_json_enter_array(vr_json *json) {
  if (*vr_json_here(json) == '[')
    json->next++;
  else
    vr_json_expected(json, "an array");
}

// Whether the array or object that was entered last goes on. If not, it is left.
static inline bool vr_json_has_more(vr_json *json, char closer) {
  if (__builtin_expect(json->next >= json->low, 0)) vr_json_refill(json);
  char byte = *vr_json_here(json);
  if (byte == closer)
    json->next++;
  else if (byte)
    return true;
  else
    vr_json_end_of_input(json);
  return false;
}

static inline vr_text vr_json_take_string(vr_json *json, bool is_key) {
  uint32_t start = json->next[0] + 1;
  uint32_t end = json->next[1];
  json->next += 2;
  vr_text raw = {json->bytes + start, end - start};
  return __builtin_expect(end < json->plain, 1) ? raw : vr_json_unescape(json, raw, is_key);
}

static inline bool vr_json_next_item(vr_json *json) {
  return vr_json_has_more(json, ']');
}

// The key lasts while its value is read, unless that is an array or an object.
static inline bool vr_json_next_key(vr_json *json, vr_text *key) {
  if (!vr_json_has_more(json, '}')) return false;
  *key = vr_json_take_string(json, true);
  return true;
}

// The empty text that a failed scanner returns. Like every text from the scanner, it has eight readable
// bytes.
static inline vr_text vr_json_no_text(void) {
  return (vr_text){"\0\0\0\0\0\0\0", 0};
}

// A string, with its escapes undone; a lone surrogate becomes U+FFFD. It lasts until the next key or item.
static inline vr_text vr_json_text(vr_json *json) {
  if (*vr_json_here(json) == '"') return vr_json_take_string(json, false);
  vr_json_expected(json, "a string");
  return vr_json_no_text();
}

static inline void vr_json_skip(vr_json *json) {
  char byte = *vr_json_here(json);
  if (byte == '{' || byte == '[' || !byte)
    vr_json_skip_nested(json);
  else
    json->next += byte == '"' ? 2 : 1;
}

// A number as it is written. It lasts until the next key or item.
vr_text vr_json_number_text(vr_json *json);
// A string as vr_json_text() gives it, or a number, `true`, `false` or `null` as it is written.
vr_text vr_json_scalar_text(vr_json *json);
bool vr_json_bool(vr_json *json);
// A number with no fraction or exponent, that fits the type.
uint64_t vr_json_u64(vr_json *json);
int64_t vr_json_i64(vr_json *json);
// Reads the value only if it is nothing but digits, and few enough to be sure to fit.
bool vr_json_try_digits(vr_json *json, int64_t *number);
// A number times 10^`shift`, as vr_parse_scaled() reads it. The shift is from 0 to 9.
int64_t vr_json_scaled(vr_json *json, int shift);

// Any value as a dynamic one, wholly in the arena and in valid UTF-8: null is missing, any other scalar is
// its text, with VR_UNQUOTED unless it is a string, an array is a list and an object a record. Members with
// the key `hidden`, if given, are left out.
vr_value vr_json_value(vr_json *json, vr_arena *arena, const char *hidden);

#endif
