// Refuses a symbolic value as a Lua condition. Lua has no metamethod for truth, nor for == against a number, so the
// tracing hook looks at each instruction before it runs.
#include "src/binding/bytecode.h"

enum { JUMP_BIAS = (1 << 24) - 1 };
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
  raise_if(lua, "a symbolic value cannot be a Lua condition (if, while, and, or, not): it differs from "
                "cell to cell. Write neap.where(condition, a, b), and combine conditions with &, | and ~; "
                "for an optional argument, test `value == nil`");
}

static void check_comparison(lua_State *lua, int a, int b) {
  if ((a >= SYMBOLIC || b >= SYMBOLIC) && is_value(a) && is_value(b))
    raise_if(lua, "a symbolic value cannot be a Lua condition (== or ~=): it differs from cell to cell. "
                  "Write neap.where(neap.eq(a, b), x, y)");
}

void refuse_symbolic_condition(lua_State *lua, lua_Debug *frame) {
  Instruction now = decode(*running_instruction(frame));
  switch (now.op) {
  case OP_GETTABLE:
  case OP_SETTABLE:
    if (register_type(lua, frame, now.op == OP_GETTABLE ? now.c : now.b) >= SYMBOLIC)
      raise_if(lua, "a symbolic value cannot index a Lua table: it differs from cell to cell. Choose with neap.where");
    break;
  case OP_TEST:
  case OP_TESTSET:
  case OP_NOT: check_test(lua, frame, running_instruction(frame)); break;
  case OP_EQI: check_comparison(lua, register_type(lua, frame, now.a), LUA_TNUMBER); break;
  case OP_EQK:
    check_comparison(lua, register_type(lua, frame, now.a), frame_prototype(frame)->constants[now.b].type & TYPE_BITS);
    break;
  case OP_EQ: check_comparison(lua, register_type(lua, frame, now.a), register_type(lua, frame, now.b)); break;
  default: break;
  }
}
