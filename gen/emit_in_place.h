// The C emitter's loop for a kernel that rewrites many fields in place, as a lattice does. Such a loop is short of
// registers, so it has one kind of store, and makes each as soon as its value is known.
#ifndef NEAP_GEN_EMIT_IN_PLACE_H
#define NEAP_GEN_EMIT_IN_PLACE_H

#include "gen/sharing.h"
#include "gen/writer.h"

// Whether an output is likely to go in place, into a line that the loop has just loaded.
bool gen_is_rewritten(const GenKernel *kernel, const GenOutput *output);
// Whether this loop suits a plan. It is right for any that shares nothing, in place or not.
bool gen_in_place_suits(const GenPlan *plan);
// Goes along one row, from `first` to `end`.
void gen_in_place_write_row(GenWriter *writer, const GenWalk *walk);

#endif
