#include "src/files/raster.h"

#include "src/fields/split.h"
#include "src/files/netcdf_source.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_VALUE 1e30 // Beyond it lie only marks for no data, such as a float's limit.

static bool unreadable(const Gdal *gdal, const RasterSource *source, Error *error) {
  const char *why = gdal->CPLGetLastErrorMsg();
  return REFUSE(error, "cannot read %s as a raster: %s", source->path,
                *why && !strstr(why, "not recognized as")
                    ? why
                    : "it is damaged, or in none of the usual formats; convert it to GeoTIFF with gdal_translate");
}

// GDAL gets only a whole path to something on the disk, which it cannot take for an address or a driver's prefix.
GDALDatasetH raster_open(const Gdal *gdal, const RasterSource *source, Error *error) {
  Path whole;
  if (!realpath(source->path, whole.text) || !strncmp(whole.text, "/vsi", 4)) {
    error_set(error, ERROR_USAGE, "cannot read %s: it is not a file on this computer", source->path);
    return NULL;
  }
  Path name = source->variable ? path_format("NETCDF:\"%s\":%s", whole.text, source->variable) : whole;
  GDALDatasetH dataset = gdal->GDALOpenEx(name.text, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);
  if (!dataset) unreadable(gdal, source, error);
  return dataset;
}

static GDALDatasetH new_in_memory(const Gdal *gdal, const RasterFrame *frame, int bands) {
  GDALDatasetH dataset = gdal->GDALCreate(gdal->GDALGetDriverByName("MEM"), "", frame->cells[0], frame->cells[1], bands,
                                          GDT_Float64, NULL);
  if (dataset) gdal->GDALSetGeoTransform(dataset, (double *)frame->transform);
  return dataset;
}

static GDALDatasetH wrap_values(const Gdal *gdal, const RasterSource *source, const double *values, Error *error) {
  char pointer[48];
  snprintf(pointer, sizeof pointer, "DATAPOINTER=%p", (const void *)values);
  GDALDatasetH dataset = new_in_memory(gdal, &source->frame, 0);
  if (!dataset) unreadable(gdal, source, error);
  else if (gdal->GDALAddBand(dataset, GDT_Float64, (char *[]){pointer, NULL}) == CE_None)
    gdal->GDALSetRasterNoDataValue(gdal->GDALGetRasterBand(dataset, 1), source->no_data);
  return dataset;
}

// Its rows run from the south. The caller frees them.
static bool read_netcdf(const RasterSource *source, double **values, Error *error) {
  Source variable;
  if (!source_open(&variable, source->path, source->variable, &(Layout){.axes = 2}, error)) return false;
  variable.gap = source->no_data;
  int columns = source->frame.cells[0], rows = source->frame.cells[1], most = LAYOUT_BLOCK / columns + 1;
  size_t width = (size_t)columns;
  *values = malloc(width * (size_t)(rows + most) * sizeof **values);
  bool ok = *values || OUT_OF_MEMORY(error);
  for (int first = 0; ok && first < rows; first += most) {
    Box block = {{0, first, 0}, {columns, first + most < rows ? first + most : rows, 1}};
    ok = source_read(&variable, GEN_F64, block, *values + width * (size_t)rows, *values + width * (size_t)first, error);
  }
  nc_close(variable.file);
  return ok;
}

static bool read_row(const Gdal *gdal, GDALRasterBandH band, int row, int count, double *values) {
  return gdal->GDALRasterIO(band, GF_Read, 0, row, count, 1, values, count, 1, GDT_Float64, 0, 0) == CE_None;
}

// Cells that the source does not reach become NaN. If either frame has no coordinate system, they share one.
static GDALDatasetH resample(const Gdal *gdal, GDALDatasetH dataset, const RasterSource *source,
                             const RasterFrame *onto, const char *method) {
  int bands = gdal->GDALGetRasterCount(dataset);
  GDALDatasetH result = new_in_memory(gdal, onto, bands);
  const char *words[] = {"-r",        method,
                         "-et",       "0.001",
                         "-ovr",      "NONE",
                         "-wo",       "INIT_DEST=nan",
                         "-novshift", "-nomd",
                         "-to",       "SRC_METHOD=GEOTRANSFORM",
                         "-s_srs",    source->frame.crs,
                         "-t_srs",    onto->crs,
                         NULL};
  if (!source->frame.crs || !onto->crs) words[12] = NULL;
  if (result && source->frame.crs && onto->crs) gdal->GDALSetProjection(result, onto->crs);
  for (int n = 1; result && n <= bands; n++) gdal->GDALSetRasterNoDataValue(gdal->GDALGetRasterBand(result, n), NAN);
  GDALWarpAppOptions *options = gdal->GDALWarpAppOptionsNew((char **)words, NULL);
  bool ok = result && options && gdal->GDALWarp(NULL, result, 1, &dataset, options, NULL);
  gdal->GDALWarpAppOptionsFree(options);
  if (!ok && result) gdal->GDALClose(result);
  return ok ? result : NULL;
}

// GDAL's mask covers a no-data value, an alpha band and a mask file alike. `packed` has the scale and the offset.
static bool read_rows(const Gdal *gdal, const RasterSource *source, GDALRasterBandH band, GDALRasterBandH packed,
                      bool is_north_first, Slab slab, Error *error) {
  int columns = slab.layout->cells[0], last = slab.layout->cells[1] - 1;
  double scale = gdal->GDALGetRasterScale(packed, NULL), offset = gdal->GDALGetRasterOffset(packed, NULL);
  double *values = malloc(2 * (size_t)columns * sizeof *values), *has_data = values ? values + columns : NULL;
  bool ok = values || OUT_OF_MEMORY(error);
  Box own = layout_own(slab.layout);
  for (int n = 0; ok && n < own.to[1] - own.from[1]; n++) {
    int j = is_north_first ? own.to[1] - 1 - n : own.from[1] + n, row = is_north_first ? last - j : j;
    ok = (read_row(gdal, band, row, columns, values) &&
          read_row(gdal, gdal->GDALGetMaskBand(band), row, columns, has_data)) ||
         unreadable(gdal, source, error);
    for (int i = 0; ok && i < columns; i++)
      values[i] = has_data[i] > 0 && fabs(values[i]) < LARGEST_VALUE ? values[i] * scale + offset : RASTER_GAP;
    ok = ok && slab_write(slab, (Box){{0, j, 0}, {columns, j + 1, 1}}, values, error);
  }
  free(values);
  return ok;
}

bool raster_read(const Gdal *gdal, const RasterSource *source, const RasterFrame *onto, const char *method, Slab slab,
                 Error *error) {
  double *own = NULL;
  GDALDatasetH dataset = NULL;
  if (source->values) dataset = wrap_values(gdal, source, source->values, error);
  else if (!source->variable) dataset = raster_open(gdal, source, error);
  else if (read_netcdf(source, &own, error)) dataset = wrap_values(gdal, source, own, error);
  GDALDatasetH placed = dataset && onto ? resample(gdal, dataset, source, onto, method) : dataset;
  bool ok = placed ? read_rows(gdal, source, gdal->GDALGetRasterBand(placed, source->band),
                               gdal->GDALGetRasterBand(dataset, source->band),
                               (onto ? onto : &source->frame)->transform[5] < 0, slab, error)
                   : dataset && unreadable(gdal, source, error);
  if (onto && placed) gdal->GDALClose(placed);
  if (dataset) gdal->GDALClose(dataset);
  free(own);
  return ok;
}
