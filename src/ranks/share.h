// This rank's share of a batch: the pieces of its passes that the back end is given.
#ifndef NEAP_RANKS_SHARE_H
#define NEAP_RANKS_SHARE_H

#include "src/ranks/exchange.h"

typedef struct {
  void *slab;
  uint64_t bytes;
} Scratch;

typedef struct {
  Backend *backend;
  Batch *whole; // The same on every rank.
  Batch pieces;
  LIST(int) numbers; // Of the pass that each piece is from.
  Fault fault;       // The first, by the whole batch's numbers.
  Exchange exchange;
  LIST(Scratch) scratch;
  Error *error;
} Share;

// A pass of the whole batch, with what this rank runs in its place.
typedef struct {
  int number;
  Pass pass;
  void *const *slabs;
  const double *more_params; // Those beyond the whole pass's own.
} Piece;

Piece share_piece(const Share *share, int number);
// Queues a piece as it is.
bool share_add(Share *share, Piece piece);
// Queues the parts of a piece that lie in these rows, which may run on round a periodic axis.
bool share_add_rows(Share *share, Piece piece, Rows rows);
// Runs what is queued.
bool share_run(Share *share);
// Of a piece that has run, by its place in the queue, until the next is added.
const double *share_results(const Share *share, int piece);
// Runs what is queued, and then makes the deliveries that have been added.
bool share_deliver(Share *share);
// The n-th spare slab, of at least this size. What it held is lost.
void *share_scratch(Share *share, int n, uint64_t bytes);
void share_free(Share *share);

// The part of a pass's rows that a rank owns.
Rows share_rows(const Pass *pass, int rank);

// Passes that need more than their neighbours' rows. Each has its own file.
bool share_reduce(Share *share, Piece piece);
bool share_transform(Share *share, Piece piece);

#endif
