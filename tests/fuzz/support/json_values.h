// A mutator for JSON, since most changes of bytes only break its syntax.
#ifndef VR_TESTS_FUZZ_JSON_VALUES_H
#define VR_TESTS_FUZZ_JSON_VALUES_H

#include "tests/fuzz/support/fuzz.h"

// The body of an LLVMFuzzerCustomMutator. It replaces one member's value, or else mutates as libFuzzer does.
size_t fuzz_mutate_json(uint8_t *data, size_t size, size_t max_size, unsigned seed);

#endif
