-- One component's operator on one grid of the cycle, scaled so that it is positive and its finest diagonal is near 1:
--   A e = sink e + sum over faces of link (e - neighbour).
-- e is zero beyond a side, so the walls are in the links, and ghost cells never change: a Neumann side has no link, and
-- a Dirichlet side, half a cell away, has two. `link` and `sink` are fields only where they differ between cells.
local bind = require "neap.numerics.solvers.bind"
local neap = require "neap"

local where = neap.where

---@class neap.Level
---@field grid neap.Grid
---@field precision string
---@field conductances number[] Of a whole face, along each axis, before `diffusion` scales them.
---@field cell_volume number In cells of the finest grid.
---@field last_widths number[] The share of a whole cell that the last has, along each axis.
---@field shared table The names that all levels have: `diffusion`, `mass`, and the links of the sides.
---@field names table
---@field kernels table<string, any>
---@field r neap.Field What the cycle is given,
---@field e neap.Field and what it gives back.
local Level = {}
Level.__index = Level

local ASPECT = 1.5 -- Relaxation smooths only along the axes with the finest spacing, so others wait.

---@param spec table
---@param stored { link: boolean?, sink: boolean?, leak: boolean? } Which are fields. `leak` is a part of `sink`.
---@return neap.Level
function Level.new(spec, stored)
  local self = setmetatable(spec, Level)
  self.cell_volume, self.last_widths = self.cell_volume or 1, self.last_widths or { 1, 1, 1 } -- Of the finest.
  self.names = neap.check.merge({ cell_volume = self.cell_volume }, self.shared)
  for axis, count in ipairs(self.grid.cells) do
    self.names["k" .. axis] = count == 1 and self.grid.periodic[axis] and 0 or self.conductances[axis]
  end
  self.names.link = stored.link and self:padded("link", neap.faces) or nil
  self.names.sink = stored.link and stored.sink and self:field "sink" or nil
  self.names.leak = stored.leak and self:field "leak" or nil
  return self
end

---@param name string
---@param field_type? neap.FieldType
---@param sides? table
---@return neap.Field
function Level:field(name, field_type, sides)
  local value = { type = (field_type or neap.scalar) { precision = self.precision }, rest = sides }
  return neap.state(self.grid, { [name] = value })[name]
end

---A field that is zero beyond the sides.
---@param name string
---@param field_type? neap.FieldType
---@return neap.Field
function Level:padded(name, field_type) return self:field(name, field_type, neap.ghost(0)) end

---@param name string
---@param fn fun(c: neap.Cell): table
---@param extra? table
---@return function
function Level:kernel(name, fn, extra) return bind(self, "kernel", name, fn, extra) end

---@return integer[]
function Level:axes_to_coarsen()
  local finest, axes = math.huge, {}
  for axis, count in ipairs(self.grid.cells) do
    if count > 1 then finest = math.min(finest, self.grid.spacing[axis]) end
  end
  for axis, count in ipairs(self.grid.cells) do
    if count > 1 and self.grid.spacing[axis] < ASPECT * finest then table.insert(axes, axis) end
  end
  return axes
end

---A level with half the cells along some axes. Where a count is odd, the last cell is narrow.
---@param axes integer[]
---@return neap.Level
function Level:coarsen(axes)
  local grid, children, last_widths, is_uneven = self.grid:coarsen(axes), 1, {}, self.names.link ~= nil
  for axis, ratio in ipairs(grid.ratio) do
    children = children * ratio
    last_widths[axis] = (self.last_widths[axis] + (self.grid.cells[axis] - 1) % ratio) / ratio
    is_uneven = is_uneven or last_widths[axis] < 1
  end
  return Level.new({
    grid = grid,
    precision = self.precision,
    conductances = children * self.conductances / neap.vec(grid.ratio) ^ 2,
    cell_volume = children * self.cell_volume,
    last_widths = last_widths,
    shared = self.shared,
    kernels = self.kernels,
  }, { link = is_uneven, sink = self.names.sink ~= nil or not self.names.link, leak = self.names.leak ~= nil })
end

---The link of a face in a plain box of whole cells.
---@param c neap.Cell On that face.
---@param axis integer
---@return neap.Value
function Level:plain_link(c, axis)
  local link, index = c.diffusion * c["k" .. axis], c.index[axis]
  if self.grid.periodic[axis] then return link end
  local is_high = neap.gt(index, c.cells[axis] - 1)
  return where(neap.lt(index, 0), link * c["low" .. axis], where(is_high, link * c["high" .. axis], link))
end

---@param c neap.Cell On a face.
---@param axis integer
---@return neap.Value
function Level:link(c, axis)
  if self.names.link then return c.link[axis] end
  return self:plain_link(c, axis)
end

---A link round a periodic axis of one cell joins that cell to itself, and so counts for nothing.
---@param c neap.Cell
---@param axis integer
---@param link neap.Value
---@return neap.Value
function Level:unless_loop(c, axis, link)
  return where(self.grid.periodic[axis] and neap.eq(c.cells[axis], 1), 0, link)
end

---@param c neap.Cell
---@return neap.Value
function Level:sink(c)
  if self.names.sink then return c.sink end
  return self.names.link and 0 or c.mass * c.cell_volume
end

---@param c neap.Cell
---@return neap.Value
function Level:diagonal(c)
  local sum = self:sink(c)
  for axis = 1, c.dim do
    sum = sum + (self:link(c:along(axis, -0.5), axis) + self:link(c:along(axis, 0.5), axis))
  end
  return sum
end

---Adds link times e over the neighbours to a value.
---@param c neap.Cell
---@param e fun(c: neap.Cell): neap.Value
---@param sum neap.Value
---@return neap.Value
function Level:add_neighbours(c, e, sum)
  for axis = 1, c.dim do
    local below, above = e(c:along(axis, -1)), e(c:along(axis, 1))
    if self.names.link then
      sum = sum + c:along(axis, -0.5).link[axis] * below + c:along(axis, 0.5).link[axis] * above
    else
      sum = sum + c.diffusion * c["k" .. axis] * (below + above)
    end
  end
  return sum
end

---A e, by differences, which keep the digits of a smooth correction.
---@param c neap.Cell
---@return neap.Value
function Level:apply(c)
  local sum = self:sink(c) * c.e
  for axis = 1, c.dim do
    local function outflow(step) return self:link(c:along(axis, step / 2), axis) * (c.e - c:along(axis, step).e) end
    sum = sum + (outflow(-1) + outflow(1))
  end
  return sum
end

return Level
