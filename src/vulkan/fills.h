// Joins the passes that fill one slab's ghost cells and wall faces, so that they take one dispatch and one wave.
// A corner is filled from a ghost. Joined, it follows the rules back to a cell that none of the passes writes.
#ifndef NEAP_VULKAN_FILLS_H
#define NEAP_VULKAN_FILLS_H

#include "src/vulkan/waves.h"

// A boundary that gives `scale` times the mirror cell, plus `sign` times a value that is the same in every cell.
typedef struct {
  int scale, sign; // -1, 0 or 1.
  GenValue offset;
} PlainRule;

bool fills_find_rule(const GenKernel *kernel, PlainRule *rule);

// How many passes from this one on can be joined: 0 unless it has a plain rule whose parameters the host knows.
int fills_count(const Waves *waves, const Pass *first);

#endif
