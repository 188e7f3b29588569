// Rasters through GDAL: any local one into a slab, and a slab into a GeoTIFF.
#ifndef NEAP_FILES_RASTER_H
#define NEAP_FILES_RASTER_H

#include "src/fields/slab.h"
#include "src/files/gdal.h"

#define RASTER_GAP (-3e38) // What a slab gets where there is no data.

// Where a raster lies.
typedef struct {
  int cells[2];
  double transform[6]; // As GDAL has it: the first corner's x, its change along a row and down a column; then y's.
  const char *crs;     // WKT, or NULL.
} RasterFrame;

typedef struct {
  const char *path;
  int band;
  const double *values; // All its cells, if they have been read already; or NULL.
  double no_data;       // The mark among those.
  const char *variable; // Of a NetCDF file, or NULL. GDAL misplaces many of those, so Neap reads their values.
  RasterFrame frame;    // Not needed to open a file, but to read it.
} RasterSource;

// Close it with GDALClose. Of a NetCDF variable it gives only what GDAL makes of it.
GDALDatasetH raster_open(const Gdal *gdal, const RasterSource *source, Error *error);

// Fills this rank's rows with the unpacked values. With `onto`, the frame of the slab, they are first resampled by one
// of gdalwarp's methods.
bool raster_read(const Gdal *gdal, const RasterSource *source, const RasterFrame *onto, const char *method, Slab slab,
                 Error *error);

typedef struct {
  RasterFrame frame; // North first.
  Slab slab;
  Slab mask;      // If it has a layout, there is no data where it is above zero.
  double no_data; // A value that also stands for none, or NaN.
  const char *unit;
} Geotiff;

// Writes it whole or not at all. Every rank must call it.
bool geotiff_write(const Gdal *gdal, const char *path, const Geotiff *contents, Error *error);

#endif
