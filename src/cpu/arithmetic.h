// The arithmetic of a compiled kernel, to the bit, on arrays of doubles. A condition is 0 or 1.
#ifndef NEAP_CPU_ARITHMETIC_H
#define NEAP_CPU_ARITHMETIC_H

#include "gen/kernel.h"

// An operation that has arguments, other than a gather. `real` is the precision that it rounds to.
void arithmetic_apply(GenOp op, GenType real, int count, double *result, const double *const args[3]);
void arithmetic_round(GenType real, int count, double *values);
double arithmetic_random(GenType real, uint64_t draw, int stream, const int cell[3]);

#endif
