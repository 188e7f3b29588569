-- The stepping loop, with the samples, frames and checkpoints that it stops for. None of those changes a step.
local Clock = require "neap.running.clock"
local Ending = require "neap.running.ending"
local Keeper = require "neap.running.checkpoint.keeper"
local Progress = require "neap.running.progress"
local errors = require "neap.errors"
local growth = require "neap.running.growth"
local native = require "neap.native"

local MOST_UNCHECKED_STEPS, SNAPSHOTS = 100, 40
local COUNTS = { "dispatches", "barriers", "waits" }
-- A sample ends a run of tiled steps. On a grid beyond the caches, frequent ones would cost more than the steps.
local LARGE_GRID, LEAST_STEPS_ON_LARGE_GRID = 1 << 20, 25

---@param clock neap.Clock
---@return integer
local function steps_between_snapshots(clock)
  -- With no set end, they thin out as the run goes on.
  local steps = clock:expected_steps() or (4 * clock.run.step)
  local least = clock.model.state.grid.cell_count >= LARGE_GRID and LEAST_STEPS_ON_LARGE_GRID or 1
  return math.max(least, (math.tointeger(steps) + SNAPSHOTS - 1) // SNAPSHOTS)
end

---@class neap.Loop
---@field run neap.Context
---@field model neap.Model
---@field series neap.Series
---@field recorder? neap.Recorder
---@field keeper? neap.Keeper
---@field clock neap.Clock
---@field ending neap.Ending
---@field progress neap.Progress
---@field place neap.LoopPlace
---@field timed_from number
---@field counted_from table
---@field began number When the first step did, on the machine's clock.
---@field is_landing? boolean The end time has shaped a step or a measure, which a resumed run must take again.
local Loop = {}
Loop.__index = Loop

---Where the loop is, as a checkpoint holds it.
---@class neap.LoopPlace
---@field seconds number
---@field counts? table<string, integer> Of what the steps have given the queue of a Vulkan device.
---@field last_sample integer
---@field last_snapshot integer
---@field gap integer
---@field roundings? table The run's own.
---@field peaks neap.Peaks[]
---@field is_frame_time boolean
---@field is_observed? boolean This step's samples have been taken, and the next step has been chosen.
---@field every? integer

---@param run neap.Context
---@param model neap.Model
---@param series neap.Series
---@param recorder? neap.Recorder
---@return neap.Loop
function Loop.new(run, model, series, recorder)
  local clock = Clock.new(run, model)
  local keeper = recorder and not run.tape and Keeper.new(run, model, recorder, clock.stop.when) or nil
  local self = { run = run, model = model, series = series, recorder = recorder, keeper = keeper, clock = clock }
  self.ending = Ending.new(clock)
  return setmetatable(self, Loop)
end

---@return boolean is_done
function Loop:start()
  local run, clock, settings = self.run, self.clock, self.run.settings
  clock:choose()
  self.series:sample(0, 0.0)
  run.runtime:flush()
  if self.recorder then self.recorder:begin(settings.every ~= nil or settings.every_time ~= nil) end
  self.place = {
    seconds = 0,
    last_sample = 0,
    last_snapshot = 0,
    gap = steps_between_snapshots(clock),
    is_frame_time = false,
    is_observed = true,
    roundings = run.roundings,
    peaks = {},
    every = settings.every,
  }
  growth.sample(self.model, self.place.peaks)
  return clock:is_at_end()
end

---@param saved table
---@return boolean is_done
function Loop:resume(saved)
  local settings, clock, place = self.run.settings, self.clock, saved.loop
  if
    (settings.every or settings.every_time)
    and (settings.every ~= place.every or settings.every_time ~= saved.clock.every_time)
  then
    errors.refuse "a resumed run keeps the frames that it began with; leave out --every and --every-time"
  end
  clock:restore(saved.clock)
  self.place, self.run.roundings = place, place.roundings or {}
  place.roundings, place.peaks = self.run.roundings, place.peaks or {}
  self.recorder:take_folder()
  if clock:is_at_end() then return true end
  if place.is_observed then return false end
  -- Asked twice about one step, a rule that compares steps would find no change.
  if clock.is_met == nil or not (saved.same_when or saved.has_remembering_rule) then return clock:is_done() end
  return saved.same_when and clock.stop.when ~= nil and clock.is_met == true
end

function Loop:start_timing()
  self.counted_from, self.timed_from = self.run.runtime:describe(), self.run:working_seconds()
end

---Finishes the queued steps, and leaves the time and the counts of what follows out of theirs.
---@param work fun()
function Loop:pause(work)
  local place, runtime = self.place, self.run.runtime
  runtime:flush()
  place.seconds = place.seconds + self.run:working_seconds() - self.timed_from
  local now = runtime:describe()
  for _, name in ipairs(now.waits and COUNTS or {}) do
    place.counts = place.counts or {}
    place.counts[name] = (place.counts[name] or 0) + now[name] - self.counted_from[name]
  end
  work()
  self:start_timing()
end

---@param reason "asked"|"timed"|"end"
function Loop:keep(reason)
  self:pause(function() self.keeper:keep({ loop = self.place, clock = self.clock:save() }, reason) end)
end

---Before a step: writes a checkpoint if one is due, and stops for a signal.
function Loop:before_step()
  local keeper, signal = self.keeper, self.run.runtime:interrupted()
  if keeper and not self.is_landing then
    self.is_landing = self.clock:is_landing() or self.ending:is_due()
    local reason = signal and "timed" or keeper:due() or self.is_landing and keeper:wants_the_end() and "end"
    if reason then self:keep(reason) end
  end
  -- In a study, the signal may have come while an earlier run was writing its results.
  if signal then
    local advice = keeper and keeper:advice() or ""
    errors.stop(128 + signal, ("a signal stopped the run at step %d%s"):format(self.run.step, advice))
  end
end

---After a step: takes what samples and frames are due.
---@param done boolean
function Loop:observe(done)
  local model, clock, place, step = self.model, self.clock, self.place, self.run.step
  local is_frame = not place.is_observed and (place.is_frame_time or place.every ~= nil and step % place.every == 0)
  local is_snapshot = step - place.last_snapshot >= (done and 1 or place.gap)
  local is_check = done or step % MOST_UNCHECKED_STEPS == 0
  local is_sample = step - place.last_sample
    >= (done and 1 or model.series_every or math.min(place.gap, MOST_UNCHECKED_STEPS))

  if is_frame or is_check or is_sample and model.series or is_snapshot and self.recorder then
    self:pause(function()
      if is_sample then self.series:sample(step, clock.t) end
      if self.recorder then self.recorder:record(is_frame, is_snapshot, done) end
      if not done then growth.sample(model, place.peaks) end
      self.progress:show(clock:fraction(), step, clock.t)
    end)
  elseif is_sample then
    self.series:sample(step, clock.t)
  end
  if is_sample then place.last_sample = step end
  if is_snapshot then place.last_snapshot = step end
  if is_snapshot or is_check then place.gap = steps_between_snapshots(clock) end
  place.is_observed = true
end

---Steps to the end. From then on the fields are on disk, whatever fails.
function Loop:run_to_end()
  local saved = self.keeper and self.run.settings.resume and self.keeper:resume()
  self:take_steps(saved and self:resume(saved) or not saved and self:start())
end

---Steps until the clock's rule is met. Given a later one, a loop with no folder can do so again.
---@param done boolean
function Loop:take_steps(done)
  local run, clock, keeper, place = self.run, self.clock, self.keeper, self.place
  local progress <close> = Progress.new(run.name, run.settings.quiet)
  self.progress, self.began = progress, native.seconds()
  self:start_timing()
  while not done do
    if not place.is_observed then
      clock:choose()
      self:observe(false)
    end
    self:before_step()
    if self.ending:is_due() then self:pause(function() self.ending:note() end) end
    place.is_frame_time, place.is_observed = clock:advance(), false
    done = clock:is_done()
  end
  if self.recorder then self:pause(function() self.recorder:secure_fields() end) end
  clock.limits:finish()
  if place.peaks[1] then self:pause(function() growth.judge(self.model, place.peaks) end) end
  if keeper and not (self.is_landing or place.is_observed) and keeper:wants_the_end() then self:keep "end" end
  self:observe(true)
end

return Loop
