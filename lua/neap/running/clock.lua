-- Chooses each step. One that adapts lands exactly on the end, on the times of frames and on the breaks of time series.
-- For a fixed one, the end and frames fall on the nearest step.
local Limits = require "neap.running.limits"
local check = require "neap.check"
local errors = require "neap.errors"

---@class neap.Clock
---@field run neap.Context
---@field model neap.Model
---@field limits neap.Limits
---@field stop neap.Stop
---@field every_time? number
---@field t number
---@field wanted? number The step that the model asks for.
---@field longest number
---@field frames number How many frame times have been reached after the start.
---@field is_met? boolean What the model's `when` said of this step, if it was asked.
---@field ratio? number[] A numeric dt's numerator and denominator.
---@field is_fixed boolean No step is shortened.
---@field anchor { t: number, steps: integer, dt?: number } Equal steps are multiplied from here, so no error builds up.
local Clock = {}
Clock.__index = Clock

local LASTING = { "t", "wanted", "longest", "frames", "anchor", "is_met", "every_time" }
local ROUNDING = 1e-9 -- Of a step: a difference that only rounding explains.
local SLIVER = 1e-3 -- Of a step: rather than leave less, the last two steps share what remains.
local LARGEST_NUMERATOR = 1e6
local COLLAPSE = 1e-10 -- Of the longest step so far.

---The fraction that a step was meant to be, so that three steps of 0.1 end at 0.3. By continued fractions.
---@param dt number
---@return number[]?
local function as_ratio(dt)
  local before, now, rest = { 0.0, 1.0 }, { 1.0, 0.0 }, dt
  repeat
    local whole = rest // 1
    before, now, rest = now, { whole * now[1] + before[1], whole * now[2] + before[2] }, 1 / (rest - whole)
    if now[1] / now[2] == dt then return now[1] <= LARGEST_NUMERATOR and now or nil end
  until now[1] >= LARGEST_NUMERATOR or rest == math.huge
end

---@param run neap.Context
---@param model neap.Model
---@return neap.Clock
function Clock.new(run, model)
  local settings, dt = run.settings, model.dt
  local stop = (settings.steps or settings.time) and { steps = settings.steps, time = settings.time } or model.stop
  return setmetatable({
    run = run,
    model = model,
    limits = Limits.new(run, model),
    stop = stop,
    every_time = settings.every_time,
    is_fixed = type(dt) == "number" or model.fixed_step == true,
    ratio = type(dt) == "number" and as_ratio(dt) or nil,
    t = 0.0,
    longest = 0,
    frames = 0,
    anchor = { t = 0.0, steps = 0 },
  }, Clock)
end

---Asks the model for its next step.
function Clock:choose()
  local dt, step = self.model.dt, self.run.step + 1
  self.run.is_choosing_dt = true
  if type(dt) ~= "number" then dt = self.run:hold(dt(self.model.state), "dt") end
  self.run.is_choosing_dt = false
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
  self:check_followers_last()
  for _, watch in ipairs(self.limits.now_and_then) do
    if self.run.step % watch.limit.every == 0 and not self:is_at_end() then self:test_limit(watch) end
  end
end

---Refuses a time series that ends before the run does, as soon as that is known.
function Clock:check_followers_last()
  local stop, run = self.stop, self.run
  if not run.followers[1] or stop.when or stop.steps and type(self.model.dt) ~= "number" then return end
  local by_steps = stop.steps and self.t + (stop.steps - run.step) * self.wanted
  local finish = math.min(stop.time or math.huge, by_steps or math.huge)
  for _, follower in ipairs(run.followers) do
    follower:check_reaches(finish, ROUNDING * self.wanted + 1e-12 * finish)
  end
end

---With the step that will be taken, which may be shorter than the one that was asked for.
---@param watch neap.FunctionWatch
function Clock:test_limit(watch)
  local dt, target = self.run.dt, not self.is_fixed and self:target() or math.huge
  self.run:set_clock(self.t, math.min(dt, target - self.t))
  watch:evaluate()
  watch:judge()
  self.run:set_clock(self.t, dt)
end

---@param time number
---@return number
function Clock:tolerance(time)
  if self.is_fixed then return self.wanted * (0.5 + ROUNDING) end
  return ROUNDING * math.min(self.wanted, self.every_time or math.huge) + 1e-15 * time
end

---@return number? time
---@return boolean is_frame
function Clock:next_frame_or_end()
  local finish, frame = self.stop.time, self.every_time and (self.frames + 1) * self.every_time
  if not frame then return finish, false end
  if not finish then return frame, true end
  if frame < finish - self:tolerance(finish) then return frame, true end
  return finish, frame <= finish + self:tolerance(finish)
end

---The next time that an adaptive step must land on.
---@return number? time
---@return boolean is_frame
function Clock:target()
  local target, is_frame = self:next_frame_or_end()
  for _, follower in ipairs(self.run.followers) do
    local time = follower.sets_breaks and follower:break_after(self.t + self:tolerance(self.t))
    if time and time < (target or math.huge) - self:tolerance(time) then
      target, is_frame = time, false
    end
  end
  return target, is_frame
end

---Whether the end time shapes the next step, which a run to a later end would therefore not take.
---@return boolean
function Clock:is_landing()
  local finish = self.stop.time
  if self.is_fixed or not finish then return false end
  return finish - self.t < self.wanted * (1 + SLIVER) and self:target() == finish
end

---@param dt number
function Clock:step(dt)
  local run, anchor = self.run, self.anchor
  for _, follower in ipairs(run.followers) do
    follower:check_reaches(self.t + dt, self:tolerance(self.t + dt) + ROUNDING * dt)
  end
  run.step, run.step_from, run.step_to = run.step + 1, self.t, self.t + dt
  run.runtime:begin_step(run.step)
  run:set_clock(self.t, dt)
  self.limits:step(self.t, dt)
  run.step_from, run.step_to = nil, nil
  if anchor.dt ~= dt then
    anchor.t, anchor.steps, anchor.dt = self.t, 0, dt
  end
  anchor.steps = anchor.steps + 1
  local ratio = dt == self.model.dt and self.ratio
  self.t = anchor.t + (ratio and anchor.steps * ratio[1] / ratio[2] or anchor.steps * dt)
end

---@return boolean is_frame_time
function Clock:step_whole()
  self:step(self.wanted --[[@as number]])
  local frames = self.every_time and (self.t + self:tolerance(self.t)) // self.every_time or 0
  local is_frame = frames > self.frames
  self.frames = frames
  return is_frame
end

---@return boolean is_frame_time
function Clock:step_to_target()
  local dt = self.wanted --[[@as number]]
  local target, is_frame = self:target()
  local left, tolerance = (target or math.huge) - self.t, self:tolerance(target or 0)
  local lands = left <= dt + tolerance
  self:step(left < dt - tolerance and left or not lands and left < dt * (1 + SLIVER) and left / 2 or dt)
  if lands then
    self.t, self.anchor.dt, self.frames = target + 0.0, nil, self.frames + (is_frame and 1 or 0)
  end
  return lands and is_frame
end

---Takes one step.
---@return boolean is_frame_time
function Clock:advance()
  local is_frame = (self.is_fixed and self.step_whole or self.step_to_target)(self)
  self.run:set_clock(self.t, self.wanted)
  return is_frame
end

---@return boolean
function Clock:is_at_end()
  local stop, must_end = self.stop, self.model.must_end
  if must_end and must_end(self.model.state) then return true end
  return stop.steps ~= nil and self.run.step >= stop.steps
    or stop.time ~= nil and self.t >= stop.time - (self.is_fixed and self:tolerance(stop.time) or 0)
end

---@return boolean
function Clock:is_done()
  self.is_met = nil
  if self:is_at_end() then return true end
  local run = self.run
  if run.step == 0 or not self.stop.when then return false end
  -- A file that only says when to stop is no input of the steps.
  local inputs = run.inputs
  run.inputs = {}
  self.is_met = run:hold(self.stop.when(self.model.state) and true or false, "stop")
  run.inputs = inputs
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
function Clock:restore(saved)
  local stop, step = self.stop, self.run.step
  for _, key in ipairs(LASTING) do
    self[key] = saved[key]
  end
  if stop.steps and step > stop.steps or stop.time and self.t > stop.time + self:tolerance(stop.time) then
    errors.refuse("the checkpoint is at step %d and t = %.9g, past the end that is asked for", step, self.t)
  end
  self.run:set_clock(self.t, self.wanted)
end

---How many steps the run should take in all, at the present dt. Nil if it has no set end.
---@return integer?
function Clock:expected_steps()
  local stop = self.stop
  local by_time = stop.time
    and self.run.step + math.ceil(math.min((stop.time - self.t - self:tolerance(0)) / self.wanted, 1e18))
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
