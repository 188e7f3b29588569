#include "src/cpu/hazards.h"

#include <string.h>

enum { UNUSED = -4 * GEN_MAX_REACH };

// The uses of one box of a slab. A slab's first is of the whole of it.
typedef struct Hazard {
  Box box;
  AxisUse along[3];
  int next; // Of the same slab, or -1.
} Hazard;

static const Box EVERYWHERE = {{INT32_MIN, INT32_MIN, INT32_MIN}, {INT32_MAX, INT32_MAX, INT32_MAX}};

// It holds no pass back.
static Hazard unused(Box box, Displacement moved, int next) {
  Hazard hazard = {.box = box, .next = next};
  for (int axis = 0; axis < 3; axis++) hazard.along[axis] = (AxisUse){moved.by[axis], UNUSED, UNUSED, UNUSED};
  return hazard;
}

bool hazards_add_slabs(Hazards *hazards, const Batch *batch, const Pass *pass) {
  for (int n = 0; n < pass_slab_count(pass); n++) {
    uintptr_t slab = (uintptr_t)batch->slabs.items[pass->first_slab + n];
    if (!slab || gen_map_get(&hazards->by_slab, slab) >= 0) continue;
    if (!gen_map_add(&hazards->by_slab, slab, hazards->list.count) ||
        !LIST_ADD(hazards->list, unused(EVERYWHERE, pass_displacement(pass, n), -1)))
      return false;
    if (!pass->listed || pass_slab_layout(pass, n) == pass->layout)
      hazards->cell_bytes += gen_types[pass_slab_type(pass, n)].size;
  }
  return true;
}

// Where the cells that a pass touches are stored in its n-th slab.
static Box touched(const Pass *pass, int n, bool is_alone) {
  const GenKernel *kernel = pass->program->kernel;
  const GenInput *input = n < kernel->inputs.count ? &kernel->inputs.items[n] : NULL;
  if (!is_alone || pass_is_wide(pass) || pass_slab_layout(pass, n) != pass->layout || (input && input->is_gathered))
    return EVERYWHERE;
  Box box = pass_stored_range(pass);
  for (int axis = 0; axis < 3; axis++) {
    int moved = pass_displacement(pass, n).by[axis];
    box.from[axis] += moved + (input ? pass->shift[axis] + input->low[axis] : 0);
    box.to[axis] += moved + (input ? pass->shift[axis] + input->high[axis] : 0);
  }
  return box;
}

static bool is_everywhere(Box box) { return box.from[0] == INT32_MIN; }

static bool is_of(const Hazard *hazard, Box box, Displacement moved) {
  for (int axis = 0; axis < 3; axis++)
    if (hazard->along[axis].displacement != moved.by[axis]) return false;
  return !memcmp(&hazard->box, &box, sizeof box);
}

// Finds or adds one, given its slab's first. NULL when memory runs out.
static Hazard *hazard_of(Hazards *hazards, int first, Box box, Displacement moved) {
  for (int n = first; n >= 0; n = hazards->list.items[n].next)
    if (is_everywhere(box) || is_of(&hazards->list.items[n], box, moved)) return &hazards->list.items[n];
  if (!LIST_ADD(hazards->list, unused(box, moved, hazards->list.items[first].next))) return NULL;
  hazards->list.items[first].next = hazards->list.count - 1;
  return &hazards->list.items[hazards->list.count - 1];
}

bool hazards_place(Hazards *hazards, const Batch *batch, const Pass *pass, bool is_alone, const int tile[3],
                   int lag[3]) {
  void *const *slabs = batch->slabs.items + pass->first_slab;
  lag[0] = lag[1] = lag[2] = 0;
  for (int n = 0; n < pass_slab_count(pass); n++) {
    if (!slabs[n]) continue;
    Box box = touched(pass, n, is_alone);
    for (int at = gen_map_get(&hazards->by_slab, (uintptr_t)slabs[n]); at >= 0; at = hazards->list.items[at].next) {
      const Hazard *earlier = &hazards->list.items[at];
      if (!boxes_meet(earlier->box, box)) continue;
      for (int axis = 0; axis < 3; axis++)
        if (tile[axis]) lag[axis] = greater(lag[axis], lag_allowed(&earlier->along[axis], pass, n, axis));
    }
  }
  lag[0] = (lag[0] + LINE_CELLS - 1) / LINE_CELLS * LINE_CELLS;
  for (int n = pass_slab_count(pass) - 1; n >= 0; n--) {
    if (!slabs[n]) continue;
    Box box = touched(pass, n, is_alone);
    Hazard *own =
        hazard_of(hazards, gen_map_get(&hazards->by_slab, (uintptr_t)slabs[n]), box, pass_displacement(pass, n));
    if (!own) return false;
    // A write of the whole slab has waited for every earlier use, so later passes need wait only for it.
    if (is_everywhere(box) && n >= pass->program->kernel->inputs.count) own->next = -1;
    for (int axis = 0; axis < 3; axis++)
      if (tile[axis]) lag_note(&own->along[axis], pass, n, axis, lag[axis]);
  }
  return true;
}

void hazards_free(Hazards *hazards) {
  free(hazards->list.items);
  gen_map_free(&hazards->by_slab);
}
