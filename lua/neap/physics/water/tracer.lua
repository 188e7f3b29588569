-- A concentration C that the water carries: (h C)_t + div(h u C) = 0. It moves with the step's own fluxes of mass, so
-- its total is kept, a uniform one stays so, and it never leaves the range of what has come in.
local edges = require "neap.physics.water.edges"
local faces = require "neap.physics.water.faces"
local neap = require "neap"
local once = require "neap.physics.water.stencil".once
local reconstruction = require "neap.physics.water.reconstruction"

local gt, where = neap.gt, neap.where
local tracer = {}

-- From a cell's centre to its face: half the limited slope, times one less the share of the water that leaves. That is
-- Lax and Wendroff's flux along one axis, and along two it keeps what stays behind within its neighbours' range.
local to_face = once(function(at, axis)
  if not at.water.limiter then return 0 end
  local before, after, centre = at:along(axis, -1), at:along(axis, 1), reconstruction.centre
  local is_inside = neap.none(edges.is_opening(before, axis), edges.is_opening(at, axis))
  local is_smooth = neap.all(is_inside, centre(before).is_wet, centre(at).is_wet, centre(after).is_wet)
  local slope = neap.limiters.mc(at.c.tracer - before.c.tracer, after.c.tracer - at.c.tracer)
  return where(is_smooth, 0.5 * slope * neap.max(1 - faces.outflow(at) / at.c.h, 0), 0)
end)

-- What the water that crosses a face holds.
local upwind = once(function(at, axis)
  local after = at:along(axis, 1)
  return where(
    gt(faces.flux(at, axis).mass, 0),
    edges.tracer_beyond(at, axis, -1, at.c.tracer + to_face(at, axis)),
    edges.tracer_beyond(at, axis, 1, after.c.tracer - to_face(after, axis))
  )
end)

---@param c neap.Cell
---@param h_dC neap.Value The depth that has come in, times its concentration less the cell's.
---@param h neap.Value The depth with it.
---@return neap.Value
function tracer.mixed(c, h_dC, h) return c.tracer + where(gt(h, 1e-30), h_dC / h, 0) end

---@param water neap.Water
---@param c neap.Cell
---@return neap.Value h_dC Rain is clean.
function tracer.rained(water, c) return water.rain and -c.dt * water.rain(c) * c.tracer or 0 end

---@param at neap.Site
---@param h neap.Value The new depth.
---@return neap.Value
function tracer.carried(at, h)
  local c, h_dC = at.c, tracer.rained(at.water, at.c)
  for _, axis in ipairs(at.water.axes) do
    local function across(site) return faces.flux(site, axis).mass * (upwind(site, axis) - c.tracer) end
    h_dC = h_dC - c.dt / c.spacing[axis] * (across(at) - across(at:along(axis, -1)))
  end
  return tracer.mixed(c, h_dC, h)
end

return tracer
