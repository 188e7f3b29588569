// Runs a kernel's function under a hook that refuses a symbolic value as a Lua condition. Lua has no metamethod
// for truth, nor for == against a number, so the hook looks at each instruction before it runs.
#include "src/binding/binding.h"

#include <string.h>

#define CALLBACKS "neap.native.callbacks"

// The leading members of Lua 5.4's private structs. lua/neap/language/trace.lua tests them before it relies on them.
typedef struct {
  void *function, *top, *previous, *next;
  const uint32_t *next_instruction;
} LuaCallInfo;

typedef struct {
  void *value;
  unsigned char type;
} LuaValue;

typedef struct {
  void *next;
  unsigned char type, marked, parameters, is_vararg, stack_size;
  int sizes[7], lines[2];
  const LuaValue *constants;
} LuaPrototype;

typedef struct {
  void *next;
  unsigned char type, marked, upvalues;
  void *gray_list;
  const LuaPrototype *prototype;
} LuaClosure;

enum {
  OP_GETTABLE = 12,
  OP_NOT = 51,
  OP_EQ = 57,
  OP_EQK = 60,
  OP_EQI = 61,
  OP_TEST = 66,
  OP_TESTSET = 67,
  TYPE_BITS = 15
};
enum { SYMBOLIC = LUA_NUMTYPES };

// The Lua type of a register, or SYMBOLIC.
static int register_type(lua_State *lua, const lua_Debug *frame, uint32_t number) {
  int top = lua_gettop(lua);
  int type = lua_getlocal(lua, frame, (int)number + 1) ? lua_type(lua, -1) : LUA_TNIL;
  if (type == LUA_TTABLE && luaL_getmetafield(lua, -1, "__symbolic") != LUA_TNIL) type = SYMBOLIC;
  lua_settop(lua, top);
  return type;
}

static int constant_type(lua_State *lua, lua_Debug *frame, uint32_t number) {
  lua_getinfo(lua, "f", frame);
  const LuaClosure *closure = lua_topointer(lua, -1);
  lua_pop(lua, 1);
  return closure->prototype->constants[number].type & TYPE_BITS;
}

static bool is_value(int type) { return type == SYMBOLIC || type == LUA_TNUMBER || type == LUA_TBOOLEAN; }

static bool compares_symbol(int a, int b) { return (a == SYMBOLIC || b == SYMBOLIC) && is_value(a) && is_value(b); }

static void check_instruction(lua_State *lua, lua_Debug *frame) {
  uint32_t instruction = ((const LuaCallInfo *)frame->i_ci)->next_instruction[-1];
  uint32_t a = instruction >> 7 & 0xff, b = instruction >> 16 & 0xff;
  bool tested = false, compared = false;
  switch (instruction & 0x7f) {
  case OP_GETTABLE:
    if (register_type(lua, frame, instruction >> 24) == SYMBOLIC)
      raise_error(
          lua,
          &(Error){ERROR_USAGE,
                   "a symbolic value cannot index a Lua table: it differs from cell to cell. Choose with neap.where"});
    break;
  case OP_TEST: tested = register_type(lua, frame, a) == SYMBOLIC; break;
  case OP_TESTSET:
  case OP_NOT: tested = register_type(lua, frame, b) == SYMBOLIC; break;
  case OP_EQI: compared = register_type(lua, frame, a) == SYMBOLIC; break;
  case OP_EQK: compared = register_type(lua, frame, a) == SYMBOLIC && is_value(constant_type(lua, frame, b)); break;
  case OP_EQ: compared = compares_symbol(register_type(lua, frame, a), register_type(lua, frame, b)); break;
  default: break;
  }
  if (tested)
    raise_error(
        lua,
        &(Error){ERROR_USAGE,
                 "a symbolic value cannot be a Lua condition (if, while, and, or, not): it differs from "
                 "cell to cell. Write neap.where(condition, a, b); for an optional argument, test `value == nil`"});
  if (compared)
    raise_error(lua, &(Error){ERROR_USAGE,
                              "a symbolic value cannot be a Lua condition (== or ~=): it differs from cell to cell. "
                              "Write neap.where(neap.eq(a, b), x, y)"});
}

static bool is_in(const lua_Debug *frame, const char *folder) {
  return !strncmp(frame->source, folder, strlen(folder));
}

// A method's kernel calls its user's functions, such as a wall's speed. What those capture must be watched too.
static void note_callback(lua_State *lua, lua_Debug *frame) {
  lua_Debug caller;
  lua_getinfo(lua, "S", frame);
  if (*frame->what == 'C' || is_in(frame, "@lua/neap/")) return;
  if (frame->event == LUA_HOOKCALL && (!lua_getstack(lua, 1, &caller) || !lua_getinfo(lua, "S", &caller) ||
                                       !is_in(&caller, "@lua/neap/") || is_in(&caller, "@lua/neap/language/")))
    return;
  lua_getfield(lua, LUA_REGISTRYINDEX, CALLBACKS);
  lua_getinfo(lua, "f", frame);
  lua_pushvalue(lua, -1);
  lua_rawset(lua, -3);
  lua_pop(lua, 1);
}

static void hook(lua_State *lua, lua_Debug *frame) {
  if (frame->event == LUA_HOOKCOUNT) check_instruction(lua, frame);
  else note_callback(lua, frame);
}

// native.trace(function, ...) returns the set of callbacks that ran.
static int trace(lua_State *lua) {
  // An error leaves the hook on, so that its message can still see the stack; native.end_trace takes it off.
  lua_newtable(lua);
  lua_setfield(lua, LUA_REGISTRYINDEX, CALLBACKS);
  lua_sethook(lua, hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
  lua_call(lua, lua_gettop(lua) - 1, 0);
  lua_getfield(lua, LUA_REGISTRYINDEX, CALLBACKS);
  return 1;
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

static int call_upvalue(lua_State *lua) {
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
  return lua_gettop(lua);
}

// Wraps a function in a C function. A tail call to that keeps the caller's frame, and so its line.
static int framed(lua_State *lua) {
  lua_settop(lua, 1);
  lua_pushcclosure(lua, call_upvalue, 1);
  return 1;
}

void add_tracing_functions(lua_State *lua) {
  luaL_setfuncs(lua, (luaL_Reg[]){{"trace", trace}, {"end_trace", end_trace}, {"framed", framed}, {NULL, NULL}}, 0);
}
