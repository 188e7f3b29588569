// GLSL to optimised, validated SPIR-V. This needs no device.
#ifndef NEAP_VULKAN_SPIRV_H
#define NEAP_VULKAN_SPIRV_H

#include "src/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint32_t *words; // To free.
  size_t bytes;
} Spirv;

// Names the compiler, for cache keys and for people.
const char *spirv_maker(void);
bool spirv_compile(const char *glsl, Spirv *spirv, Error *error);

// Tells the driver to keep NaN and infinity in floats of this width, which it may otherwise assume away.
// GLSL has no way to ask for that.
bool spirv_keep_nan(Spirv *spirv, uint32_t width, Error *error);

#endif
