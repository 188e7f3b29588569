-- The volume, centroid, velocity and interface of each of two fluids.
local fluid_sides = require "neap.physics.flow.fluids.sides"
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local vec, where = neap.vec, neap.where
local AXES = neap.axis_names

local GAP = 1e-6 -- Of the fullest layer: one that has less parts a fluid from its periodic image.

---The mean index of a fluid's layers. Round a periodic axis they are counted from a gap, if there is one.
---@param layers number[]
---@param is_periodic boolean
---@return number
local function mean_index(layers, is_periodic)
  local count, most, first = #layers, 0, 0
  for _, volume in ipairs(layers) do
    most = math.max(most, volume)
  end
  if is_periodic and math.min(layers[1], layers[count]) > GAP * most then
    repeat
      first = first + 1
    until first == count or layers[first + 1] <= GAP * most
  end
  local moment, total = 0, 0
  for index = first, first + count - 1 do
    moment, total = moment + (index + 0.5) * layers[index % count + 1], total + layers[index % count + 1]
  end
  return total > 0 and moment / total % count or count / 2
end

---@param flow neap.Flow
---@return fun(number: integer): table
local function meter(flow)
  local grid, geometry = flow.grid, flow.geometry
  local phase = flow.phase:like { name = "phase", boundaries = { rest = neap.neumann(0) } }
  local values = neap.check.merge({ phase = phase, u = flow.u, is_first = 1 }, geometry.names)
  local state, profiles = neap.state(grid, values), {}
  local function share(c) return where(geometry:is_solid(c), 0, where(neap.gt(c.is_first, 0), c.phase, 1 - c.phase)) end
  local sums = state:sum("fluid", function(c)
    return { volume = share(c), momentum = share(c) * c.u, area = neap.norm(slopes.youngs(c, geometry) / c.spacing) }
  end)
  for axis = 1, grid.dim do
    local others = { table.unpack(AXES, 1, grid.dim) }
    table.remove(others, axis)
    profiles[axis] = state:sum("fluid_layers", share, { along = others })
  end
  phase:discard()
  return function(number)
    phase:set(flow.phase)
    state.is_first = 2 - number
    local found = sums(state)
    local index = vec(grid.dim, function(axis) return mean_index(profiles[axis](state), grid.periodic[axis]) end)
    phase:discard()
    return {
      volume = found.volume * grid.cell_volume,
      centroid = grid.origin + index * grid.spacing,
      velocity = found.momentum / (found.volume > 0 and found.volume or 1),
      area = found.area * grid.cell_volume,
    }
  end
end

---@param flow neap.Flow
---@param which string|integer
---@return { volume: number, centroid: neap.Value, velocity: neap.Value, area: number }
local function measure(flow, which)
  if not flow.fluids then neap.refuse "flow:fluid needs a flow with two `fluids`" end
  return flow.fluids.meter(fluid_sides.number(flow.fluids, which, "a fluid"))
end

---@param flow neap.Flow
---@param state neap.State With `chamber_of_cell`.
---@return table? region The highest layer of the fluid's main part, if gravity presses on a side.
local function top(flow, state)
  local gravity, found = flow.fluids.gravity, nil
  for _, side in ipairs(flow.sides) do
    if -side.outward * gravity[side.axis] > (found and math.abs(gravity[found.axis]) or 0) then found = side end
  end
  if not found then return nil end
  local function height(c) return where(flow.chambers:is_main(c), found.outward * c.index[found.axis], -math.huge) end
  return { [AXES[found.axis]] = math.tointeger(found.outward * state:max("top", height)(state)) }
end

return { meter = meter, fluid = measure, top = top }
