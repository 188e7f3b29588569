#include "src/geometry/mesh.h"

#include <math.h>
#include <stdlib.h>

void mesh_free(Mesh *mesh) {
  free(mesh->triangles.items);
  free(mesh->shells.items);
  *mesh = (Mesh){0};
}

double mesh_measure(Mesh *mesh) {
  double size = 0;
  for (int axis = 0; axis < 3; axis++) {
    mesh->low[axis] = INFINITY;
    mesh->high[axis] = -INFINITY;
    for (int t = 0; t < mesh->triangles.count; t++)
      for (int n = 0; n < 3; n++) {
        mesh->low[axis] = fmin(mesh->low[axis], mesh->triangles.items[t].corner[n][axis]);
        mesh->high[axis] = fmax(mesh->high[axis], mesh->triangles.items[t].corner[n][axis]);
      }
    size = fmax(size, mesh->high[axis] - mesh->low[axis]);
  }
  return size;
}

// Which side of an edge a point lies on, seen along x, and twice the area between them. A point on the edge is nudged
// the same way for both triangles that share it, so a line through an edge or a corner crosses the surface just once.
static int side_of(const double *a, const double *b, double y, double z, double *area) {
  if (a[1] > b[1] || (a[1] == b[1] && a[2] > b[2])) return -side_of(b, a, y, z, area);
  double ahead = (b[1] - a[1]) * (z - a[2]), aside = (b[2] - a[2]) * (y - a[1]);
  *area = fabs(ahead - aside);
  if (a[1] == b[1] && a[2] == b[2]) return 0;
  return ahead >= aside ? 1 : -1;
}

int triangle_crossing(const Triangle *triangle, double y, double z, double *x) {
  const double(*corner)[3] = triangle->corner;
  double area[3];
  int sides = 0;
  for (int n = 0; n < 3; n++) sides += side_of(corner[(n + 1) % 3], corner[(n + 2) % 3], y, z, &area[n]);
  if (abs(sides) != 3) return 0;
  double whole = area[0] + area[1] + area[2];
  *x = corner[0][0];
  if (whole > 0) *x += (area[1] * (corner[1][0] - corner[0][0]) + area[2] * (corner[2][0] - corner[0][0])) / whole;
  return sides / 3;
}
