#include "src/vulkan/vulkan.h"

#include "src/base/machine.h"
#include "src/vulkan/jobs.h"
#include "src/vulkan/submission.h"

#include <stdio.h>
#include <string.h>

static bool prepare(Backend *backend, const Batch *batch, Error *error) {
  Gpu *gpu = (Gpu *)backend;
  for (int p = 0; p < batch->passes.count; p++) {
    Program *program = batch->passes.items[p].program;
    if (program->code) continue;
    Shader *shader = LIST_NEW(gpu->shaders, 1);
    if (!shader || !gen_emit_glsl(program->kernel, backend->has_f64, &shader->generated)) return OUT_OF_MEMORY(error);
    program->code = shader;
    if (!jobs_compile(gpu, program, error)) return false;
  }
  return true;
}

static void *allocate(Backend *backend, uint64_t bytes, Error *error) {
  Buffer *slab = calloc(1, sizeof *slab);
  if (slab ? buffer_reserve(&((Gpu *)backend)->device, slab, BUFFER_ON_DEVICE, bytes, error) : OUT_OF_MEMORY(error))
    return slab;
  free(slab);
  return NULL;
}

static void release(Backend *backend, void *slab) {
  buffer_free(&((Gpu *)backend)->device, slab);
  free(slab);
}

static bool begin_transfer(Gpu *gpu, size_t bytes, Error *error) {
  return buffer_reserve(&gpu->device, &gpu->staging, BUFFER_ON_HOST, bytes, error) && device_begin(&gpu->device, error);
}

static bool upload(Backend *backend, void *slab, uint64_t offset, const void *source, size_t bytes, Error *error) {
  Gpu *gpu = (Gpu *)backend;
  if (!begin_transfer(gpu, bytes, error)) return false;
  memcpy(gpu->staging.mapped, source, bytes);
  device_copy(&gpu->device, &gpu->staging, 0, slab, offset, bytes);
  return device_finish(&gpu->device, error);
}

static bool download(Backend *backend, void *slab, uint64_t offset, void *target, size_t bytes, Error *error) {
  Gpu *gpu = (Gpu *)backend;
  if (!begin_transfer(gpu, bytes, error)) return false;
  device_copy(&gpu->device, slab, offset, &gpu->staging, 0, bytes);
  if (!device_finish(&gpu->device, error)) return false;
  memcpy(target, gpu->staging.mapped, bytes);
  return true;
}

static void close_vulkan(Backend *backend) {
  Gpu *gpu = (Gpu *)backend;
  for (int n = 0; n < gpu->shaders.count; n++) gen_shader_free(&gpu->shaders.items[n]->generated);
  LIST_FREE_ALL(gpu->shaders);
  dispatches_free(&gpu->dispatches);
  buffer_free(&gpu->device, &gpu->results);
  buffer_free(&gpu->device, &gpu->staging);
  buffer_free(&gpu->device, &gpu->arguments);
  buffer_free(&gpu->device, &gpu->partials);
  fourier_close(&gpu->fouriers, &gpu->device);
  pipelines_close(&gpu->pipelines, &gpu->device);
  device_close(&gpu->device);
  free(backend);
}

Backend *vulkan_open(BackendOptions options, Error *error) {
  Gpu *gpu = calloc(1, sizeof *gpu);
  if (!gpu) return (void)OUT_OF_MEMORY(error), NULL;
  if (!device_open(&gpu->device, options, error) || !pipelines_open(&gpu->pipelines, &gpu->device, error)) {
    close_vulkan(&gpu->backend);
    return NULL;
  }
  const Adapter *adapter = gpu->device.adapter;
  gpu->backend = (Backend){
      .has_f64 = adapter->has_f64,
      .memory = device_memory_size(&gpu->device),
      .largest_slab = adapter->largest_allocation,
      .counts = &gpu->device.counts,
      .prepare = prepare,
      .allocate = allocate,
      .release = release,
      .upload = upload,
      .download = download,
      .run = submit_batch,
      .close = close_vulkan,
  };
  uint64_t host_memory = machine_free_memory() / (uint64_t)(1 + options.neighbours);
  if (adapter->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU && host_memory < gpu->backend.memory)
    gpu->backend.memory = host_memory;
  snprintf(gpu->backend.device, sizeof gpu->backend.device, "%s", adapter->properties.deviceName);
  return &gpu->backend;
}
