-- Lists the runs of a sweep. Each model is built once beforehand, so that a mistake shows before any run starts.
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
        longer[#longer + 1] = { [list.name] = value }
        for name, chosen in pairs(earlier) do
          longer[#longer][name] = chosen
        end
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
---@return table<string, neap.Option>
---@return neap.Error?
local function declared_options(script, chosen, how)
  local run = context.new(script.name, chosen, how)
  run.only_options, run.ignores_unknown = true, true
  local built, problem = xpcall(build.model, errors.catch, script, run)
  run.runtime:close()
  if not built and run.has_bad_option then error(problem) end
  return run.options, not built and problem --[[@as neap.Error]] or nil
end

---@param script neap.Source
---@param lists { name: string, values: any[] }[]
---@param how neap.Settings
---@return neap.Combination[]
return function(script, lists, how)
  local planned, seen, known, any_built, first_problem = {}, {}, {}, false, nil
  for _, chosen in ipairs(product(lists)) do
    local combination = { options = {}, shown = {}, settings = settings_for(chosen, how) }
    local declared, problem = declared_options(script, chosen, combination.settings)
    any_built, first_problem = any_built or not problem or problem.status == 1, first_problem or problem
    -- One method's option is left out of another's runs.
    local key = {}
    for name, value in pairs(chosen) do
      combination.options[name] = declared[name] and value
      combination.shown[name] = check.find(SETTINGS, name) and value or nil
      if declared[name] then combination.shown[name] = declared[name].value end
      key[#key + 1] = combination.shown[name] ~= nil and ("%s=%q"):format(name, combination.shown[name]) or nil
    end
    for name in pairs(declared) do
      known[name] = true
    end
    if not seen[table.concat(key, ",")] then table.insert(planned, combination) end
    seen[table.concat(key, ",")] = true
  end
  if not any_built then error(first_problem) end
  for _, list in ipairs(lists) do
    if not (known[list.name] or check.find(SETTINGS, list.name)) then
      errors.refuse("%s: %s", script.name, check.unknown("option", list.name, check.names(known)))
    end
  end
  return planned
end
