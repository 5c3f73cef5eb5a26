// Replaces a member's value with one at an edge, or with that of another member.
#include "tests/fuzz/support/json_values.h"

#include <cJSON.h>

// The value after some colon; empty if none stands there.
static vr_text any_value(vr_text json, unsigned *seed) {
  vr_text rest = vr_text_slice(json, fuzz_below(seed, json.len), json.len);
  size_t colon = vr_text_find(rest, VR_TEXT_OF("\":"));
  if (colon == SIZE_MAX) return (vr_text){0};
  rest = vr_text_slice(rest, colon + 2, rest.len);
  const char *end = NULL;
  cJSON *value = cJSON_ParseWithLengthOpts(rest.ptr, rest.len, &end, false);
  rest.len = value ? (size_t)(end - rest.ptr) : 0;
  cJSON_Delete(value);
  return rest;
}

size_t fuzz_mutate_json(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  // clang-format off
  static const char *const edges[] = {
      "null", "true", "0", "-1", "2", "-0.0", "0.5", "1e308", "-1e308", "5e-324", "4294967295", "9223372036854775807",
      "-9223372036854775808", "18446744073709551615", "[]", "{}", "[{}]", "[null, [1]]", "{\"\": {\"a\": 1}}", "\"\"",
      "\"\\n\"", "\"\\u0000\"", "\"\\u001b[0m\\r\\u0085\\uffff\"", "\"<&\\\"${x}\\\\\""};
  // clang-format on
  vr_text json = fuzz_text(data, size), old = any_value(json, &seed);
  vr_text new =
      fuzz_below(&seed, 3) ? vr_text_from(edges[fuzz_below(&seed, VR_COUNT(edges))]) : any_value(json, &seed);
  if (!old.len || !new.len || size - old.len + new.len > max_size || fuzz_below(&seed, 3) == 0)
    return LLVMFuzzerMutate(data, size, max_size);
  size_t at = (size_t)(old.ptr - json.ptr);
  vr_buffer rest = {0};
  vr_buffer_add(&rest, new);
  vr_buffer_add(&rest, vr_text_slice(json, at + old.len, size));
  memcpy(data + at, rest.data, rest.len);
  size = at + rest.len;
  vr_buffer_free(&rest);
  return size;
}
