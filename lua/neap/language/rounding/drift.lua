-- The error that rounding has left in one moment of a field, such as its mean. Each call of a kernel adds what its
-- stores lose. A field that relaxes toward a steady state also forgets old errors, so there the sum stays bounded.
local drift = {}

local STILL = 1e-3 -- Of all its travel: a moment that moves less has settled.

---Plain numbers, so that a checkpoint can hold them. Times are counts of the kernel's calls.
---@class neap.Drift
---@field error number
---@field value number
---@field speed number Between the last two looks.
---@field travel number
---@field least number
---@field most number
---@field anchor number Its value at `moved_at`.
---@field moved_at integer

---@param value number
---@return neap.Drift
function drift.new(value)
  return { error = 0, value = value, speed = 0, travel = 0, least = value, most = value, anchor = value, moved_at = 0 }
end

---@param self neap.Drift
---@param value number
---@param now integer
---@param gap integer Since the last look.
function drift.follow(self, value, now, gap)
  local step = math.abs(value - self.value)
  self.value, self.speed, self.travel = value, step / gap, self.travel + step
  self.least, self.most = math.min(self.least, value), math.max(self.most, value)
  if math.abs(value - self.anchor) > STILL * self.travel then
    self.anchor, self.moved_at = value, now
  end
end

---The rate of the exponential decay that would have covered its travel and slowed to its present speed. This sees the
---damping that other kernels do.
---@param self neap.Drift
---@param loss number
---@return number
function drift.slowing(self, loss)
  local ratio = self.travel / ((self.speed + math.abs(loss)) * self.moved_at)
  if ratio ~= ratio or ratio <= 1 then return 0 end
  local exponent = 1 -- It solves (exp(x) - 1) / x = ratio.
  for _ = 1, 50 do
    exponent = math.log(1 + math.min(ratio, 1e30) * exponent)
  end
  return exponent / self.moved_at
end

---@param self neap.Drift
---@param loss number In each call.
---@param damping number The share of an error that the kernel itself takes away in a call.
---@param gap integer
---@return number remembered How many calls' losses the error holds, in the end.
function drift.add(self, loss, damping, gap)
  damping = math.max(math.abs(damping), drift.slowing(self, loss), 1e-12)
  local kept = math.exp(-damping * gap)
  self.error = kept * self.error + loss * (1 - kept) / damping
  return 1 / damping
end

return drift
