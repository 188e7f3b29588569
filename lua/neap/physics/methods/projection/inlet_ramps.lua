-- Inlets that the script moves in every step, through a parameter. Such a change was made over the last step, and the
-- fluid follows it in this one. So the pressure may take only as much of it as comes at the same rate.
local neap = require "neap"
local reads = require "neap.physics.flow.reads"

local EVEN = 0.01 -- A difference between two steps that is not worth a solve.
local MOST_SHARE = 10 -- The stages see that many times the change, which may be noise.

---@class neap.InletRamps
---@field flow neap.Flow
---@field parameters table<string, number> Those that the inlets read, as they were in the last step.
---@field moved integer The last step before which one had changed.
local InletRamps = neap.class "ramps of inlets"

---@param flow neap.Flow
---@return neap.InletRamps
function InletRamps.new(flow)
  local parameters = {}
  for _, side in ipairs(flow.is_steady and {} or flow.sides) do
    for name in pairs(reads(flow, side.kind == "inlet" and side.velocity).parameter) do
      parameters[name] = flow.state[name]
    end
  end
  return setmetatable({ flow = flow, parameters = parameters, moved = -1 }, InletRamps)
end

---To call before each step.
---@param dt number
---@param fields neap.Staggered
---@return number? # Of the change, for this step's pressure. Nil if that may as well be all of it.
function InletRamps:share(dt, fields)
  local state, has_moved = self.flow.state, false
  for name, was in next, self.parameters do
    self.parameters[name], has_moved = state[name], has_moved or state[name] ~= was
  end
  if not (next(self.parameters) and neap.hold(has_moved)) then return nil end
  local is_ramp = self.moved == state.step - 1 and fields.last_dt and not fields.needs_cleaning
  self.moved = state.step
  local share = is_ramp and dt / fields.last_dt or 1
  return math.abs(share - 1) > EVEN and math.min(share, MOST_SHARE) or nil
end

return InletRamps
