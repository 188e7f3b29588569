// What lua/neap/running/adjoint/ asks of kernels and of the runtime.
#include "gen/adjoint.h"

#include "src/binding/binding.h"
#include "src/schedule/queue.h"
#include "src/schedule/scatter.h"

// kernel:copy(name) has the same graph, inputs and parameters, and no outputs.
static int copy(lua_State *lua) {
  const GenKernel *kernel = check_kernel(lua);
  push_kernel(lua, gen_kernel_copy(kernel, luaL_checkstring(lua, 2)));
  return 1;
}

// Pushes { id, op, slot, node, at }, where `at` is a load's offset or a gather's corner. A gather also has its
// `indices`.
static void push_read(lua_State *lua, const GenGraph *graph, GenValue read) {
  const GenNode *node = gen_node(graph, read);
  int at[3];
  lua_newtable(lua);
  set_string(lua, "op", gen_ops[node->op].name);
  set_integer(lua, "slot", node->slot);
  set_integer(lua, "node", read.node);
  set_integer(lua, "id", (lua_Integer)gen_key(read));
  for (int axis = 0; axis < 3; axis++)
    at[axis] = node->op == GEN_GATHER ? (int)node->constant >> axis & 1 : read.at[axis];
  set_triple(lua, "at", at);
  if (node->op != GEN_GATHER) return;
  lua_newtable(lua);
  for (int axis = 0; axis < 3; axis++) {
    lua_pushinteger(lua, (lua_Integer)gen_key(gen_argument(graph, read, axis)));
    lua_rawseti(lua, -2, axis + 1);
  }
  lua_setfield(lua, -2, "indices");
}

// kernel:sources(value) lists the reads that it changes smoothly with.
static int sources(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  GenValues found = {0};
  gen_list_sources(&kernel->graph, check_value(lua, 2, kernel), &found);
  lua_newtable(lua);
  for (int n = 0; n < found.count; n++) {
    push_read(lua, &kernel->graph, found.items[n]);
    lua_rawseti(lua, -2, n + 1);
  }
  free(found.items);
  raise_if(lua, kernel->graph.error);
  return 1;
}

static const bool *push_flags(lua_State *lua, int index, const char *key, int count) {
  bool *flags = push_scratch(lua, (size_t)count + 1);
  for (int n = lua_getfield(lua, index, key) == LUA_TNIL ? count : 0; n < count; n++) {
    lua_geti(lua, -1, n);
    flags[n] = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
  }
  return flags;
}

// From { inputs, params, stops, most_points }, in which the slots and nodes are keys.
static GenWanted push_wanted(lua_State *lua, int index, const GenKernel *kernel) {
  lua_getfield(lua, index, "most_points");
  int most_points = (int)lua_tointeger(lua, -1);
  return (GenWanted){push_flags(lua, index, "inputs", kernel->inputs.count),
                     push_flags(lua, index, "params", kernel->params.count),
                     push_flags(lua, index, "stops", kernel->graph.nodes.count), most_points};
}

static GenValues push_values(lua_State *lua, int index, const GenKernel *kernel) {
  GenValues values = {.count = (int)luaL_len(lua, index)};
  values.items = push_scratch(lua, (size_t)(values.count + 1) * sizeof(GenValue));
  for (int n = 0; n < values.count; n++, lua_pop(lua, 1)) {
    lua_geti(lua, index, n + 1);
    values.items[n] = check_value(lua, -1, kernel);
  }
  return values;
}

// kernel:mark_clips(output, old), where `old` wants the inputs that are the output's field.
static int mark_clips(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  gen_mark_clips(&kernel->graph, check_value(lua, 2, kernel), push_wanted(lua, 3, kernel));
  raise_if(lua, kernel->graph.error);
  return 0;
}

// kernel:joints(values, wanted) lists them as reads, each with its `level`.
static int joints(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  GenValues values = push_values(lua, 2, kernel);
  GenJoints found = {0};
  gen_list_joints(&kernel->graph, &values, push_wanted(lua, 3, kernel), &found);
  lua_newtable(lua);
  for (int n = 0; n < found.count; n++) {
    push_read(lua, &kernel->graph, found.items[n].value);
    set_integer(lua, "level", found.items[n].level);
    lua_rawseti(lua, -2, n + 1);
  }
  free(found.items);
  raise_if(lua, kernel->graph.error);
  return 1;
}

// kernel:pull(seeds, wanted, is_transposed) lists the wanted reads, each with its `adjoint`. A seed is
// { value, adjoint, condition }.
static int pull(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  bool is_transposed = lua_toboolean(lua, 4);
  GenWanted wanted = push_wanted(lua, 3, kernel);
  GenAdjoints seeds = {.count = (int)luaL_len(lua, 2)}, reads = {0};
  seeds.items = push_scratch(lua, (size_t)(seeds.count + 1) * sizeof(GenAdjoint));
  for (int n = 0; n < seeds.count; n++) {
    lua_geti(lua, 2, n + 1);
    for (int part = 1; part <= 3; part++) lua_geti(lua, -part, part);
    seeds.items[n] =
        (GenAdjoint){check_value(lua, -3, kernel), check_value(lua, -2, kernel), check_value(lua, -1, kernel)};
    lua_pop(lua, 4);
  }
  gen_pull(&kernel->graph, &seeds, wanted, is_transposed, &reads);
  lua_newtable(lua);
  for (int n = 0; n < reads.count; n++) {
    push_read(lua, &kernel->graph, reads.items[n].of);
    set_integer(lua, "adjoint", (lua_Integer)gen_key(reads.items[n].adjoint));
    lua_rawseti(lua, -2, n + 1);
  }
  free(reads.items);
  raise_if(lua, kernel->graph.error);
  return 1;
}

// kernel:size(values) counts what they depend on, with each offset of a node apart.
static int size(lua_State *lua) {
  const GenKernel *kernel = check_kernel(lua);
  GenValues values = push_values(lua, 2, kernel);
  GenWalk walk = {0};
  for (int n = 0; n < values.count; n++) gen_walk(&walk, &kernel->graph, values.items[n]);
  lua_pushinteger(lua, walk.order.count);
  gen_walk_free(&walk);
  return 1;
}

// kernel:substitute(value, leaf, replacement)
static int substitute(lua_State *lua) {
  GenKernel *kernel = check_kernel(lua);
  GenValue value = gen_substitute(&kernel->graph, check_value(lua, 2, kernel), check_value(lua, 3, kernel),
                                  check_value(lua, 4, kernel));
  raise_if(lua, kernel->graph.error);
  lua_pushinteger(lua, (lua_Integer)gen_key(value));
  return 1;
}

// runtime:keep(component, heir, by_next_pass)
static int keep(lua_State *lua) {
  Error error;
  return queue_keep(check_runtime(lua, 1), check_handle(lua, 2), check_handle(lua, 3), lua_toboolean(lua, 4), &error)
             ? 0
             : raise_error(lua, &error);
}

// runtime:measure(component) gives the bytes of its slab, and its cells along x.
static int measure(lua_State *lua) {
  check_runtime(lua, 1);
  const Component *component = check_handle(lua, 2);
  lua_pushinteger(lua, component->grid->layout.size * gen_types[component->type].size);
  lua_pushinteger(lua, component->layout->cells[0]);
  return 2;
}

// runtime:scatter(target, parts, from, to), where a part is { amounts, i, j, k, at = offset }
static int scatter(lua_State *lua) {
  Box range;
  read_triple(lua, 4, 0, range.from);
  read_triple(lua, 5, 1, range.to);
  int count = (int)luaL_len(lua, 3);
  Scattered *parts = push_scratch(lua, (size_t)(count + 1) * sizeof *parts);
  for (int n = 0; n < count; n++, lua_pop(lua, 5)) {
    lua_geti(lua, 3, n + 1);
    triple_field(lua, -1, "at", 0, parts[n].offset);
    for (int item = 1; item <= 4; item++) lua_geti(lua, -item, item);
    parts[n].amounts = check_handle(lua, -4);
    for (int axis = 0; axis < 3; axis++) parts[n].indices[axis] = lua_touserdata(lua, axis - 3);
  }
  Error error;
  return !count || scatter_add(check_runtime(lua, 1), check_handle(lua, 2), parts, count, range, &error)
             ? 0
             : raise_error(lua, &error);
}

const luaL_Reg adjoint_kernel_methods[] = {
    {"copy", copy}, {"sources", sources},       {"pull", pull}, {"mark_clips", mark_clips}, {"joints", joints},
    {"size", size}, {"substitute", substitute}, {NULL, NULL}};
const luaL_Reg adjoint_runtime_methods[] = {{"keep", keep}, {"measure", measure}, {"scatter", scatter}, {NULL, NULL}};
