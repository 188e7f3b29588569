-- Keeps a curve's value at the clock's time in parameters of one run, where kernels read it. What it holds follows
-- from the clock alone, so checkpoints need none of it.
local errors = require "neap.errors"

---@class neap.CurveFollower: neap.Follower
---@field run neap.Context
---@field curve neap.TimeCurve
---@field place neap.Place?
---@field names table<string, string> Of its parameters.
local Follower = { __neap = true }
Follower.__index = Follower

local ROUNDING = 1e-8 -- Of a step: how far it may reach past a break on which it has landed.
local PARAMETERS = { "value", "slope", "time", "mean" }

---The one that a run has for a curve, which is made if need be.
---@param run neap.Context
---@param curve neap.TimeCurve
---@return neap.CurveFollower
function Follower.of(run, curve)
  for _, known in ipairs(run.followers) do
    ---@cast known neap.CurveFollower
    if known.curve == curve then return known end
  end
  local self = { run = run, curve = curve, place = errors.caller(), names = {} }
  -- A resumed run would meet a later one at another step.
  self.sets_breaks = not run.is_built
  table.insert(run.followers, setmetatable(self, Follower))
  for _, name in ipairs(PARAMETERS) do
    self.names[name] = ("series %d %s"):format(#run.followers, name)
    run.params[self.names[name]] = { handle = run.runtime:parameter(0) }
  end
  self:follow()
  return self
end

---@param name string
---@param value number
function Follower:set(name, value) self.run.runtime:set(self.run.params[self.names[name]].handle, value) end

---A step keeps to its own piece, even at its end. One that spans a break sees its mean throughout.
function Follower:follow()
  local run, curve = self.run, self.curve
  local t, from, to = run.t, run.step_from or run.t, run.step_to or run.t + (run.dt > 0 and run.dt or 0)
  local margin = ROUNDING * (to - from)
  local piece = curve:piece(from + margin)
  local is_whole = to - margin <= (curve.times[piece + 1] or math.huge)
  local mean = is_whole and curve:on(piece, (from + to) / 2) or curve:integral(from, to) / (to - from)
  local value, slope = mean, 0
  if not run.step_from or t < from - margin or t > to + margin then
    value, slope = curve:on(curve:piece(t), t)
  elseif is_whole then
    value, slope = curve:on(piece, t)
  end
  self:set("value", value)
  self:set("slope", slope)
  self:set("time", t)
  self:set("mean", mean)
end

---@param t number
---@return number?
function Follower:break_after(t) return self.curve.times[self.curve:piece(t) + 1] end

---@param t number
---@param tolerance number
function Follower:check_reaches(t, tolerance)
  local curve = self.curve
  local last = curve.times[#curve.times]
  if curve.is_endless or t <= last + tolerance then return end
  errors.refuse_at(
    self.place,
    '%s ends at t = %.9g, but the run goes on to %.9g; end the run sooner, add a row, or give beyond = 0 or "hold"',
    curve.label,
    last,
    t
  )
end

---@param trace neap.Trace
---@return neap.Value
function Follower:value(trace)
  -- The last term is zero. It shows neap.reads and neap.partial how the value changes with the time.
  local names = self.names
  return trace:param(names.value) + trace:param(names.slope) * (trace:param "clock t" - trace:param(names.time))
end

---@param trace neap.Trace
---@return neap.Value
function Follower:integral(trace) return trace:param(self.names.mean) * trace:param "clock dt" end

return Follower
