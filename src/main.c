// The `neap` program: a Lua state that runs lua/neap/main.lua.
#include "src/base/interrupt.h"
#include "src/binding/binding.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int start(lua_State *lua) {
  char **arguments = lua_touserdata(lua, 1);
  push_main(lua);
  lua_newtable(lua);
  for (int i = 1; arguments[i]; i++) {
    lua_pushstring(lua, arguments[i]);
    lua_rawseti(lua, -2, i);
  }
  lua_call(lua, 1, 2);
  return 2;
}

int main(int argc, char **argv) {
  // Some clusters' disks have no locks, and HDF5 needs none: a file gets its name only once it is whole.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  Error error;
  if (!world_start(&error)) {
    world_finish((int)error.status, error.message);
    return (int)error.status;
  }
  lua_State *lua = argc > 0 ? luaL_newstate() : NULL;
  if (!lua) return ERROR_FAILED;
  interrupt_survive_writes();
  lua_pushcfunction(lua, start);
  lua_pushlightuserdata(lua, argv);
  int status = lua_pcall(lua, 1, 2, 0) == LUA_OK ? (int)lua_tointeger(lua, -2) : ERROR_FAILED;
  const char *message = lua_tostring(lua, -1);
  if (fflush(stdout) != 0 && errno != EPIPE && !status) {
    error_set(&error, ERROR_FAILED, "cannot write to standard output: %s", strerror(errno));
    status = ERROR_FAILED, message = error.message;
  }
  world_finish(status, message);
  lua_close(lua);
  // After a failed write, HDF5 crashes in its own exit handler.
  if (status) _exit(status);
  return 0;
}
