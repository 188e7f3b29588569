-- The kinds of node that a model's stepping reaches, and the description of each.
local Binding = require "neap.language.binding"
local Library = require "neap.running.checkpoint.library"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local grids = require "neap.language.grid"
local native = require "neap.native"
local symbol = require "neap.language.symbol"

local kinds = {}

kinds.can_change = { table = true, ["local"] = true, entry = true, parameter = true, file = true }

local LOADED = "loaded code"
-- In the language's objects these hold only lines of the script.
local INCIDENTAL = { label = true, place = true }

---@param value any
---@return table
local function class_of(value)
  local class = debug.getmetatable(value)
  return type(class) == "table" and class or {}
end

---Whether a value is left over from tracing a kernel, and so of no more use.
---@param value any
---@return boolean
function kinds.is_stale(value) return symbol.is_symbol(value) or rawget(class_of(value), "__name") == "cell" end

---Whether `value.key` reaches nothing but that key.
---@param value any
---@return boolean
function kinds.has_plain_keys(value)
  local class = type(value) == "table" and debug.getmetatable(value)
  if not class then return class == nil end
  local index = rawget(class, "__index")
  return type(index) == "function" and Library.owns(index) and not rawget(class, "__name")
end

---@param fn function
---@return string
function kinds.file_of(fn)
  local source = debug.getinfo(fn, "S").source
  return errors.is_library(source) and source:sub(2) or source:match "^@" and source:match "[^/@]*$" or LOADED
end

---@param value any
---@param library neap.Library
---@return string kind
---@return boolean? is_users If the value itself tells.
function kinds.of(value, library)
  if type(value) == "function" then
    if debug.getinfo(value, "S").what == "C" then return native.unframed(value) and "framed" or "builtin" end
    return "function", not Library.owns(value)
  end
  if type(value) ~= "table" then return io.type(value) and "file" or "opaque" end
  if fields.is(value) then return "field" end
  if grids.is(value) then return "grid" end
  local class = class_of(value)
  if class == Binding then return "call" end
  local layer = (library.names[class] or ""):match "^neap%.(%a+)"
  if layer and rawget(class, "__name") == "parameter" then return "parameter" end
  if layer == "numerics" or layer == "physics" then return "table", false end
  return "table"
end

---@param node neap.Node
---@param key any
---@return boolean
function kinds.is_kept(node, key)
  return node.is_new or not (INCIDENTAL[key] and rawget(class_of(node.value), "__neap"))
end

---The keys of a table after its list, in an order that every process finds.
---@param node neap.Node
---@param contents table
---@param count integer
---@param reach neap.Reach
---@param is_last boolean
---@return any[]? Nil if some are objects that have no name yet.
local function ordered_keys(node, contents, count, reach, is_last)
  local plain, named, unnamed, keys = {}, {}, {}, {}
  for key in next, contents do
    local kind = type(key)
    if kind == "number" then
      if key < 1 or key > count or key % 1 ~= 0 then plain[key] = key end
    elseif kind == "string" or kind == "boolean" then
      if kinds.is_kept(node, key) then plain[key] = key end
    elseif not kinds.is_stale(key) then
      local name = reach.library.names[key] or reach.nodes[key] and reach.nodes[key].name
      rawset(name and named or unnamed, name or #unnamed + 1, key)
    end
  end
  if unnamed[1] and not is_last then return reach:queue(node, true) end
  if unnamed[2] and not reach.is_later then reach:cannot_keep(node, "keys that are objects held nowhere else") end
  for _, group in ipairs { plain, named, unnamed } do
    for _, key in pairs(group) do
      keys[#keys + 1] = key
    end
  end
  return keys
end

---@param node neap.Node
---@param contents table
---@param reach neap.Reach
---@param is_last boolean
---@return table?
local function describe_contents(node, contents, reach, is_last)
  local count, list = 0, {}
  while rawget(contents, count + 1) ~= nil do
    count = count + 1
  end
  local keys, values = ordered_keys(node, contents, count, reach, is_last), {}
  if not keys then return nil end
  local stem = node.name:gsub("^new ", "")
  for n = 1, count do
    local item = rawget(contents, n)
    list[n] = type(item) == "number" and item or reach:refer(item, ("%s[%d]"):format(stem, n), node.is_users)
  end
  for n, key in ipairs(keys) do
    keys[n] = reach:refer(key, stem .. " key", node.is_users)
    local name = stem .. "." .. (type(keys[n]) == "table" and n or tostring(key))
    values[n] = reach:refer(rawget(contents, key), name, node.is_users)
  end
  local class = reach:refer(debug.getmetatable(contents), stem .. " class", node.is_users)
  return { list = list, keys = keys, values = values, class = class }
end

---Each takes a node and the walk, and whether the node's turn is the last.
---@type table<string, fun(node: neap.Node, reach: neap.Reach, is_last?: boolean): table?>
local describe = {}
kinds.describe = describe

function describe.table(node, reach, is_last)
  if not node.is_open then return {} end
  return describe_contents(node, node.value, reach, is_last)
end

function describe.entry(node, reach)
  return { reach:refer(rawget(node.value, node.key), node.name .. " value", node.is_users) }
end

describe["local"] = function(node, reach)
  local variable, value = debug.getupvalue(node.value, node.key)
  return { reach:refer(value, kinds.file_of(node.value) .. ": " .. variable, node.is_users, true) }
end

describe["function"] = function(node, reach)
  local prototype, locals = reach:prototype(node.value), {}
  for index, use in ipairs(prototype.uses) do
    locals[index] = reach:add_local(node.value, index, use, node)
  end
  if node.is_new and kinds.file_of(node.value) == LOADED then reach:cannot_keep(node, "a function from `load`") end
  return { file = kinds.file_of(node.value), code = prototype.digest, locals = locals }
end

-- An iterator in C, as from coroutine.wrap or io.lines, keeps its place in its upvalues.
function describe.builtin(node, reach)
  if node.is_new then reach:cannot_keep(node, "an iterator that was made while stepping") end
  return describe.framed(node, reach)
end

function describe.framed(node, reach)
  local held = {}
  for index = 1, debug.getinfo(node.value, "u").nups do
    held[index] = reach:refer(select(2, debug.getupvalue(node.value, index)), node.name, node.is_users)
  end
  return held
end

function describe.opaque(node, reach)
  reach:cannot_keep(node, type(node.value) == "thread" and "a coroutine" or "the state of an iterator or a C library")
  return {}
end

-- A file that is read goes back to its place. Those that are only written are for files.lua.
function describe.file(node, reach)
  local file = node.value
  if io.type(file) == "closed file" then return { is_closed = true } end
  local position = file:seek()
  if node.is_new then reach:cannot_keep(node, "a file that was opened while stepping") end
  if not position then reach:cannot_keep(node, "a pipe") end
  if not position or select(2, file:read(0)) then return {} end
  local digest = node.description and node.description.digest or file:seek "set" and native.hash(file:read "a")
  file:seek("set", position)
  return { position = position, digest = digest }
end

function describe.parameter(node) return { name = node.value.name, value = node.value:get() } end

function describe.grid(node, reach)
  local grid = node.value
  if grid.host then
    if node.is_new then reach:cannot_keep(node, "a set that was made while stepping") end
    return describe_contents(node, { host = grid.host, members = grid.mask or grid.cell_count }, reach, true)
  end
  local parts = { finer = grid.finer, id = node.is_new and grid.id or nil }
  for _, key in ipairs { "cells", "size", "origin", "periodic", "ratio" } do
    parts[key] = grid[key]
  end
  return describe_contents(node, parts, reach, true)
end

function describe.call(node, reach)
  if not node.value.call then reach:cannot_keep(node, "a pass that the library has bound") end
  return describe_contents(node, node.value.call or {}, reach, true)
end

function describe.field(node, reach)
  local parts = { count = #node.value.handles }
  for _, key in ipairs { "name", "grid", "shape", "on_faces", "precision", "vocabulary", "scope", "sides" } do
    parts[key] = node.value[key]
  end
  return describe_contents(node, parts, reach, true)
end

return kinds
