-- Lists the runs of a sweep. Each model is built once beforehand, so that a mistake shows before any run starts.
local Stored = require "neap.studies.stored"
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local build = require "neap.running.build"
local settings = require "neap.running.settings"

---@class neap.Combination
---@field options table<string, any> For the model.
---@field settings neap.Settings
---@field shown table<string, any> Both, as they go in the table.

local SETTINGS = { "backend", "precision", "threads" }
local MOST_RUNS = 10000

---@param lists { name: string, values: any[] }[]
---@return table<string, any>[]
local function product(lists)
  local all = { {} }
  for _, list in ipairs(lists) do
    if #all * #list.values > MOST_RUNS then errors.refuse("a sweep has at most %d runs", MOST_RUNS) end
    local longer = {}
    for _, earlier in ipairs(all) do
      for _, value in ipairs(list.values) do
        table.insert(longer, check.merge({ [list.name] = value }, earlier))
      end
    end
    all = longer
  end
  return all
end

---@param chosen table<string, any>
---@param how neap.Settings
---@return neap.Settings
local function settings_for(chosen, how)
  local own = { steps = how.steps, time = how.time, init = how.init, start = how.start, quiet = true }
  for _, name in ipairs(SETTINGS) do
    own[name] = name == "threads" and tonumber(chosen[name]) or chosen[name]
  end
  return settings.resolve(own, how)
end

---The options that a model declares when it is given these, and what stopped it, if anything did.
---@param script neap.Source
---@param chosen table<string, any>
---@param how neap.Settings
---@param measurable table<string, any> Gains the names of the model's fields, components and references.
---@return table<string, neap.Option>
---@return neap.Error?
local function declared_options(script, chosen, how, measurable)
  local run = context.new(script.name, chosen, how)
  run.only_options = true
  local built, problem = errors.try(build.model, script, run)
  local model = built and problem --[[@as neap.Model?]]
  check.merge(measurable, model and Stored.variables_of(model))
  for _, spec in ipairs(model and model.reference or {}) do
    measurable[spec.field] = true
  end
  run.runtime:close()
  if not built and run.has_bad_option then error(problem) end
  return run.options, not built and problem or nil
end

---@param script neap.Source
---@param lists { name: string, values: any[] }[]
---@param how neap.Settings
---@param field? string What is to be measured.
---@return neap.Combination[]
return function(script, lists, how, field)
  local planned, seen, known, measurable, any_built, first_problem = {}, {}, {}, {}, false, nil
  for _, chosen in ipairs(product(lists)) do
    local combination = { options = {}, shown = {}, settings = settings_for(chosen, how) }
    local declared, problem = declared_options(script, chosen, combination.settings, measurable)
    any_built, first_problem = any_built or not problem or problem.status == 1, first_problem or problem
    -- One method's option is left out of another's runs.
    local key = {}
    for name, value in pairs(chosen) do
      combination.options[name] = declared[name] and value
      combination.shown[name] = check.find(SETTINGS, name) and value or nil
      if declared[name] then combination.shown[name] = declared[name].value end
      key[#key + 1] = combination.shown[name] ~= nil and ("%s=%q"):format(name, combination.shown[name]) or nil
    end
    check.merge(known, declared)
    if not seen[table.concat(key, ",")] then table.insert(planned, combination) end
    seen[table.concat(key, ",")] = true
  end
  if not any_built then error(first_problem) end
  for _, list in ipairs(lists) do
    if not (known[list.name] or check.find(SETTINGS, list.name)) then
      errors.refuse("%s: %s", script.name, check.unknown("option", list.name, check.names(known)))
    end
  end
  if field ~= nil and next(measurable) then check.choice(field, check.names(measurable), "field") end
  return planned
end
