// Applies --rule and --tag.
#include "driver/select.h"

#include "common/regex.h"
#include "driver/choice.h"

// Whether a filter's word picks the rule. What it might have meant goes to the choice.
typedef bool matcher(const vr_pack *pack, const vr_rule *rule, vr_choice *choice);

typedef struct {
  const char *flag, *other_flag, *complaint;
  matcher *matches;
  const vr_words *words;
} filter;

static bool matches_name(const vr_pack *pack, const vr_rule *rule, vr_choice *choice) {
  vr_text name = vr_pack_text(pack, rule->name);
  return vr_choice_offer(choice, name) || vr_glob_matches(choice->suggestion.word, name, false);
}

static bool matches_tag(const vr_pack *pack, const vr_rule *rule, vr_choice *choice) {
  vr_value tags = pack->constants.items[rule->tags];
  for (size_t i = 0; i < vr_item_count(tags); i++)
    if (vr_choice_offer(choice, vr_text_of(tags.items[i]))) return true;
  return false;
}

static bool passes(const vr_pack *pack, const vr_rule *rule, const filter *by) {
  for (size_t i = 0; i < by->words->count; i++)
    if (by->matches(pack, rule, &(vr_choice){.suggestion.word = vr_text_from(by->words->items[i])}))
      return true;
  return by->words->count == 0;
}

// With `selected`, only those rules count.
static bool each_word_selects(const vr_pack *pack, const filter *by, const bool *selected, vr_error *error) {
  for (size_t i = 0; i < by->words->count; i++) {
    const char *word = by->words->items[i];
    vr_choice choice = {.suggestion.word = vr_text_from(word)};
    bool found = false;
    for (size_t rule = 0; rule < pack->rules.count && !found; rule++)
      found = !pack->rules.items[rule].workload && (!selected || selected[rule]) &&
              by->matches(pack, &pack->rules.items[rule], &choice);
    if (found) continue;
    if (selected)
      return VR_FAIL(error, "%s %s: %s excludes every rule that it selects", by->flag, word, by->other_flag);
    return vr_choice_fail(&choice, error, "%s %s: %s", by->flag, word, by->complaint);
  }
  return true;
}

bool vr_select_rules(const vr_pack *pack, const vr_words *globs, const vr_words *tags, vr_arena *arena,
                     const bool **selected, vr_error *error) {
  if (pack->rules.count == 0) return VR_FAIL(error, "the pack has no rule, so it checks nothing");
  const filter by_name = {"--rule", "--tag", "no rule has such a name", matches_name, globs};
  const filter by_tag = {"--tag", "--rule", "no rule has this tag", matches_tag, tags};
  bool *flags = VR_NEW_ARRAY(arena, bool, pack->rules.count);
  for (size_t i = 0; i < pack->rules.count; i++)
    flags[i] = !pack->rules.items[i].workload && passes(pack, &pack->rules.items[i], &by_name) &&
               passes(pack, &pack->rules.items[i], &by_tag);
  *selected = flags;
  return each_word_selects(pack, &by_name, NULL, error) && each_word_selects(pack, &by_tag, NULL, error) &&
         each_word_selects(pack, &by_name, flags, error) && each_word_selects(pack, &by_tag, flags, error);
}
