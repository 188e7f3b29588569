// Reads the numbers of a grid that is text. GDAL is slower, takes any other word for 0, and does not count them.
#include "src/binding/binding.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { END_OF_TEXT = 0x1a, EXACT_DIGITS = 15, LONGEST_NUMBER = 400 };

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == END_OF_TEXT; }

// A number with a decimal point or comma, or NaN.
static bool read_any(lua_State *lua, const char *word, size_t length, double *value) {
  char copy[LONGEST_NUMBER + 1];
  size_t sign = *word == '-' || *word == '+';
  *value = (double)NAN;
  if (length == sign + 3 && !strncasecmp(word + sign, "nan", 3)) return true;
  if (length > LONGEST_NUMBER || strspn(word, "0123456789+-.,eE") != length) return false;
  for (size_t n = 0; n < length; n++) copy[n] = (char)(word[n] == ',' ? '.' : word[n]);
  copy[length] = '\0';
  if (!lua_stringtonumber(lua, copy)) return false;
  *value = lua_tonumber(lua, -1);
  lua_pop(lua, 1);
  return true;
}

// A short decimal is a quotient of two exact numbers, and so is rounded correctly (Clinger 1990).
static bool read_short(const char *at, const char *end, double *value) {
  double digits = 0, divisor = *at == '-' ? -1 : 1;
  int count = 0, marks = 0;
  for (at += *at == '-'; at < end; at++)
    if (*at >= '0' && *at <= '9') digits = 10 * digits + (*at - '0'), divisor *= marks ? 10 : 1, count++;
    else if (*at != '.' || marks++) return false;
  *value = digits / divisor;
  return count > 0 && count <= EXACT_DIGITS;
}

// native.read_numbers(text, at, most) gives a block of the doubles from that place on, and their count. If a word comes
// next, it also gives the place of that.
static int read_numbers(lua_State *lua) {
  size_t size, most = (size_t)luaL_checkinteger(lua, 3), count = 0;
  const char *text = luaL_checklstring(lua, 1, &size), *at = text + luaL_checkinteger(lua, 2) - 1, *end = text + size;
  double *values = lua_newuserdatauv(lua, most * sizeof *values, 0);
  for (const char *next;; at = next, count++) {
    while (is_blank(*at)) at++;
    for (next = at; next < end && !is_blank(*next);) next++;
    if (at == end || count == most) break;
    if (!read_short(at, next, &values[count]) && !read_any(lua, at, (size_t)(next - at), &values[count])) break;
  }
  lua_pushinteger(lua, (lua_Integer)count);
  if (at < end) lua_pushinteger(lua, at - text + 1);
  return at < end ? 3 : 2;
}

const luaL_Reg ascii_grid_functions[] = {{"read_numbers", read_numbers}, {NULL, NULL}};
