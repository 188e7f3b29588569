-- Chooses each step, and lands exactly on the end and on the times of frames.
local check = require "neap.check"
local errors = require "neap.errors"
local limits = require "neap.running.limits"

---@class neap.Clock
---@field run neap.Context
---@field model neap.Model
---@field take_step fun(t: number, dt: number)
---@field stop neap.Stop
---@field every_time? number
---@field t number
---@field wanted? number The step that the model asks for.
---@field longest number
---@field frames integer How many frame times have been reached after the start.
---@field is_met? boolean What the model's `when` last said.
---@field anchor { t: number, steps: integer, dt?: number } Equal steps are multiplied from here, so no error builds up.
local Clock = {}
Clock.__index = Clock

local LASTING = { "t", "wanted", "longest", "frames", "anchor", "is_met", "every_time" }
local ROUNDING = 1e-9 -- Of a step: a difference that only rounding explains.
local SLIVER = 1e-3 -- Of a step: rather than leave less, the last two steps share what remains.
local COLLAPSE = 1e-10 -- Of the longest step so far.

---@param run neap.Context
---@param model neap.Model
---@return neap.Clock
function Clock.new(run, model)
  local settings = run.settings
  local stop = (settings.steps or settings.time) and { steps = settings.steps, time = settings.time } or model.stop
  return setmetatable({
    run = run,
    model = model,
    take_step = limits.guarded_step(run, model),
    stop = stop,
    every_time = settings.every_time,
    t = 0.0,
    longest = 0,
    frames = 0,
    anchor = { t = 0.0, steps = 0 },
  }, Clock)
end

---Asks the model for its next step.
function Clock:choose()
  local dt, step = self.model.dt, self.run.step + 1
  if type(dt) ~= "number" then dt = dt(self.model.state) end
  if dt == math.huge then
    -- A fluid at rest sets no limit, but one step to the end would miss whatever stirs it.
    dt = self.wanted
      or (self.stop.time or 0) > 0 and self.stop.time / 1000
      or math.min(table.unpack(self.model.state.grid.spacing))
  end
  if not (check.is_finite(dt) and dt > 0) then
    local place = errors.place_text(errors.at_key(self.model.place, "dt"))
    errors.fail("%s: step %d: dt must be a positive number, not %s", place, step, check.show(dt))
  end
  self.wanted, self.longest = dt, math.max(self.longest, dt)
  if dt < COLLAPSE * self.longest or self.t + dt == self.t then
    errors.fail(
      "step %d: dt has shrunk from %.3g to %.3g at t = %.9g, so the run cannot finish; the solution is "
        .. "probably blowing up",
      step,
      self.longest,
      dt,
      self.t
    )
  end
  self.run:set_clock(self.t, dt)
end

---@param time number
---@return number
function Clock:tolerance(time)
  if self.model.fixed_step then return self.wanted / 2 end -- The nearest step will do.
  return ROUNDING * math.min(self.wanted, self.every_time or math.huge) + 1e-15 * time
end

---The next time that a step must land on.
---@return number? time
---@return boolean is_frame
function Clock:target()
  local finish, frame = self.stop.time, self.every_time and (self.frames + 1) * self.every_time
  if not frame then return finish, false end
  if not finish or frame < finish - self:tolerance(finish) then return frame, true end
  return finish, frame <= finish + self:tolerance(finish)
end

---Takes one step.
---@return boolean is_frame_time
function Clock:advance()
  local run, dt = self.run, self.wanted --[[@as number]]
  local target, is_frame = self:target()
  local left = (target or math.huge) - self.t
  local lands = target ~= nil and left <= dt + self:tolerance(target)
  if target and not self.model.fixed_step and left < dt - self:tolerance(target) then
    dt = left
  elseif not lands and not self.model.fixed_step and left < dt * (1 + SLIVER) then
    dt = left / 2
  end

  run.step = run.step + 1
  run.runtime:begin_step(run.step)
  run:set_clock(self.t, dt)
  self.take_step(self.t, dt)

  local anchor = self.anchor
  if anchor.dt ~= dt then
    anchor.t, anchor.steps, anchor.dt = self.t, 0, dt
  end
  anchor.steps = anchor.steps + 1
  self.t = anchor.t + anchor.steps * dt
  if lands and self.model.fixed_step then
    self.frames = is_frame and math.floor((self.t + dt / 2) / self.every_time) or self.frames
  elseif lands then
    self.t, anchor.dt, self.frames = target + 0.0, nil, self.frames + (is_frame and 1 or 0)
  end
  run:set_clock(self.t, self.wanted)
  return lands and is_frame
end

---@return boolean
function Clock:is_at_end()
  local stop = self.stop
  return stop.steps ~= nil and self.run.step >= stop.steps
    or stop.time ~= nil and self.t >= stop.time - (self.model.fixed_step and self.wanted / 2 or 0)
end

---@return boolean
function Clock:is_done()
  if self:is_at_end() then return true end
  self.is_met = self.run.step > 0 and self.stop.when ~= nil and self.stop.when(self.model.state) and true or false
  return self.is_met
end

---@return table
function Clock:save()
  local saved = {}
  for _, key in ipairs(LASTING) do
    saved[key] = self[key]
  end
  return saved
end

---@param saved table
---@return boolean is_done
function Clock:restore(saved)
  local stop, step = self.stop, self.run.step
  for _, key in ipairs(LASTING) do
    self[key] = saved[key]
  end
  if stop.steps and step > stop.steps or stop.time and self.t > stop.time + self:tolerance(stop.time) then
    errors.refuse("the checkpoint is at step %d and t = %.9g, past the end that is asked for", step, self.t)
  end
  self.run:set_clock(self.t, self.wanted)
  return self:is_at_end() or stop.when ~= nil and self.is_met == true
end

---How many steps the run should take in all, at the present dt. Nil if it has no set end.
---@return integer?
function Clock:expected_steps()
  local stop = self.stop
  local by_time = stop.time and self.run.step + math.ceil(math.min((stop.time - self.t) / self.wanted - ROUNDING, 1e18))
  return stop.steps and by_time and math.min(stop.steps, by_time) or stop.steps or by_time
end

---From 0 to 1. Nil if the run has no set end.
---@return number?
function Clock:fraction()
  local stop = self.stop
  if not (stop.steps or stop.time) then return nil end
  if stop.steps == 0 or stop.time == 0 then return 1 end
  return math.min(1, math.max(stop.steps and self.run.step / stop.steps or 0, stop.time and self.t / stop.time or 0))
end

return Clock
