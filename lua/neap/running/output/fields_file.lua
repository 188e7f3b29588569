-- Writes fields as NetCDF.
local carried = require "neap.language.sets.carried"
local grids = require "neap.language.grid"
local native = require "neap.native"

local fields_file = {}

---As the CF conventions name them.
---@param map neap.MapPlace
---@param axis integer
---@return string
local function axis_units(map, axis)
  if map.is_geographic then return axis == 1 and "degrees_east" or "degrees_north" end
  if math.abs(map.unit - 1200 / 3937) < 1e-9 then return "US_survey_foot" end
  return ({ "m", [1000] = "km", [0.3048] = "ft" })[map.unit] or ("%.15g m"):format(map.unit)
end

---@param name string
---@param line neap.Grid
---@return table
local function members_axis(name, line)
  return { name = name, first = 0, spacing = 1, length = line.cell_count, counts_members = true }
end

---@param contents table
---@param name string
---@param set neap.State
local function add_particles(contents, name, set)
  local grid = set.grid
  for _, column in ipairs(carried.columns(name, set)) do
    local field, axis = column.field, column.field == set.position and grid.map and column.component
    field:before_read()
    local variable = { members_axis(name, field.grid), name = column.name, mean_along = 0 }
    variable.component, variable.precision = field.handles[column.component], field.precision
    variable.units, variable.unit = axis and axis_units(grid.map, axis) or nil, axis and grid.map.scale[axis] or nil
    if field:has_values() then table.insert(contents, variable) end
  end
end

---@param name string
---@param field neap.Field
---@param component integer
---@param suffix string Of its grid's axes.
---@param is_centred? boolean Whether to write, of a face field, the means at the cells' centres.
---@return table
function fields_file.describe(name, field, component, suffix, is_centred)
  local grid = field.grid
  local variable = {
    name = field:component_name(component, name),
    component = field.handles[component],
    precision = field.precision,
    mean_along = is_centred and field:face_axis(component) or 0,
  }
  if grid.host then variable[1] = members_axis("member" .. suffix, grid) end
  for axis = 1, grid.host and 0 or grid.dim do
    local origin, spacing = grid:on_map(axis)
    local on_faces = not is_centred and field:face_axis(component) == axis
    variable[axis] = {
      name = grids.axis_names[axis] .. (on_faces and "_face" or "") .. suffix,
      first = origin + (on_faces and 0 or spacing / 2),
      spacing = spacing,
      length = grid.cells[axis] + (on_faces and field:has_last_face(component, axis) and 1 or 0),
      units = grid.map and axis_units(grid.map, axis) or nil,
    }
  end
  return variable
end

---A described variable's length along x, y and z.
---@param variable table
---@return integer[]
function fields_file.counts(variable)
  local counts = {}
  for axis, about in ipairs(variable) do
    counts[axis] = about.length
  end
  return counts
end

---@param main neap.Grid Its axes are x, y and z. Those of other grids are numbered.
---@param fields table<string, neap.Field>
---@param how { has_means: boolean?, outputs: table<string, neap.Output>?, mask: neap.Field?, particles: table? }
---@return table
function fields_file.contents(main, fields, how)
  local run, suffixes, others = main.run, { [main] = "" }, 0
  local contents = {
    source = "Neap " .. native.version,
    model = native.to_utf8(run.name),
    time = run.t,
    step = run.step,
    crs = main.map and main.map.crs or nil,
  }
  for name, field in pairs(fields) do
    local grid = field.grid
    if not suffixes[grid] then
      others, suffixes[grid] = others + 1, "." .. others + 1
    end
    field:before_read()
    local output = how.outputs and how.outputs[name] or {}
    for component in ipairs(field.handles) do
      local variable = fields_file.describe(name, field, component, suffixes[grid])
      variable.units, variable.mask = output.units, output.masked and how.mask and how.mask.handles[1] or nil
      table.insert(contents, variable)
      if field.on_faces and how.has_means then
        table.insert(contents, fields_file.describe(name, field, component, "", true))
      end
    end
  end
  for name, set in pairs(how.particles or {}) do
    add_particles(contents, name, set)
  end
  return contents
end

---@param main neap.Grid
---@param fields table<string, neap.Field>
---@param path string
---@param record? { format: integer, bytes: string } Makes it a checkpoint.
function fields_file.write(main, fields, path, record)
  local contents = fields_file.contents(main, fields, { has_means = not record })
  contents.record = record
  native.write_netcdf(main.run.runtime, path, contents)
end

---What a file of the model's state holds.
---@param model neap.Model
---@param has_means? boolean Of face fields, at the cells' centres.
---@return table
function fields_file.contents_of(model, has_means)
  local state, held = model.state, {}
  for name, field in pairs(state._scope.fields) do
    held[name] = field:has_values() and field or nil
  end
  local how = { has_means = has_means, outputs = model.outputs, mask = held[model.mask], particles = model.particles }
  return fields_file.contents(state.grid, held, how)
end

---@param model neap.Model
---@param path string
---@param is_frame? boolean
function fields_file.write_state(model, path, is_frame)
  local contents = fields_file.contents_of(model, true)
  contents.is_frame = is_frame
  native.write_netcdf(model.state.grid.run.runtime, path, contents)
end

---Gives a field what a checkpoint holds of it, cell for cell.
---@param field neap.Field
---@param edits integer
---@param path string
---@param name? string|false Of its variable, if it had values.
function fields_file.restore(field, edits, path, name)
  field.edits, field.deferred = edits, false
  field:discard()
  for component, handle in ipairs(name and field.handles or {}) do
    native.read_netcdf(field.grid.run.runtime, handle, path, field:component_name(component, name --[[@as string]]))
  end
end

return fields_file
