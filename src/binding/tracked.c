// Lets a tracked number, which is a table (lua/neap/language/tracked.lua), pass for a plain one. Lua has no metamethod
// for == against a number, nor for `type`, so a hook puts the value in its place for just that instruction or call.
#include "src/binding/bytecode.h"

#include <math.h>

// Their addresses are keys in the registry.
static const char CLASS, READERS, LENT, PRINTED;
static const double ROUNDED = 0.05; // Of a number, that printing it may change.

// What a comparison has had replaced.
typedef struct {
  lua_Hook hook;
  int register_number;
} Loan;

// Pushes the value, if what is at the index is tracked.
static bool push_value(lua_State *lua, int index) {
  if (!lua_istable(lua, index) || !lua_getmetatable(lua, index)) return false;
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &CLASS);
  bool is_tracked = lua_rawequal(lua, -1, -2);
  lua_pop(lua, 2);
  if (is_tracked) lua_getfield(lua, index, "value");
  return is_tracked;
}

static void set_hook(lua_State *lua, lua_Hook hook) { lua_sethook(lua, hook, LUA_MASKCOUNT | LUA_MASKCALL, 1); }

// Runs once, at the instruction after the comparison.
static void give_back(lua_State *lua, lua_Debug *frame) {
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &LENT);
  Loan loan = *(Loan *)lua_touserdata(lua, -1);
  lua_getiuservalue(lua, -1, 1);
  lua_setlocal(lua, frame, loan.register_number + 1);
  lua_pushnil(lua); // Or the number would keep its whole run alive.
  lua_setiuservalue(lua, -2, 1);
  lua_pop(lua, 1);
  set_hook(lua, loan.hook);
  loan.hook(lua, frame);
}

// Two tables have a metamethod, so at most one side needs this.
static void lend_value(lua_State *lua, lua_Debug *frame) {
  Instruction now = decode(*running_instruction(frame));
  if (now.op != OP_EQ && now.op != OP_EQK && now.op != OP_EQI) return;
  bool is_first = (frame_register(frame, now.a).type & TYPE_BITS) == LUA_TTABLE;
  bool is_second = now.op == OP_EQ && (frame_register(frame, now.b).type & TYPE_BITS) == LUA_TTABLE;
  if (is_first == is_second) return;
  int number = is_first ? now.a : now.b, top = lua_gettop(lua);
  push_register(lua, frame, number);
  if (push_value(lua, top + 1)) {
    lua_setlocal(lua, frame, number + 1);
    *(Loan *)lua_newuserdatauv(lua, sizeof(Loan), 1) = (Loan){lua_gethook(lua), number};
    lua_insert(lua, -2);
    lua_setiuservalue(lua, -2, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &LENT);
    set_hook(lua, give_back);
  }
  lua_settop(lua, top);
}

// As a key it would find nothing that its value does. Its value would find what an equal number had left there, with
// that one's derivative.
static void refuse_key(lua_State *lua, const lua_Debug *frame) {
  Instruction now = decode(*running_instruction(frame));
  int key = now.op == OP_GETTABLE ? now.c : now.b, top = lua_gettop(lua);
  if (now.op != OP_GETTABLE && now.op != OP_SETTABLE) return;
  if ((frame_register(frame, key).type & TYPE_BITS) != LUA_TTABLE || frame_is_in(frame, "@lua/neap/")) return;
  push_register(lua, frame, key);
  if (push_value(lua, top + 1))
    raise_if(lua, "a number that has a derivative cannot be a table's key; write neap.hold(x) or math.floor(x)");
  lua_settop(lua, top);
}

// Whether a script is reading back the text that the last tracked number was printed as.
static bool reads_printed(lua_State *lua, int argument) {
  lua_Debug caller;
  if (lua_type(lua, argument) != LUA_TSTRING || !lua_getstack(lua, 1, &caller) || !frame_prototype(&caller) ||
      frame_is_in(&caller, "@lua/neap/"))
    return false;
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &PRINTED);
  double printed = lua_tonumber(lua, -1);
  lua_pop(lua, 1);
  return fabs(lua_tonumber(lua, argument) - printed) < ROUNDED * fabs(printed);
}

static void give_values(lua_State *lua, const lua_Debug *frame) {
  int arguments = lua_gettop(lua), tables = 0;
  for (int n = 1; n <= arguments; n++) tables += lua_istable(lua, n);
  bool is_text = (arguments == 1 || arguments == 2) && (reads_printed(lua, 1) || reads_printed(lua, arguments));
  bool is_of_note = (tables || is_text) && lua_rawgetp(lua, LUA_REGISTRYINDEX, &READERS) == LUA_TTABLE;
  int verdict = is_of_note ? lua_rawgetp(lua, -1, frame_register(frame, -1).value) : LUA_TNIL;
  if (is_text && verdict == LUA_TSTRING) raise_if(lua, lua_tostring(lua, -1));
  for (int n = 1; verdict != LUA_TNIL && n <= arguments; n++) {
    if (!push_value(lua, n)) continue;
    if (verdict == LUA_TSTRING) raise_if(lua, lua_tostring(lua, -2));
    if (verdict == LUA_TNUMBER) lua_pushvalue(lua, -1), lua_rawsetp(lua, LUA_REGISTRYINDEX, &PRINTED);
    lua_replace(lua, n);
  }
  lua_settop(lua, arguments);
}

void show_tracked_values(lua_State *lua, lua_Debug *frame) {
  if (frame->event == LUA_HOOKCOUNT) refuse_key(lua, frame), lend_value(lua, frame);
  else if (!frame_prototype(frame)) give_values(lua, frame);
}

void rest_hook(lua_State *lua) {
  bool is_tracking = lua_rawgetp(lua, LUA_REGISTRYINDEX, &CLASS) != LUA_TNIL;
  lua_pop(lua, 1);
  set_hook(lua, is_tracking ? show_tracked_values : NULL);
}

// native.track(class, readers) begins, and native.track() ends. The readers are C functions, by their addresses, that
// get the values in place of the numbers. One that has a message instead of `true` is refused, and one that has 1
// prints them.
static int track(lua_State *lua) {
  lua_settop(lua, 2);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &READERS);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &CLASS);
  lua_pushnil(lua);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &PRINTED);
  rest_hook(lua);
  return 0;
}

const luaL_Reg tracked_functions[] = {{"track", track}, {NULL, NULL}};
