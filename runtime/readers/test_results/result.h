// One test's result, whichever tool reported it.
#ifndef VR_TEST_RESULTS_RESULT_H
#define VR_TEST_RESULTS_RESULT_H

#include "runtime/readers/reader.h"
#include "runtime/syntax/xml/xml.h"

// What is not known to be anything else has failed.
typedef enum { VR_TEST_FAILED, VR_TEST_PASSED, VR_TEST_SKIPPED, VR_TEST_TIMEOUT } vr_test_status;

typedef struct {
  vr_text name;
  vr_text suite, output; // missing if `ptr` is NULL
  vr_test_status status;
  vr_value duration;
  int64_t line;
} vr_test_result;

void vr_test_emit(vr_sink *sink, const vr_test_result *result);
bool vr_test_read_seconds(vr_text text, vr_value *duration);
// Whether CTest's reason for not running a test is that it was disabled or asked to be skipped. CTest counts
// any other as a failure.
bool vr_ctest_excuses(vr_text reason);
// Missing if the text is empty. Fails if it is no number.
vr_value vr_xml_seconds(vr_xml *xml, vr_text text);
// Declares the `tests` table, and reads the whole file.
vr_read_status vr_test_read_xml(const vr_input *input, vr_sink *sink, vr_xml_handlers handlers, void *state,
                                vr_error *error);

#endif
