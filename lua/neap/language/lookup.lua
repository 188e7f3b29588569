-- Reads at computed places, in the kernel's own grid or in another: by position, by index, and between coarse and fine.
local cell = require "neap.language.cell"
local check = require "neap.check"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local symbol = require "neap.language.symbol"

local clamp, floor, lt, where = functions.clamp, functions.floor, functions.lt, functions.where
local WHOLE_INDICES = 8 -- As in gen/graph.h.
local lookup = {}

---A field, with the numbers of its grid as the kernel sees them.
---@class neap.Source.Field
---@field trace neap.Trace
---@field name string
---@field field neap.Field
---@field prefix string Of its grid's parameters.
local Source = {}
Source.__index = Source

---@param c any
---@param name any
---@return neap.Source.Field
local function source(c, name)
  local trace = cell.trace_of(c)
  if trace.recipe.check_read then errors.refuse "only kernels and reductions can read a field at a computed place" end
  local field = trace:field(check.choice(name, check.names(trace.vocabulary.fields), "field"))
  if field.grid.host then errors.refuse("'%s' belongs to a set, so it cannot be read at a computed place", name) end
  local prefix = field.grid == trace.grid and "" or "other "
  return setmetatable({ trace = trace, name = name, field = field, prefix = prefix }, Source)
end

---@param what "cells"|"origin"|"spacing"
---@param axis integer
---@return neap.Value
function Source:number(what, axis) return self.trace:param(("%s%s %d"):format(self.prefix, what, axis)) end

---Brings a whole index into a component's range: round a periodic axis, or else to the nearest end.
---@param index neap.Value
---@param axis integer
---@param component integer
---@return neap.Value
function Source:confine(index, axis, component)
  local count = self:number("cells", axis)
  if self.field.grid.periodic[axis] then index = index - count * floor((index + 0.5) * (1 / count)) end
  return clamp(index, 0, count - (self.field:has_last_face(component, axis) and 0 or 1))
end

---@param value any
---@param what string
function Source:check_place(value, what)
  local dim = self.field.grid.dim
  check.that(symbol.is_list(value) and #value == dim, what, ("a vector of %d"):format(dim), value)
end

---The value in the cell, or on its low faces, that has this index in the field's own grid.
---@param c neap.Cell
---@param name string
---@param index neap.Value
---@return neap.Value
function lookup.fetch(c, name, index)
  local from = source(c, name)
  from:check_place(index, "an index")
  return cell.shaped(from.field, function(component)
    local confined = symbol.vector(#index, function(axis) return from:confine(floor(index[axis]), axis, component) end)
    return from.trace:gather(name, component, confined, 0, 0)
  end)
end

---A coordinate in cells from a component's first stored value. Beyond a wall it moves onto the wall.
---@param coordinate neap.Value
---@param axis integer
---@param component integer
---@return neap.Value
function Source:place(coordinate, axis, component)
  local count, inset = self:number("cells", axis), self.field:face_axis(component) == axis and 0 or 0.5
  local place = (coordinate - self:number("origin", axis)) * (1 / self:number("spacing", axis)) - inset
  if self.field.grid.periodic[axis] then return place end
  return clamp(place, -inset, count - inset)
end

---The lower of the two values that a coordinate lies between, and the share of the upper.
---@param coordinate neap.Value
---@param axis integer
---@param component integer
---@return neap.Value index
---@return neap.Value share
function Source:bracket(coordinate, axis, component)
  local place = self:place(coordinate, axis, component)
  if self.field.grid.periodic[axis] then return self:confine(floor(place), axis, component), place - floor(place) end
  local index = functions.min(floor(place), self:number("cells", axis) - 1)
  return index, place - index
end

---Interpolates linearly. A position beyond a wall moves onto it, and one beyond a periodic edge wraps.
---@param c neap.Cell
---@param name string
---@param position neap.Value
---@return neap.Value
function lookup.sample(c, name, position)
  local from = source(c, name)
  from:check_place(position, "a position")
  return cell.shaped(from.field, function(component)
    local index, share = {}, {}
    for axis = 1, #position do
      index[axis], share[axis] = from:bracket(position[axis], axis, component)
    end
    local function blend(axis, corner)
      if axis == 0 then return from.trace:gather(name, component, index, corner, 1) end
      local low = blend(axis - 1, corner)
      return low + share[axis] * (blend(axis - 1, corner | 1 << (axis - 1)) - low)
    end
    return blend(#position, 0)
  end)
end

---The indices of the `order` values round a coordinate, and Lagrange's weights. Near a wall they stay inside it.
---@param coordinate neap.Value
---@param axis integer
---@param component integer
---@param order integer
---@return neap.Value indices
---@return neap.Value weights
function Source:polynomial(coordinate, axis, component, order)
  local place, extra = self:place(coordinate, axis, component), self.field:has_last_face(component, axis) and 1 or 0
  local first = floor(place) + (1 - order // 2)
  if not self.field.grid.periodic[axis] then first = clamp(first, 0, self:number("cells", axis) + (extra - order)) end
  local function weight(n)
    local product, scale = 1, 1
    for m = 1, order do
      if m ~= n then
        product, scale = product * ((place - first) - (m - 1)), scale * (n - m)
      end
    end
    return product * (1 / scale)
  end
  local function index(n) return self:confine(first + (n - 1), axis, component) end
  return symbol.vector(order, index), symbol.vector(order, weight)
end

---As `sample`, by a polynomial through `order` values along each axis.
---@param c neap.Cell
---@param name string
---@param position neap.Value
---@param order integer
---@return neap.Value
function lookup.interpolate(c, name, position, order)
  local from = source(c, name)
  return cell.shaped(from.field, function(component)
    local indices, weights, at = {}, {}, {}
    for axis = 1, #position do
      indices[axis], weights[axis] = from:polynomial(position[axis], axis, component, order)
    end
    local function blend(axis)
      if axis == 0 then return from.trace:gather(name, component, at, 0, 0) end
      local sum = 0
      for n = 1, order do
        at[axis] = indices[axis][n]
        sum = sum + weights[axis][n] * blend(axis - 1)
      end
      return sum
    end
    return blend(#position)
  end)
end

---How many fine cells a coarse one spans along each axis: 1 or 2.
---@param from neap.Source.Field
---@param coarse neap.Grid
---@param fine neap.Grid
---@param offset? integer[] With one, the field may lie on faces.
---@return neap.Value
local function ratio(from, coarse, fine, offset)
  if coarse.finer ~= fine or from.field.on_faces and not offset then
    errors.refuse(
      "'%s' must lie at the cell centres of the next %s grid, as grid:coarsen() makes it",
      from.name,
      coarse == from.trace.grid and "finer" or "coarser"
    )
  end
  if offset ~= nil then
    from:check_place(offset, "an offset")
    for _, step in ipairs(offset) do
      check.that(type(step) == "number" and check.find({ -1, 0, 1 }, step), "an offset", "-1, 0 or 1", step)
    end
  end
  local prefix = coarse == from.trace.grid and "" or "other "
  return symbol.vector(fine.dim, function(axis) return from.trace:param(prefix .. "ratio " .. axis) end)
end

---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function whole_index(c, axis) return cell.trace_of(c):index(axis, math.floor(c._at[axis]), c._at) end

---Confines the index of a transfer between grids, in whole numbers alone unless it may wrap more than once.
---@param c neap.Cell
---@param index neap.Value[]
---@param component integer
---@return neap.Value[] confined
---@return integer flag For the gather.
function Source:confine_transfer(c, index, component)
  local confined, flag = {}, WHOLE_INDICES
  for axis, at in ipairs(index) do
    local count = self:number("cells", axis)
    if self.field.grid.periodic[axis] and math.floor(c._at[axis]) ~= 0 then
      at, flag = self:confine(at, axis, component), 0
    elseif self.field.grid.periodic[axis] then
      at = at + where(lt(at, 0), count, where(lt(at, count), 0, -count))
    end
    confined[axis] = clamp(at, 0, count - (self.field:has_last_face(component, axis) and 0 or 1))
  end
  return confined, flag
end

---@param c neap.Cell
---@param index neap.Value
---@return neap.Value
function Source:transfer(c, index)
  return cell.shaped(self.field, function(component)
    local confined, flag = self:confine_transfer(c, index, component)
    return self.trace:gather(self.name, component, confined, flag, 0)
  end)
end

---The value in the cell of the coarser grid that holds this one, or in a cell beside that.
---@param c neap.Cell
---@param name string
---@param offset? integer[] In coarse cells.
---@return neap.Value
function lookup.coarse(c, name, offset)
  local from = source(c, name)
  local spans = ratio(from, from.field.grid, from.trace.grid, offset)
  local parent = symbol.vector(c.dim, function(axis)
    local index = whole_index(c, axis)
    return where(lt(1, spans[axis]), floor(index * 0.5), index)
  end)
  return from:transfer(c, parent + (offset or 0))
end

---The sum over the cells of the finer grid that this one holds; or the value in one fine cell.
---@param c neap.Cell
---@param name string
---@param offset? integer[] Of that cell from the first that this one holds.
---@return neap.Value
function lookup.fine(c, name, offset)
  local from = source(c, name)
  local spans = ratio(from, from.trace.grid, from.field.grid, offset)
  local child = symbol.vector(c.dim, function(axis) return whole_index(c, axis) * spans[axis] end)
  if offset then return from:transfer(c, child + offset) end
  local first, flag = from:confine_transfer(c, child, 1)
  return cell.shaped(from.field, function(component)
    local function total(axis, corner)
      if axis == 0 then return from.trace:gather(name, component, first, corner | flag, 0) end
      local is_pair = lt(1, spans[axis]) & lt(first[axis] + 1, from:number("cells", axis))
      return total(axis - 1, corner) + where(is_pair, total(axis - 1, corner | 1 << (axis - 1)), 0)
    end
    return total(c.dim, 0)
  end)
end

return lookup
