// Fields to and from NetCDF, a block at a time.
#ifndef NEAP_FILES_NETCDF_H
#define NEAP_FILES_NETCDF_H

#include "src/base/disk.h"
#include "src/fields/slab.h"

typedef struct {
  const char *name;
  double first, spacing; // Of the coordinate.
  int length;
  const char *units;   // Or NULL.
  bool counts_members; // It numbers a set's members, and is no coordinate in space.
} FileAxis;

typedef struct {
  const char *name;
  Slab slab;
  FileAxis axes[3];  // x first. Variables share the axes that have the same name.
  int mean_along;    // From 1 for x: each value is the mean of a cell's two faces, in the group "centred".
  const char *units; // Or NULL.
  double unit;       // What one of those is in the slab. If it is not 0, the values are divided by it.
  Slab mask;         // If it has a layout, the variable has no data where this is above zero.
} FileVariable;

typedef struct {
  const char *source, *model;
  const char *crs; // WKT, or NULL.
  double time;
  bool is_frame; // Then time is a dimension, along which xarray joins files.
  long long step;
  FileVariable *variables;
  int variable_count;
  // A checkpoint also has these.
  int format;
  const char *record;
  size_t record_size;
} FileContents;

#define FORMAT_ATTRIBUTE "neap_checkpoint_format"
#define HIDDEN_ATTRIBUTE "neap_masked_value" // What a masked variable's field holds where the file has no data.
#define RECORD_VARIABLE "neap.record"

// Writes NetCDF-4, whole or not at all. Every rank must call it, and sends the first its rows a block at a time.
bool netcdf_write(const char *path, const FileContents *contents, Error *error);

// The path to give NetCDF for an open file. In a file's own it would turn backslashes into slashes, drop blanks, and
// take some for addresses on a network.
Path netcdf_path(int descriptor);

// Opens a local file that is whole. Close it with nc_close.
bool netcdf_open(const char *path, int *file, Error *error);

// An attribute's text, to free; NULL if it has none.
char *netcdf_text(int file, int variable, const char *name);

// Fills a slab's interior from a variable of its shape. Dimensions named x, y and z may come in any order;
// others are taken as (z, y, x). A falling coordinate is turned over, and packed values are unpacked.
// A missing value is refused, unless Neap masked it.
bool netcdf_read(const char *path, const char *name, Slab slab, Error *error);

#endif
