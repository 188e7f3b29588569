-- The stepping loop, with the checks and samples that it stops for. None of those changes a step.
local Clock = require "neap.run.clock"
local Progress = require "neap.run.progress"
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"

local MOST_UNCHECKED_STEPS = 100
local loop = { most_unchecked_steps = MOST_UNCHECKED_STEPS }

local SNAPSHOTS = 40
-- A sample ends a run of tiled steps. On a grid beyond the caches, frequent ones would cost more than the steps.
local LARGE_GRID, LEAST_STEPS_ON_LARGE_GRID = 1 << 20, 25

---@param run neap.Context
---@param model neap.Model
function loop.check_limits(run, model)
  for _, limit in ipairs(model.limits) do
    local value = limit.value(model.state)
    if type(value) ~= "number" then
      errors.refuse_at(model.place, "the limit on %s must give a number, not %s", limit.name, check.show(value))
    end
    local is_within = value <= limit.at_most * (1 + 1e-12)
    if not is_within then
      errors.fail(
        "step %d: %s is %.4g, past the stability limit of %.4g, so the run would be unstable; %s",
        run.step,
        limit.name,
        value,
        limit.at_most,
        limit.remedy
      )
    end
  end
end

---@param clock neap.Clock
---@return integer
local function steps_between_snapshots(clock)
  -- With no set end, they thin out as the run goes on.
  local steps = clock:expected_steps() or (4 * clock.run.step)
  local least = clock.model.state.grid.cell_count >= LARGE_GRID and LEAST_STEPS_ON_LARGE_GRID or 1
  return math.max(least, (math.tointeger(steps) + SNAPSHOTS - 1) // SNAPSHOTS)
end

---@param run neap.Context
---@param model neap.Model
---@param series neap.Series
---@param recorder? neap.Recorder
---@return number step_seconds
---@return number began When the first step did, on the machine's clock.
function loop.run(run, model, series, recorder)
  local clock, every = Clock.new(run, model), run.settings.every
  local progress <close> = Progress.new(run.name, run.settings.quiet)
  clock:choose()
  if not clock:is_done() then loop.check_limits(run, model) end
  series:sample(0, 0.0)
  run.runtime:flush()
  if recorder then recorder:begin(every ~= nil or clock.every_time ~= nil) end

  local done, seconds, last_sample, last_snapshot = clock:is_done(), 0, 0, 0
  local began, resumed = native.seconds(), run:working_seconds()
  local gap = steps_between_snapshots(clock)
  while not done do
    local is_frame = clock:advance()
    local step = run.step
    done = clock:is_done()
    if not done then clock:choose() end
    is_frame = is_frame or every ~= nil and step % every == 0
    local is_snapshot = done or step - last_snapshot >= gap
    local is_check = done or step % MOST_UNCHECKED_STEPS == 0
    local is_sample = done or step - last_sample >= (model.series_every or math.min(gap, MOST_UNCHECKED_STEPS))

    if is_frame or is_check or is_sample and model.series or is_snapshot and recorder then
      run.runtime:flush()
      if is_check then loop.check_limits(run, model) end
      seconds = seconds + run:working_seconds() - resumed
      if is_sample then series:sample(step, clock.t) end
      if recorder then recorder:record(is_frame, is_snapshot, done) end
      progress:show(clock:fraction(), step, clock.t)
      resumed = run:working_seconds()
    elseif is_sample then
      series:sample(step, clock.t)
    end
    if is_sample then last_sample = step end
    if is_snapshot then last_snapshot = step end
    if is_snapshot or is_check then gap = steps_between_snapshots(clock) end
  end
  return seconds, began
end

return loop
