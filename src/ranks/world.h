// The MPI ranks of this program. Without a launcher there is one, and MPI is never started.
// Unless it says otherwise, every rank must call a function here at the same point. MPI's own errors end them all.
#ifndef NEAP_RANKS_WORLD_H
#define NEAP_RANKS_WORLD_H

#include "src/base/error.h"

#include <stddef.h>

bool world_start(Error *error);
// Ends with this status. A message is printed once, however many ranks have it. If some ranks fail and the others do
// not follow, it stops them and does not return.
void world_finish(int status, const char *message);

// These two can be called by one rank alone.
int world_rank(void);
int world_size(void);
// This rank's number among those on its machine, and their count.
void world_machine(int *rank, int *size);

void world_broadcast(void *bytes, size_t size, int from);
// `all` gets each rank's bytes in turn.
void world_gather(const void *own, void *all, size_t size);
void world_sum(double *values, int count);
void world_least(double *values, int count);

typedef struct {
  int peer;
  bool is_sent;
  void *bytes;
  size_t size;
} Message;

// Only the peers take part. Messages between two ranks pair up in order. NULL when memory runs out.
typedef struct Trade Trade;
Trade *world_begin_trade(const Message *messages, int count);
void world_end_trade(Trade *trade);

static inline bool world_trade(const Message *messages, int count, Error *error) {
  Trade *trade = world_begin_trade(messages, count);
  if (trade) world_end_trade(trade);
  return trade || OUT_OF_MEMORY(error);
}

// False on every rank, with the error of the first that failed, if any did.
static inline bool world_agree(bool ok, Error *error) {
  double first = ok ? world_size() : world_rank();
  world_least(&first, 1);
  if (first < world_size()) world_broadcast(error, sizeof *error, (int)first);
  return ok && first == world_size();
}

#endif
