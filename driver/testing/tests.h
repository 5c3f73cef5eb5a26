// Runs the tests of a pack's rules.
#ifndef VR_TESTING_TESTS_H
#define VR_TESTING_TESTS_H

#include "runtime/engine/engine.h"

// Adds an outcome for each test that names a selected rule, and then a skipped one for each selected rule
// that no test makes fail. All have `name` as their run. `folder` is the pack's, and its sources must have
// names that can be opened. False if there is no such test, or if one allows no verdict.
bool vr_run_tests(const vr_job *job, vr_text name, vr_text folder, vr_report *report, vr_error *error);

#endif
