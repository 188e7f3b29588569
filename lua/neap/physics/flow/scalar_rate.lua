-- A scalar's whole rate of change, for a method that steps it in its own stages.
local fluxes = require "neap.physics.flow.fluxes"
local scalars = require "neap.physics.flow.scalars"

---@param flow neap.Flow
---@param scalar neap.Scalar
---@param c neap.Cell
---@param carrier string The name of the velocity on faces.
---@return neap.Value
return function(flow, scalar, c, carrier)
  local function velocity(face, axis) return face[carrier][axis] end
  return fluxes.rate(flow, scalar, c, velocity) + scalars.gain(flow, scalar, c)
end
