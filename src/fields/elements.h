// Converts between doubles and the types that a slab stores, exactly as a compiled kernel does.
#ifndef NEAP_FIELDS_ELEMENTS_H
#define NEAP_FIELDS_ELEMENTS_H

#include "gen/kernel.h"

// These two go through elements `first`, `first + stride` and so on.
void elements_load(GenType type, const void *elements, int64_t first, int64_t stride, int count, double *values);
void elements_store(GenType type, void *elements, int64_t first, int64_t stride, int count, const double *values);

// The position of the first value that would not be finite once stored, or would not fit in a u8; or -1.
int elements_find_fault(GenType type, int count, const double *values);
static inline bool element_can_hold(GenType type, double value) { return elements_find_fault(type, 1, &value) < 0; }

#endif
