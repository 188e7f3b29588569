// Runs batches over several ranks. Each rank runs the whole script and so queues the same passes, on whole grids;
// here they are cut down to the rank's rows, with the messages that those need.
#ifndef NEAP_RANKS_CLUSTER_H
#define NEAP_RANKS_CLUSTER_H

#include "src/ranks/stage.h"
#include "src/ranks/windows.h"

// A zeroed one is ready.
typedef struct {
  Share share;
  Copies copies;
  Stage stage;
  Windows windows;
  int signal; // One that some rank had received by the end of the last batch, or 0.
} Cluster;

// As a back end's `run`. Every rank ends with the same results and the same fault.
bool cluster_run(Cluster *cluster, Backend *backend, Batch *batch, Fault *fault, Error *error);
// To be called when slabs are written or freed other than by a batch.
void cluster_forget(Cluster *cluster);
void cluster_free(Cluster *cluster);

// As slab_read, from the ranks that own the cells. The first rank gets the values, and with `to_all` the others too.
bool cluster_read(Slab slab, Box block, double *values, bool to_all, Error *error);

#endif
