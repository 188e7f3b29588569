-- Lights what the rays have met. A point of the picture is `gain` times the colour of its value, plus `grey`. So the
-- mean over a pixel's rays smooths every edge, and the colour scale can be chosen later, for all the frames of a film.
local check = require "neap.check"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"
local rays = require "neap.running.output.scene.rays"

local clamp, dot, lt, max = functions.clamp, functions.dot, functions.lt, functions.max
local vec, where = functions.vec, functions.where

local shading = {}

local LIGHT = vec(-2, 3, 6) / 7 -- Toward the lamp: over the viewer's left shoulder.
local HALFWAY = (LIGHT + vec(0, 0, 1)) / functions.norm(LIGHT + vec(0, 0, 1))
local AMBIENT, DIFFUSE, GLOSS = 0.35, 0.7, 0.2
local SOLID, LINE = 0.72, 0.55 -- Greys.
local TAPS, GOLDEN_ANGLE = 12, math.pi * (3 - math.sqrt(5))
local SHADOW_REACH, SHADOW_DEPTH, LEAST_RISE = 0.04, 1.5, 0.15 -- The first is a share of the picture's longer side.
local F32, UNCHECKED = fields.scalar { precision = "f32" }, { check_rounding = false }
local VECTOR = fields.vector { precision = "f32" }

local params = { "step_length", "is_cut_away", "pitch" }
for _, name in ipairs { "side_x", "side_y", "forward" } do
  for axis = 1, 3 do
    table.insert(params, name .. axis)
  end
end

local Image = kind.new {
  fields = {
    depth = F32,
    status = F32,
    normal = VECTOR,
    solid_depth = F32,
    solid_status = F32,
    solid_normal = VECTOR,
    entry = F32,
    distance = F32, -- To what is seen, in the spacing of the rays.
    shown = F32,
    is_uncoloured = F32,
    gain = F32,
    grey = F32,
  },
  params = params,
}

---@param c neap.Cell
---@return neap.Value # From the picture's centre.
local function position(c) return vec(c.index.x - (c.cells.x - 1) / 2, c.index.y - (c.cells.y - 1) / 2) end

---@param c neap.Cell
---@param axis integer
---@return neap.Value # Half an edge of the box, as the picture shows it.
local function side(c, axis) return vec(c["side_x" .. axis], c["side_y" .. axis]) end

---@param a neap.Value
---@param b neap.Value
---@return neap.Value
local function cross(a, b) return a.x * b.y - a.y * b.x end

---The normal of the box's face through which the ray enters.
---@param c neap.Cell
---@return neap.Value
local function face_normal(c)
  local normal = vec(0, 0, 1)
  for axis = 1, 3 do
    local ahead, first, second = c["forward" .. axis], side(c, axis % 3 + 1), side(c, (axis + 1) % 3 + 1)
    local outward = -functions.sign(ahead)
    local offset, area = position(c) - outward * side(c, axis), functions.abs(cross(first, second))
    local is_on_face = lt(max(functions.abs(vec(cross(offset, first), cross(offset, second)))), area)
    local way = outward * side(c, axis) / max(functions.norm(side(c, axis)), 1e-9)
    local slant = way * functions.sqrt(max(1 - ahead ^ 2, 0))
    normal = where(is_on_face, vec(slant.x, slant.y, functions.abs(ahead)), normal)
  end
  return normal
end

local without_solids = Image:kernel("picture_nearest", function(c)
  local is_seen = rays.has_hit(c)
  return { distance = where(is_seen, c.depth * c.step_length, rays.MISSED), is_uncoloured = where(is_seen, 0, 1) }
end, UNCHECKED)

-- A solid that the box cuts is closed there. If it is cut away, that face shows only where nothing lies behind it.
local with_solids = Image:kernel("picture_nearest_solid", function(c)
  local depth = where(rays.has_hit(c), c.depth, rays.MISSED)
  local solid = where(lt(c.solid_status, rays.MISSES), c.solid_depth, rays.MISSED)
  local sees_through = lt(0, c.is_cut_away) & lt(functions.min(depth, solid), rays.MISSED)
  local is_face = lt(c.entry, rays.MISSED) & ~sees_through
  solid = where(is_face, c.entry, solid)
  local is_coloured, nearest = lt(depth, solid), functions.min(depth, solid)
  return {
    distance = where(lt(nearest, rays.MISSED), nearest * c.step_length, rays.MISSED),
    normal = where(is_coloured, c.normal, where(is_face, face_normal(c), c.solid_normal)),
    is_uncoloured = where(is_coloured, 0, 1),
  }
end, UNCHECKED)

---The share of the light that is left by what rises above the tangent plane nearby: 1 on a convex surface. The taps lie
---on a spiral, which is turned for each of a pixel's four rays.
---@param c neap.Cell
---@return neap.Value
local function openness(c)
  local reach, hidden = SHADOW_REACH * max(c.cells.x, c.cells.y), 0
  local odd_x, odd_y = c.index.x % 2, c.index.y % 2
  local along = vec(1 - odd_x, odd_x) * (1 - 2 * odd_y)
  for n = 1, TAPS do
    local radius, angle = reach * (n - 0.25 * odd_x - 0.5 * odd_y) / TAPS, n * GOLDEN_ANGLE
    local offset = functions.floor(radius * (math.cos(angle) * along + math.sin(angle) * vec(-along.y, along.x)) + 0.5)
    local there = lookup.fetch(c, "distance", c.index + vec(offset.x, offset.y, 0))
    local apart = vec(offset.x, offset.y, c.distance - there)
    local length = functions.norm(apart) + 1e-3
    hidden = hidden + max(dot(apart, c.normal) / length - LEAST_RISE, 0) * clamp(1.25 - length / (8 * reach), 0, 1)
  end
  return 1 / (1 + SHADOW_DEPTH * hidden / TAPS)
end

---How much of a ray the box's edges cover, which are a pixel wide. The three nearest would cross what is seen, and are
---left out.
---@param c neap.Cell
---@return neap.Value
local function outline(c)
  local covered = 0
  for axis = 1, 3 do
    local along, first, second = side(c, axis), axis % 3 + 1, (axis + 1) % 3 + 1
    for corner = 0, 3 do
      local a, b = corner % 2 * 2 - 1, corner // 2 * 2 - 1
      local offset = position(c) - (a * side(c, first) + b * side(c, second))
      offset = offset - along * clamp(dot(offset, along) / max(dot(along, along), 1e-9), -1, 1)
      local is_near = lt(max(a * c["forward" .. first], b * c["forward" .. second]), -1e-9)
      covered = max(covered, where(is_near, 0, clamp((1 + 1 / c.pitch) / 2 - functions.norm(offset), 0, 1)))
    end
  end
  return covered
end

local light = Image:kernel("picture_light", function(c)
  local is_seen, open = lt(c.distance, rays.MISSED), openness(c)
  local lit = open * (AMBIENT + DIFFUSE * max(dot(c.normal, LIGHT), 0))
  local gloss = GLOSS * open * (max(dot(c.normal, HALFWAY), 0) ^ 8) ^ 4
  return {
    gain = where(is_seen, lit * (1 - c.is_uncoloured), 0),
    grey = where(is_seen, gloss + SOLID * lit * c.is_uncoloured, 1 + outline(c) * (LINE - 1)),
  }
end, UNCHECKED)

---The fields of a picture, with a cell for each ray.
---@class neap.Image
---@field surface neap.Hits
---@field solid? neap.Hits
---@field own table<string, neap.Field> `distance`, `shown`, `is_uncoloured`, `gain` and `grey`.

---@param image neap.Image
---@param camera neap.Camera
---@param step_pixels number
---@param is_cut_away boolean
function shading.light(image, camera, step_pixels, is_cut_away)
  local surface, solid = image.surface, image.solid
  local pitch = camera.width / surface.depth.grid.cells[1]
  local call = check.merge({}, surface, image.own)
  call.pitch, call.step_length, call.is_cut_away = pitch, step_pixels / pitch, is_cut_away and 1 or 0
  for axis = 1, 3 do
    local half = camera.size[axis] * camera.scale / (2 * pitch)
    call["side_x" .. axis], call["side_y" .. axis] = half * camera.right[axis], half * camera.up[axis]
    call["forward" .. axis] = camera.forward[axis]
  end
  if solid then
    call.solid_depth, call.solid_status, call.solid_normal = solid.depth, solid.status, solid.normal
    call.entry = solid.entry
    with_solids(call)
  else
    without_solids(call)
  end
  light(call)
end

return shading
