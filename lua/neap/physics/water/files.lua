-- Inputs that are given as files: a table is a time series, and anything else is a map.
local neap = require "neap"

local where = neap.where
local files = {}

local MEASURES = { manning = "1", rain = "m/s", infiltration = "m/s", level = "m", h = "m" }
local HEAVIEST = 1e-3 -- In m/s. No minute of rain on record comes up to this.
local HEAVIEST_IN_A_FLUME = 0.05 -- As an idealised source. Any rate that is worth giving in mm/h is more.
local ROUGHEST, ROUGHEST_MEAN = 3, 0.5 -- The first is used for buildings.
local DRY = { level = -1e30, h = 0 }

---@param key string
---@param name string
---@param least number
---@param greatest number
local function check_rate(key, name, least, greatest)
  if least < 0 then neap.refuse("%s in %s must be at least 0, not %.6g", key, name, least) end
  if greatest <= HEAVIEST then return end
  local remedy = ('%s_units=mm/h, or { path, units = "mm/h" }'):format(key)
  neap.refuse("%s in %s reaches %.6g m/s, which cannot be meant; name its unit, as in %s", key, name, greatest, remedy)
end

---@param key string
---@param name string
---@param field neap.Field
local function check_map(key, name, field)
  local outside = field.grid.map and field.grid.map.outside or nil
  local state = neap.state(field.grid, { map = field, outside = outside })
  local function is_outside(c) return outside ~= nil and neap.gt(c.outside, 0) end
  local function inside(c, value, otherwise) return where(is_outside(c), otherwise, value) end
  local found = state:max("map_range", function(c)
    return { high = inside(c, c.map, -math.huge), low = inside(c, -c.map, -math.huge), part = inside(c, c.map % 1, 0) }
  end)(state)
  if key ~= "manning" then return check_rate(key, name, -found.low, found.high) end
  local excess = state:sum("map_excess", function(c) return inside(c, c.map - ROUGHEST_MEAN, 0) end)(state)
  if found.low > 0 or found.high > ROUGHEST or excess > 0 or found.part == 0 and found.high > 0 then
    local remedy = "if those are land-use codes, replace each by its n"
    neap.refuse("%s runs from %.6g to %.6g, which cannot be Manning's n; %s", name, 0 - found.low, found.high, remedy)
  end
end

---Refuses a number that cannot be meant, in a model that is in metres and seconds.
---@param spec table
---@param key string
---@param value number
function files.check_number(spec, key, value)
  local is_terrain = spec.terrain ~= nil
  if spec.gravity and not is_terrain then return end
  if key == "manning" and value > ROUGHEST then
    neap.refuse("manning = %g cannot be Manning's n; if it is Strickler's k, give 1 / k", value)
  elseif MEASURES[key] == "m/s" and value > (is_terrain and HEAVIEST or HEAVIEST_IN_A_FLUME) then
    neap.refuse("%s = %g m/s cannot be meant; for mm/h, give %g", key, value, value / 3.6e6)
  end
end

---A path becomes a time series. One that is in another unit is refused.
---@param value any
---@param what string
---@param measures string
---@return any
function files.in_time(value, what, measures)
  if type(value) == "string" then return neap.time_series(value, { measures = measures }) end
  local about = neap.describe_series(value)
  if about and about.unit and about.unit ~= "1" and about.unit ~= measures then
    neap.refuse("%s must be in %s, but %s is in %s", what, measures, about.name, about.unit)
  end
  return value
end

---@param key string
---@param path string
---@param options table
---@return function series
---@return string? note
local function read_series(key, path, options)
  if DRY[key] then neap.refuse("`%s` is a start, so it takes a map, and %s is a table", key, path) end
  options.unit, options.units = options.units or options.unit, nil
  if key == "manning" then return neap.time_series(path, options) end
  options.between = options.between or "steps"
  local series = neap.time_series(path, options)
  local about = neap.describe_series(series)
  check_rate(key, path, about.least, about.greatest)
  local millimetres = 1000 * neap.integral(series, 0, math.max(about.last, 0))
  local form = options.between == "steps" and "held from each row to the next" or "linear between rows"
  return series, ("%s: %.4g mm of %s in %.6g s, %s"):format(path, millimetres, key, about.last, form)
end

---@param given any
---@return string? path Unless it is neither a path nor { path, option = value, ... }.
---@return table options
local function path_and_options(given)
  if type(given) == "string" then return given, {} end
  if type(given) ~= "table" or getmetatable(given) or type(given[1]) ~= "string" then return nil, {} end
  local options = neap.check.merge({}, given)
  options[1] = nil
  return given[1], options
end

---Replaces each file in `spec` by what it holds, and refuses values that cannot be meant.
---@param spec table
---@param grid neap.Grid
---@param notes string[] Gains what the user should see of them.
function files.read(spec, grid, notes)
  for key, measures in pairs(MEASURES) do
    local path, options = path_and_options(spec[key])
    options.measures = measures
    if path and not neap.is_raster(path) then
      spec[key], notes[#notes + 1] = read_series(key, path, options)
    elseif path then
      -- A mean would spread a lake's level past its shore.
      options.sampling = options.sampling or key == "level" and "nearest" or nil
      options.missing = options.missing or DRY[key]
      spec[key] = neap.raster(path, grid, options)
    end
    local value = files.in_time(spec[key], key, measures)
    if (path or key == "manning") and not DRY[key] and neap.is_field(value) and value.shape == "scalar" then
      check_map(key, path or ("the field '%s'"):format(value.name), value)
    end
  end
end

return files
