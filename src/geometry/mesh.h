// Closed surfaces of triangles, from STL files to signed distances on a grid.
#ifndef NEAP_GEOMETRY_MESH_H
#define NEAP_GEOMETRY_MESH_H

#include "src/geometry/placement.h"

typedef struct {
  double corner[3][3];
} Triangle;

typedef struct {
  LIST(Triangle) triangles; // To free.
  double low[3], high[3];
  bool is_oriented; // Neighbouring triangles face the same way, so shells that overlap can be told apart.
} Mesh;

// Reads text or binary STL, and refuses a surface that is not closed.
bool stl_read(const char *path, Mesh *mesh, Error *error);
// Joins corners that coincide, and refuses a surface that is not closed.
bool mesh_close(Mesh *mesh, const char *path, Error *error);

// Writes each cell's distance from the surface, negative inside and cut off at a few cells. This moves the mesh.
// A 2-D grid cuts it halfway along z.
bool mesh_distances(Mesh *mesh, const Placement *placement, Slab slab, Error *error);

#endif
