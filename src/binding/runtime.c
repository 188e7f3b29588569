// A run's runtime, and the things that it owns, from Lua.
#include "src/binding/binding.h"
#include "src/schedule/batch.h"
#include "src/schedule/in_place.h"
#include "src/schedule/lists.h"
#include "src/schedule/queue.h"
#include "src/schedule/storage.h"
#include "src/twin/twin.h"

Runtime *check_runtime(lua_State *lua, int index) {
  if (!lua_istable(lua, index)) return check_box(lua, index, RUNTIME_CLASS);
  lua_getfield(lua, index, "native");
  Runtime *runtime = check_box(lua, -1, RUNTIME_CLASS);
  lua_pop(lua, 1);
  return runtime;
}

// native.runtime(backend, threads, device, stress)
static int new_runtime(lua_State *lua) {
  lua_settop(lua, 4);
  void **box = push_box(lua, RUNTIME_CLASS);
  Error error;
  *box = runtime_open(open_backend(lua), lua_toboolean(lua, 4), &error);
  return *box ? 1 : raise_error(lua, &error);
}

static int close_runtime(lua_State *lua) {
  void **box = luaL_checkudata(lua, 1, RUNTIME_CLASS);
  runtime_close(*box);
  *box = NULL;
  return 0;
}

static int push_handle(lua_State *lua, void *handle, const Error *error) {
  if (!handle) return raise_error(lua, error);
  lua_pushlightuserdata(lua, handle);
  return 1;
}

// runtime:grid(dim, cells, periodic), with 0 or 1 for each axis in `periodic`
static int new_grid(lua_State *lua) {
  int cells[3], periodic[3];
  read_triple(lua, 3, 1, cells);
  read_triple(lua, 4, 0, periodic);
  Error error;
  return push_handle(lua,
                     runtime_grid(check_runtime(lua, 1), (int)luaL_checkinteger(lua, 2), cells,
                                  (bool[3]){periodic[0], periodic[1], periodic[2]}, &error),
                     &error);
}

// runtime:component(grid, precision, name, face), with axes counted from 0
static int new_component(lua_State *lua) {
  Error error;
  return push_handle(lua,
                     runtime_component(check_runtime(lua, 1), check_handle(lua, 2), check_type(lua, 3),
                                       (int)luaL_optinteger(lua, 5, -1), luaL_checkstring(lua, 4), &error),
                     &error);
}

static int new_parameter(lua_State *lua) {
  Error error;
  return push_handle(lua, runtime_parameter(check_runtime(lua, 1), luaL_checknumber(lua, 2), &error), &error);
}

static int new_program(lua_State *lua) {
  Runtime *runtime = check_runtime(lua, 1);
  Error error;
  return push_handle(lua, runtime_program(runtime, take_kernel(lua, 2), &error), &error);
}

static void *handle_in(lua_State *lua, const char *list, int n) {
  lua_getfield(lua, 2, list);
  lua_geti(lua, -1, n + 1);
  void *handle = check_handle(lua, -1);
  lua_pop(lua, 2);
  return handle;
}

// `filled` has { below, above } for each input.
static void read_filled(lua_State *lua, Binding *binding) {
  int inputs = binding->program->kernel->inputs.count, depths[3];
  binding->filled = calloc((size_t)inputs + 1, sizeof(Reach));
  raise_if(lua, binding->filled ? NULL : "out of memory");
  for (int n = 0; binding->filled && n < 2 * inputs; n++, lua_pop(lua, 2)) {
    lua_geti(lua, -1, n / 2 + 1);
    lua_geti(lua, -1, n % 2 + 1);
    read_triple(lua, lua_gettop(lua), 0, depths);
    for (int axis = 0; axis < 3; axis++) binding->filled[n / 2].beyond[axis][n % 2] = (int8_t)depths[axis];
  }
}

// runtime:bind { program, grid, other, next, label, from, to, inputs, params, outputs, names, filled }
static int new_binding(lua_State *lua) {
  Error error;
  Binding *binding = runtime_binding(check_runtime(lua, 1), handle_field(lua, 2, "program"),
                                     handle_field(lua, 2, "grid"), string_field(lua, 2, "label"), &error);
  if (!binding) return raise_error(lua, &error);
  const GenKernel *kernel = binding->program->kernel;
  binding->other = handle_field(lua, 2, "other");
  if (lua_getfield(lua, 2, "next") != LUA_TNIL) binding->next = check_handle(lua, -1);
  triple_field(lua, 2, "from", 0, binding->range.from);
  triple_field(lua, 2, "to", 1, binding->range.to);
  for (int n = 0; n < kernel->inputs.count; n++) binding->inputs[n] = handle_in(lua, "inputs", n);
  for (int n = 0; n < kernel->params.count; n++) binding->params[n] = handle_in(lua, "params", n);
  for (int n = 0; kernel->reduce == GEN_STORE && n < kernel->outputs.count; n++)
    binding->outputs[n] = handle_in(lua, "outputs", n);
  binding->region = binding->range;
  list_bound(binding);
  lua_getfield(lua, 2, "names");
  for (int n = 0; n < binding_name_count(binding); n++) {
    lua_geti(lua, -1, n + 1);
    if (!binding_name_output(binding, n, luaL_checkstring(lua, -1), &error)) return raise_error(lua, &error);
    lua_pop(lua, 1);
  }
  if (lua_getfield(lua, 2, "filled") != LUA_TNIL) read_filled(lua, binding);
  bool ok = binding->filled ? queue_widen(check_runtime(lua, 1), binding, &error) : in_place_pair(binding, &error);
  ok = ok && runtime_expect(check_runtime(lua, 1), binding, &error);
  return push_handle(lua, ok ? binding : NULL, &error);
}

// runtime:set_boundary(component, axis, side, binding), counting from 0
static int set_boundary(lua_State *lua) {
  check_runtime(lua, 1);
  Component *component = check_handle(lua, 2);
  component->boundary[luaL_checkinteger(lua, 3)][luaL_checkinteger(lua, 4)] = check_handle(lua, 5);
  return 0;
}

// runtime:set_wall(component, side, binding)
static int set_wall(lua_State *lua) {
  check_runtime(lua, 1);
  Component *component = check_handle(lua, 2);
  component->wall[luaL_checkinteger(lua, 3)] = check_handle(lua, 4);
  return 0;
}

// runtime:transform(from, to, axis, basis, inverse)
static int transform(lua_State *lua) {
  static const char *const bases[] = {"periodic", "even even", "odd odd", "even odd", "odd even", NULL};
  Transform wanted = {(Basis)(BASIS_PERIODIC + luaL_checkoption(lua, 5, NULL, bases)), lua_toboolean(lua, 6),
                      (int)luaL_checkinteger(lua, 4)};
  Error error;
  return queue_transform(check_runtime(lua, 1), check_handle(lua, 2), check_handle(lua, 3), wanted, &error)
             ? 0
             : raise_error(lua, &error);
}

// Returns true, or false and the refusal.
static int has_room(lua_State *lua) {
  Error error = {0};
  lua_pushboolean(lua,
                  storage_require(check_runtime(lua, 1), check_handle(lua, 2), (int)luaL_checkinteger(lua, 3), &error));
  lua_pushstring(lua, error.message);
  return 2;
}

static int enqueue(lua_State *lua) {
  Error error;
  return queue_pass(check_runtime(lua, 1), check_handle(lua, 2), &error) ? 0 : raise_error(lua, &error);
}

static int discard(lua_State *lua) {
  Error error;
  return queue_discard(check_runtime(lua, 1), check_handle(lua, 2), &error) ? 0 : raise_error(lua, &error);
}

static int exchange(lua_State *lua) {
  queue_exchange(check_runtime(lua, 1), check_handle(lua, 2), check_handle(lua, 3));
  return 0;
}

// Whether a component has values, and has not been discarded.
static int holds(lua_State *lua) {
  check_runtime(lua, 1);
  lua_pushboolean(lua, ((const Component *)check_handle(lua, 2))->slab != NULL);
  return 1;
}

static int keep_results(lua_State *lua) {
  Error error;
  return queue_keep_results(check_runtime(lua, 1), check_handle(lua, 2), &error) ? 0 : raise_error(lua, &error);
}

static int result_into(lua_State *lua) {
  queue_result_into(check_runtime(lua, 1), (int)luaL_checkinteger(lua, 2) - 1, check_handle(lua, 3));
  return 0;
}

// runtime:results(outputs) gives a list for each output of the reduction that was queued last.
static int results(lua_State *lua) {
  Error error;
  int64_t groups;
  int outputs = (int)luaL_checkinteger(lua, 2);
  const double *values = queue_results(check_runtime(lua, 1), &groups, &error);
  if (!values) return raise_error(lua, &error);
  lua_createtable(lua, outputs, 0);
  for (int output = 1; output <= outputs; output++, values += groups) {
    push_list(lua, values, groups);
    lua_rawseti(lua, -2, output);
  }
  return 1;
}

static int flush(lua_State *lua) {
  Error error;
  return batch_flush(check_runtime(lua, 1), &error) ? 0 : raise_error(lua, &error);
}

static int trim(lua_State *lua) {
  flush(lua);
  storage_trim(check_runtime(lua, 1));
  return 0;
}

static int set_parameter(lua_State *lua) {
  queue_set(check_runtime(lua, 1), check_handle(lua, 2), luaL_checknumber(lua, 3));
  return 0;
}

static int get_parameter(lua_State *lua) {
  Error error;
  double value;
  if (!queue_get(check_runtime(lua, 1), check_handle(lua, 2), &value, &error)) return raise_error(lua, &error);
  lua_pushnumber(lua, value);
  return 1;
}

static int begin_step(lua_State *lua) {
  Runtime *runtime = check_runtime(lua, 1);
  runtime->step = luaL_checkinteger(lua, 2);
  runtime->draws = (int)luaL_optinteger(lua, 3, 0);
  return 0;
}

static int compile_seconds(lua_State *lua) {
  lua_pushnumber(lua, check_runtime(lua, 1)->compile_seconds);
  return 1;
}

// Forgets the failure of passes whose output nothing needs.
static int recover(lua_State *lua) {
  check_runtime(lua, 1)->failure.status = 0;
  return 0;
}

// The signal that has come, once every rank knows of it.
static int interrupted(lua_State *lua) {
  int number = cluster_signal(check_runtime(lua, 1)->backend);
  lua_pushinteger(lua, number);
  return number != 0;
}

static int describe(lua_State *lua) {
  const Runtime *runtime = check_runtime(lua, 1);
  lua_newtable(lua);
  set_string(lua, "device", runtime->backend->device);
  set_integer(lua, "threads", runtime->backend->threads);
  set_boolean(lua, "has_f64", runtime->backend->has_f64);
  set_integer(lua, "memory", (lua_Integer)runtime->backend->memory);
  set_integer(lua, "slab_bytes", (lua_Integer)runtime->slab_bytes);
  set_integer(lua, "draws", runtime->draws);
  set_integer(lua, "messages", cluster_traffic(runtime->backend).messages);
  set_integer(lua, "message_bytes", cluster_traffic(runtime->backend).bytes);
  const QueueCounts *counts = cluster_inner(runtime->backend)->counts;
  if (!counts) return 1;
  set_integer(lua, "dispatches", counts->dispatches);
  set_integer(lua, "barriers", counts->barriers);
  set_integer(lua, "waits", counts->waits);
  return 1;
}

static int differences(lua_State *lua) {
  int count;
  const TwinRow *rows = twin_rows(cluster_inner(check_runtime(lua, 1)->backend), &count);
  lua_newtable(lua);
  for (int i = 0; i < count; i++) {
    lua_newtable(lua);
    set_string(lua, "label", rows[i].label);
    bool is_half = rows[i].kernel->outputs.items[0].type == GEN_F16;
    set_string(lua, "precision", gen_types[is_half ? GEN_F16 : rows[i].kernel->real].name);
    set_integer(lua, "passes", rows[i].passes);
    set_number(lua, "difference", rows[i].difference);
    lua_rawseti(lua, -2, i + 1);
  }
  return 1;
}

const luaL_Reg runtime_methods[] = {{"grid", new_grid},
                                    {"component", new_component},
                                    {"parameter", new_parameter},
                                    {"program", new_program},
                                    {"bind", new_binding},
                                    {"set_boundary", set_boundary},
                                    {"set_wall", set_wall},
                                    {"transform", transform},
                                    {"has_room", has_room},
                                    {"enqueue", enqueue},
                                    {"discard", discard},
                                    {"exchange", exchange},
                                    {"holds", holds},
                                    {"keep_results", keep_results},
                                    {"result_into", result_into},
                                    {"results", results},
                                    {"flush", flush},
                                    {"trim", trim},
                                    {"set", set_parameter},
                                    {"get", get_parameter},
                                    {"begin_step", begin_step},
                                    {"compile_seconds", compile_seconds},
                                    {"interrupted", interrupted},
                                    {"recover", recover},
                                    {"describe", describe},
                                    {"differences", differences},
                                    {"close", close_runtime},
                                    {"__gc", close_runtime},
                                    {NULL, NULL}};
const luaL_Reg runtime_functions[] = {{"runtime", new_runtime}, {NULL, NULL}};
