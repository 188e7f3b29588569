// The arguments of a C kernel.
#ifndef NEAP_CALL_H
#define NEAP_CALL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  // Each points at cell (0, 0, 0). A kernel may read up to 4 KiB beyond either end of an input's halo.
  const void *const *inputs;
  void *const *outputs;
  const double *params;
  int64_t stride[3];       // In elements; the first is 1.
  int64_t other_stride[3]; // Of the inputs that lie on another grid.
  int from[3], to[3];      // The cells to compute; `to` is excluded.
  int entries;             // In the list of a listed kernel.
  bool stream;             // The outputs will leave the cache before they are read, so write them past it.
  uint64_t draw;           // Selects the random numbers.

  // A reduction writes one partial result for each segment of each line, for each output in turn.
  double *partials;
  int64_t partial_stride;

  // The first cell, by z, y and x, where an output was not finite. Start with fault_output = -1.
  int fault_cell[3], fault_output;
  // Unless 0, the first of the kernel's limits that was passed, from 1. The cell is then the first that passed it, and
  // the value is the greatest, or the square of that if the limit is on a square root.
  int fault_limit;
  double fault_value;
} NeapCall;

#endif
