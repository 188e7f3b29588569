#include "src/fields/split.h"

#include "gen/integers.h"

#include <stdio.h>

enum {
  ALIGNMENT = 16, // Elements: a cache line of f32.
  MARGIN = 1024,  // Elements at each end, which vectorised kernels may read.
};

static Layout with_rows_placed(Layout layout) {
  int held[3] = {layout.cells[0], layout.cells[1], layout.cells[2]}, axis = layout.dim - 1;
  held[axis] = layout_most_rows(&layout);
  layout.stride[2] = layout.stride[1] * (held[1] + 2 * layout_border(&layout, 1));
  layout.origin = MARGIN + layout_border(&layout, 1) * layout.stride[1] + layout_border(&layout, 2) * layout.stride[2];
  // Every rank has room for the whole of a line.
  if (layout.axes > 1) layout.origin -= layout_rows(&layout, layout.split.rank).first * layout.stride[axis];
  layout.size = 2 * (int64_t)MARGIN + layout.stride[2] * (held[2] + 2 * layout_border(&layout, 2));
  return layout;
}

Layout layout_make(int axes, const int cells[3], const bool periodic[3], const int halo[3], int slack) {
  int dim = axes > 2 ? 3 : 2;
  Layout layout = {.dim = dim, .axes = axes, .slack = slack, .stride = {1}, .split = {0, 1, cells[dim - 1]}};
  for (int axis = 0; axis < 3; axis++) {
    layout.cells[axis] = axis < dim ? cells[axis] : 1;
    layout.periodic[axis] = axis < dim && periodic[axis];
    layout.halo[axis] = axis < axes ? halo[axis] : 0;
  }
  layout.stride[1] =
      ((int64_t)cells[0] + 2 * (int64_t)layout_border(&layout, 0) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  layout.halo[0] = (int)(layout.stride[1] - cells[0]) / 2 - slack; // The padding is halo for free.
  return with_rows_placed(layout);
}

Layout layout_part(const Layout *whole, int rank, int ranks, int depth) {
  Layout part = *whole;
  part.split.rank = rank, part.split.ranks = ranks;
  if (part.axes > 1) part.halo[part.dim - 1] = depth;
  return with_rows_placed(part);
}

int layout_border(const Layout *layout, int axis) {
  return axis < layout->axes ? layout->halo[axis] + layout->slack : 0;
}

Box layout_interior(const Layout *layout) {
  return (Box){.to = {layout->cells[0], layout->cells[1], layout->cells[2]}};
}

int64_t layout_index(const Layout *layout, int i, int j, int k) {
  return layout->origin + i + j * layout->stride[1] + k * layout->stride[2];
}

CellText layout_cell_text(const Layout *layout, const int cell[3]) {
  CellText text;
  snprintf(text.text, sizeof text.text,
           layout->axes == 1   ? "(%d)"
           : layout->axes == 2 ? "(%d, %d)"
                               : "(%d, %d, %d)",
           cell[0], cell[1], cell[2]);
  return text;
}

int64_t box_cells(Box box) {
  int64_t cells = 1;
  for (int axis = 0; axis < 3; axis++) cells *= box.to[axis] > box.from[axis] ? box.to[axis] - box.from[axis] : 0;
  return cells;
}

bool layout_next_block(const Layout *layout, Box range, Box *block) {
  if (box_cells(*block) == 0) {
    *block = range;
  } else {
    int axis = 0;
    for (; axis < 3 && block->to[axis] == range.to[axis]; axis++) block->from[axis] = range.from[axis];
    if (axis == 3) return false;
    block->from[axis] = block->to[axis];
  }
  for (int axis = 0; axis < 3; axis++) {
    int most = (int)(LAYOUT_BLOCK / layout->stride[axis]), left = range.to[axis] - block->from[axis];
    block->to[axis] = block->from[axis] + lesser(left, greater(most, 1));
  }
  return box_cells(*block) > 0;
}
