// Slides a window over a log. Each search keeps its own place in it, and the window keeps whatever any of
// them may still look at. Offsets of type uint64_t count from the start of the text.
#include "runtime/readers/formatless/matches.h"

#include "model/print.h"
#include "runtime/input/line_regex.h"
#include "runtime/input/stream.h"

#include <inttypes.h>

enum { CONTEXT_BEFORE = 200, CONTEXT_AFTER = 1000 };

typedef struct {
  uint64_t offset;
  int64_t line;
} line_mark;

typedef struct {
  const vr_search *search;
  vr_regex *regex;
  size_t reach_back;
  bool within_lines; // no match looks past the end of its line
  bool has_caret;
  uint64_t from;    // no match that is still to be found starts before this
  bool after_empty; // an empty match was found at `from`
  bool done;
  line_mark mark;
} cursor;

typedef struct {
  const vr_input *input;
  vr_window_plan plan;
  vr_error *error;
  vr_stream *stream;
  char *bytes;
  size_t capacity;
  line_mark start; // of `bytes`
  uint64_t end;
  bool ended;
  vr_budget budget; // of all the searches
} window;

// Whether no match of the regex can include a line feed. It returns false for any syntax that it does not
// know to be safe.
static bool stays_within_lines(vr_value regex) {
  vr_text pattern = vr_text_of(regex);
  if (regex.flags & VR_REGEX_S) return false;
  for (size_t at = 0; at < pattern.len; at++) {
    vr_text rest = vr_text_slice(pattern, at, pattern.len);
    if ((uint8_t)rest.ptr[0] < ' ' || vr_text_starts(rest, "[^") || vr_text_starts(rest, "[:")) return false;
    for (size_t i = 2; vr_text_starts(rest, "(?") && i < rest.len && !strchr(":)<=!>|'", rest.ptr[i]); i++)
      if (rest.ptr[i] == 's') return false;
    if (rest.ptr[0] != '\\' || rest.len < 2) continue;
    // In a class, \t and \b can begin a range that holds LF.
    if (vr_text_starts(rest, "\\t-") || vr_text_starts(rest, "\\b-")) return false;
    if (!strchr("dwShtrbBAzZK !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", rest.ptr[1]) || !rest.ptr[1]) return false;
    at++;
  }
  return true;
}

static bool open_cursor(cursor *self, const vr_search *search, vr_error *error) {
  vr_text pattern = vr_text_of(search->pattern);
  *self = (cursor){.search = search,
                   .regex = vr_line_regex_compile(search->pattern, error),
                   .within_lines = stays_within_lines(search->pattern),
                   .has_caret = vr_text_contains(pattern, "^"),
                   .mark = {0, 1}};
  if (self->regex)
    self->reach_back = vr_regex_lookbehind(self->regex) + (search->extract ? 0 : CONTEXT_BEFORE);
  return self->regex != NULL;
}

static const char *byte_at(const window *view, uint64_t offset) {
  return view->bytes + (offset - view->start.offset);
}

static vr_text text_between(const window *view, uint64_t from, uint64_t to) {
  return (vr_text){byte_at(view, from), (size_t)(to - from)};
}

static bool is_inside_character(const window *view, uint64_t offset) {
  return offset < view->end && ((uint8_t)*byte_at(view, offset) & 0xc0U) == 0x80;
}

static uint64_t back_from(const window *view, uint64_t offset, size_t distance) {
  uint64_t at = offset > distance ? offset - distance : 0;
  while (at < offset && is_inside_character(view, at))
    at++;
  return at;
}

static int64_t move_mark(const window *view, line_mark *mark, uint64_t offset) {
  if (mark->offset < view->start.offset || mark->offset > offset) *mark = view->start;
  *mark = (line_mark){offset,
                      mark->line + (int64_t)vr_text_count_newlines(text_between(view, mark->offset, offset))};
  return mark->line;
}

static bool ends_line(const window *view, uint64_t offset) {
  return *byte_at(view, offset) == '\n' || *byte_at(view, offset) == '\r';
}

static vr_text context_of(const window *view, uint64_t start, uint64_t end) {
  uint64_t first = start;
  for (uint64_t limit = back_from(view, start, CONTEXT_BEFORE); first > limit; first--)
    if (ends_line(view, first - 1)) break;
  uint64_t last = start;
  while (last < view->end && last < start + CONTEXT_AFTER && (last + 1 < end || !ends_line(view, last)))
    last++;
  while (is_inside_character(view, last))
    last--;
  return text_between(view, first, last);
}

static void skip_to(cursor *self, uint64_t offset) {
  if (offset <= self->from) return;
  self->from = offset;
  self->after_empty = false;
}

// Reports a match. Returns false if the text that must be shown after it has not been read yet.
static bool report_match(const window *view, cursor *self, vr_text subject, uint64_t start, uint64_t end) {
  bool extract = self->search->extract;
  if (!extract && !view->ended && view->end <= start + CONTEXT_AFTER) return false;
  vr_found match = {self->regex, subject, move_mark(view, &self->mark, start),
                    extract ? VR_TEXT_OF("") : context_of(view, start, end)};
  view->plan.found(self->search, &match);
  self->from = end;
  self->after_empty = start == end;
  self->done = !extract;
  return true;
}

static bool note_limit_hit(const cursor *self) {
  if (self->search->hit_limit) *self->search->hit_limit = true;
  return false;
}

// Takes the matches that start before `trusted` in the text up to `end`, and moves on as far as is safe.
static bool search_to(const window *view, cursor *self, uint64_t trusted, uint64_t end, unsigned options) {
  uint64_t base = back_from(view, self->from, self->reach_back);
  vr_text subject = text_between(view, base, end);
  // The stream has already repaired invalid UTF-8, and both ends lie between characters.
  options |= VR_MATCH_IS_UTF8;
  if (base > 0) options |= VR_MATCH_NOT_AT_START;
  while (!self->done && self->from < trusted) {
    vr_error cause;
    vr_match result = vr_regex_search(self->regex, subject, (size_t)(self->from - base),
                                      options | (self->after_empty ? VR_MATCH_NOT_EMPTY : 0), &cause);
    if (result == VR_MATCH_ERROR)
      return VR_FAIL(view->error, "%s: from line %" PRId64 ": %s", view->input->shown,
                     move_mark(view, &self->mark, self->from), cause.message);
    size_t first = 0;
    size_t last = 0;
    if (result == VR_MATCH_NO || !vr_regex_group(self->regex, 0, &first, &last)) {
      skip_to(self, trusted < end ? trusted : end);
      break;
    }
    if (result == VR_MATCH_PARTIAL) skip_to(self, base + first);
    // After \K, a match that is reported at the window's end may have begun before it.
    if (result == VR_MATCH_YES && base + first >= trusted && trusted < end) skip_to(self, trusted);
    if (result == VR_MATCH_PARTIAL || base + first >= trusted) break;
    if (!report_match(view, self, subject, base + first, base + last)) break;
  }
  return true;
}

static bool search_window(const window *view, cursor *self) {
  if (view->ended) return search_to(view, self, UINT64_MAX, view->end, 0);
  if (vr_regex_needs_whole(self->regex)) return true;
  // The last character may be unfinished, so it waits.
  uint64_t end = view->end - 1;
  while (is_inside_character(view, end))
    end--;
  if (end <= self->from) return true;
  // Whole lines need no partial matching, which is several times slower. Their last LF must not end the
  // subject, where `$` would take it for the end of the text.
  vr_text unsearched = text_between(view, self->from, end - 1);
  const char *newline = self->within_lines ? memrchr(unsearched.ptr, '\n', unsearched.len) : NULL;
  if (newline) return search_to(view, self, self->from + (size_t)(newline - unsearched.ptr) + 1, end, 0);
  // PCRE2's `^` fails after a CR or LF that ends the subject, without saying that more text could change
  // that.
  while (self->has_caret && end > self->from && ends_line(view, end - 1))
    end--;
  return search_to(view, self, end, end, VR_MATCH_MORE_FOLLOWS);
}

static bool fail_too_long(const window *view, cursor *self) {
  vr_buffer pattern = {0};
  vr_print(&pattern, self->search->pattern, VR_PRINT_BRIEF);
  vr_error_set(
      view->error, "%s: line %" PRId64 ": the regex %s needs more than %zu MiB of the log at once; %s",
      view->input->shown, move_mark(view, &self->mark, self->from), pattern.data, view->plan.longest >> 20U,
      vr_regex_needs_whole(self->regex) ? "write it without \\G and (*...)"
                                        : "limit how much a match can span");
  vr_buffer_free(&pattern);
  return note_limit_hit(self);
}

// Drops what no search needs. If none is left, the rest is still read, so that damage is noticed.
static bool drop_searched(window *view, cursor *cursors, size_t count) {
  uint64_t keep = view->end;
  for (cursor *self = cursors; self < cursors + count; self++) {
    if (self->done) continue;
    if (view->end - self->from > view->plan.longest) return fail_too_long(view, self);
    uint64_t needed = self->from > self->reach_back ? self->from - self->reach_back : 0;
    if (needed < keep) keep = needed;
  }
  line_mark start = view->start;
  move_mark(view, &start, keep);
  memmove(view->bytes, byte_at(view, keep), (size_t)(view->end - keep));
  view->start = start;
  return true;
}

// The text that is kept is searched again, so the window grows by half each time, which keeps the total time
// linear.
static bool read_more(window *view) {
  size_t kept = (size_t)(view->end - view->start.offset);
  size_t growth = kept > view->plan.longest / 64 ? kept / 2 : 0;
  if (kept + growth > view->plan.longest) growth = kept < view->plan.longest ? view->plan.longest - kept : 0;
  size_t wanted = view->plan.piece + growth;
  if (kept + wanted > view->capacity) {
    view->capacity = kept + wanted;
    view->bytes = vr_resize(view->bytes, view->capacity, 1);
  }
  size_t got = 0;
  if (!vr_stream_read(view->stream, view->bytes + kept, wanted, &got, view->error)) return false;
  view->end += got;
  view->budget.earned += got * (uint64_t)VR_STEPS_PER_BYTE;
  view->ended = got < wanted;
  return true;
}

static bool slide(window *view, cursor *cursors, size_t count) {
  while (read_more(view)) {
    for (size_t i = 0; i < count; i++)
      if (!cursors[i].done && !search_window(view, &cursors[i])) return note_limit_hit(&cursors[i]);
    if (view->ended) return true;
    if (!drop_searched(view, cursors, count)) return false;
  }
  return false;
}

bool vr_find_matches(const vr_input *input, const vr_search *searches, size_t count, vr_window_plan plan,
                     vr_error *error) {
  window view = {.input = input, .plan = plan, .error = error, .capacity = plan.piece, .start = {0, 1}};
  view.bytes = vr_resize(NULL, view.capacity, 1);
  view.stream = vr_stream_open(input, VR_STREAM_CONSOLE, error);
  cursor *cursors = vr_alloc(count, sizeof *cursors);
  bool ok = view.stream != NULL;
  for (size_t i = 0; ok && i < count; i++) {
    ok = open_cursor(&cursors[i], &searches[i], error);
    if (ok) vr_regex_charge_to(cursors[i].regex, &view.budget);
  }
  ok = ok && slide(&view, cursors, count);
  for (size_t i = 0; i < count; i++)
    vr_regex_free(cursors[i].regex);
  free(cursors);
  free(view.bytes);
  vr_stream_close(view.stream);
  return ok;
}
