// Copies whole rows, with their ghost cells, from the ranks that own them to the ranks that want them.
#ifndef NEAP_RANKS_EXCHANGE_H
#define NEAP_RANKS_EXCHANGE_H

#include "src/fields/slab.h"
#include "src/ranks/world.h"

enum { EVERYWHERE = INT32_MAX }; // The depth that gives every rank the whole of a line or a list.

// Each rank wants its window if there are windows, and otherwise `depth` rows on either side of its own.
typedef struct {
  Slab from, to;
  int depth;
  const Rows *windows; // By rank.
} Delivery;

typedef struct {
  int64_t messages, bytes;
} Traffic;

// A call that all ranks make together counts as one message.
static inline void traffic_count(Traffic *traffic, size_t bytes) {
  traffic->messages++, traffic->bytes += (int64_t)bytes;
}

typedef struct {
  int peer;
  bool is_sent;
  Slab slab;
  uint64_t offset;
  size_t size;
} Parcel;

// A zeroed one is ready. It keeps its memory from one use to the next.
typedef struct {
  LIST(Delivery) deliveries; // The caller adds these, the same on every rank.
  LIST(Parcel) parcels;
  LIST(Message) messages;
  char *buffer;
  size_t buffer_size;
  Trade *trade;
  Traffic sent; // In all.
} Exchange;

// Between these two, the rows that a rank owns may be used and changed.
bool exchange_begin(Exchange *exchange, Error *error);
bool exchange_end(Exchange *exchange, Error *error);
// Makes the buffer at least this large, for any use between exchanges. False when memory runs out.
bool exchange_reserve(Exchange *exchange, size_t size);
void exchange_free(Exchange *exchange);

#endif
