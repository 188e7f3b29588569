-- What one fluid and two share in choosing a step: the measures that bound it, and the check of one that is given.
local neap = require "neap"
local outlets = require "neap.physics.methods.projection.outlets"
local rates = require "neap.physics.flow.rates"

---@alias neap.StepLimit { name: string, dt: number }

---@class neap.StepLimits
---@field flow neap.Flow
---@field greatest fun(): table<string, number> The method's own measures.
---@field wall_speed number That of the fastest wall that slides at a constant velocity.
---@field meter neap.RateMeter
---@field measure_outlets fun(): number
---@field prefetch_outlets function
local Limits = {}
Limits.__index = Limits

---Queues the measures of the velocity that the next step needs, so that they can share a wait.
function Limits:prefetch()
  neap.prefetch(self.greatest)
  self.prefetch_outlets()
end

---@return table<string, number> greatest
---@return neap.Rates rates Of the force and the sources.
---@return number backflow The rate at which the outlets damp their faces.
function Limits:measure()
  self:prefetch()
  self.meter:prefetch()
  return self.greatest(), self.meter:measure(), self.measure_outlets()
end

---Stops the run if a step is past the least of some limits.
---@param dt number
---@param limits neap.StepLimit[]
function Limits:check(dt, limits)
  local least = limits[1]
  for _, limit in ipairs(limits) do
    if limit.dt < least.dt then least = limit end
  end
  if dt <= least.dt then return end
  local message = "step %d: dt=%g is past %s of %.4g, so the run would be unstable; lower dt, or leave it out"
  neap.fail(message, self.flow.state.step + 1, dt, least.name, least.dt)
end

---@param fields neap.Staggered
---@param measure fun(c: neap.Cell): table<string, neap.Value> Each step takes the greatest of these.
---@return neap.StepLimits
return function(fields, measure)
  local flow, state = fields.flow, fields.state
  local self = { flow = flow, greatest = state:max("pace", measure):bind(state), wall_speed = 0 }
  for _, side in ipairs(flow.sides) do
    local slides = side.kind == "wall" and type(side.value) == "table"
    if slides then self.wall_speed = math.max(self.wall_speed, neap.max(neap.abs(side.value))) end
  end
  self.measure_outlets, self.prefetch_outlets = outlets.meter(flow, state)
  self.meter = rates(flow, state.u)
  return setmetatable(self, Limits)
end
