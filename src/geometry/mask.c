#include "src/geometry/mesh.h"

#include "src/base/disk.h"

#include <errno.h>
#include <gd.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE_AT = 16, MOST_PIXELS = 1 << 28, MOST_TRIANGLES = 1 << 24 };
static const double DEPTH = 10000; // In widths of the picture.

static void stay_silent(int priority, const char *format, va_list args) { (void)priority, (void)format, (void)args; }

static double big_endian(const char *bytes) {
  double value = 0;
  for (int i = 0; i < 4; i++) value = 256 * value + (unsigned char)bytes[i];
  return value;
}

static gdImagePtr read_png(const char *path, Error *error) {
  size_t size;
  char *bytes = disk_read(path, &size);
  gdImagePtr image = NULL;
  gdSetErrorMethod(stay_silent);
  if (!bytes) error_set(error, ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
  else if (size < SIZE_AT + 8 || memcmp(bytes, "\x89PNG", 4) != 0)
    error_set(error, ERROR_USAGE, "%s is not a PNG file", path);
  else if (big_endian(bytes + SIZE_AT) * big_endian(bytes + SIZE_AT + 4) > (double)MOST_PIXELS || size > INT_MAX)
    error_set(error, ERROR_USAGE, "%s has more than the %d pixels that a mask may have", path, MOST_PIXELS);
  else if (!(image = gdImageCreateFromPngPtr((int)size, bytes)))
    error_set(error, ERROR_USAGE, "%s is damaged or cut short", path);
  free(bytes);
  return image;
}

// y counts upward.
static bool is_solid(gdImagePtr image, int x, int y) {
  if (!gdImageBoundsSafe(image, x, y)) return false;
  int row = image->sy - 1 - y, colour = gdImageGetTrueColorPixel(image, x, row);
  double light =
      0.299 * gdTrueColorGetRed(colour) + 0.587 * gdTrueColorGetGreen(colour) + 0.114 * gdTrueColorGetBlue(colour);
  return light < 127.5 && gdTrueColorGetAlpha(colour) <= gdAlphaMax / 2 &&
         gdImageGetPixel(image, x, row) != gdImageGetTransparent(image);
}

// The rectangle that is flat along one axis, between two corners.
static bool add_rectangle(Mesh *mesh, int flat, const double from[3], const double to[3]) {
  for (int half = 1; half < 3; half++) {
    Triangle triangle = {0};
    for (int axis = 0; axis < 3; axis++) {
      triangle.corner[0][axis] = from[axis];
      triangle.corner[1][axis] = axis == (flat + half) % 3 ? to[axis] : from[axis];
      triangle.corner[2][axis] = to[axis];
    }
    if (!LIST_ADD(mesh->triangles, triangle)) return false;
  }
  return true;
}

// A straight part of the outline, across `flat`. Those along x also close the ends: a point is in the outline if an
// odd number of them lie above it.
static bool add_side(Mesh *mesh, gdImagePtr image, const double area[4], int flat, const int ends[2][2]) {
  double depth = DEPTH * fmax(fabs(area[2] - area[0]), fabs(area[3] - area[1])), at[2][3];
  for (int end = 0; end < 2; end++) {
    at[end][0] = area[0] + (area[2] - area[0]) * ends[end][0] / image->sx;
    at[end][1] = area[1] + (area[3] - area[1]) * ends[end][1] / image->sy;
    at[end][2] = end ? depth : -depth;
  }
  bool ok = add_rectangle(mesh, flat, at[0], at[1]);
  for (int end = 0; ok && flat == 1 && end < 2; end++)
    ok =
        add_rectangle(mesh, 2, (double[3]){at[0][0], area[1], at[end][2]}, (double[3]){at[1][0], at[1][1], at[end][2]});
  return ok;
}

static bool add_sides(Mesh *mesh, gdImagePtr image, const double area[4], int flat) {
  int size[2] = {image->sx, image->sy}, along = 1 - flat, at[2];
  for (at[flat] = 0; at[flat] <= size[flat] && mesh->triangles.count <= MOST_TRIANGLES; at[flat]++) {
    int start[2] = {0};
    bool was_side = false;
    for (at[along] = 0; at[along] <= size[along]; at[along]++) {
      bool is_side = is_solid(image, at[0], at[1]) != is_solid(image, at[0] - along, at[1] - flat);
      if (is_side && !was_side) memcpy(start, at, sizeof at);
      if (was_side && !is_side &&
          !add_side(mesh, image, area, flat, (const int[2][2]){{start[0], start[1]}, {at[0], at[1]}}))
        return false;
      was_side = is_side;
    }
  }
  return true;
}

bool mask_read(const char *path, const double area[4], Mesh *mesh, Error *error) {
  gdImagePtr image = read_png(path, error);
  if (!image) return false;
  bool ok = LIST_ADD(mesh->shells, (Shell){0}) && add_sides(mesh, image, area, 0) && add_sides(mesh, image, area, 1);
  gdImageDestroy(image);
  if (!ok) return OUT_OF_MEMORY(error);
  if (mesh->triangles.count > MOST_TRIANGLES)
    return REFUSE(error, "%s has millions of edges between dark and light; smooth it, or scale it down", path);
  mesh_measure(mesh);
  return true;
}
