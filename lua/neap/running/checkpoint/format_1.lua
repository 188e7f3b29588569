-- Restores a checkpoint of format 1. It lists fields, parameters and states in the order of their making, the
-- library's among the script's. Only the script's come back, and a method starts again from those.
local Survey = require "neap.running.checkpoint.format_1_values"
local check = require "neap.check"
local errors = require "neap.errors"
local fields_file = require "neap.running.output.fields_file"

---Groups a list's members by name.
---@param list { name: string }[]
---@param left_out? table<any, any>
---@return table<string, any[]>
local function by_name(list, left_out)
  local groups = {}
  for _, member in ipairs(list) do
    groups[member.name] = groups[member.name] or {}
    if not (left_out or {})[member] then table.insert(groups[member.name], member) end
  end
  return groups
end

---The script's objects have kept their order among themselves, so each can be given its old number.
---@param run neap.Context
---@param survey neap.Survey
---@param values table
---@return table<string, table<integer, any>> By kind and old number.
local function renumber(run, survey, values)
  local old, found = { field = {}, parameter = {}, state = {} }, {}
  local function collect(value)
    local kind, number = (type(value.object) == "string" and value.object or ""):match "^(%a+) (%d+)$"
    if old[kind] then old[kind][tonumber(number)] = true end
    for _, item in next, value do
      if type(item) == "table" then collect(item) end
    end
  end
  collect(values)
  for kind, numbers in pairs(old) do
    local next_number = pairs(numbers)
    found[kind] = {}
    for _, object in ipairs(run.made[kind]) do
      local number = survey.held[object] and (next_number() or errors.refuse("the script holds another %s now", kind))
      if number then found[kind][number], survey.objects[kind .. " " .. number] = object, object end
    end
  end
  return found
end

---The library may have made another number of one name, so the script's are counted from whichever end they reach.
---@param group any[]
---@param n integer
---@param old_count integer
---@param is_wanted fun(object: any): any
---@return integer
---@return boolean is_sure
local function old_place(group, n, old_count, is_wanted)
  local is_first, is_last = true, true
  for m, other in ipairs(group) do
    if not is_wanted(other) then
      is_first, is_last = is_first and m > n, is_last and m < n
    end
  end
  return is_last and not is_first and old_count - #group + n or n, old_count == #group or is_first ~= is_last
end

---Of the states that the script does not hold, the model's is the first to have had `vars`.
---@param values table
---@param scripts table<integer, neap.State> Those that it holds.
---@return integer?
local function old_number(values, scripts)
  for n, vars in ipairs(values.vars) do
    if not scripts[n] and values.tables[vars.table].keys[1] ~= nil then return n end
  end
end

---@param checkpoints neap.Checkpoints
---@param record table
---@param path string
return function(checkpoints, record, path)
  local run, model, nodes, own = checkpoints.run, checkpoints.model, checkpoints.reach.nodes, {}
  if model.state.grid.map and model.state.grid.map.is_converted then
    errors.refuse "the version that wrote it took this terrain's numbers as metres of height and length; start again"
  end
  for name, field in pairs(model.state._scope.fields) do
    own[field] = name
  end
  local function is_wanted(object) return run.by_script[object] or nodes[object] and nodes[object].is_users end
  local survey, stored = Survey.new(run, model), by_name(record.parameters)
  local held = renumber(run, survey, record.values)

  for name, group in pairs(by_name(run.made.parameter)) do
    for n, parameter in ipairs(group) do
      -- A flow's own parameters have no names, but come before its method's.
      local saved = stored[name] and stored[name][old_place(group, n, #stored[name], is_wanted)]
      if saved and is_wanted(parameter) then run.runtime:set(parameter.handle, saved.value) end
    end
  end
  for number, parameter in pairs(held.parameter) do
    run.runtime:set(parameter.handle, record.parameters[number].value)
  end

  local variables = check.merge({}, own)
  for name, group in pairs(by_name(run.made.field, own)) do
    local count = 0
    while record.fields[name .. "." .. count + 1] do
      count = count + 1
    end
    for n, field in ipairs(count > 0 and group or {}) do
      local place, is_sure = old_place(group, n, count, is_wanted)
      if is_wanted(field) and not is_sure then
        errors.refuse("it has several fields called '%s', which this version cannot tell apart", name)
      end
      variables[field] = is_wanted(field) and name .. "." .. place or nil
    end
  end
  for _, field in ipairs(run.made.field) do
    local saved = record.fields[variables[field]]
    -- One more edit than the new model has seen tells a method to load it.
    if saved then
      fields_file.restore(field, math.max(saved.edits, field.edits + 1), path, saved.is_held and variables[field])
    end
  end
  local number = not survey.held[model.state] and old_number(record.values, held.state)
  if number then held.state[number] = model.state end
  survey:restore(record.values, held.state)
end
