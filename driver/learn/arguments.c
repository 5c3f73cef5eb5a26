// Proposes that the arguments of a name's first call are those of all its calls.
#include "common/number.h"
#include "common/regex.h"
#include "driver/drafting/spell.h"
#include "driver/learn/draft.h"

enum { MOST_PROPOSED = 200, MOST_LINES = 12, LONGEST_NAME = 60, LARGEST_HEX = 1 << 20 };

// In a single run an address or an id looks constant, so it has to be known by its key or by its looks.
typedef enum { SIZE_KEY, CHANCE_KEY, PLAIN_VALUE, SIGN_COUNT } sign;

static const char *const signs[SIGN_COUNT] = {
    [SIZE_KEY] = "(?i)size|bytes|count|elem|len|width|height|pitch",
    [CHANCE_KEY] =
        "(?i)ptr|addr|stream|event|handle|corr|dst|src|dest|source|buf|comm|ctx|context|queue|signal|"
        "func|module|graph|time|_ns$|id[sx]?$|index|seq|seed|device|agent|host|node|port|file|path|"
        "name|request|thread|offset|^(begin|start|end|ts|fd|key|data|depth)$",
    [PLAIN_VALUE] = "^(?!.*(0[xX]|\\d{6}|[[:xdigit:]]{8}))([A-Za-z]\\w{0,39}|\\{[\\w =,]{1,38}\\})\\z",
};

static bool shows(vr_regex *const *regexes, sign which, vr_text text) {
  vr_error unused;
  return vr_regex_search(regexes[which], text, 0, 0, &unused) == VR_MATCH_YES;
}

// The value to compare with, or a missing one if another sound run may well have another.
static vr_value lasting_value(vr_regex *const *regexes, vr_text key, vr_value value) {
  bool is_size = shows(regexes, SIZE_KEY, key), is_hex = false;
  if (key.len > LONGEST_NAME || !vr_can_spell(vr_string(key)) ||
      (!is_size && shows(regexes, CHANCE_KEY, key)))
    return vr_missing();
  if (value.kind == VR_TEXT) {
    vr_text text = vr_text_of(value);
    is_hex = vr_text_contains(text, "x") || vr_text_contains(text, "X");
    if (!vr_parse_number(text, &value))
      return shows(regexes, PLAIN_VALUE, text) ? vr_string(text) : vr_missing();
  }
  vr_wide largest = is_size && !is_hex ? (vr_wide)1 << 36U : is_size || !is_hex ? LARGEST_HEX : -1;
  bool is_small = value.kind == VR_INT && vr_wide_of(value) <= largest && -vr_wide_of(value) <= largest;
  return is_small ? value : vr_missing();
}

static void propose_call(vr_draft *draft, vr_regex *const *regexes, vr_value name, vr_value arguments) {
  vr_arena *arena = draft->survey->arena;
  if (arguments.kind != VR_RECORD || name.len > LONGEST_NAME || !vr_can_spell(name)) return;
  const char *head = VR_DRAFT_TEXT(draft, "every calls where name == %s: ", vr_spell(arena, name));
  for (size_t i = 0; i < arguments.len; i++) {
    vr_text key = vr_text_of(arguments.items[2 * i]);
    vr_value value = lasting_value(regexes, key, arguments.items[2 * i + 1]);
    if (!vr_is_absent(value))
      vr_draft_propose(draft, head)->term =
          VR_DRAFT_TEXT(draft, "%s == %s", vr_spell_argument(arena, key), vr_spell(arena, value));
  }
}

void vr_propose_arguments(vr_draft *draft) {
  const vr_inventory *survey = draft->survey;
  vr_regex *regexes[SIGN_COUNT];
  vr_error unused;
  for (sign which = 0; which < SIGN_COUNT; which++)
    regexes[which] = vr_regex_compile(vr_textual(VR_REGEX, vr_text_from(signs[which])), NULL, &unused);
  vr_draft_begin_rule(draft, (vr_draft_rule){"same_arguments", "Calls keep their constant arguments",
                                             vr_draft_guard(draft, VR_LISTED_CALLS), MOST_LINES});
  size_t first = draft->checks.count;
  // What holds of all the views holds of the first that has arguments.
  for (size_t view = 0; view < survey->views.count && draft->checks.count == first; view++) {
    vr_value calls = vr_fact_list(survey, survey->views.items[view], VR_FACT_ARGUMENTS);
    for (size_t i = 0; i < calls.len && draft->checks.count < first + MOST_PROPOSED; i++)
      propose_call(draft, regexes, calls.items[i].items[0], calls.items[i].items[1]);
  }
  for (sign which = 0; which < SIGN_COUNT; which++)
    vr_regex_free(regexes[which]);
}
