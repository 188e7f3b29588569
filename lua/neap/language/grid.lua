-- A regular grid in 1-D, 2-D or 3-D.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"

local grid = {}

---Where a terrain's grid lies, in its file's coordinates.
---@class neap.MapPlace
---@field crs? string WKT.
---@field is_geographic boolean
---@field origin number[]
---@field spacing number[]
---@field scale number[] The metres that a unit of those coordinates spans, along x and y.
---@field unit number That unit's own size, in metres or radians.
---@field height_unit number In metres, of the file's heights.
---@field is_converted? boolean The file's numbers were not metres as they stood.
---@field outside? neap.Field Where the file has no data.

---@alias neap.RasterFrame { cells: integer[], transform: number[], crs: string? } As GDAL places a raster.

---@class neap.Grid
---@field dim integer
---@field cells integer[]
---@field cell_count integer
---@field cell_volume number
---@field size number[]
---@field origin number[] The corner of the domain; the first cell's centre is half a spacing in.
---@field spacing number[]
---@field periodic boolean[]
---@field is_square boolean The spacing is the same on every axis.
---@field dx number
---@field finer neap.Grid|false The grid that it was coarsened from.
---@field ratio integer[] How many cells of that grid each of its own spans.
---@field map neap.MapPlace|false
---@field host neap.Grid|false The grid of a set, if this is the line of its members.
---@field is_list boolean They are cells.
---@field mask neap.Field|false On the host, above 0 in those cells.
---@field implied table<string, neap.Field> What every kernel on the set has, by name.
---@field view function|false Reads a name from a point.
---@field order integer Of the interpolation at its points.
---@field id integer
---@field run neap.Context
---@field handle lightuserdata
---@field params table<string, { handle: lightuserdata }> What kernels read of the grid and the clock.
local Grid = check.all_public({}, "grid:")

---Cells from `from` up to but not including `to`, counting from 0.
---@alias neap.Range { from: integer[], to: integer[] }

local AXES = { "x", "y", "z" }
local AXES_OF = { "1 or 'x'", "1, 2, 'x' or 'y'", "1, 2, 3, 'x', 'y' or 'z'" }
local MOST_CELLS = 1 << 30
local strict = check.strict_index("property of a grid:", Grid)
local META = { __name = "grid", __neap = true, __newindex = check.sealed("a grid", "make another grid") }

function META.__index(self, key)
  if key == "dx" then errors.refuse "grid.dx needs the same spacing on every axis; use grid.spacing[axis]" end
  return strict(self, key)
end

grid.axis_names = AXES
grid.side_names = { "left", "right", "bottom", "top", "back", "front" }

---@param axis any 1, 2 or 3, or "x", "y" or "z".
---@param dim integer
---@return integer
function grid.axis(axis, dim)
  local number = check.find(AXES, axis) or check.integer(axis) or 0
  check.that(number >= 1 and number <= dim, "an axis", AXES_OF[dim], axis)
  return number
end

---@param value any
---@return boolean
function grid.is(value) return getmetatable(value) == META end

---The coordinates of the cell centres along an axis.
---@param axis integer|string
---@return number[]
function Grid:centres(axis)
  local d, centres = grid.axis(axis, self.dim), {}
  for n = 1, self.cells[d] do
    centres[n] = self.origin[d] + (n - 0.5) * self.spacing[d]
  end
  return centres
end

---The sides of the axes that are not periodic. `layer` is the region of the cells that touch one.
---@return { name: string, axis: integer, outward: integer, layer: table }[]
function Grid:sides()
  local sides = {}
  for n = 1, 2 * self.dim do
    local axis, is_high = (n + 1) // 2, n % 2 == 0
    if not self.periodic[axis] then
      local layer = { [AXES[axis]] = is_high and -1 or 0 }
      table.insert(sides, { name = grid.side_names[n], axis = axis, outward = is_high and 1 or -1, layer = layer })
    end
  end
  return sides
end

---@param region? table<string, any> For each axis, one index or { first, last }. -1 is the last cell.
---@return neap.Range
function Grid:range(region)
  local range = { from = {}, to = { table.unpack(self.cells) } }
  check.keys(region or {}, { table.unpack(AXES, 1, self.dim) }, "a region")
  for d, count in ipairs(self.cells) do
    local limits = region and region[AXES[d]] or { 0, -1 }
    local first, last = limits, limits
    if type(limits) == "table" then
      check.list(limits, "a region's " .. AXES[d], 2)
      first, last = limits[1], limits[2]
    end
    local from, to = check.integer(first), check.integer(last)
    if not from or not to then errors.refuse("a region's %s must be an index, or { first, last }", AXES[d]) end
    from, to = from < 0 and from + count or from, to < 0 and to + count or to
    if region and (from < 0 or from > to or to >= count) then
      errors.refuse(
        "the region %s = { %d, %d } is empty, or outside the cells 0 to %d",
        AXES[d],
        first,
        last,
        count - 1
      )
    end
    range.from[d], range.to[d] = from, to + 1
  end
  return range
end

---@param spec table
---@param key string
---@param dim integer
---@param default fun(axis: integer): number
---@param is_valid fun(value: any): any
---@param wanted string
---@return number[]
local function per_axis(spec, key, dim, default, is_valid, wanted)
  local given, values = spec[key], {}
  check.that(given == nil or type(given) == "table" and #given == dim, key, ("a list of %d numbers"):format(dim), given)
  if given then check.list(given, key) end
  for axis = 1, dim do
    values[axis] = given and given[axis] or default(axis)
    check.that(is_valid(values[axis]), key, wanted, values[axis])
  end
  return values
end

---@param given any true, or a list of axis names, or a list of booleans.
---@param dim integer
---@param key string
---@return boolean[]
local function chosen_axes(given, dim, key)
  local chosen = { table.unpack({ given == true, given == true, given == true }, 1, dim) }
  if given == nil or type(given) == "boolean" then return chosen end
  check.that(
    type(given) == "table" and #given <= dim and not check.names(given)[1],
    key,
    'true, or a list of axes such as { "x" }',
    given
  )
  for n, axis in ipairs(given) do
    if type(axis) == "boolean" then
      chosen[n] = axis
    else
      local d = grid.axis(axis, dim)
      if chosen[d] then errors.refuse("%s names the %s axis twice; list axes, as in { 'x', 'y' }", key, AXES[d]) end
      chosen[d] = true
    end
  end
  return chosen
end

---@param self neap.Grid
local function attach(self)
  local runtime, flags, count = self.run.runtime, {}, 1.0
  for axis = 1, self.dim do
    flags[axis], count = self.periodic[axis] and 1 or 0, count * self.cells[axis]
    for _, name in ipairs { "cells", "origin", "ratio", "spacing" } do
      self.params[name .. " " .. axis] = { handle = runtime:parameter(self[name][axis]) }
    end
  end
  if count > 2 ^ 48 or math.max(table.unpack(self.cells)) > MOST_CELLS then
    errors.refuse(
      "a grid of %.0f cells is too large: one f64 field would need %.0f bytes of memory, and an axis has "
        .. "at most %d cells",
      count,
      8 * count,
      MOST_CELLS
    )
  end
  self.handle, self.cell_count = runtime:grid(self.dim, self.cells, flags), math.floor(count)
end

---@param spec { cells: integer[], size?: number[], origin?: number[], periodic?: boolean|table }
---@param run neap.Context
---@return neap.Grid
local function new(spec, run)
  check.keys(spec, { "cells", "size", "origin", "periodic" }, "neap.grid")
  local dim = type(spec.cells) == "table" and #spec.cells or 0
  check.that(dim >= 1 and dim <= 3, "cells", "a list of 1, 2 or 3 numbers", spec.cells)
  local function zero() return 0 end
  local function is_count(n) return check.is_finite(n) and n >= 1 and n % 1 == 0 end
  local function is_length(x) return check.is_finite(x) and x > 0 end

  local self = { dim = dim, run = run, id = run:new_id(), spacing = {}, is_square = true, finer = false, map = false }
  self.periodic, self.ratio = chosen_axes(spec.periodic, dim, "periodic"), { table.unpack({ 1, 1, 1 }, 1, dim) }
  self.cells = per_axis(spec, "cells", dim, zero, is_count, "a positive whole number on each axis of the grid")
  self.size = per_axis(spec, "size", dim, function(axis) return self.cells[axis] end, is_length, "positive")
  self.origin = per_axis(spec, "origin", dim, zero, check.is_finite, "finite")
  for axis = 1, dim do
    self.cells[axis] = check.integer(self.cells[axis]) or self.cells[axis]
    self.spacing[axis] = self.size[axis] / self.cells[axis]
    self.is_square = self.is_square and math.abs(self.spacing[axis] / self.spacing[1] - 1) < 1e-14
  end
  self.cell_volume = self.spacing[1] * (self.spacing[2] or 1) * (self.spacing[3] or 1)
  self.dx = self.is_square and self.spacing[1] or nil
  self.params = setmetatable({}, { __index = run.params })
  self.host, self.is_list, self.mask, self.implied, self.view, self.order = false, false, false, {}, false, 2
  attach(self)
  return setmetatable(self, META)
end

---A line with one cell for each member of a set. In all else it is like the set's grid, as kernels see it.
---@param host neap.Grid
---@param count integer
---@param handle lightuserdata
---@return neap.Grid
function grid.line(host, count, handle)
  local self = { host = host, id = host.run:new_id(), handle = handle, cells = { count }, cell_count = count }
  self.periodic, self.implied, self.finer, self.map = chosen_axes(false, host.dim, "periodic"), {}, false, false
  for key, value in next, host do
    if self[key] == nil then self[key] = value end
  end
  return setmetatable(self, META)
end

---@param spec table
---@return neap.Grid
function grid.new(spec) return new(spec, context.current()) end

---A grid of the same run and dimension, for a plain list of values.
---@param beside neap.Grid
---@param count integer
---@return neap.Grid
function grid.row(beside, count)
  return new({ cells = { table.unpack({ count, 1, 1 }, 1, beside.dim) } }, beside.run)
end

---The corner and the spacing along an axis, in the coordinates of files and pictures: a terrain's own, or the grid's.
---@param axis integer|string
---@return number origin
---@return number spacing
function Grid:on_map(axis)
  local place = self.map or self
  axis = grid.axis(axis, self.dim)
  return place.origin[axis], place.spacing[axis]
end

---@param self neap.Grid
---@param unit number In metres, of the raster's coordinates, if the grid is not a terrain's.
---@return neap.RasterFrame
function grid.raster_frame(self, unit)
  local west, width = self:on_map(1)
  local south, height = self:on_map(2)
  local transform = { west, width, 0, south + self.cells[2] * height, 0, -height }
  for n = 1, self.map and 0 or 6 do
    transform[n] = transform[n] / unit
  end
  return { cells = self.cells, transform = transform, crs = self.map and self.map.crs or nil }
end

---A grid with half the cells, rounded up, along the given axes or all. After an odd count its last cell overhangs.
---@param axes? table
---@return neap.Grid
function Grid:coarsen(axes)
  local spec, ratio = { cells = {}, size = {}, origin = self.origin, periodic = self.periodic }, {}
  for axis, is_halved in ipairs(chosen_axes(axes or true, self.dim, "the axes to coarsen")) do
    ratio[axis] = is_halved and self.cells[axis] > 1 and 2 or 1
    spec.cells[axis] = (self.cells[axis] + ratio[axis] - 1) // ratio[axis]
    spec.size[axis] = spec.cells[axis] * ratio[axis] * self.spacing[axis]
  end
  local coarse = new(spec, self.run)
  coarse.finer, coarse.ratio = self, ratio
  for axis, span in ipairs(ratio) do
    self.run.runtime:set(coarse.params["ratio " .. axis].handle, span)
  end
  return coarse
end

return grid
