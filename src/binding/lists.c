// Lists of cells, from Lua. Each function takes the runtime first.
#include "src/schedule/lists.h"

#include "src/binding/binding.h"

enum { MOST_COLUMNS = 5 };

// native.list(runtime, grid)
static int new_list(lua_State *lua) {
  Error error;
  Grid *list = list_new(check_runtime(lua, 1), check_handle(lua, 2), &error);
  if (!list) return raise_error(lua, &error);
  lua_pushlightuserdata(lua, list);
  return 1;
}

static int read_components(lua_State *lua, int index, Component *components[MOST_COLUMNS]) {
  int count = 0;
  lua_geti(lua, index, 1);
  do components[count++] = check_handle(lua, -1);
  while (count < MOST_COLUMNS && lua_geti(lua, index, count + 1) != LUA_TNIL);
  return count;
}

static bool find_cells(Slab mask, Box range, double *values, Entries *entries, Error *error) {
  for (Box block = {0}; layout_next_block(mask.layout, range, &block);) {
    if (!cluster_read(mask, block, values, true, error)) return false;
    const double *value = values;
    for (int k = block.from[2]; k < block.to[2]; k++)
      for (int j = block.from[1]; j < block.to[1]; j++)
        for (int i = block.from[0]; i < block.to[0]; i++)
          if (*value++ > 0 && !LIST_ADD(*entries, (Entry){.cell = {i, j, k}})) return OUT_OF_MEMORY(error);
  }
  return true;
}

// native.list_cells(runtime, columns, mask, from, to) lists the cells where the mask is above 0, and gives their
// number. Only those in the range have changed since the last time.
static int list_cells(lua_State *lua) {
  Component *columns[MOST_COLUMNS];
  int count = read_components(lua, 2, columns);
  Box range, old = columns[0]->grid->listing.bounds;
  read_triple(lua, 4, 0, range.from);
  read_triple(lua, 5, 1, range.to);
  for (int axis = 0; axis < 3; axis++) {
    range.from[axis] = lesser(range.from[axis], old.from[axis]);
    range.to[axis] = greater(range.to[axis], old.to[axis]);
  }
  Slab mask = open_slab(lua, check_handle(lua, 3), false);
  double *values = push_block(lua, range);
  Entries entries = {0};
  Error error;
  bool ok = find_cells(mask, range, values, &entries, &error) &&
            list_fill(check_runtime(lua, 1), columns, count, &entries, &error);
  free(entries.items);
  lua_pushinteger(lua, entries.count);
  return ok ? 1 : raise_error(lua, &error);
}

static Places read_places(lua_State *lua, int index, int axis) {
  if (lua_geti(lua, index, axis + 1) == LUA_TNIL) return (Places){.spacing = 1, .count = 1, .order = 1};
  int table = lua_gettop(lua);
  return (Places){number_field(lua, table, "first"),        number_field(lua, table, "spacing"),
                  number_field(lua, table, "margin"),       (int)number_field(lua, table, "count"),
                  boolean_field(lua, table, "is_periodic"), lesser(MOST_ORDER, (int)number_field(lua, table, "order"))};
}

// native.list_corners(runtime, columns, positions, first, count, places) lists the cells round some of the points,
// unless none has moved since the last time. `places` has the members of Places for each axis.
static int list_corners(lua_State *lua) {
  Component *columns[MOST_COLUMNS], *positions[MOST_COLUMNS];
  int column_count = read_components(lua, 2, columns), dim = read_components(lua, 3, positions);
  bool is_stale = !columns[0]->slab;
  for (int axis = 0; axis < dim; axis++) is_stale |= positions[axis]->changed > columns[0]->changed;
  if (!is_stale) return 0;

  int first = (int)luaL_checkinteger(lua, 4), count = (int)luaL_checkinteger(lua, 5);
  double *x = push_temporary(lua, 3 * (size_t)count * sizeof *x), *y = x + count, *z = y + count;
  Places places[3] = {read_places(lua, 6, 0), read_places(lua, 6, 1), read_places(lua, 6, 2)};
  Box points = {.from = {first}, .to = {first + count, 1, 1}};
  Error error;
  for (int axis = 0; axis < dim; axis++)
    if (!cluster_read(open_slab(lua, positions[axis], false), points, x + (ptrdiff_t)axis * count, true, &error))
      return raise_error(lua, &error);
  Entries entries = {0};
  bool ok = true;
  for (int n = 0; ok && n < count; n++)
    ok = entries_add_point(&entries, places, (double[3]){x[n], y[n], z[n]}, first + n);
  ok = ((ok && entries_sort(&entries, places)) || OUT_OF_MEMORY(&error)) &&
       list_fill(check_runtime(lua, 1), columns, column_count, &entries, &error);
  free(entries.items);
  return ok ? 0 : raise_error(lua, &error);
}

const luaL_Reg list_functions[] = {
    {"list", new_list}, {"list_cells", list_cells}, {"list_corners", list_corners}, {NULL, NULL}};
