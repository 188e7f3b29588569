-- How many metres on the ground a unit of a terrain's coordinates spans, along x and along y.
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local native = require "neap.native"

local MOST_VARIATION = 0.01
local MOST_DISTORTION = 0.03 -- A grid that surveyors use is well within this, and keeps its round cells.

---@param globe { unit: number, semi_major: number, semi_minor: number }
---@param from number[] Longitude and latitude.
---@param to number[]
---@return neap.Value metres East and north, by the ellipsoid's radii of curvature.
local function displacement(globe, from, to)
  local latitude, e2 = (from[2] + to[2]) / 2 * globe.unit, 1 - (globe.semi_minor / globe.semi_major) ^ 2
  local w = math.sqrt(1 - e2 * math.sin(latitude) ^ 2)
  local east = ((to[1] - from[1]) * globe.unit + math.pi) % (2 * math.pi) - math.pi
  return functions.vec(
    globe.semi_major / w * math.cos(latitude) * east,
    globe.semi_major * (1 - e2) / w ^ 3 * (to[2] - from[2]) * globe.unit
  )
end

---At the centre and then at each corner: the ground that a unit of x spans, and a unit of y.
---@param system neap.Crs
---@param corner number[]
---@param size number[]
---@return neap.Value[][]? Nil if some lie off the globe.
local function ground_steps(system, corner, size)
  local points, steps, half = {}, {}, (system.is_geographic and 1e-5 or 50) / system.unit
  for _, share in ipairs { { 0.5, 0.5 }, { 0, 0 }, { 1, 0 }, { 0, 1 }, { 1, 1 } } do
    local x, y = corner[1] + share[1] * size[1], corner[2] + share[2] * size[2]
    table.move({ x - half, y, x + half, y, x, y - half, x, y + half }, 1, 8, #points + 1, points)
    if system.is_geographic and math.max(math.abs(x) / 4.1, math.abs(y)) * system.unit > math.pi / 2 then return end
  end
  if not system.is_geographic and not native.transform_points(system.wkt, system.globe.wkt, points) then return end
  for n = 1, #points, 4 do
    steps[n // 8 + 1] = steps[n // 8 + 1] or {}
    local from, to = { points[n], points[n + 1] }, { points[n + 2], points[n + 3] }
    table.insert(steps[n // 8 + 1], displacement(system.globe, from, to) * (1 / (2 * half)))
  end
  return steps
end

---@param path string
---@param system neap.Crs
---@param corner number[]
---@param size number[]
---@return number[] scale
---@return boolean is_measured It is not just the size of the system's unit.
return function(path, system, corner, size)
  local steps = system.globe and ground_steps(system, corner, size)
  if not steps and system.is_geographic then
    local x, y = table.unpack(corner)
    errors.refuse("%s is said to be in degrees, but lies at (%.9g, %.9g); give its crs or units", path, x, y)
  end
  local scale = functions.vec(2, function(axis) return steps and functions.norm(steps[1][axis]) or system.unit end)
  local is_mercator = (system.projection or ""):find "^Mercator" ~= nil
  local is_true = functions.max(functions.abs(scale / system.unit - 1)) <= MOST_DISTORTION
  if not steps or is_true and not (system.is_geographic or is_mercator) then
    return { system.unit, system.unit }, false
  end
  local least, greatest, skew = scale, scale, 0
  for _, step in ipairs(steps) do
    local own = functions.vec(functions.norm(step[1]), functions.norm(step[2]))
    least, greatest = functions.min(least, own), functions.max(greatest, own)
    skew = math.max(skew, math.abs(functions.dot(step[1], step[2])) / (own[1] * own[2]))
  end
  local variation = math.max(functions.max(greatest / least) - 1, skew)
  if variation > MOST_VARIATION then
    errors.refuse(
      "%s is in %s, whose cells vary in size or shape by %.2g%% over it, and 1%% is allowed; clip it, or reproject it "
        .. "with gdalwarp -t_srs",
      path,
      system.name,
      100 * variation
    )
  end
  return { scale[1], scale[2] }, true
end
