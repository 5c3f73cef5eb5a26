// The language's regular expressions and globs, built on PCRE2. This wrapper fixes the options that would
// otherwise vary between builds of PCRE2, accepts text that is not valid UTF-8, and charges each search to
// the work limit, so that a pattern that backtracks badly gives an error instead of hanging.
#ifndef VR_MODEL_REGEX_H
#define VR_MODEL_REGEX_H

#include "base/budget.h"
#include "base/error.h"
#include "model/value.h"

// A compiled pattern with the groups of its last match. It serves one thread at a time.
typedef struct vr_regex vr_regex;

// Takes a VR_REGEX value. On an error, returns NULL and sets `offset`, if it is not NULL, to where in the
// pattern the error is.
vr_regex *vr_regex_compile(vr_value pattern, size_t *offset, vr_error *error);
// Recompiles the regex from other text, under the same flags. Messages still show the original pattern.
bool vr_regex_replace(vr_regex *regex, vr_text source, vr_error *error);
void vr_regex_free(vr_regex *regex);
// Charges its searches to a budget, which must outlive them. Otherwise each search gets a budget of its own.
void vr_regex_charge_to(vr_regex *regex, vr_budget *budget);

typedef enum {
  VR_MATCH_NO,
  VR_MATCH_YES,
  VR_MATCH_PARTIAL, // more text could change the answer, from the start of group 0 on
  VR_MATCH_ERROR,   // the engine hit a limit, or the match makes no sense
} vr_match;

enum {
  VR_MATCH_MORE_FOLLOWS = 1 << 0, // the subject is a window, and the text goes on after it
  VR_MATCH_NOT_AT_START = 1 << 1, // the subject is a window, and the text began before it
  VR_MATCH_NOT_EMPTY = 1 << 2,    // an empty match at `from` does not count
  // The subject is known to be UTF-8. Any other is checked, and offsets count in it as vr_utf8_repair()
  // leaves it.
  VR_MATCH_IS_UTF8 = 1 << 3,
};

vr_match vr_regex_search(vr_regex *regex, vr_text subject, size_t from, unsigned options, vr_error *error);
// Whether there is a match, for callers that need no error. Hitting a limit, or a NULL regex, counts as none.
bool vr_regex_finds(vr_regex *regex, vr_text subject);
// Where a group of the last match lies in the subject. False if it took no part.
bool vr_regex_group(const vr_regex *regex, uint32_t group, size_t *start, size_t *end);
// How many groups the pattern has, named or not.
uint32_t vr_regex_group_count(const vr_regex *regex);
// The names of groups, in the order in which the pattern has them. Of several groups with one name, `group`
// is the first that took part in the last match.
size_t vr_regex_name_count(const vr_regex *regex);
vr_text vr_regex_name(const vr_regex *regex, size_t index, uint32_t *group);
// Whether its result depends on where a search begins, as with \G and verbs, so that none can be resumed.
bool vr_regex_needs_whole(const vr_regex *regex);
// How many bytes before `from` a search may look at.
size_t vr_regex_lookbehind(const vr_regex *regex);

// Adds a pattern that matches the text literally, under any options.
void vr_regex_escape(vr_buffer *out, vr_text text);
// What a pattern that was made from a glob begins with, so that a search of a log can tell it from others.
#define VR_GLOB_OPENING "(?#glob)(?s)"
// Adds a pattern that matches the whole of a text against `*`, `?` and `[a-z]`. In a path, these stop at a
// slash and `**` does not.
void vr_regex_from_glob(vr_buffer *out, vr_text glob, bool path);
bool vr_glob_matches(vr_text glob, vr_text text, bool path);

#endif
