// What checkpoints need beside NetCDF: digests, and a file that grows.
#include "src/binding/binding.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { SHARE_BITS = 32 }; // Each rank's share of a digest is this short, so that doubles add them exactly.

static int hash(lua_State *lua) {
  size_t size;
  const char *bytes = luaL_checklstring(lua, 1, &size);
  lua_pushinteger(lua, (lua_Integer)XXH3_64bits(bytes, size));
  return 1;
}

static bool hash_plain(lua_State *lua, int index, uint64_t *digest) {
  int type = lua_type(lua, index);
  lua_Integer whole = type == LUA_TBOOLEAN ? lua_toboolean(lua, index) : 0;
  lua_Number number = 0;
  size_t size = sizeof whole;
  const void *bytes = &whole;
  if (type == LUA_TSTRING) bytes = lua_tolstring(lua, index, &size);
  else if (lua_isinteger(lua, index)) whole = lua_tointeger(lua, index), type = LUA_NUMTYPES;
  else if (type == LUA_TNUMBER) number = lua_tonumber(lua, index), bytes = &number;
  else if (type != LUA_TBOOLEAN) return false;
  *digest = XXH3_64bits_withSeed(bytes, size, *digest + (uint64_t)type);
  return true;
}

// native.hash_flat(value) gives a digest of a table of numbers, strings and booleans, and the sum of its floats'
// magnitudes; or nothing for any other value. Such tables can be very long, or very many.
static int hash_flat(lua_State *lua) {
  if (!lua_istable(lua, 1) || lua_getmetatable(lua, 1)) return 0;
  uint64_t total = 0;
  double size = 0;
  for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
    uint64_t digest = 0;
    if (!hash_plain(lua, -2, &digest) || !hash_plain(lua, -1, &digest)) return 0;
    total += digest;
    double number = lua_type(lua, -1) == LUA_TNUMBER && !lua_isinteger(lua, -1) ? lua_tonumber(lua, -1) : 0;
    size += isfinite(number) ? fabs(number) : 0;
  }
  lua_pushinteger(lua, (lua_Integer)total);
  lua_pushnumber(lua, size);
  return 2;
}

// native.fingerprint(runtime, component, with_size) gives a digest of the values that is the same on any number of
// ranks, and a mean of their magnitudes that is weighted by place.
static int fingerprint(lua_State *lua) {
  Slab slab = open_slab(lua, check_handle(lua, 2), false);
  bool with_size = lua_toboolean(lua, 3);
  Box whole = layout_interior(slab.layout), range = layout_own(slab.layout);
  double *values = push_block(lua, range), totals[3] = {0};
  uint64_t digests[2] = {0};
  Error error;
  for (Box block = {0}; layout_next_block(slab.layout, range, &block);) {
    // Ranks own parts of a list's one line, so the first rank takes it all.
    if (!(slab.layout->listing ? cluster_read(slab, block, values, false, &error)
                               : slab_read(slab, block, values, &error)))
      return raise_error(lua, &error);
    if (slab.layout->listing && world_rank()) continue;
    size_t width = (size_t)(block.to[0] - block.from[0]);
    const double *line = values;
    for (int64_t k = block.from[2]; k < block.to[2]; k++)
      for (int64_t j = block.from[1]; j < block.to[1]; j++, line += width) {
        uint64_t first = (uint64_t)((k * whole.to[1] + j) * whole.to[0] + block.from[0]);
        XXH128_hash_t digest = XXH3_128bits_withSeed(line, width * sizeof *line, first);
        digests[0] += digest.low64, digests[1] += digest.high64;
        for (size_t i = 0; with_size && i < width; i++) totals[2] += fabs(line[i]) * (double)(1 + (first + i) % 7);
      }
  }
  for (int n = 0; n < 2; n++) totals[n] = (uint32_t)digests[n];
  world_sum(totals, 3);
  lua_pushinteger(lua, (lua_Integer)((uint64_t)totals[0] << SHARE_BITS | (uint32_t)(uint64_t)totals[1]));
  lua_pushnumber(lua, totals[2] / (double)box_cells(whole));
  return 2;
}

// native.write_at(path, offset, bytes) ends the file with them, and returns once they are on the disk.
static int write_at(lua_State *lua) {
  size_t size;
  const char *path = luaL_checkstring(lua, 1), *bytes = luaL_checklstring(lua, 3, &size);
  off_t offset = luaL_checkinteger(lua, 2);
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  ssize_t count = file;
  while (count >= 0 && size && (count = pwrite(file, bytes, size, offset)) > 0)
    bytes += count, offset += count, size -= (size_t)count;
  Error error;
  bool ok = (count >= 0 && !ftruncate(file, offset) && !fsync(file)) ||
            FAIL(&error, "cannot write %s: %s", path, strerror(errno));
  if (file >= 0) close(file);
  return ok ? 0 : raise_error(lua, &error);
}

const luaL_Reg checkpoint_functions[] = {
    {"hash", hash}, {"hash_flat", hash_flat}, {"fingerprint", fingerprint}, {"write_at", write_at}, {NULL, NULL}};
