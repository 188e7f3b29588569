// Runs a batch as one submission. Its values, fault words and argument blocks go to the device in one copy,
// and the values and fault words come back in one.
#ifndef NEAP_VULKAN_SUBMISSION_H
#define NEAP_VULKAN_SUBMISSION_H

#include "src/vulkan/fourier.h"

typedef struct {
  Device device;
  Pipelines pipelines;
  const Pipeline *combiners[GEN_GREATEST + 1]; // By kind of reduction; built with the first kernel of each.
  GpuFouriers fouriers;
  Buffer staging, arguments, partials;
} Gpu;

// The batch's slabs are Buffers.
bool submit_batch(Gpu *gpu, Batch *batch, Fault *fault, Error *error);

#endif
