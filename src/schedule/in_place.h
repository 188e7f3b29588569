// Passes in place. If each value of a component is read by only one cell, at an offset, that cell can store a result
// where the value was, and the slab's displacement moves by the offset. Components with opposite offsets trade slabs,
// so the next such pass moves it back. For lattice Boltzmann that is the AA pattern (Bailey et al. 2009).
#ifndef NEAP_SCHEDULE_IN_PLACE_H
#define NEAP_SCHEDULE_IN_PLACE_H

#include "src/schedule/runtime.h"

// Finds the outputs that can trade slabs, once the rest of the binding is filled in.
bool in_place_pair(Binding *binding, Error *error);

// The slack that the binding's trades need, which is 0 only if it has none.
int in_place_slack(const Binding *binding);

// Leaves out of an input's reach the ghost cells whose values are not used.
Reach in_place_reach(const Binding *binding, int input, Reach reach);

// Whether an output takes its partner's slab in the next pass. It cannot if either would be displaced too far.
bool in_place_is_due(const Binding *binding, int output);

// Makes the partner's slab the spare of each such output.
void in_place_lend(const Binding *binding);

#endif
