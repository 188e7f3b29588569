// What is known of the rows that a rank holds beyond its own. Every rank knows the same.
#ifndef NEAP_RANKS_COPIES_H
#define NEAP_RANKS_COPIES_H

#include "src/fields/lags.h"
#include "src/ranks/share.h"

typedef struct {
  Slab slab; // With the displacement that it has when copies are delivered.
  int fresh; // How many rows on each side are true copies.
  // While a stage is planned, in rows:
  int stage;
  int spent;   // What its passes have used up of the copies, to write this slab.
  int needed;  // What they need of it.
  AxisUse use; // How far from a seam they use it before the copies come.
} Copy;

typedef struct {
  LIST(Copy) list;
  GenMap by_slab; // Emptied when an entry is removed.
} Copies;

// Makes sure that each of a pass's slabs has an entry.
bool copies_note(Copies *copies, Share *share, const Pass *pass);
// The entry of a pass's n-th slab, or NULL for an input that is not used.
Copy *copies_of(const Copies *copies, const Share *share, const Pass *pass, int n);
// Adds a delivery, unless that many rows are fresh.
bool copies_refresh(Copy *copy, int depth, Share *share);
// Delivers the lines and lists that a pass may read anywhere.
bool copies_refresh_lines(Copies *copies, Share *share, const Pass *pass);
// For a slab that is freed, or written other than by a pass.
void copies_forget(Copies *copies, const void *slab);
void copies_free(Copies *copies);

#endif
