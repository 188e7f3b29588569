// A back end made of two. It runs each pass on both from the same inputs, notes how far the second's results
// are from the first's, and goes on from the first's.
#ifndef NEAP_TWIN_TWIN_H
#define NEAP_TWIN_TWIN_H

#include "src/backend.h"

typedef struct {
  const char *label;
  const GenKernel *kernel;
  int passes;
  double difference; // The largest, relative to the size of the pass's inputs and outputs.
} TwinRow;

// Takes over both back ends, and closes them on failure.
Backend *twin_open(Backend *reference, Backend *other, Error *error);
// One row for each kernel that has run. None if the back end is no twin.
const TwinRow *twin_rows(const Backend *backend, int *count);

#endif
