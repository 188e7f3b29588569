-- A fixed step ends a run up to half a step from the time that was asked for. What has to be known at that very time
-- is measured in the steps round the end, and interpolated.
local errors = require "neap.errors"
local polynomial = require "neap.language.polynomial"

---@class neap.Ending
---@field clock neap.Clock
---@field time? number The one that was asked for, if the step is fixed.
---@field watchers fun(steps_left: number)[]
---@field noted? integer The last step that they have seen.
---@field is_passed? boolean The run has gone on past its end.
local Ending = { span = 12 } -- The most steps that an interpolation uses.
Ending.__index = Ending

local ROUNDING = 1e-14 -- Of the time.
local MOST_VALUES = 1 << 23 -- Kept for one measure. On a grid so large the step is short, and a low degree serves.

---@param clock neap.Clock
---@return neap.Ending
function Ending.new(clock)
  return setmetatable({ clock = clock, time = clock.is_fixed and clock.stop.time or nil, watchers = {} }, Ending)
end

---Nil if a step falls on the asked time.
---@return number?
function Ending:steps_left()
  local dt = self.clock.wanted
  local left = self.time and (self.time - self.clock.t) / dt
  return left and math.abs(left - math.floor(left + 0.5)) * dt > ROUNDING * self.time and left or nil
end

---Whether the run has ended beside the asked time, and not by another rule.
---@return boolean
function Ending:is_missed()
  local left = self:steps_left()
  return left ~= nil and (self.is_passed or math.abs(left) < 0.501)
end

---@return boolean
function Ending:is_due()
  local left = self.watchers[1] and self:steps_left()
  return left ~= nil and left < self.span - 0.5 and self.noted ~= self.clock.run.step
end

---To be called between steps.
function Ending:note()
  if not self:is_due() then return end
  local run, left = self.clock.run, self:steps_left() --[[@as number]]
  self.noted = run.step
  run.runtime:flush()
  for _, watcher in ipairs(self.watchers) do
    watcher(left)
  end
end

---Steps on until the asked time lies in the middle of the span, where interpolation is far more accurate than at its
---end. The state is then no longer the run's result.
---@return boolean is_passed False if the model fails there.
function Ending:pass()
  local clock = self.clock
  self:note()
  self.is_passed = true
  return (pcall(function()
    while clock.run.step < self.span - 1 or clock.t < self.time + (self.span / 2 - 1) * clock.wanted do
      clock:choose()
      clock:advance()
      self:note()
    end
  end))
end

---@param measure fun(): number[] It must not change the run.
---@return fun(): number[] at_end Its values at the asked time, once the run has ended.
function Ending:follow(measure)
  local run, times, samples, problem = self.clock.run, {}, {}, nil
  table.insert(self.watchers, function()
    -- Only an error at the end counts, and that waits until the fields are on disk.
    local is_measured, values = errors.try(measure)
    problem = not is_measured and values or nil
    if problem then return end
    times[#times + 1], samples[#samples + 1] = run.t, values
    if #times > math.max(2, math.min(self.span, MOST_VALUES // #values)) then
      local farthest = self.time - times[1] > run.t - self.time and 1 or #times
      table.remove(times, farthest)
      table.remove(samples, farthest)
    end
  end)
  return function()
    if not self:is_missed() then return measure() end
    self:note()
    if problem and not self.is_passed then error(problem) end
    if run.settings.resume and #times < math.min(self.span, run.step + 1) then
      local message = "the reference is for t = %.9g, between two steps, and since the resume only %d are known near it"
      errors.note(message, self.time, #times)
    end
    return polynomial.adaptive(times, samples, self.time)
  end
end

return Ending
