// A mesh on a grid: each cell's distance from it, and the parts of each cell's link that lie inside it.
#ifndef NEAP_GEOMETRY_SAMPLING_H
#define NEAP_GEOMETRY_SAMPLING_H

#include "src/fields/slab.h"
#include "src/geometry/mesh.h"

typedef struct {
  // A point p of the mesh stands at offset + scale * turn * p, from the first cell's point. turn is a rotation.
  double turn[3][3], offset[3], scale;
  double spacing[3];
  double margin; // The mesh is grown by this length.
  Box box;       // The cells that are wanted. Others may be left with any value.
} Placement;

typedef struct {
  double from, to;
} Span;

// The lines through the cells along one step of the lattice, and where they are inside the mesh.
typedef struct {
  int step[3], axis; // The first along which it moves.
  int low[2], count[2];
  int *first; // For each line and one more, an index into `spans`.
  LIST(Span) spans;
} Scan;

// A 2-D grid cuts the mesh halfway along z: this puts that plane at z = 0.
void placement_slice(Placement *placement, const Mesh *mesh);
Triangle placement_move(const Placement *placement, const Triangle *triangle);
// Steps through the blocks of this rank that hold any of the cells wanted. Start with a zeroed block.
bool placement_next_block(const Placement *placement, const Layout *layout, Box *block);

// `scan` must be freed even if this fails.
bool scan_find(const Mesh *mesh, const Placement *placement, const int step[3], Scan *scan, Error *error);
void scan_free(Scan *scan);
// The first and last span that meet a cell's link, in links from the cell. False if none does.
bool scan_meet(const Scan *scan, const int cell[3], Span link, Span found[2]);

// Writes each cell's distance from the surface, negative inside and cut off at a few cells.
bool mesh_distances(const Mesh *mesh, const Placement *placement, Slab slab, Error *error);
// Writes the ends of the two spans that scan_meet gives, cut to `link`. An empty span ends before it starts.
bool mesh_spans(const Mesh *mesh, const Placement *placement, const int step[3], Span link, const Slab slabs[4],
                Error *error);

#endif
