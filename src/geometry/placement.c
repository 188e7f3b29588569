#include "src/geometry/sampling.h"

#include <math.h>

Triangle placement_move(const Placement *placement, const Triangle *triangle) {
  Triangle moved = {.shell = triangle->shell};
  for (int n = 0; n < 3; n++)
    for (int axis = 0; axis < 3; axis++) {
      const double *row = placement->turn[axis], *own = triangle->corner[n];
      moved.corner[n][axis] =
          placement->offset[axis] + placement->scale * (row[0] * own[0] + row[1] * own[1] + row[2] * own[2]);
    }
  return moved;
}

void placement_slice(Placement *placement, const Mesh *mesh) {
  double low = INFINITY, high = -INFINITY;
  for (int t = 0; t < mesh->triangles.count; t++) {
    Triangle moved = placement_move(placement, &mesh->triangles.items[t]);
    for (int n = 0; n < 3; n++) {
      low = fmin(low, moved.corner[n][2]);
      high = fmax(high, moved.corner[n][2]);
    }
  }
  if (low <= high) placement->offset[2] -= (low + high) / 2;
}

bool placement_next_block(const Placement *placement, const Layout *layout, Box *block) {
  while (layout_next_block(layout, layout_own(layout), block))
    if (boxes_meet(*block, placement->box)) return true;
  return false;
}
