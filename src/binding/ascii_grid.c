// Checks the numbers of an ASCII grid before GDAL reads them, as it would take any other word for 0.
#include "src/binding/binding.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

enum { END_OF_TEXT = 0x1a, LONGEST_SHOWN = 40 };

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static const char *skip_digits(const char *at) {
  while (*at >= '0' && *at <= '9') at++;
  return at;
}

// Past a number with a decimal point or comma, or NaN. It stays where it is if there is neither.
static const char *skip_number(const char *word) {
  const char *digits = word + (*word == '-' || *word == '+'), *at = skip_digits(digits);
  if (at == digits && !strncasecmp(at, "nan", 3)) return at + 3;
  bool has_mark = *at == '.' || *at == ',';
  if (has_mark) at = skip_digits(at + 1);
  if (at - digits == has_mark) return word;
  if (*at != 'e' && *at != 'E') return at;
  const char *power = at + 1 + (at[1] == '-' || at[1] == '+');
  return skip_digits(power) > power ? skip_digits(power) : word;
}

static lua_Integer count_lines(const char *from, const char *to) {
  lua_Integer count = 0;
  for (; from < to; from++) count += *from == '\n' || (*from == '\r' && from[1] != '\n');
  return count;
}

// native.read_numbers(path, header, offset, bytes, most, first) gives the header and those bytes of the file as one
// block, and how many numbers follow its `first` bytes, by default the header. If a word comes next, it also gives
// that, and the line breaks before it.
static int read_numbers(lua_State *lua) {
  size_t head, size = (size_t)luaL_checkinteger(lua, 4);
  const char *path = luaL_checkstring(lua, 1), *header = luaL_checklstring(lua, 2, &head);
  lua_Integer offset = luaL_checkinteger(lua, 3), most = luaL_checkinteger(lua, 5), count = 0;
  lua_Integer skipped = luaL_optinteger(lua, 6, (lua_Integer)head);
  char *text = lua_newuserdatauv(lua, head + size + 2, 0), *body = text + head, *end = body + size;
  memcpy(text, header, head);
  FILE *file = fopen(path, "rbe");
  bool ok = file && !fseeko(file, offset, SEEK_SET) && fread(body, 1, size, file) == size;
  Error error;
  if (!ok) error_set(&error, ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
  if (file) fclose(file);
  if (!ok) return raise_error(lua, &error);
  *end = '\n', end[1] = '\0';
  for (char *last = end; last >= body && (is_blank(*last) || *last == END_OF_TEXT); last--)
    if (*last == END_OF_TEXT) *last = ' ';

  const char *first = text + skipped, *at = first;
  for (;; count++) {
    while (is_blank(*at)) at++;
    const char *next = skip_number(at);
    if (count == most || next == at || !is_blank(*next)) break;
    at = next;
  }
  lua_pushinteger(lua, count);
  if (at > end) return 2;
  lua_pushlstring(lua, at, end - at < LONGEST_SHOWN ? (size_t)(end - at) : LONGEST_SHOWN);
  lua_pushinteger(lua, count_lines(first, at));
  return 4;
}

void add_ascii_grid_functions(lua_State *lua) {
  static const luaL_Reg functions[] = {{"read_numbers", read_numbers}, {NULL, NULL}};
  luaL_setfuncs(lua, functions, 0);
}
