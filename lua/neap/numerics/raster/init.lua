-- A map, on any grid and in any coordinates, as a field. docs/terrain.md describes it.
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local native = require "neap.native"
local sources = require "neap.numerics.raster.source"
local units = require "neap.numerics.units"

local where = functions.where

local KEYS = check.words "variable band crs units measures missing sampling"
local SAME = 1e-6 -- Of a cell.

local Map = kind.new { fields = { map = fields.scalar, outside = fields.mask } }

---@param c neap.Cell
---@return neap.Value
local function is_gap(c) return functions.lt(c.map, sources.GAP / 2) end

---Whether each cell is one of the source's, whose value it then takes exactly.
---@param source neap.RasterSource
---@param onto neap.RasterFrame
---@return boolean
local function is_aligned(source, onto)
  local from, to = source.transform, onto.transform
  if source.crs and onto.crs and source.crs ~= onto.crs or from[3] ~= 0 or from[5] ~= 0 then return false end
  for axis, keys in ipairs { { 1, 2 }, { 4, 6 } } do
    local shift, ratio = (to[keys[1]] - from[keys[1]]) / from[keys[2]], math.abs(to[keys[2]] / from[keys[2]])
    if math.abs((shift + 0.5) % 1 - 0.5) + math.abs(ratio - 1) * onto.cells[axis] > SAME then return false end
  end
  return true
end

---Where the frame's corners lie, as shares of the source's width and height: south-west, south-east, and then north.
---@param source neap.RasterSource
---@param onto neap.RasterFrame
---@return neap.Value[]? Nil if they have no place in its coordinates.
local function corners_in(source, onto)
  local from, to, shares = source.transform, onto.transform, {}
  local west, east, north, south = to[1], to[1] + onto.cells[1] * to[2], to[4], to[4] + onto.cells[2] * to[6]
  local points = { west, south, east, south, west, north, east, north }
  if source.crs and onto.crs and not native.transform_points(onto.crs, source.crs, points) then return nil end
  local area = from[2] * from[6] - from[3] * from[5]
  for n = 1, 4 do
    local x, y = points[2 * n - 1] - from[1], points[2 * n] - from[4]
    shares[n] = functions.vec(x * from[6] - y * from[3], y * from[2] - x * from[5]) / area / source.cells
  end
  return shares
end

---Counts the cells of the domain whose centres lie beyond the source, where GDAL may have stretched its edge, and those
---that have no data.
---@param field neap.Field
---@param corners neap.Value[]
---@return { beyond: number, gaps: number }
local function count_uncovered(field, corners)
  local outside = field.grid.map and field.grid.map.outside or nil
  return Map:sum("uncovered", function(c)
    local x, y = table.unpack((c.index + 0.5) / c.cells)
    local share = (1 - y) * ((1 - x) * corners[1] + x * corners[2]) + y * ((1 - x) * corners[3] + x * corners[4])
    local counts = outside and 1 - c.outside or 1
    local is_beyond = functions.gt(functions.max(functions.abs(share - 0.5)), 0.5 + SAME)
    return { beyond = where(is_beyond, counts, 0), gaps = where(is_gap(c), counts, 0) }
  end) { map = field, outside = outside }
end

---@param frame neap.RasterFrame|neap.RasterSource
---@return string
local function extent(frame)
  local at, cells = frame.transform, frame.cells
  local x, y = { at[1], at[1] + cells[1] * at[2] }, { at[4], at[4] + cells[2] * at[6] }
  table.sort(x)
  table.sort(y)
  local name = frame.crs and " in " .. frame.crs:match '"(.-)"' or ""
  return ("x %.9g to %.9g and y %.9g to %.9g%s"):format(x[1], x[2], y[1], y[2], name)
end

---@param source neap.RasterSource
---@param options table
---@param map? neap.MapPlace
---@return number size In SI, of the unit of its values.
local function unit_size(source, options, map)
  local name, wanted, system = options.units or source.unit ~= "" and source.unit, options.measures, source.system
  if wanted == "m" and not name and system and system.height_unit then return system.height_unit end
  if wanted == "m" and not name and map and map.height_unit ~= 1 then
    errors.refuse("%s names no unit, and the terrain's heights were not in metres; give its `units`", source.path)
  end
  if not name or wanted == "1" and not options.units then return 1 end
  local unit = units.read(tostring(name))
  if not unit then errors.refuse("%s: the unit '%s' is not known; give its `units`", source.path, name) end
  ---@cast unit -nil
  if wanted and unit.si ~= wanted and unit.si ~= "1" then
    errors.refuse("%s is in %s, which cannot be converted to %s", source.path, name, wanted)
  end
  return unit.size
end

---@param name string
---@param grid neap.Grid
---@param options? table
---@return neap.Field
return function(name, grid, options)
  options = options or {}
  check.that(grids.is(grid) and grid.dim == 2, "the second argument of neap.raster", "a 2-D grid", grid)
  check.keys(options, KEYS, "neap.raster")
  check.that(check.is_finite(options.missing or 0), "missing", "a number", options.missing)
  local sampling = check.choice(options.sampling or "mean", { "mean", "nearest" }, "sampling")
  local source, map = sources.open(name, options), grid.map or nil
  local size, system = unit_size(source, options, map), source.system
  local length = not map and system and not system.is_geographic and system.unit or 1
  local onto = grids.raster_frame(grid, length)

  local field = kind.new({ fields = { map = fields.scalar { precision = grid.run.arithmetic } } }):on(grid).map
  local method = (sampling == "nearest" or is_aligned(source, onto)) and "near" or "average"
  local corners = corners_in(source, onto)
  if corners then native.read_raster(grid.run.runtime, field.handles[1], source, onto, method) end
  local missing, found = options.missing, corners and count_uncovered(field, corners)
  if not found or found.beyond > 0 then
    local spanned = extent(source)
    errors.refuse("%s does not cover the domain: it spans %s, and the domain %s", source.path, spanned, extent(onto))
  elseif found.gaps > 0 and not missing then
    errors.refuse("%s does not cover the domain: it has no data in %d of its cells", source.path, found.gaps)
  end
  local function converted(c) return { map = where(is_gap(c), missing or 0, size * c.map) } end
  Map:kernel("convert_map", converted, { check_rounding = false }) { map = field }
  return field
end
