// Rasters, from Lua. A frame is { cells, transform, crs }, and a source is { path, band, variable, values,
// no_data } with a frame's keys too.
#include "src/files/raster.h"
#include "src/binding/raster.h"

#include <math.h>
#include <string.h>

Gdal check_gdal(lua_State *lua) {
  Gdal gdal;
  Error error;
  if (!gdal_load(&gdal, &error)) raise_error(lua, &error);
  return gdal;
}

static RasterFrame read_frame(lua_State *lua, int index) {
  RasterFrame frame = {.crs = optional_string(lua, index, "crs")};
  int cells[3];
  triple_field(lua, index, "cells", 1, cells);
  memcpy(frame.cells, cells, sizeof frame.cells);
  list_field(lua, index, "transform", frame.transform, 6);
  return frame;
}

static RasterSource read_source(lua_State *lua, int index) {
  RasterSource source = {.path = string_field(lua, index, "path"),
                         .band = (int)number_field(lua, index, "band"),
                         .variable = optional_string(lua, index, "variable")};
  lua_getfield(lua, index, "values");
  lua_getfield(lua, index, "no_data");
  source.values = lua_touserdata(lua, -2);
  source.no_data = luaL_optnumber(lua, -1, RASTER_GAP);
  lua_pop(lua, 2);
  return source;
}

static void set_list(lua_State *lua, const char *key, const double *values, int count) {
  push_list(lua, values, count);
  lua_setfield(lua, -2, key);
}

static void describe_band(lua_State *lua, const Gdal *gdal, GDALRasterBandH band) {
  const char *unit = gdal->GDALGetRasterUnitType(band);
  set_string(lua, "unit", *unit ? unit : gdal->GDALGetMetadataItem(band, "units", NULL));
  set_string(lua, "positive", gdal->GDALGetMetadataItem(band, "positive", NULL));
  set_boolean(lua, "has_mask", gdal->GDALGetMaskFlags(band) != GMF_ALL_VALID);
}

// native.describe_raster(source) gives its frame, `format` and `bands`, and the band's `unit`, `positive` and
// `has_mask`.
static int describe_raster(lua_State *lua) {
  Gdal gdal = check_gdal(lua);
  RasterSource source = read_source(lua, 1);
  Error error;
  GDALDatasetH dataset = raster_open(&gdal, &source, &error);
  if (!dataset) return raise_error(lua, &error);
  lua_newtable(lua);
  double transform[6], cells[] = {gdal.GDALGetRasterXSize(dataset), gdal.GDALGetRasterYSize(dataset)};
  set_list(lua, "cells", cells, 2);
  set_string(lua, "format", gdal.GDALGetDriverShortName(gdal.GDALGetDatasetDriver(dataset)));
  if (gdal.GDALGetGeoTransform(dataset, transform) == CE_None) set_list(lua, "transform", transform, 6);
  OGRSpatialReferenceH crs = gdal.GDALGetSpatialRef(dataset);
  char *text = NULL;
  if (crs && !gdal.OSRExportToWktEx(crs, &text, (const char *[]){"FORMAT=WKT2", NULL})) set_string(lua, "crs", text);
  gdal.VSIFree(text);
  int bands = gdal.GDALGetRasterCount(dataset);
  bands -= bands > 1 && gdal.GDALGetRasterColorInterpretation(gdal.GDALGetRasterBand(dataset, bands)) == GCI_AlphaBand;
  set_integer(lua, "bands", bands);
  if (source.band <= bands) describe_band(lua, &gdal, gdal.GDALGetRasterBand(dataset, source.band));
  gdal.GDALClose(dataset);
  return 1;
}

// native.read_raster(runtime, component, source, onto, method), where the last two may be left out.
static int read_raster(lua_State *lua) {
  Gdal gdal = check_gdal(lua);
  RasterSource source = read_source(lua, 3);
  source.frame = read_frame(lua, 3);
  const char *method = luaL_optstring(lua, 5, NULL);
  RasterFrame onto = method ? read_frame(lua, 4) : source.frame;
  Slab slab = open_slab(lua, check_handle(lua, 2), true);
  Error error;
  bool ok = raster_read(&gdal, &source, method ? &onto : NULL, method, slab, &error);
  return world_agree(ok, &error) ? 0 : raise_error(lua, &error);
}

// native.write_geotiff(runtime, component, path, frame, unit, no_data, mask), where the last three may be nil.
static int write_geotiff(lua_State *lua) {
  Gdal gdal = check_gdal(lua);
  Slab mask = lua_isnoneornil(lua, 7) ? (Slab){0} : open_slab(lua, check_handle(lua, 7), false);
  Geotiff contents = {.frame = read_frame(lua, 4),
                      .slab = open_slab(lua, check_handle(lua, 2), false),
                      .mask = mask,
                      .no_data = luaL_optnumber(lua, 6, (double)NAN),
                      .unit = luaL_optstring(lua, 5, NULL)};
  Error error;
  return geotiff_write(&gdal, luaL_checkstring(lua, 3), &contents, &error) ? 0 : raise_error(lua, &error);
}

const luaL_Reg raster_functions[] = {
    {"describe_raster", describe_raster}, {"read_raster", read_raster}, {"write_geotiff", write_geotiff}, {NULL, NULL}};
