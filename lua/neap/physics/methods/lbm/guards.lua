-- Stops a flow that the lattice cannot carry, even one that would stay finite.
local links = require "neap.physics.methods.lbm.links"
local locate = require "neap.physics.locate"
local neap = require "neap"
local relaxation = require "neap.physics.methods.lbm.relaxation"

local guards = {}

local MOST_SPEED = 0.4 -- In cells a step. The step is changed long before, unless the flow runs away.
local MOST_ZIGZAG = 0.15 -- Of the flow's speed. Central moments leave under a third of that at any Reynolds number.
local STEPS_TO_SETTLE, STEPS_BETWEEN = 500, 100

---@param lbm neap.Lbm
---@return string
function guards.remedy(lbm)
  if not lbm.is_central then return "this collision fails on so coarse a grid: use collision=central, or more cells" end
  if lbm.lattice.name == "D3Q19" then return "D3Q19 fails on so coarse a grid: use lattice=D3Q27, or more cells" end
  return "the flow has sped up faster than the lattice's step could follow: use method=projection"
end

---@param lbm neap.Lbm
---@param cut_cells? neap.State Those beside obstacles, whose populations the pass over the grid does not see.
---@return neap.Limit[]
function guards.limits(lbm, cut_cells)
  local flow, state, name, remedy = lbm.flow, lbm.state, "the lattice speed", guards.remedy(lbm)
  local function on_speed(on, fluid, every)
    local value = on:max("speed", function(c) return neap.norm((select(2, fluid(c)))) end)
    return { name = name, value = value, state = on, at_most = MOST_SPEED, every = every, remedy = remedy }
  end
  local function arrived(c) return lbm:moments(c, links.pull(lbm, c)) end
  local function stored(c) return lbm:fluid(c) end
  -- Moving bodies come first in a step, so the test cannot join the pass over the grid.
  local limits = {
    flow.moving and on_speed(state, stored, STEPS_BETWEEN) or on_speed(state, arrived),
    cut_cells and on_speed(cut_cells, stored, STEPS_BETWEEN),
  }
  if not (flow.viscosity_at or flow.eddy_viscosity) then return limits end
  table.insert(limits, 1, {
    name = "1/2 - tau",
    value = state:max("deficit", function(c) return 0.5 - relaxation.tau(flow, c) end),
    state = state,
    at_most = 0,
    remedy = "`viscosity` or `les` is negative there; bound it with neap.clamp",
  })
  return limits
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

---@param lbm neap.Lbm
---@return fun(survey: neap.FlowSurvey)
function guards.watch(lbm)
  local flow = lbm.flow
  local kind, state = flow:extend {}
  local highest = kind:max("zigzag", function(c) return zigzag(flow, c) end)
  local check_inlets = flow.chambers:inlets_check()
  return function(survey)
    check_inlets()
    local reynolds = lbm.state.cell_reynolds
    if reynolds > lbm.most_reynolds * (1 + 1e-9) then
      local message = "at t = %.4g speed dx / viscosity is %.3g, past the collision's limit of %g; %s"
      neap.fail(message, flow.state.t, reynolds, lbm.most_reynolds, guards.remedy(lbm))
    end
    if flow.state.step < STEPS_TO_SETTLE then return end
    check_rounding(lbm, survey)
    local is_safe = lbm.is_central and lbm.lattice:carries(reynolds)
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
