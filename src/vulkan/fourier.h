// What a Fourier pass needs on a device: VkFFT's plan with its buffer, and the stages on either side.
// A small one is mostly waiting, so there a single shader does all three.
#ifndef NEAP_VULKAN_FOURIER_H
#define NEAP_VULKAN_FOURIER_H

#include "src/backend.h"
#include "src/vulkan/pipelines.h"
#include "src/vulkan/vkfft.h"

// For lines of one length and precision, a chunk at a time.
typedef struct {
  int length, pairs;
  GenType type;
  bool is_small;
  Buffer buffer;
  Vkfft *fft; // NULL if it is small, and for lines of one cell.
  const Pipeline *stage;
  Buffer terms[BASIS_ODD_EVEN + 1][2]; // By basis and direction: both stages', and then the roots of unity.
} GpuFourier;

typedef LIST(GpuFourier *) GpuFouriers;

// Finds or makes what a pass needs. Making it submits work, so no commands may be in recording.
GpuFourier *fourier_prepare(GpuFouriers *all, Device *device, Pipelines *pipelines, const Pass *pass, Error *error);
void fourier_close(GpuFouriers *all, const Device *device);

#endif
