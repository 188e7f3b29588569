#include "src/geometry/placement.h"

#include "src/base/disk.h"

#include <errno.h>
#include <gd.h>
#include <string.h>

enum { SIZE_AT = 16, MOST_PIXELS = 1 << 28 };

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

static bool is_solid(gdImagePtr image, const double area[4], const Placement *placement, const int cell[3]) {
  double share[2];
  for (int axis = 0; axis < 2; axis++) {
    double own = 0;
    for (int d = 0; d < 3; d++)
      own += placement->turn[d][axis] * (placement->first[d] + cell[d] * placement->spacing[d] - placement->offset[d]);
    share[axis] = (own / placement->scale - area[axis]) / (area[2 + axis] - area[axis]);
    if (!(share[axis] >= 0 && share[axis] < 1)) return false;
  }
  int x = (int)(share[0] * image->sx), y = image->sy - 1 - (int)(share[1] * image->sy);
  int colour = gdImageGetTrueColorPixel(image, x, y);
  double light =
      0.299 * gdTrueColorGetRed(colour) + 0.587 * gdTrueColorGetGreen(colour) + 0.114 * gdTrueColorGetBlue(colour);
  return light < 127.5 && gdTrueColorGetAlpha(colour) <= gdAlphaMax / 2;
}

bool mask_distances(const char *path, const double area[4], const Placement *placement, Slab slab, Error *error) {
  gdImagePtr image = read_png(path, error);
  if (!image) return false;
  double *values = malloc(LAYOUT_BLOCK * sizeof *values), half = placement->spacing[0] / 2;
  bool ok = values || OUT_OF_MEMORY(error);
  for (Box block = {0}; ok && layout_next_block(slab.layout, layout_own(slab.layout), &block);) {
    double *value = values;
    for (int k = block.from[2]; k < block.to[2]; k++)
      for (int j = block.from[1]; j < block.to[1]; j++)
        for (int i = block.from[0]; i < block.to[0]; i++)
          *value++ = is_solid(image, area, placement, (int[3]){i, j, k}) ? -half : half;
    ok = slab_write(slab, block, values, error);
  }
  free(values);
  gdImageDestroy(image);
  return ok;
}
