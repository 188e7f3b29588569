// A picture in 256 colours, drawn and encoded by libgd. Pixels count from the top left.
#include "src/binding/binding.h"

#include <string.h>

#define CANVAS "neap.native.canvas"

gdImagePtr check_canvas(lua_State *lua, int index) { return check_box(lua, index, CANVAS); }
static int int_at(lua_State *lua, int index) { return (int)luaL_checkinteger(lua, index); }

// native.canvas(width, height, palette), with the palette as bytes of red, green and blue
static int new_canvas(lua_State *lua) {
  size_t length;
  const unsigned char *palette = (const unsigned char *)luaL_checklstring(lua, 3, &length);
  int width = int_at(lua, 1), height = int_at(lua, 2);
  void **box = push_box(lua, CANVAS);
  *box = gdImageCreate(width, height);
  if (!*box) return raise_error(lua, &(Error){ERROR_FAILED, "out of memory"});
  for (size_t i = 0; i + 2 < length; i += 3) gdImageColorAllocate(*box, palette[i], palette[i + 1], palette[i + 2]);
  return 1;
}

static int free_canvas(lua_State *lua) {
  void **box = luaL_checkudata(lua, 1, CANVAS);
  if (*box) gdImageDestroy(*box);
  *box = NULL;
  return 0;
}

// canvas:fill(x, y, width, height, colour)
static int fill(lua_State *lua) {
  int x = int_at(lua, 2), y = int_at(lua, 3);
  gdImageFilledRectangle(check_canvas(lua, 1), x, y, x + int_at(lua, 4) - 1, y + int_at(lua, 5) - 1, int_at(lua, 6));
  return 0;
}

// canvas:text(x, baseline, text, points, colour, anchor). The anchor runs from 0, the left end, to 1.
// False when no font is installed.
static int text(lua_State *lua) {
  gdImagePtr image = check_canvas(lua, 1);
  const char *words = luaL_gsub(lua, luaL_checkstring(lua, 4), "&", "&#38;"), *font = "sans";
  double points = luaL_checknumber(lua, 5);
  gdFTStringExtra options = {.flags = gdFTEX_FONTCONFIG};
  int corners[8];
  bool drawn = !gdImageStringFTEx(NULL, corners, 0, font, points, 0, 0, 0, words, &options) &&
               !gdImageStringFTEx(image, corners, int_at(lua, 6), font, points, 0,
                                  int_at(lua, 2) - (int)(luaL_checknumber(lua, 7) * corners[2]), int_at(lua, 3), words,
                                  &options);
  lua_pushboolean(lua, drawn);
  return 1;
}

// canvas:paint(samples, { x, y, width, height, columns, rows, from, to, first_colour, colours, is_overlay })
// The samples are 16-bit levels, bottom row first. They span the colours from `from` to `to`, out of 0 to 1.
// An overlay leaves the pixels that fall below 0 as they are.
static int paint(lua_State *lua) {
  gdImagePtr image = check_canvas(lua, 1);
  size_t length;
  const char *samples = luaL_checklstring(lua, 2, &length);
  int left = (int)number_field(lua, 3, "x"), top = (int)number_field(lua, 3, "y");
  int width = (int)number_field(lua, 3, "width"), height = (int)number_field(lua, 3, "height");
  int columns = (int)number_field(lua, 3, "columns"), rows = (int)number_field(lua, 3, "rows");
  int first = (int)number_field(lua, 3, "first_colour"), colours = (int)number_field(lua, 3, "colours");
  double from = number_field(lua, 3, "from"), to = number_field(lua, 3, "to");
  bool is_overlay = lua_getfield(lua, 3, "is_overlay") != LUA_TNIL;
  luaL_argcheck(lua, length == (size_t)columns * (size_t)rows * sizeof(uint16_t), 2, "wrong size");
  luaL_argcheck(lua, left >= 0 && top >= 0 && left + width <= image->sx && top + height <= image->sy, 3, "outside");
  const char *last_row = samples;
  for (int y = 0; y < height; y++) {
    const char *row = samples + (size_t)((2 * (height - y) - 1) * rows / (2 * height) * columns) * sizeof(uint16_t);
    if (y && row == last_row && !is_overlay) {
      memcpy(image->pixels[top + y] + left, image->pixels[top + y - 1] + left, (size_t)width);
      continue;
    }
    last_row = row;
    for (int x = 0; x < width; x++) {
      uint16_t value;
      memcpy(&value, row + (size_t)((2 * x + 1) * columns / (2 * width)) * sizeof value, sizeof value);
      double level = (from + (to - from) * value / UINT16_MAX) * colours;
      if (is_overlay && level < 0) continue;
      image->pixels[top + y][left + x] = (unsigned char)(first + (level >= colours ? colours - 1
                                                                  : level > 0      ? (int)level
                                                                                   : 0));
    }
  }
  return 0;
}

static int push_encoded(lua_State *lua, void *bytes, const int *size) {
  if (!bytes) return raise_error(lua, &(Error){ERROR_FAILED, "cannot encode a picture"});
  lua_pushlstring(lua, bytes, (size_t)*size);
  gdFree(bytes);
  return 1;
}

static int png(lua_State *lua) {
  int size;
  return push_encoded(lua, gdImagePngPtr(check_canvas(lua, 1), &size), &size);
}

// An animation is a header, its frames and an end, joined.
static int gif_header(lua_State *lua) {
  int size;
  return push_encoded(lua, gdImageGifAnimBeginPtr(check_canvas(lua, 1), &size, 1, 0), &size);
}

// canvas:gif_frame(hundredths of a second)
static int gif_frame(lua_State *lua) {
  int size;
  return push_encoded(
      lua, gdImageGifAnimAddPtr(check_canvas(lua, 1), &size, 0, 0, 0, int_at(lua, 2), gdDisposalNone, NULL), &size);
}

static int gif_end(lua_State *lua) {
  int size;
  return push_encoded(lua, gdImageGifAnimEndPtr(&size), &size);
}

void add_canvas_functions(lua_State *lua) {
  static const luaL_Reg methods[] = {
      {"fill", fill},           {"text", text},       {"paint", paint},      {"png", png}, {"gif_header", gif_header},
      {"gif_frame", gif_frame}, {"gif_end", gif_end}, {"__gc", free_canvas}, {NULL, NULL}};
  define_class(lua, CANVAS, methods);
  luaL_setfuncs(lua, (luaL_Reg[]){{"canvas", new_canvas}, {NULL, NULL}}, 0);
}
