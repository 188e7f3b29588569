// The shape and the heights of an ESRI ASCII grid.
#include "src/binding/binding.h"
#include "src/files/ascii_grid.h"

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
  return ascii_grid_read(path, open_slab(lua, check_handle(lua, 2), true), missing, &error) ? 0
                                                                                            : raise_error(lua, &error);
}

void add_terrain_functions(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"ascii_grid_shape", ascii_grid_shape}, {"read_ascii_grid", read_ascii_grid}, {NULL, NULL}};
  luaL_setfuncs(lua, functions, 0);
}
