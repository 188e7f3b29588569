-- The stepping loop, with the checks and samples that it stops for. None of those changes a step.
local Clock = require "neap.running.clock"
local Progress = require "neap.running.progress"
local errors = require "neap.errors"
local native = require "neap.native"

local MOST_UNCHECKED_STEPS = 100
local loop = {}

local SNAPSHOTS = 40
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
---@field clock neap.Clock
---@field progress neap.Progress
---@field place neap.LoopPlace
---@field timed_from number
local Loop = {}
Loop.__index = Loop

---Where the loop is, as a checkpoint holds it.
---@class neap.LoopPlace
---@field seconds number
---@field last_sample integer
---@field last_snapshot integer
---@field gap integer
---@field is_frame_time boolean
---@field every? integer
---@field checkpoint_every? integer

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
    every = settings.every,
    checkpoint_every = settings.checkpoint_every,
  }
  return clock:is_done()
end

---@param saved table
---@return boolean is_done
function Loop:resume(saved)
  local settings = self.run.settings
  if
    (settings.every or settings.every_time)
    and (settings.every ~= saved.loop.every or settings.every_time ~= saved.clock.every_time)
  then
    errors.refuse "a resumed run keeps the frames that it began with; leave out --every and --every-time"
  end
  local done = self.clock:restore(saved.clock)
  self.place = saved.loop
  self.place.checkpoint_every = settings.checkpoint_every or self.place.checkpoint_every
  self.recorder:resume(saved)
  return done
end

---Finishes the queued steps, and counts their time.
function Loop:pause()
  self.run.runtime:flush()
  self.place.seconds = self.place.seconds + self.run:working_seconds() - self.timed_from
end

---This comes before the samples of a step, which a resumed run takes by its own stopping rule.
---@param done boolean
function Loop:keep(done)
  local run, every, signal = self.run, self.place.checkpoint_every, self.run.runtime:interrupted()
  if not (signal or every and run.step % every == 0 or done and (every or run.settings.resume)) then return end
  -- In a study, the signal may have come while an earlier run was writing its results.
  if not self.recorder then errors.stop(128 + signal, "a signal stopped the run") end
  self:pause()
  self.recorder:checkpoint { loop = self.place, clock = self.clock:save() }
  if signal and not done then
    local message = "a signal stopped the run at step %d; to go on, repeat the command with --resume --out %s"
    errors.stop(128 + signal, message:format(run.step, self.recorder.folder.path))
  end
  self.timed_from = run:working_seconds()
end

---@param done boolean
function Loop:after_step(done)
  local run, model, clock, place, step = self.run, self.model, self.clock, self.place, self.run.step
  if not done then clock:choose() end
  local is_frame = place.is_frame_time or place.every ~= nil and step % place.every == 0
  local is_snapshot = done or step - place.last_snapshot >= place.gap
  local is_check = done or step % MOST_UNCHECKED_STEPS == 0
  local is_sample = done
    or step - place.last_sample >= (model.series_every or math.min(place.gap, MOST_UNCHECKED_STEPS))

  if is_frame or is_check or is_sample and model.series or is_snapshot and self.recorder then
    run.runtime:flush()
    self:pause()
    if is_sample then self.series:sample(step, clock.t) end
    if self.recorder then self.recorder:record(is_frame, is_snapshot, done) end
    self.progress:show(clock:fraction(), step, clock.t)
    self.timed_from = run:working_seconds()
  elseif is_sample then
    self.series:sample(step, clock.t)
  end
  if is_sample then place.last_sample = step end
  if is_snapshot then place.last_snapshot = step end
  if is_snapshot or is_check then place.gap = steps_between_snapshots(clock) end
end

---@param run neap.Context
---@param model neap.Model
---@param series neap.Series
---@param recorder? neap.Recorder
---@return number step_seconds
---@return number began When the first step did, on the machine's clock.
function loop.run(run, model, series, recorder)
  local progress <close> = Progress.new(run.name, run.settings.quiet)
  local clock, saved = Clock.new(run, model), recorder and run.settings.resume and recorder:find_checkpoint()
  local self = setmetatable(
    { run = run, model = model, series = series, recorder = recorder, clock = clock, progress = progress },
    Loop
  )
  local done = saved and self:resume(saved) or not saved and self:start()
  local began = native.seconds()
  self.timed_from = run:working_seconds()
  if saved then self:after_step(done) end
  while not done do
    self.place.is_frame_time = clock:advance()
    done = clock:is_done()
    self:keep(done)
    self:after_step(done)
  end
  return self.place.seconds, began
end

return loop
