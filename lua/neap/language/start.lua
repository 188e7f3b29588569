-- Gives a field its values: from a number, a function of position, a list, a file or another field.
local Binding = require "neap.language.binding"
local Trace = require "neap.language.trace"
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local recall = require "neap.language.recall"
local start_file = require "neap.language.start_file"
local symbol = require "neap.language.symbol"

local start = {}

---@param name string
---@param field neap.Field
---@param place neap.Place?
---@param body fun(trace: neap.Trace)
---@return neap.Recipe
local function recipe_for(name, field, place, body)
  local label = ("the start value of '%s' (%s)"):format(field.name, errors.place_text(place))
  return { name = name, label = label, vocabulary = field.vocabulary, body = body, form = {} }
end

---@param range neap.Range
---@return string
local function range_text(range) return table.concat(range.from, " ") .. " to " .. table.concat(range.to, " ") end

---Constants go in as a parameter, so that one compiled kernel serves them all.
---@param field neap.Field
---@param component integer
---@param range neap.Range
---@return { binding: neap.Binding, value: lightuserdata }
local function new_filler(field, component, range)
  local value = field.grid.run.runtime:parameter(0)
  local scope = { grid = field.grid, fields = { field = field }, params = { value = { handle = value } } }
  local recipe = recipe_for("fill", field, errors.caller(), function(trace)
    trace:touch(field)
    trace:output({ name = "field", field = "field", component = component }, field.precision, trace:param "value")
  end)
  return { binding = Binding.new(Trace.record(recipe, scope), scope, range), value = value }
end

---@param field neap.Field
---@param values number[]
---@param range neap.Range
local function fill(field, values, range)
  for component, value in ipairs(values) do
    check.that(type(value) == "number", "a start value", "a number", value)
    local key = component .. " in " .. range_text(range)
    field.setters[key] = field.setters[key] or new_filler(field, component, range)
    field.grid.run.runtime:set(field.setters[key].value, value)
    field.setters[key].binding:enqueue()
  end
end

---@param field neap.Field
---@param source neap.Field
---@param range neap.Range
---@return neap.Binding
local function new_copier(field, source, range)
  if source.grid ~= field.grid or #source.handles ~= #field.handles or source.on_faces ~= field.on_faces then
    errors.refuse(
      "'%s' can be a copy only of a field on its own grid with the same components and faces, and not of '%s'",
      field.name,
      source.name
    )
  end
  local scope = { grid = field.grid, fields = { to = field, from = source }, params = {} }
  local recipe = recipe_for("copy", field, errors.caller(), function(trace)
    local function load(component) return trace:load("from", component, { 0, 0, 0 }) end
    trace:store_all(function() return { to = symbol.vector(#field.handles, load) } end)
  end)
  return Binding.new(Trace.record(recipe, scope), scope, range)
end

---@param field neap.Field
---@param source neap.Field
---@param range neap.Range
local function copy(field, source, range)
  local key = ("copy of %p in %s"):format(source, range_text(range))
  field.setters[key] = field.setters[key] or new_copier(field, source, range)
  field.setters[key]:enqueue()
end

---@param field neap.Field
---@param fn fun(c: neap.Cell): neap.Value
---@param range neap.Range
---@return neap.Trace
---@return function
local function prepare(field, fn, range)
  local name, place = field:name_in_scope(), errors.definition(fn)
  local recipe = recipe_for("start_" .. name, field, place, function(trace)
    trace:store_all(function(c) return { [name] = field:spread_returned(place, fn(c)) } end)
  end)
  recipe.source = fn
  function recipe.check_read()
    errors.refuse "a start value depends on position and parameters alone; to use other fields, run a kernel"
  end
  local trace = Trace.record(recipe, field.scope)
  local text = trace:text() .. range_text(range)
  local binding = field.setters[text] or Binding.new(trace, field.scope, range)
  field.setters[text], binding.watched = binding, {} -- A function that has changed is traced again.
  return trace, function() binding:enqueue() end
end

---@param field neap.Field
---@param lists number[][]
---@param range neap.Range
local function copy_lists(field, lists, range)
  for component, handle in ipairs(field.handles) do
    local to, count = field:range_end(component, range), 1
    for axis, first in ipairs(range.from) do
      count = count * (to[axis] - first)
    end
    local list, name = lists[component], field:component_name(component)
    if #lists ~= #field.handles or type(list) ~= "table" or #list ~= count then
      errors.refuse("'%s' needs a list of %d values, one for each %s", name, count, field.on_faces and "face" or "cell")
    end
    local bad = (field.grid.run.tape or native).write_values(field.grid.run.runtime, handle, list, range.from, to)
    if bad then
      errors.refuse(
        "value %d of '%s' must be a finite number that %s can hold, not %s",
        bad,
        name,
        field.precision,
        check.show(list[bad])
      )
    end
  end
end

---@param field neap.Field
---@param value any
---@param region table?
---@param is_field boolean Whether the value is.
function start.apply(field, value, region, is_field)
  if field.grid.run.tracing then errors.refuse "a kernel cannot set a field; return its new values" end
  local range = field.grid:range(region)
  field:before_write()
  if is_field then
    copy(field, value, range)
  elseif start_file.is(value) and region then
    local whole = field.setters.whole or field:like { name = field.name, boundaries = false }
    field.setters.whole, whole.scope.mask = whole, field.scope.mask
    start_file.apply(whole, value)
    copy(field, whole, range)
    whole:discard()
  elseif start_file.is(value) then
    start_file.apply(field, value)
  elseif type(value) == "function" then
    recall(field.prepared, value, range_text(range), function() return prepare(field, value, range) end)()
  elseif symbol.is_list(value) and (field.shape == "scalar" or type(value[1]) == "table") then
    check.list(value, ("the values of '%s'"):format(field.name))
    copy_lists(field, field.shape == "scalar" and { value } or value, range)
  else
    fill(field, field:spread(value), range)
  end
end

return start
