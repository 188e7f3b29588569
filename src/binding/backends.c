// The back ends: opening one, and what this machine offers them.
#include "src/binding/binding.h"
#include "src/cpu/compiler.h"
#include "src/cpu/cpu.h"
#include "src/twin/twin.h"
#include "src/vulkan/instance.h"
#include "src/vulkan/spirv.h"
#include "src/vulkan/vulkan.h"

static Backend *open_twin(BackendOptions options, Error *error) {
  options.compiles_all = true;
  Backend *cpu = cpu_open(options, error), *vulkan = cpu ? vulkan_open(options, error) : NULL;
  if (cpu && !vulkan) cpu->close(cpu);
  return vulkan ? twin_open(cpu, vulkan, error) : NULL;
}

Backend *open_backend(lua_State *lua) {
  static Backend *(*const openers[])(BackendOptions, Error *) = {cpu_open, vulkan_open, open_twin};
  int which = luaL_checkoption(lua, 1, NULL, (const char *[]){"cpu", "vulkan", "twin", NULL}), place, ranks;
  world_machine(&place, &ranks);
  BackendOptions options = {.threads = (int)luaL_optinteger(lua, 2, 0),
                            .device = (int)luaL_optinteger(lua, 3, -1),
                            .stress = lua_toboolean(lua, 4),
                            .neighbours = ranks - 1,
                            .place = place};
  Error error;
  Backend *backend = openers[which](options, &error);
  bool ok = world_agree(backend, &error);
  if (!ok && backend) backend->close(backend);
  if (ok && world_size() > 1) ok = (backend = cluster_open(backend, &error));
  if (!ok) raise_error(lua, &error);
  return backend;
}

static int describe_compilers(lua_State *lua) {
  Compiler compiler;
  Error error;
  bool ok = compiler_open(&compiler, &error);
  lua_newtable(lua);
  set_string(lua, "c", ok ? compiler.version : error.message);
  set_string(lua, "glsl", spirv_maker());
  set_string(lua, "cache", compiler.cache.folder.text);
  compiler_close(&compiler);
  return 1;
}

static int list_devices(lua_State *lua) {
  Instance instance;
  Error error;
  bool ok = instance_open(&instance, &error);
  lua_newtable(lua);
  for (int i = 0; i < instance.adapter_count; i++) {
    const Adapter *adapter = &instance.adapters[i];
    lua_newtable(lua);
    set_string(lua, "name", adapter->properties.deviceName);
    set_string(lua, "kind", adapter_kind(adapter));
    set_string(lua, "lacks", adapter->lacks);
    set_boolean(lua, "has_f64", adapter->has_f64);
    lua_rawseti(lua, -2, i + 1);
  }
  instance_close(&instance);
  return ok ? 1 : raise_error(lua, &error);
}

const luaL_Reg backend_functions[] = {{"compilers", describe_compilers}, {"devices", list_devices}, {NULL, NULL}};
