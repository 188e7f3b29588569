// The slabs behind components: made on demand, counted against the back end's memory, and regrown.
#ifndef NEAP_SCHEDULE_STORAGE_H
#define NEAP_SCHEDULE_STORAGE_H

#include "src/schedule/runtime.h"

// Refuses, with the bytes needed, unless more slabs of this many bytes a cell would fit.
bool storage_require(const Runtime *runtime, const Grid *grid, int bytes_per_cell, Error *error);

// Makes sure that the component has its slab, and its spare if asked.
bool storage_provide(Runtime *runtime, Component *component, bool with_spare, Error *error);

// Hands one of the component's slabs back to its grid. Passes that are already queued may still use it.
bool storage_give_back(Component *component, void **slab, Error *error);

// Gives a component's slab back to the machine, and leaves it as if new. The queue must be empty.
void storage_release(Runtime *runtime, Component *component);

// Gives back every slab that holds nothing. The queue must be empty.
void storage_trim(Runtime *runtime);

// Moves every field of a grid to slabs with at least these halos, slack and reach. The queue must be empty.
bool storage_regrow(Runtime *runtime, Grid *grid, const int halo[3], int slack, int reach, Error *error);

// Frees the slabs of all a grid's components, which lose their values. The queue must be empty.
void storage_clear(Runtime *runtime, Grid *grid);

Slab storage_slab(const Runtime *runtime, const Component *component);

// Refuses a discarded component. The message begins with `user` and `use`, such as a kernel's label and "reads".
bool storage_require_values(const Component *component, const char *user, const char *use, Error *error);

#endif
