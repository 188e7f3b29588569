-- Runs a model and reports on it.
local Keeper = require "neap.running.checkpoint.keeper"
local Loop = require "neap.running.loop"
local Recorder = require "neap.running.output.recorder"
local Series = require "neap.running.series"
local build = require "neap.running.build"
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local ranks = require "neap.running.ranks"
local reference = require "neap.running.reference"

local runs = {}

---@class neap.Result
---@field state neap.State Usable until the result is closed or collected.
---@field steps integer
---@field time number
---@field cells integer[]
---@field results table<string, any>
---@field series table<string, number[]>
---@field comparisons neap.Comparison[] With the model's references.
---@field step_seconds number
---@field counts? table<string, integer> On Vulkan: the dispatches, barriers and waits in that time.
---@field startup_seconds number From the call to the first step.
---@field folder? string
---@field model neap.Model
---@field flow? neap.Flow
---@field run neap.Context
local Result = check.class "result"

---Frees the run's fields at once.
function Result:close() self.run.runtime:close() end
function Result:__close() self:close() end

---@param problem neap.Error
---@param model neap.Model
---@return neap.Error
function runs.with_remedy(problem, model)
  if model.remedy and model.state.grid.run.step > 0 and problem.message:find "non%-finite" then
    problem.message = problem.message .. "; " .. model.remedy
  end
  return problem
end

---A run that could not reach its end has failed, though it has all its files.
---@param result neap.Result
---@return neap.Result
local function unless_cut_short(result)
  local must_end = result.model.must_end
  local reason = must_end and must_end(result.state)
  if type(reason) ~= "string" then return result end
  result:close()
  local kept = result.folder and "\nThe results up to then are in " .. result.folder or ""
  return errors.fail("at t = %.6g %s%s", result.time, reason, kept)
end

---@param wanted any
---@param given table<string, any>
---@param how neap.Settings
---@param report? fun(result: neap.Result) Called before the final files are written, so a full disk cannot lose it.
---@param on_start? fun(watched: neap.Watched) Called before the first step.
---@return neap.Result? result Nil for a study.
function runs.execute(wanted, given, how, report, on_start)
  local started = native.seconds()
  if how.resume then Keeper.recall(how) end
  local run, model = build.prepare(wanted, given, how)
  if not model then return nil end

  local _ <close> = run:enter()
  if how.out then ranks.check_split(model.state.grid) end
  for _, note in ipairs(report and model.notes or {}) do
    print(note)
  end
  io.stdout:flush()
  local series = Series.new(model)
  local recorder <close> = how.out and Recorder.new(run, model, series) or nil
  local keeper
  local done, result = errors.try(function()
    local loop = Loop.new(run, model, series, recorder)
    keeper = loop.keeper
    local watched = { model = model, series = series, ending = loop.ending }
    local judge = reference.watch(reference.of(model, how), watched)
    if on_start then on_start(watched) end
    loop:run_to_end()
    local result = setmetatable({
      run = run,
      state = model.state,
      model = model,
      flow = model.flow,
      steps = run.step,
      time = run.t,
      cells = model.state.grid.cells,
      results = series:results(),
      series = series.columns,
      step_seconds = loop.place.seconds,
      counts = loop.place.counts,
      startup_seconds = loop.began - started,
    }, Result)
    result.comparisons = judge(result)
    local worst = reference.worst(result.comparisons)
    result.results.error = result.results.error or worst and worst.error
    run.runtime:flush()
    if how.finish then how.finish(result, recorder) end
    if report then report(result) end
    if recorder then result.folder = recorder:finish(result, keeper and keeper.is_lasting) end
    return result
  end)
  if done then return unless_cut_short(result) end
  local problem = runs.with_remedy(result, model)
  if recorder and recorder.final_edits then
    local kept = "%s\nThe final fields are in %s%s"
    problem.message = kept:format(problem.message, recorder.folder:place "final.nc", keeper and keeper:advice() or "")
  end
  if recorder then ranks.alone(recorder.abandon, recorder, problem) end
  run.runtime:close()
  error(problem)
end

return runs
