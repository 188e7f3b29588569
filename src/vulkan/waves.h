// Sorts a batch's work into waves. Work in one wave shares no cell that any of it writes, so a barrier between waves is
// all that it needs.
#ifndef NEAP_VULKAN_WAVES_H
#define NEAP_VULKAN_WAVES_H

#include "src/backend.h"

// Passes that start together, and have no conflict among themselves.
typedef struct {
  const Pass *passes;
  int count;
  int earliest;        // The least wave that it may start in.
  int length, trees;   // The waves in which it uses its slabs, and those in which a reduction then adds its results.
  const void *scratch; // Anything else that it needs to itself throughout, or NULL.
} Job;

// What the jobs so far have touched. Zero it, but for the batch.
typedef struct {
  const Batch *batch;
  int *known; // By value: the first wave that can read it.
  LIST(struct History) histories;
  GenMap by_memory;
} Waves;

// The first wave in which a pass's parameters are known. 0 unless a reduction gives one.
int waves_for_params(const Waves *waves, const Pass *pass);
// The first wave in which a job conflicts with none that was placed before it, or -1 when memory runs out.
int waves_place(Waves *waves, Job job);
void waves_free(Waves *waves);

#endif
