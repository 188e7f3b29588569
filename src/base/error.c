#include "src/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, ErrorStatus status, const char *format, ...) {
  error->status = status;
  va_list args;
  va_start(args, format);
  vsnprintf(error->message, sizeof error->message, format, args);
  va_end(args);
}
