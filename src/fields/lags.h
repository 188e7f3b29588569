// Lags along one axis. A piece of work may take its cells through many passes before its neighbour starts, if each pass
// stops short of the edge by its lag. That covers every read after a write, write after a read and write after a write.
// A ghost cell counts as lying at the wall, or at the cell that it copies across a periodic edge.
#ifndef NEAP_FIELDS_LAGS_H
#define NEAP_FIELDS_LAGS_H

#include "src/backend.h"

// What earlier passes did to a slab.
typedef struct {
  int displacement;
  int written;      // The lag of the last write.
  int below, above; // The greatest lag of any use, plus how far that reached to each side.
} AxisUse;

// How far the mirror cell of a boundary lies from the wall.
static inline int mirror_depth(const Pass *pass, int axis) {
  int from = pass->range.from[axis], last = pass->layout->cells[axis] - 1;
  return pass->layout->periodic[axis] ? 0 : abs(clamp(from + pass->shift[axis], 0, last) - clamp(from, 0, last));
}

// The least lag that a pass's n-th slab allows it.
static inline int lag_allowed(const AxisUse *use, const Pass *pass, int n, int axis) {
  const GenKernel *kernel = pass->program->kernel;
  if (n < kernel->inputs.count)
    return use->written + gen_reach(&kernel->inputs.items[n], axis) + mirror_depth(pass, axis);
  int moved = pass_displacement(pass, n).by[axis] - use->displacement;
  return greater(use->below + moved, use->above - moved);
}

// Notes the use of a pass's n-th slab. Its outputs must be noted before its inputs.
static inline void lag_note(AxisUse *use, const Pass *pass, int n, int axis, int lag) {
  const GenKernel *kernel = pass->program->kernel;
  int displacement = pass_displacement(pass, n).by[axis], moved = use->displacement - displacement;
  if (n >= kernel->inputs.count) {
    *use = (AxisUse){displacement, lag, lag, lag};
  } else if (!moved || kernel->inputs.items[n].reads_own) { // Otherwise it reads only the cell that it overwrites.
    const GenInput *input = &kernel->inputs.items[n];
    int reached = lag + mirror_depth(pass, axis), low = input->low[axis], high = input->high[axis];
    if (input->reads == 1) low = high = low + high; // A pass that streams the same way can then have the same lag.
    use->below = greater(use->below, reached - low + moved);
    use->above = greater(use->above, reached + high - moved);
  }
}

#endif
