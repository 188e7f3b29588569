// A window that shows a canvas and reports keys and the mouse. SDL2 is loaded only when one opens, so that other
// commands neither wait for it nor need it.
#include "src/binding/binding.h"

#if NEAP_HAS_SDL
#include <SDL.h>
#include <dlfcn.h>

#define EACH_SDL_FUNCTION(DO) \
  DO(SDL_CreateWindow); \
  DO(SDL_Delay); \
  DO(SDL_GetCurrentVideoDriver); \
  DO(SDL_GetError); \
  DO(SDL_GetKeyName); \
  DO(SDL_GetWindowSurface); \
  DO(SDL_Init); \
  DO(SDL_MapRGB); \
  DO(SDL_PollEvent); \
  DO(SDL_Quit); \
  DO(SDL_SetHint); \
  DO(SDL_SetWindowTitle); \
  DO(SDL_UpdateWindowSurface)

typedef struct {
#define DECLARE(name) __typeof__ (&(name))(name)
  EACH_SDL_FUNCTION(DECLARE);
  SDL_Window *handle;
} Window;

static int fail(lua_State *lua, const char *what, const char *why) {
  Error error;
  error_set(&error, ERROR_FAILED, "%s (%s); `neap run` needs no window, and writes pictures and a GIF", what, why);
  return raise_error(lua, &error);
}

static bool load(Window *window) {
  void *library = dlopen("libSDL2-2.0.so.0", RTLD_NOW | RTLD_LOCAL), *symbol = library;
#define FIND(name) \
  symbol = symbol ? dlsym(library, #name) : NULL; \
  memcpy(&window->name, &symbol, sizeof symbol)
  EACH_SDL_FUNCTION(FIND);
  return symbol;
}

// native.window(width, height)
static int open_window(lua_State *lua) {
  int width = (int)luaL_checkinteger(lua, 1), height = (int)luaL_checkinteger(lua, 2);
  Window *window = push_scratch(lua, sizeof *window);
  if (!load(window)) return fail(lua, "cannot load SDL2; install libsdl2-2.0-0", dlerror());
  luaL_setmetatable(lua, WINDOW_CLASS);
  window->SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
  window->SDL_SetHint(SDL_HINT_VIDEODRIVER, "x11,wayland"); // Left to itself, SDL would draw where nobody can see.
  bool has_display = getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") || getenv("SDL_VIDEODRIVER");
  if (!has_display) return fail(lua, "there is no display", "DISPLAY is not set");
  if (window->SDL_Init(SDL_INIT_VIDEO) != 0) return fail(lua, "there is no display", window->SDL_GetError());
  if (!strcmp(window->SDL_GetCurrentVideoDriver(), "wayland"))
    window->SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "1");
  window->handle = window->SDL_CreateWindow("Neap", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, width, height, 0);
  return window->handle ? 1 : fail(lua, "cannot open a window", window->SDL_GetError());
}

static Window *check_window(lua_State *lua) { return luaL_checkudata(lua, 1, WINDOW_CLASS); }

static int close_window(lua_State *lua) {
  Window *window = check_window(lua);
  if (window->handle) window->SDL_Quit();
  window->handle = NULL;
  return 0;
}

// window:show(canvas, title). The window is white beyond the canvas.
static int show(lua_State *lua) {
  Window *window = check_window(lua);
  const gdImage *image = check_canvas(lua, 2);
  SDL_Surface *surface = window->SDL_GetWindowSurface(window->handle);
  if (!surface || surface->format->BytesPerPixel != sizeof(Uint32))
    return fail(lua, "cannot draw in the window", surface ? "the display lacks 24-bit colour" : window->SDL_GetError());
  Uint32 colours[gdMaxColors];
  for (int n = 0; n < gdMaxColors; n++)
    colours[n] =
        window->SDL_MapRGB(surface->format, (Uint8)image->red[n], (Uint8)image->green[n], (Uint8)image->blue[n]);
  const SDL_PixelFormat *format = surface->format;
  for (int y = 0; y < surface->h; y++) {
    Uint32 *row = (Uint32 *)((char *)surface->pixels + (ptrdiff_t)y * surface->pitch);
    int width = y < image->sy ? SDL_min(image->sx, surface->w) : 0;
    for (int x = 0; !image->trueColor && x < width; x++) row[x] = colours[image->pixels[y][x]];
    for (int x = 0; image->trueColor && x < width; x++) {
      Uint32 pixel = (Uint32)image->tpixels[y][x];
      row[x] = gdTrueColorGetRed(pixel) << format->Rshift | gdTrueColorGetGreen(pixel) << format->Gshift |
               gdTrueColorGetBlue(pixel) << format->Bshift | format->Amask;
    }
    memset(row + width, UINT8_MAX, (size_t)(surface->w - width) * sizeof *row);
  }
  window->SDL_SetWindowTitle(window->handle, luaL_checkstring(lua, 3));
  window->SDL_UpdateWindowSurface(window->handle);
  return 0;
}

// window:poll() gives the next event as "quit"; "key", name; or "mouse", x, y, is_pressed. Nothing if there is none.
static int poll_event(lua_State *lua) {
  Window *window = check_window(lua);
  for (SDL_Event event; window->SDL_PollEvent(&event);) {
    bool is_motion = event.type == SDL_MOUSEMOTION;
    if (event.type == SDL_QUIT || event.type == SDL_KEYDOWN) {
      lua_pushstring(lua, event.type == SDL_QUIT ? "quit" : "key");
      lua_pushstring(lua, event.type == SDL_QUIT ? NULL : window->SDL_GetKeyName(event.key.keysym.sym));
      return 2;
    }
    if (!is_motion && event.type != SDL_MOUSEBUTTONDOWN && event.type != SDL_MOUSEBUTTONUP) continue;
    lua_pushliteral(lua, "mouse");
    lua_pushinteger(lua, is_motion ? event.motion.x : event.button.x);
    lua_pushinteger(lua, is_motion ? event.motion.y : event.button.y);
    lua_pushboolean(lua, is_motion ? event.motion.state != 0 : event.type == SDL_MOUSEBUTTONDOWN);
    return 4;
  }
  return 0;
}

// window:wait(seconds)
static int wait_for(lua_State *lua) {
  check_window(lua)->SDL_Delay((Uint32)(1000 * SDL_max(0, luaL_checknumber(lua, 2))));
  return 0;
}

const luaL_Reg window_methods[] = {{"show", show},         {"poll", poll_event},
                                   {"wait", wait_for},     {"__close", close_window},
                                   {"__gc", close_window}, {NULL, NULL}};
const luaL_Reg window_functions[] = {{"window", open_window}, {NULL, NULL}};
#else
const luaL_Reg window_methods[] = {{NULL, NULL}}, window_functions[] = {{NULL, NULL}};
#endif
