// Where a grid's cells lie in a slab. Every slab of a grid has the same layout, so one index serves them all.
// Each row's first cell is aligned to a cache line; its left halo ends the padding of the row before.
#ifndef NEAP_FIELDS_LAYOUT_H
#define NEAP_FIELDS_LAYOUT_H

#include "gen/integers.h"

#include <stdbool.h>
#include <stdint.h>

enum { LAYOUT_MOST_CELLS = 1 << 30, LAYOUT_BLOCK = 1 << 18 };

// A range of cells; `to` is excluded.
typedef struct {
  int from[3], to[3];
} Box;

// This rank, of all that share the rows of the slowest axis. split.h says how.
typedef struct {
  int rank, ranks, rows;
} Split;

// A pass in place leaves each cell of a component stored this far from its own place in the slab.
typedef struct {
  int16_t by[3];
} Displacement;

typedef struct Listing Listing;

typedef struct {
  int dim, axes;         // Stored, and as a script sees them: a line has 1 axis, and is stored as a plane of one row.
  int cells[3], halo[3]; // 1 and 0 along z in 2-D.
  int slack;             // The layers beyond the halo, into which a displacement can move it.
  bool periodic[3];
  int64_t stride[3];
  int64_t origin, size;   // In elements: the index of cell (0, 0, 0), and the length of a slab.
  Split split;            // A slab holds only this rank's rows and its halo, so cell (0, 0, 0) may lie outside it.
  const Listing *listing; // Set if this is a line whose cells are the entries of a list.
} Layout;

// Where a list's entries lie. They are sorted by z, y and x.
struct Listing {
  const Layout *grid;
  Box bounds;      // One cell, if there are no entries.
  int *row_starts; // The first entry of each row along the slowest axis, of the last faces, and of none.
};

Layout layout_make(int axes, const int cells[3], const bool periodic[3], const int halo[3], int slack);
// The same grid as one of several ranks holds it, with this many rows on either side of its own.
Layout layout_part(const Layout *whole, int rank, int ranks, int depth);
Box layout_interior(const Layout *layout);
int64_t layout_index(const Layout *layout, int i, int j, int k);
// The layers that are stored beyond each side.
int layout_border(const Layout *layout, int axis);

static inline bool is_displaced(Displacement moved) { return moved.by[0] || moved.by[1] || moved.by[2]; }

// In elements.
static inline int64_t layout_distance(const Layout *layout, Displacement moved) {
  return moved.by[0] + moved.by[1] * layout->stride[1] + moved.by[2] * layout->stride[2];
}

// Steps through `range` in file order, in blocks that span about LAYOUT_BLOCK elements at most.
// Start with a zeroed block. False when none is left.
bool layout_next_block(const Layout *layout, Box range, Box *block);

typedef struct {
  char text[48];
} CellText;

// "(i)", "(i, j)" or "(i, j, k)".
CellText layout_cell_text(const Layout *layout, const int cell[3]);

int64_t box_cells(Box box);

static inline Box box_shifted(Box box, const int by[3]) {
  for (int axis = 0; axis < 3; axis++) box.from[axis] += by[axis], box.to[axis] += by[axis];
  return box;
}

static inline bool boxes_meet(Box a, Box b) {
  for (int axis = 0; axis < 3; axis++)
    if (greater(a.from[axis], b.from[axis]) >= lesser(a.to[axis], b.to[axis])) return false;
  return true;
}

#endif
