// Where a shape from a file stands on a grid.
#ifndef NEAP_GEOMETRY_PLACEMENT_H
#define NEAP_GEOMETRY_PLACEMENT_H

#include "src/fields/slab.h"

typedef struct {
  double first[3], spacing[3]; // Of the cell centres.
  // A point p of the shape stands at offset + scale * turn * p, where turn is a rotation.
  double turn[3][3], offset[3], scale;
} Placement;

// Writes minus half a cell where a PNG is dark and opaque, and half a cell elsewhere. In the shape's own
// coordinates the picture covers `area`, { left, bottom, right, top }, at every z.
bool mask_distances(const char *path, const double area[4], const Placement *placement, Slab slab, Error *error);

#endif
