// How ranks share a grid: each owns a run of whole rows along the slowest axis, which may be empty.
// In 3-D a row is a plane. Indices stay those of the whole grid.
// Every rank holds the whole of a line. The first owns it, unless it is a list: an entry belongs with its cell's row.
#ifndef NEAP_FIELDS_SPLIT_H
#define NEAP_FIELDS_SPLIT_H

#include "src/fields/layout.h"

// `end` is excluded.
typedef struct {
  int first, end;
} Rows;

static inline int rows_count(Rows rows) { return rows.end > rows.first ? rows.end - rows.first : 0; }
Rows rows_within(Rows rows, Rows bounds);
// One of the nearly equal parts of `count`, which begin at multiples of `unit`. The first part is never empty.
Rows rows_share(int count, int unit, int part, int parts);

Rows box_rows(const Layout *layout, Box box);
Box box_with_rows(const Layout *layout, Box box, Rows rows);

// Whether every rank's first row is even.
bool layout_keeps_pairs(const Layout *layout);
Rows layout_rows(const Layout *layout, int rank);
int layout_most_rows(const Layout *layout);
int layout_owner(const Layout *layout, int row);
// Whether other rows, and not a wall, lie beyond the low or the high side.
bool layout_has_seam(const Layout *layout, Rows rows, int side);
// The rank at a wall owns the ghost rows there too.
Rows layout_with_ghosts(const Layout *layout, Rows rows);
// This rank's part of the interior.
Box layout_own(const Layout *layout);

// The part of a block whose values a rank owns. Each rank's follows the last one's in file order.
Box layout_owned(const Layout *layout, Box block, int rank);
// The entries of a list that lie in some rows of its grid.
Rows listing_entries(const Listing *listing, Rows rows);

// The index of a row's first ghost cell.
int64_t layout_row_start(const Layout *layout, int row);
// For a slab with the same strides that holds only these rows, and one more.
Layout layout_window(const Layout *layout, Rows rows);

// `wanted` may run on round a periodic axis. Steps through the parts of `rows` that it covers, each with the multiple
// of the period by which it lies above its place in `wanted`. Start with an empty `found`. False when none is left.
bool layout_next_turn(const Layout *layout, Rows wanted, Rows rows, int *turn, Rows *found);

#endif
