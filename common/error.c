// Why an operation gave no result.
#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

void vr_error_set(vr_error *error, const char *format, ...) {
  // The old message may be one of the arguments.
  vr_error fresh;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
  va_end(arguments);
  *error = fresh;
}
