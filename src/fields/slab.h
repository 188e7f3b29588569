// Moves blocks of cells between a slab on any back end and plain doubles, x fastest.
#ifndef NEAP_FIELDS_SLAB_H
#define NEAP_FIELDS_SLAB_H

#include "src/backend.h"
#include "src/fields/elements.h"

typedef struct {
  Backend *backend;
  void *memory;
  GenType type;
  const Layout *layout;
  Displacement displacement;
} Slab;

// A block comes from layout_next_block, and lies in this rank's rows.
bool slab_read(Slab slab, Box block, double *values, Error *error);
// The block must come from all the interior or all this rank's part; what other ranks own of it is left out.
// The halo between its rows is lost.
bool slab_write(Slab slab, Box block, const double *values, Error *error);
// Copies the interior between two layouts of one grid.
bool slab_copy(Slab from, Slab to, Error *error);
bool slab_fill_with_nan(Slab slab, Error *error);

// The bytes from a block's first cell to its last.
void slab_span(Slab slab, Box block, uint64_t *offset, size_t *bytes);

#endif
