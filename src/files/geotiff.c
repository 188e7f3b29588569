#include "src/base/disk.h"
#include "src/files/raster.h"
#include "src/ranks/cluster.h"

#define DRAFT "/vsimem/neap/draft.tif"
#define NO_DATA (-9999.0)

static GDALDatasetH create(const Gdal *gdal, const Geotiff *contents) {
  const char *options[] = {"COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER", NULL};
  const RasterFrame *frame = &contents->frame;
  GDALDatasetH dataset =
      gdal->GDALCreate(gdal->GDALGetDriverByName("GTiff"), DRAFT, frame->cells[0], frame->cells[1], 1,
                       contents->slab.type == GEN_F64 ? GDT_Float64 : GDT_Float32, (char **)options);
  if (!dataset) return NULL;
  gdal->GDALSetGeoTransform(dataset, (double *)frame->transform);
  if (frame->crs) gdal->GDALSetProjection(dataset, frame->crs);
  gdal->GDALSetRasterNoDataValue(gdal->GDALGetRasterBand(dataset, 1), NO_DATA);
  if (contents->unit) gdal->GDALSetRasterUnitType(gdal->GDALGetRasterBand(dataset, 1), contents->unit);
  return dataset;
}

// Only the first rank has a dataset. GDAL keeps its errors until it is asked.
static bool write_blocks(const Gdal *gdal, GDALDatasetH dataset, const Geotiff *contents, double *values,
                         Error *error) {
  const Layout *layout = contents->slab.layout;
  double *mask = values + LAYOUT_BLOCK;
  for (Box block = {0}; layout_next_block(layout, layout_interior(layout), &block);) {
    if (!cluster_read(contents->slab, block, values, false, error) ||
        (contents->mask.layout && !cluster_read(contents->mask, block, mask, false, error)))
      return false;
    if (!dataset) continue;
    for (int64_t n = 0, count = box_cells(block); n < count; n++)
      if ((contents->mask.layout && mask[n] > 0) || values[n] == contents->no_data) values[n] = NO_DATA;
    int columns = block.to[0] - block.from[0];
    for (int j = block.from[1]; j < block.to[1]; j++)
      if (gdal->GDALRasterIO(gdal->GDALGetRasterBand(dataset, 1), GF_Write, block.from[0], layout->cells[1] - 1 - j,
                             columns, 1, values + (int64_t)(j - block.from[1]) * columns, columns, 1, GDT_Float64, 0,
                             0) != CE_None)
        break;
  }
  return true;
}

static bool cannot_write(const Gdal *gdal, const char *path, Error *error) {
  return FAIL(error, "cannot write %s: %s", path, gdal->CPLGetLastErrorMsg());
}

static bool publish(const Gdal *gdal, const char *path, Error *error) {
  vsi_l_offset size = 0;
  const GByte *bytes = gdal->VSIGetMemFileBuffer(DRAFT, &size, FALSE);
  if (!bytes || gdal->CPLGetLastErrorType() >= CE_Failure) return cannot_write(gdal, path, error);
  return disk_write(path, bytes, (size_t)size, true, error);
}

bool geotiff_write(const Gdal *gdal, const char *path, const Geotiff *contents, Error *error) {
  double *values = malloc(2 * sizeof(double) * LAYOUT_BLOCK);
  GDALDatasetH dataset = world_rank() ? NULL : create(gdal, contents);
  gdal->CPLErrorReset();
  bool ok = world_agree((values && (dataset || world_rank())) || OUT_OF_MEMORY(error), error) &&
            write_blocks(gdal, dataset, contents, values, error);
  if (dataset) gdal->GDALClose(dataset);
  ok = ok && world_agree(world_rank() || publish(gdal, path, error), error);
  gdal->VSIUnlink(DRAFT);
  gdal->VSIUnlink(DRAFT ".aux.xml");
  free(values);
  return ok;
}
