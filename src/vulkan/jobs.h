// Turns a batch's passes into dispatches, each in its wave.
#ifndef NEAP_VULKAN_JOBS_H
#define NEAP_VULKAN_JOBS_H

#include "src/vulkan/gpu.h"

enum { VALUE_BYTES = 8 };

// Builds the pipelines that a program's passes will most likely need.
bool jobs_compile(Gpu *gpu, const Program *program, Error *error);
// Fills the list of dispatches. The buffer of results must already be large enough. This may submit work of its own.
bool jobs_list(Gpu *gpu, const Batch *batch, Error *error);

#endif
