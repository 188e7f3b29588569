#include "src/ranks/copies.h"

#include <string.h>

bool copies_note(Copies *copies, Share *share, const Pass *pass) {
  for (int n = (int)copies->by_slab.count; n < copies->list.count; n++)
    if (!gen_map_add(&copies->by_slab, (uintptr_t)copies->list.items[n].slab.memory, n))
      return OUT_OF_MEMORY(share->error);
  for (int n = 0; n < pass_slab_count(pass); n++) {
    void *memory = share->whole->slabs.items[pass->first_slab + n];
    if (!memory || gen_map_get(&copies->by_slab, (uintptr_t)memory) >= 0) continue;
    Copy copy = {.slab = {share->backend, memory, pass_slab_type(pass, n), .layout = pass_slab_layout(pass, n)}};
    if (!gen_map_add(&copies->by_slab, (uintptr_t)memory, copies->list.count) || !LIST_ADD(copies->list, copy))
      return OUT_OF_MEMORY(share->error);
  }
  return true;
}

Copy *copies_of(const Copies *copies, const Share *share, const Pass *pass, int n) {
  void *memory = share->whole->slabs.items[pass->first_slab + n];
  return memory ? &copies->list.items[gen_map_get(&copies->by_slab, (uintptr_t)memory)] : NULL;
}

bool copies_refresh(Copy *copy, int depth, Share *share) {
  if (depth <= copy->fresh) return true;
  copy->fresh = depth;
  return LIST_ADD(share->exchange.deliveries, (Delivery){copy->slab, copy->slab, .depth = depth}) ||
         OUT_OF_MEMORY(share->error);
}

bool copies_refresh_lines(Copies *copies, Share *share, const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  for (int n = 0; n < kernel->inputs.count; n++) {
    Copy *copy = copies_of(copies, share, pass, n);
    if (!copy || copy->slab.layout->axes > 1 || !(kernel->inputs.items[n].is_foreign || pass->layout->listing))
      continue;
    copy->slab.displacement = pass_displacement(pass, n);
    if (!copies_refresh(copy, EVERYWHERE, share)) return false;
  }
  return share_deliver(share);
}

// The entries keep their order, which is that of the deliveries, and so must not depend on any address.
void copies_forget(Copies *copies, const void *slab) {
  for (int n = 0; n < copies->list.count; n++) {
    Copy *copy = &copies->list.items[n];
    if (copy->slab.memory != slab) continue;
    memmove(copy, copy + 1, (size_t)(--copies->list.count - n) * sizeof *copy);
    gen_map_free(&copies->by_slab);
    return;
  }
}

void copies_free(Copies *copies) {
  free(copies->list.items);
  gen_map_free(&copies->by_slab);
}
