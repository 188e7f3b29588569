-- Restores a checkpoint of format 1. It lists fields, parameters and states in the order of their making, the
-- library's among the script's. Where the library now makes others, only the script's come back.
local Survey = require "neap.running.checkpoint.format_1_values"
local check = require "neap.check"
local errors = require "neap.errors"
local fields_file = require "neap.running.output.fields_file"
local native = require "neap.native"

---Names a list's members NAME.1, NAME.2 and so on.
---@param list { name: string }[]
---@param own? table<any, string> These have a name already.
---@return table<string, any> members
---@return table<string, integer> counts
local function numbered(list, own)
  local members, counts = {}, {}
  for _, member in ipairs(list) do
    local name = own and own[member]
    counts[member.name] = (counts[member.name] or 0) + (name and 0 or 1)
    members[name or member.name .. "." .. counts[member.name]] = member
  end
  return members, counts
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

---@param fields table<string, neap.Field>
---@param record table
---@param path string
---@param nodes table What the steps reach.
---@return boolean
local function has_same_fields(fields, record, path, nodes)
  local variables = native.netcdf_variables(path)
  for name, saved in pairs(record.fields) do
    local field = fields[name]
    local count = field and field.shape == "components" and saved.is_held and #field.handles
    if not field or count and (not variables[name .. "_" .. count] or variables[name .. "_" .. count + 1]) then
      return false
    end
  end
  for name, field in pairs(fields) do
    if nodes[field] and not record.fields[name] then return false end
  end
  return true
end

---A terrain now makes other states before the water's, which was the only one of the library's to have `vars`.
---@param state neap.State
---@param values table
---@param scripts table<integer, neap.State> Those that the script holds.
---@return integer
local function old_number(state, values, scripts)
  for n, vars in ipairs(state.grid.map and values.vars or {}) do
    if not scripts[n] and values.tables[vars.table].keys[1] ~= nil then return n end
  end
  return check.find(state.grid.run.made.state, state) --[[@as integer]]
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
  local survey, fields, field_counts = Survey.new(run, model), numbered(run.made.field, own)
  local is_alike = has_same_fields(fields, record, path, nodes) and #record.values.vars == #run.made.state
  local function is_wanted(object) return is_alike or nodes[object] and nodes[object].is_users end

  local stored, stored_counts = numbered(record.parameters)
  local parameters, counts = numbered(run.made.parameter)
  for name, parameter in pairs(parameters) do
    -- A flow's own parameters have no names, but come before its method's.
    local is_sure = counts[parameter.name] == stored_counts[parameter.name] and is_wanted(parameter)
      or nodes[parameter] and nodes[parameter].is_users
    if is_sure and stored[name] then run.runtime:set(parameter.handle, stored[name].value) end
  end
  local held = renumber(run, survey, record.values)
  for number, parameter in pairs(held.parameter) do
    run.runtime:set(parameter.handle, record.parameters[number].value)
  end

  for name, field in pairs(fields) do
    local saved = is_wanted(field) and record.fields[name]
    if saved and not own[field] and record.fields[field.name .. "." .. field_counts[field.name] + 1] then
      errors.refuse("it has several fields called '%s', which this version cannot tell apart", field.name)
    end
    if saved then
      field.edits, field.deferred = is_alike and saved.edits or field.edits + 1, false
      field:discard()
      if saved.is_held then fields_file.read(field, path, name) end
    end
  end
  if not survey.held[model.state] then held.state[old_number(model.state, record.values, held.state)] = model.state end
  survey:restore(record.values, is_alike and run.made.state or held.state)
end
