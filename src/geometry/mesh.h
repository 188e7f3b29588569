// Closed surfaces of triangles, from STL and PNG files.
#ifndef NEAP_GEOMETRY_MESH_H
#define NEAP_GEOMETRY_MESH_H

#include "gen/list.h"
#include "src/base/error.h"

typedef struct {
  double corner[3][3];
  int shell;
} Triangle;

// A connected part of the surface.
typedef struct {
  bool is_oriented; // Neighbouring triangles face the same way, so it may overlap itself.
  bool is_cavity;
} Shell;

typedef struct {
  LIST(Triangle) triangles;
  LIST(Shell) shells;
  double low[3], high[3];
} Mesh;

// Each fills a zeroed mesh, which must be freed even if they fail.
// Reads text or binary STL, and refuses a surface that is not closed.
bool stl_read(const char *path, Mesh *mesh, Error *error);
// The outline of a PNG's dark and opaque pixels, drawn far out along z. `area` is { left, bottom, right, top }.
bool mask_read(const char *path, const double area[4], Mesh *mesh, Error *error);
void mesh_free(Mesh *mesh);

// Sets `low` and `high`, and returns the longest side of that box.
double mesh_measure(Mesh *mesh);
// Joins corners that coincide, refuses a surface that is not closed, and finds its shells.
bool mesh_close(Mesh *mesh, const char *path, Error *error);
// A cavity lies wholly within a solid shell, and faces the other way. Any other shell is solid, whichever way it faces.
bool mesh_find_cavities(Mesh *mesh, Error *error);

// Whether the line along x through (y, z) passes through a triangle: 0, or 1 or -1 by which way that faces.
int triangle_crossing(const Triangle *triangle, double y, double z, double *x);

#endif
