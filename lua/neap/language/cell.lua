-- The cell that a kernel's function receives, and its neighbours.
local check = require "neap.check"
local errors = require "neap.errors"
local grid = require "neap.language.grid"
local native = require "neap.native"
local symbol = require "neap.language.symbol"

local cell = {}

---@class neap.Cell
---@field _trace neap.Trace
---@field _at integer[] The offset from the cell being computed.
---@field _index? fun(axis: integer, offset: integer): neap.Value Replaces the index, in a boundary.
---@field [string] any
local Cell = { __name = "cell", __neap = true }

local AXES = { x = 1, y = 2, z = 3 }

---@param trace neap.Trace
---@param at integer[]
---@param index? fun(axis: integer, offset: integer): neap.Value
---@return neap.Cell
function cell.new(trace, at, index) return setmetatable({ _trace = trace, _at = at, _index = index or false }, Cell) end

---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function index_of(c, axis)
  if c._index then return c._index(axis, c._at[axis]) end
  return c._trace:index(axis, c._at[axis])
end

---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function coordinate(c, axis)
  if axis > c._trace.grid.dim then errors.refuse "a 2-D grid has no z" end
  return c._trace:param("origin " .. axis) + (index_of(c, axis) + 0.5) * c._trace:spacing(axis)
end

---@param c neap.Cell
---@param offsets any[]
---@return neap.Cell
local function neighbour(c, offsets)
  local at = { table.unpack(c._at) }
  for axis, offset in ipairs(offsets) do
    if symbol.is_symbol(offset) then errors.refuse "an offset must be a plain whole number, not a symbolic value" end
    check.that(check.integer(offset), "an offset", "a whole number", offset)
    if offset ~= 0 and axis > c._trace.grid.dim then
      errors.refuse("a %d-D grid has no axis %d to step along", c._trace.grid.dim, axis)
    end
    if axis <= 3 then at[axis] = at[axis] + check.integer(offset) end
  end
  return cell.new(c._trace, at, c._index)
end

---@param c neap.Cell
---@param axis integer|string
---@param steps integer
---@return neap.Cell
local function along(c, axis, steps)
  if getmetatable(c) ~= Cell then errors.refuse "write c:along(axis, steps), with a colon" end
  local offsets = { 0, 0, 0 }
  check.that(steps ~= nil, "an offset", "a whole number", steps)
  offsets[grid.axis(axis, c._trace.grid.dim)] = steps
  return neighbour(c, offsets)
end

---@param c neap.Cell
---@param stream? integer
---@return neap.Symbol
local function random(c, stream)
  if getmetatable(c) ~= Cell then errors.refuse "write c:random(), with a colon" end
  if c._index or c._at[1] ~= 0 or c._at[2] ~= 0 or c._at[3] ~= 0 then
    errors.refuse "only the cell being computed has random numbers; store them in a field to share them"
  end
  return c._trace:random(stream)
end

---@param component fun(c: neap.Cell, axis: integer): neap.Value
---@return fun(c: neap.Cell): neap.Value
local function per_axis(component)
  return function(c)
    return symbol.vector(c._trace.grid.dim, function(axis) return component(c, axis) end)
  end
end

---@type table<string, fun(c: neap.Cell): any>
local BUILT_IN = {
  along = function() return native.framed(along) end,
  random = function() return native.framed(random) end,
  dim = function(c) return c._trace.grid.dim end,
  t = function(c) return c._trace:param "clock t" end,
  dt = function(c) return c._trace:param "clock dt" end,
  position = per_axis(coordinate),
  index = per_axis(index_of),
  cells = per_axis(function(c, axis) return c._trace:param("cells " .. axis) end),
  spacing = per_axis(function(c, axis) return c._trace:spacing(axis) end),
  dx = function(c)
    if not c._trace.grid.is_square then
      errors.refuse "c.dx needs the same spacing on every axis; use c.spacing[axis]"
    end
    return c._trace:spacing(1)
  end,
}
for name, axis in pairs(AXES) do
  BUILT_IN[name] = function(c) return coordinate(c, axis) end
end

cell.built_in_names = check.names(BUILT_IN)

---@param name any
---@return any
function Cell:__index(name)
  local trace = self._trace
  if BUILT_IN[name] then return BUILT_IN[name](self) end
  if trace.vocabulary.params[name] then return trace:param(name) end
  if not trace.vocabulary.fields[name] then
    local known = { table.unpack(trace.vocabulary.names) }
    table.move(cell.built_in_names, 1, #cell.built_in_names, #known + 1, known)
    errors.refuse("%s", check.unknown("field or parameter", name, known))
  end
  local field = trace:field(name)
  if field.shape == "scalar" then return trace:load(name, 1, self._at) end
  return symbol.vector(#field.handles, function(component) return trace:load(name, component, self._at) end)
end

function Cell.__newindex(_, name)
  errors.refuse("a cell cannot be assigned to; return the new values, as in `return { %s = ... }`", tostring(name))
end

Cell.__call = native.framed(function(c, first, ...)
  if symbol.is_list(first) then return neighbour(c, first) end
  local offsets = table.pack(first, ...)
  for axis = 1, offsets.n do
    check.that(offsets[axis] ~= nil, "an offset", "a whole number", nil)
  end
  return neighbour(c, offsets)
end)

return cell
