-- A kernel bakes in the Lua values that it captured. This notices when any that it could reach has changed.
local errors = require "neap.errors"

local captures = {}

---@class neap.Captures
---@field upvalues { fn: function, index: integer, name: string, value: any }[]
---@field tables { live: table, copy: table, size: integer, name: string }[]

local getupvalue = debug.getupvalue
local STANDARD = {
  [coroutine] = true,
  [debug] = true,
  [io] = true,
  [os] = true,
  [package] = true,
  [string] = true,
  [table] = true,
  [utf8] = true,
  [math] = true,
}

---@param snapshot neap.Captures
---@param value any
---@param name string
---@param seen table
local function visit(snapshot, value, name, seen)
  if type(value) ~= "function" and type(value) ~= "table" or seen[value] or STANDARD[value] then return end
  seen[value] = true
  if type(value) == "function" then
    local about = debug.getinfo(value, "Su")
    -- The library's functions depend on their arguments alone.
    for index = 1, about.what ~= "C" and not errors.is_library(about.source) and about.nups or 0 do
      local upvalue_name, upvalue = getupvalue(value, index)
      table.insert(snapshot.upvalues, { fn = value, index = index, name = upvalue_name, value = upvalue })
      visit(snapshot, upvalue, upvalue_name, seen)
    end
    return
  end

  local class = getmetatable(value)
  if type(class) == "table" and rawget(class, "__neap") then
    return visit(snapshot, rawget(value, "vars"), name .. ".vars", seen)
  end
  local entry = { live = value, copy = {}, size = 0, name = name }
  table.insert(snapshot.tables, entry)
  for key, item in next, value do
    entry.copy[key], entry.size = item, entry.size + 1
    if type(item) == "table" or type(item) == "function" then
      visit(snapshot, item, name .. "." .. tostring(key), seen)
    end
  end
  visit(snapshot, class, name, seen)
end

---@param root function?
---@param callbacks table<function, function> The user's functions that a method's kernel called.
---@return neap.Captures
function captures.take(root, callbacks)
  local snapshot, seen = { upvalues = {}, tables = {} }, {}
  visit(snapshot, root, "value", seen)
  for callback in next, callbacks do
    visit(snapshot, callback, "value", seen)
  end
  return snapshot
end

---@param now any
---@param before any
---@return boolean
local function differs(now, before) return not rawequal(now, before) and (now == now or before == before) end

---The names of what has changed, or nil.
---@param snapshot neap.Captures
---@return string?
function captures.changed(snapshot)
  local names
  for _, entry in ipairs(snapshot.upvalues) do
    local _, now = getupvalue(entry.fn, entry.index)
    if now ~= entry.value and differs(now, entry.value) then names = (names and names .. ", " or "") .. entry.name end
  end
  for _, entry in ipairs(snapshot.tables) do
    local copy, size, name = entry.copy, 0, nil
    for key, now in next, entry.live do
      size = size + 1
      if now ~= copy[key] and differs(now, copy[key]) then name = entry.name .. "." .. tostring(key) end
    end
    name = name or size ~= entry.size and entry.name
    if name then names = (names and names .. ", " or "") .. name:gsub("^_ENV%.", "") end
  end
  return names
end

return captures
