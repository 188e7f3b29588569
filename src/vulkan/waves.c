#include "src/vulkan/waves.h"

// The first waves in which something is free to be read, and to be written.
typedef struct {
  int readable, writable;
} Use;

typedef struct {
  Use *uses; // One for each value, one for the scratch buffer, then one for each slab met.
  int count;
  GenMap by_slab;
} Uses;

static int later(int a, int b) { return a > b ? a : b; }

static Use *use_of(Uses *uses, const void *slab) {
  int index = gen_map_get(&uses->by_slab, (uintptr_t)slab);
  if (index < 0 && !gen_map_add(&uses->by_slab, (uintptr_t)slab, index = uses->count++)) return NULL;
  return &uses->uses[index];
}

static bool assign(Uses *uses, const Batch *batch, const Pass *pass, int *result) {
  const GenKernel *kernel = pass->program->kernel;
  void *const *slabs = batch->slabs.items + pass->first_slab;
  Use *scratch = &uses->uses[batch->values.count];
  bool uses_scratch = kernel->reduce != GEN_STORE || pass->transform.basis;
  int wave = uses_scratch ? scratch->writable : 0;
  for (int n = 0; n < kernel->params.count; n++)
    wave = later(wave, uses->uses[batch->params.items[pass->first_param + n]].readable);
  for (int n = 0; n < pass_slab_count(pass); n++) {
    const Use *use = use_of(uses, slabs[n]);
    if (!use) return false;
    wave = later(wave, n < kernel->inputs.count ? use->readable : use->writable);
  }

  for (int n = 0; n < pass_slab_count(pass); n++) {
    Use *use = use_of(uses, slabs[n]);
    use->writable = later(use->writable, wave + 1);
    if (n >= kernel->inputs.count) use->readable = wave + 1;
  }
  if (uses_scratch) scratch->writable = wave + 1;
  for (int64_t n = 0; kernel->reduce != GEN_STORE && n < pass_groups(pass) * kernel->outputs.count; n++)
    uses->uses[pass->first_result + n].readable = wave + 1;
  *result = wave;
  return true;
}

bool waves_assign(const Batch *batch, int *waves) {
  Uses uses = {.count = batch->values.count + 1};
  uses.uses = calloc((size_t)uses.count + (size_t)batch->slabs.count, sizeof(Use));
  bool ok = uses.uses;
  for (int p = 0; ok && p < batch->passes.count; p++) ok = assign(&uses, batch, &batch->passes.items[p], &waves[p]);
  free(uses.uses);
  gen_map_free(&uses.by_slab);
  return ok;
}
