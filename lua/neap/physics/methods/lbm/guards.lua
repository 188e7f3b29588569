-- Stops a flow that the lattice cannot carry, even one that would stay finite.
local links = require "neap.physics.methods.lbm.links"
local locate = require "neap.physics.flow.locate"
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local guards = {}

local MOST_SPEED = 0.4 -- In cells a step. The step is changed long before, unless the flow runs away.
local MOST_ZIGZAG = 0.15 -- Of the flow's speed. Central moments leave under a third of that at any Reynolds number.
local MOST_HEADS = 1000 -- A pressure, in density speed^2.
local STEPS_TO_SETTLE = 500

---@param lbm neap.Lbm
---@return string
function guards.remedy(lbm)
  if not lbm.is_central then return "this collision fails on so coarse a grid: use collision=central, or more cells" end
  if lbm.lattice.name == "D3Q19" then return "D3Q19 fails on so coarse a grid: use lattice=D3Q27, or more cells" end
  return "the flow has sped up faster than the lattice's step could follow: use method=projection"
end

---@param lbm neap.Lbm
---@return neap.Limit[]
function guards.limits(lbm)
  local speed = lbm.state:max("speed", function(c)
    local _, u = lbm:moments(c, links.pull(lbm, c))
    return neap.norm(u)
  end)
  local remedy = guards.remedy(lbm)
  return { { name = "the lattice speed", value = speed, state = lbm.state, at_most = MOST_SPEED, remedy = remedy } }
end

---The height of a sawtooth over five cells. No flow has one, but an unstable collision makes them.
---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
local function zigzag(flow, c)
  local height = 0
  for axis = 1, c.dim do
    local rises, is_blocked = {}, flow.is_solid(c:along(axis, -2))
    for n = -2, 1 do
      rises[n + 3] = (-1) ^ n * (c:along(axis, n + 1).u - c:along(axis, n).u)
      is_blocked = neap.any(is_blocked, flow.is_solid(c:along(axis, n + 1)))
    end
    local up, down = neap.min(table.unpack(rises)), -neap.max(table.unpack(rises))
    height = neap.max(height, neap.where(is_blocked, 0, neap.max(neap.max(up, down))))
  end
  return height
end

---A flow that changes by less than its rounding in each step stalls, and looks steady.
---@param lbm neap.Lbm
---@param survey neap.FlowSurvey
local function check_rounding(lbm, survey)
  local flow, dt, speed = lbm.flow, lbm.dt, survey.scale
  local change = dt * math.max(10 * survey.nu[1] / flow.width, speed, math.sqrt(survey.head)) / flow.width
  -- A force is the same in every step, so its rounding does not average out.
  if flow.is_steady and survey.force > 0 and not lbm.stores_force then
    change = math.min(change, survey.force * dt / speed / 16)
  end
  if change >= neap.rounding[lbm.storage] or lbm.storage == "f64" then return end
  neap.fail(
    "on this grid the flow changes so little in a step that %s rounds it away; use a higher precision or fewer cells",
    lbm.storage
  )
end

---Fluid that is shut in raises the pressure past all that inertia, friction and the drive could explain.
---@param lbm neap.Lbm
---@param survey neap.FlowSurvey
local function check_way_out(lbm, survey)
  local flow, p, ambient, speed = lbm.flow, survey.p, lbm.state.ambient, survey.scale
  local has_outlet, length = sides.count(flow.sides, "outlet") > 0, neap.total(flow.grid.size)
  local rise = has_outlet and p[1] + p[2] or math.max(p[1] - ambient, p[2] + ambient)
  local friction = 12 * survey.nu[1] * speed * length / flow.grid.dx ^ 2 -- In a gap of one cell.
  local explained = MOST_HEADS * speed ^ 2 + 2 * (friction + survey.force * length + survey.outlets)
  if rise <= flow.density * explained then return end
  neap.fail(
    "at t = %.4g the pressure has changed by %.3g, as an incompressible fluid cannot pile up or thin out; %s",
    flow.state.t,
    rise,
    has_outlet and "see that what flows in has a way from the inlet to the outlet"
      or "balance the inlets, or add neap.outlet()"
  )
end

---@param lbm neap.Lbm
---@return fun(survey: neap.FlowSurvey)
function guards.watch(lbm)
  local flow = lbm.flow
  local kind, state = flow:extend {}
  local highest = kind:max("zigzag", function(c) return zigzag(flow, c) end)
  return function(survey)
    if sides.count(flow.sides, "inlet") > 0 then check_way_out(lbm, survey) end
    if flow.state.step < STEPS_TO_SETTLE then return end
    check_rounding(lbm, survey)
    local is_safe = lbm.is_central and lbm.lattice:carries(lbm.state.cell_reynolds)
    local height = is_safe and 0 or highest(state)
    if height <= MOST_ZIGZAG * survey.scale then return end
    neap.fail(
      "at t = %.4g the velocity zigzags from cell to cell at (%s), by %.2g; %s",
      flow.state.t,
      locate(state, function(c) return neap.gt(zigzag(flow, c), 0.99 * height) end),
      height,
      guards.remedy(lbm)
    )
  end
end

return guards
