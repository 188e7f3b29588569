// Sorts a batch's passes into waves. Passes in one wave share nothing that either writes, so a barrier between
// waves is all that they need.
#ifndef NEAP_VULKAN_WAVES_H
#define NEAP_VULKAN_WAVES_H

#include "src/backend.h"

// Writes each pass's wave, counting from 0. False when memory runs out.
// All reductions share one scratch buffer, so no two are in one wave.
bool waves_assign(const Batch *batch, int *waves);

#endif
