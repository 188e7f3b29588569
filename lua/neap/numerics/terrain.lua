-- A terrain file: its grid and its heights in metres, its place on the map, and where it has no data.
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"
local native = require "neap.native"
local sources = require "neap.numerics.raster.source"
local true_scale = require "neap.numerics.raster.scale"
local units = require "neap.numerics.units"

local abs, where = functions.abs, functions.where

---@class neap.Terrain
---@field grid neap.Grid
---@field missing integer Cells with no data.
---@field summary string
---@field heights neap.Field
local Terrain = { __name = "terrain", __neap = true }
Terrain.__index = check.all_public(Terrain, "terrain:")

local KEYS = check.words "variable band crs units height_units positive"
-- Files use these for no data without saying so.
local LOW_MARKS, HIGH_MARKS = { -9999, -32767, -32768, -99999, -999999 }, { 32767, 65535, 99999 }
local HIGHEST = 1e6

local Ground = kind.new { fields = { heights = fields.scalar, bed = fields.scalar, outside = fields.mask } }

---@param height neap.Value
---@return neap.Value
local function is_missing(height) return functions.lt(height, sources.GAP / 2) end

---@param height neap.Value
---@param marks number[]
---@return neap.Value
local function is_among(height, marks)
  local found = is_missing(height)
  for _, mark in ipairs(marks) do
    found = found | functions.eq(height, mark)
  end
  return found
end

local extremes = Ground:max("extremes", function(c)
  local is_marked = is_among(c.heights, LOW_MARKS) | is_among(c.heights, HIGH_MARKS)
  return { high = where(is_marked, 0, c.heights), low = where(is_marked, 0, -c.heights) }
end)
local survey = Ground:sum("survey", function(c)
  local east = lookup.fetch(c, "heights", c.index + { 1, 0 })
  return {
    missing = where(is_missing(c.heights), 1, 0),
    steps = where(is_missing(c.heights) | is_missing(east), 0, abs(east - c.heights)),
  }
end)
local take_bed = Ground:kernel("take_bed", function(c) return { bed = where(is_missing(c.heights), 0, c.heights) } end)
local take_gaps = Ground:kernel("take_gaps", function(c) return { outside = where(is_missing(c.heights), 1, 0) } end)

---Writes the heights, with 0 where there are none, and optionally a mask of those cells. It can be called once.
---@param bed neap.Field
---@param outside? neap.Field
function Terrain:fill(bed, outside)
  take_bed { heights = self.heights, bed = bed }
  if outside then take_gaps { heights = self.heights, outside = outside } end
  self.heights:discard()
end

---Makes a file's values into heights in metres. A mark is no data only if no other value comes near it.
---@param path string
---@param heights neap.Field
---@param factor number
local function convert(path, heights, factor)
  local found, marks = extremes { heights = heights }, {}
  local farthest = found.high > found.low and found.high or -found.low
  if math.abs(farthest * factor) > HIGHEST then
    errors.refuse("%s holds %g, which is no height; make that its value for no data", path, farthest)
  end
  for _, list in ipairs { LOW_MARKS, HIGH_MARKS } do
    for _, mark in ipairs(list) do
      marks[#marks + 1] = (mark < 0 and found.low or found.high) < 0.75 * math.abs(mark) and mark or nil
    end
  end
  local function converted(c)
    return { heights = where(is_among(c.heights, marks), sources.GAP, factor * c.heights) }
  end
  Ground:kernel("convert_heights", converted, { check_rounding = false }) { heights = heights }
end

---Where no unit is stated: within longitude and latitude, with cells too small or cliffs too high for metres.
---@param grid neap.Grid
---@param mean_step number Between neighbouring heights.
---@return boolean
local function seems_in_degrees(grid, mean_step)
  local width, x, y = grid.spacing[1], math.abs(grid.origin[1]), math.abs(grid.origin[2])
  if x > 361 or y > 91 or width > 1 then return false end
  return width < 0.002 or width <= 0.02 and math.max(x, y) > 1000 * width or x + y > 0 and mean_step > 30 * width
end

---@param path string
---@param name string
---@param key string The option that would give another.
---@return number metres
local function length_of(path, name, key)
  local unit = units.read(tostring(name))
  return unit and unit.si == "m" and unit.size
    or errors.refuse("%s: '%s' is not a known unit of length; give one, as in %s=metres", path, name, key)
end

---@param source neap.RasterSource
---@param notes string[]
---@return neap.MapPlace
local function place_on_map(source, notes)
  local at, cells, system = source.transform, source.cells, source.system
  if at[3] ~= 0 or at[5] ~= 0 or not (at[2] > 0 and at[6] ~= 0) then
    errors.refuse("%s is rotated or mirrored; make its rows run from west to east, with gdalwarp", source.path)
  end
  local map = { crs = source.crs, spacing = { at[2], math.abs(at[6]) }, is_geographic = false }
  map.origin = source.corner or { at[1], math.min(at[4], at[4] + cells[2] * at[6]) }
  local length = system and system.unit or length_of(source.path, source.cell_unit or "m", "units")
  local is_measured = false
  map.scale, map.unit = { length, length }, length
  if system then
    map.is_geographic = system.is_geographic
    map.scale, is_measured = true_scale(source.path, system, map.origin, functions.vec(cells) * map.spacing)
  end
  if is_measured or length ~= 1 then
    local given = map.is_geographic and "degrees" or system and system.name or source.cell_unit
    table.insert(notes, ("the true size of %.6g x %.6g in %s"):format(map.spacing[1], map.spacing[2], given))
  end
  return map
end

---@param source neap.RasterSource
---@param map neap.MapPlace
---@param options table
---@param notes string[]
---@return number factor From the file's values to heights.
local function height_factor(source, map, options, notes)
  local system, name = source.system or {}, options.height_units or source.unit ~= "" and source.unit
  map.height_unit = name and length_of(source.path, name, "height_units") or system.height_unit --[[@as number]]
  if not map.height_unit and math.abs(map.unit - 0.3048) < 1e-3 then
    map.height_unit = map.unit
    table.insert(notes, "heights are taken to be in feet, as the cells are (else give height_units=metres)")
  elseif (map.height_unit or 1) ~= 1 then
    table.insert(notes, ("heights are converted from units of %.7g m"):format(map.height_unit))
  end
  map.height_unit = map.height_unit or 1
  local positive = options.positive and check.choice(options.positive, { "up", "down" }, "value of `positive`:")
    or source.positive
    or system.has_depths and "down"
  if not positive and (source.variable or ""):lower():find "^depth" then
    errors.refuse("%s: '%s' may hold depths or heights; give positive=down or up", source.path, source.variable)
  end
  if (positive or ""):lower() ~= "down" then return map.height_unit end
  table.insert(notes, "depths are made into heights")
  return -map.height_unit
end

---@param name string
---@param options? table
---@return neap.Terrain
return function(name, options)
  options = options or {}
  check.keys(options, KEYS, "neap.terrain")
  local source, notes = sources.open(name, options, options.units), {}
  local path, map = source.path, place_on_map(source, notes)
  local factor = height_factor(source, map, options, notes)
  local scale = functions.vec(map.scale)
  local size = scale * map.spacing * source.cells
  local grid = grids.new { cells = source.cells, origin = scale * map.origin, size = size }
  grid.map, map.is_converted = map, factor ~= 1 or scale[1] ~= 1 or scale[2] ~= 1

  local stored = fields.scalar { precision = grid.run.arithmetic }
  local heights = kind.new({ fields = { heights = stored } }):on(grid).heights
  native.read_raster(grid.run.runtime, heights.handles[1], source)
  if source.values then
    source.values = nil
    collectgarbage() -- They and their text are each as large as a field.
  end
  convert(path, heights, factor)
  local found = survey { heights = heights }
  if not (source.system or source.cell_unit) and seems_in_degrees(grid, found.steps / grid.cell_count) then
    local message = "%s has no coordinate system, and its cells of %g seem to be in degrees; give units=degrees or %s"
    errors.refuse(message, path, grid.spacing[1], "units=metres")
  end
  local missing = math.floor(found.missing)
  if missing == grid.cell_count then errors.refuse("%s has no data in any cell", path) end
  if missing > 0 then
    map.outside = kind.new({ fields = { no_terrain = fields.mask } }):on(grid).no_terrain
    take_gaps { heights = heights, outside = map.outside }
  end
  local width = grid.is_square and ("%g"):format(grid.dx) or ("%g x %g"):format(table.unpack(grid.spacing))
  table.insert(notes, 1, ("%s: %d x %d cells of %s m"):format(path, grid.cells[1], grid.cells[2], width))
  table.insert(notes, ("%d no-data cells are outside the domain"):format(missing))
  local summary = table.concat(notes, "; "):gsub("; the true", ", the true")
  return setmetatable({ grid = grid, heights = heights, missing = missing, summary = summary }, Terrain)
end
