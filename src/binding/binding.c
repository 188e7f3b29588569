#include "src/binding/binding.h"

#include <lualib.h>
#include <string.h>

#define TEMPORARY_CLASS "neap.native.temporary"

int raise_error(lua_State *lua, const Error *error) {
  lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_getfield(lua, -1, "neap.errors");
  lua_getfield(lua, -1, error->status == ERROR_USAGE ? "refuse" : "fail");
  lua_pushliteral(lua, "%s");
  lua_pushstring(lua, error->message);
  lua_call(lua, 2, 0);
  return 0;
}

void raise_if(lua_State *lua, const char *problem) {
  if (!problem) return;
  Error error;
  error_set(&error, ERROR_USAGE, "%s", problem);
  raise_error(lua, &error);
}

void define_class(lua_State *lua, const char *name, const luaL_Reg *methods) {
  luaL_newmetatable(lua, name);
  luaL_setfuncs(lua, methods, 0);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -2, "__index");
  lua_pop(lua, 1);
}

void **push_box(lua_State *lua, const char *class_name) {
  void **box = lua_newuserdatauv(lua, sizeof *box, 1);
  *box = NULL;
  luaL_setmetatable(lua, class_name);
  return box;
}

void *push_scratch(lua_State *lua, size_t bytes) { return memset(lua_newuserdatauv(lua, bytes, 0), 0, bytes); }

static int free_temporary(lua_State *lua) {
  void **box = lua_touserdata(lua, 1);
  free(*box);
  *box = NULL;
  return 0;
}

void *push_temporary(lua_State *lua, size_t bytes) {
  void **box = push_box(lua, TEMPORARY_CLASS);
  lua_toclose(lua, -1);
  *box = calloc(1, bytes + 1);
  if (!*box) raise_error(lua, &(Error){ERROR_FAILED, "out of memory"});
  return *box;
}

void *check_box(lua_State *lua, int index, const char *class_name) {
  void **box = luaL_checkudata(lua, index, class_name);
  if (!*box) raise_error(lua, &(Error){ERROR_USAGE, "this belongs to a run that has been closed"});
  return *box;
}

void *check_handle(lua_State *lua, int index) {
  luaL_checktype(lua, index, LUA_TLIGHTUSERDATA);
  return lua_touserdata(lua, index);
}

GenType check_type(lua_State *lua, int index) {
  const char *names[GEN_TYPE_COUNT + 1] = {0};
  for (int type = 0; type < GEN_TYPE_COUNT; type++) names[type] = gen_types[type].name;
  return (GenType)luaL_checkoption(lua, index, NULL, names);
}

void read_triple(lua_State *lua, int index, int absent, int triple[3]) {
  for (int axis = 0; axis < 3; axis++) {
    lua_geti(lua, index, axis + 1);
    lua_Integer value = luaL_optinteger(lua, -1, absent);
    triple[axis] = value > INT_MAX ? INT_MAX : value < -INT_MAX ? -INT_MAX : (int)value;
    lua_pop(lua, 1);
  }
}

const char *string_field(lua_State *lua, int index, const char *key) {
  lua_getfield(lua, index, key);
  luaL_checktype(lua, -1, LUA_TSTRING);
  const char *value = lua_tostring(lua, -1);
  lua_pop(lua, 1);
  return value;
}

const char *optional_string(lua_State *lua, int index, const char *key) {
  lua_getfield(lua, index, key);
  const char *text = lua_tostring(lua, -1);
  lua_pop(lua, 1);
  return text;
}

double number_field(lua_State *lua, int index, const char *key) {
  lua_getfield(lua, index, key);
  double value = luaL_checknumber(lua, -1);
  lua_pop(lua, 1);
  return value;
}

void *handle_field(lua_State *lua, int index, const char *key) {
  lua_getfield(lua, index, key);
  void *value = check_handle(lua, -1);
  lua_pop(lua, 1);
  return value;
}

void triple_field(lua_State *lua, int index, const char *key, int absent, int triple[3]) {
  lua_getfield(lua, index, key);
  read_triple(lua, lua_gettop(lua), absent, triple);
  lua_pop(lua, 1);
}

void set_string(lua_State *lua, const char *key, const char *value) {
  lua_pushstring(lua, value);
  lua_setfield(lua, -2, key);
}

void set_number(lua_State *lua, const char *key, double value) {
  lua_pushnumber(lua, value);
  lua_setfield(lua, -2, key);
}

void set_integer(lua_State *lua, const char *key, lua_Integer value) {
  lua_pushinteger(lua, value);
  lua_setfield(lua, -2, key);
}

void set_boolean(lua_State *lua, const char *key, bool value) {
  lua_pushboolean(lua, value);
  lua_setfield(lua, -2, key);
}

void set_triple(lua_State *lua, const char *key, const int triple[3]) {
  lua_newtable(lua);
  for (int axis = 0; axis < 3; axis++) {
    lua_pushinteger(lua, triple[axis]);
    lua_rawseti(lua, -2, axis + 1);
  }
  lua_setfield(lua, -2, key);
}

int open_native(lua_State *lua) {
  define_class(lua, TEMPORARY_CLASS, (luaL_Reg[]){{"__close", free_temporary}, {"__gc", free_temporary}, {NULL, NULL}});
  lua_newtable(lua);
  set_string(lua, "version", NEAP_VERSION);
  lua_newtable(lua);
  for (const EmbeddedFile *file = neap_files; file->path; file++) {
    lua_pushlstring(lua, (const char *)file->text, file->size);
    lua_setfield(lua, -2, file->path);
  }
  lua_setfield(lua, -2, "files");
  add_backend_functions(lua);
  add_kernel_functions(lua);
  add_runtime_functions(lua);
  add_value_functions(lua);
  add_tracing_functions(lua);
  add_framing_functions(lua);
  add_system_functions(lua);
  add_json_functions(lua);
  add_canvas_functions(lua);
  add_window_functions(lua);
  add_raster_functions(lua);
  add_ascii_grid_functions(lua);
  add_crs_functions(lua);
  add_geometry_functions(lua);
  add_netcdf_functions(lua);
  add_interpolation_functions(lua);
  add_checkpoint_functions(lua);
  add_list_functions(lua);
  add_rank_functions(lua);
  add_adjoint_functions(lua);
  add_tracked_functions(lua);
  return 1;
}

void push_main(lua_State *lua) {
  luaL_openlibs(lua);
  luaL_requiref(lua, "neap.native", open_native, 0);
  lua_pop(lua, 1);
  const EmbeddedFile *file = neap_files;
  while (strcmp(file->path, "lua/neap/main.lua") != 0) file++;
  if (luaL_loadbuffer(lua, (const char *)file->text, file->size, "@lua/neap/main.lua") != LUA_OK) lua_error(lua);
}
