-- The values that rays go through: a copy of a part of a field in f32, on a grid with cells of width 1 and a margin.
-- Beside it, a grid of blocks says how far each is from any place where the values change sign.
local boundary = require "neap.language.boundary"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"

local vec, where = functions.vec, functions.where

---@class neap.Volume
---@field box { low: number[], size: number[] } In the model's coordinates.
---@field region table Of the model's cells.
---@field spans neap.Value The box's size, in the volume's cells.
---@field values neap.Field
---@field clearance neap.Field In blocks, along any axis; 0 in a block with a change of sign.
---@field crossings neap.Field[] Their count, by cell and by pair.
---@field copy neap.Stencil
local Volume = { MARGIN = 2, BLOCK = 4 }
Volume.__index = Volume

local MOST_CELLS = 1 << 24 -- A picture cannot show more, and one rank has to hold them.
local FURTHEST, BLURS = 12, 2 -- Blocks; passes.
local F32, UNCHECKED = fields.scalar { precision = "f32" }, { check_rounding = false }

local Values = kind.new {
  fields = { source = F32, values = F32, count = fields.mask },
  params = { "zero", "scale", "first1", "first2", "first3", "last1", "last2", "last3" },
}
local Counts = kind.new { fields = { count = fields.mask, finer = fields.mask, clearance = F32 } }

---@param first integer
---@param read fun(offset: integer[]): neap.Value
---@return neap.Value # For each offset from `first` to 1 on every axis.
local function round(first, read)
  local side = 2 - first
  return vec(side * side * side, function(n)
    return read { first + n % side, first + n // side % side, first + n // (side * side) % side }
  end)
end

-- Between the centres of this cell and of the next along each axis.
local mark = Values:kernel("picture_crossings", function(c)
  local corners = round(0, function(offset) return c(offset).values end)
  return { count = where(functions.le(functions.min(corners), 0) & functions.gt(functions.max(corners), 0), 1, 0) }
end, UNCHECKED)

local gather = Counts:kernel("picture_pairs", function(c) return { count = lookup.fine(c, "finer") } end, UNCHECKED)

local begin = Counts:kernel(
  "picture_blocks",
  function(c) return { clearance = where(functions.gt(lookup.fine(c, "finer"), 0), 0, FURTHEST) } end,
  UNCHECKED
)

local spread = Counts:kernel("picture_clearance", function(c)
  local nearest = functions.min(round(-1, function(offset) return c(offset).clearance end))
  return { clearance = functions.min(c.clearance, nearest + 1) }
end, UNCHECKED)

local blur = Values:kernel("picture_blur", function(c)
  local function along(at, axis)
    if axis == 0 then return at.values end
    return (along(at:along(axis, -1), axis - 1) + along(at:along(axis, 1), axis - 1)) / 4 + along(at, axis - 1) / 2
  end
  return { values = along(c, 3) }
end, UNCHECKED)

---The cells that an interval touches along each axis.
---@param grid neap.Grid
---@param within table<string, number[]>
---@return integer[] first
---@return integer[] counts
local function cells_within(grid, within)
  local first, counts = {}, {}
  for axis, count in ipairs(grid.cells) do
    local places = (vec(within[grids.axis_names[axis]] or { -math.huge, math.huge }) - grid.origin[axis])
      / grid.spacing[axis]
    first[axis] = math.floor(functions.clamp(places[1] + 1e-6, 0, count - 1))
    counts[axis] = math.ceil(functions.clamp(places[2] - 1e-6, first[axis] + 1, count)) - first[axis]
  end
  return first, counts
end

---How many of the model's cells each of the volume's spans. The finest axis gives way first.
---@param grid neap.Grid
---@param counts integer[]
---@return neap.Value
local function strides_for(grid, counts)
  local strides = { 1, 1, 1 }
  while counts[1] / strides[1] * counts[2] / strides[2] * counts[3] / strides[3] > MOST_CELLS do
    local widths = vec(3, function(n) return strides[n] < counts[n] and strides[n] * grid.spacing[n] or math.huge end)
    local axis = widths[1] == functions.min(widths) and 1 or widths[2] == functions.min(widths) and 2 or 3
    strides[axis] = strides[axis] + 1
  end
  return vec(strides)
end

---The margin does not wrap round a periodic axis, as a function of position need not.
---@param strides neap.Value
---@return neap.Stencil
local function copier(strides)
  return kind.new({ extends = Values }):kernel("picture_volume", function(c)
    local corner = (c.index - Volume.MARGIN) * strides + { c.first1, c.first2, c.first3 }
    local last, sum, count = { c.last1, c.last2, c.last3 }, 0, strides.x * strides.y * strides.z
    for n = 0, count - 1 do
      local offset = { n % strides.x, n // strides.x % strides.y, n // (strides.x * strides.y) }
      sum = sum + (lookup.fetch(c, "source", functions.clamp(corner + offset, 0, last)) - c.zero) * c.scale
    end
    return { values = sum / count }
  end, UNCHECKED)
end

---@param name string
---@param grid neap.Grid
---@return neap.Field
local function mirrored(name, grid)
  local field = fields.scratch(name, F32, grid)
  boundary.attach(field, { rest = boundary.neumann(0) })
  return field
end

---@param grid neap.Grid
---@param within table<string, number[]>
---@return neap.Volume
function Volume.new(grid, within)
  local first, counts = cells_within(grid, within)
  local strides, box, region, cells = strides_for(grid, counts), { low = {}, size = {} }, {}, {}
  for axis, count in ipairs(counts) do
    box.low[axis], box.size[axis] = grid.origin[axis] + first[axis] * grid.spacing[axis], count * grid.spacing[axis]
    region[grids.axis_names[axis]] = { first[axis], first[axis] + count - 1 }
    cells[axis] = math.ceil(count / strides[axis]) + 2 * Volume.MARGIN
  end
  local own = grids.new { cells = cells }
  local paired = own:coarsen()
  return setmetatable({
    box = box,
    region = region,
    spans = vec(counts) / strides,
    values = mirrored("values", own),
    crossings = { fields.scratch("count", fields.mask, own), fields.scratch("count", fields.mask, paired) },
    clearance = mirrored("clearance", paired:coarsen()),
    copy = copier(strides),
  }, Volume)
end

---Gives a field's memory back to the machine, so that a picture holds at most two copies of the grid at a time.
---@param field neap.Field
function Volume.release(field)
  field:discard()
  field.grid.run.runtime:trim()
end

---Takes (source - zero) * scale, and releases the source.
---@param source neap.Field
---@param zero number
---@param scale number
function Volume:load(source, zero, scale)
  local call = { grid = self.values.grid, values = self.values, source = source, zero = zero, scale = scale }
  for axis, count in ipairs(source.grid.cells) do
    call["first" .. axis], call["last" .. axis] = self.region[grids.axis_names[axis]][1], count - 1
  end
  self.copy(call)
  Volume.release(source)
end

function Volume:find_clearance()
  local cells, paired = self.crossings[1], self.crossings[2]
  mark { values = self.values, count = cells }
  gather { grid = paired.grid, count = paired, finer = cells }
  begin { grid = self.clearance.grid, clearance = self.clearance, finer = paired }
  for _ = 2, FURTHEST do
    spread { clearance = self.clearance }
  end
  Volume.release(cells)
end

function Volume:blur()
  for _ = 1, BLURS do
    blur { values = self.values }
  end
end

return Volume
