-- All that a run needs to go on with the same bits, in one NetCDF file. docs/formats.md describes it.
local check = require "neap.check"
local errors = require "neap.errors"
local fields_file = require "neap.running.output.fields_file"
local lasting = require "neap.running.lasting"
local native = require "neap.native"
local serial = require "neap.running.serial"

local checkpoint = {}

local FORMAT = 1

---The model's own fields keep their names. The rest, such as a method's, are numbered in the order of their making.
---@param run neap.Context
---@param model neap.Model
---@return table<string, neap.Field>
local function named_fields(run, model)
  local named, is_own, counts = {}, {}, {}
  for name, field in pairs(model.state._scope.fields) do
    named[name], is_own[field] = field, true
  end
  for _, field in ipairs(run.made.field) do
    if not is_own[field] then
      counts[field.name] = (counts[field.name] or 0) + 1
      named[field.name .. "." .. counts[field.name]] = field
    end
  end
  return named
end

---What must not change between the attempts of one run.
---@param run neap.Context
---@return table
function checkpoint.identity(run)
  local options = {}
  for name, option in pairs(run.options) do
    options[name] = option.value
  end
  return { model = run.name, options = options, precision = run.settings.precision, init = run.settings.init }
end

---@param run neap.Context
---@param earlier table An identity.
---@return string? difference
function checkpoint.difference(run, earlier)
  local now = checkpoint.identity(run)
  local function compare(name, before, present)
    local function show(value) return value == nil and "none" or check.show(value) end
    return before ~= present and ("%s was %s, and is now %s"):format(name, show(before), show(present)) or nil
  end
  local found = compare("the model", earlier.model, now.model)
    or compare("the precision", earlier.precision, now.precision)
    or compare("--init", earlier.init, now.init)
  for _, options in ipairs { now.options, earlier.options } do
    for name in pairs(options) do
      found = found or compare("the option " .. name, earlier.options[name], now.options[name])
    end
  end
  return found
end

---@param run neap.Context
---@param model neap.Model
---@param path string
---@param progress table Plain values of the loop's and the recorder's.
function checkpoint.write(run, model, path, progress)
  local record, held = checkpoint.identity(run), {}
  record.scripts, record.progress, record.fields, record.parameters = run.scripts, progress, {}, {}
  for name, field in pairs(named_fields(run, model)) do
    field:before_read()
    held[name] = run.runtime:holds(field.handles[1]) and field or nil
    record.fields[name] = { edits = field.edits, is_held = held[name] ~= nil }
  end
  for n, parameter in ipairs(run.made.parameter) do
    record.parameters[n] = { name = parameter.name, value = parameter:get() }
  end
  record.values, record.random = lasting.save(run, run.survey), native.random_state(math.randomseed)
  record.step, record.draws = run.step, run.runtime:describe().draws
  fields_file.write(model.state.grid, held, path, { format = FORMAT, bytes = serial.encode(record) })
end

---@param run neap.Context
---@param model neap.Model
---@param record table
---@return string? difference
local function changed_model(run, model, record)
  if serial.encode(record.scripts) ~= serial.encode(run.scripts) then return "the model's script has changed" end
  local found = checkpoint.difference(run, record)
  local is_alike = table.concat(check.names(record.fields), " ")
      == table.concat(check.names(named_fields(run, model)), " ")
    and #record.parameters == #run.made.parameter
    and #record.values.vars == #run.made.state
  return found or not is_alike and "the model has other fields or parameters now" or nil
end

---Reads the record, and refuses one that is not this run's.
---@param run neap.Context
---@param model neap.Model
---@param path string
---@return table
local function read_record(run, model, path)
  local format, bytes = native.netcdf_record(path)
  if not format then errors.refuse("%s is not a checkpoint of Neap's", path) end
  if format > FORMAT then
    errors.refuse(
      "%s has checkpoint format %d, newer than the %d that this version reads; use a newer Neap",
      path,
      format,
      FORMAT
    )
  end
  local record = serial.decode(bytes or "")
  if type(record) ~= "table" or not record.progress then errors.refuse("%s is damaged", path) end
  local difference = record.model ~= run.name and checkpoint.difference(run, record)
    or changed_model(run, model, record)
  if difference then
    errors.refuse("cannot resume from %s: %s. Undo that, or start a new run in another folder", path, difference)
  end
  return record
end

---Puts a newly built model where the checkpoint's was.
---@param run neap.Context
---@param model neap.Model
---@param path string
---@return table progress
function checkpoint.restore(run, model, path)
  local record = read_record(run, model, path)
  for n, parameter in ipairs(run.made.parameter) do
    run.runtime:set(parameter.handle, record.parameters[n].value)
  end
  for name, field in pairs(named_fields(run, model)) do
    field.edits, field.deferred = record.fields[name].edits, false
    field:discard()
    for component, handle in ipairs(record.fields[name].is_held and field.handles or {}) do
      native.read_netcdf(run.runtime, handle, path, field:component_name(component, name))
    end
  end
  lasting.restore(run, run.survey, record.values)
  native.random_state(math.randomseed, record.random)
  run.step = record.step
  run.runtime:begin_step(record.step, record.draws)
  return record.progress
end

return checkpoint
