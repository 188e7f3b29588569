// Compute pipelines from GLSL, through the cache. Each text is built once.
#ifndef NEAP_VULKAN_PIPELINES_H
#define NEAP_VULKAN_PIPELINES_H

#include "gen/list.h"
#include "src/cache/cache.h"
#include "src/vulkan/device.h"

// As `Push` in gen/prelude/gpu.glsl.
typedef struct {
  VkDeviceAddress call, tail;
  int32_t first_group[4];
} PushConstants;

typedef struct {
  VkPipeline handle;
  CacheKey key;
  int form;
} Pipeline;

typedef struct {
  Cache cache;
  VkPipelineLayout layout;
  LIST(Pipeline *) built;
} Pipelines;

bool pipelines_open(Pipelines *pipelines, const Device *device, Error *error);
void pipelines_close(Pipelines *pipelines, const Device *device);
// Frees `glsl`, which is NULL if memory ran out. `form` is the shader's specialisation constant, if it has one.
Pipeline *pipelines_build(Pipelines *pipelines, const Device *device, char *glsl, int form, Error *error);

#endif
