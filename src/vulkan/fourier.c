#include "src/vulkan/fourier.h"

#include "gen/emit.h"

#include <math.h>
#include <string.h>

enum {
  CHUNK_BYTES = 32 << 20,   // VkFFT binds its buffer, and a binding may be limited to 128 MiB.
  SMALL_PRODUCTS = 1 << 20, // The plain FFT then loses less time than two more waves would.
};

// In gen/prelude/gpu_fourier.glsl's FFT, a round for each prime factor takes that many products for each cell.
static bool is_small(int length, int64_t cells) {
  int products = 1;
  for (int factor = 2, left = length; left > 1 && length <= GEN_SHORT_LINE; factor++)
    for (; left % factor == 0; left /= factor) products += factor;
  return length <= GEN_SHORT_LINE && cells * products <= SMALL_PRODUCTS;
}

static bool open_plan(GpuFourier *plan, Device *device, Pipelines *pipelines, Error *error) {
  uint64_t bytes = 2 * (uint64_t)plan->pairs * (uint64_t)plan->length * (uint64_t)gen_types[plan->type].size;
  plan->stage = pipelines_build(pipelines, device, gen_emit_glsl_fourier(plan->type, plan->is_small), 0, error);
  if (plan->is_small) return plan->stage;
  if (!plan->stage || !buffer_reserve(device, &plan->buffer, BUFFER_ON_DEVICE, bytes, error)) return false;
  if (plan->length == 1) return true;
  int code = vkfft_open(&plan->fft, (VkfftSetup){device->adapter->handle, device->handle, device->queue, device->pool,
                                                 device->done[0], plan->buffer.handle, bytes, (uint64_t)plan->length,
                                                 (uint64_t)plan->pairs, plan->type == GEN_F64});
  return !code ||
         FAIL(error, "VkFFT cannot transform lines of %d cells on this device (its error %d)", plan->length, code);
}

// As `Term` in gen/prelude/gpu_fourier.glsl.
static void encode(const Term *term, GenType type, char *bytes) {
  float narrow[4];
  for (int n = 0; n < 4; n++) narrow[n] = (float)term->factor[n / 2][n % 2];
  memcpy(bytes, term->from, sizeof term->from);
  memcpy(bytes + sizeof term->from, type == GEN_F64 ? (const void *)term->factor : narrow,
         4 * (size_t)gen_types[type].size);
}

static bool upload_terms(const GpuFourier *plan, Device *device, Transform transform, Buffer *table, Error *error) {
  size_t each = 8 + 4 * (size_t)gen_types[plan->type].size, length = (size_t)plan->length, count = 3 * length;
  Term *terms = fourier_stages(transform, plan->length);
  Buffer staging = {0};
  bool ok = (terms || OUT_OF_MEMORY(error)) && buffer_reserve(device, &staging, BUFFER_ON_HOST, count * each, error) &&
            buffer_reserve(device, table, BUFFER_ON_DEVICE, count * each, error) && device_begin(device, error);
  if (ok) {
    for (size_t n = 0; n < 2 * length; n++) encode(&terms[n], plan->type, staging.mapped + n * each);
    for (size_t n = 0; n < length; n++) {
      double angle = 2 * M_PI * (double)n / (double)length;
      encode(&(Term){.factor = {{cos(angle), -sin(angle)}}}, plan->type, staging.mapped + (2 * length + n) * each);
    }
    device_copy(device, &staging, 0, table, 0, count * each);
    ok = device_finish(device, error);
  }
  buffer_free(device, &staging);
  free(terms);
  return ok;
}

static GpuFourier *find_or_open(GpuFouriers *all, Device *device, Pipelines *pipelines, GpuFourier wanted,
                                Error *error) {
  for (int i = 0; i < all->count; i++)
    if (all->items[i]->length == wanted.length && all->items[i]->pairs == wanted.pairs &&
        all->items[i]->type == wanted.type && all->items[i]->is_small == wanted.is_small)
      return all->items[i];
  GpuFourier *plan = LIST_NEW(*all, 1);
  if (!plan) return (void)OUT_OF_MEMORY(error), NULL;
  *plan = wanted;
  return open_plan(plan, device, pipelines, error) ? plan : NULL;
}

GpuFourier *fourier_prepare(GpuFouriers *all, Device *device, Pipelines *pipelines, const Pass *pass, Error *error) {
  Lines lines = fourier_lines(pass->layout, pass->transform.axis);
  GpuFourier wanted = {.length = lines.length, .type = pass_slab_type(pass, 0)};
  int64_t pairs = ((int64_t)lines.count[0] * lines.count[1] + 1) / 2;
  int64_t chunks = 2 * pairs * lines.length * gen_types[wanted.type].size / CHUNK_BYTES + 1;
  wanted.pairs = (int)((pairs + chunks - 1) / chunks);
  wanted.is_small = chunks == 1 && is_small(lines.length, 2 * pairs * lines.length);
  GpuFourier *plan = find_or_open(all, device, pipelines, wanted, error);
  if (!plan) return NULL;
  Buffer *table = &plan->terms[pass->transform.basis][pass->transform.inverse];
  return table->size || upload_terms(plan, device, pass->transform, table, error) ? plan : NULL;
}

void fourier_close(GpuFouriers *all, const Device *device) {
  for (int i = 0; i < all->count; i++) {
    GpuFourier *plan = all->items[i];
    vkfft_close(plan->fft);
    buffer_free(device, &plan->buffer);
    for (int n = 0; n < 2 * (BASIS_ODD_EVEN + 1); n++) buffer_free(device, &plan->terms[n / 2][n % 2]);
  }
  LIST_FREE_ALL(*all);
}
