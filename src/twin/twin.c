#include "src/twin/twin.h"

#include "src/fields/slab.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  void *on[2];
} TwinSlab;

typedef struct {
  Backend backend;
  Backend *sides[2];
  LIST(Program *) codes; // A program's `code` is one of these: a program for each side.
  LIST(TwinRow) rows;
  double blocks[2][LAYOUT_BLOCK];
} Twin;

typedef struct {
  double size, difference;
} Comparison;

// NULL when memory runs out.
static Program *program_on(Twin *twin, int side, Program *program) {
  Program *pair = program->code = program->code ? program->code : LIST_NEW(twin->codes, 2);
  if (!pair) return NULL;
  pair[side].kernel = program->kernel;
  return &pair[side];
}

static bool prepare(Backend *backend, const Batch *batch, Error *error) {
  Twin *twin = (Twin *)backend;
  Batch half = {0};
  bool ok = true;
  for (int side = 0; ok && side < 2; side++, half.passes.count = 0) {
    for (int p = 0; ok && p < batch->passes.count; p++) {
      Pass pass = batch->passes.items[p];
      pass.program = program_on(twin, side, pass.program);
      ok = (pass.program && LIST_ADD(half.passes, pass)) || OUT_OF_MEMORY(error);
    }
    ok = ok && twin->sides[side]->prepare(twin->sides[side], &half, error);
  }
  batch_free(&half);
  return ok;
}

static void release(Backend *backend, void *slab) {
  Backend **sides = ((Twin *)backend)->sides;
  for (int side = 0; side < 2; side++)
    if (((TwinSlab *)slab)->on[side]) sides[side]->release(sides[side], ((TwinSlab *)slab)->on[side]);
  free(slab);
}

static void *allocate(Backend *backend, uint64_t bytes, Error *error) {
  Backend **sides = ((Twin *)backend)->sides;
  TwinSlab *slab = calloc(1, sizeof *slab);
  if (!slab) return (void)OUT_OF_MEMORY(error), NULL;
  slab->on[0] = sides[0]->allocate(sides[0], bytes, error);
  if (slab->on[0]) slab->on[1] = sides[1]->allocate(sides[1], bytes, error);
  if (slab->on[1]) return slab;
  release(backend, slab);
  return NULL;
}

static bool upload(Backend *backend, void *slab, uint64_t offset, const void *source, size_t bytes, Error *error) {
  Backend **sides = ((Twin *)backend)->sides;
  return sides[0]->upload(sides[0], ((TwinSlab *)slab)->on[0], offset, source, bytes, error) &&
         sides[1]->upload(sides[1], ((TwinSlab *)slab)->on[1], offset, source, bytes, error);
}

static bool download(Backend *backend, void *slab, uint64_t offset, void *target, size_t bytes, Error *error) {
  Backend *reference = ((Twin *)backend)->sides[0];
  return reference->download(reference, ((TwinSlab *)slab)->on[0], offset, target, bytes, error);
}

static void compare(Comparison *comparison, double expected, double actual) {
  if (isfinite(expected)) comparison->size = fmax(comparison->size, fabs(expected));
  if (expected != actual)
    comparison->difference =
        fmax(comparison->difference, isnan(actual - expected) ? HUGE_VAL : fabs(actual - expected));
}

// Compares a range of one slab on the two sides, then makes the second side like the first.
static bool reconcile(Twin *twin, Slab both, Box range, Comparison *comparison, Error *error) {
  const TwinSlab *memory = both.memory;
  Slab first = both, second = both;
  first.backend = twin->sides[0], first.memory = memory->on[0];
  second.backend = twin->sides[1], second.memory = memory->on[1];
  for (Box block = {0}; layout_next_block(both.layout, range, &block);) {
    if (!slab_read(first, block, twin->blocks[0], error) || !slab_read(second, block, twin->blocks[1], error))
      return false;
    int64_t cells = box_cells(block);
    for (int64_t i = 0; i < cells; i++) compare(comparison, twin->blocks[0][i], twin->blocks[1][i]);
    if (!memcmp(twin->blocks[0], twin->blocks[1], (size_t)cells * sizeof(double))) continue;
    uint64_t offset;
    size_t bytes;
    slab_span(first, block, &offset, &bytes);
    if (!first.backend->download(first.backend, first.memory, offset, twin->blocks[0], bytes, error) ||
        !second.backend->upload(second.backend, second.memory, offset, twin->blocks[0], bytes, error))
      return false;
  }
  return true;
}

static bool visit_slabs(Twin *twin, const Batch *batch, const Pass *pass, bool inputs, Comparison *comparison,
                        Error *error) {
  const GenKernel *kernel = pass->program->kernel;
  Box range = inputs ? box_shifted(pass->range, pass->shift) : pass->range;
  for (int n = inputs ? 0 : kernel->inputs.count; n < (inputs ? kernel->inputs.count : pass_slab_count(pass)); n++) {
    const Layout *layout = pass_slab_layout(pass, n);
    Slab slab = {&twin->backend, batch->slabs.items[pass->first_slab + n], pass_slab_type(pass, n), layout,
                 pass_displacement(pass, n)};
    Box visited =
        layout == pass->listed || (inputs && kernel->inputs.items[n].is_gathered) ? layout_interior(layout) : range;
    if (slab.memory && !reconcile(twin, slab, visited, comparison, error)) return false;
  }
  return true;
}

// Runs one pass on one side, as a batch of its own with its parameters first among the values.
static bool run_alone(Twin *twin, int side, const Batch *batch, Pass pass, Batch *alone, Fault *fault, Error *error) {
  const GenKernel *kernel = pass.program->kernel;
  alone->passes.count = alone->slabs.count = alone->params.count = alone->values.count = 0;
  bool ok = true;
  for (int n = 0; ok && n < pass_slab_count(&pass); n++) {
    const TwinSlab *slab = batch->slabs.items[pass.first_slab + n];
    ok = LIST_ADD(alone->slabs, slab ? slab->on[side] : NULL);
  }
  for (int n = 0; ok && n < kernel->params.count; n++)
    ok = LIST_ADD(alone->params, n) &&
         LIST_ADD(alone->values, batch->values.items[batch->params.items[pass.first_param + n]]);
  pass.program = (Program *)pass.program->code + side;
  pass.first_slab = pass.first_param = 0;
  if (!ok || !batch_end_pass(alone, pass)) return OUT_OF_MEMORY(error);
  return twin->sides[side]->run(twin->sides[side], alone, fault, error);
}

static bool note(Twin *twin, const Pass *pass, Comparison comparison) {
  if (!pass->program->kernel->outputs.count) return true; // It only tests limits.
  TwinRow row = {pass->label, pass->program->kernel, 1,
                 comparison.difference > 0 ? comparison.difference / comparison.size : 0};
  for (int i = 0; i < twin->rows.count; i++) {
    TwinRow *known = &twin->rows.items[i];
    if (known->kernel->real != row.kernel->real || strcmp(known->label, row.label) != 0) continue;
    known->passes++;
    known->difference = fmax(known->difference, row.difference);
    return true;
  }
  return LIST_ADD(twin->rows, row);
}

static bool run_both(Twin *twin, Batch *batch, int number, Batch alone[2], Fault *fault, Error *error) {
  const Pass *pass = &batch->passes.items[number];
  Comparison comparison = {0};
  Fault second = {.pass = -1};
  if (!visit_slabs(twin, batch, pass, true, &comparison, error) ||
      !run_alone(twin, 0, batch, *pass, &alone[0], fault, error))
    return false;
  if (fault->pass >= 0) {
    fault->pass = number;
    return true;
  }
  if (!run_alone(twin, 1, batch, *pass, &alone[1], &second, error) ||
      !visit_slabs(twin, batch, pass, false, &comparison, error))
    return false;
  if (second.pass >= 0 && !second.limit) comparison.difference = HUGE_VAL;
  for (int first = pass->program->kernel->params.count, n = first; n < alone[0].values.count; n++) {
    compare(&comparison, alone[0].values.items[n], alone[1].values.items[n]);
    batch->values.items[pass->first_result + n - first] = alone[0].values.items[n];
  }
  return note(twin, pass, comparison) || OUT_OF_MEMORY(error);
}

static bool run(Backend *backend, Batch *batch, Fault *fault, Error *error) {
  Batch alone[2] = {0};
  bool ok = true;
  for (int number = 0; ok && fault->pass < 0 && number < batch->passes.count; number++)
    ok = run_both((Twin *)backend, batch, number, alone, fault, error);
  batch_free(&alone[0]);
  batch_free(&alone[1]);
  return ok;
}

static void close_twin(Backend *backend) {
  Twin *twin = (Twin *)backend;
  for (int side = 0; side < 2; side++) twin->sides[side]->close(twin->sides[side]);
  LIST_FREE_ALL(twin->codes);
  free(twin->rows.items);
  free(twin);
}

Backend *twin_open(Backend *reference, Backend *other, Error *error) {
  Twin *twin = calloc(1, sizeof *twin);
  if (!twin) {
    reference->close(reference);
    other->close(other);
    return (void)OUT_OF_MEMORY(error), NULL;
  }
  twin->sides[0] = reference;
  twin->sides[1] = other;
  twin->backend = (Backend){
      .threads = reference->threads,
      .has_f64 = other->has_f64,
      // The two sides may share one memory.
      .memory = reference->memory / 2 < other->memory ? reference->memory / 2 : other->memory,
      .largest_slab = other->largest_slab,
      .prepare = prepare,
      .allocate = allocate,
      .release = release,
      .upload = upload,
      .download = download,
      .run = run,
      .close = close_twin,
  };
  memcpy(twin->backend.device, other->device, sizeof other->device);
  return &twin->backend;
}

const TwinRow *twin_rows(const Backend *backend, int *count) {
  *count = backend->run == run ? ((const Twin *)backend)->rows.count : 0;
  return *count ? ((const Twin *)backend)->rows.items : NULL;
}
