-- A host program's array as the values of one component: checked against the grid, and then written.
local check = require "neap.check"
local errors = require "neap.errors"
local fields_file = require "neap.running.output.fields_file"
local native = require "neap.native"
local placement = require "neap.language.placement"
local states = require "neap.language.state"

local arrays = {}

---@class neap.Array
---@field address integer Of doubles, with the last index fastest. They last as long as the request.
---@field shape integer[]
---@field dims? string[]
---@field coordinates? table<integer, number[]> By the place of a dimension in `shape`.
---@field is_optional? boolean It comes from a set, as in a file, of which the model takes what it can.
local Array = { __name = "array", __neap = true }

---@param spec table
---@return neap.Array
function arrays.new(spec) return setmetatable(spec, Array) end

---@param value any
---@return boolean
function arrays.is(value) return getmetatable(value) == Array end

---@param values any[]
---@return string
local function tuple(values) return "(" .. table.concat(values, ", ") .. (#values == 1 and ",)" or ")") end

---@param array neap.Array
---@param variable table As a file would describe the component.
local function check_placement(array, variable)
  local name, dims, shape = variable.name, {}, {}
  for n = 1, #variable do
    dims[n], shape[n] = variable[#variable + 1 - n].name, variable[#variable + 1 - n].length
  end
  if tuple(shape) ~= tuple(array.shape) then
    local message = "'%s' needs an array of shape %s, indexed [%s], not one of shape %s"
    errors.refuse_at(nil, message, name, tuple(shape), table.concat(dims, ", "), tuple(array.shape))
  end
  for n, positions in pairs(array.coordinates or {}) do
    local axis = variable[#variable + 1 - n]
    if not placement.is_same(check.merge({ length = #positions, is_f32 = true }, positions), axis) then
      errors.refuse_at(
        nil,
        "'%s' has %s from %.9g to %.9g, but the grid's %s runs evenly from %.9g to %.9g; interpolate it first",
        name,
        array.dims[n],
        positions[1],
        positions[#positions],
        axis.name,
        axis.first,
        axis.first + (axis.length - 1) * axis.spacing
      )
    end
  end
end

---@param field neap.Field
---@param component integer
---@param counts integer[]
---@param value number
local function fill(field, component, counts, value)
  local values = {}
  for n = 1, counts[1] * (counts[2] or 1) * (counts[3] or 1) do
    values[n] = value
  end
  field:before_write()
  if native.write_values(field.grid.run.runtime, field.handles[component], values, {}, counts) then
    errors.refuse_at(nil, "%s cannot hold %s", field.precision, check.show(value))
  end
end

---A refusal leaves the field as it was. A NaN in a cell of the mask keeps the value that is there.
---@param field neap.Field
---@param component integer
---@param name string The field's.
---@param array neap.Array|number
---@param mask? neap.Field
function arrays.write(field, component, name, array, mask)
  local runtime, handle = field.grid.run.runtime, field.handles[component]
  local variable = fields_file.describe(name, field, component, "")
  local counts = fields_file.counts(variable)
  if not field:has_values() then field:set(0) end
  field:before_read()
  if type(array) == "number" then return fill(field, component, counts, array) end
  check_placement(array, variable)
  mask = mask and mask ~= field and mask.grid == field.grid and not field.on_faces and mask or nil
  if mask then mask:before_read() end
  local offset, value = native.check_array(runtime, handle, counts, array.address, mask and mask.handles[1])
  if offset then
    local index = {}
    for _, count in ipairs(counts) do
      table.insert(index, 1, offset % count)
      offset = offset // count
    end
    local wanted = field.precision == "u8" and "a whole number from 0 to 254"
      or ("a finite number that %s can hold"):format(field.precision)
    local place = ("%s[%s]"):format(variable.name, table.concat(index, ", "))
    errors.refuse_at(nil, "%s must be %s, not %s", place, wanted, check.show(value))
  end
  field:before_write()
  native.write_array(runtime, handle, counts, array.address)
end

---@param name string
---@param field neap.Field
function arrays.refuse_whole(name, field)
  local parts = check.names(states.components { [name] = field })
  errors.refuse_at(nil, "'%s' has components; give an array for each by its name: %s", name, table.concat(parts, ", "))
end

---@param name string
function arrays.refuse_kept(name)
  errors.refuse_at(nil, "'%s' follows from the model's geometry, and cannot be set", name)
end

---What gives a field its part of some start values.
---@param start table<string, any> Arrays go by the names of components, and numbers may.
---@param name string
---@param field neap.Field
---@param is_kept boolean
---@param otherwise? function Starts it, unless there is a value for the whole field.
---@return function? loader
function arrays.loader(start, name, field, is_kept, otherwise)
  if field.shape ~= "scalar" and arrays.is(start[name]) then arrays.refuse_whole(name, field) end
  local whole, given = not arrays.is(start[name]) and start[name], {}
  local earlier = whole and function() field:set(whole) end or otherwise
  for component in ipairs(field.handles) do
    local array = start[field:component_name(component, name)]
    if arrays.is(array) and is_kept and not array.is_optional then arrays.refuse_kept(name) end
    local is_part = arrays.is(array) or type(array) == "number" and field.shape ~= "scalar"
    given[component] = is_part and not is_kept and array or nil
  end
  if not next(given) then return earlier end
  return function()
    if earlier then earlier() end
    for component, array in pairs(given) do
      arrays.write(field, component, name, array, field.scope.mask)
    end
  end
end

---Refuses start values that no field takes.
---@param start table<string, any>
---@param fields table<string, neap.Field>
function arrays.check_names(start, fields)
  local components, unused, is_used = states.components(fields), nil, false
  for name, value in pairs(start) do
    if arrays.is(value) and value.is_optional and not components[name] then
      unused = name
    else
      local is_part = arrays.is(value) or type(value) == "number" and components[name]
      check.choice(name, check.names(is_part and components or fields), "field")
      is_used = true
    end
  end
  if unused and not is_used then check.choice(unused, check.names(components), "field") end
end

return arrays
