-- Turns a script into a model that is ready to step.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local models = require "neap.language.model"
local options = require "neap.language.options"
local overrides = require "neap.running.overrides"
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
function build.prepare(wanted, given, how)
  local script = source.find(wanted, "models", "model")
  local run = context.new(script.name, given, how)
  local model = build.model(script, run)
  if model and overrides.prepare(model.state, run.settings, false) then
    local own = check.find(run.made.state, model.state)
    run.runtime:close()
    run = context.new(run.name, run.given, run.settings)
    function run.on_state(state, number)
      if number == own then overrides.prepare(state, run.settings, true) end
    end
    model = build.model(script, run)
  end
  if model then overrides.finish(model.state) end
  run.is_built = true
  return run, model
end

return build
