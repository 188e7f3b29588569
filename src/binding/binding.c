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

// The metatable for a kind of userdata is its own table of methods. A second call adds to them.
static void define_class(lua_State *lua, const char *name, const luaL_Reg *methods) {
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

void read_list(lua_State *lua, int index, double *numbers, int count) {
  for (int n = 0; n < count; n++, lua_pop(lua, 1)) {
    lua_geti(lua, index, n + 1);
    numbers[n] = luaL_checknumber(lua, -1);
  }
}

void push_list(lua_State *lua, const double *numbers, int64_t count) {
  lua_createtable(lua, (int)count, 0);
  for (int64_t n = 0; n < count; n++) {
    lua_pushnumber(lua, numbers[n]);
    lua_rawseti(lua, -2, n + 1);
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

bool boolean_field(lua_State *lua, int index, const char *key) {
  lua_getfield(lua, index, key);
  bool value = lua_toboolean(lua, -1);
  lua_pop(lua, 1);
  return value;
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

void list_field(lua_State *lua, int index, const char *key, double *numbers, int count) {
  lua_getfield(lua, index, key);
  read_list(lua, -1, numbers, count);
  lua_pop(lua, 1);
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
  define_class(lua, CANVAS_CLASS, canvas_methods);
  define_class(lua, KERNEL_CLASS, kernel_methods);
  define_class(lua, LOCK_CLASS, lock_methods);
  define_class(lua, MESH_CLASS, mesh_methods);
  define_class(lua, PAUSE_CLASS, pause_methods);
  define_class(lua, RUNTIME_CLASS, runtime_methods);
  define_class(lua, WINDOW_CLASS, window_methods);
  define_class(lua, KERNEL_CLASS, adjoint_kernel_methods);
  define_class(lua, RUNTIME_CLASS, adjoint_runtime_methods);
  lua_newtable(lua);
  set_string(lua, "version", NEAP_VERSION);
  lua_newtable(lua);
  for (const EmbeddedFile *file = neap_files; file->path; file++) {
    lua_pushlstring(lua, (const char *)file->text, file->size);
    lua_setfield(lua, -2, file->path);
  }
  lua_setfield(lua, -2, "files");
  set_integer(lua, "rank", world_rank());
  set_integer(lua, "ranks", world_size());
  static const luaL_Reg *const parts[] = {
      ascii_grid_functions, backend_functions,  canvas_functions,        checkpoint_functions, crs_functions,
      framing_functions,    geometry_functions, interpolation_functions, json_functions,       kernel_functions,
      list_functions,       netcdf_functions,   rank_functions,          raster_functions,     runtime_functions,
      system_functions,     tracing_functions,  tracked_functions,       value_functions,      window_functions};
  for (size_t n = 0; n < sizeof parts / sizeof *parts; n++) luaL_setfuncs(lua, parts[n], 0);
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
