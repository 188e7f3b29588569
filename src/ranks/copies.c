#include "src/ranks/copies.h"

bool copies_note(Copies *copies, Share *share, const Pass *pass) {
  for (int n = 0; n < pass_slab_count(pass); n++) {
    void *memory = share->whole->slabs.items[pass->first_slab + n];
    if (!memory || gen_map_get(&copies->by_slab, (uintptr_t)memory) >= 0) continue;
    Copy copy = {.slab = {share->backend, memory, pass_slab_type(pass, n), pass_slab_layout(pass, n)}};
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

void copies_forget(Copies *copies) {
  free(copies->list.items);
  gen_map_free(&copies->by_slab);
  *copies = (Copies){0};
}
