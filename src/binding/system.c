// Files, folders, other programs and the clock.
#include "src/base/disk.h"
#include "src/base/interrupt.h"
#include "src/base/machine.h"
#include "src/base/process.h"
#include "src/binding/binding.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int seconds(lua_State *lua) {
  lua_pushnumber(lua, machine_seconds());
  return 1;
}

static int peak_memory(lua_State *lua) {
  lua_pushinteger(lua, (lua_Integer)machine_peak_memory());
  return 1;
}

static int stderr_is_terminal(lua_State *lua) {
  lua_pushboolean(lua, isatty(STDERR_FILENO));
  return 1;
}

static int write_file(lua_State *lua) {
  size_t size;
  const char *bytes = luaL_checklstring(lua, 2, &size);
  Error error;
  return disk_write(luaL_checkstring(lua, 1), bytes, size, true, &error) ? 0 : raise_error(lua, &error);
}

// native.insert_in_file(path, text, ending)
static int insert_in_file(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1), *text = luaL_checkstring(lua, 2);
  Error error;
  return disk_insert(path, text, luaL_checkstring(lua, 3), &error) ? 0 : raise_error(lua, &error);
}

static int make_folders(lua_State *lua) {
  Error error;
  return disk_make_folders(luaL_checkstring(lua, 1), &error) ? 0 : raise_error(lua, &error);
}

// False when the folder is there already.
static int make_new_folder(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  bool made = mkdir(path, 0777) == 0;
  Error error;
  bool ok = made || errno == EEXIST || FAIL(&error, "cannot make the folder %s: %s", path, strerror(errno));
  lua_pushboolean(lua, made);
  return ok ? 1 : raise_error(lua, &error);
}

static int temporary_folder(lua_State *lua) {
  Path folder;
  Error error;
  if (!disk_temporary_folder(&folder, &error)) return raise_error(lua, &error);
  lua_pushstring(lua, folder.text);
  return 1;
}

static int remove_tree(lua_State *lua) {
  disk_remove_tree(luaL_checkstring(lua, 1));
  return 0;
}

// The names in a folder, sorted; none if it is not there.
static int list_folder(lua_State *lua) {
  struct dirent **entries = NULL;
  int count = scandir(luaL_checkstring(lua, 1), &entries, NULL, alphasort);
  lua_newtable(lua);
  for (int i = 0; i < count; i++) {
    if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0) {
      lua_pushstring(lua, entries[i]->d_name);
      lua_rawseti(lua, -2, luaL_len(lua, -2) + 1);
    }
    free(entries[i]);
  }
  free(entries);
  return 1;
}

static int path_kind(lua_State *lua) {
  struct stat status;
  lua_pushstring(lua, stat(luaL_checkstring(lua, 1), &status) != 0 ? NULL
                      : S_ISDIR(status.st_mode)                    ? "folder"
                                                                   : "file");
  return 1;
}

static int unlock(lua_State *lua) {
  int *folder = luaL_checkudata(lua, 1, LOCK_CLASS);
  if (*folder >= 0) close(*folder);
  *folder = -1;
  return 0;
}

// Returns a lock that lasts until it is closed or the process ends, or nothing if another holds it.
static int lock_folder(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  int *folder = lua_newuserdatauv(lua, sizeof *folder, 0);
  *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  luaL_setmetatable(lua, LOCK_CLASS);
  return flock(*folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? 0 : 1;
}

// native.execute(arguments, folder) returns { status, output }, or nothing if it cannot start.
static int execute(lua_State *lua) {
  lua_settop(lua, 2);
  int count = (int)luaL_len(lua, 1);
  char **arguments = push_scratch(lua, ((size_t)count + 1) * sizeof *arguments);
  luaL_checkstack(lua, count + 4, NULL);
  for (int i = 0; i < count; i++) {
    lua_geti(lua, 1, i + 1);
    arguments[i] = (char *)luaL_checkstring(lua, -1);
  }
  Process process;
  if (!process_start(&process, arguments, luaL_optstring(lua, 2, NULL))) return 0;
  process_finish(&process);
  lua_newtable(lua);
  set_integer(lua, "status", process.status);
  set_string(lua, "output", process.output ? process.output : "");
  free(process.output);
  return 1;
}

static int hold_signals(lua_State *lua) {
  interrupt_hold(lua_toboolean(lua, 1));
  return 0;
}

// native.random_state(math.randomseed, state) gives the state of Lua's generator, after setting it if one is given.
static int random_state(lua_State *lua) {
  size_t given = 0;
  const char *bytes = luaL_optlstring(lua, 2, NULL, &given);
  luaL_argcheck(lua, lua_getupvalue(lua, 1, 1) && lua_isuserdata(lua, -1), 1, "not Lua's own");
  size_t size = lua_rawlen(lua, -1);
  if (given == size) memcpy(lua_touserdata(lua, -1), bytes, size);
  lua_pushlstring(lua, lua_touserdata(lua, -1), size);
  return 1;
}

static int own_path(lua_State *lua) {
  char path[PATH_MAX];
  lua_pushstring(lua, realpath("/proc/self/exe", path));
  return 1;
}

const luaL_Reg lock_methods[] = {{"close", unlock}, {"__close", unlock}, {"__gc", unlock}, {NULL, NULL}};
const luaL_Reg system_functions[] = {{"seconds", seconds},
                                     {"peak_memory", peak_memory},
                                     {"stderr_is_terminal", stderr_is_terminal},
                                     {"write_file", write_file},
                                     {"insert_in_file", insert_in_file},
                                     {"make_folders", make_folders},
                                     {"make_new_folder", make_new_folder},
                                     {"temporary_folder", temporary_folder},
                                     {"remove_tree", remove_tree},
                                     {"list_folder", list_folder},
                                     {"path_kind", path_kind},
                                     {"lock_folder", lock_folder},
                                     {"execute", execute},
                                     {"own_path", own_path},
                                     {"hold_signals", hold_signals},
                                     {"random_state", random_state},
                                     {NULL, NULL}};
