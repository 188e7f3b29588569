// A picture in 256 colours or in true colour, drawn and encoded by libgd. Pixels count from the top left.
#include "src/binding/binding.h"

#include <math.h>
#include <string.h>

gdImagePtr check_canvas(lua_State *lua, int index) { return check_box(lua, index, CANVAS_CLASS); }
static int int_at(lua_State *lua, int index) { return (int)luaL_checkinteger(lua, index); }

// native.canvas(width, height, palette?), with the palette as bytes of red, green and blue. Without one, a colour is
// 0xRRGGBB.
static int new_canvas(lua_State *lua) {
  size_t length;
  const unsigned char *palette = (const unsigned char *)luaL_optlstring(lua, 3, "", &length);
  int width = int_at(lua, 1), height = int_at(lua, 2);
  void **box = push_box(lua, CANVAS_CLASS);
  *box = (length ? gdImageCreate : gdImageCreateTrueColor)(width, height);
  if (!*box) return raise_error(lua, &(Error){ERROR_FAILED, "out of memory"});
  for (size_t i = 0; i + 2 < length; i += 3) gdImageColorAllocate(*box, palette[i], palette[i + 1], palette[i + 2]);
  return 1;
}

static int free_canvas(lua_State *lua) {
  void **box = luaL_checkudata(lua, 1, CANVAS_CLASS);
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

// Where a grid of 16-bit levels, bottom row first, lies on a canvas, and what the least and the greatest stand for.
typedef struct {
  const char *levels;
  int left, top, width, height, columns, rows;
  double from, to;
} Area;

// Reads the levels at `index`, and { x, y, width, height, columns, rows, from, to } after them.
static Area check_area(lua_State *lua, int index) {
  const gdImage *image = check_canvas(lua, 1);
  size_t length;
  Area area = {.levels = luaL_checklstring(lua, index, &length)};
  int at = index + 1;
  area.left = (int)number_field(lua, at, "x"), area.top = (int)number_field(lua, at, "y");
  area.width = (int)number_field(lua, at, "width"), area.height = (int)number_field(lua, at, "height");
  area.columns = (int)number_field(lua, at, "columns"), area.rows = (int)number_field(lua, at, "rows");
  area.from = number_field(lua, at, "from"), area.to = number_field(lua, at, "to");
  luaL_argcheck(lua, length == (size_t)area.columns * (size_t)area.rows * sizeof(uint16_t), index, "wrong size");
  bool fits = area.left + area.width <= image->sx && area.top + area.height <= image->sy;
  luaL_argcheck(lua, area.left >= 0 && area.top >= 0 && fits, at, "outside");
  return area;
}

static double value_at(const Area *area, int column, int row) {
  uint16_t level;
  memcpy(&level, area->levels + ((size_t)row * (size_t)area->columns + (size_t)column) * sizeof level, sizeof level);
  return area->from + (area->to - area->from) * level / UINT16_MAX;
}

// canvas:paint(samples, { x, y, width, height, columns, rows, from, to, first_colour, colours, is_overlay })
// The samples span the colours from `from` to `to`, out of 0 to 1.
// An overlay leaves the pixels that fall below 0 as they are.
static int paint(lua_State *lua) {
  gdImagePtr image = check_canvas(lua, 1);
  Area area = check_area(lua, 2);
  int first = (int)number_field(lua, 3, "first_colour"), colours = (int)number_field(lua, 3, "colours");
  bool is_overlay = lua_getfield(lua, 3, "is_overlay") != LUA_TNIL;
  luaL_argcheck(lua, !image->trueColor, 1, "no palette");
  for (int y = 0, last_row = -1; y < area.height; y++) {
    int row = (2 * (area.height - y) - 1) * area.rows / (2 * area.height);
    unsigned char *pixels = image->pixels[area.top + y] + area.left;
    if (row == last_row && !is_overlay) {
      memcpy(pixels, image->pixels[area.top + y - 1] + area.left, (size_t)area.width);
      continue;
    }
    last_row = row;
    for (int x = 0; x < area.width; x++) {
      double level = value_at(&area, (2 * x + 1) * area.columns / (2 * area.width), row) * colours;
      if (is_overlay && level < 0) continue;
      pixels[x] = (unsigned char)(first + (level >= colours ? colours - 1 : level > 0 ? (int)level : 0));
    }
  }
  return 0;
}

// Whether the samples are above 0 at a place in pixels from the lower left, by linear interpolation.
static bool is_above(const Area *area, double x, double y) {
  double column = fmin(fmax(x * area->columns / area->width - 0.5, 0), area->columns - 1);
  double row = fmin(fmax(y * area->rows / area->height - 0.5, 0), area->rows - 1);
  int i = (int)column, j = (int)row, next_i = i + (column > i), next_j = j + (row > j);
  double below = value_at(area, i, j) + (column - i) * (value_at(area, next_i, j) - value_at(area, i, j));
  double above =
      value_at(area, i, next_j) + (column - i) * (value_at(area, next_i, next_j) - value_at(area, i, next_j));
  return below + (row - j) * (above - below) > 0;
}

// canvas:cover(samples, { x, y, width, height, columns, rows, from, to }, colour) fills where they are not above 0.
static int cover(lua_State *lua) {
  gdImagePtr image = check_canvas(lua, 1);
  Area area = check_area(lua, 2);
  int colour = int_at(lua, 4), bottom = area.top + area.height - 1;
  for (int y = 0; y < area.height; y++)
    for (int x = 0; x < area.width; x++)
      if (!is_above(&area, x + 0.5, y + 0.5)) gdImageSetPixel(image, area.left + x, bottom - y, colour);
  return 0;
}

// canvas:contour(samples, { x, y, width, height, columns, rows, from, to }, ink, rim) draws the line where they are 0.
static int contour(lua_State *lua) {
  gdImagePtr image = check_canvas(lua, 1);
  Area area = check_area(lua, 2);
  int ink = int_at(lua, 4), rim = int_at(lua, 5);
  size_t stride = (size_t)area.width + 1;
  bool *corners = push_temporary(lua, stride * ((size_t)area.height + 1) * sizeof *corners), *corner = corners;
  for (int y = 0; y <= area.height; y++)
    for (int x = 0; x <= area.width; x++) *corner++ = is_above(&area, x, y);
  int bottom = area.top + area.height - 1;
  gdImageSetClip(image, area.left, area.top, area.left + area.width - 1, bottom);
  for (int reach = 1; reach >= 0; reach--)
    for (int y = 0; y < area.height; y++)
      for (int x = 0; x < area.width; x++) {
        const bool *at = corners + (size_t)y * stride + x;
        if ((at[0] + at[1] + at[stride] + at[stride + 1]) % 4 == 0) continue;
        int left = area.left + x, top = bottom - y;
        gdImageFilledRectangle(image, left - reach, top - reach, left + reach, top + reach, reach ? rim : ink);
      }
  gdImageSetClip(image, 0, 0, image->sx - 1, image->sy - 1);
  return 0;
}

// canvas:light(flat, gains, area, greys, area) copies a canvas with a palette into this one in true colour. Within the
// area, which has a sample for each pixel, a colour is multiplied by its gain, and its grey is added.
static int light(lua_State *lua) {
  gdImagePtr image = check_canvas(lua, 1), flat = check_canvas(lua, 2);
  Area gains = check_area(lua, 3), greys = check_area(lua, 5);
  bool is_alike = image->trueColor && !flat->trueColor && image->sx == flat->sx && image->sy == flat->sy;
  luaL_argcheck(lua, is_alike && gains.columns == greys.columns && gains.rows == greys.rows, 2, "does not match");
  for (int y = 0; y < image->sy; y++)
    for (int x = 0; x < image->sx; x++) {
      int column = x - gains.left, row = gains.top + gains.rows - 1 - y, index = flat->pixels[y][x];
      int parts[] = {flat->red[index], flat->green[index], flat->blue[index]};
      if (column >= 0 && column < gains.columns && row >= 0 && row < gains.rows) {
        double gain = value_at(&gains, column, row), grey = UINT8_MAX * value_at(&greys, column, row) + 0.5;
        for (int n = 0; n < 3; n++) parts[n] = lesser(UINT8_MAX, (int)(gain * parts[n] + grey));
      }
      image->tpixels[y][x] = gdTrueColor(parts[0], parts[1], parts[2]);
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
  gdImagePtr image = check_canvas(lua, 1);
  return push_encoded(lua, gdImageGifAnimBeginPtr(image, &size, !image->trueColor, 0), &size);
}

// canvas:gif_frame(hundredths of a second). In true colour, libgd chooses a palette for the frame.
static int gif_frame(lua_State *lua) {
  int size;
  int delay = int_at(lua, 2);
  gdImagePtr image = check_canvas(lua, 1);
  gdImagePtr frame = image->trueColor ? gdImageCreatePaletteFromTrueColor(image, 0, gdMaxColors) : image;
  if (!frame) return raise_error(lua, &(Error){ERROR_FAILED, "out of memory"});
  int paper = frame->pixels[0][0]; // Quantising would tint it.
  frame->red[paper] = frame->green[paper] = frame->blue[paper] = UINT8_MAX;
  void *bytes = gdImageGifAnimAddPtr(frame, &size, image->trueColor, 0, 0, delay, gdDisposalNone, NULL);
  if (frame != image) gdImageDestroy(frame);
  return push_encoded(lua, bytes, &size);
}

static int gif_end(lua_State *lua) {
  int size;
  return push_encoded(lua, gdImageGifAnimEndPtr(&size), &size);
}

const luaL_Reg canvas_methods[] = {
    {"fill", fill},           {"text", text},       {"paint", paint},      {"cover", cover},
    {"contour", contour},     {"light", light},     {"png", png},          {"gif_header", gif_header},
    {"gif_frame", gif_frame}, {"gif_end", gif_end}, {"__gc", free_canvas}, {NULL, NULL}};
const luaL_Reg canvas_functions[] = {{"canvas", new_canvas}, {NULL, NULL}};
