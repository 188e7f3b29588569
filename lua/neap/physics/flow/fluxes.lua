-- How a scalar is carried and spread across the faces of a cell: finite volumes with Koren's (1993) third-order
-- limiter. Only differences across open faces enter, so an offset changes nothing and a solid is never entered. The
-- total is kept where the velocity has no divergence.
local neap = require "neap"

local abs, gt, lt, where = neap.abs, neap.gt, neap.lt, neap.where
local fluxes = {}

---The velocity across a face.
---@alias neap.FaceVelocity fun(face: neap.Cell, axis: integer): neap.Value

---A parameter of `flow:extend`, so that another value needs no other kernel.
---@param scalar neap.Scalar
---@param c neap.Cell
---@return neap.Value
local function diffusivity(scalar, c) return scalar.diffuses and c["flow_diffusivity_" .. scalar.name] or 0 end

---Where a scalar is level the limiter gives a constant, so a gradient would be of first order. It gets the slope that a
---smooth change would have.
---@type neap.Limiter
local function koren(behind, ahead)
  local slope = neap.limiters.koren(behind, ahead)
  if not neap.is_differentiating() then return slope end
  return where(neap.eq(behind, 0) & neap.eq(ahead, 0), (behind + 2 * ahead) / 3, slope)
end

---The rate of change -u . grad s + diffusivity lap s, without the source and the dissipation.
---@param flow neap.Flow
---@param scalar neap.Scalar
---@param c neap.Cell
---@param velocity neap.FaceVelocity
---@return neap.Value
function fluxes.rate(flow, scalar, c, velocity)
  local name, geometry, sum = scalar.name, flow.geometry, 0
  for axis = 1, c.dim do
    local function opening(face) return geometry:opening(face, axis) end
    local function jump(face) return opening(face) * (face:along(axis, 0.5)[name] - face:along(axis, -0.5)[name]) end
    local function central(face) return velocity(face, axis) * jump(face) / 2 end
    local function diffusive(face)
      local u, across = velocity(face, axis), jump(face)
      local is_forward = gt(u, 0)
      local upwinding = across - koren(where(is_forward, jump(face:along(axis, -1)), jump(face:along(axis, 1))), across)
      if not flow.grid.periodic[axis] then
        -- What enters has the side's value, and what leaves has the cell's.
        local is_low, is_high = lt(face.index[axis], 0), gt(face.index[axis], c.cells[axis] - 1)
        upwinding = where(is_low, where(is_forward, 0, across), where(is_high, where(is_forward, across, 0), upwinding))
      end
      local spread = diffusivity(scalar, face) / c.spacing[axis]
      if flow.moving then spread = where(gt(face.solid, 0), 0, spread) end
      local upwind = abs(u) * upwinding / 2
      if scalar.is_held and geometry.has_bodies then
        -- Behind a wall the limiter sees no slope and takes the upwind value, which would thicken a boundary layer.
        -- Diffusion keeps the range too, so only what it leaves is added, as in the hybrid scheme.
        local behind = where(is_forward, opening(face:along(axis, -1)), opening(face:along(axis, 1)))
        upwind = where(gt(behind, 0), upwind, neap.max(abs(u) / 2 - spread, 0) * upwinding)
      end
      return upwind + spread * across
    end
    local low, high = c:along(axis, -0.5), c:along(axis, 0.5)
    sum = sum + (diffusive(high) - diffusive(low) - (central(high) + central(low))) / c.spacing[axis]
  end
  return sum
end

---An Euler step of up to 1 over this keeps every scalar between its neighbours' values.
---@param flow neap.Flow
---@param c neap.Cell
---@param velocity neap.FaceVelocity
---@return neap.Value
function fluxes.exchange_rate(flow, c, velocity)
  local most, sum = 0, 0
  for _, scalar in ipairs(flow.scalars) do
    most = neap.max(most, diffusivity(scalar, c))
  end
  for axis = 1, c.dim do
    local low, high = abs(velocity(c:along(axis, -0.5), axis)), abs(velocity(c:along(axis, 0.5), axis))
    local spread = most / c.spacing[axis]
    local rate = low + high + 2 * spread
    if not flow.grid.periodic[axis] then -- A side's value is only half a cell away.
      local is_first, is_last = neap.eq(c.index[axis], 0), neap.eq(c.index[axis], c.cells[axis] - 1)
      rate = rate + where(is_first, high + spread, 0) + where(is_last, low + spread, 0)
    end
    sum = sum + rate / c.spacing[axis]
  end
  return sum
end

return fluxes
