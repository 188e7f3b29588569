// Keeps ghost cells fresh. A layer is refilled only when a kernel reads it and something that it was filled
// from has changed, so a constant is filled once.
// Corners follow one rule: the later axis applies its boundary to the earlier axes' ghosts.
#ifndef NEAP_SCHEDULE_HALO_H
#define NEAP_SCHEDULE_HALO_H

#include "src/schedule/runtime.h"

// How far outside its n-th input a binding reads.
Reach halo_reach(const Binding *binding, int input);

// Queues the passes that set a component's faces on the walls, if they are stale.
bool halo_set_walls(Runtime *runtime, Component *component, Error *error);
// Queues the passes that the binding's reads need. The slabs must be wide enough.
// Raises `newest` to the last change of anything that the binding reads.
bool halo_refresh(Runtime *runtime, const Binding *binding, uint64_t *newest, Error *error);
// Notes that a pass has written cells of a component, and has left it with the same slab and ghost cells.
void halo_keep(Runtime *runtime, Component *component);

#endif
