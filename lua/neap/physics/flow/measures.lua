-- What can be asked of a flow, whatever its method: probes, profiles, vorticity and forces.
local bodies = require "neap.physics.bodies.measures"
local fluids = require "neap.physics.flow.fluids.measures"
local neap = require "neap"
local probes = require "neap.physics.flow.probes"
local surfaces = require "neap.physics.surfaces.measures"

local check, vec, where = neap.check, neap.vec, neap.where
local measures = {}

local AXES = neap.axis_names
local TOO_NEAR = 0.2 -- Of a cell: the slope to a nearer wall is mostly the method's error.

measures.fastest = neap.kind({ fields = { u = neap.vector } }):max("fastest", function(c) return neap.norm(c.u) end)

---du/dx along an axis, from a parabola through the cell and its neighbours, or the walls that stand before them.
---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function velocity_slope(c, axis)
  local reach, below, above = neap.companion(c, "u"), c:along(axis, -1).u, c:along(axis, 1).u
  if reach == nil then return (above - below) / (2 * c.spacing[axis]) end
  local low, high = reach[2 * axis - 1], reach[2 * axis]
  local fall, rise = c.u - where(neap.le(low, 1), 0, below), where(neap.le(high, 1), 0, above) - c.u
  low, high = neap.clamp(low, 1e-3, 1), neap.clamp(high, 1e-3, 1)
  local ratio = where(neap.lt(neap.min(low, high), TOO_NEAR), 1, low / high)
  return (ratio * rise + fall / ratio) / ((low + high) * c.spacing[axis])
end

---@param c neap.Cell
---@param about? "x"|"y"|"z" One component.
---@return neap.Value A scalar in 2-D, and a vector in 3-D.
function measures.vorticity(c, about)
  if about ~= nil then check.choice(about, { "x", "y", "z", 1, 2, 3 }, "axis") end
  local function slope(component, axis) return velocity_slope(c, axis)[component] end
  local about_z = slope(2, 1) - slope(1, 2)
  if about == "z" or c.dim == 2 and about == nil then return about_z end
  local whole = vec(slope(3, 2) - slope(2, 3), slope(1, 3) - slope(3, 1), about_z)
  if about == nil then return whole end
  return whole[about]
end

---Half of the squared rate of rotation less the squared rate of strain (Hunt, Wray and Moin 1988).
---@param c neap.Cell
---@return neap.Value
function measures.q_criterion(c)
  local sum = 0
  for i = 1, c.dim do
    for j = 1, c.dim do
      sum = sum + velocity_slope(c, i)[j] * velocity_slope(c, j)[i]
    end
  end
  return -sum / 2
end

---The methods of a flow.
measures.methods = { force = bodies.force, torque = bodies.torque, body = bodies.body, steer = bodies.steer }
measures.methods.fluid = fluids.fluid
check.merge(measures.methods, surfaces)

---@param flow neap.Flow
---@return string[] names Of what is probed beside u and p: the scalars, and two fluids' phase.
function measures.carried(flow)
  local names = { flow.fluids and "phase" or nil }
  for _, scalar in ipairs(flow.scalars) do
    table.insert(names, scalar.name)
  end
  return names
end

---@param flow neap.Flow
---@param point number[]
---@return table<string, neap.Value> # u, p and the scalars.
function measures.methods.probe(flow, point)
  local found = probes.at_point(flow, point)
  local values = { u = found.u, p = found.p }
  for _, name in ipairs(measures.carried(flow)) do
    values[name] = probes.at_point(flow, point, flow.state[name]).p
  end
  return values
end

---Columns of the coordinates, u, p and the scalars at one of the flow's sets of `probes`.
---@param flow neap.Flow
---@param name string
---@return table<string, number[]>
function measures.methods.probes(flow, name)
  return flow.probe_sets[check.choice(name, check.names(flow.probe_sets), "set of probes")]()
end

---Columns of u, p and the scalars along the one axis that `line` does not fix, as in { x = 0.5 }.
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
  local found = probes.along_line(flow, fixed, free[1])
  local columns = { [AXES[free[1]]] = flow.grid:centres(free[1]), p = found.p }
  for axis, column in ipairs(found.u) do
    columns["u_" .. AXES[axis]] = column
  end
  for _, name in ipairs(measures.carried(flow)) do
    columns[name] = probes.along_line(flow, fixed, free[1], flow.state[name]).p
  end
  return columns
end

---The pressure on an obstacle's surface, from a parabola through three points in the fluid along its normal.
---@param flow neap.Flow
---@param point number[]
---@return number
function measures.methods.surface_pressure(flow, point)
  local width, found = math.max(table.unpack(flow.grid.spacing)), probes.at_point(flow, point)
  if not found.distance or math.abs(found.distance) > width or neap.norm(found.normal) == 0 then
    neap.refuse("(%s) is not on the surface of an obstacle", table.concat(point, ", "))
  end
  local step, first = found.normal * (width / neap.norm(found.normal)), 0.5
  while first < 2 and probes.at_point(flow, point + first * step).solid > 1e-3 do
    first = first + 0.25
  end
  local weights = { (first + 1) * (first + 2) / 2, -first * (first + 2), first * (first + 1) / 2 }
  return neap.dot(weights, vec(3, function(n) return probes.at_point(flow, point + (first + n - 1) * step).p end))
end

---Gives a function for the pressure from which forces count: the outlets' mean, or else the fluid's, in its largest
---part. It matters for a body that the fluid does not surround. Two fluids under gravity count from their pressure at
---the top.
---@param flow neap.Flow
---@return fun(): number
function measures.gauge(flow)
  local _, state = flow:extend { chamber_of_cell = flow.chambers.numbers or nil }
  local function is_main(c) return flow.chambers:is_main(c) end
  local function is_fluid(c) return neap.none(flow.geometry:is_solid(c)) end
  local function fluid_sum(read, region, counts)
    return state:sum("gauge", function(c)
      local weight = where(counts(c), 1, 0)
      return { p = weight * read(c), weight = weight }
    end, { region = region })
  end
  local parts = {}
  for _, side in ipairs(flow.sides) do
    local function pressure(c) return side.pressure(side:face(c)) end
    parts[#parts + 1] = side.kind == "outlet" and fluid_sum(pressure, side.layer, is_fluid) or nil
  end
  local top = flow.fluids and fluids.top(flow, state)
  if top then parts = {} end
  parts[1] = parts[1] or fluid_sum(function(c) return c.p end, top or nil, is_main)
  return function()
    local total = 0
    for _, part in ipairs(parts) do
      local sums = part(state)
      total = total + sums.p / sums.weight
    end
    return total / #parts
  end
end

return measures
