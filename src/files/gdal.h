// GDAL, which is loaded only when a raster is used: with its own libraries it takes longer than a small run.
#ifndef NEAP_FILES_GDAL_H
#define NEAP_FILES_GDAL_H

#include "src/base/error.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal.h>
#include <gdal_utils.h>
#include <ogr_srs_api.h>

#define EACH_GDAL_FUNCTION(DO) \
  DO(CPLErrorReset); \
  DO(CPLGetLastErrorMsg); \
  DO(CPLGetLastErrorType); \
  DO(CPLQuietErrorHandler); \
  DO(CPLSetConfigOption); \
  DO(CPLSetErrorHandler); \
  DO(GDALAddBand); \
  DO(GDALClose); \
  DO(GDALCreate); \
  DO(GDALGetDatasetDriver); \
  DO(GDALGetDriverByName); \
  DO(GDALGetDriverShortName); \
  DO(GDALGetGeoTransform); \
  DO(GDALGetMaskBand); \
  DO(GDALGetMaskFlags); \
  DO(GDALGetMetadataItem); \
  DO(GDALGetRasterBand); \
  DO(GDALGetRasterColorInterpretation); \
  DO(GDALGetRasterCount); \
  DO(GDALGetRasterOffset); \
  DO(GDALGetRasterScale); \
  DO(GDALGetRasterUnitType); \
  DO(GDALGetRasterXSize); \
  DO(GDALGetRasterYSize); \
  DO(GDALGetSpatialRef); \
  DO(GDALOpenEx); \
  DO(GDALRasterIO); \
  DO(GDALSetGeoTransform); \
  DO(GDALSetProjection); \
  DO(GDALSetRasterNoDataValue); \
  DO(GDALSetRasterUnitType); \
  DO(GDALWarp); \
  DO(GDALWarpAppOptionsFree); \
  DO(GDALWarpAppOptionsNew); \
  DO(OCTDestroyCoordinateTransformation); \
  DO(OCTNewCoordinateTransformation); \
  DO(OCTTransform); \
  DO(OSRCloneGeogCS); \
  DO(OSRExportToWkt); \
  DO(OSRExportToWktEx); \
  DO(OSRGetAngularUnits); \
  DO(OSRGetAttrValue); \
  DO(OSRGetAxis); \
  DO(OSRGetLinearUnits); \
  DO(OSRGetName); \
  DO(OSRGetSemiMajor); \
  DO(OSRGetSemiMinor); \
  DO(OSRGetTargetLinearUnits); \
  DO(OSRImportFromEPSG); \
  DO(OSRImportFromESRI); \
  DO(OSRImportFromWkt); \
  DO(OSRIsCompound); \
  DO(OSRIsGeographic); \
  DO(OSRIsProjected); \
  DO(OSRNewSpatialReference); \
  DO(OSRRelease); \
  DO(OSRSetAxisMappingStrategy); \
  DO(OSRSetPROJEnableNetwork); \
  DO(OSRStripVertical); \
  DO(CSLDestroy); \
  DO(CSLTokenizeString2); \
  DO(VSIFree); \
  DO(VSIGetMemFileBuffer); \
  DO(VSIUnlink)

typedef struct {
#define DECLARE_GDAL_FUNCTION(name) __typeof__ (&(name))(name)
  EACH_GDAL_FUNCTION(DECLARE_GDAL_FUNCTION);
} Gdal;

// It is quick after the first time. GDAL then knows only formats that keep their values in local files.
bool gdal_load(Gdal *gdal, Error *error);

#endif
