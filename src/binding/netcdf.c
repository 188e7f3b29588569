// NetCDF files, from Lua.
#include "src/files/netcdf.h"
#include "src/binding/binding.h"

#include <math.h>
#include <netcdf.h>

enum { LONGEST_COORDINATE = 1 << 22, LONGEST_RECORD = 1 << 30 };

// native.write_netcdf(runtime, path, contents), where contents is
// { source, model, time, step, is_frame, record; { name, component, mean_along; { name, first, spacing, length }...
// }... }
static int write_netcdf(lua_State *lua) {
  FileContents contents = {.source = string_field(lua, 3, "source"),
                           .model = string_field(lua, 3, "model"),
                           .time = number_field(lua, 3, "time"),
                           .step = (long long)number_field(lua, 3, "step"),
                           .variable_count = (int)luaL_len(lua, 3)};
  contents.is_frame = lua_getfield(lua, 3, "is_frame") != LUA_TNIL;
  lua_pop(lua, 1);
  contents.variables = push_scratch(lua, (size_t)contents.variable_count * sizeof(FileVariable));
  for (int n = 0; n < contents.variable_count; n++) {
    FileVariable *variable = &contents.variables[n];
    lua_geti(lua, 3, n + 1);
    variable->name = string_field(lua, -1, "name");
    variable->mean_along = (int)number_field(lua, -1, "mean_along");
    variable->slab = open_slab(lua, handle_field(lua, -1, "component"), false);
    for (int axis = 0; axis < 3 && lua_geti(lua, 5, axis + 1) != LUA_TNIL; axis++)
      variable->axes[axis] = (FileAxis){string_field(lua, -1, "name"), number_field(lua, -1, "first"),
                                        number_field(lua, -1, "spacing"), (int)number_field(lua, -1, "length")};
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

// native.read_netcdf(runtime, component, path, variable, gap)
static int read_netcdf(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 3), *name = luaL_checkstring(lua, 4);
  Error error;
  Slab slab = open_slab(lua, check_handle(lua, 2), true);
  return world_agree(netcdf_read(path, name, slab, luaL_optnumber(lua, 5, (double)NAN), &error), &error)
             ? 0
             : raise_error(lua, &error);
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
  if (!nc_inq_attlen(file, variable, "units", &characters) && characters < sizeof units)
    nc_get_att_text(file, variable, "units", units);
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

void add_netcdf_functions(lua_State *lua) {
  static const luaL_Reg functions[] = {{"write_netcdf", write_netcdf},
                                       {"read_netcdf", read_netcdf},
                                       {"netcdf_variables", netcdf_variables},
                                       {"netcdf_dimensions", netcdf_dimensions},
                                       {"netcdf_record", netcdf_record},
                                       {"netcdf_time", netcdf_time},
                                       {NULL, NULL}};
  luaL_setfuncs(lua, functions, 0);
}
