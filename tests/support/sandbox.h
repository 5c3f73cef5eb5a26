// A fresh working directory for each test, with files and seeded random text to put in it.
#ifndef VR_TESTS_SANDBOX_H
#define VR_TESTS_SANDBOX_H

#include "runtime/run/run.h"
#include "tests/support/unit.h"

#define sandboxed_test(name) cmocka_unit_test_setup_teardown(name, sandbox_enter, sandbox_leave)

int sandbox_enter(void **state);
int sandbox_leave(void **state);

// Makes the directories on the way, too. The input points to `path`.
vr_input sandbox_write(const char *path, vr_text contents);
// Each adds one member or frame.
void sandbox_gzip(vr_buffer *out, vr_text contents);
void sandbox_zstd(vr_buffer *out, vr_text contents);

// A number below `limit`, the same on every machine.
size_t sandbox_random(uint64_t *seed, size_t limit);
// Adds `count` pieces, chosen at random.
void sandbox_scramble(vr_buffer *out, uint64_t *seed, const char *const *pieces, size_t choices,
                      size_t count);

#define assert_error(error, part) sandbox_check_error(&(error), (part), __FILE__, __LINE__)
void sandbox_check_error(const vr_error *error, const char *part, const char *file, int line);

#endif
