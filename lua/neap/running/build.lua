-- Turns a script into a model that is ready to step.
local Overrides = require "neap.running.overrides"
local Tuning = require "neap.running.tuning"
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local models = require "neap.language.model"
local options = require "neap.language.options"
local source = require "neap.running.source"

local build = {}

---Runs a model's script.
---@param script neap.Source
---@param run neap.Context
---@return neap.Model? model Nil for a study, which only starts runs of its own.
function build.model(script, run)
  local _ <close> = run:enter()
  math.randomseed(0)
  local model = script.build()
  if not models.is(model) and (model ~= nil or run.inner_runs == 0) then
    errors.refuse("%s must end with `return neap.model { ... }`; it returned %s", script.name, check.show(model))
  end
  if not run.only_options then options.check_all_known(run) end
  return model
end

---The overrides, then the model's own `start`. What that makes still counts as made with the model.
---@param run neap.Context
---@param model neap.Model
local function start(run, model)
  local _ <close> = run:enter()
  if run.tuning then run.tuning:check_wrt(model.state) end
  run.overrides:finish(model.state)
  if type(model.dt) == "number" then model.dt = run:hold(model.dt, "dt") end
  local dt = model.dt
  if type(dt) == "number" then run:set_clock(0.0, dt) end
  if model.start then model.start(model.state) end
end

---A script runs once, unless its top level has read a field that turns out to be the model's, and to be replaced, or
---a parameter is to be.
---@param wanted any A shipped model's name, a path, or a function that returns a model.
---@param given table<string, any> The model's options.
---@param how neap.Settings
---@return neap.Context
---@return neap.Model?
function build.prepare(wanted, given, how)
  local script = source.find(wanted, "models", "model")
  local run = context.new(script.name, given, how)
  local is_tuned = how.start or how.wrt
  run.overrides, run.tuning = Overrides.new(run), is_tuned and Tuning.new(run)
  local model = build.model(script, run)
  local again = model and run.overrides:settle(model)
  local chosen = model and run.tuning and run.tuning:settle(model.state)
  if again or chosen then
    run.runtime:close()
    run = context.new(run.name, run.given, run.settings)
    run.overrides, run.tuning = (again or Overrides.new)(run), is_tuned and Tuning.new(run, chosen)
    model = build.model(script, run)
    if model then run.overrides:settle(model) end
    if model and run.tuning then run.tuning:settle(model.state) end
  end
  if model then start(run, model) end
  run.is_built, run.overrides, run.tuning = true, nil, nil
  return run, model
end

return build
