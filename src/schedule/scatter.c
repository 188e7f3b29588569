#include "src/schedule/scatter.h"

#include "src/schedule/queue.h"

// Elements of the target that are this near are moved together. On a device each move costs a wait, so all are.
enum { NEAR = 64 };

typedef struct {
  int64_t element;
  double amount;
} Addend;

typedef LIST(Addend) Addends;

static bool read_block(Runtime *runtime, Component *component, Box block, double *values, Error *error) {
  Slab slab;
  return queue_open_to_read(runtime, component, &slab, error) && slab_read(slab, block, values, error);
}

// `values` has room for four blocks.
static bool collect(Runtime *runtime, Slab target, const Scattered *part, Box block, double *values, Addends *addends,
                    Error *error) {
  int64_t cells = box_cells(block), first = layout_distance(target.layout, target.displacement);
  first += layout_index(target.layout, part->offset[0], part->offset[1], part->offset[2]);
  bool ok = read_block(runtime, part->amounts, block, values, error);
  for (int axis = 0; ok && axis < 3 && part->indices[axis]; axis++)
    ok = read_block(runtime, part->indices[axis], block, values + (axis + 1) * cells, error);
  for (int64_t n = 0; ok && n < cells; n++) {
    Addend addend = {first, values[n]};
    for (int axis = 0; axis < 3 && part->indices[axis]; axis++)
      addend.element += (int64_t)values[(axis + 1) * cells + n] * target.layout->stride[axis];
    ok = addend.amount == 0 || LIST_ADD(*addends, addend) || OUT_OF_MEMORY(error);
  }
  return ok;
}

// Adds the first of some addends, with those after it that lie near. Gives their number, or 0 for a failure.
static int add_stretch(Slab target, const Addend *addends, int count, Error *error) {
  int64_t low = addends[0].element, high = low, size = gen_types[target.type].size;
  int taken = 1;
  for (; taken < count; taken++) {
    int64_t element = addends[taken].element;
    if (target.backend->is_host_memory && (element < low - NEAR || element > high + NEAR)) break;
    low = element < low ? element : low, high = element > high ? element : high;
  }
  size_t bytes = (size_t)((high - low + 1) * size);
  void *span = malloc(bytes);
  bool ok = (span || OUT_OF_MEMORY(error)) &&
            target.backend->download(target.backend, target.memory, (uint64_t)(low * size), span, bytes, error);
  for (const Addend *addend = addends; ok && addend < addends + taken; addend++)
    if (target.type == GEN_F64) ((double *)span)[addend->element - low] += addend->amount;
    else ((float *)span)[addend->element - low] += (float)addend->amount;
  ok = ok && target.backend->upload(target.backend, target.memory, (uint64_t)(low * size), span, bytes, error);
  free(span);
  return ok ? taken : 0;
}

bool scatter_add(Runtime *runtime, Component *target, const Scattered *parts, int count, Box range, Error *error) {
  Slab slab;
  Addends addends = {0};
  int64_t most = box_cells(range) < LAYOUT_BLOCK ? box_cells(range) : LAYOUT_BLOCK;
  double *values = malloc((size_t)(4 * most + 1) * sizeof *values);
  bool ok = (values || OUT_OF_MEMORY(error)) && queue_open_to_write(runtime, target, &slab, error);
  for (Box block = {0}; ok && layout_next_block(parts[0].amounts->layout, range, &block); addends.count = 0) {
    for (int n = 0; ok && n < count; n++) ok = collect(runtime, slab, &parts[n], block, values, &addends, error);
    for (int done = 0, taken = 0; ok && done < addends.count; done += taken)
      ok = (taken = add_stretch(slab, addends.items + done, addends.count - done, error)) > 0;
  }
  free(values);
  free(addends.items);
  return ok;
}
