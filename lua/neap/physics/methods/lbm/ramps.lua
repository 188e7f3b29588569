-- A ramp that the script makes, by setting a parameter in every step, cannot be foreseen. So it is followed. The width
-- of its transient is twice its greatest rate so far, over the change in that rate, as a sine's would be.
local neap = require "neap"

local abs, max = math.abs, math.max

local LEAST_RATE = 0.1 -- In the signal's peaks, in the time that the fluid takes to cross the domain.
local CORNER = 0.5 -- Of the greatest rate: a change in one step.
local NOISE, NOISE_KEPT = 4, 0.95 -- A second difference counts above so many third ones, which fade so in a step.

---@class neap.Ramp
---@field lbm neap.Lbm
---@field signal neap.Signal
---@field values number[] The last few, the newest first.
---@field dt number The step between them.
---@field changes integer The steps in a row before which the script has set it.
---@field greatest number Rate, in those.
---@field noise number
---@field origin number A transient is taken to widen as time passes, so its width is the time since this.
local Ramp = neap.class "ramp of a parameter"

---@param lbm neap.Lbm
---@param signal neap.Signal
---@return neap.Ramp
function Ramp.new(lbm, signal)
  local self = { lbm = lbm, signal = signal, values = {}, dt = 0, changes = 0, greatest = 0, noise = 0 }
  return setmetatable(neap.check.merge(self, { origin = -math.huge }), Ramp)
end

---@param signal neap.Signal
---@param flow neap.Flow
---@return number # A slower change makes a pressure that is small beside the stream's own.
function Ramp.least_rate(signal, flow)
  return neap.hold(LEAST_RATE * signal.peak * flow.speed / neap.max(flow.grid.size))
end

---To call before each step.
---@param is_set boolean
---@return boolean has_turned It has just begun or ended with a corner.
function Ramp:follow(is_set)
  local lbm, changes = self.lbm, self.changes
  -- The script may have set it for either end of a step, so rates across a change of step are not known.
  local v = lbm.dt == self.dt and { self.signal.last, table.unpack(self.values, 1, 4) } or {}
  self.values, self.dt, self.changes = v, lbm.dt, is_set and changes + 1 or 0
  if changes == 0 then self.greatest = Ramp.least_rate(self.signal, lbm.flow) end
  if changes < 2 or not v[5] then return false end
  local function bend(n) return v[n] - 2 * v[n + 1] + v[n + 2] end
  local rate = abs(v[1] - v[2]) / lbm.dt
  self.greatest = max(self.greatest, rate)
  local is_sharp = abs(bend(1)) > CORNER * self.greatest * lbm.dt
  if not is_set then return is_sharp end
  if changes == 2 then return rate == self.greatest and abs(bend(1)) < CORNER / 4 * rate * lbm.dt end
  if changes < 5 then return false end
  self.noise = max(NOISE_KEPT * self.noise, abs(bend(1) - bend(2)), abs(bend(2) - bend(3)))
  local width = 2 * self.greatest * lbm.dt ^ 2 / max(abs(bend(1)) - NOISE * self.noise, 0)
  self.origin = max(self.origin, lbm.state.t - width)
  return false
end

return Ramp
