// Manages the scanner's window: refills it, skips through it, undoes escapes, and reports errors with their
// line and byte.
#include "runtime/syntax/json/json.h"

#include "base/utf8.h"
#include "runtime/input/stream.h"
#include "runtime/syntax/json/keys.h"

#include <assert.h>
#include <inttypes.h>

enum {
  TEXT_START = VR_JSON_BLOCK, // the zeroes before it are what the entries after the last token point to
  PADDING = 2 * VR_JSON_BLOCK,
  AHEAD = 4,               // a key's two entries, and a string's two or a word's and the one that ends it
  FASTEST_STEP = 64 << 10, // the window and its entries stay in the second-level cache
  MAX_WINDOW_MIB = 256,
};

typedef struct {
  vr_json cursor; // first, so that a pointer to it is a pointer to the whole
  vr_json_source source;
  vr_json_options options;
  vr_error *error;
  vr_text unread; // of a scanner over text

  char *window;
  size_t capacity;
  size_t indexed;   // where the blocks that have been checked end
  uint64_t dropped; // the offset in the text of TEXT_START
  vr_json_indexer *indexer;
  uint32_t *entries, *end;
  bool is_exhausted;  // no more entries will come
  bool is_unreadable; // the source failed
  bool is_cut;        // the text ends too soon
  bool is_left_open;  // it ends inside an array, as the options allow
  vr_buffer plain[2]; // the last value and the last key that had escapes
  vr_json_index index;
} scanner;

static scanner *scanner_of(vr_json *json) {
  return (scanner *)json;
}

static uint64_t offset_of(const scanner *s, size_t place) {
  return s->dropped + place - TEXT_START;
}

// Makes every later read find nothing.
static void halt(scanner *s) {
  s->cursor.failed = s->is_exhausted = true;
  s->cursor.next = s->end = s->entries;
  s->cursor.low = s->end + 1;
  memset(s->end, 0, AHEAD * sizeof *s->end);
}

// Returns the line number of an offset, or 0 if the offset has left the window.
static uint64_t line_of(const scanner *s, uint64_t offset) {
  if (offset < s->dropped || s->options.inside) return 0;
  uint64_t line = s->index.carry.newlines + 1;
  for (uint64_t place = offset - s->dropped + TEXT_START; place < s->indexed; place++)
    line -= s->window[place] == '\n';
  return line;
}

void vr_json_fail(vr_json *json, uint64_t offset, const char *format, ...) {
  if (json->failed) return;
  scanner *s = scanner_of(json);
  vr_arena arena = {0};
  va_list arguments;
  va_start(arguments, format);
  const char *cause = vr_one_line(&arena, vr_text_vformat(&arena, format, arguments));
  va_end(arguments);
  uint64_t line = line_of(s, offset);
  const char *place = line > 1 ? vr_text_format(&arena, "line %" PRIu64 ", ", line).ptr : "";
  vr_error_set(s->error, "%s: %sbyte %" PRIu64 ": %s", s->source.shown, place, offset, cause);
  vr_arena_free(&arena);
  halt(s);
}

// Reports why the entries ended.
static void fail_at_end(scanner *s) {
  if (s->cursor.failed) return;
  if (s->index.error.cause) {
    vr_json_fail(&s->cursor, offset_of(s, s->index.error.at), "invalid JSON: %s", s->index.error.cause);
    return;
  }
  vr_error_set(s->error, "%s: cut short at byte %" PRIu64, s->source.shown, offset_of(s, s->index.size));
  halt(s);
}

void vr_json_end_of_input(vr_json *json) {
  if (!scanner_of(json)->is_left_open) fail_at_end(scanner_of(json));
}

void vr_json_expected(vr_json *json, const char *what) {
  static const char *const found[] = {[VR_JSON_STRING] = "a string", "an array", "an object"};
  enum { LONGEST_SHOWN = 40 };
  vr_json_type type = vr_json_peek(json);
  if (type == VR_JSON_NOTHING) {
    fail_at_end(scanner_of(json));
    return;
  }
  vr_text text = found[type] ? vr_text_from(found[type]) : vr_json_word(vr_json_here(json));
  if (text.len > LONGEST_SHOWN) text = VR_TEXT_OF("a very long number");
  vr_json_fail(json, vr_json_offset(json), "expected %s, found %.*s", what, VR_SHOW(text));
}

uint64_t vr_json_offset(const vr_json *json) {
  const scanner *s = (const scanner *)json;
  return offset_of(s, *json->next ? *json->next : s->index.size);
}

// Drops the bytes and entries that have been read. Blocks keep their alignment.
static void slide(scanner *s) {
  size_t kept = (size_t)(s->end - s->cursor.next);
  size_t shift = (kept ? *s->cursor.next : s->indexed) / VR_JSON_BLOCK * VR_JSON_BLOCK - TEXT_START;
  if (shift)
    memmove(s->window + TEXT_START, s->window + TEXT_START + shift, s->index.size - TEXT_START - shift);
  for (size_t i = 0; i < kept; i++)
    s->entries[i] = s->cursor.next[i] - (uint32_t)shift;
  s->cursor.next = s->entries;
  s->end = s->entries + kept;
  s->dropped += shift;
  s->indexed -= shift;
  s->index.size -= shift;
}

// Reads one more step, and returns whether that reached the end of the text.
static bool read_step(scanner *s) {
  if (s->index.size > (size_t)MAX_WINDOW_MIB << 20U) {
    vr_json_fail(&s->cursor, vr_json_offset(&s->cursor), "a value is longer than %d MiB", MAX_WINDOW_MIB);
    return true;
  }
  s->window = vr_grow(s->window, &s->capacity, s->index.size + s->options.step + PADDING, 1);
  s->cursor.bytes = s->index.bytes = s->window;
  size_t got = 0;
  if (!s->source.read(s->source.context, s->window + s->index.size, s->options.step, &got, s->error)) {
    s->is_unreadable = true;
    halt(s);
  }
  s->index.size += got;
  memset(s->window + s->index.size, ' ', PADDING);
  return got < s->options.step;
}

static size_t starting_depth(const scanner *s) {
  return s->options.inside ? strlen(s->options.inside) : 0;
}

// Keeps only the entries of whole tokens before the syntax error.
static void stop_at_error(scanner *s) {
  while (s->end > s->entries && s->end[-1] >= s->index.error.at)
    s->end--;
  if (s->index.error.in_string) s->end--;
}

// Whether the last token is a word that reaches the end of the text, and so may have lost its tail.
static bool ends_in_word(const scanner *s) {
  return s->end > s->entries && s->end[-1] + vr_json_word(s->window + s->end[-1]).len == s->index.size;
}

// Decides whether the text is complete, cut short, or ends in an array that may be left open. A word that is
// malformed only because the text ends inside it counts as cut short.
static void classify_end(scanner *s) {
  const vr_json_carry *carry = &s->index.carry;
  bool is_mid_token = carry->in_string || ((carry->depth > 0 || s->index.has_lines) && ends_in_word(s));
  if (s->index.error.cause) {
    if (!is_mid_token || carry->in_string || s->index.error.at != s->end[-1]) return;
    s->index.error.cause = NULL;
  }
  if (is_mid_token) s->end--;
  size_t open_depth = s->options.inside ? starting_depth(s) : 1;
  s->is_left_open = s->options.allow_open_array && !is_mid_token && carry->depth == open_depth &&
                    !s->index.is_object[open_depth];
  s->is_cut = !s->is_left_open && (is_mid_token || carry->depth > 0 || carry->after_separator);
}

void vr_json_refill(vr_json *json) {
  scanner *s = scanner_of(json);
  while (!s->is_exhausted && s->end - json->next < AHEAD) {
    slide(s);
    bool is_last = read_step(s);
    if (json->failed) return;
    // The last block has at least one byte of padding, which ends any word.
    size_t stop = is_last ? s->index.size + 1 : s->index.size - VR_JSON_LOOKAHEAD - VR_JSON_BLOCK + 1;
    if (is_last || s->index.size >= s->indexed + VR_JSON_BLOCK + VR_JSON_LOOKAHEAD)
      s->end = s->indexer(&s->index, &s->indexed, stop, s->end);
    if (is_last && s->indexed > s->index.size) classify_end(s);
    if (s->index.error.cause) stop_at_error(s);
    s->is_exhausted = is_last || s->index.error.cause;
  }
  memset(s->end, 0, AHEAD * sizeof *s->end);
  json->low = s->is_exhausted ? s->end + 1 : s->end - (AHEAD - 1);
  json->plain = 0;
}

void vr_json_skip_nested(vr_json *json) {
  static const int8_t nesting[256] = {['['] = 1, ['{'] = 1, [']'] = -1, ['}'] = -1};
  scanner *s = scanner_of(json);
  for (int depth = 0;; vr_json_refill(json)) {
    // The last entry may be of a token that has not ended, whose bytes must stay until it is checked.
    const uint32_t *stop = s->is_exhausted ? s->end : s->end - 1;
    const uint8_t *bytes = (const uint8_t *)json->bytes;
    for (const uint32_t *entry = json->next; entry < stop;) {
      depth += nesting[bytes[*entry++]];
      if (depth > 0) continue;
      json->next = entry;
      return;
    }
    json->next = stop;
    if (s->is_exhausted) break;
  }
  if (!s->is_left_open) fail_at_end(s);
}

bool vr_json_next_line(vr_json *json) {
  if (json->next >= json->low) vr_json_refill(json);
  return *vr_json_here(json) != '\0';
}

bool vr_json_finish(vr_json *json) {
  scanner *s = scanner_of(json);
  vr_json_refill(json);
  if (*json->next) vr_json_expected(json, "the end of the file");
  if (s->is_cut || s->index.error.cause) fail_at_end(s);
  return !json->failed;
}

bool vr_json_is_unreadable(const vr_json *json) {
  return ((const scanner *)json)->is_unreadable;
}

bool vr_json_is_malformed(const vr_json *json) {
  return ((const scanner *)json)->index.error.cause != NULL;
}

static uint32_t read_hex(const char *digits) {
  uint32_t unit = 0;
  for (int i = 0; i < 4; i++)
    unit = (unit * 16) + ((uint8_t)digits[i] & 0xFU) + (digits[i] > '9' ? 9 : 0);
  return unit;
}

// Adds the character of the \u escape at `at`, or of the pair that begins there, and returns what follows.
static const char *add_code_point(vr_buffer *out, const char *at) {
  enum { HIGH = 0xD800, LOW = 0xDC00, SPAN = 0x400, LENGTH = 6 };
  uint32_t point = read_hex(at + 2);
  at += LENGTH;
  if (point - HIGH < SPAN && at[0] == '\\' && at[1] == 'u' && read_hex(at + 2) - LOW < SPAN) {
    point = 0x10000 + ((point - HIGH) * SPAN) + (read_hex(at + 2) - LOW);
    at += LENGTH;
  }
  vr_utf8_encode(out, point - HIGH < 2 * SPAN ? 0xFFFD : point);
  return at;
}

vr_text vr_json_unescape(vr_json *json, vr_text raw, bool is_key) {
  static const char meanings[128] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                     ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
  scanner *s = scanner_of(json);
  const char *at = raw.ptr;
  const char *end = at + raw.len;
  const char *escape = memchr(at, '\\', (size_t)(s->window + s->index.size - at));
  json->plain = (uint32_t)(escape ? (size_t)(escape - s->window) : s->index.size);
  if (!escape || escape > end) return raw;

  vr_buffer *out = &s->plain[is_key];
  out->len = 0;
  for (; escape; escape = memchr(at, '\\', (size_t)(end - at))) {
    vr_buffer_add(out, (vr_text){at, (size_t)(escape - at)});
    if (escape[1] != 'u') vr_buffer_putc(out, meanings[(uint8_t)escape[1]]);
    at = escape[1] == 'u' ? add_code_point(out, escape) : escape + 2;
  }
  vr_buffer_add(out, (vr_text){at, (size_t)(end - at)});
  size_t length = out->len;
  vr_buffer_puts(out, "        "); // Keys are compared eight bytes at a time.
  return (vr_text){out->data, length};
}

void vr_json_keys_init(vr_json_keys *set, const char *const *names, size_t count) {
  assert(count <= VR_JSON_MAX_KEYS);
  memset(set->slots, 0, sizeof set->slots);
  for (size_t i = 1; i < count; i++) {
    vr_text name = vr_text_from(names[i]);
    char padded[8] = {0};
    if (name.len < sizeof padded) memcpy(padded, name.ptr, name.len);
    set->keys[i] = vr_json_key_of(name.len < sizeof padded ? (vr_text){padded, name.len} : name);
    set->keys[i].text = name;
    uint8_t slot = vr_json_key_slot(set->keys[i]);
    while (set->slots[slot])
      slot++;
    set->slots[slot] = (uint8_t)i;
  }
}

static scanner *make_scanner(vr_json_source source, vr_json_options options, vr_error *error) {
  scanner *s = vr_alloc(1, sizeof *s);
  if (!options.step) options.step = FASTEST_STEP;
  s->source = source;
  s->options = options;
  s->error = error;
  s->capacity = TEXT_START + options.step + (4 * (size_t)PADDING);
  s->cursor.bytes = s->window = vr_alloc(s->capacity, 1);
  s->cursor.next = s->end = s->entries =
      vr_alloc(options.step + (4 * (size_t)VR_JSON_BLOCK), sizeof *s->entries);
  s->indexed = s->index.size = TEXT_START;
  s->dropped = options.offset;
  s->indexer = vr_json_choose_indexer(options.simd);
  s->index.allow_nan = options.allow_nan;
  s->index.allow_lines = options.allow_lines;
  s->index.carry = (vr_json_carry){.after_separator = !options.inside, .depth = starting_depth(s)};
  for (size_t i = 0; options.inside && options.inside[i]; i++)
    s->index.is_object[i + 1] = options.inside[i] == '{';
  return s;
}

vr_json *vr_json_open_source(vr_json_source source, vr_json_options options, vr_error *error) {
  scanner *s = make_scanner(source, options, error);
  vr_json_refill(&s->cursor);
  return &s->cursor;
}

static bool read_text(void *context, void *buffer, size_t size, size_t *got, vr_error *error) {
  (void)error;
  vr_text *unread = context;
  *got = size < unread->len ? size : unread->len;
  if (*got) memcpy(buffer, unread->ptr, *got);
  *unread = vr_text_slice(*unread, *got, unread->len);
  return true;
}

vr_json *vr_json_open_text(vr_text text, const char *shown, vr_json_options options, vr_error *error) {
  scanner *s = make_scanner((vr_json_source){.shown = shown, .read = read_text}, options, error);
  s->unread = text;
  s->source.context = &s->unread;
  vr_json_refill(&s->cursor);
  return &s->cursor;
}

static bool read_stream(void *context, void *buffer, size_t size, size_t *got, vr_error *error) {
  return context && vr_stream_read(context, buffer, size, got, error);
}

static void close_stream(void *context) {
  if (context) vr_stream_close(context);
}

vr_json *vr_json_open_stream(vr_stream *stream, const char *shown, vr_json_options options, vr_error *error) {
  return vr_json_open_source((vr_json_source){shown, stream, read_stream, close_stream}, options, error);
}

vr_json *vr_json_open(const vr_input *input, vr_json_options options, vr_error *error) {
  return vr_json_open_stream(vr_stream_open(input, VR_STREAM_TEXT, error), input->shown, options, error);
}

vr_stream *vr_json_take_stream(vr_json *json) {
  scanner *s = scanner_of(json);
  if (s->source.read != read_stream || s->is_exhausted || vr_json_peek(json) != VR_JSON_OBJECT) return NULL;
  vr_stream *stream = s->source.context;
  s->source.context = NULL;
  vr_stream_unread(stream, (vr_text){vr_json_here(json), s->index.size - *json->next});
  return stream;
}

void vr_json_swap(vr_json *json, vr_json *other) {
  scanner *a = scanner_of(json);
  scanner *b = scanner_of(other);
  scanner held = *a;
  *a = *b;
  *b = held;
  b->error = a->error;
  a->error = held.error;
}

bool vr_json_close(vr_json *json, bool result) {
  scanner *s = scanner_of(json);
  if (s->source.close) s->source.close(s->source.context);
  vr_buffer_free(&s->plain[0]);
  vr_buffer_free(&s->plain[1]);
  free(s->window);
  free(s->entries);
  free(s);
  return result;
}
