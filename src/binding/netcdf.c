// NetCDF files, from Lua.
#include "src/files/netcdf.h"
#include "src/binding/binding.h"

#include <netcdf.h>

enum { LONGEST_RECORD = 1 << 30 };

// native.write_netcdf(runtime, path, contents), where contents is
// { source, model, time, step, is_frame, crs, record; variable... }, and a variable is
// { name, component, mean_along, units, unit, mask; { name, first, spacing, length, units, counts_members }... }
static int write_netcdf(lua_State *lua) {
  FileContents contents = {.source = string_field(lua, 3, "source"),
                           .model = string_field(lua, 3, "model"),
                           .crs = optional_string(lua, 3, "crs"),
                           .time = number_field(lua, 3, "time"),
                           .step = (long long)number_field(lua, 3, "step"),
                           .variable_count = (int)luaL_len(lua, 3)};
  contents.is_frame = boolean_field(lua, 3, "is_frame");
  contents.variables = push_scratch(lua, (size_t)contents.variable_count * sizeof(FileVariable));
  for (int n = 0; n < contents.variable_count; n++) {
    FileVariable *variable = &contents.variables[n];
    lua_geti(lua, 3, n + 1);
    variable->name = string_field(lua, -1, "name");
    variable->mean_along = (int)number_field(lua, -1, "mean_along");
    variable->slab = open_slab(lua, handle_field(lua, -1, "component"), false);
    variable->units = optional_string(lua, -1, "units");
    lua_getfield(lua, -1, "unit");
    variable->unit = luaL_optnumber(lua, -1, 0);
    if (lua_getfield(lua, 5, "mask") != LUA_TNIL) variable->mask = open_slab(lua, check_handle(lua, -1), false);
    for (int axis = 0; axis < 3 && lua_geti(lua, 5, axis + 1) != LUA_TNIL; axis++) {
      variable->axes[axis] = (FileAxis){.name = string_field(lua, -1, "name"),
                                        .first = number_field(lua, -1, "first"),
                                        .spacing = number_field(lua, -1, "spacing"),
                                        .length = (int)number_field(lua, -1, "length"),
                                        .units = optional_string(lua, -1, "units")};
      variable->axes[axis].counts_members = lua_getfield(lua, -1, "counts_members") != LUA_TNIL;
    }
    lua_settop(lua, 4);
  }
  if (lua_getfield(lua, 3, "record") == LUA_TTABLE) {
    contents.format = (int)number_field(lua, -1, "format");
    lua_getfield(lua, -1, "bytes");
    contents.record = luaL_checklstring(lua, -1, &contents.record_size);
  }
  Error error;
  return netcdf_write(luaL_checkstring(lua, 2), &contents, &error) ? 0 : raise_error(lua, &error);
}

// native.read_netcdf(runtime, component, path, variable)
static int read_netcdf(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 3), *name = luaL_checkstring(lua, 4);
  Error error;
  Slab slab = open_slab(lua, check_handle(lua, 2), true);
  return world_agree(netcdf_read(path, name, slab, &error), &error) ? 0 : raise_error(lua, &error);
}

// native.netcdf_variables(path) gives the number of dimensions of each variable, by name.
static int netcdf_variables(lua_State *lua) {
  int file, count = 0, rank;
  Error error;
  if (!netcdf_open(luaL_checkstring(lua, 1), &file, &error)) return raise_error(lua, &error);
  nc_inq_nvars(file, &count);
  lua_newtable(lua);
  char name[NC_MAX_NAME + 1];
  for (int i = 0; i < count; i++)
    if (nc_inq_var(file, i, name, NULL, &rank, NULL, NULL) == NC_NOERR) set_integer(lua, name, rank);
  nc_close(file);
  return 1;
}

// native.netcdf_attributes(path, variable) gives those that are text, by name; none if there is no such variable.
static int netcdf_attributes(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1), *wanted = luaL_checkstring(lua, 2);
  int file, variable = 0, count = 0;
  Error error;
  if (!netcdf_open(path, &file, &error)) return raise_error(lua, &error);
  if (!nc_inq_varid(file, wanted, &variable)) nc_inq_varnatts(file, variable, &count);
  lua_newtable(lua);
  for (int n = 0; n < count; n++) {
    char name[NC_MAX_NAME + 1] = "";
    nc_inq_attname(file, variable, n, name);
    char *text = netcdf_text(file, variable, name);
    set_string(lua, name, text);
    free(text);
  }
  nc_close(file);
  return 1;
}

// native.netcdf_time(path) gives a frame's time, or nothing if the file is no frame.
static int netcdf_time(lua_State *lua) {
  int file, variable;
  double time;
  Error error;
  if (!netcdf_open(luaL_checkstring(lua, 1), &file, &error)) return 0;
  bool found = !nc_inq_varid(file, "time", &variable) &&
               !nc_get_var1_double(file, variable, (size_t[NC_MAX_VAR_DIMS]){0}, &time);
  nc_close(file);
  if (found) lua_pushnumber(lua, time);
  return found;
}

// native.netcdf_record(path) gives a checkpoint's format and, unless that is damaged, its record.
static int netcdf_record(lua_State *lua) {
  int file, format, variable, dimension, rank = 0;
  size_t size = 0;
  Error error;
  if (!world_agree(netcdf_open(luaL_checkstring(lua, 1), &file, &error), &error)) return raise_error(lua, &error);
  int count = !nc_inq_attlen(file, NC_GLOBAL, FORMAT_ATTRIBUTE, &size) && size == 1 &&
              !nc_get_att_int(file, NC_GLOBAL, FORMAT_ATTRIBUTE, &format);
  if (count) lua_pushinteger(lua, format);
  if (count && !nc_inq_varid(file, RECORD_VARIABLE, &variable) && !nc_inq_varndims(file, variable, &rank) &&
      rank == 1 && !nc_inq_vardimid(file, variable, &dimension) && !nc_inq_dimlen(file, dimension, &size) &&
      size <= LONGEST_RECORD) {
    luaL_Buffer buffer;
    count += !nc_get_var_ubyte(file, variable, (unsigned char *)luaL_buffinitsize(lua, &buffer, size));
    luaL_pushresultsize(&buffer, size);
    lua_settop(lua, 1 + count);
  }
  nc_close(file);
  return count;
}

const luaL_Reg netcdf_functions[] = {{"write_netcdf", write_netcdf},
                                     {"read_netcdf", read_netcdf},
                                     {"netcdf_variables", netcdf_variables},
                                     {"netcdf_attributes", netcdf_attributes},
                                     {"netcdf_record", netcdf_record},
                                     {"netcdf_time", netcdf_time},
                                     {NULL, NULL}};
