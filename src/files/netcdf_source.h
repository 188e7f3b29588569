// A variable of a NetCDF file, seen along a grid's axes with its coordinates rising.
#ifndef NEAP_FILES_NETCDF_SOURCE_H
#define NEAP_FILES_NETCDF_SOURCE_H

#include "src/files/netcdf.h"

#include <netcdf.h>

enum { SOURCE_MOST_DIMENSIONS = 8 };

typedef struct {
  char name[NC_MAX_NAME + 1];
  size_t length;
  int axis;       // Of the grid; -1 for a dimension of length 1, such as time, that has none.
  int coordinate; // Its variable, or -1.
  bool falling;
} SourceDimension;

typedef struct {
  const char *path, *name;
  int file, variable, rank;
  SourceDimension dimensions[SOURCE_MOST_DIMENSIONS];
  Layout shape; // Only `dim`, `axes` and `cells`.
  double scale, offset, missing[2], valid[2];
  double gap;            // Stored for a missing value; NaN if those are refused.
  double unsigned_range; // Added to negative values that stand for unsigned ones.
} Source;

// Refuses a variable that lacks an axis of the grid, or has more. Their lengths may differ. Close it with nc_close.
bool source_open(Source *source, const char *path, const char *name, const Layout *grid, Error *error);
const SourceDimension *source_dimension(const Source *source, int axis);
// False if the axis has no coordinates that are numbers.
bool source_coordinates(const Source *source, int axis, double *values);
// Reads a block into `stored` in the file's order, and from there into `values` in the grid's.
bool source_read(const Source *source, GenType type, Box block, double *stored, double *values, Error *error);

#endif
