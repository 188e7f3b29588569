#include "src/schedule/storage.h"

#include <stdio.h>
#include <string.h>

static uint64_t slab_bytes(const Layout *layout, GenType type) {
  return (uint64_t)layout->size * (uint64_t)gen_types[type].size;
}

static bool require(const Runtime *runtime, const Layout *layout, double more, double largest, Error *error) {
  const Backend *backend = runtime->backend;
  double needed = (double)runtime->slab_bytes + more;
  char shape[48];
  snprintf(shape, sizeof shape,
           layout->axes == 1   ? "%d"
           : layout->axes == 2 ? "%d x %d"
                               : "%d x %d x %d",
           layout->cells[0], layout->cells[1], layout->cells[2]);
  if (needed > (double)backend->memory)
    return REFUSE(error,
                  "a grid of %s cells needs at least %.0f bytes (%.1f GB) of memory, and %s has %.1f GB free; "
                  "use fewer cells",
                  shape, needed, needed / 1e9, backend->device, (double)backend->memory / 1e9);
  if (largest > (double)backend->largest_slab)
    return REFUSE(error,
                  "a grid of %s cells needs %.0f bytes of memory for one field, and %s allows %.0f in one "
                  "allocation; use fewer cells",
                  shape, largest, backend->device, (double)backend->largest_slab);
  return true;
}

bool storage_require(const Runtime *runtime, const Grid *grid, int bytes_per_cell, Error *error) {
  for (int type = 0; type < GEN_TYPE_COUNT; type++) bytes_per_cell -= grid->idle[type].count * gen_types[type].size;
  return require(runtime, &grid->layout, (double)grid->layout.size * bytes_per_cell, 0, error);
}

static bool allocate(Runtime *runtime, const Layout *layout, GenType type, void **memory, Error *error) {
  uint64_t bytes = slab_bytes(layout, type);
  if (!require(runtime, layout, (double)bytes, (double)bytes, error)) return false;
  *memory = runtime->backend->allocate(runtime->backend, bytes, error);
  if (!*memory) return false;
  runtime->slab_bytes += bytes;
  return !runtime->stress || slab_fill_with_nan((Slab){runtime->backend, *memory, type, layout, {{0}}}, error);
}

static void release(Runtime *runtime, const Layout *layout, GenType type, void **memory) {
  if (!*memory) return;
  runtime->backend->release(runtime->backend, *memory);
  runtime->slab_bytes -= slab_bytes(layout, type);
  *memory = NULL;
}

Slab storage_slab(const Runtime *runtime, const Component *component) {
  return (Slab){runtime->backend, component->slab, component->type, component->layout, component->displacement};
}

static bool take(Runtime *runtime, const Component *component, void **slab, Error *error) {
  Grid *grid = component->grid;
  if (*slab) return true;
  if (!grid->idle[component->type].count) return allocate(runtime, &grid->layout, component->type, slab, error);
  *slab = grid->idle[component->type].items[--grid->idle[component->type].count];
  return true;
}

bool storage_provide(Runtime *runtime, Component *component, bool with_spare, Error *error) {
  return take(runtime, component, &component->slab, error) &&
         (!with_spare || take(runtime, component, &component->spare, error));
}

bool storage_require_values(const Component *component, const char *user, const char *use, Error *error) {
  return !component->is_discarded ||
         REFUSE(error, "%s %s '%s', which was discarded and has not been written whole since", user, use,
                component->name);
}

bool storage_give_back(Component *component, void **slab, Error *error) {
  if (*slab && !LIST_ADD(component->grid->idle[component->type], *slab)) return OUT_OF_MEMORY(error);
  *slab = NULL;
  return true;
}

void storage_release(Runtime *runtime, Component *component) {
  release(runtime, &component->grid->layout, component->type, &component->slab);
}

static bool move_to(Runtime *runtime, Component *component, const Layout *wider, Error *error) {
  Slab old = storage_slab(runtime, component), new = old;
  Layout view = *wider;
  memcpy(view.cells, old.layout->cells, sizeof view.cells);
  new.layout = &view;
  new.displacement = (Displacement){0};
  release(runtime, old.layout, old.type, &component->spare);
  if (!allocate(runtime, wider, old.type, &component->spare, error)) return false;
  new.memory = component->spare;
  if (!slab_copy(old, new, error)) return false;
  release(runtime, old.layout, old.type, &component->slab);
  component->slab = new.memory;
  component->displacement = new.displacement;
  component->spare = NULL;
  component->changed = ++runtime->clock;
  return true;
}

static void release_idle(Runtime *runtime, Grid *grid) {
  for (GenType type = 0; type < GEN_TYPE_COUNT; type++)
    while (grid->idle[type].count)
      release(runtime, &grid->layout, type, &grid->idle[type].items[--grid->idle[type].count]);
}

void storage_trim(Runtime *runtime) {
  for (int n = 0; n < runtime->grids.count; n++) release_idle(runtime, runtime->grids.items[n]);
}

void storage_clear(Runtime *runtime, Grid *grid) {
  release_idle(runtime, grid);
  for (int i = 0; i < runtime->components.count; i++) {
    Component *component = runtime->components.items[i];
    if (component->grid != grid) continue;
    release(runtime, &grid->layout, component->type, &component->slab);
    component->is_discarded = true;
  }
}

bool storage_regrow(Runtime *runtime, Grid *grid, const int halo[3], int slack, int reach, Error *error) {
  int widths[3];
  for (int axis = 0; axis < 3; axis++) widths[axis] = greater(halo[axis], grid->layout.halo[axis]);
  release_idle(runtime, grid);
  Layout wider = layout_make(grid->layout.axes, grid->layout.cells, grid->layout.periodic, widths,
                             greater(slack, grid->layout.slack));
  grid->reach = runtime_fit(runtime, &wider, reach);
  for (int i = 0; i < runtime->components.count; i++) {
    Component *component = runtime->components.items[i];
    if (component->grid == grid && component->slab && !move_to(runtime, component, &wider, error)) {
      runtime->failure = *error; // Some fields have moved and some have not.
      return false;
    }
  }
  grid_set_layout(grid, wider);
  return true;
}
