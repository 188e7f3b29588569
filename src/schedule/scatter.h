// The transpose of reads at computed places: values are added to the cells that they were read from. The host does
// that in one order, so the bits depend on nothing else.
#ifndef NEAP_SCHEDULE_SCATTER_H
#define NEAP_SCHEDULE_SCATTER_H

#include "src/schedule/runtime.h"

// An amount for each cell of some grid or list, and where it goes.
typedef struct {
  Component *amounts, *indices[3]; // An index that is NULL is 0.
  int offset[3];
} Scattered;

// Adds the amounts in a range to a component of f64 or f32, whose halo must hold any ghost cells that they go to.
bool scatter_add(Runtime *runtime, Component *target, const Scattered *parts, int count, Box range, Error *error);

#endif
