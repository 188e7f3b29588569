// Runs a kernel's function under a hook. The hook refuses a symbolic value as a Lua condition, and tells a watcher,
// lua/neap/language/captures.lua, of each use of the values that the function has captured.
#include "src/binding/bytecode.h"

static bool is_framed(lua_State *lua, int index);

// Their addresses are keys in the registry.
static const char WATCHER, WATCHED;

static bool is_watched(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &WATCHED);
  lua_pushvalue(lua, index);
  bool found = lua_rawget(lua, -2) != LUA_TNIL;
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
  else lua_pushstring(lua, ((const LuaShortString *)frame_constant(lua, frame, read.c).value)->text);
}

// Whether the table on top of the stack is the globals or one of the library's objects. What the library itself reads
// of those does not end up in a kernel as a constant that a script could change.
static bool is_shared_with_library(lua_State *lua) {
  int top = lua_gettop(lua);
  lua_pushglobaltable(lua);
  bool is_shared = lua_rawequal(lua, top, -1) || luaL_getmetafield(lua, top, "__neap") != LUA_TNIL;
  lua_settop(lua, top);
  return is_shared;
}

static void note_read(lua_State *lua, lua_Debug *frame) {
  Instruction now = decode(*running_instruction(frame));
  if (now.op == OP_GETTABUP) {
    lua_getinfo(lua, "f", frame);
    lua_getupvalue(lua, -1, now.b + 1);
  } else if ((now.op >= OP_GETTABLE && now.op <= OP_GETFIELD) || now.op == OP_SELF || now.op == OP_LEN) {
    push_register(lua, frame, now.b);
  } else {
    return;
  }
  if (!lua_istable(lua, -1) || !is_watched(lua, -1)) return;
  if (is_shared_with_library(lua) && lua_getinfo(lua, "S", frame) && frame_is_in(frame, "@lua/neap/")) return;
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
    is_of_note = lua_type(lua, n) >= LUA_TTABLE && is_watched(lua, n);
  if (!is_of_note) return;
  luaL_checkstack(lua, arguments + LUA_MINSTACK, NULL);
  for (int n = 1; n <= arguments; n++) lua_pushvalue(lua, n);
  tell(lua, "call", arguments + 1);
}

// A method's kernel calls its user's functions, such as a wall's speed. What those capture must be watched too.
static void note_callback(lua_State *lua, lua_Debug *frame) {
  lua_Debug caller;
  if (frame->event == LUA_HOOKCALL &&
      (!lua_getstack(lua, 1, &caller) || !lua_getinfo(lua, "S", &caller) || !frame_is_in(&caller, "@lua/neap/") ||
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
  } else {
    lua_getinfo(lua, "S", frame);
    if (*frame->what == 'C') note_c_call(lua, frame);
    else if (!frame_is_in(frame, "@lua/neap/")) note_callback(lua, frame);
  }
  lua_settop(lua, top);
}

// native.trace(watcher, function, ...)
static int trace(lua_State *lua) {
  lua_getfield(lua, 1, "watched");
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &WATCHED);
  lua_rotate(lua, 1, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &WATCHER);
  // An error leaves the hook on, so that its message can still see the stack; native.end_trace takes it off.
  lua_sethook(lua, hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
  lua_call(lua, lua_gettop(lua) - 1, 0);
  return 0;
}

static int end_trace(lua_State *lua) {
  lua_sethook(lua, NULL, 0, 0);
  return 0;
}

bool pop_is_trace(lua_State *lua) {
  bool is_trace = lua_tocfunction(lua, -1) == trace;
  lua_pop(lua, 1);
  return is_trace;
}

// native.prototype(function) is the same for all the closures that one piece of text makes.
static int prototype(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  const void *closure = lua_topointer(lua, 1);
  lua_pushlightuserdata(lua, (void *)(lua_iscfunction(lua, 1) ? closure : ((const LuaClosure *)closure)->prototype));
  return 1;
}

// Refuses a symbolic value as a Lua condition. Lua has no metamethod for truth, nor for == against a number, so the
// tracing hook looks at each instruction before it runs.

enum { TYPE_BITS = 15, JUMP_BIAS = (1 << 24) - 1 };
enum { SYMBOLIC = LUA_NUMTYPES, SYMBOLIC_CONDITION };

// The Lua type of a register, or one of the two above.
static int register_type(lua_State *lua, const lua_Debug *frame, int number) {
  int top = lua_gettop(lua), type = frame_register(frame, number).type & TYPE_BITS;
  if (type != LUA_TTABLE) return type;
  push_register(lua, frame, number);
  if (luaL_getmetafield(lua, -1, "__symbolic") != LUA_TNIL) {
    lua_pushliteral(lua, "is_condition");
    lua_rawget(lua, top + 1);
    type = lua_toboolean(lua, -1) ? SYMBOLIC_CONDITION : SYMBOLIC;
  }
  lua_settop(lua, top);
  return type;
}

static bool is_value(int type) { return type >= SYMBOLIC || type == LUA_TNUMBER || type == LUA_TBOOLEAN; }

static const uint32_t *jump_target(const uint32_t *jump) { return jump + 1 + ((int)(*jump >> 7) - JUMP_BIAS); }

static bool is_test(int op) { return op >= OP_EQ && op <= OP_TESTSET; }

// `x or y` and `if not x then` begin with the same test and jump. Only in the first does all that the jump skips
// go to compute another value for x's register.
static bool skips_only_a_default(const uint32_t *test) {
  const uint32_t *end = jump_target(test + 1);
  int tested = decode(*test).a;
  bool is_replaced = false;
  for (const uint32_t *next = test + 2; next != end; next++) {
    Instruction now = decode(*next);
    // Lua turns a jump to a jump into one to where that leads.
    if (now.op == OP_JMP && jump_target(next) == end && !is_test(decode(next[-1]).op)) break;
    if (now.op == OP_EXTRAARG || (now.op >= OP_MMBIN && now.op <= OP_MMBINK)) continue;
    bool is_branch = now.op == OP_JMP || is_test(now.op);
    bool is_statement = now.a < tested || now.op == OP_SETUPVAL || now.op == OP_SETTABUP ||
                        (now.op == OP_CALL && now.c == 1) || (now.op >= OP_TAILCALL && now.op <= OP_TFORLOOP);
    if (is_statement && !is_branch) return false;
    is_replaced = !is_branch && now.a == tested;
  }
  return is_replaced;
}

// Whether a register that is marked as symbolic holds a vector of plain numbers.
static bool is_plain_vector(lua_State *lua, const lua_Debug *frame, int number) {
  push_register(lua, frame, number);
  lua_Integer count = (lua_Integer)lua_rawlen(lua, -1), numbers = 0;
  for (lua_Integer n = 1; n <= count; n++) {
    numbers += lua_rawgeti(lua, -1, n) == LUA_TNUMBER;
    lua_pop(lua, 1);
  }
  lua_pop(lua, 1);
  return count > 0 && numbers == count;
}

// A number is true in every cell, so `or` passes it on and decides nothing. A condition may be false.
static void check_test(lua_State *lua, const lua_Debug *frame, const uint32_t *test) {
  Instruction now = decode(*test);
  int tested = now.op == OP_TEST ? now.a : now.b, type = register_type(lua, frame, tested);
  if (type < SYMBOLIC || is_plain_vector(lua, frame, tested)) return;
  if (type == SYMBOLIC && now.k && (now.op == OP_TESTSET || (now.op == OP_TEST && skips_only_a_default(test)))) return;
  raise_error(lua, &(Error){ERROR_USAGE,
                            "a symbolic value cannot be a Lua condition (if, while, and, or, not): it differs from "
                            "cell to cell. Write neap.where(condition, a, b), and combine conditions with &, | and ~; "
                            "for an optional argument, test `value == nil`"});
}

static void check_comparison(lua_State *lua, int a, int b) {
  if ((a >= SYMBOLIC || b >= SYMBOLIC) && is_value(a) && is_value(b))
    raise_error(lua, &(Error){ERROR_USAGE,
                              "a symbolic value cannot be a Lua condition (== or ~=): it differs from cell to cell. "
                              "Write neap.where(neap.eq(a, b), x, y)"});
}

void refuse_symbolic_condition(lua_State *lua, lua_Debug *frame) {
  Instruction now = decode(*running_instruction(frame));
  switch (now.op) {
  case OP_GETTABLE:
  case OP_SETTABLE:
    if (register_type(lua, frame, now.op == OP_GETTABLE ? now.c : now.b) >= SYMBOLIC)
      raise_error(
          lua,
          &(Error){ERROR_USAGE,
                   "a symbolic value cannot index a Lua table: it differs from cell to cell. Choose with neap.where"});
    break;
  case OP_TEST:
  case OP_TESTSET:
  case OP_NOT: check_test(lua, frame, running_instruction(frame)); break;
  case OP_EQI: check_comparison(lua, register_type(lua, frame, now.a), LUA_TNUMBER); break;
  case OP_EQK:
    check_comparison(lua, register_type(lua, frame, now.a), frame_constant(lua, frame, now.b).type & TYPE_BITS);
    break;
  case OP_EQ: check_comparison(lua, register_type(lua, frame, now.a), register_type(lua, frame, now.b)); break;
  default: break;
  }
}

// Wraps a public function in a C function. A tail call to that keeps the caller's frame, and so its line. It also
// counts the arguments, which Lua would drop without a word.

enum { FUNCTION = 1, REFUSE_CALL, MOST_ARGUMENTS, IS_METHOD, UPVALUES = IS_METHOD };

// The library hands a callback all that it might want, as when neap.norm is the function of neap.spectral.
static bool caller_is_library(lua_State *lua) {
  lua_Debug caller;
  return lua_getstack(lua, 1, &caller) && lua_getinfo(lua, "S", &caller) && frame_is_in(&caller, "@lua/neap/");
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

static int call_framed(lua_State *lua) {
  lua_pushvalue(lua, lua_upvalueindex(arguments_fit(lua) || caller_is_library(lua) ? FUNCTION : REFUSE_CALL));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
  return lua_gettop(lua);
}

static bool is_framed(lua_State *lua, int index) { return lua_tocfunction(lua, index) == call_framed; }

// native.framed(function, refuse, most, is_method) calls `refuse` instead when the arguments do not fit.
static int framed(lua_State *lua) {
  lua_Integer most = luaL_optinteger(lua, MOST_ARGUMENTS, LUA_MAXINTEGER);
  lua_settop(lua, UPVALUES);
  lua_pushinteger(lua, most);
  lua_replace(lua, MOST_ARGUMENTS);
  lua_pushcclosure(lua, call_framed, UPVALUES);
  return 1;
}

static int unframed(lua_State *lua) {
  if (!is_framed(lua, 1)) return 0;
  lua_getupvalue(lua, 1, FUNCTION);
  return 1;
}

static void add_framing_functions(lua_State *lua) {
  luaL_setfuncs(lua, (luaL_Reg[]){{"framed", framed}, {"unframed", unframed}, {NULL, NULL}}, 0);
}

void add_tracing_functions(lua_State *lua) {
  add_framing_functions(lua);
  luaL_setfuncs(lua, (luaL_Reg[]){{"trace", trace}, {"end_trace", end_trace}, {"prototype", prototype}, {NULL, NULL}},
                0);
}
