// All that the Vulkan back end holds.
#ifndef NEAP_VULKAN_GPU_H
#define NEAP_VULKAN_GPU_H

#include "gen/emit.h"
#include "src/vulkan/dispatches.h"
#include "src/vulkan/fourier.h"

// What a program's `code` points to.
typedef struct {
  GenShader generated;
  const Pipeline *forms[GEN_FORM_COUNT]; // Each is built when it is first needed, as are those in `Gpu`.
} Shader;

typedef struct {
  Backend backend;
  Device device;
  Pipelines pipelines;
  LIST(Shader *) shaders;
  const Pipeline *combiners[GEN_GREATEST + 1]; // By kind of reduction.
  const Pipeline *fillers[GEN_F32 + 1];        // By precision.
  GpuFouriers fouriers;
  Dispatches dispatches;
  Buffer results; // A batch's values, and then each pass's fault words.
  Buffer staging, arguments, partials;
} Gpu;

#endif
