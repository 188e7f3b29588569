-- Writes fields as NetCDF.
local grids = require "neap.language.grid"
local native = require "neap.native"

local fields_file = {}

---@param name string
---@param field neap.Field
---@param component integer
---@param suffix string Of its grid's axes.
---@param is_centred? boolean Whether to write, of a face field, the means at the cells' centres.
---@return table
local function describe(name, field, component, suffix, is_centred)
  local grid = field.grid
  local variable = {
    name = field:component_name(component, name),
    component = field.handles[component],
    mean_along = is_centred and field:face_axis(component) or 0,
  }
  for axis, spacing in ipairs(grid.spacing) do
    local on_faces = not is_centred and field:face_axis(component) == axis
    variable[axis] = {
      name = grids.axis_names[axis] .. (on_faces and "_face" or "") .. suffix,
      first = grid.origin[axis] + (on_faces and 0 or spacing / 2),
      spacing = spacing,
      length = grid.cells[axis] + (on_faces and field:has_last_face(component, axis) and 1 or 0),
    }
  end
  return variable
end

---@param main neap.Grid Its axes are x, y and z. Those of other grids are numbered.
---@param fields table<string, neap.Field>
---@param path string
---@param record? { format: integer, bytes: string } Makes it a checkpoint.
---@param is_frame? boolean
function fields_file.write(main, fields, path, record, is_frame)
  local run, suffixes, others = main.run, { [main] = "" }, 0
  local contents = {
    source = "Neap " .. native.version,
    model = native.to_utf8(run.name),
    time = run.t,
    step = run.step,
    record = record,
    is_frame = is_frame,
  }
  for name, field in pairs(fields) do
    local grid = field.grid
    if not suffixes[grid] then
      others, suffixes[grid] = others + 1, "." .. others + 1
    end
    field:before_read()
    for component in ipairs(field.handles) do
      table.insert(contents, describe(name, field, component, suffixes[grid]))
      if field.on_faces and not record then table.insert(contents, describe(name, field, component, "", true)) end
    end
  end
  native.write_netcdf(run.runtime, path, contents)
end

---@param state neap.State
---@param path string
---@param is_frame? boolean
function fields_file.write_state(state, path, is_frame)
  local held = {}
  for name, field in pairs(state._scope.fields) do
    held[name] = field:has_values() and field or nil
  end
  fields_file.write(state.grid, held, path, nil, is_frame)
end

---Reads a field back, cell for cell.
---@param field neap.Field
---@param path string
---@param name string
function fields_file.read(field, path, name)
  for component, handle in ipairs(field.handles) do
    native.read_netcdf(field.grid.run.runtime, handle, path, field:component_name(component, name))
  end
end

return fields_file
