// The shapes of terrain files, and the heights of an ESRI ASCII grid.
#include "src/binding/binding.h"
#include "src/files/ascii_grid.h"
#include "src/files/netcdf.h"

#include <netcdf.h>

enum { LONGEST_COORDINATE = 1 << 22 };

static void set_pair(lua_State *lua, const char *key, double first, double second) {
  lua_newtable(lua);
  lua_pushnumber(lua, first);
  lua_rawseti(lua, -2, 1);
  lua_pushnumber(lua, second);
  lua_rawseti(lua, -2, 2);
  lua_setfield(lua, -2, key);
}

static int ascii_grid_shape(lua_State *lua) {
  AsciiGrid grid;
  Error error;
  if (!ascii_grid_describe(luaL_checkstring(lua, 1), &grid, &error)) return raise_error(lua, &error);
  lua_newtable(lua);
  set_pair(lua, "cells", grid.cells[0], grid.cells[1]);
  set_pair(lua, "origin", grid.origin[0], grid.origin[1]);
  set_pair(lua, "spacing", grid.spacing[0], grid.spacing[1]);
  return 1;
}

// native.read_ascii_grid(runtime, component, path, missing)
static int read_ascii_grid(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 3);
  double missing = luaL_checknumber(lua, 4);
  Error error;
  return ascii_grid_read(path, open_slab(lua, check_handle(lua, 2), true), missing, &error) ? 0 : raise_error(lua, &error);
}

// Adds to the table on top of the stack what a dimension's coordinate variable holds, if it has one.
static void describe_coordinate(lua_State *lua, int file, const char *name, size_t length) {
  int variable, rank, dimension;
  size_t own_length = 0, characters;
  nc_type type;
  char units[64] = "";
  if (nc_inq_varid(file, name, &variable) || nc_inq_varndims(file, variable, &rank) || rank != 1 ||
      nc_inq_var(file, variable, NULL, &type, NULL, &dimension, NULL) || nc_inq_dimlen(file, dimension, &own_length) ||
      own_length != length || length > LONGEST_COORDINATE)
    return;
  if (!nc_inq_attlen(file, variable, "units", &characters) && characters < sizeof units) nc_get_att_text(file, variable, "units", units);
  set_string(lua, "units", units);
  set_boolean(lua, "is_f32", type == NC_FLOAT);
  double *values = lua_newuserdatauv(lua, length * sizeof *values, 0);
  if (!nc_get_var_double(file, variable, values)) {
    lua_newtable(lua);
    for (size_t n = 0; n < length; n++) {
      lua_pushnumber(lua, values[n]);
      lua_rawseti(lua, -2, (lua_Integer)n + 1);
    }
    lua_setfield(lua, -3, "values");
  }
  lua_pop(lua, 1);
}

// native.netcdf_dimensions(path, variable) gives { name, length, units, is_f32, values } for each, slowest first.
static int netcdf_dimensions(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1), *wanted = luaL_checkstring(lua, 2);
  int file, variable, rank = 0, ids[NC_MAX_VAR_DIMS];
  Error error;
  if (!netcdf_open(path, &file, &error)) return raise_error(lua, &error);
  bool found = !nc_inq_varid(file, wanted, &variable) && !nc_inq_var(file, variable, NULL, NULL, &rank, ids, NULL);
  lua_newtable(lua);
  for (int d = 0; found && d < rank; d++) {
    char name[NC_MAX_NAME + 1] = "";
    size_t length = 0;
    nc_inq_dim(file, ids[d], name, &length);
    lua_newtable(lua);
    set_string(lua, "name", name);
    set_integer(lua, "length", (lua_Integer)length);
    describe_coordinate(lua, file, name, length);
    lua_rawseti(lua, -2, d + 1);
  }
  nc_close(file);
  return found || REFUSE(&error, "%s has no variable '%s'", path, wanted) ? 1 : raise_error(lua, &error);
}

void add_terrain_functions(lua_State *lua) {
  static const luaL_Reg functions[] = {{"ascii_grid_shape", ascii_grid_shape}, {"read_ascii_grid", read_ascii_grid},
                                       {"netcdf_dimensions", netcdf_dimensions}, {NULL, NULL}};
  luaL_setfuncs(lua, functions, 0);
}
