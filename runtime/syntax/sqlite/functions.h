// Limits the SQL functions whose time can be the product of two arguments' lengths, such as instr() and LIKE.
// SQLite cannot interrupt a function, so a single call on two long texts could take hours.
#ifndef VR_SYNTAX_SQLITE_FUNCTIONS_H
#define VR_SYNTAX_SQLITE_FUNCTIONS_H

#include "base/error.h"

#include <sqlite3.h>
#include <stdint.h>

typedef struct {
  int64_t time_left;   // in nanoseconds, for what the calls take beyond reading their arguments once
  const char *stopped; // the function that met a limit, or NULL. Its query ends with SQLITE_INTERRUPT
} vr_function_limit;

// The limit must outlive the connection.
void vr_limit_functions(vr_function_limit *limit, sqlite3 *handle);
// Says which function met which limit, and is false.
bool vr_function_limit_fail(const vr_function_limit *limit, const char *shown, vr_error *error);

#endif
