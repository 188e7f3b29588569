// A component's values to and from a host's array of doubles, x fastest. Only the library has these.
// Each function takes the runtime, a component, its count along each axis, and the array's address.
#include "src/binding/binding.h"

#include <math.h>

static Box check_range(lua_State *lua) {
  Box range = {0};
  read_triple(lua, 3, 1, range.to);
  return range;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): a request can hold only numbers.
static double *check_array(lua_State *lua) { return (double *)(uintptr_t)luaL_checkinteger(lua, 4); }

static int read_array(lua_State *lua) {
  Slab slab = open_slab(lua, check_handle(lua, 2), false);
  Box range = check_range(lua);
  double *values = check_array(lua);
  Error error;
  for (Box block = {0}; layout_next_block(slab.layout, range, &block); values += box_cells(block))
    if (!slab_read(slab, block, values, &error)) return raise_error(lua, &error);
  return 0;
}

// Changes nothing, and gives the offset and value of the first that the component cannot hold. With a mask as the
// fifth argument, a NaN in one of its cells is replaced in the array by what the component has there.
static int check_values(lua_State *lua) {
  Component *component = check_handle(lua, 2), *mask = lua_toboolean(lua, 5) ? check_handle(lua, 5) : NULL;
  Box range = check_range(lua);
  double *values = check_array(lua), *marks = push_block(lua, range), *held = push_block(lua, range);
  int64_t offset = 0;
  Error error;
  for (Box block = {0}; layout_next_block(component->layout, range, &block);) {
    bool is_read = false;
    for (int64_t n = 0, cells = box_cells(block); n < cells; n++, offset++) {
      if (mask && isnan(values[offset])) {
        if (!is_read && !(slab_read(open_slab(lua, mask, false), block, marks, &error) &&
                          slab_read(open_slab(lua, component, false), block, held, &error)))
          return raise_error(lua, &error);
        is_read = true;
        if (marks[n] > 0) values[offset] = held[n];
      }
      if (element_can_hold(component->type, values[offset])) continue;
      lua_pushinteger(lua, offset);
      lua_pushnumber(lua, values[offset]);
      return 2;
    }
  }
  return 0;
}

static int write_array(lua_State *lua) {
  Slab slab = open_slab(lua, check_handle(lua, 2), true);
  Box range = check_range(lua);
  const double *values = check_array(lua);
  Error error;
  for (Box block = {0}; layout_next_block(slab.layout, range, &block); values += box_cells(block))
    if (!slab_write(slab, block, values, &error)) return raise_error(lua, &error);
  return 0;
}

const luaL_Reg array_functions[] = {
    {"read_array", read_array}, {"check_array", check_values}, {"write_array", write_array}, {NULL, NULL}};
