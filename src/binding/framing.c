// Wraps a public function in a C function. A tail call to that keeps the caller's frame, and so its line. It also
// counts the arguments, which Lua would drop without a word.
#include "src/binding/bytecode.h"

enum { FUNCTION = 1, REFUSE_CALL, MOST_ARGUMENTS, IS_METHOD, IS_UNWATCHED, UPVALUES = IS_UNWATCHED, ON_NUMBERS };

// The library hands a callback all that it might want, as when neap.norm is the function of neap.spectral.
static bool caller_is_library(lua_State *lua) {
  lua_Debug caller;
  return lua_getstack(lua, 1, &caller) && frame_is_in(&caller, "@lua/neap/");
}

static bool arguments_fit(lua_State *lua) {
  lua_Integer most = lua_tointeger(lua, lua_upvalueindex(MOST_ARGUMENTS));
  for (int n = lua_gettop(lua); n > most; n--)
    if (!lua_isnil(lua, n)) return false;
  if (!lua_toboolean(lua, lua_upvalueindex(IS_METHOD))) return true;
  if (!lua_istable(lua, 1) || !lua_getmetatable(lua, 1)) return false;
  lua_pop(lua, 1);
  return true;
}

static bool are_numbers(lua_State *lua) {
  for (int n = lua_gettop(lua); n > 0; n--)
    if (lua_type(lua, n) != LUA_TNUMBER) return false;
  return true;
}

static int call_framed(lua_State *lua) {
  lua_CFunction on_numbers = lua_tocfunction(lua, lua_upvalueindex(ON_NUMBERS));
  if (on_numbers && are_numbers(lua)) return on_numbers(lua);
  lua_pushvalue(lua, lua_upvalueindex(arguments_fit(lua) || caller_is_library(lua) ? FUNCTION : REFUSE_CALL));
  lua_insert(lua, 1);
  int kept = lua_toboolean(lua, lua_upvalueindex(IS_UNWATCHED)) ? pause_trace(lua) : 0;
  lua_call(lua, lua_gettop(lua) - kept - 1, LUA_MULTRET);
  return lua_gettop(lua) - kept;
}

bool is_framed(lua_State *lua, int index) { return lua_tocfunction(lua, index) == call_framed; }

// native.framed(function, refuse, most, is_method) calls `refuse` instead when the arguments do not fit.
static int framed(lua_State *lua) {
  lua_Integer most = luaL_optinteger(lua, MOST_ARGUMENTS, LUA_MAXINTEGER);
  lua_settop(lua, UPVALUES);
  lua_pushinteger(lua, most);
  lua_replace(lua, MOST_ARGUMENTS);
  lua_pushcclosure(lua, call_framed, UPVALUES);
  return 1;
}

// native.unwatched(function) is for a function of the language that calls none of its user's, and tests no symbol.
// It runs without the tracing hook, which makes Lua ten times slower.
static int unwatched(lua_State *lua) {
  lua_settop(lua, IS_UNWATCHED - 1);
  lua_pushboolean(lua, true);
  return framed(lua);
}

// native.numeric(function, on_numbers) leaves plain numbers to a function of Lua's own `math`, which is far quicker.
static int numeric(lua_State *lua) {
  lua_settop(lua, ON_NUMBERS);
  lua_copy(lua, 2, ON_NUMBERS);
  lua_pushinteger(lua, LUA_MAXINTEGER);
  lua_replace(lua, MOST_ARGUMENTS);
  lua_pushcclosure(lua, call_framed, ON_NUMBERS);
  return 1;
}

static int unframed(lua_State *lua) {
  if (!is_framed(lua, 1)) return 0;
  lua_getupvalue(lua, 1, FUNCTION);
  return 1;
}

const luaL_Reg framing_functions[] = {
    {"framed", framed}, {"unwatched", unwatched}, {"numeric", numeric}, {"unframed", unframed}, {NULL, NULL}};
