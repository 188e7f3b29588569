#include "src/fields/split.h"

#include "gen/integers.h"

Rows rows_within(Rows rows, Rows bounds) {
  return (Rows){greater(rows.first, bounds.first), lesser(rows.end, bounds.end)};
}

static int first_of(int count, int unit, int part, int parts) {
  int64_t units = (count + unit - 1) / unit, first = unit * ((units * part + parts - 1) / parts);
  return first < count ? (int)first : count;
}

Rows rows_share(int count, int unit, int part, int parts) {
  return (Rows){first_of(count, unit, part, parts), first_of(count, unit, part + 1, parts)};
}

Rows box_rows(const Layout *layout, Box box) { return (Rows){box.from[layout->dim - 1], box.to[layout->dim - 1]}; }

Box box_with_rows(const Layout *layout, Box box, Rows rows) {
  box.from[layout->dim - 1] = rows.first;
  box.to[layout->dim - 1] = rows.end;
  return box;
}

// That keeps a coarse row's two fine ones, and the two lines of a Fourier transform, on one rank.
bool layout_keeps_pairs(const Layout *layout) { return layout->split.rows / 8 >= layout->split.ranks; }

Rows layout_rows(const Layout *layout, int rank) {
  return rows_share(layout->split.rows, 1 + layout_keeps_pairs(layout), rank, layout->split.ranks);
}

int layout_most_rows(const Layout *layout) { return rows_count(layout_rows(layout, 0)); }

int layout_owner(const Layout *layout, int row) {
  int unit = 1 + layout_keeps_pairs(layout), units = (layout->split.rows + unit - 1) / unit;
  return (int)((int64_t)(row / unit) * layout->split.ranks / units);
}

bool layout_has_seam(const Layout *layout, Rows rows, int side) {
  return layout->periodic[layout->dim - 1] || (side ? rows.end < layout->split.rows : rows.first > 0);
}

Rows layout_with_ghosts(const Layout *layout, Rows rows) {
  int halo = rows_count(rows) ? layout->halo[layout->dim - 1] : 0;
  return (Rows){rows.first - halo * !layout_has_seam(layout, rows, 0),
                rows.end + halo * !layout_has_seam(layout, rows, 1)};
}

Box layout_own(const Layout *layout) {
  Box interior = layout_interior(layout);
  Rows own = layout_with_ghosts(layout, layout_rows(layout, layout->split.rank));
  return box_with_rows(layout, interior, rows_within(own, box_rows(layout, interior)));
}

Rows listing_entries(const Listing *listing, Rows rows) {
  int end = listing->grid->split.rows + 1;
  return (Rows){listing->row_starts[clamp(rows.first, 0, end)], listing->row_starts[clamp(rows.end, 0, end)]};
}

Box layout_owned(const Layout *layout, Box block, int rank) {
  const Layout *grid = layout->listing ? layout->listing->grid : layout;
  Rows own = layout_with_ghosts(grid, layout_rows(grid, rank));
  if (!layout->listing) return box_with_rows(layout, block, rows_within(own, box_rows(layout, block)));
  Rows entries = rows_within(listing_entries(layout->listing, own), (Rows){block.from[0], block.to[0]});
  block.from[0] = entries.first, block.to[0] = entries.end;
  return block;
}

int64_t layout_row_start(const Layout *layout, int row) {
  return layout->dim == 2 ? layout_index(layout, -layout_border(layout, 0), row, 0)
                          : layout_index(layout, -layout_border(layout, 0), -layout_border(layout, 1), row);
}

Layout layout_window(const Layout *layout, Rows rows) {
  Layout window = *layout;
  int axis = layout->dim - 1, first = layout_rows(layout, layout->split.rank).first - layout->halo[axis];
  window.origin += (first - rows.first) * layout->stride[axis];
  window.size += (rows_count(rows) + 1 - layout_most_rows(layout) - 2 * layout->halo[axis]) * layout->stride[axis];
  return window;
}

bool layout_next_turn(const Layout *layout, Rows wanted, Rows rows, int *turn, Rows *found) {
  int period = layout->periodic[layout->dim - 1] ? layout->split.rows : 0;
  if (!rows_count(wanted) || !rows_count(rows) || (rows_count(*found) && !period)) return false;
  if (rows_count(*found)) *turn -= period;
  else
    for (*turn = 0; period && wanted.first + *turn < rows.end - period;) *turn += period;
  while (period && wanted.first + *turn >= rows.end) *turn -= period;
  *found = rows_within((Rows){wanted.first + *turn, wanted.end + *turn}, rows);
  return rows_count(*found) > 0;
}
