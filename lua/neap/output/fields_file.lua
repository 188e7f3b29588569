-- Writes a state's fields as NetCDF.
local grids = require "neap.language.grid"
local native = require "neap.native"

---@param state neap.State
---@param path string
return function(state, path)
  local grid = state.grid
  local contents =
    { source = "Neap " .. native.version, model = grid.run.name, time = grid.run.t, step = grid.run.step }
  for name, field in pairs(state._scope.fields) do
    field:before_read()
    for component, handle in ipairs(field.handles) do
      local variable = { name = field:component_name(component, name), component = handle }
      for axis, spacing in ipairs(grid.spacing) do
        local on_faces = field:face_axis(component) == axis
        variable[axis] = {
          name = grids.axis_names[axis] .. (on_faces and "_face" or ""),
          first = grid.origin[axis] + (on_faces and 0 or spacing / 2),
          spacing = spacing,
        }
      end
      table.insert(contents, variable)
    end
  end
  native.write_netcdf(grid.run.runtime, path, contents)
end
