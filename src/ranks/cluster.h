// A back end round another, which runs batches over several ranks. Each rank runs the whole script and so queues the
// same passes, on whole grids; here they are cut down to the rank's rows, with the messages that those need. Every
// rank ends a batch with the same results and the same fault.
#ifndef NEAP_RANKS_CLUSTER_H
#define NEAP_RANKS_CLUSTER_H

#include "src/ranks/exchange.h"

// Takes over the back end, and closes it on failure.
Backend *cluster_open(Backend *inner, Error *error);

// These three take any back end. One that is no cluster is its own inner one, and sends nothing.
const Backend *cluster_inner(const Backend *backend);
Traffic cluster_traffic(const Backend *backend);
// The signal that has come, once every rank knows of it; or 0.
int cluster_signal(const Backend *backend);

// As slab_read, from the ranks that own the cells. The first rank gets the values, and with `to_all` the others too.
bool cluster_read(Slab slab, Box block, double *values, bool to_all, Error *error);

#endif
