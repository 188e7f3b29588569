-- Start values from NetCDF: cell for cell, or interpolated from another grid.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local native = require "neap.native"
local placement = require "neap.language.placement"

local start_file = {}

---@class neap.File
---@field path string
---@field variable? string
---@field plus? string
---@field where? string
---@field extrapolate? boolean
---@field quiet? boolean The user need not be told, or told again, that it is interpolated.
local File = { __name = "file", __neap = true }

---@param path string A NetCDF file.
---@param variable? string The field's own name, by default.
---@param options? { plus?: string, where?: string, extrapolate?: boolean, quiet?: boolean }
---@return neap.File
function start_file.new(path, variable, options)
  options = options or {}
  check.that(type(path) == "string", "a file's path", "a string", path)
  check.keys(options, { "plus", "where", "extrapolate", "quiet" }, "neap.file")
  for key, name in pairs { variable = variable, plus = options.plus, where = options.where } do
    check.that(type(name) == "string", key, "the name of a variable", name)
  end
  context.note_input(path)
  local self = { path = path, variable = variable, plus = options.plus, where = options.where }
  self.extrapolate, self.quiet = options.extrapolate, options.quiet
  for _, key in ipairs { "extrapolate", "quiet" } do
    check.that(options[key] == nil or type(options[key]) == "boolean", key, "true or false", options[key])
  end
  return setmetatable(self, File)
end

---@param value any
---@return boolean
function start_file.is(value) return getmetatable(value) == File end

---@param field neap.Field
---@return boolean
function start_file.is_mask(field) return field.precision == "u8" or field.scope.mask == field end

---@param field neap.Field
---@param component integer
---@param file neap.File
---@param variable string The component's.
---@param placed neap.FilePlacement
function start_file.read(field, component, file, variable, placed)
  local runtime, handle, path, mask = field.grid.run.runtime, field.handles[component], file.path, field.scope.mask
  if placed.matches and not (file.plus or file.where) then
    return native.read_netcdf(runtime, handle, path, variable)
  end
  if start_file.is_mask(field) then
    errors.refuse("%s: '%s' is on another grid, and a mask is never interpolated", path, variable)
  end
  if mask then mask:before_read() end
  local mask_name = mask and mask:name_in_scope()
  local unreached = native.interpolate_netcdf(runtime, handle, {
    path = path,
    variable = variable,
    plus = file.plus,
    where = file.where,
    extrapolate = file.extrapolate,
    mask = native.netcdf_variables(path)[mask_name] and mask_name,
    solid = mask and mask.handles[1],
    face_axis = field:face_axis(component) or 0,
    file_face_axis = placed.face_axis,
    table.unpack(placed),
  })
  if unreached > 0 and not file.where then
    errors.note("%s: solids hide %d cells from '%s', so they keep their start values", path, unreached, variable)
  end
end

---@param field neap.Field
---@param file neap.File
function start_file.apply(field, file)
  local run, scope = field.grid.run, field.scope
  if not run.runtime:holds(field.handles[1]) then field:set(0) end -- Interpolation may leave cells as they are.
  for component in ipairs(field.handles) do
    local variable = field:component_name(component, file.variable)
    local placed = placement.find(field, component, file.path, variable)
    start_file.read(field, component, file, variable, placed)
    if not (placed.matches or file.quiet or run.only_options) then
      local name = file.variable or field.name
      errors.note("%s is on another grid, of %s: interpolating %s", file.path, placed.shape, name)
      file.quiet = true
    end
    if not (placed.matches or scope.mask or run.is_built) then
      scope.unmasked = scope.unmasked or {}
      scope.unmasked[field.id] = { file = file, edits = field.edits }
    end
  end
end

---The file that a field still holds, if it was interpolated before the model had named its mask.
---@param field neap.Field
---@return neap.File?
function start_file.unmasked(field)
  local earlier = field.scope.unmasked and field.scope.unmasked[field.id]
  return earlier and earlier.edits == field.edits and earlier.file or nil
end

return start_file
