#include "src/schedule/batch.h"

#include "gen/switches.h"
#include "src/base/machine.h"
#include "src/schedule/in_place.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Pass begin_pass(Runtime *runtime, Program *program, const Grid *grid, Box range) {
  Batch *batch = &runtime->batch;
  if (!batch->passes.count) batch->slabs.count = batch->params.count = batch->values.count = 0;
  if (!batch->passes.count) LIST_FREE_ALL(runtime->displacements);
  return (Pass){.program = program,
                .layout = &grid->layout,
                .other = &grid->layout,
                .range = range,
                .first_slab = batch->slabs.count,
                .first_param = batch->params.count,
                .reduced_axes = program->kernel->reduced_axes,
                .step = runtime->step};
}

// Adds the next slab of the pass: the component's own, or its spare.
static bool add_slab(Runtime *runtime, Pass *pass, const Component *component, bool is_spare) {
  Displacement moved = is_spare ? component->spare_displacement : component->displacement;
  if (is_displaced(moved) && !pass->displacements) {
    pass->displacements = LIST_NEW(runtime->displacements, pass_slab_count(pass));
    if (!pass->displacements) return false;
  }
  if (pass->displacements)
    runtime->displacements.items[runtime->displacements.count - 1][runtime->batch.slabs.count - pass->first_slab] =
        moved;
  return LIST_ADD(runtime->batch.slabs, is_spare ? component->spare : component->slab);
}

static bool add_param(Batch *batch, const Parameter *parameter) {
  if (parameter->pending >= 0) return LIST_ADD(batch->params, parameter->pending);
  return LIST_ADD(batch->params, batch->values.count) && LIST_ADD(batch->values, parameter->value);
}

// The binding's program, without the branches that its parameters switch off.
static Program *switched_program(Runtime *runtime, const Binding *binding, Error *error) {
  Program *program = binding->program;
  const GenKernel *kernel = program->kernel;
  if (!kernel->switch_count || in_place_slack(binding)) return program;
  unsigned setting = 0;
  for (int n = 0; n < kernel->switch_count; n++) {
    const Parameter *parameter = binding->params[gen_switch_param(kernel, n)];
    if (parameter->pending >= 0) return program;
    setting |= (unsigned)gen_switch_is_on(kernel, n, parameter->value) << n;
  }
  if (program->switched[setting]) return program->switched[setting];
  GenKernel *switched = gen_switched(kernel, setting);
  if (!switched) return (void)OUT_OF_MEMORY(error), NULL;
  return program->switched[setting] = runtime_program(runtime, switched, error);
}

bool batch_add(Runtime *runtime, const Binding *binding, Box range, const int shift[3], bool to_spare, Error *error) {
  Batch *batch = &runtime->batch;
  Program *program = switched_program(runtime, binding, error);
  if (!program) return false;
  const GenKernel *kernel = program->kernel;
  Pass pass = begin_pass(runtime, program, binding->grid, range);
  memcpy(pass.shift, shift, sizeof pass.shift);
  pass.other = &binding->other->layout;
  if (kernel->is_listed) pass.listed = binding->inputs[0]->layout;
  pass.label = binding->label;
  pass.output_names = binding->output_names;
  if (kernel->uses_random) pass.draw = (uint64_t)runtime->step << 24 | (uint64_t)runtime->draws++;

  bool ok = true;
  for (int i = 0; ok && i < kernel->inputs.count; i++)
    ok = kernel->inputs.items[i].used ? add_slab(runtime, &pass, binding->inputs[i], false)
                                      : LIST_ADD(batch->slabs, NULL);
  for (int i = 0; ok && i < kernel->params.count; i++) ok = add_param(batch, binding->params[i]);
  for (int i = 0; ok && kernel->reduce == GEN_STORE && i < kernel->outputs.count; i++)
    ok = add_slab(runtime, &pass, binding->outputs[i], to_spare && binding->outputs[i]->spare);
  return (ok && batch_end_pass(batch, pass)) || OUT_OF_MEMORY(error);
}

bool batch_copy(Runtime *runtime, const Component *from, Component *to, Box range, Transform transform, Error *error) {
  Program *copier = runtime_copier(runtime, to->type, false, error);
  if (!copier) return false;
  Pass pass = begin_pass(runtime, copier, to->grid, range);
  pass.label = transform.basis ? "the Fourier transform" : "the copy of unwritten cells";
  pass.output_names = &to->name;
  pass.transform = transform;
  bool ok = add_slab(runtime, &pass, from, false) && add_slab(runtime, &pass, to, !transform.basis);
  return (ok && batch_end_pass(&runtime->batch, pass)) || OUT_OF_MEMORY(error);
}

static bool prepare(Runtime *runtime, Error *error) {
  double start = machine_seconds();
  bool ok = runtime->backend->prepare(runtime->backend, &runtime->batch, error);
  runtime->compile_seconds += machine_seconds() - start;
  return ok;
}

static bool report_limit(const Pass *pass, const Fault *fault, Error *error) {
  const GenKernel *kernel = pass->program->kernel;
  const GenLimit *limit = &kernel->limits.items[fault->limit - 1];
  char *const *texts = pass->output_names + kernel->outputs.count + 2 * (ptrdiff_t)(fault->limit - 1);
  double value = isnan(fault->value) ? (double)NAN : fault->value,
         most = gen_node(&kernel->graph, limit->most)->constant;
  return FAIL(error,
              "step %" PRId64 ": %s is %.4g, past the stability limit of %.4g (first at cell %s), so the run would be "
              "unstable; %s",
              pass->step, texts[0], limit->is_squared ? sqrt(value) : value, limit->is_squared ? sqrt(most) : most,
              layout_cell_text(pass->layout, fault->cell).text, texts[1]);
}

static bool lacks_dt(const Batch *batch, const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  for (int n = 0; n < kernel->params.count; n++)
    if (strcmp(kernel->params.items[n].text, "clock_dt") == 0)
      return isnan(batch->values.items[batch->params.items[pass->first_param + n]]);
  return false;
}

static bool report(const Batch *batch, const Fault *fault, Error *error) {
  const Pass *pass = &batch->passes.items[fault->pass];
  if (fault->limit) return report_limit(pass, fault, error);
  bool is_whole = pass->program->kernel->outputs.items[fault->output].type == GEN_U8;
  const char *what =
      is_whole ? "something other than a whole number from 0 to 254" : "a non-finite value (NaN or infinity)";
  return FAIL(error, "step %" PRId64 ": %s gave %s for '%s' at cell %s%s", pass->step, pass->label, what,
              pass->output_names[fault->output], layout_cell_text(pass->layout, fault->cell).text,
              lacks_dt(batch, pass) ? "; it reads c.dt, which has no value before the model's first step" : "");
}

bool batch_flush(Runtime *runtime, Error *error) {
  Batch *batch = &runtime->batch;
  if (!runtime->failure.status && batch->passes.count) {
    Fault fault = {.pass = -1};
    if (prepare(runtime, &runtime->failure) &&
        runtime->backend->run(runtime->backend, batch, &fault, &runtime->failure) && fault.pass >= 0)
      report(batch, &fault, &runtime->failure);
  }
  batch->passes.count = 0;
  for (int i = 0; i < runtime->parameters.count; i++) {
    Parameter *parameter = runtime->parameters.items[i];
    if (parameter->pending >= 0) parameter->value = batch->values.items[parameter->pending];
    parameter->pending = -1;
  }
  while (runtime->awaited.count) {
    Prefetched *results = runtime->awaited.items[--runtime->awaited.count];
    memcpy(results->values, batch->values.items + results->pending, (size_t)results->count * sizeof(double));
    results->pending = -1;
    if (runtime->failure.status) results->clock = 0;
  }
  if (runtime->failure.status) *error = runtime->failure;
  return !runtime->failure.status;
}
