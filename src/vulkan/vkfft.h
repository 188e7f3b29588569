// VkFFT behind a small C interface, as its header is C++ and slow to compile.
#ifndef NEAP_VULKAN_VKFFT_H
#define NEAP_VULKAN_VKFFT_H

#include <stdbool.h>
#include <volk.h>

typedef struct {
  VkPhysicalDevice adapter;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkFence fence;
  VkBuffer buffer; // Holds the complex lines, one after another.
  uint64_t bytes, length, lines;
  bool is_f64;
} VkfftSetup;

typedef struct Vkfft Vkfft;

// These return VkFFT's own code, 0 for success. Opening submits work. Close a plan whether or not it opened.
int vkfft_open(Vkfft **plan, VkfftSetup setup);
// Records a forward transform of every line, in place.
int vkfft_record(Vkfft *plan, VkCommandBuffer commands);
void vkfft_close(Vkfft *plan);

#endif
