// Building a kernel's graph from Lua. A value of the graph is an integer there.
#include "gen/derivative.h"
#include "gen/emit.h"
#include "gen/streaming.h"
#include "src/binding/binding.h"
#include "src/vulkan/spirv.h"

#include <string.h>

GenKernel *check_kernel(lua_State *lua) { return check_box(lua, 1, KERNEL_CLASS); }

GenValue check_value(lua_State *lua, int index, const GenKernel *kernel) {
  GenValue value = gen_from_key((uint64_t)luaL_checkinteger(lua, index));
  luaL_argcheck(lua, value.node >= 0 && value.node < kernel->graph.nodes.count, index, "not of this kernel");
  return value;
}

static int push_integer(lua_State *lua, const GenKernel *kernel, lua_Integer value) {
  raise_if(lua, kernel->graph.error);
  lua_pushinteger(lua, value);
  return 1;
}

static int push_value(lua_State *lua, const GenKernel *kernel, GenValue value) {
  return push_integer(lua, kernel, (lua_Integer)gen_key(value));
}

static GenOp check_op(lua_State *lua, int index) {
  const char *names[GEN_OP_COUNT + 1] = {0};
  for (int op = 0; op < GEN_OP_COUNT; op++) names[op] = gen_ops[op].name;
  return (GenOp)luaL_checkoption(lua, index, NULL, names);
}

// New nodes get the nearest line on the stack that is outside the language itself.
static void note_origin(lua_State *lua, GenGraph *graph) {
  static const char language[] = "@lua/neap/language/";
  lua_Debug frame;
  graph->origin = -1;
  for (int level = 1; lua_getstack(lua, level, &frame) && lua_getinfo(lua, "Slf", &frame); level++) {
    if (pop_is_trace(lua)) return;
    if (frame.currentline < 0 || !strncmp(frame.source, language, sizeof language - 1)) continue;
    const char *slash = strrchr(frame.short_src, '/');
    gen_set_origin(graph, slash ? slash + 1 : frame.short_src, frame.currentline);
    return;
  }
}

// A line is stored as a plane of one row.
static int check_dim(lua_State *lua, int index) { return luaL_checkinteger(lua, index) > 2 ? 3 : 2; }

void push_kernel(lua_State *lua, GenKernel *kernel) {
  *push_box(lua, KERNEL_CLASS) = kernel;
  raise_if(lua, kernel ? kernel->graph.error : "out of memory");
}

static int new_kernel(lua_State *lua) {
  push_kernel(lua, gen_kernel_new(luaL_checkstring(lua, 1), check_dim(lua, 2)));
  return 1;
}

// kernel:add_input(name, precision), and for one that is gathered also (margin, is_foreign, dim)
static int add_input(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  int slot = gen_add_input(kernel, luaL_checkstring(lua, 2), check_type(lua, 3));
  if (!kernel->graph.error && !lua_isnoneornil(lua, 4)) {
    GenInput *input = &kernel->inputs.items[slot];
    input->is_gathered = true;
    input->margin = (int)luaL_checkinteger(lua, 4);
    input->is_foreign = lua_toboolean(lua, 5);
    input->dim = check_dim(lua, 6);
  }
  return push_integer(lua, kernel, slot);
}

static int add_param(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  return push_integer(lua, kernel, gen_add_param(kernel, luaL_checkstring(lua, 2)));
}

static int add_output(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  return push_integer(
      lua, kernel, gen_add_output(kernel, luaL_checkstring(lua, 2), check_type(lua, 3), check_value(lua, 4, kernel)));
}

static bool has_key(lua_State *lua, int index, int key) {
  bool has = lua_geti(lua, index, key) != LUA_TNIL;
  lua_pop(lua, 1);
  return has;
}

// kernel:set_listed(inputs, outputs, has_repeats), with the slots of those that have a value for each entry as keys
static int set_listed(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  kernel->is_listed = true;
  kernel->has_repeats = lua_toboolean(lua, 4);
  for (int n = 0; n < kernel->inputs.count; n++) kernel->inputs.items[n].is_listed = has_key(lua, 2, n);
  for (int n = 0; n < kernel->outputs.count; n++) kernel->outputs.items[n].is_listed = has_key(lua, 3, n);
  return 0;
}

// kernel:add_limit(value, most)
static int add_limit(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  return push_integer(lua, kernel, gen_add_limit(kernel, check_value(lua, 2, kernel), luaL_checknumber(lua, 3)));
}

static int constant(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  return push_value(lua, kernel, gen_constant(&kernel->graph, luaL_checknumber(lua, 2)));
}

static int leaf(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  int at[3];
  read_triple(lua, 4, 0, at);
  return push_value(lua, kernel, gen_leaf(&kernel->graph, check_op(lua, 2), (int)luaL_checkinteger(lua, 3), at));
}

static int apply(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  GenOp op = check_op(lua, 2);
  GenValue args[3] = {0};
  for (int i = 0; i < gen_ops[op].arity; i++) args[i] = check_value(lua, 3 + i, kernel);
  note_origin(lua, &kernel->graph);
  return push_value(lua, kernel, gen_apply(&kernel->graph, op, args));
}

// kernel:gather(slot, corner, i, j, k)
static int gather(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  GenValue indices[3];
  for (int axis = 0; axis < 3; axis++) indices[axis] = check_value(lua, 4 + axis, kernel);
  note_origin(lua, &kernel->graph);
  return push_value(
      lua, kernel, gen_gather(&kernel->graph, (int)luaL_checkinteger(lua, 2), (int)luaL_checkinteger(lua, 3), indices));
}

// kernel:derivative(value, read) also tells whether that is zero. It gives nothing if `read` is not one.
static int derivative(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  GenValue value = check_value(lua, 2, kernel), read = check_value(lua, 3, kernel);
  if (!gen_is_read(&kernel->graph, read)) return 0;
  note_origin(lua, &kernel->graph);
  GenValue result = gen_derivative(&kernel->graph, value, read);
  push_value(lua, kernel, result);
  lua_pushboolean(lua, result.node == 0);
  return 2;
}

// kernel:list_reads(value) gives { id, op, slot } for each read that the value depends on.
static int list_reads(lua_State *lua) {
  const GenKernel *kernel = check_kernel(lua);
  GenWalk walk = {0};
  gen_walk(&walk, &kernel->graph, check_value(lua, 2, kernel));
  bool failed = walk.failed;
  lua_newtable(lua);
  for (int n = 0, count = 0; n < walk.order.count; n++) {
    GenValue value = walk.order.items[n];
    if (!gen_is_read(&kernel->graph, value)) continue;
    lua_newtable(lua);
    set_integer(lua, "id", (lua_Integer)gen_key(value));
    set_integer(lua, "slot", gen_node(&kernel->graph, value)->slot);
    set_string(lua, "op", gen_ops[gen_node(&kernel->graph, value)->op].name);
    lua_rawseti(lua, -2, ++count);
  }
  gen_walk_free(&walk);
  raise_if(lua, failed ? "out of memory" : NULL);
  return 1;
}

// kernel:finish { real, reduce, axes, reduced_axes, thin, is_far, is_on_points, size_params } gives the precision that
// it settled on.
static int finish(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  lua_getfield(lua, 2, "real");
  kernel->real = check_type(lua, -1);
  kernel->thin = boolean_field(lua, 2, "thin");
  kernel->is_far = boolean_field(lua, 2, "is_far");
  kernel->is_on_points = boolean_field(lua, 2, "is_on_points");
  lua_getfield(lua, 2, "reduce");
  kernel->reduce = (GenReduce)luaL_checkoption(lua, -1, "store", (const char *[]){"store", "sum", "min", "max", NULL});
  if (kernel->reduce != GEN_STORE) {
    triple_field(lua, 2, "axes", 0, kernel->axes);
    kernel->reduced_axes = (int)number_field(lua, 2, "reduced_axes");
  }
  triple_field(lua, 2, "size_params", 0, kernel->size_params);
  raise_if(lua, gen_finish(kernel));
  lua_pushstring(lua, gen_types[kernel->real].name);
  return 1;
}

static int check_input(lua_State *lua, const GenKernel *kernel) {
  lua_Integer slot = luaL_checkinteger(lua, 2);
  luaL_argcheck(lua, slot >= 0 && slot < kernel->inputs.count, 2, "no such input");
  return (int)slot;
}

// Returns whether the input is read at all, and whether it is read in other cells.
static int reads(lua_State *lua) {
  const GenKernel *kernel = check_kernel(lua);
  const GenInput *input = &kernel->inputs.items[check_input(lua, kernel)];
  lua_pushboolean(lua, input->used);
  lua_pushboolean(lua, input->is_gathered ? input->used : memcmp(input->low, input->high, sizeof input->low) != 0);
  return 2;
}

// kernel:only_streams(slot, walled) gives the three parts of the offset, or nothing.
static int only_streams(lua_State *lua) {
  const GenKernel *kernel = check_kernel(lua);
  int walled[3], at[3];
  read_triple(lua, 3, 0, walled);
  if (!gen_only_streams(kernel, check_input(lua, kernel), walled, at)) return 0;
  for (int axis = 0; axis < 3; axis++) lua_pushinteger(lua, at[axis]);
  return 3;
}

// Gives the type of an input, and the offsets at which it is read.
static int describe_input(lua_State *lua) {
  const GenKernel *kernel = check_kernel(lua);
  const GenInput *input = &kernel->inputs.items[check_input(lua, kernel)];
  lua_newtable(lua);
  set_string(lua, "type", gen_types[input->type].name);
  set_string(lua, "access",
             !input->used         ? "unused"
             : input->is_foreign  ? "other grid"
             : input->is_gathered ? "computed"
                                  : "offsets");
  set_triple(lua, "low", input->low);
  set_triple(lua, "high", input->high);
  return 1;
}

static int push_text(lua_State *lua, char *text) {
  raise_if(lua, text ? NULL : "out of memory");
  lua_pushstring(lua, text);
  free(text);
  return 1;
}

static int c_text(lua_State *lua) { return push_text(lua, gen_emit_c(check_kernel(lua))); }

// Also gives the cells that a group takes along x and y, if the shader fixes them.
static int glsl_text(lua_State *lua) {
  GenShader shader;
  bool ok = gen_emit_glsl(check_kernel(lua), lua_toboolean(lua, 2), &shader);
  lua_pushstring(lua, ok ? shader.text : NULL);
  lua_pushinteger(lua, shader.tile[0]);
  lua_pushinteger(lua, shader.tile[1]);
  gen_shader_free(&shader);
  raise_if(lua, ok ? NULL : "out of memory");
  return shader.tile[0] ? 3 : (lua_pop(lua, 2), 1);
}

static int free_kernel(lua_State *lua) {
  void **box = luaL_checkudata(lua, 1, KERNEL_CLASS);
  bool taken = lua_getiuservalue(lua, 1, 1) == LUA_TBOOLEAN;
  if (!taken) gen_kernel_free(*box);
  *box = NULL;
  return 0;
}

GenKernel *take_kernel(lua_State *lua, int index) {
  GenKernel *kernel = check_box(lua, index, KERNEL_CLASS);
  lua_pushboolean(lua, true);
  lua_setiuservalue(lua, index, 1);
  return kernel;
}

static int compile_spirv(lua_State *lua) {
  Spirv spirv;
  Error error;
  if (!spirv_compile(luaL_checkstring(lua, 1), &spirv, &error)) return raise_error(lua, &error);
  lua_pushlstring(lua, (const char *)spirv.words, spirv.bytes);
  free(spirv.words);
  return 1;
}

const luaL_Reg kernel_methods[] = {{"add_input", add_input},
                                   {"add_param", add_param},
                                   {"add_output", add_output},
                                   {"add_limit", add_limit},
                                   {"set_listed", set_listed},
                                   {"constant", constant},
                                   {"leaf", leaf},
                                   {"apply", apply},
                                   {"finish", finish},
                                   {"reads", reads},
                                   {"only_streams", only_streams},
                                   {"c_text", c_text},
                                   {"glsl_text", glsl_text},
                                   {"gather", gather},
                                   {"derivative", derivative},
                                   {"list_reads", list_reads},
                                   {"describe_input", describe_input},
                                   {"__gc", free_kernel},
                                   {NULL, NULL}};
const luaL_Reg kernel_functions[] = {{"kernel", new_kernel}, {"spirv", compile_spirv}, {NULL, NULL}};
