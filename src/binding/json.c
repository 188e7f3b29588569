// Lua values as text: to and from JSON, with json-c, and the numbers and strings of other text files.
#include "src/binding/binding.h"

#include <json.h>
#include <math.h>
#include <string.h>

enum { DEEPEST = 24 };

// The shortest text that reads back as the same double.
static const char *shortest(double value, char text[32]) {
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(text, 32, "%.*g", digits, value);
    if (strtod(text, NULL) == value) break;
  }
  return text;
}

static int number_text(lua_State *lua) {
  if (lua_isinteger(lua, 1)) luaL_tolstring(lua, 1, NULL);
  else lua_pushstring(lua, shortest(luaL_checknumber(lua, 1), (char[32]){0}));
  return 1;
}

// The length of the UTF-8 character that starts the text, or 0 if none does. RFC 3629 has the ranges.
static size_t character_length(const unsigned char *text) {
  if (*text < 0x80) return 1;
  if (*text < 0xC2 || *text > 0xF4) return 0;
  size_t length = *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
  if (text[1] < (*text == 0xE0 ? 0xA0 : *text == 0xF0 ? 0x90 : 0x80)) return 0;
  if (text[1] > (*text == 0xED ? 0x9F : *text == 0xF4 ? 0x8F : 0xBF)) return 0;
  for (size_t i = 2; i < length; i++)
    if ((text[i] & 0xC0) != 0x80) return 0;
  return length;
}

// native.to_utf8(text) reads each byte that is no part of a UTF-8 character as Latin-1.
static int to_utf8(lua_State *lua) {
  size_t size;
  const char *text = luaL_checklstring(lua, -1, &size);
  luaL_Buffer buffer;
  luaL_buffinit(lua, &buffer);
  for (size_t at = 0, length; at < size; at += length ? length : 1) {
    const unsigned char *byte = (const unsigned char *)text + at;
    length = character_length(byte);
    if (length) luaL_addlstring(&buffer, text + at, length);
    else luaL_addlstring(&buffer, (char[]){(char)(0xC0 | *byte >> 6), (char)(0x80 | (*byte & 0x3F))}, 2);
  }
  luaL_pushresult(&buffer);
  return 1;
}

static int by_text(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

static json_object *to_json(lua_State *lua, int depth);

static json_object *record_to_json(lua_State *lua, int depth) {
  LIST(const char *) keys = {0};
  for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
    if (lua_type(lua, -2) == LUA_TSTRING) (void)LIST_ADD(keys, lua_tostring(lua, -2));
  if (keys.count) qsort(keys.items, (size_t)keys.count, sizeof *keys.items, by_text);
  json_object *record = json_object_new_object();
  for (int i = 0; i < keys.count; i++) {
    lua_getfield(lua, -1, keys.items[i]);
    json_object_object_add(record, keys.items[i], to_json(lua, depth + 1));
  }
  free(keys.items);
  return record;
}

// Pops the value. What JSON cannot hold becomes null.
static json_object *to_json(lua_State *lua, int depth) {
  json_object *json = NULL;
  int type = lua_type(lua, -1);
  if (type == LUA_TBOOLEAN) json = json_object_new_boolean(lua_toboolean(lua, -1));
  else if (type == LUA_TSTRING) json = json_object_new_string(lua_tostring(lua, -1));
  else if (lua_isinteger(lua, -1)) json = json_object_new_int64(lua_tointeger(lua, -1));
  else if (type == LUA_TNUMBER && isfinite(lua_tonumber(lua, -1)))
    json = json_object_new_double_s(lua_tonumber(lua, -1), shortest(lua_tonumber(lua, -1), (char[32]){0}));
  else if (type == LUA_TTABLE && depth < DEEPEST && lua_checkstack(lua, 4)) {
    lua_Integer length = (lua_Integer)lua_rawlen(lua, -1);
    json = length ? json_object_new_array() : record_to_json(lua, depth);
    for (lua_Integer i = 1; i <= length; i++) {
      lua_rawgeti(lua, -1, i);
      json_object_array_add(json, to_json(lua, depth + 1));
    }
  }
  lua_pop(lua, 1);
  return json;
}

static int encode(lua_State *lua) {
  lua_settop(lua, 1);
  json_object *json = to_json(lua, 0);
  lua_pushfstring(lua, "%s\n",
                  json_object_to_json_string_ext(json, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                           JSON_C_TO_STRING_NOSLASHESCAPE));
  json_object_put(json);
  return to_utf8(lua);
}

static void push_json(lua_State *lua, json_object *json) {
  luaL_checkstack(lua, 2, NULL);
  switch (json_object_get_type(json)) {
  case json_type_boolean: lua_pushboolean(lua, json_object_get_boolean(json)); break;
  case json_type_int: lua_pushinteger(lua, json_object_get_int64(json)); break;
  case json_type_double: lua_pushnumber(lua, json_object_get_double(json)); break;
  case json_type_string: lua_pushstring(lua, json_object_get_string(json)); break;
  case json_type_array:
    lua_newtable(lua);
    for (size_t i = 0; i < json_object_array_length(json); i++) {
      push_json(lua, json_object_array_get_idx(json, i));
      lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    break;
  case json_type_object: {
    lua_newtable(lua);
    json_object_object_foreach(json, key, value) {
      push_json(lua, value);
      lua_setfield(lua, -2, key);
    }
    break;
  }
  default: lua_pushnil(lua);
  }
}

// Gives nil for text that is not JSON.
static int decode(lua_State *lua) {
  json_object *json = json_tokener_parse(luaL_checkstring(lua, 1));
  push_json(lua, json);
  json_object_put(json);
  return 1;
}

const luaL_Reg json_functions[] = {
    {"to_json", encode}, {"from_json", decode}, {"number_text", number_text}, {"to_utf8", to_utf8}, {NULL, NULL}};
