#include "src/geometry/mesh.h"

#include <math.h>

enum { BAND = 3 }; // In cells: how far from the surface distances are true.

// The part of the grid being worked on.
typedef struct {
  Placement placement;
  Box box;
  double band;
  double *distances;
  int *crossings; // Of the surface along x, between each cell and the one before; signed by which way it faces.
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

// Which side of an edge a point lies on, seen along x. A point on the edge is nudged the same way for both
// triangles that share it, so a ray through an edge or a corner crosses the surface just once.
static int side_of(const double *a, const double *b, const double point[3]) {
  if (a[1] > b[1] || (a[1] == b[1] && a[2] > b[2])) return -side_of(b, a, point);
  if (a[1] == b[1] && a[2] == b[2]) return 0;
  return (b[1] - a[1]) * (point[2] - a[2]) >= (b[2] - a[2]) * (point[1] - a[1]) ? 1 : -1;
}

// The first cell of the block whose centre is at or beyond a coordinate.
static int cell_from(const Block *block, int axis, double coordinate) {
  double index = ceil((coordinate - block->placement.first[axis]) / block->placement.spacing[axis]);
  return (int)fmin(block->box.to[axis], fmax(block->box.from[axis], index));
}

static void add_triangle(Block *block, const Triangle *triangle, bool is_slice) {
  const double(*corner)[3] = triangle->corner;
  const Placement *placement = &block->placement;
  Box near;
  for (int axis = 0; axis < 3; axis++) {
    double low = fmin(corner[0][axis], fmin(corner[1][axis], corner[2][axis]));
    double high = fmax(corner[0][axis], fmax(corner[1][axis], corner[2][axis]));
    if (axis == 2 && is_slice && (low > placement->first[2] || high < placement->first[2])) return;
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
      double point[3] = {0, placement->first[1] + j * placement->spacing[1],
                         placement->first[2] + k * placement->spacing[2]};
      int sides = side_of(corner[0], corner[1], point) + side_of(corner[1], corner[2], point) +
                  side_of(corner[2], corner[0], point);
      if (abs(sides) == 3) {
        double x =
            corner[0][0] - (normal[1] * (point[1] - corner[0][1]) + normal[2] * (point[2] - corner[0][2])) / normal[0];
        int i = cell_from(block, 0, x);
        if (i < box->to[0]) block->crossings[row + i] += sides / 3;
      }
      for (int i = near.from[0]; i < near.to[0]; i++) {
        point[0] = placement->first[0] + i * placement->spacing[0];
        double *distance = &block->distances[row + i];
        *distance = fmin(*distance, distance_to(triangle, normal, point, *distance));
      }
    }
}

static void fill_block(Block *block, const Mesh *mesh, bool is_slice) {
  int64_t cells = box_cells(block->box), width = block->box.to[0] - block->box.from[0];
  for (int64_t n = 0; n < cells; n++) {
    block->distances[n] = block->band;
    block->crossings[n] = 0;
  }
  for (int t = 0; t < mesh->triangles.count; t++) add_triangle(block, &mesh->triangles.items[t], is_slice);
  int winding = 0;
  for (int64_t n = 0; n < cells; n++) {
    winding = (n % width ? winding : 0) + block->crossings[n];
    bool is_inside = mesh->is_oriented ? winding != 0 : winding % 2 != 0;
    block->distances[n] = (is_inside ? -1 : 1) * fmax(block->distances[n], 1e-9 * block->band); // Zero has no sign.
  }
}

// Returns the middle of the moved mesh along z.
static double move(Mesh *mesh, const Placement *placement) {
  double low = INFINITY, high = -INFINITY;
  for (int n = 0; n < 3 * mesh->triangles.count; n++) {
    double *corner = mesh->triangles.items[n / 3].corner[n % 3], own[3] = {corner[0], corner[1], corner[2]};
    for (int axis = 0; axis < 3; axis++)
      corner[axis] = placement->offset[axis] + placement->scale * dot(placement->turn[axis], own);
    low = fmin(low, corner[2]);
    high = fmax(high, corner[2]);
  }
  return (low + high) / 2;
}

bool mesh_distances(Mesh *mesh, const Placement *placement, Slab slab, Error *error) {
  Block block = {.placement = *placement,
                 .distances = malloc(LAYOUT_BLOCK * sizeof(double)),
                 .crossings = malloc(LAYOUT_BLOCK * sizeof(int))};
  for (int axis = 0; axis < slab.layout->dim; axis++)
    block.band = fmax(block.band, (double)BAND * placement->spacing[axis]);
  double middle = move(mesh, placement);
  if (slab.layout->dim == 2) block.placement.first[2] = middle;
  bool ok = (block.distances && block.crossings) || OUT_OF_MEMORY(error);
  while (ok && layout_next_block(slab.layout, layout_own(slab.layout), &block.box)) {
    fill_block(&block, mesh, slab.layout->dim == 2);
    ok = slab_write(slab, block.box, block.distances, error);
  }
  free(block.distances);
  free(block.crossings);
  return ok;
}
