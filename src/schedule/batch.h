// Adds passes to the runtime's batch, and hands it to the back end.
#ifndef NEAP_SCHEDULE_BATCH_H
#define NEAP_SCHEDULE_BATCH_H

#include "src/schedule/runtime.h"

// Appends a pass with the present slabs and parameter values of its binding. Outputs go to the slabs that
// their components hold now, or with `to_spare` to the spares of those that have one.
bool batch_add(Runtime *runtime, const Binding *binding, Box range, const int shift[3], bool to_spare, Error *error);
// Appends a pass that writes a range of one component from another. A transform writes the slab, and a plain copy,
// which has no basis, the spare.
bool batch_copy(Runtime *runtime, const Component *from, Component *to, Box range, Transform transform, Error *error);

// Compiles what the batch needs and runs it. Its values stay readable until the next pass is added.
bool batch_flush(Runtime *runtime, Error *error);

#endif
