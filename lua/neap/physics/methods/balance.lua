-- An incompressible fluid answers an inlet or a force at once, through its pressure; a lattice would answer with sound,
-- and ring. So start values at the centres are projected, as Chorin (1968) does in every step: u loses its divergence,
-- and p comes to balance the force, the inertia and the inlets' acceleration.
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"
local sides = require "neap.physics.flow.sides"

local where, vec = neap.where, neap.vec

local MOST_DIVERGENCE = 0.02 -- In speed / length: the lattice's own, in a flow that was saved, is less.
local CYCLES = 20
local MOST_DROP = 0.1 -- Of the range of a given p, from a cell to its outlet.

---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
local function acceleration(flow, c)
  local carried = 0
  for axis = 1, c.dim do
    carried = carried + c.u[axis] * (c:along(axis, 1).u - c:along(axis, -1).u) / (2 * c.dx)
  end
  return (flow.acceleration and flow.acceleration(c) or 0) - carried
end

---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
local function friction(flow, c)
  local sum = 0
  for n = 0, 2 * c.dim - 1 do
    local axis, step = n // 2 + 1, n % 2 * 2 - 1
    local share = flow.geometry:fraction(c, axis, step)
    sum = sum + where(neap.le(share, 1), -c.u / neap.max(share, 0.1), c:along(axis, step).u - c.u) / c.spacing[axis] ^ 2
  end
  return (flow.viscosity_at and flow.viscosity_at(c) or c.flow_viscosity) * sum
end

---1 on a face that the pressure acts across, and 0 on one that is closed or has its velocity given.
---@param flow neap.Flow
---@param face neap.Cell
---@param axis integer
---@return neap.Value
local function freedom(flow, face, axis)
  local open = flow.geometry:opening(face, axis)
  for _, side in ipairs(flow.sides) do
    if side.axis == axis and side.kind ~= "outlet" then
      open = where(neap.eq(face.index[axis], side.outward < 0 and -0.5 or face.cells[axis] - 0.5), 0, open)
    end
  end
  return open
end

---@param flow neap.Flow
---@param value fun(face: neap.Cell, axis: integer): neap.Value
---@param c neap.Cell
---@return neap.Value
local function divergence(flow, value, c)
  local function flux(axis) return neap.derivative(c, function(face) return value(face, axis) end, axis) end
  return where(flow.is_solid(c), 0, neap.total(vec(c.dim, flux)))
end

---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
local function divergence_of_u(flow, c)
  return divergence(flow, function(face, axis) return flow.geometry:opening(face, axis) * face.u[axis] end, c)
end

---@param flow neap.Flow
---@return neap.State state With the fields `start_phi` and `start_b`.
---@return table solve
local function make_solver(flow)
  local phi, open = flow.p:like { name = "phi", homogeneous = true }, flow.geometry.open or nil
  local _, state = flow:extend { start_phi = phi, start_b = phi:like { name = "b", boundaries = false } }
  -- What the inlets of a closed box leave over is judged as the run goes on.
  local problem = { phi = phi, b = state.start_b, open = open, sweeps = open and CYCLES, imbalance = function() end }
  return state, neap.poisson(problem)
end

---@param flow neap.Flow
---@param state neap.State
---@param solve table
local function project_u(flow, state, solve)
  state:kernel("divergence", function(c) return { start_b = divergence_of_u(flow, c) } end)(state)
  solve()
  local function projected(c, axis)
    local u, slope, is_free = 0, 0, true
    for _, face in ipairs { c:along(axis, -0.5), c:along(axis, 0.5) } do
      local open = flow.geometry:opening(face, axis)
      u, slope = u + open * face.u[axis] / 2, slope + open * neap.derivative(face, "start_phi", axis) / 2
      is_free = neap.all(is_free, neap.gt(freedom(flow, face, axis), 0))
    end
    return where(is_free, c.u[axis], u) - slope -- The mean of two faces would smooth u, so it serves only at an end.
  end
  state:kernel("project", function(c)
    return { u = vec(c.dim, function(axis) return projected(c, axis) end) }
  end)(state)
end

---On a face the force is the mean of two cells', as it is along a link, so fluid at rest stays exactly so.
---@param flow neap.Flow
---@param state neap.State
---@param solve table
---@param lead? number
---@param is_viscous boolean
local function balance_p(flow, state, solve, lead, is_viscous)
  local pull = flow.u:like { name = "acceleration", boundaries = { rest = neap.neumann(0) } }
  local pulled = neap.state(state, { start_pull = pull })
  pulled:kernel("acceleration", function(c)
    return { start_pull = acceleration(flow, c) + (is_viscous and friction(flow, c) or 0) }
  end)(pulled)
  local function unbalanced(face, axis)
    return freedom(flow, face, axis) * (flow.density * face.start_pull[axis] - neap.derivative(face, "p", axis))
  end
  pulled:kernel("imbalance", function(c) return { start_b = divergence(flow, unbalanced, c) } end)(pulled)
  pull:discard()
  pressure.add_inlets(flow, state.start_b, lead)
  state.start_phi:set(0)
  solve()
  if flow.chambers.numbers then flow.chambers:keeper(state.start_phi)() end
  state:kernel("balance", function(c) return { p = c.p + c.start_phi } end)(state)
end

---@param flow neap.Flow
---@param state neap.State
---@return number # The greatest difference between an outlet's pressure and that of a cell beside it.
local function outlet_drop(flow, state)
  local most = 0
  for _, side in ipairs(flow.sides) do
    local function drop(c) return flow.geometry:opening(side:face(c), side.axis) * neap.abs(side:face(c).p - c.p) end
    if side.kind == "outlet" then most = math.max(most, state:max("drop", drop, { region = side.layer })(state)) end
  end
  return most
end

---@param flow neap.Flow
---@param how { lead?: number, keeps_u?: boolean } As for the inlets' acceleration; if the first step projects u.
return function(flow, how)
  local kind, state = flow:extend {}
  local default_p = sides.outlet_pressure(flow.sides, flow.grid)
  local found = kind:max("start", function(c)
    local p, pull = c.p - default_p(c), acceleration(flow, c)
    return where(flow.is_solid(c), -math.huge, vec(p, -p, neap.abs(c.p), neap.norm(c.u), neap.norm(pull)))
  end)(state)
  local spread = kind:mean("start_divergence", function(c) return neap.abs(divergence_of_u(flow, c)) end)(state)
  local speed, is_pulled, p_range = found[4], found[5] > 0, found[1] + found[2]
  local diverges = spread * neap.max(flow.grid.size) > MOST_DIVERGENCE * speed
  -- Where there is nothing to do, there may still be for the least change.
  diverges = neap.is_varied(spread) and speed == 0 and p_range == 0 or diverges
  is_pulled = neap.is_varied(found[5]) and p_range == 0 or is_pulled
  local projects = neap.hold(not (flow.is_steady or how.keeps_u) and diverges)
  -- Our friction is rough beside a wall. So the pressure that is given for a moving fluid is kept, unless it is stale.
  local is_given = p_range > 4 * neap.rounding[flow.p.precision] * found[3] and speed > 0
  local is_stale = pressure.changing_inlets(flow)[1] ~= nil or outlet_drop(flow, state) > MOST_DROP * p_range
  local balances = neap.hold(is_stale or (is_pulled or projects) and not is_given)
  if not (projects or balances) then return end
  if flow.chambers.numbers then flow.chambers:inlets_check()() end
  local scratch, solve = make_solver(flow)
  if projects then project_u(flow, scratch, solve) end
  if balances then balance_p(flow, scratch, solve, how.lead, neap.hold(is_given)) end
  scratch.start_phi:discard()
  scratch.start_b:discard()
end
