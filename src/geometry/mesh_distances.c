#include "src/geometry/sampling.h"

#include <math.h>
#include <stdlib.h>

enum { BAND = 3 }; // In cells: how far from the surface distances are true.

// The part of the grid being worked on.
typedef struct {
  const Placement *placement;
  Box box;
  double band;
  double *distances;
} Block;

static double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void subtract(const double a[3], const double b[3], double difference[3]) {
  for (int axis = 0; axis < 3; axis++) difference[axis] = a[axis] - b[axis];
}

static void cross(const double a[3], const double b[3], double product[3]) {
  for (int axis = 0; axis < 3; axis++)
    product[axis] = a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
}

// Or anything beyond `limit`.
static double distance_to(const Triangle *triangle, const double normal[3], const double point[3], double limit) {
  double from[3], edge[3], outward[3], nearest = INFINITY;
  subtract(point, triangle->corner[0], from);
  double height = fabs(dot(from, normal));
  if (height >= limit) return height;
  bool is_above = true;
  for (int n = 0; n < 3; n++) {
    subtract(point, triangle->corner[n], from);
    subtract(triangle->corner[(n + 1) % 3], triangle->corner[n], edge);
    cross(edge, normal, outward);
    is_above &= dot(from, outward) <= 0;
    double along = fmin(1, fmax(0, dot(from, edge) / dot(edge, edge)));
    for (int axis = 0; axis < 3; axis++) from[axis] -= along * edge[axis];
    nearest = fmin(nearest, dot(from, from));
  }
  return is_above ? height : sqrt(nearest);
}

// The first cell of the block whose centre is at or beyond a coordinate.
static int cell_from(const Block *block, int axis, double coordinate) {
  double index = ceil(coordinate / block->placement->spacing[axis]);
  return (int)fmin(block->box.to[axis], fmax(block->box.from[axis], index));
}

static void add_triangle(Block *block, const Triangle *triangle, bool is_slice) {
  const double(*corner)[3] = triangle->corner;
  const Placement *placement = block->placement;
  Box near;
  for (int axis = 0; axis < 3; axis++) {
    double low = fmin(corner[0][axis], fmin(corner[1][axis], corner[2][axis]));
    double high = fmax(corner[0][axis], fmax(corner[1][axis], corner[2][axis]));
    if (axis == 2 && is_slice && (low > 0 || high < 0)) return;
    near.from[axis] = cell_from(block, axis, low - block->band);
    near.to[axis] = cell_from(block, axis, high + block->band);
  }
  double first[3], second[3], normal[3];
  subtract(corner[1], corner[0], first);
  subtract(corner[2], corner[0], second);
  cross(first, second, normal);
  double area = sqrt(dot(normal, normal));
  if (!(area > 0)) return;
  for (int axis = 0; axis < 3; axis++) normal[axis] /= area;

  const Box *box = &block->box;
  for (int k = near.from[2]; k < near.to[2]; k++)
    for (int j = near.from[1]; j < near.to[1]; j++) {
      int64_t row =
          ((int64_t)(k - box->from[2]) * (box->to[1] - box->from[1]) + j - box->from[1]) * (box->to[0] - box->from[0]) -
          box->from[0];
      double point[3] = {0, j * placement->spacing[1], k * placement->spacing[2]};
      for (int i = near.from[0]; i < near.to[0]; i++) {
        point[0] = i * placement->spacing[0];
        double *distance = &block->distances[row + i];
        *distance = fmin(*distance, distance_to(triangle, normal, point, *distance));
      }
    }
}

static void fill_block(Block *block, const Mesh *mesh, const Scan *scan, bool is_slice) {
  Box box = block->box;
  for (int64_t n = 0; n < box_cells(box); n++) block->distances[n] = block->band;
  for (int t = 0; t < mesh->triangles.count; t++) {
    Triangle moved = placement_move(block->placement, &mesh->triangles.items[t]);
    add_triangle(block, &moved, is_slice);
  }
  double *distance = block->distances;
  for (int k = box.from[2]; k < box.to[2]; k++)
    for (int j = box.from[1]; j < box.to[1]; j++)
      for (int i = box.from[0]; i < box.to[0]; i++, distance++) {
        Span found[2];
        bool is_inside = scan_meet(scan, (int[3]){i, j, k}, (Span){0, 0}, found);
        // Zero has no sign.
        *distance = (is_inside ? -1 : 1) * fmax(*distance, 1e-9 * block->band) - block->placement->margin;
      }
}

bool mesh_distances(const Mesh *mesh, const Placement *placement, Slab slab, Error *error) {
  Block block = {.placement = placement, .distances = malloc(LAYOUT_BLOCK * sizeof(double))};
  for (int axis = 0; axis < slab.layout->dim; axis++)
    block.band = fmax(block.band, (double)BAND * placement->spacing[axis]);
  Scan scan;
  bool ok = scan_find(mesh, placement, (int[3]){1, 0, 0}, &scan, error) && (block.distances || OUT_OF_MEMORY(error));
  while (ok && placement_next_block(placement, slab.layout, &block.box)) {
    fill_block(&block, mesh, &scan, slab.layout->dim == 2);
    ok = slab_write(slab, block.box, block.distances, error);
  }
  scan_free(&scan);
  free(block.distances);
  return ok;
}
