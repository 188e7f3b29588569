-- A terrain file, ESRI ASCII or NetCDF: its grid at its map coordinates, its heights, and where it has none.
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"
local native = require "neap.native"
local source = require "neap.running.source"

local where = functions.where

---@class neap.Terrain
---@field grid neap.Grid
---@field missing integer Cells with no data.
---@field summary string
---@field heights neap.Field
local Terrain = { __name = "terrain", __neap = true }
Terrain.__index = check.all_public(Terrain, "terrain:")

---@alias neap.TerrainShape { cells: integer[], origin: number[], spacing: number[], units?: string }

local NO_DATA = -3e38 -- What the readers store for it.
local HEIGHT_NAMES = { "bed", "elevation", "z", "band1", "dem", "height", "topo", "terrain" }
local AXIS_NAMES = { x = 1, lon = 1, longitude = 1, easting = 1, y = 2, lat = 2, latitude = 2, northing = 2 }
local METRES = { "", "m", "metre", "metres", "meter", "meters" }

local Ground = kind.new { fields = { heights = fields.scalar, bed = fields.scalar, outside = fields.mask } }

---@param height neap.Value
---@return neap.Value
local function is_missing(height) return functions.lt(height, NO_DATA / 2) end

local survey = Ground:sum("survey", function(c)
  local east = lookup.fetch(c, "heights", c.index + { 1, 0 })
  return {
    missing = where(is_missing(c.heights), 1, 0),
    steps = where(is_missing(c.heights) | is_missing(east), 0, functions.abs(east - c.heights)),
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

---@param path string
---@return string
local function height_variable(path)
  local planes = {}
  for name, rank in pairs(native.netcdf_variables(path)) do
    if rank >= 2 then table.insert(planes, name) end
  end
  for _, wanted in ipairs(#planes > 1 and HEIGHT_NAMES or {}) do
    for _, name in ipairs(planes) do
      if name:lower() == wanted then return name end
    end
  end
  if #planes == 1 then return planes[1] end
  return errors.refuse(
    "%s: name the `variable` that holds the heights; its 2-D ones are: %s",
    path,
    table.concat(planes, ", ")
  )
end

---@param path string
---@param dimension table
---@return number first The least coordinate.
---@return number spacing
local function even_coordinates(path, dimension)
  local values, count = dimension.values, dimension.length
  if not values or count < 2 then
    errors.refuse("%s: the dimension '%s' needs a coordinate variable with two values or more", path, dimension.name)
  end
  local step = (values[count] - values[1]) / (count - 1)
  for n, value in ipairs(values) do
    local slack = 0.01 * math.abs(step) + (dimension.is_f32 and 2 ^ -23 * math.abs(value) or 0)
    local is_even = step ~= 0 and math.abs(value - values[1] - (n - 1) * step) <= slack
    if not is_even then
      errors.refuse("%s: the coordinate '%s' is not evenly spaced, at its value %d", path, dimension.name, n)
    end
  end
  return math.min(values[1], values[count]), math.abs(step)
end

---@param path string
---@param variable string
---@return neap.TerrainShape
local function netcdf_shape(path, variable)
  local by_axis, unnamed, shape = {}, {}, { cells = {}, origin = {}, spacing = {} }
  for _, dimension in ipairs(native.netcdf_dimensions(path, variable)) do
    local axis = AXIS_NAMES[dimension.name:lower()]
    if axis then by_axis[axis] = dimension end
    if not axis and dimension.length ~= 1 then table.insert(unnamed, dimension) end
  end
  for axis = 1, 2 do
    local dimension = by_axis[axis]
      or table.remove(unnamed)
      or errors.refuse("%s: '%s' is not a plane of heights", path, variable)
    local first, spacing = even_coordinates(path, dimension)
    local units = dimension.name:lower():find "^l[oa][nt]" and "degrees" or dimension.units:lower()
    shape.cells[axis], shape.origin[axis], shape.spacing[axis] = dimension.length, first - spacing / 2, spacing
    shape.units = not check.find(METRES, units) and units or shape.units or units ~= "" and "metres" or nil
  end
  return shape
end

---@param path string
---@return string? units From the file beside it that GIS programs write.
local function projection_units(path)
  local file <close> = io.open(path:gsub("%.[^./]*$", "") .. ".prj")
  local text = (file and file:read(1 << 16) or ""):upper()
  if text:find "^%W*GEOG" or text:find "PROJECTION%s+GEOGRAPHIC" then return "degrees" end
  return text:find 'UNIT%["[%w _]*F[OE][OE]T' and "feet" or text:find "^%W*PROJ" and "metres" or nil
end

---Where no unit is stated: within longitude and latitude, with cells too small or cliffs too high for metres.
---@param shape neap.TerrainShape
---@param mean_step number Between neighbouring heights.
---@return boolean
local function seems_in_degrees(shape, mean_step)
  local width, x, y = shape.spacing[1], math.abs(shape.origin[1]), math.abs(shape.origin[2])
  if x > 361 or y > 91 or width > 1 then return false end
  return width < 0.002 or width <= 0.02 and math.max(x, y) > 1000 * width or x + y > 0 and mean_step > 30 * width
end

---@param path string
---@return boolean
local function is_netcdf(path)
  local file <close>, problem = io.open(path, "rb")
  if not file or native.path_kind(path) ~= "file" then errors.refuse("cannot read the terrain %s", problem or path) end
  local start = file and file:read(4) or ""
  return start:find "^CDF" ~= nil or start == "\x89HDF"
end

---@param name string
---@param options? { variable?: string, units?: string }
---@return neap.Terrain
return function(name, options)
  options = options or {}
  check.that(type(name) == "string", "a terrain's path", "a string", name)
  check.keys(options, { "variable", "units" }, "neap.terrain")
  local path = source.beside_caller(name)
  local variable = is_netcdf(path) and (options.variable or height_variable(path))
  local shape = variable and netcdf_shape(path, variable) or native.ascii_grid_shape(path)
  local units = options.units and check.choice(options.units, { "metres" }, "units")
    or shape.units
    or projection_units(path)

  local grid =
    grids.new { cells = shape.cells, origin = shape.origin, size = functions.vec(shape.cells) * shape.spacing }
  local stored = fields.scalar { precision = grid.run.arithmetic }
  local heights = kind.new({ fields = { heights = stored } }):on(grid).heights
  if variable then
    native.read_netcdf(grid.run.runtime, heights.handles[1], path, variable, NO_DATA)
  else
    native.read_ascii_grid(grid.run.runtime, heights.handles[1], path, NO_DATA)
  end
  local found = survey { heights = heights }
  units = units or seems_in_degrees(shape, found.steps / grid.cell_count) and "degrees, it seems" or "metres"
  if units ~= "metres" then
    errors.refuse(
      "%s has cells of %g in %s, and they must be in metres. Reproject it, as with gdalwarp -t_srs; or if they are "
        .. "metres, give units=metres",
      path,
      shape.spacing[1],
      units
    )
  end
  local missing = math.floor(found.missing)
  if missing == grid.cell_count then errors.refuse("%s has no data in any cell", path) end
  local summary = ("%s: %d x %d cells of %g m; %d no-data cells are outside the domain"):format(
    path,
    grid.cells[1],
    grid.cells[2],
    shape.spacing[1],
    missing
  )
  return setmetatable({ grid = grid, heights = heights, missing = missing, summary = summary }, Terrain)
end
