// The language's regular expressions, on PCRE2.
#include "common/regex.h"

#include "common/print.h"
#include "common/utf8.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_STEPS = 100000000, STACK_BYTES = 32 << 20, HEAP_KIB = 256 << 10 };

struct vr_regex {
  vr_arena arena;
  vr_value pattern;
  pcre2_code *code;
  pcre2_match_data *groups;
  pcre2_match_context *limits;
  pcre2_jit_stack *stack; // made when the machine's own stack proves too small
  uint32_t compiled;      // the JIT modes that have been tried
  int group_count;        // how many the last match set
};

static void *made(void *object) {
  if (!object) vr_out_of_memory();
  return object;
}

static uint32_t options_of(vr_value pattern) {
  return PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
         (pattern.flags & VR_REGEX_I ? PCRE2_CASELESS : 0) |
         (pattern.flags & VR_REGEX_M ? PCRE2_MULTILINE : 0) |
         (pattern.flags & VR_REGEX_S ? PCRE2_DOTALL : 0) | (pattern.flags & VR_REGEX_X ? PCRE2_EXTENDED : 0);
}

vr_regex *vr_regex_compile(vr_value pattern, size_t *offset, vr_error *error) {
  int flaw = 0;
  PCRE2_SIZE place = 0;
  pcre2_code *code = pcre2_compile((PCRE2_SPTR)(pattern.len ? pattern.s : ""), pattern.len,
                                   options_of(pattern), &flaw, &place, NULL);
  if (!code) {
    if (flaw == PCRE2_ERROR_HEAP_FAILED) vr_out_of_memory();
    (void)pcre2_get_error_message(flaw, (PCRE2_UCHAR *)error->message, sizeof error->message);
    if (offset) *offset = place;
    return NULL;
  }
  vr_regex *regex = vr_alloc(1, sizeof *regex);
  pattern.flags &= VR_REGEX_OPTIONS;
  regex->pattern = vr_value_copy(&regex->arena, pattern);
  regex->code = code;
  regex->groups = made(pcre2_match_data_create_from_pattern(code, NULL));
  regex->limits = made(pcre2_match_context_create(NULL));
  pcre2_set_match_limit(regex->limits, MATCH_STEPS);
  pcre2_set_heap_limit(regex->limits, HEAP_KIB);
  return regex;
}

void vr_regex_free(vr_regex *regex) {
  if (!regex) return;
  pcre2_jit_stack_free(regex->stack);
  pcre2_match_context_free(regex->limits);
  pcre2_match_data_free(regex->groups);
  pcre2_code_free(regex->code);
  vr_arena_free(&regex->arena);
  free(regex);
}

static int match(vr_regex *regex, vr_text subject, size_t from, uint32_t options) {
  uint32_t mode = options & PCRE2_PARTIAL_HARD ? PCRE2_JIT_PARTIAL_HARD : PCRE2_JIT_COMPLETE;
  // Where the JIT is not available, pcre2_match() interprets the pattern.
  if (!(regex->compiled & mode)) (void)pcre2_jit_compile(regex->code, mode);
  regex->compiled |= mode;
  for (;;) {
    int result = pcre2_match(regex->code, (PCRE2_SPTR)(subject.len ? subject.ptr : ""), subject.len, from,
                             options, regex->groups, regex->limits);
    if (result != PCRE2_ERROR_JIT_STACKLIMIT || regex->stack) return result;
    regex->stack = made(pcre2_jit_stack_create(STACK_BYTES / 32, STACK_BYTES, NULL));
    pcre2_jit_stack_assign(regex->limits, NULL, regex->stack);
  }
}

vr_match vr_regex_search(vr_regex *regex, vr_text subject, size_t from, unsigned options, vr_error *error) {
  int result = match(regex, subject, from,
                     (options & VR_MATCH_MORE_FOLLOWS ? PCRE2_PARTIAL_HARD : 0) |
                         (options & VR_MATCH_NOT_AT_START ? PCRE2_NOTBOL : 0) |
                         (options & VR_MATCH_NOT_EMPTY ? PCRE2_NOTEMPTY_ATSTART : 0));
  regex->group_count = result == PCRE2_ERROR_PARTIAL ? 1 : result;
  if (result > 0) return VR_MATCH_YES;
  if (result == PCRE2_ERROR_NOMATCH) return VR_MATCH_NO;
  if (result == PCRE2_ERROR_PARTIAL) return VR_MATCH_PARTIAL;
  PCRE2_UCHAR cause[128];
  (void)pcre2_get_error_message(result, cause, sizeof cause);
  vr_error_set(error, "the regex %s hit a limit of the engine (%s); make it backtrack less",
               vr_printed(&regex->arena, regex->pattern, VR_PRINT_BRIEF).ptr, (const char *)cause);
  return VR_MATCH_ERROR;
}

bool vr_regex_group(const vr_regex *regex, uint32_t group, size_t *start, size_t *end) {
  if ((int64_t)group >= regex->group_count) return false;
  const PCRE2_SIZE *pair = pcre2_get_ovector_pointer(regex->groups) + 2 * (size_t)group;
  *start = pair[0];
  *end = pair[1];
  return pair[0] != PCRE2_UNSET;
}

static uint32_t number_about(const vr_regex *regex, uint32_t what) {
  uint32_t number = 0;
  (void)pcre2_pattern_info(regex->code, what, &number);
  return number;
}

size_t vr_regex_name_count(const vr_regex *regex) {
  return number_about(regex, PCRE2_INFO_NAMECOUNT);
}

// PCRE2's table is in alphabetical order. Each entry is a two-byte group number, then the name.
vr_text vr_regex_name(const vr_regex *regex, size_t index, uint32_t *group) {
  PCRE2_SPTR table = NULL;
  (void)pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, &table);
  size_t size = number_about(regex, PCRE2_INFO_NAMEENTRYSIZE);
  size_t count = vr_regex_name_count(regex);
  for (size_t i = 0; i < count; i++) {
    PCRE2_SPTR entry = table + i * size;
    size_t earlier = 0;
    for (size_t j = 0; j < count; j++)
      earlier += memcmp(table + j * size, entry, 2) < 0;
    if (earlier != index) continue;
    *group = (uint32_t)entry[0] << 8U | entry[1];
    return vr_text_from((const char *)entry + 2);
  }
  *group = 0;
  return VR_TEXT_OF("");
}

size_t vr_regex_reach_back(const vr_regex *regex) {
  // PCRE2 reports the longest single lookbehind, in characters. Nested ones add up, and each needs a "(".
  size_t groups = 1;
  for (size_t i = 0; i < regex->pattern.len; i++)
    groups += regex->pattern.s[i] == '(';
  return 4 * (groups * number_about(regex, PCRE2_INFO_MAXLOOKBEHIND) + 1);
}

void vr_regex_escape(vr_buffer *out, vr_text text) {
  for (size_t i = 0; i < text.len; i++) {
    uint8_t byte = (uint8_t)text.ptr[i];
    if (byte < ' ') {
      vr_buffer_printf(out, "\\x%02x", byte);
      continue;
    }
    if (strchr("\\^$.|?*+()[]{}-# ", byte)) vr_buffer_putc(out, '\\');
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
  for (size_t i = first; i < end; i++)
    if (glob.ptr[i] == '-')
      vr_buffer_putc(out, '-');
    else
      vr_regex_escape(out, vr_text_slice(glob, i, i + 1));
  vr_buffer_putc(out, ']');
  return end + 1;
}

void vr_regex_from_glob(vr_buffer *out, vr_text glob, bool path) {
  vr_buffer_puts(out, "(?s)^");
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

bool vr_glob_matches(vr_text glob, vr_text text, bool path) {
  vr_buffer pattern = {0};
  vr_buffer subject = {0};
  vr_regex_from_glob(&pattern, glob, path);
  vr_utf8_mend(&subject, text);
  vr_error error;
  vr_regex *regex = vr_regex_compile(vr_textual(VR_REGEX, vr_buffer_text(&pattern)), NULL, &error);
  // One short match is not worth the JIT's time.
  if (regex) regex->compiled = PCRE2_JIT_COMPLETE;
  bool matches = regex && vr_regex_search(regex, vr_buffer_text(&subject), 0, 0, &error) == VR_MATCH_YES;
  vr_regex_free(regex);
  vr_buffer_free(&subject);
  vr_buffer_free(&pattern);
  return matches;
}
