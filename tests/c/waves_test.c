// The validation layer cannot see memory that is reached by address, and lavapipe hides a missing barrier. So random
// batches are sorted into waves, and each pair of passes is compared element by element.
#include "tests/c/test.h"

#include "src/vulkan/fills.h"

#include <string.h>

enum { SLABS = 3, KERNELS = 6, PASSES = 60, MOST_ELEMENTS = 1 << 13, LONG_BATCH = 400 };

typedef struct {
  uint64_t bits[SLABS][MOST_ELEMENTS / 64];
} Elements;

typedef struct {
  uint64_t seed;
  Layout layouts[2]; // The second cuts the same slabs into other rows.
  Program programs[KERNELS];
  Batch batch;
  char slabs[SLABS];
  Displacement displacements[LONG_BATCH][3];
  // By pass.
  Elements reads[LONG_BATCH], writes[LONG_BATCH];
  Job jobs[LONG_BATCH];
  int waves[LONG_BATCH];
} Trial;

static int below(Trial *trial, int count) {
  trial->seed = trial->seed * 6364136223846793005U + 1442695040888963407U;
  return (int)((trial->seed >> 33) % (unsigned)count);
}

// Kernel 0 is a plain boundary, 1 a sum and 2 a gather. The rest are stencils, and the last takes a parameter.
static GenKernel *random_kernel(Trial *trial, int number, int dim) {
  GenKernel *kernel = kernel_with_inputs(number ? 2 : 1);
  GenGraph *graph = &kernel->graph;
  GenValue value = gen_constant(graph, 2);
  for (int n = 0; n < (number ? 3 : 1); n++) {
    int at[3] = {0};
    for (int axis = 0; number && axis < dim; axis++) at[axis] = below(trial, 2) * (below(trial, 3) - 1);
    value = APPLY(kernel, GEN_SUB, value, gen_leaf(graph, GEN_LOAD, number == 2 ? 0 : n % 2, at));
  }
  kernel->dim = dim, kernel->thin = number == 0;
  if (number == 1) kernel->reduce = GEN_SUM, kernel->reduced_axes = 3;
  if (number == 2) {
    kernel->inputs.items[1].is_gathered = true;
    value = gen_gather(graph, 1, 0, (GenValue[]){value, value, value});
  }
  if (number == KERNELS - 1)
    value = APPLY(kernel, GEN_MUL, value, gen_leaf(graph, GEN_PARAM, gen_add_param(kernel, "p"), (int[3]){0}));
  finish_with(kernel, value);
  return kernel;
}

// Ranges reach into the halo. But for a boundary, some run past it along x, into the next row.
static void add_random_pass(Trial *trial, int number, bool are_boundaries) {
  Batch *batch = &trial->batch;
  const Layout *layout = &trial->layouts[below(trial, 20) == 0];
  Pass pass = {.program = &trial->programs[are_boundaries ? 0 : below(trial, KERNELS)],
               .layout = layout,
               .other = layout,
               .range = layout_interior(layout),
               .first_slab = batch->slabs.count,
               .first_param = batch->params.count,
               .first_result = batch->values.count,
               .reduced_axes = 3,
               .displacements = below(trial, 4) ? NULL : trial->displacements[number]};
  const GenKernel *kernel = pass.program->kernel;
  for (int axis = 0; axis < layout->dim; axis++) {
    int beyond = axis || kernel->thin || below(trial, 4) ? 1 : 8;
    pass.range.from[axis] = below(trial, layout->cells[axis] + 2 * beyond) - beyond;
    pass.range.to[axis] =
        pass.range.from[axis] + 1 + below(trial, layout->cells[axis] + beyond - pass.range.from[axis]);
    pass.shift[axis] = kernel->thin ? below(trial, 5) - 2 : 0;
    for (int n = 0; n < 3; n++) trial->displacements[number][n].by[axis] = (int16_t)(below(trial, 3) - 1);
  }
  for (int n = 0; n < pass_slab_count(&pass); n++)
    assert_true(LIST_ADD(batch->slabs, &trial->slabs[are_boundaries ? 0 : below(trial, SLABS)]));
  if (kernel->params.count) assert_true(LIST_ADD(batch->params, below(trial, batch->values.count)));
  if (kernel->reduce != GEN_STORE) assert_true(LIST_ADD(batch->values, 0));
  assert_true(LIST_ADD(batch->passes, pass));
}

static void mark(Trial *trial, Elements *elements, const Pass *pass, int n, const int16_t at[3]) {
  ptrdiff_t slab = (char *)trial->batch.slabs.items[pass->first_slab + n] - trial->slabs;
  const int64_t *stride = pass->layout->stride;
  for (int k = pass->range.from[2]; k < pass->range.to[2]; k++)
    for (int j = pass->range.from[1]; j < pass->range.to[1]; j++)
      for (int i = pass->range.from[0]; i < pass->range.to[0]; i++) {
        int64_t index = pass_slab_offset(pass, n) / 8 + i + at[0] + (j + at[1]) * stride[1] + (k + at[2]) * stride[2];
        assert_in_range(index, 0, MOST_ELEMENTS - 1);
        elements->bits[slab][index / 64] |= (uint64_t)1 << index % 64;
      }
}

static void list_elements(Trial *trial, int number) {
  const Pass *pass = &trial->batch.passes.items[number];
  const GenKernel *kernel = pass->program->kernel;
  for (int n = 0; n < kernel->walk.order.count; n++) {
    GenValue value = kernel->walk.order.items[n];
    const GenNode *node = gen_node(&kernel->graph, value);
    if (node->op == GEN_LOAD) mark(trial, &trial->reads[number], pass, node->slot, value.at);
    if (node->op != GEN_GATHER) continue;
    ptrdiff_t slab = (char *)trial->batch.slabs.items[pass->first_slab + node->slot] - trial->slabs;
    memset(trial->reads[number].bits[slab], 0xff, sizeof trial->reads->bits[slab]);
  }
  if (kernel->reduce == GEN_STORE) mark(trial, &trial->writes[number], pass, kernel->inputs.count, (int16_t[3]){0});
}

static bool meet(const Elements *a, const Elements *b) {
  uint64_t both = 0;
  for (int slab = 0; slab < SLABS; slab++)
    for (int n = 0; n < MOST_ELEMENTS / 64; n++) both |= a->bits[slab][n] & b->bits[slab][n];
  return both;
}

static void place_all(Trial *trial) {
  Waves waves = {.batch = &trial->batch};
  for (int p = 0; p < trial->batch.passes.count;) {
    const Pass *pass = &trial->batch.passes.items[p];
    bool reduces = pass->program->kernel->reduce != GEN_STORE;
    Job job = {pass, greater(1, fills_count(&waves, pass)), .length = 1 + (below(trial, 8) == 0)};
    if (reduces) job.trees = below(trial, 3), job.scratch = &trial->programs[below(trial, 2)];
    int wave = waves_place(&waves, job);
    assert_true(wave >= 0);
    for (int n = 0; n < job.count; n++, p++) trial->jobs[p] = job, trial->waves[p] = wave;
  }
  waves_free(&waves);
}

typedef struct {
  int joined, side_by_side;
} Found;

static void check_pair(const Trial *trial, int first, int second, Found *found) {
  const Pass *a = &trial->batch.passes.items[first], *b = &trial->batch.passes.items[second];
  const Job *job = &trial->jobs[first];
  bool overwrites =
      meet(&trial->reads[first], &trial->writes[second]) || meet(&trial->writes[first], &trial->writes[second]);
  bool follows = meet(&trial->writes[first], &trial->reads[second]);
  if (job->passes == trial->jobs[second].passes) {
    assert_false(overwrites); // Joined fills may only follow each other.
    found->joined += follows;
    return;
  }
  int released = trial->waves[first] + job->length;
  if (overwrites || follows) assert_true(trial->waves[second] >= released);
  bool takes_result = a->program->kernel->reduce != GEN_STORE && b->program->kernel->params.count &&
                      trial->batch.params.items[b->first_param] == a->first_result;
  if (takes_result || (job->scratch && job->scratch == trial->jobs[second].scratch))
    assert_true(trial->waves[second] >= released + job->trees);
  void *const *slabs = trial->batch.slabs.items;
  found->side_by_side += trial->waves[first] == trial->waves[second] &&
                         slabs[a->first_slab + pass_slab_count(a) - 1] == slabs[b->first_slab];
}

TEST(passes_that_share_an_element_fall_in_separate_waves) {
  Found found = {0};
  Trial *trial = malloc(sizeof *trial);
  assert_non_null(trial);
  for (int seed = 0; seed < 60; seed++) {
    memset(trial, 0, sizeof *trial);
    trial->seed = (uint64_t)seed;
    int dim = 2 + seed % 2, count = seed < 2 ? LONG_BATCH : PASSES;
    for (int n = 0; n < 2; n++)
      trial->layouts[n] = layout_make(dim, (int[3]){9 + 14 * n, 4, 3}, (bool[3]){false}, (int[3]){2, 2, 2}, 1);
    for (int n = 0; n < KERNELS; n++) trial->programs[n].kernel = random_kernel(trial, n, dim);
    assert_true(LIST_ADD(trial->batch.values, 0));
    for (int p = 0; p < count; p++) {
      add_random_pass(trial, p, seed % 3 == 2);
      list_elements(trial, p);
    }
    place_all(trial);
    for (int second = 0; second < count; second++)
      for (int first = 0; first < second; first++) check_pair(trial, first, second, &found);
    for (int n = 0; n < KERNELS; n++) gen_kernel_free(trial->programs[n].kernel);
    batch_free(&trial->batch);
  }
  free(trial);
  assert_true(found.joined > 0 && found.side_by_side > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(passes_that_share_an_element_fall_in_separate_waves)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
