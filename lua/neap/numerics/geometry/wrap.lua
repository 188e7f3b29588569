-- Carries a body round the periodic edges, by adding its images. One that is drawn longer than the period, such as a
-- floor or the block that a duct is cut from, is left as it is along that axis: its images would fill its holes.
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"

local AXES = neap.axis_names
local MOST_PERIODS = 8 -- How far off a body may lie or reach, and still come back.

---@param solid neap.Solid
---@param grid neap.Grid
---@param axis integer
---@param periods integer
---@return neap.Solid
local function image(solid, grid, axis, periods)
  if periods == 0 then return solid end
  local offset = periods * grid.size[axis] * neap.vec(placement.UPRIGHT[axis])
  return placement.placed(solid, { turn = placement.UPRIGHT, offset = offset, scale = 1 }, true)
end

---It fills a whole period, and runs into its own image.
---@param solid neap.Solid
---@param sampler neap.Sampler
---@param axis integer
---@return boolean
local function is_endless(solid, sampler, axis)
  local grid, low, high = sampler.grid, sampler:bounds(solid)
  if high[axis] - low[axis] < grid.size[axis] + grid.spacing[axis] / 2 then return false end
  local function extent(of)
    local distance = sampler:scratch("part", 1)
    sampler:distance(of, distance)
    return sampler:extent(distance, 0.6 * math.max(table.unpack(grid.spacing)))
  end
  local fills, overlaps = false, false
  for _, periods in ipairs { 0, -1, 1 } do
    local moved = image(solid, grid, axis, periods)
    local found = not fills and extent(moved)
    fills = fills or found and found[AXES[axis]][2] - found[AXES[axis]][1] == grid.cells[axis] - 1 or false
    overlaps = overlaps or periods ~= 0 and extent { operation = "intersection", parts = { solid, moved } } ~= nil
  end
  return fills and overlaps
end

---@param solids neap.Solid[]
---@param sampler neap.Sampler
---@param axis integer
---@return neap.Solid[]
local function with_images(solids, sampler, axis)
  local grid, all = sampler.grid, {}
  for _, solid in ipairs(solids) do
    local low, high = sampler:bounds(solid)
    local most = high[axis] - low[axis] < placement.FAR * 1e-15 and MOST_PERIODS or 1
    local length, from, beyond = grid.size[axis], grid.origin[axis], 3 * grid.spacing[axis]
    all[#all + 1] = solid
    for periods = -most, most do
      local shift = periods * length - from
      if periods ~= 0 and high[axis] + shift > -beyond and low[axis] + shift < length + beyond then
        all[#all + 1] = image(solid, grid, axis, periods)
      end
    end
  end
  return all
end

---@param solid neap.Solid
---@param sampler neap.Sampler
---@param axes integer[] The periodic ones.
---@param pieces neap.Solid[] Gains the parts whose union is the wrapped solid.
---@return neap.Solid[] pieces
local function wrap(solid, sampler, axes, pieces)
  if solid.operation == "union" then
    for _, part in ipairs(solid.parts) do
      wrap(part, sampler, axes, pieces)
    end
    return pieces
  end
  local endless, others = {}, {}
  for _, axis in ipairs(axes) do
    table.insert(is_endless(solid, sampler, axis) and endless or others, axis)
  end
  local images = { solid }
  if endless[1] and solid.parts then
    images[1] = { operation = solid.operation, parts = {} }
    for n, part in ipairs(solid.parts) do
      images[1].parts[n] = { operation = "union", parts = wrap(part, sampler, endless, {}) }
    end
  end
  for _, axis in ipairs(others) do
    images = with_images(images, sampler, axis)
  end
  return table.move(images, 1, #images, #pieces + 1, pieces)
end

---@param solid neap.Solid
---@param sampler neap.Sampler
---@return neap.Solid[] pieces Their union is the wrapped solid.
return function(solid, sampler)
  local axes = {}
  for axis = 1, sampler.grid.dim do
    axes[#axes + 1] = sampler.grid.periodic[axis] and axis or nil
  end
  return wrap(solid, sampler, axes, {})
end
