// A component's values to and from Lua lists and pictures.
// Each function takes the runtime first, and a component second.
#include "src/binding/binding.h"
#include "src/schedule/queue.h"
#include "src/schedule/storage.h"

#include <math.h>
#include <string.h>

Slab open_slab(lua_State *lua, Component *component, bool to_write) {
  Slab slab = {0};
  Error error;
  if (to_write && lua_istable(lua, 1)) {
    lua_getfield(lua, 1, "before_upload");
    lua_pushvalue(lua, 1);
    lua_pushlightuserdata(lua, component);
    lua_call(lua, 2, 0);
  }
  if (!(to_write ? queue_open_to_write : queue_open_to_read)(check_runtime(lua, 1), component, &slab, &error))
    raise_error(lua, &error);
  return slab;
}

double *push_block(lua_State *lua, Box range) {
  int64_t cells = box_cells(range);
  return push_temporary(lua, (size_t)(cells < LAYOUT_BLOCK ? cells : LAYOUT_BLOCK) * sizeof(double));
}

// native.read_values(runtime, component, from, to, every?) gives all the values, or the first of each `every`.
static int read_values(lua_State *lua) {
  Slab slab = open_slab(lua, check_handle(lua, 2), false);
  Box range;
  read_triple(lua, 3, 0, range.from);
  read_triple(lua, 4, 1, range.to);
  lua_Integer every = luaL_optinteger(lua, 5, 1), length = 0, i = 0;
  luaL_argcheck(lua, every > 0, 5, "not positive");
  double *values = push_block(lua, range);
  lua_newtable(lua);
  Error error;
  for (Box block = {0}; layout_next_block(slab.layout, range, &block);) {
    if (!cluster_read(slab, block, values, true, &error)) return raise_error(lua, &error);
    for (int64_t cells = box_cells(block); i < cells; i += every) {
      lua_pushnumber(lua, values[i]);
      lua_rawseti(lua, -2, ++length);
    }
    i -= box_cells(block);
  }
  return 1;
}

// slab_write fills the gaps between a block's rows, where a part of a field has cells to keep.
static bool write_rows(Slab slab, Box block, const double *values, Error *error) {
  for (int k = block.from[2]; k < block.to[2]; k++)
    for (int j = block.from[1]; j < block.to[1]; j++, values += block.to[0] - block.from[0])
      if (!slab_write(slab, (Box){{block.from[0], j, k}, {block.to[0], j + 1, k + 1}}, values, error)) return false;
  return true;
}

// native.write_values(runtime, component, list, from, to)
// Returns the position of the first value that the field cannot hold, if there is one.
static int write_values(lua_State *lua) {
  Component *component = check_handle(lua, 2);
  Box range;
  read_triple(lua, 4, 0, range.from);
  read_triple(lua, 5, 1, range.to);
  bool is_part = box_cells(range) < box_cells(layout_interior(component->layout));
  if (is_part) open_slab(lua, component, false); // The rest must have values.
  Slab slab = open_slab(lua, component, true);
  double *values = push_block(lua, range);
  lua_Integer taken = 0;
  Error error;
  for (Box block = {0}; layout_next_block(slab.layout, range, &block);) {
    for (int64_t i = 0, cells = box_cells(block); i < cells; i++) {
      lua_geti(lua, 3, ++taken);
      values[i] = lua_type(lua, -1) == LUA_TNUMBER ? lua_tonumber(lua, -1) : (double)NAN;
      lua_pop(lua, 1);
      if (element_can_hold(slab.type, values[i])) continue;
      lua_pushinteger(lua, taken);
      return 1;
    }
    if (!(is_part ? write_rows : slab_write)(slab, block, values, &error)) return raise_error(lua, &error);
  }
  return 0;
}

typedef struct {
  int fast, slow;                // The plane's axes, in the grid's order.
  int64_t width, height;         // In pixels, along those.
  int64_t column_step, row_step; // From one to the next, among the means.
  double *means, least, greatest;
  double *block; // Room for the values of one.
  // With a mask, only the other cells count: `shares` is their part of each pixel.
  Component *mask;
  double *shares, *mask_block;
} Picture;

static void add_band(lua_State *lua, Picture *picture, Slab slab, Box range) {
  int fast = picture->fast, slow = picture->slow;
  int64_t width = picture->width, height = picture->height;
  int64_t nx = slab.layout->cells[fast], ny = slab.layout->cells[slow];
  range = box_with_rows(slab.layout, range,
                        rows_within(box_rows(slab.layout, range), box_rows(slab.layout, layout_own(slab.layout))));
  double least = picture->least, greatest = picture->greatest;
  Slab mask = picture->mask ? open_slab(lua, picture->mask, false) : slab;
  Error error;
  for (Box block = {0}; layout_next_block(slab.layout, range, &block);) {
    if (!slab_read(slab, block, picture->block, &error)) raise_error(lua, &error);
    if (picture->mask && !slab_read(mask, block, picture->mask_block, &error)) raise_error(lua, &error);
    const double *value = picture->block;
    for (int64_t j = block.from[slow]; j < block.to[slow]; j++) {
      // Pixel p covers the cells from ceil(p n / size).
      int64_t row = j * height / ny, rows = ((row + 1) * ny + height - 1) / height - (row * ny + height - 1) / height;
      for (int64_t i = block.from[fast], column = i * width / nx; i < block.to[fast]; column++) {
        int64_t end = ((column + 1) * nx + width - 1) / width;
        int64_t covered = rows * (end - (column * nx + width - 1) / width);
        double weight = 1 / (double)covered, sum = 0, share = 0;
        for (; i < end && i < block.to[fast]; i++, value++) {
          if (picture->mask && picture->mask_block[value - picture->block] > 0) continue;
          sum += weight * *value;
          share += weight;
          least = *value < least ? *value : least;
          greatest = *value > greatest ? *value : greatest;
        }
        int64_t pixel = row * picture->row_step + column * picture->column_step;
        picture->means[pixel] += sum;
        if (picture->mask) picture->shares[pixel] += share;
      }
    }
  }
  picture->least = least, picture->greatest = greatest;
}

// Memory that only a picture needs is given back after each band, so that a large grid never holds all of it.
static void compute_band(lua_State *lua, Picture *picture, Component *scratch, Box band) {
  Runtime *runtime = check_runtime(lua, 1);
  uint64_t held = runtime->slab_bytes;
  scratch->is_discarded = false;
  lua_pushvalue(lua, 6);
  lua_pushinteger(lua, band.from[picture->slow]);
  lua_pushinteger(lua, band.to[picture->slow] - 1);
  lua_call(lua, 2, 0);
  add_band(lua, picture, open_slab(lua, scratch, false), band);
  if (runtime->slab_bytes > held) storage_release(runtime, scratch);
}

// A body's true outline leaves parts of its outer cells in sight, so those take the mean of the open pixels round them.
static void fill_masked(const Picture *picture, int width, int height) {
  for (int n = 0; n < width * height; n++) {
    if (picture->shares[n] > 0) continue;
    double mean = 0, count = 0;
    for (int j = greater(0, n / width - 1); j < lesser(height, n / width + 2); j++)
      for (int i = greater(0, n % width - 1); i < lesser(width, n % width + 2); i++)
        if (picture->shares[j * width + i] > 0) count++, mean += picture->means[j * width + i] / 8;
    picture->means[n] = mean / count * 8;
  }
}

// native.sample(runtime, component, plane, width, height, compute?, mask?) averages one plane down to a picture's size.
// The plane is { the axis to the right, the axis upward, its cell along the third }, all from 0.
// `compute(first, last)` writes those cells along the later of its axes into the component, a band at a time.
// Returns the means as 16-bit levels between the least and the greatest value of any cell, then those two.
static int sample(lua_State *lua) {
  enum { BAND_CELLS = 1 << 19 };
  Component *component = check_handle(lua, 2);
  Box range = layout_interior(component->layout), band;
  int plane[3];
  read_triple(lua, 3, 0, plane);
  int fast = lesser(plane[0], plane[1]), slow = greater(plane[0], plane[1]), normal = 3 - fast - slow;
  luaL_argcheck(lua, fast >= 0 && fast < slow && slow < 3, 3, "not two axes");
  range.from[normal] = plane[2];
  range.to[normal] = plane[2] + 1;
  int64_t width = luaL_checkinteger(lua, 4), height = luaL_checkinteger(lua, 5);
  bool is_computed = lua_toboolean(lua, 6);
  Component *mask = lua_toboolean(lua, 7) ? check_handle(lua, 7) : NULL;
  double *means = push_temporary(lua, (size_t)(width * height) * sizeof(double));
  Picture picture = {fast,        slow, width, height, 1, width, means, INFINITY, -INFINITY, push_block(lua, range),
                     .mask = mask};
  if (fast != plane[0])
    picture.width = height, picture.height = width, picture.column_step = width, picture.row_step = 1;
  if (mask) picture.shares = push_temporary(lua, (size_t)(width * height) * sizeof(double));
  if (mask) picture.mask_block = push_block(lua, range);
  if (!is_computed) add_band(lua, &picture, open_slab(lua, component, false), range);
  for (band = range; is_computed && band.from[slow] < range.to[slow]; band.from[slow] = band.to[slow]) {
    band.to[slow] = lesser(range.to[slow], band.from[slow] + greater(1, BAND_CELLS / range.to[fast]));
    compute_band(lua, &picture, component, band);
  }
  double extremes[] = {picture.least, -picture.greatest};
  world_sum(means, (int)(width * height));
  world_least(extremes, 2);
  if (mask) world_sum(picture.shares, (int)(width * height));
  for (int64_t n = 0; mask && n < width * height; n++) means[n] /= picture.shares[n];
  if (mask) fill_masked(&picture, (int)width, (int)height);
  bool is_empty = extremes[0] > -extremes[1];
  double least = is_empty ? 0 : extremes[0], greatest = is_empty ? 0 : -extremes[1];
  uint16_t *levels = push_temporary(lua, (size_t)(width * height) * sizeof *levels);
  for (int64_t n = 0; n < width * height; n++) // Halved against overflow.
    levels[n] = (uint16_t)(UINT16_MAX * fmin(1, fmax(0, (means[n] / 2 - least / 2) / (greatest / 2 - least / 2))));
  lua_pushlstring(lua, (const char *)levels, (size_t)(width * height) * sizeof *levels);
  lua_pushnumber(lua, least);
  lua_pushnumber(lua, greatest);
  return 3;
}

const luaL_Reg value_functions[] = {
    {"read_values", read_values}, {"write_values", write_values}, {"sample", sample}, {NULL, NULL}};
