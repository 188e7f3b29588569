// What the passes of a tiled run have done to each slab so far, and so how far the next must lag behind them.
// A boundary or a set touches only a box of a slab, and holds back only the passes that meet that box. So the passes at
// an outlet and round an obstacle do not add their lags to each other's.
#ifndef NEAP_CPU_HAZARDS_H
#define NEAP_CPU_HAZARDS_H

#include "src/fields/lags.h"

enum { LINE_CELLS = 16 }; // Tiles and lags along x keep to whole cache lines.

// A zeroed one is empty.
typedef struct {
  LIST(struct Hazard) list;
  GenMap by_slab;
  int64_t cell_bytes; // Of all the slabs together.
} Hazards;

// These two are false when memory runs out.
bool hazards_add_slabs(Hazards *hazards, const Batch *batch, const Pass *pass);
// Gives the least lags that a pass can have along the axes that are tiled, and notes what it does. Unless `is_alone`,
// it stands for other passes too, which may touch any part of its slabs.
bool hazards_place(Hazards *hazards, const Batch *batch, const Pass *pass, bool is_alone, const int tile[3],
                   int lag[3]);
void hazards_free(Hazards *hazards);

#endif
