-- What can be asked of a flow, whatever its method: probes, profiles, vorticity and forces.
local neap = require "neap"

local check, vec = neap.check, neap.vec
local measures = {}

local AXES = neap.axis_names
local Probed = neap.kind { fields = { value = neap.scalar }, params = { "share_x", "share_y", "share_z" } }

---Linear interpolation at up to a cell from c along each of the first axes.
---@param c neap.Cell
---@param axes integer
---@param read fun(c: neap.Cell): neap.Value
---@return neap.Value
local function interpolate(c, axes, read)
  if axes == 0 then return read(c) end
  local share, here = c["share_" .. AXES[axes]], interpolate(c, axes - 1, read)
  local below, above = interpolate(c:along(axes, -1), axes - 1, read), interpolate(c:along(axes, 1), axes - 1, read)
  return here + neap.max(share, 0) * (above - here) + neap.max(-share, 0) * (below - here)
end

local function interpolated(c)
  return interpolate(c, c.dim, function(at) return at.value end)
end

-- How much of an interpolation comes from cells where a distance is negative.
local solid_share = Probed:sum("solid_share", function(c)
  return interpolate(c, c.dim, function(at) return neap.where(neap.lt(at.value, 0), 1, 0) end)
end)

local at_point, on_line = Probed:sum("probe", interpolated), { {}, {}, {} }
for dim = 2, 3 do
  for free = 1, dim do
    local others = { table.unpack(AXES, 1, dim) }
    table.remove(others, free)
    on_line[dim][free] = Probed:sum("profile", interpolated, { along = others })
  end
end

---The arguments that put a reduction at some coordinates.
---@param field neap.Field
---@param coordinates table<integer, number>
---@return table
local function located(field, coordinates)
  local grid, call = field.grid, { value = field, region = {}, share_x = 0, share_y = 0, share_z = 0 }
  for axis, coordinate in pairs(coordinates) do
    local count, low = grid.cells[axis], grid.origin[axis]
    local index = check.is_finite(coordinate) and (coordinate - low) / grid.spacing[axis] or -1
    if grid.periodic[axis] and check.is_finite(coordinate) then index = index % count end
    check.that(
      index > -1e-9 and index < count + 1e-9,
      AXES[axis],
      ("from %g to %g"):format(low, low + grid.size[axis]),
      coordinate
    )
    local cell = neap.clamp(math.floor(index), 0, count - 1)
    call.region[AXES[axis]], call["share_" .. AXES[axis]] = cell, index - cell - 0.5
  end
  return call
end

---@param field neap.Field
---@param point number[]
---@return neap.Value
local function value_at(field, point)
  check.that(
    neap.is_vector(point) and #point == field.grid.dim,
    "a point",
    ("%d numbers"):format(field.grid.dim),
    point
  )
  check.list(point, "a point")
  return at_point(located(field, point))
end

---@param c neap.Cell
---@param about? "x"|"y"|"z" One component.
---@return neap.Value A scalar in 2-D, and a vector in 3-D.
function measures.vorticity(c, about)
  if about ~= nil then check.choice(about, { "x", "y", "z", 1, 2, 3 }, "axis") end
  local function slope(component, axis)
    return (c:along(axis, 1).u[component] - c:along(axis, -1).u[component]) / (2 * c.spacing[axis])
  end
  local about_z = slope(2, 1) - slope(1, 2)
  if about == "z" or c.dim == 2 and about == nil then return about_z end
  local whole = vec(slope(3, 2) - slope(2, 3), slope(1, 3) - slope(3, 1), about_z)
  if about == nil then return whole end
  return whole[about]
end

---The methods of a flow.
measures.methods = {}

---@param flow neap.Flow
---@param point number[]
---@return { u: neap.Value, p: number }
function measures.methods.probe(flow, point) return { u = value_at(flow.u, point), p = value_at(flow.p, point) } end

---Columns of u and p along the one axis that `line` does not fix, as in { x = 0.5 }.
---@param flow neap.Flow
---@param line table<string, number>
---@return table<string, number[]>
function measures.methods.profile(flow, line)
  local dim, fixed, free = flow.grid.dim, {}, {}
  check.keys(line, { table.unpack(AXES, 1, dim) }, "a profile")
  for axis = 1, dim do
    fixed[axis], free[#free + 1] = line[AXES[axis]], not line[AXES[axis]] and axis or nil
  end
  if #free ~= 1 then neap.refuse "a profile fixes every coordinate but one" end
  local reduce = on_line[dim][free[1]]
  local columns = { [AXES[free[1]]] = flow.grid:centres(free[1]), p = reduce(located(flow.p, fixed)) }
  for axis, column in ipairs(reduce(located(flow.u, fixed))) do
    columns["u_" .. AXES[axis]] = column
  end
  return columns
end

---The pressure on an obstacle's surface, from a parabola through three points in the fluid along its normal.
---@param flow neap.Flow
---@param point number[]
---@return number
function measures.methods.surface_pressure(flow, point)
  local grid, width = flow.grid, math.max(table.unpack(flow.grid.spacing))
  if not flow.distance or math.abs(value_at(flow.distance, point)) > width then
    neap.refuse("(%s) is not on the surface of an obstacle", table.concat(point, ", "))
  end
  local normal = vec(grid.dim, function(axis)
    local step = vec(grid.dim, function(d) return d == axis and width / 2 or 0 end)
    return value_at(flow.distance, point + step) - value_at(flow.distance, point - step)
  end)
  local step, first = normal * (width / neap.norm(normal)), 0.5
  while first < 2 and solid_share(located(flow.distance, point + first * step)) > 1e-3 do
    first = first + 0.25
  end
  local weights = { (first + 1) * (first + 2) / 2, -first * (first + 2), first * (first + 1) / 2 }
  return neap.dot(weights, vec(3, function(n) return value_at(flow.p, point + (first + n - 1) * step) end))
end

---The fluid's force on an obstacle, or on all of them. In 2-D it is for each unit of depth.
---@param flow neap.Flow
---@param name? string|integer
---@return neap.Value
function measures.methods.force(flow, name)
  local names, total = {}, nil
  for n, body in ipairs(flow.bodies) do
    names[n] = body.name
    if name == nil or name == body.name then total = (total or 0) + flow.solver.force(body) end
  end
  if not total then
    neap.refuse("%s", name == nil and "the flow has no obstacles" or check.unknown("obstacle", name, names))
  end
  return total
end

return measures
