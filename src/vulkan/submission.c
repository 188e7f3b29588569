#include "src/vulkan/submission.h"

#include "src/vulkan/faults.h"
#include "src/vulkan/jobs.h"

#include <string.h>

static size_t value_bytes(const Batch *batch) { return (size_t)batch->values.count * VALUE_BYTES; }

// Leaves the results at the start of the staging buffer.
static bool submit(Gpu *gpu, const Batch *batch, Error *error) {
  Device *device = &gpu->device;
  size_t results = value_bytes(batch);
  for (int p = 0; p < batch->passes.count; p++) results += faults_bytes(&batch->passes.items[p]);
  if (!buffer_reserve(device, &gpu->results, BUFFER_ON_DEVICE, results, error) || !jobs_list(gpu, batch, error))
    return false;
  size_t calls = (size_t)gpu->dispatches.calls.count * sizeof(CallPiece);
  if (!buffer_reserve(device, &gpu->staging, BUFFER_ON_HOST, results + calls, error) ||
      !buffer_reserve(device, &gpu->arguments, BUFFER_ON_DEVICE, calls, error) || !device_begin(device, error))
    return false;
  memset(gpu->staging.mapped, 0xff, results);
  if (batch->values.count) memcpy(gpu->staging.mapped, batch->values.items, value_bytes(batch));
  memcpy(gpu->staging.mapped + results, gpu->dispatches.calls.items, calls);
  device_copy(device, &gpu->staging, 0, &gpu->results, 0, results);
  device_copy(device, &gpu->staging, results, &gpu->arguments, 0, calls);
  if (!dispatches_record(&gpu->dispatches, device, gpu->pipelines.layout, gpu->arguments.address, error)) return false;
  device_barrier(device);
  device_copy(device, &gpu->results, 0, &gpu->staging, 0, results);
  return device_finish(device, error);
}

static void read_results(const Gpu *gpu, const Batch *batch, const bool *is_result) {
  for (int n = 0; n < batch->values.count; n++) {
    if (!is_result[n]) continue;
    float pair[2];
    double *value = &batch->values.items[n];
    memcpy(gpu->device.adapter->has_f64 ? (void *)value : (void *)pair, gpu->staging.mapped + (size_t)n * VALUE_BYTES,
           VALUE_BYTES);
    if (!gpu->device.adapter->has_f64) *value = (double)pair[0] + (double)pair[1];
  }
}

// The batch is the part of a longer one from its pass `first`.
static void read_fault(const Gpu *gpu, const Batch *batch, int first, Fault *fault) {
  const char *words = gpu->staging.mapped + value_bytes(batch);
  for (int p = 0; fault->pass < 0 && p < batch->passes.count; words += faults_bytes(&batch->passes.items[p++]))
    if (faults_find(&batch->passes.items[p], (const void *)words, fault)) fault->pass = first + p;
}

static bool needs_result(const Batch *batch, const Pass *pass, const bool *is_result) {
  for (int n = 0; n < pass->program->kernel->params.count; n++)
    if (is_result[batch->params.items[pass->first_param + n]]) return true;
  return false;
}

// The passes from `first` on that can share a wait. A device with no f64 cannot work out the uniforms that depend on a
// reduction, so the host must see its result first.
static Batch next_part(const Gpu *gpu, const Batch *batch, int first, bool *is_result) {
  Batch part = *batch;
  part.passes.items += first;
  memset(is_result, 0, (size_t)batch->values.count);
  for (part.passes.count = 0; first + part.passes.count < batch->passes.count; part.passes.count++) {
    const Pass *pass = &part.passes.items[part.passes.count];
    if (!gpu->device.adapter->has_f64 && needs_result(batch, pass, is_result)) break;
    memset(is_result + pass->first_result, true, (size_t)pass_results(pass));
  }
  return part;
}

bool submit_batch(Backend *backend, Batch *batch, Fault *fault, Error *error) {
  Gpu *gpu = (Gpu *)backend;
  bool *is_result = calloc((size_t)batch->values.count + 1, sizeof(bool));
  bool ok = is_result || OUT_OF_MEMORY(error);
  Batch part = {0};
  for (int first = 0; ok && fault->pass < 0 && first < batch->passes.count; first += part.passes.count) {
    part = next_part(gpu, batch, first, is_result);
    ok = submit(gpu, &part, error);
    if (!ok) break;
    read_results(gpu, &part, is_result);
    read_fault(gpu, &part, first, fault);
  }
  free(is_result);
  return ok;
}
