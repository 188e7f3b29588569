-- Gives a field its values: from a number, a function of position, a list or a file.
local Binding = require "neap.language.binding"
local Trace = require "neap.language.trace"
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local recall = require "neap.language.recall"
local symbol = require "neap.language.symbol"

local start = {}

---@class neap.File
---@field path string
---@field variable? string
local File = { __name = "file", __neap = true }

---@param path string A NetCDF file.
---@param variable? string The field's own name, by default.
---@return neap.File
function start.file(path, variable)
  check.that(type(path) == "string", "a file's path", "a string", path)
  return setmetatable({ path = path, variable = variable }, File)
end

---@param field neap.Field
---@param place neap.Place?
---@return string
local function label(field, place)
  local where = errors.place_text(place)
  return ("the start value of '%s' (%s)"):format(field.name, where)
end

---Constants go in as a parameter, so that one compiled kernel serves them all.
---@param field neap.Field
---@param component integer
---@return { binding: neap.Binding, value: lightuserdata }
local function new_filler(field, component)
  local value = field.grid.run.runtime:parameter(0)
  local scope = { grid = field.grid, fields = { field = field }, params = { value = { handle = value } } }
  local function body(trace)
    trace:touch(field)
    trace:output({ name = "field", field = "field", component = component }, field.precision, trace:param "value")
  end
  local recipe =
    { name = "fill", label = label(field, errors.caller()), vocabulary = field.vocabulary, body = body, form = {} }
  return { binding = Binding.new(Trace.record(recipe, scope), scope), value = value }
end

---@param field neap.Field
---@param values number[]
local function fill(field, values)
  for component, value in ipairs(values) do
    check.that(type(value) == "number", "a start value", "a number", value)
    field.setters[component] = field.setters[component] or new_filler(field, component)
    field.grid.run.runtime:set(field.setters[component].value, value)
    field.setters[component].binding:enqueue()
  end
end

---@param field neap.Field
---@param fn fun(c: neap.Cell): neap.Value
---@return neap.Prepared
local function prepare(field, fn)
  local name, place = field:name_in_scope(), errors.definition(fn)
  local recipe =
    { name = "start_" .. name, label = label(field, place), vocabulary = field.vocabulary, source = fn, form = {} }
  function recipe.body(trace)
    trace:store_all(function(c) return { [name] = field:spread(fn(c), place) } end)
  end
  function recipe.check_read()
    errors.refuse "a start value depends on position and parameters alone; to use other fields, run a kernel"
  end
  local trace = Trace.record(recipe, field.scope)
  local text = trace:text()
  local binding = field.setters[text] or Binding.new(trace, field.scope)
  field.setters[text], binding.watched = binding, {} -- A function that has changed is traced again.
  local function apply() binding:enqueue() end
  return recall.keep(field.prepared, { fn = fn, purpose = "set", trace = trace, apply = apply })
end

---@param field neap.Field
---@param lists number[][]
local function copy_lists(field, lists)
  for component, handle in ipairs(field.handles) do
    local count = field.grid.cell_count
    if field:has_last_face(component, component) then count = count + count // field.grid.cells[component] end
    local list, name = lists[component], field:component_name(component)
    if #lists ~= #field.handles or type(list) ~= "table" or #list ~= count then
      errors.refuse("'%s' needs a list of %d values, one for each %s", name, count, field.on_faces and "face" or "cell")
    end
    local bad = native.write_values(field.grid.run.runtime, handle, list)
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
function start.apply(field, value)
  field:before_write()
  if getmetatable(value) == File then
    for component, handle in ipairs(field.handles) do
      native.read_netcdf(field.grid.run.runtime, handle, value.path, field:component_name(component, value.variable))
    end
  elseif type(value) == "function" then
    local prepared = recall.find(field.prepared, value, "set") or prepare(field, value)
    prepared.apply()
  elseif symbol.is_list(value) and (field.shape == "scalar" or type(value[1]) == "table") then
    copy_lists(field, field.shape == "scalar" and { value } or value)
  else
    fill(field, field:spread(value))
  end
end

return start
