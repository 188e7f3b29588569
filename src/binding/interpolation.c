// Start files that lie on another grid, from Lua.
#include "src/binding/binding.h"
#include "src/files/interpolate.h"
#include "src/files/netcdf_source.h"

static void push_axis(lua_State *lua, const Source *source, int axis) {
  const SourceDimension *dimension = source_dimension(source, axis);
  double *values = push_scratch(lua, dimension->length * sizeof *values);
  bool has_values = source_coordinates(source, axis, values);
  push_list(lua, values, has_values ? (int64_t)dimension->length : 0);
  lua_remove(lua, -2);
  set_string(lua, "name", dimension->name);
  set_integer(lua, "length", (lua_Integer)dimension->length);
  nc_type type;
  set_boolean(lua, "is_f32",
              has_values && !nc_inq_vartype(source->file, dimension->coordinate, &type) && type == NC_FLOAT);
  set_boolean(lua, "has_units", has_values && !nc_inq_attid(source->file, dimension->coordinate, "units", NULL));
}

// native.netcdf_axes(path, variable, cells) gives { name, length, is_f32, has_units; coordinate... } for x, y and z.
static int netcdf_axes(lua_State *lua) {
  Layout grid = {.axes = (int)luaL_len(lua, 3)};
  read_triple(lua, 3, 1, grid.cells);
  Source source;
  Error error;
  if (!source_open(&source, luaL_checkstring(lua, 1), luaL_checkstring(lua, 2), &grid, &error))
    return raise_error(lua, &error);
  lua_newtable(lua);
  for (int axis = 0; axis < grid.axes; axis++) {
    push_axis(lua, &source, axis);
    lua_rawseti(lua, -2, axis + 1);
  }
  nc_close(source.file);
  return 1;
}

// Leaves the places on the stack.
static void read_axis(lua_State *lua, int index, int axis, Interpolation *plan) {
  lua_geti(lua, index, axis + 1);
  int count = plan->counts[axis] = (int)luaL_len(lua, -1);
  plan->wraps[axis] = boolean_field(lua, -1, "wraps");
  double *places = push_scratch(lua, (size_t)count * sizeof *places);
  read_list(lua, -2, places, count);
  plan->places[axis] = places;
}

// Every rank gets the whole mask, and leaves it on the stack.
static const uint8_t *read_solid(lua_State *lua, Component *mask) {
  Slab slab = open_slab(lua, mask, false);
  Box range = layout_interior(slab.layout);
  uint8_t *solid = push_temporary(lua, (size_t)box_cells(range)), *next = solid;
  double *values = push_block(lua, range);
  Error error;
  for (Box block = {0}; layout_next_block(slab.layout, range, &block);) {
    if (!cluster_read(slab, block, values, true, &error)) raise_error(lua, &error);
    for (int64_t n = 0, cells = box_cells(block); n < cells; n++) *next++ = values[n] > 0;
  }
  return solid;
}

// native.interpolate_netcdf(runtime, component, plan) gives the number of cells that no point reached. The plan is
// { path, variable, plus, where, extrapolate, mask, solid, face_axis, file_face_axis; { wraps; place... }... }.
// The two axes count from 1, and are 0 for values at the centres.
static int interpolate_netcdf(lua_State *lua) {
  static const double plane = 0;
  Interpolation plan = {.path = string_field(lua, 3, "path"),
                        .name = string_field(lua, 3, "variable"),
                        .plus = optional_string(lua, 3, "plus"),
                        .where = optional_string(lua, 3, "where"),
                        .mask = optional_string(lua, 3, "mask"),
                        .places = {[1] = &plane, &plane},
                        .counts = {[1] = 1, 1},
                        .face_axis = (int)number_field(lua, 3, "face_axis") - 1,
                        .file_face_axis = (int)number_field(lua, 3, "file_face_axis") - 1};
  plan.extrapolates = lua_getfield(lua, 3, "extrapolate") == LUA_TNIL || lua_toboolean(lua, -1);
  luaL_checkstack(lua, 16, NULL);
  for (int axis = 0; axis < 3 && axis < luaL_len(lua, 3); axis++) read_axis(lua, 3, axis, &plan);
  if (lua_getfield(lua, 3, "solid") != LUA_TNIL) plan.solid = read_solid(lua, check_handle(lua, -1));
  double unreached = 0;
  Error error;
  if (!world_agree(netcdf_interpolate(&plan, open_slab(lua, check_handle(lua, 2), true), &unreached, &error), &error))
    return raise_error(lua, &error);
  world_sum(&unreached, 1);
  lua_pushinteger(lua, (lua_Integer)unreached);
  return 1;
}

const luaL_Reg interpolation_functions[] = {
    {"netcdf_axes", netcdf_axes}, {"interpolate_netcdf", interpolate_netcdf}, {NULL, NULL}};
