-- What crosses the face between a cell and the next along an axis.
local edges = require "neap.physics.water.edges"
local neap = require "neap"
local once = require "neap.physics.water.stencil".once
local reconstruction = require "neap.physics.water.reconstruction"

local gt, max, min, vec, where = neap.gt, neap.max, neap.min, neap.vec, neap.where
local halfway, jump, slopes = reconstruction.halfway, reconstruction.jump, reconstruction.slopes
local faces = {}

-- Below this Froude number water counts as partly at rest, so that rounding does not decide which way it flows.
local CREEP = 0.005

---@param at neap.Site
---@param axis integer
---@param toward integer
---@return neap.FaceSide
local function extrapolated(at, axis, toward)
  local d, middle = slopes(at, axis), halfway(at)
  local h, u = middle.h + toward * (0.5 * d.h), middle.u + toward * (0.5 * d.u)
  return { h = at.water.dries and max(h, 0) or h, u = u[axis], v = u[3 - axis] }
end

---The rise of the bed at the face, beyond what the two cells' slopes have taken up.
---@param at neap.Site
---@param axis integer
---@return neap.Value
local function bed_step(at, axis)
  local after = at:along(axis, 1)
  local here, there = slopes(at, axis), slopes(after, axis)
  local step = jump(at, axis).z - ((here.eta - here.h) + (there.eta - there.h)) * 0.5
  if at.water.limiter then return where(edges.is_opening(at, axis), 0, step) end
  -- With no slopes, a cell's only pull is from the step below it.
  local function continued(inside, inner)
    local leaves = neap.any(edges.runs_off(inside, axis), edges.is_at(inside, axis, "normal_depth"))
    step = where(neap.all(edges.is_edge(at, axis), leaves), jump(inner, axis).z, step)
  end
  continued(at, at:along(axis, -1))
  continued(after, after)
  return step
end

---Cuts the lower side's depth by the step, so that a lake stays at rest (Audusse et al. 2004). What is left of the step
---is a ramp that pulls the upper side down (Chen and Noelle 2017). Our own change is that water which flows down a step
---is cut no shallower than it arrives, or a sheet thinner than the step would be dammed by its own cell.
---@param left neap.FaceSide
---@param right neap.FaceSide
---@param step neap.Value
---@param g neap.Value
local function meet_over_step(left, right, step, g)
  local u = left.u + right.u
  local moving = u * neap.abs(u) / (g * (2 * CREEP) ^ 2) -- The greatest depth that counts as flowing, with its sign.
  local function cut(lower, upper, rise, downward)
    return min(rise, max(lower.h - min(upper.h, max(downward, 0)), 0))
  end
  local up, down = max(step, 0), max(-step, 0)
  local left_cut, right_cut = cut(left, right, up, -moving), cut(right, left, down, moving)
  left.h, right.h = left.h - left_cut, right.h - right_cut
  left.thrust = left.h * (0.5 * left.h + (down - right_cut))
  right.thrust = right.h * (0.5 * right.h + (up - left_cut))
end

local riemann = once(function(at, axis)
  local water, g = at.water, at.c.g
  local left, right = edges.beyond(at, axis, extrapolated(at, axis, 1), extrapolated(at:along(axis, 1), axis, -1))
  if water.has_bed then meet_over_step(left, right, bed_step(at, axis), g) end
  left.c, right.c = neap.sqrt(g * left.h), neap.sqrt(g * right.h)
  local flux = water.flux(left, right, g)
  neap.check.that(neap.is_vector(flux) and #flux == 3, "what a flux returns", "a vector of 3", flux)
  local mass = edges.given_mass(at, axis, flux[1])
  return { mass = mass, momentum = vec(flux[1 + axis], flux[4 - axis]), left = left, right = right }
end)

-- The depth that would leave a cell in the step.
faces.outflow = once(function(at)
  local depth = 0
  for _, axis in ipairs(at.water.axes) do
    local low, high = riemann(at:along(axis, -1), axis), riemann(at, axis)
    depth = depth + at.c.dt / at.c.spacing[axis] * (max(high.mass, 0) + max(-low.mass, 0))
  end
  return depth
end)

-- The share of that which it can supply (Bollermann et al. 2011), less a margin for rounding.
local supply = once(function(at)
  local outflow = faces.outflow(at)
  local held = where(reconstruction.centre(at).is_wet, (1 - 32 * neap.rounding[at.water.precision]) * at.c.h, 0)
  return where(neap.all(gt(outflow, held), neap.none(edges.is_source(at))), held / outflow, 1)
end)

-- Its `mass`, its `momentum` along x and y, and the water on its `left` and `right`.
faces.flux = once(function(at, axis)
  local face = riemann(at, axis)
  if not at.water.dries then return face end
  local left, right, is_forward = face.left, face.right, gt(face.mass, 0)
  local mass = face.mass * where(is_forward, supply(at), supply(at:along(axis, 1)))
  local upwind = where(is_forward, vec(left.u, left.v), vec(right.u, right.v))
  local withheld = (face.mass - mass) * vec(upwind[axis], upwind[3 - axis])
  return { mass = mass, momentum = face.momentum - withheld, left = left, right = right }
end)

---The depth that a cell loses to the outside.
---@param at neap.Site
---@return neap.Value
function faces.spilt(at)
  local depth = 0
  for _, axis in ipairs(at.water.axes) do
    local function out(site) return where(edges.is_opening(site, axis), faces.flux(site, axis).mass, 0) end
    depth = depth + at.c.dt / at.c.spacing[axis] * (out(at) - out(at:along(axis, -1)))
  end
  return depth
end

return faces
