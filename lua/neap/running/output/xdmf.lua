-- The text of an XDMF 2 index, which shows ParaView the fields in NetCDF files as cells, vectors and a time series.
local native = require "neap.native"

local xdmf = {}

xdmf.opening = [[
<?xml version="1.0"?>
<Xdmf Version="2.0"><Domain><Grid Name="fields" GridType="Collection" CollectionType="Temporal">
]]
xdmf.ending = "</Grid></Domain></Xdmf>\n"

local MESH = [[
<Grid Name="fields"><Time Value="%s"/>
 <Topology TopologyType="3DCoRectMesh" Dimensions="%s"/>
 <Geometry GeometryType="ORIGIN_DXDYDZ">
  <DataItem Format="XML" Precision="8" Dimensions="3">%s</DataItem>
  <DataItem Format="XML" Precision="8" Dimensions="3">%s</DataItem>
 </Geometry>
]]
local VALUES = '  <DataItem Format="HDF" %s Dimensions="%s">%s:/%s</DataItem>\n'
local SCALAR = ' <Attribute Name="%s" Center="Cell">\n%s </Attribute>\n'
local VECTOR = [[
 <Attribute Name="%s" Center="Cell" AttributeType="Vector">
  <DataItem ItemType="Function" Function="JOIN($0, %s, %s)" %s Dimensions="%s 3">
%s  </DataItem>
 </Attribute>
]]
local TYPES = { f64 = 'Precision="8"', u8 = 'NumberType="Int"' }

---Slowest axis first.
---@param along number[]
---@param flat number Along the axes that the grid lacks.
---@return string
local function triple(along, flat)
  local text = native.number_text
  return ("%s %s %s"):format(text(along[3] or flat), text(along[2] or flat), text(along[1]))
end

---@param name string
---@param field neap.Field
---@param file string
---@return string
local function attributes(name, field, file)
  local cells, number_type, parts = triple(field.grid.cells, 1), TYPES[field.precision] or 'Precision="4"', {}
  for component in ipairs(field.handles) do
    local variable = field:component_name(component, name)
    local values = VALUES:format(number_type, cells, file, (field.on_faces and "centred/" or "") .. variable)
    parts[component] = field.shape == "vector" and values or SCALAR:format(variable, values)
  end
  if field.shape ~= "vector" then return table.concat(parts) end
  local y, z = parts[2] and "$1" or "0 * $0", parts[3] and "$2" or "0 * $0"
  return VECTOR:format(name, y, z, number_type, cells, table.concat(parts))
end

---What goes between the opening and the ending, for one file.
---@param state neap.State
---@param file string Its path from the index.
---@param time number
---@param variables? table<string, any> What the file holds, if it is not of the present state.
---@return string
function xdmf.entry(state, file, time, variables)
  local grid, corners = state.grid, {}
  for axis, cells in ipairs(grid.cells) do
    corners[axis] = cells + 1
  end
  -- ParaView would stand a 2-D mesh in the y-z plane, so it gets one layer of cells about z = 0.
  local depth = math.min(grid.spacing[1], grid.spacing[2] or math.huge)
  local origin, spacing = triple(grid.origin, -depth / 2), triple(grid.spacing, depth)
  local parts = { MESH:format(native.number_text(time), triple(corners, 2), origin, spacing) }
  for name, field in pairs(state._scope.fields) do
    local is_held = variables and variables[field:component_name(1, name)] or not variables and field:has_values()
    if is_held then table.insert(parts, attributes(name, field, file)) end
  end
  return table.concat(parts) .. "</Grid>\n"
end

return xdmf
