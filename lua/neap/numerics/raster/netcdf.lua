-- Where a NetCDF variable lies and what it holds, from its coordinates and its CF attributes.
local errors = require "neap.errors"
local native = require "neap.native"

local USUAL_NAMES = { "bed", "elevation", "z", "band1", "dem", "height", "topo", "terrain" }

---@param path string
---@return string
local function main_variable(path)
  local planes = {}
  for name, rank in pairs(native.netcdf_variables(path)) do
    if rank >= 2 and not name:find "_bo?u?nds$" then table.insert(planes, name) end
  end
  for _, wanted in ipairs(#planes > 1 and USUAL_NAMES or {}) do
    for _, name in ipairs(planes) do
      if name:lower() == wanted then return name end
    end
  end
  if #planes == 1 then return planes[1] end
  return errors.refuse("%s: name the `variable` to read; its 2-D ones are: %s", path, table.concat(planes, ", "))
end

---@param path string
---@param axis neap.FileAxis
---@return number first The low edge.
---@return number spacing
local function even_coordinates(path, axis)
  if #axis < 2 then
    errors.refuse("%s: the dimension '%s' needs a coordinate variable with two values or more", path, axis.name)
  end
  local step = (axis[#axis] - axis[1]) / (#axis - 1)
  for n, value in ipairs(axis) do
    local slack = 0.01 * step + (axis.is_f32 and 2 ^ -23 * math.abs(value) or 0)
    local is_even = step > 0 and math.abs(value - axis[1] - (n - 1) * step) <= slack
    if not is_even then
      errors.refuse("%s: the coordinate '%s' is not evenly spaced, at its value %d", path, axis.name, n)
    end
  end
  return axis[1] - step / 2, step
end

---@param source neap.RasterSource
---@param attributes table<string, string>
---@return string?
local function coordinate_system(source, attributes)
  local name = attributes.grid_mapping and attributes.grid_mapping:match "[^%s:]+"
  local mapping = native.netcdf_attributes(source.path, name or "spatial_ref")
  local text = mapping.crs_wkt or mapping.spatial_ref or attributes.esri_pe_string
  if text and text ~= "" then return text end
  return name and mapping.grid_mapping_name and native.describe_raster(source).crs or nil
end

---Adds to a source what its file says.
---@param source neap.RasterSource
---@param variable? string
return function(source, variable)
  local path = source.path
  source.variable = variable or main_variable(path)
  local axes = native.netcdf_axes(path, source.variable, { 1, 1 })
  local attributes = native.netcdf_attributes(path, source.variable)
  local west, width = even_coordinates(path, axes[1])
  local south, height = even_coordinates(path, axes[2])
  source.cells, source.transform = { #axes[1], #axes[2] }, { west, width, 0, south, 0, height }
  source.corner = { west, south }
  for _, axis in ipairs(axes) do
    local unit = native.netcdf_attributes(path, axis.name).units
    local is_angle = axis.name:lower():find "^l[oa][nt]" or unit and unit:lower():find "^degree"
    source.cell_unit = is_angle and "degrees" or unit ~= "" and unit or source.cell_unit
  end
  source.crs = coordinate_system(source, attributes)
  source.unit, source.positive = attributes.units, attributes.positive
  if not source.positive and (attributes.standard_name or ""):find "^sea_floor_depth" then source.positive = "down" end
end
