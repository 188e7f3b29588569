// Runs a batch with one wait. Its values, fault words and argument blocks go to the device first, and the values and
// fault words come back last.
#ifndef NEAP_VULKAN_SUBMISSION_H
#define NEAP_VULKAN_SUBMISSION_H

#include "src/vulkan/gpu.h"

// The batch's slabs are Buffers.
bool submit_batch(Backend *backend, Batch *batch, Fault *fault, Error *error);

#endif
