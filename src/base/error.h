// Errors are returned: a function gives false or NULL, and fills in its caller's Error.
#ifndef NEAP_BASE_ERROR_H
#define NEAP_BASE_ERROR_H

#include <stdbool.h>

// The program's exit status.
typedef enum { ERROR_NONE, ERROR_FAILED, ERROR_USAGE } ErrorStatus;

typedef struct {
  ErrorStatus status;
  char message[2048];
} Error;

void error_set(Error *error, ErrorStatus status, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Each is false, so that a function can end with `return FAIL(...)`.
#define FAIL(error, ...) (error_set(error, ERROR_FAILED, __VA_ARGS__), false)
#define REFUSE(error, ...) (error_set(error, ERROR_USAGE, __VA_ARGS__), false)
#define OUT_OF_MEMORY(error) FAIL(error, "out of memory")

#endif
