// The words in which shaders report what went wrong in a pass. Each starts as all ones, and keeps the least number that
// it is given. gen/prelude/gpu.glsl and gpu_limit.glsl write them.
#ifndef NEAP_VULKAN_FAULTS_H
#define NEAP_VULKAN_FAULTS_H

#include "src/backend.h"

// The words that can number any of a pass's cells and outputs.
int faults_numbering_words(const Pass *pass);
// Those, and the words of its limits.
size_t faults_bytes(const Pass *pass);
// Sets all but the fault's pass. False if there was none.
bool faults_find(const Pass *pass, const uint32_t *words, Fault *fault);

#endif
