-- Builds a model, runs it and reports on it.
local Recorder = require "neap.output.recorder"
local Series = require "neap.run.series"
local Survey = require "neap.run.survey"
local check = require "neap.check"
local context = require "neap.run.context"
local errors = require "neap.errors"
local loop = require "neap.run.loop"
local models = require "neap.language.model"
local native = require "neap.native"
local options = require "neap.language.options"
local overrides = require "neap.run.overrides"
local ranks = require "neap.run.ranks"
local reference = require "neap.studies.reference"
local source = require "neap.run.source"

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
---@field startup_seconds number From the call to the first step.
---@field folder? string
---@field model neap.Model
---@field flow? neap.Flow
---@field run neap.Context
local Result = { __name = "result", __neap = true }
Result.__index = Result

---Frees the run's fields at once.
function Result:close() self.run.runtime:close() end
Result.__close = Result.close

---Runs a model's script.
---@param script neap.Source
---@param run neap.Context
---@return neap.Model? model Nil for a study, which only starts runs of its own.
function runs.build(script, run)
  local _ <close> = run:enter()
  math.randomseed(0)
  local model = script.build()
  if not run.ignores_unknown then options.check_all_known(run) end
  if models.is(model) then return model end
  if model ~= nil or run.inner_runs == 0 then
    errors.refuse("%s must end with `return neap.model { ... }`; it returned %s", script.name, check.show(model))
  end
end

---Only a built model says which state is its own. If its set-up has read that state already, it is built again.
---@param wanted any A shipped model's name, a path, or a function that returns a model.
---@param given table<string, any> The model's options.
---@param how neap.Settings
---@return neap.Context
---@return neap.Model?
function runs.prepare(wanted, given, how)
  local script = source.find(wanted, "models", "model")
  local run = context.new(script.name, given, how)
  local model = runs.build(script, run)
  if model and overrides.prepare(model.state, run.settings, false) then
    local own = check.find(run.made.state, model.state)
    run.runtime:close()
    run = context.new(run.name, run.given, run.settings)
    function run.on_state(state, number)
      if number == own then overrides.prepare(state, run.settings, true) end
    end
    model = runs.build(script, run)
  end
  if model then overrides.finish(model.state) end
  run.is_built = true
  return run, model
end

---Holds a result to its model's references. The largest error is a result too.
---@param result neap.Result
local function compare(result)
  local largest
  for n, spec in ipairs(result.model.reference or {}) do
    result.comparisons[n] = reference.compare(spec, result)
    largest = math.max(largest or 0, result.comparisons[n].error)
  end
  result.results.error = result.results.error or largest
end

---@param wanted any
---@param given table<string, any>
---@param how neap.Settings
---@param report? fun(result: neap.Result) Called before the final files are written, so a full disk cannot lose it.
---@return neap.Result? result Nil for a study.
function runs.execute(wanted, given, how, report)
  local started = native.seconds()
  local run, model = runs.prepare(wanted, given, how)
  if not model then return nil end

  local _ <close> = run:enter()
  if how.out then
    ranks.check_split(model.state.grid)
    run.survey = Survey.new(run, model)
  end
  for _, note in ipairs(report and model.notes or {}) do
    print(note)
  end
  io.stdout:flush()
  local series = Series.new(model)
  local recorder <close> = how.out and Recorder.new(run, model, series) or nil
  local done, result = xpcall(function()
    local seconds, began = loop.run(run, model, series, recorder)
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
      comparisons = {},
      step_seconds = seconds,
      startup_seconds = began - started,
    }, Result)
    if not (how.init or how.start) then compare(result) end -- Another start has another solution.
    run.runtime:flush()
    if report then report(result) end
    if recorder then result.folder = recorder:finish(result) end
    return result
  end, errors.catch)
  if done then return result end
  local problem = result --[[@as neap.Error]]
  if model.remedy and run.step > 0 and problem.message:find "non%-finite" then
    problem.message = problem.message .. "; " .. model.remedy
  end
  if recorder then ranks.alone(recorder.abandon, recorder, problem) end
  run.runtime:close()
  error(problem)
end

return runs
