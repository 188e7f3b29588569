// What the tracing hook sees of a running Lua function: the leading members of Lua 5.4's private structs, and its
// instructions. lua/neap/language/hook.lua tests them before anything relies on them.
#ifndef NEAP_BINDING_BYTECODE_H
#define NEAP_BINDING_BYTECODE_H

#include "src/binding/binding.h"

#include <string.h>

typedef struct {
  void *value;
  unsigned char type;
} LuaValue;

typedef struct {
  const LuaValue *function; // The registers follow it on the stack.
  void *top, *previous, *next;
  const uint32_t *next_instruction;
} LuaCallInfo;

typedef struct {
  void *next;
  unsigned char type, marked, extra, length;
  unsigned hash;
  void *next_in_table;
  char text[];
} LuaString;

typedef struct {
  void *next;
  unsigned char type, marked, parameters, is_vararg, stack_size;
  int sizes[7], lines[2];
  const LuaValue *constants;
  void *code, *children, *upvalues, *line_steps, *line_marks, *locals;
  const LuaString *source;
} LuaPrototype;

typedef struct {
  void *next;
  unsigned char type, marked, upvalues;
  void *gray_list;
  const LuaPrototype *prototype;
} LuaClosure;

enum { TYPE_BITS = 15, VARIANT_BITS = 63 };

enum {
  OP_SETUPVAL = 10,
  OP_GETTABUP = 11,
  OP_GETTABLE = 12,
  OP_GETI = 13,
  OP_GETFIELD = 14,
  OP_SETTABUP = 15,
  OP_SETTABLE = 16,
  OP_SELF = 20,
  OP_MMBIN = 46,
  OP_MMBINK = 48,
  OP_NOT = 51,
  OP_LEN = 52,
  OP_JMP = 56,
  OP_EQ = 57,
  OP_EQK = 60,
  OP_EQI = 61,
  OP_TEST = 66,
  OP_TESTSET = 67,
  OP_CALL = 68,
  OP_TAILCALL = 69,
  OP_TFORLOOP = 77, // From OP_TAILCALL to here: returns and loops.
  OP_EXTRAARG = 82,
};

typedef struct {
  int op, a, b, c;
  bool k;
} Instruction;

static inline Instruction decode(uint32_t bits) {
  return (Instruction){(int)(bits & 0x7f), (int)(bits >> 7 & 0xff), (int)(bits >> 16 & 0xff), (int)(bits >> 24),
                       bits >> 15 & 1};
}

static inline const uint32_t *running_instruction(const lua_Debug *frame) {
  return ((const LuaCallInfo *)frame->i_ci)->next_instruction - 1;
}

// Quicker than push_register, which looks for the register's name.
static inline LuaValue frame_register(const lua_Debug *frame, int number) {
  return ((const LuaCallInfo *)frame->i_ci)->function[1 + number];
}

static inline void push_register(lua_State *lua, const lua_Debug *frame, int number) {
  if (!lua_getlocal(lua, frame, number + 1)) lua_pushnil(lua);
}

// NULL for a C function.
static inline const LuaPrototype *frame_prototype(const lua_Debug *frame) {
  LuaValue function = frame_register(frame, -1);
  return (function.type & VARIANT_BITS) == LUA_TFUNCTION ? ((const LuaClosure *)function.value)->prototype : NULL;
}

// Whether the frame is of a Lua function from this folder. It is quicker than lua_getinfo.
static inline bool frame_is_in(const lua_Debug *frame, const char *folder) {
  const LuaPrototype *prototype = frame_prototype(frame);
  return prototype && prototype->source && !strncmp(prototype->source->text, folder, strlen(folder));
}

// Raises an error if the instruction that is about to run would decide something by a symbolic value.
void refuse_symbolic_condition(lua_State *lua, lua_Debug *frame);

#endif
