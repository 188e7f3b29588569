#include "src/geometry/mesh.h"

#include <math.h>
#include <stdlib.h>

enum { TRIED = 64 }; // How many of a shell's triangles must lie within another.

typedef struct {
  const Triangle *triangles;
  int count;
  double low[3], high[3];
  double volume; // Six times over; negative if it faces inward.
  Shell *shell;
} Part;

static int by_shell(const void *a, const void *b) {
  return ((const Triangle *)a)->shell - ((const Triangle *)b)->shell;
}

static double girth(const Part *part) {
  return part->high[0] - part->low[0] + part->high[1] - part->low[1] + part->high[2] - part->low[2];
}

static int largest_first(const void *a, const void *b) { return (girth(a) < girth(b)) - (girth(a) > girth(b)); }

static void add_triangle(Part *part, const Triangle *triangle) {
  if (!part->count++) part->triangles = triangle;
  double from[3][3];
  for (int n = 0; n < 3; n++)
    for (int axis = 0; axis < 3; axis++) {
      double value = triangle->corner[n][axis];
      bool is_first = part->count == 1 && n == 0;
      part->low[axis] = is_first ? value : fmin(part->low[axis], value);
      part->high[axis] = is_first ? value : fmax(part->high[axis], value);
      from[n][axis] = value - part->triangles->corner[0][axis];
    }
  for (int axis = 0; axis < 3; axis++) {
    int next = (axis + 1) % 3, last = (axis + 2) % 3;
    part->volume += from[0][axis] * (from[1][next] * from[2][last] - from[1][last] * from[2][next]);
  }
}

static bool holds_point(const Part *part, const double point[3]) {
  int winding = 0;
  for (int t = 0; t < part->count; t++) {
    double x;
    int side = triangle_crossing(&part->triangles[t], point[1], point[2], &x);
    if (side && x < point[0]) winding += side;
  }
  return part->shell->is_oriented ? winding != 0 : winding % 2 != 0;
}

static bool holds(const Part *outer, const Part *inner) {
  for (int axis = 0; axis < 3; axis++)
    if (inner->low[axis] < outer->low[axis] || inner->high[axis] > outer->high[axis]) return false;
  for (int t = 0; t < inner->count; t += 1 + inner->count / TRIED) {
    double point[3];
    // A little toward its own middle, as a bore's ends lie in the surface round it.
    for (int axis = 0; axis < 3; axis++) {
      double corner = inner->triangles[t].corner[t % 3][axis];
      point[axis] = corner + 1e-5 * ((inner->low[axis] + inner->high[axis]) / 2 - corner);
    }
    if (!holds_point(outer, point)) return false;
  }
  return true;
}

bool mesh_find_cavities(Mesh *mesh, Error *error) {
  int count = mesh->shells.count;
  if (count < 2) return true;
  Part *parts = calloc((size_t)count, sizeof *parts);
  if (!parts) return OUT_OF_MEMORY(error);
  qsort(mesh->triangles.items, (size_t)mesh->triangles.count, sizeof(Triangle), by_shell);
  for (int n = 0; n < count; n++) parts[n].shell = &mesh->shells.items[n];
  for (int t = 0; t < mesh->triangles.count; t++)
    add_triangle(&parts[mesh->triangles.items[t].shell], &mesh->triangles.items[t]);
  qsort(parts, (size_t)count, sizeof *parts, largest_first);
  for (const Part *inner = parts + 1; inner < parts + count; inner++)
    for (const Part *outer = inner; outer-- > parts;) {
      bool face_alike = inner->shell->is_oriented && outer->shell->is_oriented && inner->volume * outer->volume >= 0;
      if ((face_alike && !outer->shell->is_cavity) || girth(outer) == girth(inner) || !holds(outer, inner)) continue;
      inner->shell->is_cavity = !outer->shell->is_cavity;
      break;
    }
  free(parts);
  return true;
}
