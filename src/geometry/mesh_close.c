#include "src/geometry/mesh.h"

#include "gen/map.h"

#include <stdlib.h>
#include <string.h>

enum { STEP_BITS = 20 }; // Corners within about a millionth of the mesh's size are one.

typedef struct {
  const double *from;
  int triangle;      // The first that has it.
  int uses, balance; // In all, and one way less the other.
} Edge;

typedef struct {
  GenMap corners, by_ends;
  LIST(Edge) edges;
} Joiner;

static double *corner_at(const Mesh *mesh, int number) { return mesh->triangles.items[number / 3].corner[number % 3]; }

// Moves a corner onto the first that coincides with it, and returns that one's number; -1 when memory runs out.
static int join(Joiner *joiner, Mesh *mesh, int number, double size) {
  double *corner = corner_at(mesh, number);
  uint64_t key = 0;
  // The odd shift keeps round coordinates away from the edges between steps.
  for (int axis = 0; axis < 3; axis++)
    key = key << (STEP_BITS + 1) | (uint64_t)((corner[axis] - mesh->low[axis]) / size * (1 << STEP_BITS) + 0.381966);
  int first = gen_map_get(&joiner->corners, key);
  if (first < 0) return gen_map_add(&joiner->corners, key, number) ? number : -1;
  memcpy(corner, corner_at(mesh, first), 3 * sizeof *corner);
  return first;
}

// Until the shells are numbered, a triangle's `shell` is an earlier triangle of the same shell, or itself.
static int first_of_shell(Mesh *mesh, int t) {
  Triangle *triangles = mesh->triangles.items;
  while (triangles[t].shell != t) t = triangles[t].shell = triangles[triangles[t].shell].shell;
  return t;
}

static bool number_shells(Mesh *mesh) {
  Triangle *triangles = mesh->triangles.items;
  for (int t = 0; t < mesh->triangles.count; t++) {
    bool is_first = triangles[t].shell == t;
    triangles[t].shell = is_first ? mesh->shells.count : triangles[triangles[t].shell].shell;
    if (is_first && !LIST_ADD(mesh->shells, (Shell){.is_oriented = true})) return false;
  }
  return true;
}

static bool count_edge(Joiner *joiner, Mesh *mesh, int t, int from, int to) {
  if (from == to) return true;
  uint64_t key = from < to ? (uint64_t)from << 32 | (uint64_t)to : (uint64_t)to << 32 | (uint64_t)from;
  int n = gen_map_get(&joiner->by_ends, key);
  if (n < 0 && !(gen_map_add(&joiner->by_ends, key, n = joiner->edges.count) &&
                 LIST_ADD(joiner->edges, (Edge){.from = corner_at(mesh, from), .triangle = t})))
    return false;
  if (n >= joiner->edges.count) return false;
  joiner->edges.items[n].uses++;
  joiner->edges.items[n].balance += from < to ? 1 : -1;
  int own = first_of_shell(mesh, t), other = first_of_shell(mesh, joiner->edges.items[n].triangle);
  mesh->triangles.items[own > other ? own : other].shell = own > other ? other : own;
  return true;
}

bool mesh_close(Mesh *mesh, const char *path, Error *error) {
  double size = mesh_measure(mesh);
  if (!(size > 0)) return REFUSE(error, "%s holds no triangles", path);
  Joiner joiner = {0};
  bool ok = true;
  for (int t = 0; ok && t < mesh->triangles.count; t++) {
    int ends[3];
    mesh->triangles.items[t].shell = t;
    for (int n = 0; ok && n < 3; n++) ok = (ends[n] = join(&joiner, mesh, 3 * t + n, size)) >= 0;
    for (int n = 0; ok && n < 3; n++) ok = count_edge(&joiner, mesh, t, ends[n], ends[(n + 1) % 3]);
  }
  int loose = 0;
  const double *near = NULL;
  ok = ok && number_shells(mesh);
  for (int n = 0; ok && n < joiner.edges.count; n++) {
    const Edge *edge = &joiner.edges.items[n];
    mesh->shells.items[mesh->triangles.items[edge->triangle].shell].is_oriented &= edge->balance == 0;
    if (edge->uses % 2 && !loose++) near = edge->from;
  }
  gen_map_free(&joiner.corners);
  gen_map_free(&joiner.by_ends);
  free(joiner.edges.items);
  if (!ok) return OUT_OF_MEMORY(error);
  return !near ||
         REFUSE(error, "%s is an open surface, so it has no inside: %d edges border a hole, one from (%g, %g, %g)",
                path, loose, near[0], near[1], near[2]);
}
