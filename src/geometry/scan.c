#include "src/geometry/sampling.h"

#include <math.h>
#include <stdlib.h>

// In cells. It keeps lines off a picture's seams, where corners of triangles lie along the edges of others.
static const double nudge[2] = {1e-10, 0.618e-10};

typedef struct {
  int line, shell, side;
  double along;
} Crossing;

typedef LIST(Crossing) Crossings;

// From cells to coordinates in which a step is (1, 0, 0).
static void shear(const Scan *scan, const double point[3], double sheared[3]) {
  sheared[0] = point[scan->axis] * scan->step[scan->axis];
  for (int n = 1; n < 3; n++) {
    int axis = (scan->axis + n) % 3;
    sheared[n] = point[axis] - scan->step[axis] * sheared[0];
  }
}

static void choose_lines(Scan *scan, Box box) {
  int length = box.to[scan->axis] - box.from[scan->axis] - 1;
  double corner[3];
  shear(scan, (double[3]){box.from[0], box.from[1], box.from[2]}, corner);
  for (int n = 0; n < 2; n++) {
    int axis = (scan->axis + n + 1) % 3, slope = scan->step[axis] * scan->step[scan->axis];
    scan->low[n] = (int)corner[n + 1] - (slope > 0 ? length : 0);
    scan->count[n] = box.to[axis] - box.from[axis] + (slope ? length : 0);
  }
}

static bool add_crossings(const Scan *scan, const Placement *placement, Triangle triangle, Crossings *crossings) {
  for (int n = 0; n < 3; n++) {
    double point[3];
    for (int axis = 0; axis < 3; axis++) point[axis] = triangle.corner[n][axis] / placement->spacing[axis];
    shear(scan, point, triangle.corner[n]);
  }
  int from[2], to[2];
  for (int n = 0; n < 2; n++) {
    double a = triangle.corner[0][n + 1], b = triangle.corner[1][n + 1], c = triangle.corner[2][n + 1];
    from[n] = (int)fmin(scan->count[n], fmax(0, ceil(fmin(a, fmin(b, c)) - 1e-6) - scan->low[n]));
    to[n] = (int)fmin(scan->count[n], fmax(0, floor(fmax(a, fmax(b, c)) + 1e-6) + 1 - scan->low[n]));
  }
  for (int k = from[1]; k < to[1]; k++)
    for (int j = from[0]; j < to[0]; j++) {
      Crossing crossing = {.line = k * scan->count[0] + j, .shell = triangle.shell};
      crossing.side =
          triangle_crossing(&triangle, scan->low[0] + j + nudge[0], scan->low[1] + k + nudge[1], &crossing.along);
      if (crossing.side && !LIST_ADD(*crossings, crossing)) return false;
    }
  return true;
}

static int in_order(const void *first, const void *second) {
  const Crossing *a = first, *b = second;
  return a->line != b->line ? a->line - b->line : (a->along > b->along) - (a->along < b->along);
}

static int depth_in(Shell shell, int winding) {
  bool is_inside = shell.is_oriented ? winding != 0 : winding % 2 != 0;
  return is_inside * (shell.is_cavity ? -1 : 1);
}

// A point is solid if more solid shells hold it than cavities.
static bool sweep(Scan *scan, const Mesh *mesh, const Crossings *crossings, int *windings, double margin) {
  int next = 0, depth = 0, count = scan->count[0] * scan->count[1];
  for (int line = 0; line <= count; line++) {
    scan->first[line] = scan->spans.count;
    for (double from = 0; next < crossings->count && crossings->items[next].line == line; next++) {
      Crossing crossing = crossings->items[next];
      Shell shell = mesh->shells.items[crossing.shell];
      bool was_solid = depth > 0;
      depth -= depth_in(shell, windings[crossing.shell]);
      depth += depth_in(shell, windings[crossing.shell] += crossing.side);
      if (!was_solid) from = crossing.along;
      // Where a cavity opens flush with the surface, no skin is left.
      bool is_skin = shell.is_cavity && crossing.along - from < margin;
      if (was_solid && depth <= 0 && !is_skin && !LIST_ADD(scan->spans, (Span){from - margin, crossing.along + margin}))
        return false;
    }
  }
  return true;
}

bool scan_find(const Mesh *mesh, const Placement *placement, const int step[3], Scan *scan, Error *error) {
  *scan = (Scan){.step = {step[0], step[1], step[2]}, .axis = step[0] ? 0 : step[1] ? 1 : 2};
  choose_lines(scan, placement->box);
  scan->first = malloc(((size_t)scan->count[0] * (size_t)scan->count[1] + 1) * sizeof *scan->first);
  int *windings = calloc((size_t)mesh->shells.count + 1, sizeof *windings);
  Crossings crossings = {0};
  bool ok = scan->first && windings;
  for (int t = 0; ok && t < mesh->triangles.count; t++)
    ok = add_crossings(scan, placement, placement_move(placement, &mesh->triangles.items[t]), &crossings);
  if (ok && crossings.count) qsort(crossings.items, (size_t)crossings.count, sizeof(Crossing), in_order);
  ok = ok && sweep(scan, mesh, &crossings, windings, placement->margin / placement->spacing[scan->axis]);
  free(crossings.items);
  free(windings);
  return ok || OUT_OF_MEMORY(error);
}

void scan_free(Scan *scan) {
  free(scan->first);
  free(scan->spans.items);
}

bool scan_meet(const Scan *scan, const int cell[3], Span link, Span found[2]) {
  double at[3];
  shear(scan, (double[3]){cell[0], cell[1], cell[2]}, at);
  int j = (int)at[1] - scan->low[0], k = (int)at[2] - scan->low[1];
  if (!scan->spans.items || j < 0 || j >= scan->count[0] || k < 0 || k >= scan->count[1]) return false;
  const int *first = &scan->first[k * scan->count[0] + j];
  bool meets = false;
  for (int n = first[0]; n < first[1] && scan->spans.items[n].from - at[0] <= link.to; n++) {
    Span span = {scan->spans.items[n].from - at[0], scan->spans.items[n].to - at[0]};
    if (span.to <= link.from) continue;
    if (meets && span.from <= found[1].to) span.from = found[1].from;
    if (!meets || span.from == found[0].from) found[0] = span;
    found[1] = span;
    meets = true;
  }
  return meets;
}

bool mesh_spans(const Mesh *mesh, const Placement *placement, const int step[3], Span link, const Slab slabs[4],
                Error *error) {
  Scan scan;
  double(*values)[LAYOUT_BLOCK] = malloc(4 * sizeof *values);
  bool ok = scan_find(mesh, placement, step, &scan, error) && (values || OUT_OF_MEMORY(error));
  for (Box block = {0}; ok && placement_next_block(placement, slabs[0].layout, &block);) {
    int n = 0;
    for (int k = block.from[2]; k < block.to[2]; k++)
      for (int j = block.from[1]; j < block.to[1]; j++)
        for (int i = block.from[0]; i < block.to[0]; i++, n++) {
          Span found[2];
          bool meets = scan_meet(&scan, (int[3]){i, j, k}, link, found);
          for (size_t end = 0; end < 2; end++) {
            values[2 * end][n] = meets ? fmax(found[end].from, link.from) : link.to;
            values[2 * end + 1][n] = meets ? fmin(found[end].to, link.to) : link.from;
          }
        }
    for (int part = 0; ok && part < 4; part++) ok = slab_write(slabs[part], block, values[part], error);
  }
  scan_free(&scan);
  free(values);
  return ok;
}
