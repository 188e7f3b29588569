#include "src/schedule/in_place.h"

#include "gen/streaming.h"

static Pairing unpaired(const Binding *binding, const Component *component) {
  const GenKernel *kernel = binding->program->kernel;
  const Layout *layout = &binding->grid->layout;
  Pairing pairing = {.partner = -1};
  int readers = 0, walled[3];
  for (int i = 0; i < kernel->inputs.count; i++)
    if (binding->inputs[i] == component && kernel->inputs.items[i].used) pairing.input = i, readers++;
  for (int axis = 0; axis < 3; axis++) walled[axis] = layout->periodic[axis] ? 0 : layout->cells[axis];
  if (readers != 1 || component->face >= 0 || !gen_only_streams(kernel, pairing.input, walled, pairing.at))
    pairing.input = -1;
  for (int axis = 0; pairing.input >= 0 && axis < 3; axis++)
    pairing.bounces[axis] = gen_ignores_ghosts(kernel, pairing.input, walled, pairing.at, axis);
  return pairing;
}

static bool are_opposite(const int a[3], const int b[3]) { return a[0] == -b[0] && a[1] == -b[1] && a[2] == -b[2]; }

bool in_place_pair(Binding *binding, Error *error) {
  const GenKernel *kernel = binding->program->kernel;
  // Cells outside the range would be left in the wrong slab, and a later part of the call would read what is gone.
  if (kernel->reduce != GEN_STORE || kernel->thin || kernel->is_listed || binding->next ||
      box_cells(binding->range) != box_cells(layout_interior(&binding->grid->layout)))
    return true;
  Pairing *pairings = binding->pairings = calloc((size_t)kernel->outputs.count + 1, sizeof *pairings);
  if (!pairings) return OUT_OF_MEMORY(error);
  for (int n = 0; n < kernel->outputs.count; n++) {
    pairings[n] = unpaired(binding, binding->outputs[n]);
    for (int m = 0; pairings[n].input >= 0 && pairings[n].partner < 0 && m < n; m++)
      if (pairings[m].input >= 0 && pairings[m].partner < 0 && are_opposite(pairings[m].at, pairings[n].at) &&
          binding->outputs[m]->type == binding->outputs[n]->type)
        pairings[m].partner = n, pairings[n].partner = m;
  }
  return true;
}

static bool is_paired(const Binding *binding, int output) {
  return binding->pairings && binding->pairings[output].partner >= 0;
}

int in_place_slack(const Binding *binding) {
  int slack = 0;
  for (int n = 0; n < binding->program->kernel->outputs.count; n++)
    for (int axis = 0; is_paired(binding, n) && axis < 3; axis++) slack = greater(slack, binding->pairings[n].at[axis]);
  return slack;
}

Reach in_place_reach(const Binding *binding, int input, Reach reach) {
  for (int n = 0; binding->pairings && n < binding->program->kernel->outputs.count; n++)
    for (int axis = 0; binding->pairings[n].input == input && axis < 3; axis++)
      if (binding->pairings[n].bounces[axis]) reach.beyond[axis][0] = reach.beyond[axis][1] = 0;
  return reach;
}

// Where the pass reads an output's old values, and so where it writes the partner's new ones.
static Displacement read_at(const Binding *binding, int output) {
  Displacement moved = binding->outputs[output]->displacement;
  for (int axis = 0; axis < 3; axis++) moved.by[axis] = (int16_t)(moved.by[axis] + binding->pairings[output].at[axis]);
  return moved;
}

bool in_place_is_due(const Binding *binding, int output) {
  if (!is_paired(binding, output) || binding->outputs[output]->heir ||
      binding->outputs[binding->pairings[output].partner]->heir)
    return false;
  Displacement own = read_at(binding, output), partner = read_at(binding, binding->pairings[output].partner);
  for (int axis = 0; axis < 3; axis++)
    if (greater(abs(own.by[axis]), abs(partner.by[axis])) > binding->grid->layout.slack) return false;
  return true;
}

void in_place_lend(const Binding *binding) {
  for (int n = 0; n < binding->program->kernel->outputs.count; n++) {
    if (!in_place_is_due(binding, n)) continue;
    int partner = binding->pairings[n].partner;
    binding->outputs[n]->spare = binding->outputs[partner]->slab;
    binding->outputs[n]->spare_displacement = read_at(binding, partner);
    binding->outputs[n]->is_spare_lent = true;
  }
}
