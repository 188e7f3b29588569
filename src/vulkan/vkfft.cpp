#include <volk.h>

extern "C" {
#include "src/vulkan/vkfft.h"

#include <glslang/Public/resource_limits_c.h>
}

#include <new>
#include <vkfft_mended.h>

struct Vkfft {
  VkfftSetup setup; // VkFFT keeps pointers into this.
  VkBuffer launched;
  VkFFTApplication application;
};

int vkfft_open(Vkfft **plan, VkfftSetup given) {
  *plan = new (std::nothrow) Vkfft{given, given.buffer, {}};
  if (!*plan) return VKFFT_ERROR_MALLOC_FAILED;
  VkfftSetup &setup = (*plan)->setup;
  VkFFTConfiguration wanted = {};
  wanted.FFTdim = 1;
  wanted.size[0] = setup.length;
  wanted.numberBatches = setup.lines;
  wanted.doublePrecision = setup.is_f64;
  wanted.useLUT = 1; // A device's own sine is too rough.
  wanted.physicalDevice = &setup.adapter;
  wanted.device = &setup.device;
  wanted.queue = &setup.queue;
  wanted.commandPool = &setup.pool;
  wanted.fence = &setup.fence;
  wanted.bufferSize = &setup.bytes;
  wanted.isCompilerInitialized = glslang_initialize_process() != 0;
  VkFFTResult result = initializeVkFFT(&(*plan)->application, wanted);
  if (result != VKFFT_SUCCESS) (*plan)->application = {}; // It has cleaned up.
  return result;
}

// The buffer is given only here: one given at the start is not bound for every length.
int vkfft_record(Vkfft *plan, VkCommandBuffer commands) {
  VkFFTLaunchParams launch = {};
  launch.commandBuffer = &commands;
  launch.buffer = &plan->launched;
  return VkFFTAppend(&plan->application, -1, &launch);
}

void vkfft_close(Vkfft *plan) {
  if (plan && plan->application.configuration.device) deleteVkFFT(&plan->application);
  delete plan;
}
