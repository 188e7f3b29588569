-- The faces of an outlet. Fluid that enters at a fixed pressure brings kinetic energy from nowhere, so backflow can
-- feed itself. Taking its dynamic pressure off the outlet's cures that (Braack and Mucha 2014), but would also slow a
-- channel that a pressure drives. So only the part above a free speed is taken off: that at which fluid leaves by other
-- sides, or which the outlet's head over another could give it.
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local where = neap.where
local outlets = {}

local FREE = "free_inflow_%s"
local LEEWAY = 1.1 -- The free speed is a step old.
local RECOVERY = 10 -- A dynamic pressure, over the drop that drives it: a diffuser regains the rest.

---@param flow neap.Flow
---@param own table Gains a parameter for each outlet.
function outlets.add_parameters(flow, own)
  for _, side in ipairs(flow.sides) do
    if side.kind == "outlet" then own[FREE:format(side.name)] = 0 end
  end
end

---What the outlets add to u_t. Their faces have half a cell, and take what is carried out from upwind.
---@param c neap.Cell
---@param flow neap.Flow
---@param is_upwind? boolean The method's own advection does that.
---@return neap.Value
function outlets.rate(c, flow, is_upwind)
  local rate = neap.vec(c.dim, function() return 0 end)
  for _, side in ipairs(flow.sides) do
    if side.kind == "outlet" then
      local axis, outward = side.axis, side.outward
      local u, inner = outward * c.u[axis], outward * c:along(axis, -outward).u[axis]
      local head = neap.max(neap.min(u, 0) ^ 2 - c[FREE:format(side.name)] ^ 2, 0)
      local carried = is_upwind and 0 or neap.max((u + inner) / 2, 0) * (u - inner)
      local change = (head - carried) / c.spacing[axis]
      rate[axis] = rate[axis] + where(side:has(c), outward * change, 0)
    end
  end
  return rate
end

---@param flow neap.Flow
---@param state neap.State
---@return fun(): table<string, number> The mean of p / rho on each outlet over the lowest, less the hydrostatic part.
local function head_meter(flow, state)
  local grid, force, pressures = flow.grid, flow.acceleration, {}
  local pull = force and state:mean("mean_force", function(c) return where(flow.geometry:is_solid(c), 0, force(c)) end)
  for _, side in ipairs(flow.sides) do
    local function pressure(c) return side.pressure(side:face(c)) end
    pressures[side.name] = side.kind == "outlet" and state:mean("outlet", pressure, { region = side.layer }) or nil
  end
  return function()
    local heads, lowest, g = {}, math.huge, pull and pull(state)
    for _, side in ipairs(flow.sides) do
      if side.kind == "outlet" then
        local fall = g and g[side.axis] * side.outward * grid.size[side.axis] / 2 or 0
        heads[side.name] = pressures[side.name](state) / flow.density - fall
        lowest = math.min(lowest, heads[side.name])
      end
    end
    for name, head in pairs(heads) do
      heads[name] = head - lowest
    end
    return heads
  end
end

---Gives a function that sets each outlet's free speed, and returns the rate at which the outlets damp their faces.
---@param flow neap.Flow
---@param state neap.State
---@return fun(): number
---@return function prefetch
function outlets.meter(flow, state)
  local speeds = {}
  for _, side in ipairs(flow.sides) do
    local function out_and_in(c)
      local u = side.outward * side:face(c).u[side.axis]
      return { leaving = u, entering = -u }
    end
    local is_open = side.kind == "outlet" or side.kind == "inlet"
    speeds[side.name] = is_open and state:max("through_side", out_and_in, { region = side.layer }) or nil
  end
  local heads = sides.count(flow.sides, "outlet") > 1 and head_meter(flow, state)
  local function free_speed(outlet, entering)
    local free = 0
    for name, through in pairs(speeds) do
      if name ~= outlet.name then free = math.max(free, LEEWAY * through(state).leaving) end
    end
    return heads and entering > free and math.max(free, math.sqrt(2 * RECOVERY * heads()[outlet.name])) or free
  end
  local function prefetch()
    for _, side in ipairs(flow.sides) do
      if side.kind == "outlet" then neap.prefetch(speeds[side.name], state) end
    end
  end
  local function measure()
    local damping = 0
    for _, side in ipairs(flow.sides) do
      if side.kind == "outlet" then
        local entering = speeds[side.name](state).entering
        local free = entering > 0 and free_speed(side, entering) or 0
        state[FREE:format(side.name)] = free
        if entering > free then damping = math.max(damping, 2 * entering / flow.grid.spacing[side.axis]) end
      end
    end
    return damping
  end
  return measure, prefetch
end

return outlets
