-- A scalar's rate of change, by finite volumes with Koren's (1993) third-order limiter. Transport steps by it, and so
-- do the stages of the projection method.
local neap = require "neap"

local abs, where = neap.abs, neap.where

---The change from an upwind centre to its face, doubled.
---@param behind neap.Value The difference across the face upwind.
---@param across neap.Value
---@return neap.Value
local function koren(behind, across)
  local size = neap.min(2 * abs(behind), 2 * abs(across), (abs(behind) + 2 * abs(across)) / 3)
  return where(
    neap.gt(across, 0) & neap.gt(behind, 0),
    size,
    where(neap.lt(across, 0) & neap.lt(behind, 0), -size, 0)
  )
end

---@param flow neap.Flow
---@param scalar neap.Scalar
---@param c neap.Cell
---@param carrier string The name of the velocity on faces.
---@return neap.Value
return function(flow, scalar, c, carrier)
  local name, sum = scalar.name, 0
  for axis = 1, c.dim do
    local function open(face) return flow.geometry:opening(face, axis) end
    local function jump(face) return open(face) * (face:along(axis, 0.5)[name] - face:along(axis, -0.5)[name]) end
    local function speed(face) return open(face) * face[carrier][axis] end
    local function flux(face)
      local is_forward, across = neap.gt(speed(face), 0), jump(face)
      local lag = across - koren(where(is_forward, jump(face:along(axis, -1)), jump(face:along(axis, 1))), across)
      if not flow.grid.periodic[axis] then
        lag = where(neap.lt(face.index[axis], 0) | neap.gt(face.index[axis], c.cells[axis] - 1), 0, lag)
      end
      return speed(face) * face[name] - abs(speed(face)) * lag / 2 - scalar.diffusivity * across / c.spacing[axis]
    end
    -- The second term keeps a constant where the velocity has some divergence.
    sum = sum - neap.derivative(c, flux, axis) + c[name] * neap.derivative(c, speed, axis)
  end
  return sum + where(flow.is_solid(c), 0, scalar.source(c) - scalar.dissipation * c[name])
end
