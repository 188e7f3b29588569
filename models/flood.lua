-- A flood over terrain, in metres and seconds. With no file, a reservoir empties down a winding valley.
local neap = require "neap"
local opt = neap.options {
  terrain = { type = "string", help = "a GeoTIFF, an ESRI ASCII grid, a NetCDF file or another raster" },
  variable = { type = "string", help = "of the heights, in NetCDF" },
  band = { type = "number", help = "of the heights, in a raster that has several" },
  crs = { type = "string", help = "such as EPSG:27700, for a terrain that has no coordinate system" },
  units = { type = "string", help = "of its cells, if it has none: metres, feet or degrees" },
  height_units = { type = "string", help = "such as metres, feet or cm, if it names none" },
  positive = { type = "string", help = "down, if it holds depths" },
  level = { type = "number", or_file = true, help = "of still water at the start, or a map of it" },
  rain = { 0, or_file = true, help = "in metres a second (36 mm an hour is 1e-5), or a table in time, or a map" },
  rain_units = { type = "string", help = "such as mm/h, for a file that names none" },
  between = { type = "string", help = "the rows of a table of rain: steps or linear" },
  beyond = { type = "string", help = "the rain after its table ends: 0, or hold" },
  amounts = { type = "string", help = "of rain in a table of depths: preceding, following or cumulative" },
  manning = { 0.03, or_file = true, help = "the bed's roughness, or a map of it" },
  infiltration = { 0, or_file = true, help = "in metres a second, or a map" },
  infiltration_units = { type = "string", help = "such as mm/h, for a file that names none" },
  sides = { "wall", choices = { "wall", "open" } },
  n = { 150, help = "cells across the generated valley" },
}

local function valley(c)
  local across = (c.y - 500 - 130 * neap.sin(c.x / 190)) / 220
  local hills = 2 * neap.sin(c.x / 47 + 2 * neap.sin(c.y / 83)) * neap.sin(c.y / 59)
  return 20 - 0.01 * c.x + (35 + hills) * (1 - 1 / (1 + across ^ 2))
end

local function reservoir(c) return neap.where(neap.lt(c.x, 450), 32, 0) end

local terrain = opt.terrain
  and neap.terrain(opt.terrain, {
    variable = opt.variable,
    band = opt.band,
    crs = opt.crs,
    units = opt.units,
    height_units = opt.height_units,
    positive = opt.positive,
  })

-- A path goes with its options, which have no meaning for a number.
local function with_options(key, options)
  if type(opt[key]) ~= "string" and next(options) then neap.refuse("`%s` is for a file of %s", next(options), key) end
  options[1] = opt[key]
  return type(opt[key]) == "string" and options or opt[key]
end

return neap.water {
  terrain = terrain,
  grid = not opt.terrain and neap.grid { cells = { 2 * opt.n, opt.n }, size = { 2000, 1000 } } or nil,
  bed = not opt.terrain and valley or nil,
  level = opt.level or not opt.terrain and reservoir or nil,
  rain = with_options("rain", {
    units = opt.rain_units,
    between = opt.between,
    beyond = tonumber(opt.beyond) or opt.beyond,
    amounts = opt.amounts,
  }),
  infiltration = with_options("infiltration", { units = opt.infiltration_units }),
  manning = opt.manning,
  rest = neap[opt.sides](),
  gauges = not opt.terrain and { village = { 1200, 500 } } or nil,
  stop = not opt.terrain and { time = 180 } or nil,
}
