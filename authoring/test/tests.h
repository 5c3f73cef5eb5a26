// `vrun test`: a pack with `test` blocks goes in, and a report with one outcome for each test comes out.
//
// A test gives rows, params or the path of a recorded run, and says which rules must pass or fail on them.
// For example, it may give one kernel that lasts 2ms and expect a rule with a limit of 1ms to fail. The given
// rows, called a "fixture", become an ordinary run with a reader of its own (setup.c). So a rule is tested by
// the same engine that evaluates it in CI.
#ifndef VR_TEST_TESTS_H
#define VR_TEST_TESTS_H

#include "driver/packs/load.h"
#include "runtime/engine/engine.h"

// Adds an outcome for each test that names a selected rule, and then a skipped one for each selected rule
// that no test makes fail. All have `name` as their run. The job's pack is the loaded one, for which this
// calls vr_loaded_use_paths(). False if there is no such test, or if one allows no verdict.
// If there are `titles`, only those tests run, and no skipped outcomes follow them.
bool vr_run_tests(vr_loaded_pack *loaded, const vr_job *job, const vr_words *titles, vr_text name,
                  vr_report *report, vr_error *error);

#endif
