// Compiles and runs regexes with PCRE2.
//
// PCRE2 cannot be interrupted, and its own limit sees too little: it starts again at each position in the
// subject, and counts `.*` as one step however far that scans. So a search is held to the work limit in two
// more ways. An attempt that takes more than a few steps is repeated with a second copy of the pattern, which
// calls back at every item so that we can count. And a long subject is tried a slice of its starting
// positions at a time, so that many attempts that each scan far, as those of /(?=.*x)y/ do, can be charged by
// the clock.
#include "model/regex.h"

#include "base/system.h"
#include "base/utf8.h"
#include "model/print.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

enum { MATCH_STEPS = 100000000, STACK_BYTES = 32 << 20, HEAP_KIB = 256 << 10 };
enum { UNCOUNTED_STEPS = 5000, COST_OF_SEARCH = 40, COST_OF_ITEM = 10, BYTES_A_STEP = 16 };
// A slice that is quicker than SLOW_NANOSECONDS costs nothing, so an ordinary search never depends on timing.
enum { FIRST_SLICE = 256, SLOW_NANOSECONDS = 1000 * 1000, TIMED_SLICES = 32, NANOSECONDS_A_STEP = 2 };
// How many bytes PCRE2 may scan, at worst, before we look again. That takes a second or two.
#define UNSEEN_BYTES (UINT64_C(1) << 31U)
// However much the input has added to the budget, one search may take only the free steps, and this many
// more.
enum { SEARCH_STEPS_PER_BYTE = 100 };

typedef struct {
  pcre2_code *code;
  uint32_t modes; // of the JIT, that have been tried
} program;

struct vr_regex {
  vr_arena arena;
  vr_value pattern; // as the user wrote it
  vr_value source;  // as it is compiled
  program quick, counted;
  bool repeats, is_anchored;
  bool needs_whole;  // see vr_regex_needs_whole()
  unsigned to_time;  // how many more slices are timed, since one seemed slow
  vr_budget *budget; // may be NULL
  pcre2_match_data *groups;
  pcre2_match_context *limits;
  pcre2_jit_stack *stack; // made when the machine's own stack proves too small
  int group_count;        // how many the last match set
  vr_buffer repaired;     // the last subject that was not UTF-8
  PCRE2_SPTR *names;      // for each name, the entry of its first group in PCRE2's table
  size_t name_count;
};

static void *allocated(void *object) {
  if (!object) vr_out_of_memory();
  return object;
}

// Invalid subjects are repaired rather than matched with PCRE2_MATCH_INVALID_UTF. With that option, the JIT
// before PCRE2 10.43 finds no \S, \W or \D outside ASCII, and the interpreter validates the whole subject in
// each search.
static uint32_t options_of(vr_value pattern) {
  return PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (pattern.flags & VR_REGEX_I ? PCRE2_CASELESS : 0) |
         (pattern.flags & VR_REGEX_M ? PCRE2_MULTILINE : 0) |
         (pattern.flags & VR_REGEX_S ? PCRE2_DOTALL : 0) | (pattern.flags & VR_REGEX_X ? PCRE2_EXTENDED : 0);
}

static uint32_t pattern_info(const vr_regex *regex, uint32_t what) {
  uint32_t number = 0;
  (void)pcre2_pattern_info(regex->quick.code, what, &number);
  return number;
}

// An entry of PCRE2's table of names is a two-byte group number, then the name.
static uint32_t group_of(PCRE2_SPTR entry) {
  return (uint32_t)entry[0] << 8U | entry[1];
}

static const char *name_of(PCRE2_SPTR entry) {
  return (const char *)entry + 2;
}

static int by_group(const void *a, const void *b) {
  return (int)group_of(*(const PCRE2_SPTR *)a) - (int)group_of(*(const PCRE2_SPTR *)b);
}

// The table is in alphabetical order. Under (?J), several groups may have one name.
static void list_names(vr_regex *regex) {
  PCRE2_SPTR entry = NULL;
  (void)pcre2_pattern_info(regex->quick.code, PCRE2_INFO_NAMETABLE, &entry);
  size_t size = pattern_info(regex, PCRE2_INFO_NAMEENTRYSIZE);
  size_t count = pattern_info(regex, PCRE2_INFO_NAMECOUNT);
  regex->name_count = 0;
  if (count == 0) return;
  regex->names = VR_NEW_ARRAY(&regex->arena, PCRE2_SPTR, count);
  for (size_t i = 0; i < count; i++, entry += size)
    if (i == 0 || strcmp(name_of(entry), name_of(entry - size)) != 0)
      regex->names[regex->name_count++] = entry;
  qsort((void *)regex->names, regex->name_count, sizeof *regex->names, by_group);
}

// What `.`, `$` and \R take for a line's end is otherwise the choice of whoever built PCRE2.
static pcre2_code *compile(vr_value pattern, uint32_t options, int *error_code, PCRE2_SIZE *place) {
  pcre2_compile_context *context = allocated(pcre2_compile_context_create(NULL));
  pcre2_set_newline(context, PCRE2_NEWLINE_LF);
  pcre2_set_bsr(context, PCRE2_BSR_UNICODE);
  pcre2_code *code =
      pcre2_compile((PCRE2_SPTR)(pattern.len ? pattern.s : ""), pattern.len,
                    options_of(pattern) | PCRE2_USE_OFFSET_LIMIT | options, error_code, place, context);
  pcre2_compile_context_free(context);
  return code;
}

static void free_programs(vr_regex *regex) {
  pcre2_match_data_free(regex->groups);
  pcre2_code_free(regex->quick.code);
  pcre2_code_free(regex->counted.code);
}

static bool set_source(vr_regex *regex, vr_value source, size_t *offset, vr_error *error) {
  int error_code = 0;
  PCRE2_SIZE place = 0;
  pcre2_code *code = compile(source, 0, &error_code, &place);
  if (!code) {
    if (error_code == PCRE2_ERROR_HEAP_FAILED) vr_out_of_memory();
    (void)pcre2_get_error_message(error_code, (PCRE2_UCHAR *)error->message, sizeof error->message);
    if (error_code == PCRE2_ERROR_PATTERN_TOO_LARGE)
      vr_error_set(error, "it passes the limit of 64 KiB once compiled; test a long list of names with `in`");
    if (offset) *offset = place;
    return false;
  }
  free_programs(regex);
  regex->source = vr_value_copy(&regex->arena, source);
  regex->quick = (program){code, 0};
  regex->counted = (program){NULL, 0};
  regex->groups = allocated(pcre2_match_data_create_from_pattern(code, NULL));
  regex->is_anchored = pattern_info(regex, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED;
  list_names(regex);
  return true;
}

// Whether the pattern has this syntax, other than after a backslash that makes it literal.
static bool has_syntax(vr_value regex, const char *syntax) {
  vr_text pattern = vr_text_of(regex);
  for (size_t at = 0; at < pattern.len; at += pattern.ptr[at] == '\\' ? 2 : 1)
    if (vr_text_starts(vr_text_slice(pattern, at, pattern.len), syntax)) return true;
  return false;
}

vr_regex *vr_regex_compile(vr_value pattern, size_t *offset, vr_error *error) {
  vr_regex *regex = vr_alloc(1, sizeof *regex);
  pattern.flags &= VR_REGEX_OPTIONS;
  if (!set_source(regex, pattern, offset, error)) {
    free(regex);
    return NULL;
  }
  regex->pattern = regex->source;
  regex->repeats = has_syntax(pattern, "*") || has_syntax(pattern, "+") || has_syntax(pattern, "{");
  regex->needs_whole = has_syntax(pattern, "\\G") || has_syntax(pattern, "(*");
  regex->limits = allocated(pcre2_match_context_create(NULL));
  pcre2_set_heap_limit(regex->limits, HEAP_KIB);
  return regex;
}

bool vr_regex_replace(vr_regex *regex, vr_text source, vr_error *error) {
  vr_value replacement = vr_textual(VR_REGEX, source);
  replacement.flags = regex->pattern.flags;
  return set_source(regex, replacement, NULL, error);
}

void vr_regex_free(vr_regex *regex) {
  if (!regex) return;
  pcre2_jit_stack_free(regex->stack);
  pcre2_match_context_free(regex->limits);
  free_programs(regex);
  vr_buffer_free(&regex->repaired);
  vr_arena_free(&regex->arena);
  free(regex);
}

void vr_regex_charge_to(vr_regex *regex, vr_budget *budget) {
  regex->budget = budget;
}

bool vr_regex_needs_whole(const vr_regex *regex) {
  return regex->needs_whole;
}

static int run(vr_regex *regex, program *form, vr_text subject, size_t from, uint32_t options) {
  uint32_t mode = options & PCRE2_PARTIAL_HARD ? PCRE2_JIT_PARTIAL_HARD : PCRE2_JIT_COMPLETE;
  // Where the JIT is not available, pcre2_match() interprets the pattern.
  if (!(form->modes & mode)) (void)pcre2_jit_compile(form->code, mode);
  form->modes |= mode;
  for (;;) {
    int result = pcre2_match(form->code, (PCRE2_SPTR)(subject.len ? subject.ptr : ""), subject.len, from,
                             options | PCRE2_NO_UTF_CHECK, regex->groups, regex->limits);
    if (result != PCRE2_ERROR_JIT_STACKLIMIT || regex->stack) return result;
    regex->stack = allocated(pcre2_jit_stack_create(STACK_BYTES / 32, STACK_BYTES, NULL));
    pcre2_jit_stack_assign(regex->limits, NULL, regex->stack);
  }
}

// No error of PCRE2's has this code.
enum { SEARCH_TOO_LONG = -1000 };

typedef struct {
  vr_regex *regex;
  vr_text subject;
  uint32_t options;
  vr_budget *budget;
  uint64_t spent;
  size_t position; // of the last callback
} search;

// Returns 0, or the error that ends the search.
static int spend(search *self, uint64_t steps) {
  self->spent += steps;
  if (!vr_budget_spend(self->budget, steps)) return PCRE2_ERROR_CALLOUT;
  return self->spent > VR_FREE_STEPS + self->subject.len * SEARCH_STEPS_PER_BYTE ? SEARCH_TOO_LONG : 0;
}

static int count_item(pcre2_callout_block *block, void *context) {
  search *self = context;
  size_t scanned = block->current_position > self->position ? block->current_position - self->position : 0;
  self->position = block->current_position;
  return spend(self, COST_OF_ITEM + scanned / 2);
}

static int run_counted(search *self, size_t from) {
  enum { COST_WITHOUT_CALLOUTS = VR_FREE_STEPS / 100 };
  vr_regex *regex = self->regex;
  int error_code = 0;
  PCRE2_SIZE place = 0;
  if (!regex->counted.code)
    regex->counted.code = compile(regex->source, PCRE2_AUTO_CALLOUT, &error_code, &place);
  // A very long pattern is too large to compile with callbacks, so it is charged a fixed cost.
  int result = regex->counted.code ? 0 : spend(self, COST_WITHOUT_CALLOUTS);
  if (result) return result;
  self->position = from;
  pcre2_set_match_limit(regex->limits, MATCH_STEPS);
  pcre2_set_callout(regex->limits, count_item, self);
  result =
      run(regex, regex->counted.code ? &regex->counted : &regex->quick, self->subject, from, self->options);
  pcre2_set_callout(regex->limits, NULL, NULL);
  return result;
}

// Each step of an attempt may scan all the rest of the subject.
static int run_quick(search *self, size_t from) {
  uint64_t steps = self->regex->repeats ? UNSEEN_BYTES / (self->subject.len - from + 1) : UNCOUNTED_STEPS;
  pcre2_set_match_limit(self->regex->limits, steps < UNCOUNTED_STEPS ? (uint32_t)steps : UNCOUNTED_STEPS);
  return run(self->regex, &self->regex->quick, self->subject, from, self->options);
}

// The coarse clock only raises a suspicion, since it also moves while other programs have the processor.
static int run_timed(search *self, size_t from, bool *is_slow) {
  vr_regex *regex = self->regex;
  bool is_timed = regex->to_time > 0;
  int64_t start = is_timed ? vr_thread_clock() : vr_coarse_clock();
  int result = run_quick(self, from);
  int64_t time = (is_timed ? vr_thread_clock() : vr_coarse_clock()) - start;
  *is_slow = is_timed && time > SLOW_NANOSECONDS;
  regex->to_time = time > SLOW_NANOSECONDS ? TIMED_SLICES : regex->to_time - is_timed;
  int error = *is_slow ? spend(self, (uint64_t)time / NANOSECONDS_A_STEP) : 0;
  return error ? error : result;
}

// PCRE2 makes an attempt at both ends of a slice, so these must not lie inside a character or a CRLF.
static bool can_begin_at(vr_text subject, size_t at) {
  return ((uint8_t)subject.ptr[at] & 0xc0U) != 0x80 &&
         (subject.ptr[at] != '\n' || subject.ptr[at - 1] != '\r');
}

// Slices grow until one could scan UNSEEN_BYTES. Slow ones go on growing, because PCRE2 often scans a long
// run just once in a call, however many attempts the call makes. If they only get slower, the limit soon
// stops them.
static int run_in_slices(search *self, size_t from) {
  vr_text subject = self->subject;
  int result = 0;
  for (size_t size = FIRST_SLICE;;) {
    size_t next = from + size;
    while (next < subject.len && !can_begin_at(subject, next))
      next++;
    bool is_last = next >= subject.len, is_slow = false;
    pcre2_set_offset_limit(self->regex->limits, is_last ? PCRE2_UNSET : next);
    result = run_timed(self, from, &is_slow);
    if (is_last || result != PCRE2_ERROR_NOMATCH) break;
    self->options &= ~(uint32_t)PCRE2_NOTEMPTY_ATSTART;
    from = next;
    if (is_slow || 2 * size * (subject.len - from) <= UNSEEN_BYTES) size *= 2;
  }
  pcre2_set_offset_limit(self->regex->limits, PCRE2_UNSET);
  return result == PCRE2_ERROR_MATCHLIMIT ? run_counted(self, from) : result;
}

static int run_search(search *self, size_t from) {
  const vr_regex *regex = self->regex;
  bool may_scan_far = regex->repeats && self->subject.len - from > FIRST_SLICE, is_slow = false;
  if (may_scan_far && regex->needs_whole) return run_counted(self, from);
  if (may_scan_far && !regex->is_anchored) return run_in_slices(self, from);
  int result = may_scan_far ? run_timed(self, from, &is_slow) : run_quick(self, from);
  return result == PCRE2_ERROR_MATCHLIMIT ? run_counted(self, from) : result;
}

static int match(vr_regex *regex, vr_text subject, size_t from, uint32_t options) {
  search self = {.regex = regex, .subject = subject, .options = options};
  self.budget = regex->budget ? regex->budget : &(vr_budget){.earned = subject.len * VR_STEPS_PER_BYTE};
  int result = run_search(&self, from);
  size_t end = result > 0 ? pcre2_get_ovector_pointer(regex->groups)[1] : subject.len;
  self.budget->spent += COST_OF_SEARCH + (end > from ? end - from : 0) / BYTES_A_STEP;
  return result;
}

static void explain(vr_regex *regex, int result, vr_error *error) {
  char limit[128];
  if (result == SEARCH_TOO_LONG)
    (void)snprintf(limit, sizeof limit, "one search may take %d steps, and %d more for each byte",
                   VR_FREE_STEPS, SEARCH_STEPS_PER_BYTE);
  else if (result == PCRE2_ERROR_CALLOUT)
    (void)snprintf(limit, sizeof limit, "the work limit is %d steps, and more for each row or byte",
                   VR_FREE_STEPS);
  else if (result == PCRE2_ERROR_MATCHLIMIT)
    (void)snprintf(limit, sizeof limit, "%d steps for one match", MATCH_STEPS);
  else if (result == PCRE2_ERROR_JIT_STACKLIMIT)
    (void)snprintf(limit, sizeof limit, "%d MiB of stack", STACK_BYTES >> 20);
  else
    (void)pcre2_get_error_message(result, (PCRE2_UCHAR *)limit, sizeof limit);
  vr_error_set(error, "the regex %s hit a limit of the engine (%s); make it backtrack less",
               vr_printed(&regex->arena, regex->pattern, VR_PRINT_BRIEF).ptr, limit);
}

static vr_text as_utf8(vr_regex *regex, vr_text subject) {
  if (vr_utf8_valid_prefix(subject) == subject.len) return subject;
  regex->repaired.len = 0;
  vr_utf8_repair(&regex->repaired, subject);
  return vr_buffer_text(&regex->repaired);
}

// PCRE2 refuses \K in a lookaround, but not in a group that one calls. Such a match may end before it begins,
// or begin before the search does, and so be found for ever.
static vr_match check_bounds(vr_regex *regex, size_t from, vr_error *error) {
  const PCRE2_SIZE *pair = pcre2_get_ovector_pointer(regex->groups);
  if (from <= pair[0] && pair[0] <= pair[1]) return VR_MATCH_YES;
  vr_error_set(error, "the regex %s reaches \\K from a lookahead or lookbehind, which is not allowed",
               vr_printed(&regex->arena, regex->pattern, VR_PRINT_BRIEF).ptr);
  return VR_MATCH_ERROR;
}

vr_match vr_regex_search(vr_regex *regex, vr_text subject, size_t from, unsigned options, vr_error *error) {
  if (!(options & VR_MATCH_IS_UTF8)) subject = as_utf8(regex, subject);
  int result = match(regex, subject, from,
                     (options & VR_MATCH_MORE_FOLLOWS ? PCRE2_PARTIAL_HARD : 0) |
                         (options & VR_MATCH_NOT_AT_START ? PCRE2_NOTBOL : 0) |
                         (options & VR_MATCH_NOT_EMPTY ? PCRE2_NOTEMPTY_ATSTART : 0));
  regex->group_count = result == PCRE2_ERROR_PARTIAL ? 1 : result;
  if (result > 0) return check_bounds(regex, from, error);
  if (result == PCRE2_ERROR_NOMATCH) return VR_MATCH_NO;
  if (result == PCRE2_ERROR_PARTIAL) return VR_MATCH_PARTIAL;
  explain(regex, result, error);
  return VR_MATCH_ERROR;
}

bool vr_regex_finds(vr_regex *regex, vr_text subject) {
  vr_error unused;
  return regex && vr_regex_search(regex, subject, 0, 0, &unused) == VR_MATCH_YES;
}

bool vr_regex_group(const vr_regex *regex, uint32_t group, size_t *start, size_t *end) {
  if ((int64_t)group >= regex->group_count) return false;
  const PCRE2_SIZE *pair = pcre2_get_ovector_pointer(regex->groups) + 2 * (size_t)group;
  *start = pair[0];
  *end = pair[1];
  return pair[0] != PCRE2_UNSET;
}

uint32_t vr_regex_group_count(const vr_regex *regex) {
  return pattern_info(regex, PCRE2_INFO_CAPTURECOUNT);
}

size_t vr_regex_name_count(const vr_regex *regex) {
  return regex->name_count;
}

vr_text vr_regex_name(const vr_regex *regex, size_t index, uint32_t *group) {
  const char *name = name_of(regex->names[index]);
  PCRE2_SPTR entry = NULL;
  PCRE2_SPTR last = NULL;
  int size = pcre2_substring_nametable_scan(regex->quick.code, (PCRE2_SPTR)name, &entry, &last);
  size_t start = 0;
  size_t end = 0;
  while (entry < last && !vr_regex_group(regex, group_of(entry), &start, &end))
    entry += size;
  *group = group_of(entry);
  return vr_text_from(name);
}

size_t vr_regex_lookbehind(const vr_regex *regex) {
  // PCRE2 reports the longest single lookbehind, in characters. Nested ones add up, and each needs a "(".
  size_t groups = 1;
  for (size_t i = 0; i < regex->pattern.len; i++)
    groups += regex->pattern.s[i] == '(';
  return 4 * (groups * pattern_info(regex, PCRE2_INFO_MAXLOOKBEHIND) + 1);
}

// PCRE2's DFA matcher does not backtrack, so no glob can hit a limit. One short match is not worth the JIT.
static bool matches_in_one_pass(vr_regex *regex, vr_text subject) {
  int result = PCRE2_ERROR_DFA_WSSIZE;
  for (size_t room = 256; result == PCRE2_ERROR_DFA_WSSIZE; room *= 2) {
    int *states = vr_resize(NULL, room, sizeof *states);
    result = pcre2_dfa_match(regex->quick.code, (PCRE2_SPTR)(subject.len ? subject.ptr : ""), subject.len, 0,
                             0, regex->groups, NULL, states, room);
    free(states);
  }
  return result >= 0;
}

bool vr_glob_matches(vr_text glob, vr_text text, bool path) {
  vr_buffer pattern = {0};
  vr_regex_from_glob(&pattern, glob, path);
  vr_error error;
  vr_regex *regex = vr_regex_compile(vr_textual(VR_REGEX, vr_buffer_text(&pattern)), NULL, &error);
  bool matches = regex && matches_in_one_pass(regex, as_utf8(regex, text));
  vr_regex_free(regex);
  vr_buffer_free(&pattern);
  return matches;
}
