// Shapes from files, as meshes. What samples one takes the runtime, a field's components, the mesh and a placement.
#include "src/binding/binding.h"
#include "src/geometry/sampling.h"

static Placement check_placement(lua_State *lua, const Mesh *mesh, int dim) {
  Placement placement = {.scale = number_field(lua, 4, "scale"), .margin = number_field(lua, 4, "margin")};
  triple_field(lua, 4, "from", 0, placement.box.from);
  triple_field(lua, 4, "to", 1, placement.box.to);
  list_field(lua, 4, "spacing", placement.spacing, 3);
  list_field(lua, 4, "offset", placement.offset, 3);
  lua_getfield(lua, 4, "turn");
  for (int row = 0; row < 3; row++) {
    lua_geti(lua, -1, row + 1);
    read_list(lua, -1, placement.turn[row], 3);
    lua_pop(lua, 1);
  }
  if (dim == 2) placement_slice(&placement, mesh);
  return placement;
}

static Slab open_component(lua_State *lua, int n) {
  lua_geti(lua, 2, n);
  return open_slab(lua, check_handle(lua, -1), true);
}

static int free_mesh(lua_State *lua) {
  mesh_free(luaL_checkudata(lua, 1, MESH_CLASS));
  return 0;
}

// native.read_mesh(path, area) gives the mesh and its lowest and highest corner. Only a picture has an area.
static int read_mesh(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  double area[4];
  bool is_picture = lua_istable(lua, 2);
  if (is_picture) read_list(lua, 2, area, 4);
  Mesh *mesh = push_scratch(lua, sizeof *mesh);
  luaL_setmetatable(lua, MESH_CLASS);
  Error error;
  if (!(is_picture ? mask_read(path, area, mesh, &error) : stl_read(path, mesh, &error)))
    return raise_error(lua, &error);
  push_list(lua, mesh->low, 3);
  push_list(lua, mesh->high, 3);
  return 3;
}

static int write_distances(lua_State *lua) {
  const Mesh *mesh = luaL_checkudata(lua, 3, MESH_CLASS);
  Slab slab = open_component(lua, 1);
  Placement placement = check_placement(lua, mesh, slab.layout->dim);
  Error error;
  return mesh_distances(mesh, &placement, slab, &error) ? 0 : raise_error(lua, &error);
}

// The placement also has the link's `step`, and the `span` of it that is wanted.
static int write_spans(lua_State *lua) {
  const Mesh *mesh = luaL_checkudata(lua, 3, MESH_CLASS);
  Slab slabs[4];
  for (int n = 0; n < 4; n++) slabs[n] = open_component(lua, n + 1);
  Placement placement = check_placement(lua, mesh, slabs[0].layout->dim);
  int step[3];
  double span[2];
  triple_field(lua, 4, "step", 0, step);
  list_field(lua, 4, "span", span, 2);
  Error error;
  return mesh_spans(mesh, &placement, step, (Span){span[0], span[1]}, slabs, &error) ? 0 : raise_error(lua, &error);
}

const luaL_Reg mesh_methods[] = {{"__gc", free_mesh}, {NULL, NULL}};
const luaL_Reg geometry_functions[] = {
    {"read_mesh", read_mesh}, {"mesh_distances", write_distances}, {"mesh_spans", write_spans}, {NULL, NULL}};
