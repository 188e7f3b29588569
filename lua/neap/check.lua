-- Checks on what scripts and command lines pass in.
local errors = require "neap.errors"
local native = require "neap.native"

local check = {}

---Edits needed to turn one word into another; swapping two letters counts as one.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    rows[i] = { [0] = i }
    for j = 1, #b do
      local best = j
      if i > 0 then
        local change = a:byte(i) == b:byte(j) and 0 or 1
        best = math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + change)
        if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
          best = math.min(best, rows[i - 2][j - 2] + 1)
        end
      end
      rows[i][j] = best
    end
  end
  return rows[#a][#b]
end

---The sorted keys of a table that are strings.
---@param set table
---@return string[]
function check.names(set)
  local names = {}
  for name in next, set do
    if type(name) == "string" then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

---Copies the entries of each table into `target`, so that later ones win. Nil and false stand for no entries.
---@param target table
---@param ... table|false|nil
---@return table target
function check.merge(target, ...)
  for n = 1, select("#", ...) do
    for key, value in pairs(select(n, ...) or {}) do
      target[key] = value
    end
  end
  return target
end

---@param value any
---@return string
function check.show(value)
  if type(value) == "string" then return "'" .. value .. "'" end
  if type(value) == "number" then return value ~= value and "NaN" or ("%.14g"):format(value) end
  if type(value) == "boolean" or value == nil then return tostring(value) end
  local class = getmetatable(value)
  return "a " .. (type(class) == "table" and class.__name or type(value))
end

---"unknown field 'hh'; did you mean 'h'?", or the choices when none is near.
---@param what string
---@param name any
---@param known any[]
---@return string
function check.unknown(what, name, known)
  local word, nearest, least = tostring(name):sub(1, 100):lower(), nil, math.huge
  for _, candidate in ipairs(type(name) == "string" and known or {}) do
    candidate = tostring(candidate)
    -- Of two that are equally near, prefer the one that starts alike.
    local edits = distance(word, candidate:lower()) - (word:byte() == candidate:byte() and 0.25 or 0)
    if edits < least then
      nearest, least = candidate, edits
    end
  end
  local hint = #known == 0 and "there are none" or "the choices are " .. table.concat(known, ", ")
  if least <= math.max(1, #word // 2) then hint = ("did you mean '%s'?"):format(nearest) end
  return ("unknown %s %s; %s"):format(what, check.show(name), hint)
end

---@param list any[]
---@param value any
---@return integer?
function check.find(list, value)
  for n, item in ipairs(list) do
    if rawequal(item, value) then return n end
  end
end

---Refuses anything but a table with only these keys.
---@param spec any
---@param known (string|integer)[]
---@param what string Such as "neap.grid".
function check.keys(spec, known, what)
  if type(spec) ~= "table" then errors.refuse("%s takes a table, not %s", what, check.show(spec)) end
  for key in pairs(spec) do
    if not check.find(known, key) then
      errors.refuse_at(errors.at_key(errors.caller(), key), "%s: %s", what, check.unknown("key", key, known))
    end
  end
end

---Refuses anything but a table whose keys are 1 to n.
---@param list any
---@param what string
---@param most? integer
function check.list(list, what, most)
  if type(list) ~= "table" then errors.refuse("%s must be a list, not %s", what, check.show(list)) end
  local count = rawlen(list)
  for key in next, list do
    if math.type(key) ~= "integer" or key < 1 or key > count then
      errors.refuse("%s is a list, and has no use for the key %s", what, check.show(key))
    end
  end
  if most and count > most then errors.refuse("%s takes at most %d items, not %d", what, most, count) end
end

---Refuses a value unless `ok`.
---@param ok any
---@param key string
---@param wanted string
---@param value any
function check.that(ok, key, wanted, value)
  if ok then return end
  errors.refuse_at(errors.at_key(errors.caller(), key), "%s must be %s, not %s", key, wanted, check.show(value))
end

---@generic T
---@param value T
---@param known any[]
---@param what string
---@return T
function check.choice(value, known, what)
  if not check.find(known, value) then errors.refuse("%s", check.unknown(what, value, known)) end
  return value
end

---@param value any
---@return boolean
function check.is_finite(value) return type(value) == "number" and value - value == 0 end

---@param value any
---@return integer?
function check.integer(value) return type(value) == "number" and math.tointeger(value) or nil end

---@param value any
---@return boolean
function check.is_callable(value)
  local class = getmetatable(value)
  return type(value) == "function" or type(class) == "table" and class.__call ~= nil
end

---Names become variables in NetCDF, columns in CSV and parts of file names, so they are kept plain.
---@param name any
---@param what string
function check.name(name, what)
  if type(name) == "string" and #name <= 64 and name:match "^%a[%w_]*$" then return end
  errors.refuse(
    "%s cannot name a %s: start with a letter, and use up to 64 letters, digits and _",
    check.show(name),
    what
  )
end

---@param name string
---@param most integer
---@param ... any The arguments that it was given.
function check.count(name, most, ...)
  for n = most + 1, select("#", ...) do
    local extra = select(n, ...)
    if extra ~= nil then
      local takes = most == 0 and "no arguments" or most == 1 and "1 argument" or most .. " arguments"
      errors.refuse("%s takes %s, and has no use for %s as argument %d", name, takes, check.show(extra), n)
    end
  end
end

---The function as a script gets it: it refuses arguments for which it has no parameter, and its errors keep the
---caller's line. If its first parameter is `self`, it must be called with a colon.
---@generic F: function
---@param fn F
---@param name string
---@param is_method? boolean Whatever that parameter is called.
---@return F
function check.public(fn, name, is_method)
  fn = native.unframed(fn) or fn
  local about = debug.getinfo(fn, "u")
  is_method = is_method or debug.getlocal(fn, 1) == "self"
  local function refuse(...)
    if not is_method then return check.count(name, about.nparams, ...) end
    if type((...)) ~= "table" or not getmetatable((...)) then errors.refuse("write %s(...), with a colon", name) end
    check.count(name, about.nparams - 1, select(2, ...))
  end
  return native.framed(fn, refuse, not about.isvararg and about.nparams or nil, is_method)
end

---Makes a table's functions public, and those that it gets later. Of its metamethods, only __call is.
---@generic T: table
---@param functions T
---@param prefix string Such as "field:".
---@param are_methods? boolean
---@return T
function check.all_public(functions, prefix, are_methods)
  local function add(_, key, value)
    if type(value) == "function" and type(key) == "string" and (key == "__call" or key:sub(1, 2) ~= "__") then
      value = check.public(value, key == "__call" and "a " .. prefix:sub(1, -2) or prefix .. key, are_methods)
    end
    rawset(functions, key, value)
  end
  for key, value in next, functions do
    add(functions, key, value)
  end
  local class = getmetatable(functions) or {}
  class.__newindex = add
  return setmetatable(functions, class)
end

---A metatable's __index that refuses unknown keys.
---@param what string
---@param methods table
---@return fun(self: table, key: any): any
function check.strict_index(what, methods)
  return function(self, key)
    if methods[key] ~= nil then return methods[key] end
    local known = check.names(methods)
    table.move(check.names(self), 1, #check.names(self), #known + 1, known)
    errors.refuse("%s", check.unknown(what, key, known))
  end
end

---A metatable's __newindex for objects whose properties a script cannot add, as it would set them to no effect.
---@param what string Such as "a field".
---@param advice string
---@param allowed? string One that a script can set.
---@return fun(self: table, key: any, value: any)
function check.sealed(what, advice, allowed)
  return function(self, key, value)
    if key ~= allowed and not errors.is_library(debug.getinfo(2, "S").source) then
      errors.refuse("%s has no property %s to set; %s", what, check.show(key), advice)
    end
    rawset(self, key, value)
  end
end

---A metatable for a library's objects, whose contents kernels need not watch. With `methods`, a key that is in neither
---the object nor those is an error. Without, the methods are the metatable's own.
---@param name string
---@param methods? table
---@return table
function check.class(name, methods)
  local class = { __name = name, __neap = true }
  class.__index = methods and check.strict_index(("property of the %s:"):format(name), methods) or class
  if methods then check.all_public(methods, name .. ":", true) end
  return check.all_public(class, name .. ":")
end

---@param value any
---@param key string
---@return number
function check.positive(value, key)
  check.that(check.is_finite(value) and value > 0, key, "a positive number", value)
  return value
end

---A list of names, written with spaces between.
---@param text string
---@return string[]
function check.words(text)
  local words = {}
  for word in text:gmatch "%S+" do
    table.insert(words, word)
  end
  return words
end

return check
