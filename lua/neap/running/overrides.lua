-- Replaces a model's start values with those of --init, or of neap.run's `start`.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"

local overrides = {}

---@param fields table<string, neap.Field>
---@param path string
---@param quiet boolean
---@return table<string, function> loaders By field.
local function from_file(fields, path, quiet)
  local unused, loaders, wanted = native.netcdf_variables(path), {}, {}
  for name, field in pairs(fields) do
    local found = {}
    for component, handle in ipairs(field.handles) do
      local variable = field:component_name(component, name)
      wanted[#wanted + 1] = variable
      found[variable], unused[variable] = unused[variable] and handle, nil
    end
    loaders[name] = next(found)
      and function()
        field:before_write()
        for variable, handle in pairs(found) do
          native.read_netcdf(field.grid.run.runtime, handle, path, variable)
        end
      end
  end
  if not next(loaders) then
    errors.refuse(
      "%s has none of the model's fields (%s); it holds %s",
      path,
      table.concat(wanted, ", "),
      next(unused) and table.concat(check.names(unused), ", ") or "no variables"
    )
  end
  for variable, rank in pairs(unused) do
    if rank >= 2 and not quiet then errors.note("%s: ignoring %s", path, check.unknown("field", variable, wanted)) end
  end
  return loaders
end

---Sets each replacement to happen just before its field is first read. So the model's own set-up, such as a
---measure of the starting mass, sees the new values.
---@param state neap.State
---@param settings neap.Settings
---@param quiet boolean
---@return boolean late Some field has been read already.
function overrides.prepare(state, settings, quiet)
  local fields = state._scope.fields
  local loaders = settings.init and from_file(fields, settings.init, quiet) or {}
  for name, value in pairs(settings.start or {}) do
    local field = fields[check.choice(name, check.names(fields), "field")]
    loaders[name] = function() field:set(value) end
  end
  local late = false
  for name, loader in pairs(loaders) do
    fields[name].pending, late = loader, late or fields[name].was_read
  end
  return late
end

---Makes the replacements that are still waiting.
---@param state neap.State
function overrides.finish(state)
  for _, field in pairs(state._scope.fields) do
    field:before_read()
  end
end

return overrides
