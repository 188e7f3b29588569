-- The cell that a kernel's function receives, and its neighbours.
local check = require "neap.check"
local errors = require "neap.errors"
local extrapolate = require "neap.language.polynomial".extrapolate
local grid = require "neap.language.grid"
local native = require "neap.native"
local symbol = require "neap.language.symbol"

local cell = { COMPANION = "__companion" } -- It ends the name by which a scope finds a field's companion.

---@class neap.Cell
---@field _trace neap.Trace
---@field _at number[] The offset from the centre of the cell being computed, in whole and half cells.
---@field _index? fun(axis: integer, offset: number): neap.Value Replaces the index, in a boundary.
---@field _order integer Of interpolation between the places where a field is stored.
---@field [string] any
local Cell = { __name = "cell", __neap = true }

local AXES = { x = 1, y = 2, z = 3 }

---@param trace neap.Trace
---@param at number[]
---@param index? fun(axis: integer, offset: number): neap.Value
---@param order? integer
---@return neap.Cell
function cell.new(trace, at, index, order)
  local self = { _trace = trace, _at = at, _index = index or false, _order = order or 2 }
  return setmetatable(self, Cell --[[@as table]]) --[[@as neap.Cell]]
end

---The same cell, which with its neighbours interpolates at this order.
---@param c neap.Cell
---@param order integer
---@return neap.Cell
function cell.interpolating(c, order) return cell.new(c._trace, c._at, c._index, order) end

---@param c any
---@return neap.Trace
function cell.trace_of(c)
  check.that(getmetatable(c) == Cell, "the first argument", "the kernel's cell", c)
  return c._trace
end

---The offset of a cell's low face along an axis, or of its centre.
---@param axis? integer
---@return number[]
function cell.place(axis) return { axis == 1 and -0.5 or 0, axis == 2 and -0.5 or 0, axis == 3 and -0.5 or 0 } end

---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function index_of(c, axis)
  if c._index then return c._index(axis, c._at[axis]) end
  return c._trace:index(axis, c._at[axis], c._at)
end

---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function coordinate(c, axis)
  if axis > c._trace.grid.dim then errors.refuse("a %d-D grid has no %s", c._trace.grid.dim, grid.axis_names[axis]) end
  local origin = c._trace:param("origin " .. axis)
  return symbol.apply("coordinate", origin, (index_of(c, axis) + 0.5) * c._trace:spacing(axis))
end

---@param c neap.Cell
---@param offsets any[]
---@return neap.Cell
local function neighbour(c, offsets)
  local at = { table.unpack(c._at) }
  for axis, offset in ipairs(offsets) do
    if symbol.is_symbol(offset) then
      errors.refuse "an offset must be a plain whole number, not a symbolic value; see neap.sample and neap.fetch"
    end
    check.that(type(offset) == "number" and check.integer(2 * offset), "an offset", "a whole number or a half", offset)
    if offset ~= 0 and axis > c._trace.grid.dim then
      errors.refuse("a %d-D grid has no axis %d to step along", c._trace.grid.dim, axis)
    end
    if axis <= 3 then at[axis] = at[axis] + offset end
  end
  return cell.new(c._trace, at, c._index, c._order)
end

neighbour = native.unwatched(neighbour)

---@param self neap.Cell
---@param axis integer|string
---@param steps integer
---@return neap.Cell
local function along(self, axis, steps)
  local offsets = { 0, 0, 0 }
  check.that(steps ~= nil, "an offset", "a whole number", steps)
  offsets[grid.axis(axis, cell.trace_of(self).grid.dim)] = steps
  return neighbour(self, offsets)
end

---@param self neap.Cell
---@param stream? integer
---@return neap.Symbol
local function random(self, stream)
  local home, at = cell.trace_of(self).home, self._at
  if self._index or at[1] ~= home[1] or at[2] ~= home[2] or at[3] ~= home[3] then
    errors.refuse "only the cell being computed has random numbers; store them in a field to share them"
  end
  return self._trace:random(stream)
end

---@param component fun(c: neap.Cell, axis: integer): neap.Value
---@return fun(c: neap.Cell): neap.Value
local function per_axis(component)
  return function(c)
    return symbol.vector(c._trace.grid.dim, function(axis) return component(c, axis) end)
  end
end

local METHODS = check.all_public({ along = along, random = random }, "c:")

---@type table<string, fun(c: neap.Cell): any>
local BUILT_IN = {
  along = function() return METHODS.along end,
  random = function() return METHODS.random end,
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

---Between the places where a field is stored, its value is their mean, or at a higher order a polynomial's.
---@param c neap.Cell
---@param name string
---@param component integer
---@param at number[]
---@return neap.Value
local function interpolate(c, name, component, at)
  for axis = 1, 3 do
    if at[axis] % 1 ~= 0 then
      return extrapolate(c._order, 0.5, function(distance)
        local low, high = { table.unpack(at) }, { table.unpack(at) }
        low[axis], high[axis] = at[axis] - distance, at[axis] + distance
        return (interpolate(c, name, component, low) + interpolate(c, name, component, high)) * 0.5
      end)
    end
    at[axis] = math.tointeger(at[axis])
  end
  return c._trace:load(name, component, at)
end

---A scalar field's one value, or a vector of its components'.
---@param field neap.Field
---@param read fun(component: integer): neap.Value
---@return neap.Value
function cell.shaped(field, read)
  if field.shape == "scalar" then return read(1) end
  return symbol.vector(#field.handles, read)
end

---@param c neap.Cell
---@param name string
---@return neap.Value
local function read_field(c, name)
  local field = c._trace:field(name)
  return cell.shaped(field, function(component)
    local stored, at = cell.place(field:face_axis(component)), c._at
    return interpolate(c, name, component, { at[1] - stored[1], at[2] - stored[2], at[3] - stored[3] })
  end)
end

---The value of a field's companion, if it has one.
---@param c neap.Cell
---@param name string
---@return neap.Value?
function cell.companion(c, name)
  local companion = name .. cell.COMPANION
  if not cell.trace_of(c).scope.fields[companion] then return nil end
  return read_field(c, companion)
end

---@param name any
---@return any
function Cell:__index(name)
  local trace = self._trace
  if trace.view then
    local value = trace.view(self, name)
    if value ~= nil then return value end
  end
  if BUILT_IN[name] then return BUILT_IN[name](self) end
  if trace.vocabulary.params[name] then return trace:param(name) end
  if not trace.vocabulary.fields[name] then
    local known = { table.unpack(trace.vocabulary.names) }
    table.move(cell.built_in_names, 1, #cell.built_in_names, #known + 1, known)
    errors.refuse("%s", check.unknown("field or parameter", name, known))
  end
  return read_field(self, name)
end

Cell.__index = native.unwatched(Cell.__index)

function Cell.__newindex(_, name)
  errors.refuse("a cell cannot be assigned to; return the new values, as in `return { %s = ... }`", tostring(name))
end

Cell.__call = native.framed(function(c, first, ...)
  if symbol.is_list(first) then
    check.count("a cell that is given a list of offsets", 1, first, ...)
    return neighbour(c, first)
  end
  local offsets = table.pack(first, ...)
  for axis = 1, offsets.n do
    check.that(offsets[axis] ~= nil, "an offset", "a whole number", nil)
  end
  return neighbour(c, offsets)
end)

return cell
