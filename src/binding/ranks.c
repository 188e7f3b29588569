// The MPI ranks, from Lua.
#include "src/binding/binding.h"

#include <string.h>

// native.broadcast(text) gives every rank the first rank's text.
static int broadcast(lua_State *lua) {
  size_t size = 0;
  const char *text = luaL_optlstring(lua, 1, "", &size);
  world_broadcast(&size, sizeof size, 0);
  luaL_Buffer buffer;
  char *bytes = luaL_buffinitsize(lua, &buffer, size);
  if (!world_rank()) memcpy(bytes, text, size);
  world_broadcast(bytes, size, 0);
  luaL_pushresultsize(&buffer, size);
  return 1;
}

static int greatest(lua_State *lua) {
  double negated = -luaL_checknumber(lua, 1);
  world_least(&negated, 1);
  lua_pushnumber(lua, -negated);
  return 1;
}

const luaL_Reg rank_functions[] = {{"broadcast", broadcast}, {"greatest", greatest}, {NULL, NULL}};
