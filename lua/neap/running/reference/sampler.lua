-- A quantity's values at the points of a table. Away from solids they are of high order, so as not to cap a scheme's.
local boundary = require "neap.language.boundary"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"
local polynomial = require "neap.language.polynomial"
local quantities = require "neap.running.output.quantities"
local states = require "neap.language.state"

local POINTS = 8 -- Along each axis.

local Probed = kind.new { fields = { value = fields.scalar }, params = { "at_x", "at_y", "at_z" } }
local probe = Probed:sum("probe", function(c)
  return lookup.sample(c, "value", functions.vec(c.dim, function(axis) return c["at_" .. grids.axis_names[axis]] end))
end)

---@param field neap.Field
---@return boolean
local function has_boundaries(field)
  for axis = 1, field.grid.dim do
    if not (field:boundary(axis, -1) and field:boundary(axis, 1)) then return false end
  end
  return true
end

---Nil beside a solid, and between a wall that has a value and the first cell.
---@param field neap.Field
---@param component integer
---@param point number[]
---@param mask? neap.Field
---@return number?
local function by_polynomials(field, component, point, mask)
  local grid, range, places = field.grid, { from = {}, to = {} }, {}
  for axis, cells in ipairs(grid.cells) do
    local inset = field:face_axis(component) == axis and 0 or 0.5
    local place = (point[axis] - grid.origin[axis]) / grid.spacing[axis] - inset
    local outward = inset > 0 and (place < 0 and -1 or place > cells - 1 and 1)
    if outward and field:boundary(axis, outward, component) == "dirichlet" then return nil end
    range.from[axis] = math.max(0, math.min(math.floor(place) - POINTS // 2 + 1, cells - POINTS))
    range.to[axis], places[axis] = math.min(range.from[axis] + POINTS, cells), place - range.from[axis]
  end
  if mask and math.max(table.unpack(mask:read(range)[1])) > 0 then return nil end
  local values, to = field:read(range, true)[component], field:range_end(component, range)
  for axis = grid.dim, 1, -1 do
    local count, nodes, slices = to[axis] - range.from[axis], {}, {}
    local size = #values // count
    for n = 1, count do
      nodes[n], slices[n] = n - 1, table.move(values, (n - 1) * size + 1, n * size, 1, {})
    end
    values = polynomial.adaptive(nodes, slices, places[axis])
  end
  return values[1]
end

---@param model neap.Model
---@param name string A component, or a vector, which stands for its length.
---@return fun(points: number[][]): number[]
return function(model, name)
  local state, mask = model.state, model.mask and model.state[model.mask]
  local whole, part = states.find_field(state._scope, name)
  local own, component = (part or state[whole].shape == "scalar") and state[whole], part or 1
  local bounded, bounded_component, compute = own, component, nil
  if not (own and has_boundaries(own)) then
    local drawn = quantities.new(state, name)
    bounded_component, bounded, compute = 1, drawn.scratch, drawn.write
    boundary.attach(bounded, { rest = boundary.neumann(0) })
  end
  ---@cast bounded neap.Field
  local region = { x = 0, y = state.grid.dim > 1 and 0 or nil, z = state.grid.dim > 2 and 0 or nil }
  local function linearly(x, y, z)
    local value = probe { value = bounded, region = region, at_x = x, at_y = y or 0, at_z = z or 0 }
    return functions.vec(value)[bounded_component]
  end
  return function(points)
    if compute then compute() end
    local values = {}
    for n, point in ipairs(points) do
      values[n] = by_polynomials(own or bounded, component, point, mask) or linearly(table.unpack(point))
    end
    return values
  end
end
