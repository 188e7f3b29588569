#include "src/binding/binding.h"
#include "src/library/neap.h"

#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>

#define ANSWER "neap.answer"

struct NeapSession {
  lua_State *lua;
  locale_t locale;
  const char *request;
  size_t size;
  NeapTell *tell;
  const atomic_int *stop;
};

static NeapSession **session_of(lua_State *lua) { return lua_getextraspace(lua); }

// native.tell(kind, bytes)
static int tell_host(lua_State *lua) {
  size_t size;
  const char *kind = luaL_checkstring(lua, 1), *bytes = luaL_checklstring(lua, 2, &size);
  NeapSession *session = *session_of(lua);
  if (session->tell) session->tell(kind, bytes, size);
  return 0;
}

static int interrupted(lua_State *lua) {
  const atomic_int *stop = (*session_of(lua))->stop;
  int number = stop ? atomic_load(stop) : 0;
  lua_pushinteger(lua, number);
  return number != 0;
}

static int leave_signals(lua_State *lua) { return (void)lua, 0; }

static void start(lua_State *lua) {
  push_main(lua);
  luaL_requiref(lua, "neap.native", open_native, 0);
  luaL_setfuncs(lua, (luaL_Reg[]){{"tell", tell_host}, {"hold_signals", leave_signals}, {NULL, NULL}}, 0);
  luaL_setfuncs(lua, array_functions, 0);
  luaL_getmetatable(lua, RUNTIME_CLASS);
  luaL_setfuncs(lua, (luaL_Reg[]){{"interrupted", interrupted}, {NULL, NULL}}, 0);
  lua_pop(lua, 2);
  lua_call(lua, 0, 1);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, LUA_REGISTRYINDEX, ANSWER);
}

static int answer(lua_State *lua) {
  const NeapSession *session = *session_of(lua);
  if (lua_getfield(lua, LUA_REGISTRYINDEX, ANSWER) == LUA_TNIL) start(lua);
  lua_pushlstring(lua, session->request, session->size);
  lua_call(lua, 1, 1);
  return 1;
}

// HDF5 prints the errors that NetCDF expects, in every thread but the one that first used NetCDF.
static void silence_hdf5(void) {
  int (*set_printer)(int64_t stack, void *printer, void *data);
  *(void **)&set_printer = dlsym(RTLD_DEFAULT, "H5Eset_auto2");
  if (set_printer) set_printer(0, NULL, NULL);
}

NeapSession *neap_open(void) {
  silence_hdf5(); // The host may share NetCDF with us.
  NeapSession *session = calloc(1, sizeof *session);
  if (!session) return NULL;
  session->lua = luaL_newstate();
  session->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!session->lua || !session->locale) return neap_close(session), NULL;
  *session_of(session->lua) = session;
  return session;
}

void neap_call(NeapSession *session, const char *request, size_t size, NeapTell *tell, const atomic_int *stop) {
  // The host may write 0,5 for a half, or flush small numbers to zero.
  locale_t locale = uselocale(session->locale);
  fenv_t arithmetic;
  fegetenv(&arithmetic);
  fesetenv(FE_DFL_ENV);
  silence_hdf5();
  session->request = request, session->size = size, session->tell = tell, session->stop = stop;
  lua_pushcfunction(session->lua, answer);
  bool is_answered = lua_pcall(session->lua, 0, 1, 0) == LUA_OK;
  session->tell = NULL, session->stop = NULL;
  fflush(stdout);
  fesetenv(&arithmetic);
  uselocale(locale);
  size_t length = 0;
  const char *bytes = lua_type(session->lua, -1) == LUA_TSTRING ? lua_tolstring(session->lua, -1, &length) : "";
  tell(is_answered ? "reply" : "failure", bytes, length);
  lua_settop(session->lua, 0);
}

static void fail(lua_State *lua, lua_Debug *frame) {
  (void)frame;
  luaL_error(lua, "the script was stopped");
}

void neap_abort(NeapSession *session) { lua_sethook(session->lua, fail, LUA_MASKCOUNT, 1); }

void neap_close(NeapSession *session) {
  if (session->lua) lua_close(session->lua);
  if (session->locale) freelocale(session->locale);
  free(session);
}
