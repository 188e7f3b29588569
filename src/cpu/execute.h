// Runs a batch on threads. No result depends on how a pass is split.
#ifndef NEAP_CPU_EXECUTE_H
#define NEAP_CPU_EXECUTE_H

#include "gen/prelude/call.h"
#include "src/cpu/fourier.h"

typedef struct {
  TilingLimits limits;
  Team *team;
  Tiling tiling;
  FourierPlans plans;
  // Parallel to the batch's slabs and params.
  LIST(void *) pointers;
  LIST(double) params;
  LIST(NeapCall) calls; // For the passes being tiled.
} Executor;

bool execute_batch(Executor *executor, Batch *batch, Fault *fault, Error *error);
void executor_free(Executor *executor);

#endif
