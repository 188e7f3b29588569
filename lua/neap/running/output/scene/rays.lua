-- Follows a ray from each point of a picture to where a volume's values first change sign. A ray leaps over blocks that
-- have no such place, and marches through the others in short steps. `depth` counts those steps.
local Volume = require "neap.running.output.scene.volume"
local check = require "neap.check"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"

local eq, gt, lt, vec, where = functions.eq, functions.gt, functions.lt, functions.vec, functions.where

local rays = { RISES = 1, FALLS = 2, MISSES = 3 } -- How a ray ends. Until then it is FAR from the surface or NEAR it.
local FAR, NEAR = -2, -1

local MOST_CELLS, MOST_PIXELS, STEPS_IN_A_PASS = 0.5, 5, 8 -- In a step. A longer one would fray sharp edges.
local AGREES, DISAGREES = 0.93, 0.6 -- Cosines between two normals.
local NUDGE, LEAST_SLOPE = 0.02, 1e-6 -- In steps; and in cells for a step.
local F32, UNCHECKED = fields.scalar { precision = "f32" }, { check_rounding = false }

local params = { "is_one_sided", "is_blurred" }
for _, name in ipairs { "start", "across", "upward", "ahead", "spans", "right", "up", "forward" } do
  for axis = 1, 3 do
    table.insert(params, name .. axis)
  end
end

local Rays = kind.new {
  fields = {
    values = F32,
    clearance = F32,
    depth = F32,
    status = F32,
    entry = F32, -- The depth at which a ray enters the box within a solid, or else `MISSED`.
    normal = fields.vector { precision = "f32" }, -- To the right, upward and toward the viewer.
    shown = F32,
  },
  params = params,
}

rays.MISSED = 1e9

---@param c neap.Cell
---@param name string
---@return neap.Value
local function triple(c, name) return vec(c[name .. 1], c[name .. 2], c[name .. 3]) end

---@param c neap.Cell
---@param depth neap.Value
---@return neap.Value # In the volume.
local function place(c, depth)
  local start = triple(c, "start") + c.index.x * triple(c, "across") + c.index.y * triple(c, "upward")
  return start + depth * triple(c, "ahead")
end

---@param c neap.Cell
---@return neap.Value enters
---@return neap.Value leaves The depths between which the ray is in the box.
local function passage(c)
  local low, ahead = Volume.MARGIN - place(c, 0), triple(c, "ahead")
  local first, second = low / ahead, (low + triple(c, "spans")) / ahead
  return functions.max(functions.min(first, second)), functions.min(functions.max(first, second))
end

local launch = Rays:kernel("picture_launch", function(c)
  local enters, leaves = passage(c)
  local meets_box = lt(enters, leaves)
  return { depth = where(meets_box, enters, 0), status = where(meets_box, FAR, rays.MISSES), normal = 0 }
end, UNCHECKED)

local find_entry = Rays:kernel("picture_entry", function(c)
  local is_within = lt(c.status, 0) & gt(lookup.sample(c, "values", place(c, c.depth)), 0)
  return { entry = where(is_within, c.depth, rays.MISSED) }
end, UNCHECKED)

local leap = Rays:kernel("picture_leap", function(c)
  local ahead, at = triple(c, "ahead"), place(c, c.depth) - 0.5
  local block = functions.floor((at + NUDGE * ahead) / Volume.BLOCK)
  local clearance = lookup.fetch(c, "clearance", block)
  local beyond = Volume.BLOCK * (block + where(gt(ahead, 0), clearance, 1 - clearance))
  local is_clear, is_going = gt(clearance, 0), lt(c.status, 0)
  local depth = c.depth + where(is_clear, functions.max(functions.min((beyond - at) / ahead), NUDGE), 0)
  local status = where(lt(depth, select(2, passage(c))), where(is_clear, FAR, NEAR), rays.MISSES)
  return { depth = where(is_going, depth, c.depth), status = where(is_going, status, c.status) }
end, UNCHECKED)

local march = Rays:kernel("picture_march", function(c)
  local enters, leaves = passage(c)
  local depths, values = {}, {}
  for n = 0, STEPS_IN_A_PASS do
    depths[n] = functions.clamp(c.depth + (n - NUDGE), enters, leaves)
    values[n] = lookup.sample(c, "values", place(c, depths[n]))
  end
  -- From the last step back to the first, so that the nearest crossing is the one that stays.
  local status, from, to, before, after = FAR, depths[STEPS_IN_A_PASS], depths[STEPS_IN_A_PASS], 0, 1
  for n = STEPS_IN_A_PASS, 1, -1 do
    local was_above, is_above = gt(values[n - 1], 0), gt(values[n], 0)
    local crosses = is_above & ~was_above | was_above & ~is_above & eq(c.is_one_sided, 0)
    status = where(crosses, where(is_above, rays.RISES, rays.FALLS), status)
    from, to = where(crosses, depths[n - 1], from), where(crosses, depths[n], to)
    before, after = where(crosses, values[n - 1], before), where(crosses, values[n], after)
  end
  local is_near = eq(c.status, NEAR)
  local depth = from + (to - from) * (functions.abs(before) / functions.max(functions.abs(before - after), 1e-37))
  return { depth = where(is_near, depth, c.depth), status = where(is_near, status, c.status) }
end, UNCHECKED)

local least_status = Rays:min("picture_rays_left", function(c) return c.status end)

---@param c neap.Cell
---@return neap.Value
function rays.has_hit(c) return lt(c.status, rays.MISSES) end

-- It runs on the raw values and then on blurred ones, whose normal does not show the cells. That one is taken unless
-- the blur has wiped out a small feature.
local find_normal = Rays:kernel("picture_normal", function(c)
  local at = place(c, c.depth)
  local slope = vec(3, function(axis)
    local half = vec(3, function(n) return n == axis and 0.5 or 0 end)
    return lookup.sample(c, "values", at + half) - lookup.sample(c, "values", at - half)
  end)
  slope = slope * (where(eq(c.status, rays.RISES), -1, 1) / functions.max(functions.max(functions.abs(slope)), 1e-37))
  local function along(name) return functions.dot(slope, triple(c, name)) end
  local normal = vec(along "right", along "up", functions.max(-along "forward", 1e-6))
  normal = normal / functions.norm(normal)
  local trust = functions.clamp((functions.dot(normal, c.normal) - DISAGREES) / (AGREES - DISAGREES), 0, 1)
  normal = where(gt(c.is_blurred, 0), c.normal + trust * (normal - c.normal), normal)
  return { normal = where(rays.has_hit(c), normal / functions.norm(normal), 0) }
end, UNCHECKED)

-- The fluid's values lie from 0 to 2, and those in solids are not to stretch the scale.
local find_shown = Rays:kernel("picture_shown", function(c)
  local value = functions.clamp(lookup.sample(c, "values", place(c, c.depth)), 0, 2)
  return { shown = where(rays.has_hit(c), value, 0) }
end, UNCHECKED)

local shares = Rays:sum("picture_entries", function(c)
  return { box = where(lt(c.status, 0), 1, 0), solid = where(lt(c.entry, rays.MISSED), 1, 0) }
end)

---The rays of a view.
---@class neap.Rays
---@field call table What every kernel is given.
---@field volume neap.Volume
---@field step_pixels number
local Bundle = {}
Bundle.__index = Bundle

---@param camera neap.Camera
---@param volume neap.Volume
---@param grid neap.Grid With a cell for each ray.
---@return neap.Rays
function rays.new(camera, volume, grid)
  local per_pixel = volume.spans / (camera.size * camera.scale) -- The cells of the volume, along each axis.
  local pitch, forward = camera.width / grid.cells[1], camera.forward * per_pixel
  local step_pixels = math.min(MOST_CELLS / functions.norm(forward), MOST_PIXELS)
  local ahead, sharpness = step_pixels * forward, per_pixel / functions.max(per_pixel)
  local across, upward = pitch * camera.right * per_pixel, pitch * camera.up * per_pixel
  local call = { grid = grid, is_one_sided = 0 }
  for name, value in pairs {
    start = Volume.MARGIN + (volume.spans - (grid.cells[1] - 1) * across - (grid.cells[2] - 1) * upward) / 2,
    across = across,
    upward = upward,
    ahead = where(lt(functions.abs(ahead), LEAST_SLOPE), LEAST_SLOPE, ahead),
    spans = volume.spans,
    right = camera.right * sharpness,
    up = camera.up * sharpness,
    forward = camera.forward * sharpness,
  } do
    for axis = 1, 3 do
      call[name .. axis] = value[axis]
    end
  end
  return setmetatable({ call = call, volume = volume, step_pixels = step_pixels }, Bundle)
end

---@param pass any
---@param own table Fields and numbers, beside those that all passes have.
---@return any
function Bundle:run(pass, own) return pass(check.merge({}, self.call, own)) end

---Where rays end.
---@alias neap.Hits { depth: neap.Field, status: neap.Field, normal: neap.Field, entry: neap.Field? }

---Finds the surface in the volume, and releases its values. With `hits.entry`, the values above 0 are a solid.
---@param hits neap.Hits
---@return number share Of the rays through the box, those that enter it within the solid.
function Bundle:cast(hits)
  local volume, depth, status, normal, entry, share = self.volume, hits.depth, hits.status, hits.normal, hits.entry, 0.0
  volume:find_clearance()
  self:run(launch, { depth = depth, status = status, normal = normal })
  if entry then
    self:run(find_entry, { depth = depth, status = status, entry = entry, values = volume.values })
    local counts = shares { status = status, entry = entry }
    share = counts.solid / math.max(counts.box, 1)
  end
  repeat
    self:run(march, { depth = depth, status = status, values = volume.values, is_one_sided = entry and 1 })
    for _ = 1, 3 do
      self:run(leap, { depth = depth, status = status, clearance = volume.clearance })
    end
  until least_status { status = status } > 0
  self:run(find_normal, { depth = depth, status = status, normal = normal, values = volume.values, is_blurred = 0 })
  volume:blur()
  self:run(find_normal, { depth = depth, status = status, normal = normal, values = volume.values, is_blurred = 1 })
  Volume.release(volume.values)
  return share
end

---Reads the volume where the rays have ended.
---@param hits neap.Hits
---@param shown neap.Field
function Bundle:read(hits, shown)
  self:run(find_shown, { depth = hits.depth, status = hits.status, shown = shown, values = self.volume.values })
  Volume.release(self.volume.values)
end

return rays
