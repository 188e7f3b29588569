#include "src/schedule/queue.h"

#include "src/schedule/batch.h"
#include "src/schedule/halo.h"
#include "src/schedule/storage.h"

#include <stdlib.h>

enum { MOST_PASSES = 16384 };

// A halo counts as a snapshot, so only reads of other cells inside the range force a second slab.
static bool reads_other_cells(const Binding *binding, const Component *component) {
  const GenKernel *kernel = binding->program->kernel;
  for (int i = 0; i < kernel->inputs.count; i++)
    for (int axis = 0; axis < 3 && binding->inputs[i] == component; axis++)
      if (kernel->inputs.items[i].low[axis] || kernel->inputs.items[i].high[axis]) return true;
  return false;
}

static bool widen_halos(Runtime *runtime, const Binding *binding, Error *error) {
  int halo[3] = {0};
  bool too_narrow = false;
  for (int i = 0; i < binding->program->kernel->inputs.count; i++) {
    Reach reach = halo_reach(binding, i);
    for (int axis = 0; axis < 3; axis++) {
      for (int side = 0; side < 2; side++)
        if (reach.beyond[axis][side] > halo[axis]) halo[axis] = (uint8_t)reach.beyond[axis][side];
      too_narrow |= halo[axis] > binding->grid->layout.halo[axis];
    }
  }
  return !too_narrow || (batch_flush(runtime, error) && storage_regrow(runtime, binding->grid, halo, error));
}

static bool provide_slabs(Runtime *runtime, const Binding *binding, const bool *to_spare, int outputs, Error *error) {
  int more_bytes = 0;
  for (int i = 0; i < outputs; i++)
    if (to_spare[i] && !binding->outputs[i]->spare) more_bytes += gen_types[binding->outputs[i]->type].size;
  bool ok = !more_bytes || storage_require(runtime, binding->grid, more_bytes, error);
  for (int i = 0; ok && i < binding->program->kernel->inputs.count; i++)
    ok = storage_provide(runtime, binding->inputs[i], false, error);
  for (int i = 0; ok && i < outputs; i++) ok = storage_provide(runtime, binding->outputs[i], to_spare[i], error);
  return ok;
}

// Copies to the spare slab the cells outside the range, as up to six boxes.
static bool carry_rest(Runtime *runtime, Component *component, Box range, Error *error) {
  Box left = layout_interior(&component->grid->layout);
  for (int axis = 2; axis >= 0; axis--) {
    Box below = left, above = left;
    below.to[axis] = left.from[axis] = range.from[axis];
    above.from[axis] = left.to[axis] = range.to[axis];
    if (box_cells(below) && !batch_carry(runtime, component, below, error)) return false;
    if (box_cells(above) && !batch_carry(runtime, component, above, error)) return false;
  }
  return true;
}

static bool finish_output(Runtime *runtime, Component *component, Box range, bool swap, Error *error) {
  component->changed = ++runtime->clock;
  if (!swap) return true;
  if (!carry_rest(runtime, component, range, error)) return false;
  void *written = component->spare;
  component->spare = component->slab;
  component->slab = written;
  return storage_give_back(component, &component->spare, error);
}

bool queue_pass(Runtime *runtime, const Binding *binding, Error *error) {
  if (runtime->batch.passes.count > MOST_PASSES && !batch_flush(runtime, error)) return false;
  const GenKernel *kernel = binding->program->kernel;
  int outputs = kernel->reduce == GEN_STORE ? kernel->outputs.count : 0;
  bool *to_spare = malloc((size_t)outputs + 1);
  if (!to_spare) return OUT_OF_MEMORY(error);
  for (int i = 0; i < outputs; i++) to_spare[i] = reads_other_cells(binding, binding->outputs[i]);

  bool ok = widen_halos(runtime, binding, error) && provide_slabs(runtime, binding, to_spare, outputs, error) &&
            halo_refresh(runtime, binding, error) &&
            batch_add(runtime, binding, binding->range, (int[3]){0}, to_spare, error);
  for (int i = 0; ok && i < outputs; i++)
    ok = finish_output(runtime, binding->outputs[i], binding->range, to_spare[i], error);
  free(to_spare);
  return ok;
}

static const Pass *last_pass(const Runtime *runtime) {
  return &runtime->batch.passes.items[runtime->batch.passes.count - 1];
}

void queue_result_into(Runtime *runtime, int output, Parameter *parameter) {
  parameter->pending = last_pass(runtime)->first_result + output;
  parameter->changed = ++runtime->clock;
}

const double *queue_results(Runtime *runtime, int64_t *groups, Error *error) {
  int first = last_pass(runtime)->first_result;
  *groups = pass_groups(last_pass(runtime));
  return batch_flush(runtime, error) ? runtime->batch.values.items + first : NULL;
}

bool queue_discard(Runtime *runtime, Component *component, Error *error) {
  component->changed = ++runtime->clock;
  return storage_give_back(component, &component->slab, error);
}

void queue_set(Runtime *runtime, Parameter *parameter, double value) {
  if (parameter->pending < 0 && parameter->value == value) return;
  *parameter = (Parameter){.value = value, .pending = -1, .changed = ++runtime->clock};
}

bool queue_get(Runtime *runtime, Parameter *parameter, double *value, Error *error) {
  if (parameter->pending >= 0 && !batch_flush(runtime, error)) return false;
  *value = parameter->value;
  return true;
}

bool queue_open_to_read(Runtime *runtime, Component *component, Slab *slab, Error *error) {
  if (!batch_flush(runtime, error) || !storage_provide(runtime, component, false, error)) return false;
  *slab = storage_slab(runtime, component);
  return true;
}

bool queue_open_to_write(Runtime *runtime, Component *component, Slab *slab, Error *error) {
  component->changed = ++runtime->clock;
  return queue_open_to_read(runtime, component, slab, error);
}
