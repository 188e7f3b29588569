#include "src/cpu/execute.h"

#include "src/cpu/compiler.h"
#include "src/cpu/interpreter.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// The first fault that any thread has found.
typedef struct {
  Fault *first;
  pthread_mutex_t lock;
} Faults;

void executor_free(Executor *executor) {
  team_close(executor->team);
  free(executor->pointers.items);
  free(executor->params.items);
  free(executor->calls.items);
  free(executor->tiling.passes.items);
  fourier_free(&executor->plans);
}

static bool resolve_pointers(Executor *executor, const Batch *batch) {
  executor->pointers.count = executor->params.count = 0;
  bool ok = true;
  while (ok && executor->pointers.count <= batch->slabs.count) ok = LIST_ADD(executor->pointers, NULL);
  while (ok && executor->params.count <= batch->params.count) ok = LIST_ADD(executor->params, 0);
  for (int p = 0; ok && p < batch->passes.count; p++) {
    const Pass *pass = &batch->passes.items[p];
    for (int n = 0; n < pass_slab_count(pass); n++) {
      char *slab = batch->slabs.items[pass->first_slab + n];
      if (slab) executor->pointers.items[pass->first_slab + n] = slab + pass_slab_offset(pass, n);
    }
  }
  return ok;
}

static NeapCall call_for(Executor *executor, const Batch *batch, const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  for (int n = pass->first_param; n < pass->first_param + kernel->params.count; n++)
    executor->params.items[n] = batch->values.items[batch->params.items[n]];
  void **pointers = executor->pointers.items + pass->first_slab;
  NeapCall call = {.inputs = (const void *const *)pointers,
                   .outputs = pointers + kernel->inputs.count,
                   .params = executor->params.items + pass->first_param,
                   .entries = pass_entries(pass),
                   .draw = pass->draw,
                   .fault_output = -1};
  memcpy(call.stride, pass->layout->stride, sizeof call.stride);
  memcpy(call.other_stride, pass->other->stride, sizeof call.other_stride);
  memcpy(call.from, pass->range.from, sizeof call.from);
  memcpy(call.to, pass->range.to, sizeof call.to);
  return call;
}

static void run_part(const Pass *pass, int number, NeapCall call, Faults *faults) {
  const CpuCode *code = pass->program->code;
  if (code->function) code->function(&call);
  else interpreter_run(&code->tape, &call);
  if (call.fault_output < 0) return;
  Fault found = {.pass = number, .output = call.fault_output, .limit = call.fault_limit, .value = call.fault_value};
  memcpy(found.cell, call.fault_cell, sizeof found.cell);
  pthread_mutex_lock(&faults->lock);
  fault_merge(faults->first, found);
  pthread_mutex_unlock(&faults->lock);
}

// Reduces a box of whole lines.
static void reduce_part(const Pass *pass, int number, NeapCall call, Faults *faults) {
  const int *axes = pass->program->kernel->axes, middle = axes[1], outer = axes[2], end = call.to[outer];
  for (double *partials = call.partials; call.from[outer] < end; call.from[outer]++) {
    int64_t line = (int64_t)(call.from[outer] - pass->range.from[outer]) * pass_extent(pass, 1) + call.from[middle] -
                   pass->range.from[middle];
    call.to[outer] = call.from[outer] + 1;
    call.partials = partials + line * pass_segments(pass);
    run_part(pass, number, call, faults);
  }
}

static bool begin_reduction(const Pass *pass, NeapCall *call) {
  call->partial_stride = pass_partials(pass);
  call->partials = calloc((size_t)(call->partial_stride * pass->program->kernel->outputs.count), sizeof(double));
  return call->partials;
}

static void end_reduction(Batch *batch, const Pass *pass, const NeapCall *call) {
  const GenKernel *kernel = pass->program->kernel;
  int64_t groups = pass_groups(pass), rows = pass_tree_rows(pass), each = call->partial_stride / groups / rows;
  for (int64_t n = 0; each > 1 && n < groups * rows * kernel->outputs.count; n++)
    call->partials[n] = gen_combine_tree(kernel->reduce, call->partials + n * each, each);
  for (int64_t n = 0; n < groups * kernel->outputs.count; n++)
    batch->values.items[pass->first_result + n] = gen_combine_tree(kernel->reduce, call->partials + n * rows, rows);
  free(call->partials);
}

typedef struct {
  const Pass *pass;
  int number, axis, parts;
  NeapCall call;
  Faults *faults;
} ReductionRun;

static void reduce_share(void *context, int part) {
  const ReductionRun *run = context;
  NeapCall share = run->call;
  int64_t first = share.from[run->axis], length = share.to[run->axis] - first;
  share.from[run->axis] = (int)(first + length * part / run->parts);
  share.to[run->axis] = (int)(first + length * (part + 1) / run->parts);
  reduce_part(run->pass, run->number, share, run->faults);
}

// Threads split the outermost loop that has more than one turn.
static bool run_reduction(const Executor *executor, Batch *batch, int number, NeapCall call, Faults *faults) {
  const Pass *pass = &batch->passes.items[number];
  int loop = pass_extent(pass, 2) > 1 ? 2 : 1, axis = pass->program->kernel->axes[loop];
  int parts = tiling_threads(&executor->limits, tiling_work(pass), pass_extent(pass, loop));
  if (!begin_reduction(pass, &call)) return false;
  team_run(executor->team, parts, reduce_share, &(ReductionRun){pass, number, axis, parts, call, faults});
  end_reduction(batch, pass, &call);
  return true;
}

typedef struct {
  const Executor *executor;
  const Batch *batch;
  Faults *faults;
  int phase;
} TileRun;

static void run_box(void *context, int number, Box box) {
  const TileRun *run = context;
  NeapCall call = run->executor->calls.items[number - run->executor->tiling.first];
  memcpy(call.from, box.from, sizeof call.from);
  memcpy(call.to, box.to, sizeof call.to);
  const Pass *pass = &run->batch->passes.items[number];
  call.from[pass->layout->dim - 1] += pass->turn;
  call.to[pass->layout->dim - 1] += pass->turn;
  (call.partials ? reduce_part : run_part)(pass, number, call, run->faults);
}

static void run_tiles(void *context, int thread) {
  const TileRun *run = context;
  tiling_visit(&run->executor->tiling, run->phase, thread, run_box, context);
}

static bool run_tiled(Executor *executor, Batch *batch, int first, Faults *faults) {
  Tiling *tiling = &executor->tiling;
  if (!tiling_plan(tiling, &executor->limits, batch, first)) return false;
  executor->calls.count = 0;
  for (int n = 0; n < tiling->passes.count; n++) {
    if (!LIST_ADD(executor->calls, call_for(executor, batch, &batch->passes.items[first + n]))) return false;
    executor->calls.items[n].stream = tiling->passes.items[n].stream;
  }
  const Pass *last = &batch->passes.items[first + tiling->passes.count - 1];
  NeapCall *last_call = &executor->calls.items[tiling->passes.count - 1];
  if (last->program->kernel->reduce != GEN_STORE && !begin_reduction(last, last_call)) return false;
  for (TileRun run = {executor, batch, faults, 0}; run.phase < tiling->phases; run.phase++)
    team_run(executor->team, tiling->threads, run_tiles, &run);
  if (last_call->partials) end_reduction(batch, last, last_call);
  return true;
}

bool execute_batch(Executor *executor, Batch *batch, Fault *fault, Error *error) {
  Faults faults = {fault, PTHREAD_MUTEX_INITIALIZER};
  bool ok = resolve_pointers(executor, batch);
  for (int number = 0; ok && number < batch->passes.count && fault->pass < 0;) {
    const Pass *pass = &batch->passes.items[number];
    if (pass->transform.basis) {
      void **slabs = executor->pointers.items + pass->first_slab;
      ok = fourier_run(&executor->plans, &executor->limits, executor->team, pass, slabs[0], slabs[1]);
      number++;
    } else if (pass->program->kernel->reduce == GEN_STORE) {
      ok = run_tiled(executor, batch, number, &faults);
      number += executor->tiling.passes.count;
    } else {
      ok = run_reduction(executor, batch, number++, call_for(executor, batch, pass), &faults);
    }
  }
  return ok || OUT_OF_MEMORY(error);
}
