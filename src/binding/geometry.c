// Shapes from files. Each function takes the runtime, a component to fill, a path and a placement.
#include "src/binding/binding.h"
#include "src/geometry/mesh.h"

static void read_numbers(lua_State *lua, int index, double *numbers, int count) {
  for (int n = 0; n < count; n++) {
    lua_geti(lua, index, n + 1);
    numbers[n] = luaL_checknumber(lua, -1);
    lua_pop(lua, 1);
  }
}

static void numbers_field(lua_State *lua, const char *key, double *numbers, int count) {
  lua_getfield(lua, 4, key);
  read_numbers(lua, lua_gettop(lua), numbers, count);
  lua_pop(lua, 1);
}

static Placement check_placement(lua_State *lua) {
  Placement placement = {.scale = number_field(lua, 4, "scale")};
  numbers_field(lua, "first", placement.first, 3);
  numbers_field(lua, "spacing", placement.spacing, 3);
  numbers_field(lua, "offset", placement.offset, 3);
  lua_getfield(lua, 4, "turn");
  for (int row = 0; row < 3; row++) {
    lua_geti(lua, -1, row + 1);
    read_numbers(lua, lua_gettop(lua), placement.turn[row], 3);
    lua_pop(lua, 1);
  }
  return placement;
}

static int read_stl(lua_State *lua) {
  Placement placement = check_placement(lua);
  const char *path = luaL_checkstring(lua, 3);
  Slab slab = open_slab(lua, check_handle(lua, 2), true);
  Mesh mesh;
  Error error;
  bool ok = stl_read(path, &mesh, &error) && mesh_distances(&mesh, &placement, slab, &error);
  free(mesh.triangles.items);
  return ok ? 0 : raise_error(lua, &error);
}

// The fifth argument is the picture's area.
static int read_mask(lua_State *lua) {
  double area[4];
  read_numbers(lua, 5, area, 4);
  Placement placement = check_placement(lua);
  Error error;
  bool ok =
      mask_distances(luaL_checkstring(lua, 3), area, &placement, open_slab(lua, check_handle(lua, 2), true), &error);
  return ok ? 0 : raise_error(lua, &error);
}

void add_geometry_functions(lua_State *lua) {
  luaL_setfuncs(lua, (luaL_Reg[]){{"read_stl", read_stl}, {"read_mask", read_mask}, {NULL, NULL}}, 0);
}
