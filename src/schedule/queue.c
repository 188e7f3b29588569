#include "src/schedule/queue.h"

#include "src/schedule/batch.h"
#include "src/schedule/halo.h"
#include "src/schedule/in_place.h"
#include "src/schedule/storage.h"

#include <stdlib.h>

enum { MOST_PASSES = 16384 };

// A halo counts as a snapshot, so only reads of other cells inside the range force a second slab.
static bool reads_other_cells(const Binding *binding, const Component *component) {
  const GenKernel *kernel = binding->program->kernel;
  for (int i = 0; i < kernel->inputs.count; i++) {
    const GenInput *read = &kernel->inputs.items[i];
    for (int axis = 0; axis < 3 && binding->inputs[i] == component && read->used; axis++)
      if ((read->is_gathered && !binding->filled) || read->low[axis] || read->high[axis]) return true;
  }
  return false;
}

// For a pass that writes ghost cells.
static bool hold_range(Runtime *runtime, const Binding *binding, Error *error) {
  const Layout *layout = &binding->grid->layout;
  int halo[3] = {0};
  bool too_narrow = false;
  for (int axis = 0; axis < layout->axes; axis++) {
    halo[axis] = greater(-binding->range.from[axis], binding->range.to[axis] - layout->cells[axis]);
    too_narrow |= halo[axis] > layout->halo[axis];
  }
  return !too_narrow || (batch_flush(runtime, error) && storage_regrow(runtime, binding->grid, halo, 0, 0, error));
}

bool queue_widen(Runtime *runtime, const Binding *binding, Error *error) {
  if (binding->filled && !hold_range(runtime, binding, error)) return false;
  int trades_need = in_place_slack(binding);
  for (int i = 0; i < binding->program->kernel->inputs.count; i++) {
    const Component *input = binding->inputs[i];
    const Layout *layout = &input->grid->layout;
    Reach reach = halo_reach(binding, i);
    int halo[3], slack = input->grid == binding->grid ? trades_need : 0;
    bool too_narrow = slack > layout->slack;
    for (int axis = 0; axis < 3; axis++) {
      int below = (uint8_t)reach.beyond[axis][0];
      int above = (uint8_t)reach.beyond[axis][1] + input->layout->cells[axis] - layout->cells[axis];
      halo[axis] = greater(below, above);
      too_narrow |= halo[axis] > layout->halo[axis];
    }
    // How far the pass reads, or a boundary that fills its ghosts: from a mirror cell, which for faces is one deeper.
    int slowest = layout->dim - 1, reads = gen_reach(&binding->program->kernel->inputs.items[i], slowest);
    int rows = greater(halo[slowest], reads) + 1 + runtime->thin_reach;
    if ((too_narrow || rows > input->grid->reach) &&
        !(batch_flush(runtime, error) && storage_regrow(runtime, input->grid, halo, slack, rows, error)))
      return false;
  }
  return true;
}

static bool require_values(const Binding *binding, int outputs, Error *error) {
  const GenKernel *kernel = binding->program->kernel;
  bool ok = true, is_whole = box_cells(binding->range) == box_cells(layout_interior(&binding->grid->layout));
  for (int i = 0; ok && i < kernel->inputs.count; i++)
    ok = !kernel->inputs.items[i].used || storage_require_values(binding->inputs[i], binding->label, "reads", error);
  for (int i = 0; ok && i < outputs && !binding->filled; i++)
    ok = (kernel->is_listed ? kernel->outputs.items[i].is_listed : is_whole) ||
         storage_require_values(binding->outputs[i], binding->label, "writes only part of", error);
  return ok;
}

// A second slab would need a copy of every cell that is not listed.
static bool refuse_races(const Binding *binding, int outputs, Error *error) {
  for (int i = 0; binding->program->kernel->is_listed && i < outputs; i++)
    if (reads_other_cells(binding, binding->outputs[i]))
      return REFUSE(error,
                    "%s runs on a set of cells, so it cannot both write '%s' and read it in other cells; keep the new "
                    "values in a field of the set, and copy them in a second kernel",
                    binding->label, binding->outputs[i]->name);
  return true;
}

static bool needs_second_slab(const Binding *binding, int output) {
  const Component *component = binding->outputs[output];
  return component->heir || (!in_place_is_due(binding, output) && reads_other_cells(binding, component));
}

static bool provide_slabs(Runtime *runtime, const Binding *binding, int outputs, Error *error) {
  const GenKernel *kernel = binding->program->kernel;
  int more_bytes = 0;
  for (int i = 0; i < outputs; i++)
    if (needs_second_slab(binding, i)) more_bytes += gen_types[binding->outputs[i]->type].size;
  bool ok = !more_bytes || storage_require(runtime, binding->grid, more_bytes, error);
  for (int i = 0; ok && i < kernel->inputs.count; i++)
    ok = !kernel->inputs.items[i].used || storage_provide(runtime, binding->inputs[i], false, error);
  for (int i = 0; ok && i < outputs; i++)
    ok = storage_provide(runtime, binding->outputs[i], more_bytes && needs_second_slab(binding, i), error);
  return ok;
}

// Copies to the spare slab the cells outside the range, as up to six boxes.
static bool carry_rest(Runtime *runtime, Component *component, Box range, Error *error) {
  Box left = layout_interior(component->layout);
  for (int axis = 2; axis >= 0; axis--) {
    // The last face goes with the last cell.
    if (range.to[axis] >= component->grid->layout.cells[axis]) range.to[axis] = left.to[axis];
    range.from[axis] = greater(range.from[axis], 0);
    Box below = left, above = left;
    below.to[axis] = left.from[axis] = range.from[axis];
    above.from[axis] = left.to[axis] = range.to[axis];
    if (box_cells(below) && !batch_copy(runtime, component, component, below, (Transform){0}, error)) return false;
    if (box_cells(above) && !batch_copy(runtime, component, component, above, (Transform){0}, error)) return false;
  }
  return true;
}

static bool drop_spare(Component *component, Error *error) {
  component->heir = NULL;
  if (component->is_spare_lent) component->spare = NULL;
  component->is_spare_lent = false;
  component->spare_displacement = (Displacement){0};
  return storage_give_back(component, &component->spare, error);
}

static bool finish_output(Runtime *runtime, Component *component, Box range, Error *error) {
  component->is_discarded = false;
  if (!component->spare) return halo_keep(runtime, component), true;
  component->changed = ++runtime->clock;
  if (!carry_rest(runtime, component, range, error)) return false;
  void *written = component->spare;
  component->spare = component->slab;
  component->slab = written;
  if (component->heir) {
    component->heir->slab = component->spare, component->heir->displacement = component->displacement;
    component->heir->is_discarded = false;
    component->spare = NULL;
  }
  component->displacement = component->spare_displacement;
  return drop_spare(component, error);
}

bool queue_pass(Runtime *runtime, const Binding *binding, Error *error) {
  if (runtime->batch.passes.count > MOST_PASSES && !batch_flush(runtime, error)) return false;
  const GenKernel *kernel = binding->program->kernel;
  int outputs = kernel->reduce == GEN_STORE ? kernel->outputs.count : 0;
  bool ok = refuse_races(binding, outputs, error) && require_values(binding, outputs, error);
  for (const Binding *part = binding; ok && part; part = part->next) ok = queue_widen(runtime, part, error);
  ok = ok && provide_slabs(runtime, binding, outputs, error);
  uint64_t newest = 1;
  for (const Binding *part = binding; ok && part; part = part->next) ok = halo_refresh(runtime, part, &newest, error);
  runtime->recalled = binding->prefetched && binding->prefetched->clock >= newest ? binding->prefetched : NULL;
  if (runtime->recalled) return ok;
  if (ok) in_place_lend(binding);
  for (const Binding *part = binding; ok && part && box_cells(part->range); part = part->next)
    ok = batch_add(runtime, part, part->range, (int[3]){0}, true, error);
  for (int i = 0; i < outputs; i++) {
    ok = ok && finish_output(runtime, binding->outputs[i], binding->range, error);
    if (!ok) drop_spare(binding->outputs[i], &(Error){0});
  }
  return ok;
}

// Copies all of a component to another slab, which is not displaced.
static bool move_out(Runtime *runtime, Component *component, Error *error) {
  return storage_provide(runtime, component, true, error) && finish_output(runtime, component, (Box){0}, error);
}

bool queue_keep(Runtime *runtime, Component *component, Component *heir, bool by_next_pass, Error *error) {
  component->heir = heir;
  return by_next_pass || move_out(runtime, component, error);
}

bool queue_transform(Runtime *runtime, Component *from, Component *to, Transform transform, Error *error) {
  if (!storage_require_values(from, "a Fourier transform", "reads", error)) return false;
  if (is_displaced(from->displacement) && !move_out(runtime, from, error)) return false;
  to->changed = ++runtime->clock;
  to->displacement = (Displacement){0};
  to->is_discarded = false;
  return storage_provide(runtime, from, false, error) && storage_provide(runtime, to, false, error) &&
         batch_copy(runtime, from, to, layout_interior(to->layout), transform, error);
}

static const Pass *last_pass(const Runtime *runtime) {
  return &runtime->batch.passes.items[runtime->batch.passes.count - 1];
}

bool queue_keep_results(Runtime *runtime, Binding *binding, Error *error) {
  if (runtime->recalled) return true;
  int64_t groups = pass_groups(last_pass(runtime)), count = pass_results(last_pass(runtime));
  bool is_awaited = binding->prefetched && binding->prefetched->pending >= 0;
  if (!binding->prefetched) binding->prefetched = calloc(1, sizeof(Prefetched) + (size_t)count * sizeof(double));
  if (!binding->prefetched || (!is_awaited && !LIST_ADD(runtime->awaited, binding->prefetched)))
    return OUT_OF_MEMORY(error);
  *binding->prefetched = (Prefetched){runtime->clock, last_pass(runtime)->first_result, groups, count};
  return true;
}

void queue_result_into(Runtime *runtime, int output, Parameter *parameter) {
  const Prefetched *recalled = runtime->recalled;
  int first = recalled ? recalled->pending : last_pass(runtime)->first_result;
  if (recalled && first < 0) parameter->value = recalled->values[output];
  parameter->pending = first < 0 ? -1 : first + output;
  parameter->changed = ++runtime->clock;
}

const double *queue_results(Runtime *runtime, int64_t *groups, Error *error) {
  const Prefetched *recalled = runtime->recalled;
  if (recalled) {
    *groups = recalled->groups;
    return recalled->pending < 0 || batch_flush(runtime, error) ? recalled->values : NULL;
  }
  int first = last_pass(runtime)->first_result;
  *groups = pass_groups(last_pass(runtime));
  return batch_flush(runtime, error) ? runtime->batch.values.items + first : NULL;
}

bool queue_discard(Runtime *runtime, Component *component, Error *error) {
  component->changed = ++runtime->clock;
  component->is_discarded = true;
  component->displacement = (Displacement){0};
  return storage_give_back(component, &component->slab, error);
}

void queue_exchange(Runtime *runtime, Component *a, Component *b) {
  void *slab = a->slab;
  a->slab = b->slab;
  b->slab = slab;
  Displacement displacement = a->displacement;
  a->displacement = b->displacement;
  b->displacement = displacement;
  bool is_discarded = a->is_discarded;
  a->is_discarded = b->is_discarded;
  b->is_discarded = is_discarded;
  a->changed = b->changed = ++runtime->clock;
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
  if (!storage_require_values(component, "there are", "no values in", error) ||
      !storage_provide(runtime, component, false, error) || !halo_set_walls(runtime, component, error) ||
      !batch_flush(runtime, error))
    return false;
  *slab = storage_slab(runtime, component);
  return true;
}

bool queue_open_to_write(Runtime *runtime, Component *component, Slab *slab, Error *error) {
  component->is_discarded = false;
  bool ok = queue_open_to_read(runtime, component, slab, error);
  component->changed = ++runtime->clock;
  if (ok && runtime->backend->expect_uploads) runtime->backend->expect_uploads(runtime->backend, slab->memory);
  return ok;
}
