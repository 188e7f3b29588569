// Runs a kernel's function under a hook. The hook refuses a symbolic value as a Lua condition, and tells a watcher,
// lua/neap/language/captures.lua, of each use of the values that the function has captured.
#include "src/binding/bytecode.h"

// Their addresses are keys in the registry.
static const char WATCHER, WATCHED;

enum { DEEPEST_LIST = 4 };

static bool is_watched(lua_State *lua, const void *address) {
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &WATCHED);
  bool found = lua_rawgetp(lua, -1, address) != LUA_TNIL;
  lua_pop(lua, 2);
  return found;
}

// Calls a method of the watcher with the values on top of the stack.
static void tell(lua_State *lua, const char *method, int count) {
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &WATCHER);
  lua_getfield(lua, -1, method);
  lua_insert(lua, -2);
  lua_rotate(lua, -count - 2, 2);
  lua_call(lua, count + 1, 0);
}

static void push_key(lua_State *lua, lua_Debug *frame, Instruction read) {
  if (read.op == OP_GETI) lua_pushinteger(lua, read.c);
  else if (read.op == OP_GETTABLE || (read.op == OP_SELF && !read.k)) push_register(lua, frame, read.c);
  else lua_pushstring(lua, ((const LuaString *)frame_prototype(frame)->constants[read.c].value)->text);
}

// What the library itself reads of the globals, or of its own objects, is nothing that a script could change.
static void note_read(lua_State *lua, lua_Debug *frame) {
  Instruction now = decode(*running_instruction(frame));
  if (now.op == OP_GETTABUP) {
    if (frame_is_in(frame, "@lua/neap/")) return;
    lua_getinfo(lua, "f", frame);
    lua_getupvalue(lua, -1, now.b + 1);
    if (!lua_istable(lua, -1) || !is_watched(lua, lua_topointer(lua, -1))) return;
  } else if ((now.op >= OP_GETTABLE && now.op <= OP_GETFIELD) || now.op == OP_SELF || now.op == OP_LEN) {
    LuaValue table = frame_register(frame, now.b);
    if ((table.type & TYPE_BITS) != LUA_TTABLE || !is_watched(lua, table.value)) return;
    push_register(lua, frame, now.b);
    if (frame_is_in(frame, "@lua/neap/") && luaL_getmetafield(lua, -1, "__neap") != LUA_TNIL) return;
  } else {
    return;
  }
  if (now.op != OP_LEN) push_key(lua, frame, now);
  tell(lua, now.op == OP_LEN ? "measure" : "read", now.op == OP_LEN ? 1 : 2);
}

// The hook cannot see into a C function, so the watcher must judge what it does with its arguments.
static void note_c_call(lua_State *lua, lua_Debug *frame) {
  int arguments = lua_gettop(lua);
  lua_getinfo(lua, "f", frame);
  if (is_framed(lua, -1)) return;
  bool is_of_note = false;
  for (int n = 1; n <= arguments + 1 && !is_of_note; n++)
    is_of_note = lua_type(lua, n) >= LUA_TTABLE && is_watched(lua, lua_topointer(lua, n));
  if (!is_of_note) return;
  luaL_checkstack(lua, arguments + LUA_MINSTACK, NULL);
  for (int n = 1; n <= arguments; n++) lua_pushvalue(lua, n);
  tell(lua, "call", arguments + 1);
}

// A method's kernel calls its user's functions, such as a wall's speed. What those capture must be watched too.
static void note_callback(lua_State *lua, lua_Debug *frame) {
  lua_Debug caller;
  if (frame->event == LUA_HOOKCALL && (!lua_getstack(lua, 1, &caller) || !frame_is_in(&caller, "@lua/neap/") ||
                                       frame_is_in(&caller, "@lua/neap/language/")))
    return;
  lua_getinfo(lua, "f", frame);
  tell(lua, "watch", 1);
}

static void hook(lua_State *lua, lua_Debug *frame) {
  int top = lua_gettop(lua);
  if (frame->event == LUA_HOOKCOUNT) {
    refuse_symbolic_condition(lua, frame);
    note_read(lua, frame);
  } else if (!frame_prototype(frame)) {
    note_c_call(lua, frame);
  } else if (!frame_is_in(frame, "@lua/neap/")) {
    note_callback(lua, frame);
  }
  lua_settop(lua, top);
  show_tracked_values(lua, frame);
}

static int start_hook(lua_State *lua) {
  lua_sethook(lua, hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
  return 0;
}

// Whether the value on top of the stack is a watched table, or a list that holds one.
static bool pop_holds_watched(lua_State *lua, int depth) {
  bool holds = lua_istable(lua, -1) && (depth == DEEPEST_LIST || is_watched(lua, lua_topointer(lua, -1)));
  for (lua_Integer n = lua_istable(lua, -1) ? (lua_Integer)lua_rawlen(lua, -1) : 0; n > 0 && !holds; n--) {
    lua_rawgeti(lua, -1, n);
    holds = pop_holds_watched(lua, depth + 1);
  }
  lua_pop(lua, 1);
  return holds;
}

int pause_trace(lua_State *lua) {
  if (lua_gethook(lua) != hook) return 0;
  for (int n = 2; n <= lua_gettop(lua); n++) {
    lua_pushvalue(lua, n);
    if (pop_holds_watched(lua, 0)) return 0;
  }
  rest_hook(lua);
  push_box(lua, PAUSE_CLASS);
  lua_insert(lua, 1);
  lua_toclose(lua, 1);
  return 1;
}

// native.trace(watcher, function, ...)
static int trace(lua_State *lua) {
  lua_getfield(lua, 1, "addresses");
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &WATCHED);
  lua_rotate(lua, 1, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &WATCHER);
  // An error leaves the hook on, so that its message can still see the stack; native.end_trace takes it off.
  start_hook(lua);
  lua_call(lua, lua_gettop(lua) - 1, 0);
  return 0;
}

// The watcher is dropped, as what it has seen would keep the whole run alive.
static int end_trace(lua_State *lua) {
  lua_newtable(lua);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &WATCHED);
  lua_pushnil(lua);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &WATCHER);
  rest_hook(lua);
  return 0;
}

static int is_tracing(lua_State *lua) {
  lua_pushboolean(lua, lua_gethook(lua) == hook);
  return 1;
}

bool pop_is_trace(lua_State *lua) {
  bool is_trace = lua_tocfunction(lua, -1) == trace;
  lua_pop(lua, 1);
  return is_trace;
}

static int address(lua_State *lua) {
  lua_pushlightuserdata(lua, (void *)lua_topointer(lua, 1));
  return 1;
}

// native.prototype(function) is the same for all the closures that one piece of text makes.
static int prototype(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  const void *closure = lua_topointer(lua, 1);
  lua_pushlightuserdata(lua, (void *)(lua_iscfunction(lua, 1) ? closure : ((const LuaClosure *)closure)->prototype));
  return 1;
}

const luaL_Reg pause_methods[] = {{"__close", start_hook}, {NULL, NULL}};
const luaL_Reg tracing_functions[] = {{"trace", trace},     {"end_trace", end_trace}, {"is_tracing", is_tracing},
                                      {"address", address}, {"prototype", prototype}, {NULL, NULL}};
