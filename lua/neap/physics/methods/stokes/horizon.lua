-- What bounds a step once viscosity does not: a pulse must not fall within one, and scalars need steps of their own.
local drivers = require "neap.physics.flow.steady.drivers"
local neap = require "neap"

local WATCH = 1 / 60 -- Of the time so far, or at first of a tenth of width^2 / nu.
local MOST_SCALAR_STEPS = 1e4

---@param flow neap.Flow
---@return fun(): number, boolean The longest step, and whether something that drives the flow may change.
return function(flow)
  local may_change = nil
  local longest = MOST_SCALAR_STEPS / (2 * flow.diffusivity * neap.total(1 / neap.vec(flow.grid.spacing) ^ 2))
  return function()
    if may_change == nil then may_change = not flow.is_steady and drivers.list(flow)[1] ~= nil end
    if not may_change then return longest, false end
    return math.min(longest, WATCH * math.max(flow.state.t, flow.width ^ 2 / flow.viscosity / 10)), true
  end
end
