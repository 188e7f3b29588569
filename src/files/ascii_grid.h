// ESRI ASCII grids, as GIS programs write them: a header of keys and values, then the rows from north to south.
#ifndef NEAP_FILES_ASCII_GRID_H
#define NEAP_FILES_ASCII_GRID_H

#include "src/fields/slab.h"

typedef struct {
  int cells[2];
  double origin[2], spacing[2]; // The origin is the south-west corner.
  double no_data;
} AsciiGrid;

// Reads the header, and refuses one that claims more cells than the file could hold.
bool ascii_grid_describe(const char *path, AsciiGrid *grid, Error *error);
// Fills a slab of the file's shape, with `missing` where it has no data.
bool ascii_grid_read(const char *path, Slab slab, double missing, Error *error);

#endif
