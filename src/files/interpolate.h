// Fills a slab from a NetCDF variable that lies on another grid.
#ifndef NEAP_FILES_INTERPOLATE_H
#define NEAP_FILES_INTERPOLATE_H

#include "src/fields/slab.h"

typedef struct {
  const char *path, *name;
  const char *plus;  // NULL, or a variable of the same shape that is added.
  const char *where; // NULL, or one that is above zero at the points that may be used.
  const char *mask;  // NULL, or one that is above zero in the file's solid cells.
  // Where the file's points lie, rising, in cells of the grid: 0 is the first centre. With `wraps` they are one period.
  const double *places[3];
  int counts[3];
  bool wraps[3];
  bool extrapolates;    // Or else the last point's value holds past an end.
  int face_axis;        // Of the slab, or -1.
  int file_face_axis;   // Of the variable, or -1.
  const uint8_t *solid; // NULL, or for all the grid's cells, x fastest.
} Interpolation;

// Interpolates linearly, from the points that are not solid and that no solid hides. Where those round a cell are all
// out of use, it takes the nearest within a few. A solid cell keeps its value, and so does one that no point reaches.
// `unreached` counts the latter in this rank's rows.
bool netcdf_interpolate(const Interpolation *plan, Slab slab, double *unreached, Error *error);

#endif
