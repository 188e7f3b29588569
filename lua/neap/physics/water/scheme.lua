-- One step of the shallow-water equations over a bed z, by finite volumes:
--   h_t + div(h u) = rain - infiltration,
--   (h u)_t + div(h u u) + g h grad(h + z) = f h (v, -u) - g n^2 |u| u / h^(1/3).
-- reconstruction.lua gives the water in each cell halfway through the step, and faces.lua what crosses between cells.
local cells = require "neap.physics.water.cells"
local edges = require "neap.physics.water.edges"
local faces = require "neap.physics.water.faces"
local neap = require "neap"
local reconstruction = require "neap.physics.water.reconstruction"
local stencil = require "neap.physics.water.stencil"
local tracer = require "neap.physics.water.tracer"

local gt, vec, where = neap.gt, neap.vec, neap.where
local scheme = {}

---@param at neap.Site
---@return table new
local function flow(at)
  local water, c, dh, dq = at.water, at.c, 0, vec(0, 0)
  for _, axis in ipairs(water.axes) do
    local low, high = faces.flux(at:along(axis, -1), axis), faces.flux(at, axis)
    local loss, lambda = high.momentum - low.momentum, c.dt / c.spacing[axis]
    if water.has_bed then
      -- With the pressure on the faces taken back out, the level's slope drives the cell, so a lake stays at rest.
      local drive = reconstruction.halfway(at).h * reconstruction.slopes(at, axis).eta
      loss[axis] = loss[axis] + c.g * (drive - (high.left.thrust - low.right.thrust))
    end
    dh, dq = dh - lambda * (high.mass - low.mass), dq - lambda * loss
  end
  local new, h_mixed = cells.rained_on(water, c, dh)
  local q = vec(c.hu, c.hv) + dq
  if water.coriolis then q = cells.turned(q, vec(c.hu, c.hv), water.coriolis(c) * c.dt / 2) end
  -- Our own term: a cell that all but empties keeps momentum that is mostly error, so that leaves with the water.
  if water.dries then q = q * where(gt(c.h, 2 * h_mixed), 2 * h_mixed / c.h, 1) end
  if water.infiltration then q = q * (new.h / h_mixed) end -- What soaks away takes its momentum along.
  if water.manning then q = q * cells.friction(water, c, neap.norm(q) / new.h, new.h, c.dt) end
  new.hu, new.hv = table.unpack(where(cells.is_wet(water, c, new.h), q, 0))
  if water.is_open then new.spilt = faces.spilt(at) end
  if water.tracer then new.tracer = tracer.carried(at, h_mixed) end
  return cells.with_maps(water, c, new, c.t + c.dt / 2)
end

---The same step where nothing can cross a face.
---@param at neap.Site
---@return table new
local function rest(at)
  local water, c = at.water, at.c
  local new, h_mixed = cells.rained_on(water, c, 0)
  new.hu, new.hv, new.spilt = 0, 0, 0
  if water.tracer then new.tracer = tracer.mixed(c, tracer.rained(water, c), h_mixed) end
  if water.rain then return cells.with_maps(water, c, new, c.t + c.dt / 2) end
  if water.has_maps then
    new.h_max, new.speed_max, new.arrival = c.h_max, c.speed_max, c.arrival
  end
  return new
end

---On a flat bed, level water at rest stays so to the last bit, if the limiter gives no slope beside a level stretch.
---@param at neap.Site
---@return neap.Value condition
local function is_still(at)
  local water, limiter = at.water, at.water.limiter
  -- A change to still water would spread, so its derivative needs the whole scheme.
  if water.has_bed or water.rain or water.infiltration or neap.is_differentiating() then return false end
  if limiter and (limiter(0, 1) ~= 0 or limiter(1, 0) ~= 0) then return false end
  local c = at.c
  local unrest = neap.abs(c.hu) + neap.abs(c.hv)
  -- Two opposite corners give each neighbour a level stretch along each axis.
  for _, near in ipairs { c(-1, 0), c(1, 0), c(0, -1), c(0, 1), c(-1, -1), c(1, 1) } do
    unrest = unrest + ((neap.abs(near.hu) + neap.abs(near.hv)) + neap.abs(near.h - c.h))
  end
  return neap.all(neap.eq(unrest, 0), not water.has_maps or neap.le(c.h, c.h_max))
end

---@param at neap.Site
---@return neap.Value condition
local function can_flow(at)
  local water, h = at.water, at.c.h
  for _, axis in ipairs(water.axes) do
    h = neap.max(h, at:along(axis, -1).c.h, at:along(axis, 1).c.h)
  end
  local is_near = neap.any(neap.all(gt(h, at.c.dry_depth), neap.none(is_still(at))), edges.can_be_fed(at))
  return neap.all(is_near, neap.none(edges.has_no_data(at)))
end

---@param water neap.Water
---@param c neap.Cell
---@return table new
function scheme.step(water, c)
  local at = stencil.centre(water, c)
  local new = flow(at)
  if not water.dries then return new end
  -- All under one condition, so that the kernel skips dry ground and still water.
  local flows, resting = can_flow(at), rest(at)
  for name, value in pairs(new) do
    new[name] = where(flows, value, resting[name])
  end
  return new
end

return scheme
