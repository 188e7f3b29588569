// What a model does to its fields: run kernels, reduce, and read or set values. Work is queued, and runs when
// a value is needed.
#ifndef NEAP_SCHEDULE_QUEUE_H
#define NEAP_SCHEDULE_QUEUE_H

#include "src/schedule/runtime.h"

// Queues a kernel or a reduction, after the halo fills that it needs.
bool queue_pass(Runtime *runtime, const Binding *binding, Error *error);
// Makes the halos of a binding's grids as wide as it needs, as queuing it would. Their ghost cells are then lost.
bool queue_widen(Runtime *runtime, const Binding *binding, Error *error);
// Queues a transform along one axis, between components of one grid and precision, or in place.
bool queue_transform(Runtime *runtime, Component *from, Component *to, Transform transform, Error *error);
// Keeps the results of the reduction that was queued last. Until its inputs change, queuing it again adds no pass.
bool queue_keep_results(Runtime *runtime, Binding *binding, Error *error);
// Makes a parameter take one output of the reduction that was queued last.
void queue_result_into(Runtime *runtime, int output, Parameter *parameter);
// Runs the queue, if need be, and returns the results of the reduction that was queued last, valid until the next pass.
const double *queue_results(Runtime *runtime, int64_t *groups, Error *error);

// Frees a component's slab for other uses. It must be written before it is read again.
bool queue_discard(Runtime *runtime, Component *component, Error *error);
// Swaps the values of two components of one grid and precision, with no pass.
void queue_exchange(Runtime *runtime, Component *a, Component *b);
// Gives a component's present values to one that has no slab. If the next pass writes it and is not listed, that can
// leave the old slab behind, and nothing is copied.
bool queue_keep(Runtime *runtime, Component *component, Component *heir, bool by_next_pass, Error *error);

void queue_set(Runtime *runtime, Parameter *parameter, double value);
bool queue_get(Runtime *runtime, Parameter *parameter, double *value, Error *error);

// Run the queue and give a component's slab, to read or to overwrite.
bool queue_open_to_read(Runtime *runtime, Component *component, Slab *slab, Error *error);
bool queue_open_to_write(Runtime *runtime, Component *component, Slab *slab, Error *error);

#endif
