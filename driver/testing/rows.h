// From the records that a test gives to whole rows.
#ifndef VR_TESTING_ROWS_H
#define VR_TESTING_ROWS_H

#include "runtime/readers/given/given.h"

// Adds the rows, with defaults for the fields that they omit, and marks their table as recorded. They must
// suit the table (see vr_given_suits()), and last as long as `into`.
bool vr_given_add(vr_given_rows *into, vr_table table, vr_value rows, vr_error *error);
// Runs after the last table is added.
void vr_given_finish(vr_given_rows *rows, vr_format format);
void vr_given_free(vr_given_rows *rows);

#endif
