-- A 3-D picture: the surface on which a quantity has some level, coloured by another, among the solids.
local Volume = require "neap.running.output.scene.volume"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local native = require "neap.native"
local rays = require "neap.running.output.scene.rays"
local shading = require "neap.running.output.scene.shading"

local where = functions.where

---Each writes its quantity into the field `scratch`.
---@class neap.SceneSources
---@field scratch neap.Field
---@field surface fun()
---@field show? fun()
---@field distance? fun() From the solids, negative within them.
---@field mask? neap.Field
---@field images table<string, neap.Image> By size. They are large, so a model's scenes share them.

---@class neap.Scene
---@field sources neap.SceneSources
---@field level? number
---@field volume neap.Volume
local Scene = {}
Scene.__index = Scene

local F32, VECTOR = fields.scalar { precision = "f32" }, fields.vector { precision = "f32" }
local ENCLOSED = 0.5 -- Solids that fill more of the view than this are walls, whose near side is cut away.

local Source = kind.new { fields = { source = fields.scalar, mask = fields.mask }, params = { "low", "scale" } }

---@param is_fluid fun(c: neap.Cell): neap.Value
---@return { extremes: any, moments: any }
local function statistics(is_fluid)
  local function both_ways(c) return where(is_fluid(c), { -c.source, c.source }, -math.huge) end
  return {
    extremes = Source:max("picture_extremes", both_ways),
    moments = Source:sum("picture_moments", function(c)
      local share = (c.source / 2 - c.low / 2) * c.scale
      return where(is_fluid(c), { 1, share, share * share }, 0)
    end),
  }
end
local OF_ALL = statistics(function() return true end)
local OF_FLUID = statistics(function(c) return functions.le(c.mask, 0) end)

---@param sources neap.SceneSources
---@param spec neap.PictureSpec
---@return neap.Scene
function Scene.new(sources, spec)
  local volume = Volume.new(sources.scratch.grid, spec.within or {})
  return setmetatable({ sources = sources, level = spec.level, volume = volume }, Scene)
end

---@param low number
---@param high number
---@return number # What makes half of their distance 1.
local function scale_of(low, high) return high / 2 - low / 2 > 1e-30 and 1 / (high / 2 - low / 2) or 1 end

---@param what "extremes"|"moments"
---@param call table
---@return neap.Value
function Scene:measure(what, call)
  call.source, call.mask, call.region = self.sources.scratch, self.sources.mask, self.volume.region
  return (call.mask and OF_FLUID or OF_ALL)[what](call)
end

---@return number low
---@return number high Of the scratch field, in the fluid.
function Scene:extremes()
  local found = self:measure("extremes", {})
  if -found[1] > found[2] then return 0, 0 end
  return -found[1], found[2]
end

---One standard deviation above the mean, or else halfway from that to the greatest value. It keeps three digits of its
---height above the mean, so that a title can give it exactly.
---@param low number
---@param high number
---@return number
function Scene:choose_level(low, high)
  if high - low <= 1e-13 * math.abs(high) + 1e-30 then return high end
  local sums = self:measure("moments", { low = low, scale = scale_of(low, high) })
  local mean = sums[2] / sums[1]
  local above = math.min(math.sqrt(math.max(sums[3] / sums[1] - mean ^ 2, 1e-12)), math.max((1 - mean) / 2, 1e-6))
  local unit = 10 ^ (math.floor(math.log(above * (high - low), 10)) - 2)
  return math.floor((low + (mean + above) * (high - low)) / unit + 0.5) * unit
end

---@param columns integer
---@param rows integer
---@return neap.Image
function Scene:image(columns, rows)
  local key, images = columns .. " " .. rows, self.sources.images
  if images[key] then return images[key] end
  local grid = grids.new { cells = { columns, rows, 1 } }
  local function make(names)
    local made = {}
    for name in names:gmatch "%S+" do
      made[name] = fields.scratch(name, name == "normal" and VECTOR or F32, grid)
    end
    return made
  end
  images[key] = {
    surface = make "depth status normal",
    solid = self.sources.distance and make "depth status normal entry",
    own = make "distance is_uncoloured gain grey shown",
  }
  return images[key]
end

---@param field neap.Field
---@param camera neap.Camera
---@param mask? neap.Field
---@return neap.Samples
local function by_pixel(field, camera, mask)
  local runtime, columns, rows = field.grid.run.runtime, camera.width, camera.height
  local bytes, low, high =
    native.sample(runtime, field.handles[1], { 0, 1, 0 }, columns, rows, nil, mask and mask.handles[1])
  return { bytes = bytes, columns = columns, rows = rows, low = low, high = high }
end

---@param camera neap.Camera
---@param rays_across integer Of each pixel.
---@return neap.Samples
---@return number level
function Scene:take(camera, rays_across)
  local sources, volume, scratch = self.sources, self.volume, self.sources.scratch
  local image = self:image(rays_across * camera.width, rays_across * camera.height)
  local bundle, own, enclosed = rays.new(camera, volume, image.own.gain.grid), image.own, 0.0
  if sources.mask then sources.mask:before_read() end
  if sources.distance then
    sources.distance()
    volume:load(scratch, 0, -1 / functions.max(scratch.grid.spacing))
    enclosed = bundle:cast(image.solid)
  end

  sources.surface()
  local low, high = self:extremes()
  local level = self.level or self:choose_level(low, high)
  volume:load(scratch, level, scale_of(math.min(low, level), math.max(high, level)))
  bundle:cast(image.surface)

  if sources.show then
    sources.show()
    low, high = self:extremes()
    volume:load(scratch, low, scale_of(low, high))
    bundle:read(image.surface, own.shown)
  end
  shading.light(image, camera, bundle.step_pixels, enclosed > ENCLOSED)
  local samples = by_pixel(sources.show and own.shown or own.is_uncoloured, camera, own.is_uncoloured)
  samples.gain, samples.grey = by_pixel(own.gain, camera), by_pixel(own.grey, camera)
  if samples.gain.high > 0 then -- Otherwise no surface is seen.
    low, high = low + samples.low / scale_of(low, high), low + samples.high / scale_of(low, high)
  end
  samples.low, samples.high = low, high
  return samples, level
end

return Scene
