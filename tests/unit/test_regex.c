// A long subject is searched in slices. That must change no result, and must stop a search that runs away.
#include "runtime/input/line_regex.h"
#include "tests/support/sandbox.h"

static void list_matches(vr_buffer *out, const char *pattern, vr_text text, unsigned options) {
  vr_error error;
  vr_regex *regex = vr_line_regex_compile(vr_textual(VR_REGEX, vr_text_from(pattern)), &error);
  assert_non_null(regex);
  size_t start = 0, end = 0;
  vr_match match = VR_MATCH_YES;
  for (unsigned more = 0; match == VR_MATCH_YES; more = start == end ? VR_MATCH_NOT_EMPTY : 0) {
    match = vr_regex_search(regex, text, end, options | more, &error);
    assert_int_not_equal(match, VR_MATCH_ERROR);
    if (match != VR_MATCH_NO) vr_regex_group(regex, 0, &start, &end);
    vr_buffer_printf(out, "%d %zu %zu,", (int)match, start, end);
  }
  vr_regex_free(regex);
}

TEST(slices_find_what_one_search_does) {
  static const char *const patterns[] = {"x+y",           "^x*$",  "(?<=a)x+",  "x.*y",
                                         "€+x\\Kb*",      "\\w+x", "x+(?=.*y)", "x[^y]*y",
                                         "y\\s*(?:a|€)+", "x*\\z", ".*xy",      "(?=x)b*"};
  static const char *const pieces[] = {"a", "b", "ab ", "€", "😀", "a\r\n", "b\n"};
  static const char *const rare[] = {"x", "y", "xy", "\r\n", "€x"};
  uint64_t seed = 1;
  for (int round = 0; round < 40; round++) {
    vr_buffer text = {0};
    for (int i = 0; i < 8; i++) {
      sandbox_scramble(&text, &seed, pieces, VR_COUNT(pieces), 100 + sandbox_random(&seed, 300));
      sandbox_scramble(&text, &seed, rare, VR_COUNT(rare), 1);
    }
    for (size_t i = 0; i < VR_COUNT(patterns); i++) {
      vr_buffer found = {0}, expected = {0}, whole = {0};
      // A pattern that seems to hold a verb is never searched in slices.
      vr_buffer_printf(&whole, "%s(?#(*)", patterns[i]);
      unsigned options = round % 2 ? VR_MATCH_MORE_FOLLOWS : 0;
      list_matches(&found, patterns[i], vr_buffer_text(&text), options);
      list_matches(&expected, whole.data, vr_buffer_text(&text), options);
      assert_string_equal(found.data, expected.data);
      vr_buffer_free(&found);
      vr_buffer_free(&expected);
      vr_buffer_free(&whole);
    }
    vr_buffer_free(&text);
  }
}

// Searches a megabyte of `piece`, with nearly all the free steps already spent.
static vr_match search_repeated(const char *pattern, const char *piece, vr_error *error) {
  vr_buffer text = {0};
  while (text.len < 1000000)
    vr_buffer_puts(&text, piece);
  vr_budget budget = {.spent = VR_FREE_STEPS - VR_FREE_STEPS / 20};
  vr_regex *regex = vr_regex_compile(vr_textual(VR_REGEX, vr_text_from(pattern)), NULL, error);
  vr_regex_charge_to(regex, &budget);
  vr_match match = vr_regex_search(regex, vr_buffer_text(&text), 0, 0, error);
  vr_regex_free(regex);
  vr_buffer_free(&text);
  return match;
}

TEST(a_quadratic_search_meets_the_limit) {
  static const char *const cases[][2] = {
      {"(?=.*x)y", "y"}, {"(?=[^q]*x)y", "y\n"}, {"^.*(?=.*x)y", "y"}, {"(?=.*x)y(*SKIP)", "y"}};
  for (size_t i = 0; i < VR_COUNT(cases); i++) {
    vr_error error;
    assert_int_equal(search_repeated(cases[i][0], cases[i][1], &error), VR_MATCH_ERROR);
    assert_error(error, "hit a limit of the engine");
  }
}

TEST(a_linear_search_does_not) {
  vr_error error;
  assert_int_equal(search_repeated("(?=.*x)y", "yyyy\n", &error), VR_MATCH_NO);
  assert_int_equal(search_repeated(".*y z", "y", &error), VR_MATCH_NO);
  assert_int_equal(search_repeated("y+z\\z", "yz", &error), VR_MATCH_YES);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(slices_find_what_one_search_does),
                                     cmocka_unit_test(a_quadratic_search_meets_the_limit),
                                     cmocka_unit_test(a_linear_search_does_not)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
