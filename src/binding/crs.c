// Coordinate systems, from Lua. Each is given as an EPSG code, or as the text of a .prj file, which may be any WKT.
#include "src/binding/raster.h"

// NULL if it is not understood. None of these readers opens a file or an address that the text names.
static OGRSpatialReferenceH new_crs(lua_State *lua, const Gdal *gdal, int index) {
  OGRSpatialReferenceH crs = gdal->OSRNewSpatialReference(NULL);
  OGRErr problem;
  if (lua_type(lua, index) == LUA_TNUMBER) problem = gdal->OSRImportFromEPSG(crs, (int)lua_tointeger(lua, index));
  else {
    char *text = (char *)lua_tostring(lua, index), **lines = gdal->CSLTokenizeString2(text, "\r\n", 0);
    problem = gdal->OSRImportFromWkt(crs, &text) && gdal->OSRImportFromESRI(crs, lines);
    gdal->CSLDestroy(lines);
  }
  gdal->OSRSetAxisMappingStrategy(crs, OAMS_TRADITIONAL_GIS_ORDER);
  if (!problem) return crs;
  gdal->OSRRelease(crs);
  return NULL;
}

static void set_wkt(lua_State *lua, const Gdal *gdal, const char *key, OGRSpatialReferenceH crs) {
  char *text = NULL;
  if (crs && !gdal->OSRExportToWkt(crs, &text)) set_string(lua, key, text);
  gdal->VSIFree(text);
}

// native.describe_crs(crs) gives nothing if it is not understood.
static int describe_crs(lua_State *lua) {
  Gdal gdal = check_gdal(lua);
  OGRSpatialReferenceH crs = new_crs(lua, &gdal, 1);
  if (!crs) return 0;
  lua_newtable(lua);
  if (gdal.OSRIsCompound(crs)) {
    OGRAxisOrientation direction = OAO_Up;
    gdal.OSRGetAxis(crs, "VERT_CS", 0, &direction);
    set_boolean(lua, "has_depths", direction == OAO_Down);
    set_number(lua, "height_unit", gdal.OSRGetTargetLinearUnits(crs, "VERT_CS", NULL));
    gdal.OSRStripVertical(crs);
  }
  set_wkt(lua, &gdal, "wkt", crs);
  set_string(lua, "name", gdal.OSRGetName(crs));
  bool is_geographic = gdal.OSRIsGeographic(crs);
  set_boolean(lua, "is_geographic", is_geographic);
  set_number(lua, "unit", (is_geographic ? gdal.OSRGetAngularUnits : gdal.OSRGetLinearUnits)(crs, NULL));
  OGRSpatialReferenceH globe = is_geographic || gdal.OSRIsProjected(crs) ? gdal.OSRCloneGeogCS(crs) : NULL;
  if (globe) {
    set_string(lua, "projection", gdal.OSRGetAttrValue(crs, "PROJECTION", 0));
    lua_newtable(lua);
    set_wkt(lua, &gdal, "wkt", globe);
    set_number(lua, "unit", gdal.OSRGetAngularUnits(globe, NULL));
    set_number(lua, "semi_major", gdal.OSRGetSemiMajor(globe, NULL));
    set_number(lua, "semi_minor", gdal.OSRGetSemiMinor(globe, NULL));
    lua_setfield(lua, -2, "globe");
    gdal.OSRRelease(globe);
  }
  gdal.OSRRelease(crs);
  return 1;
}

// native.transform_points(from, to, list) changes a list of x, y, x, y... and tells whether all could be changed.
static int transform_points(lua_State *lua) {
  Gdal gdal = check_gdal(lua);
  OGRSpatialReferenceH from = new_crs(lua, &gdal, 1), to = new_crs(lua, &gdal, 2);
  OGRCoordinateTransformationH transform = from && to ? gdal.OCTNewCoordinateTransformation(from, to) : NULL;
  bool ok = transform;
  for (lua_Integer n = 1; ok && n < (lua_Integer)lua_rawlen(lua, 3); n += 2) {
    lua_rawgeti(lua, 3, n);
    lua_rawgeti(lua, 3, n + 1);
    double x = lua_tonumber(lua, -2), y = lua_tonumber(lua, -1);
    lua_pop(lua, 2);
    ok = gdal.OCTTransform(transform, 1, &x, &y, NULL);
    lua_pushnumber(lua, x);
    lua_rawseti(lua, 3, n);
    lua_pushnumber(lua, y);
    lua_rawseti(lua, 3, n + 1);
  }
  if (transform) gdal.OCTDestroyCoordinateTransformation(transform);
  if (from) gdal.OSRRelease(from);
  if (to) gdal.OSRRelease(to);
  lua_pushboolean(lua, ok);
  return 1;
}

const luaL_Reg crs_functions[] = {{"describe_crs", describe_crs}, {"transform_points", transform_points}, {NULL, NULL}};
