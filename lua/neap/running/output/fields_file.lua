-- Writes fields as NetCDF.
local grids = require "neap.language.grid"
local native = require "neap.native"

local fields_file = {}

---@param main neap.Grid Its axes are x, y and z. Those of other grids are numbered.
---@param fields table<string, neap.Field>
---@param path string
---@param record? { format: integer, bytes: string } Makes it a checkpoint.
function fields_file.write(main, fields, path, record)
  local run, suffixes, others = main.run, { [main] = "" }, 0
  local contents =
    { source = "Neap " .. native.version, model = run.name, time = run.t, step = run.step, record = record }
  for name, field in pairs(fields) do
    local grid = field.grid
    if not suffixes[grid] then
      others, suffixes[grid] = others + 1, "." .. others + 1
    end
    field:before_read()
    for component, handle in ipairs(field.handles) do
      local variable = { name = field:component_name(component, name), component = handle }
      for axis, spacing in ipairs(grid.spacing) do
        local on_faces = field:face_axis(component) == axis
        variable[axis] = {
          name = grids.axis_names[axis] .. (on_faces and "_face" or "") .. suffixes[grid],
          first = grid.origin[axis] + (on_faces and 0 or spacing / 2),
          spacing = spacing,
        }
      end
      table.insert(contents, variable)
    end
  end
  native.write_netcdf(run.runtime, path, contents)
end

---@param state neap.State
---@param path string
function fields_file.write_state(state, path) fields_file.write(state.grid, state._scope.fields, path) end

return fields_file
