-- Outlets, which let out both the flow and its sound.
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local outlets = {}

local SOUND_SPEED = math.sqrt(1 / 3)
local LEEWAY, RECOVERY = 1.1, 10 -- A diffuser lets the dynamic pressure be many times the drop that drives it.
local MOST_STEPS_BETWEEN, CROSSINGS_TO_FORGET = 24, 3

---The velocity a cell beyond the side. A copy would resist stretching as a viscosity of dx times the speed of sound
---does, so the slope is taken from the cell's own stress. The part that is left out damps as upwinding does.
---In a transient's short steps that is too little to stop the stress feeding itself, so up to a third more is left out,
---and backflow is damped as much in each of them as in the flow's own.
---@param lbm neap.Lbm
---@param side neap.Side
---@param non_equilibrium neap.Value
---@param u neap.Value
---@param step_share neap.Value
---@return neap.Value
local function extrapolated(lbm, side, non_equilibrium, u, step_share)
  local backflow = neap.max(-side.outward * u[side.axis], 0) * (1 / step_share - 1)
  local kept = neap.max(1 - neap.norm(u) - backflow, 0)
  local slope = (2 + step_share) * lbm.lattice:moment(non_equilibrium, side.axis, side.axis) * kept
  return u + neap.vec(#u, function(axis) return axis == side.axis and side.outward * slope or 0 end)
end

---The ghost cell carries the flow on, with the density that gives the side its pressure. Fluid that enters at a fixed
---pressure brings kinetic energy from nowhere, so backflow could feed itself. Its dynamic pressure is taken off (Braack
---and Mucha 2014), above the speed at which the drive may draw it in.
---@param lbm neap.Lbm
---@param side neap.Side
---@return table
function outlets.boundary(lbm, side)
  return neap.boundary(function(c)
    local drho, momentum = lbm.lattice:moments(c.f)
    local u = momentum / lbm:rho(drho)
    local backflow = neap.max(neap.min(side.outward * u[side.axis], 0) ^ 2 - (c.free_inflow / c.speed_unit) ^ 2, 0)
    local rise = 2 * ((side.pressure(c) - c.ambient) / c.pressure_unit + c.outlet_drho - 1.5 * backflow - drho)
    local non_equilibrium = c.f - lbm:feq(drho, u)
    return non_equilibrium + lbm:feq(drho + rise, extrapolated(lbm, side, non_equilibrium, u, c.step_share))
  end)
end

---The speed at which fluid may have good reason to enter by an outlet.
---@param flow neap.Flow
---@param survey neap.FlowSurvey
---@param first_speed number The greatest at the start.
---@return number
function outlets.free_inflow(flow, survey, first_speed)
  if sides.count(flow.sides, "outlet") < 2 then return LEEWAY * survey.suction end
  local head = survey.outlets + survey.force * neap.max(flow.grid.size)
  return LEEWAY * math.max(survey.speed, first_speed) + math.sqrt(2 * RECOVERY * head)
end

---An inlet and an outlet both reflect, so a sudden change would ring for ever. A plane wave leaves if the outlet's
---density rises by its speed over the speed of sound. That speed is the excess of outflow over inflow, which is zero in
---the incompressible flow that is wanted.
---@param lbm neap.Lbm
---@return function? absorb To call before each step. Nil unless the flow has both an inlet and an outlet.
function outlets.absorber(lbm)
  local state, openings, kinds, shortest = lbm.state, {}, {}, math.huge
  for _, side in ipairs(lbm.flow.sides) do
    if side.kind == "inlet" or side.kind == "outlet" then
      table.insert(openings, { side = side, call = { region = side.layer } })
      kinds[side.kind], shortest = true, math.min(shortest, state.grid.cells[side.axis])
    end
  end
  if not (kinds.inlet and kinds.outlet) then return nil end

  local through = state:sum("outflow", function(c)
    local drho, u = lbm:fluid(c)
    return { flux = c.speed_unit * lbm:rho(drho) * u, cells = neap.where(lbm.flow.is_solid(c), 0, 1) }
  end)
  -- Many times in each crossing, and an even number of steps apart.
  local interval = neap.clamp(shortest // 16 * 2, 2, MOST_STEPS_BETWEEN)
  local forgetting = interval * SOUND_SPEED / (CROSSINGS_TO_FORGET * shortest)

  return function()
    if state.step % interval ~= 1 then return end
    local excess, area = 0, 0
    for _, opening in ipairs(openings) do
      local side, sums = opening.side, through(state, opening.call)
      excess, area = excess + side.outward * sums.flux[side.axis], area + (side.kind == "outlet" and sums.cells or 0)
    end
    -- A lasting excess is no wave, but the grid's own error in the flux. It must not shift the pressure.
    excess = excess - state.lasting_outflow
    state.lasting_outflow = state.lasting_outflow + forgetting * excess
    -- Only half-way, as the outflow answers at once.
    state.outlet_drho = (state.outlet_drho + excess / area / (SOUND_SPEED * state.speed_unit)) / 2
  end
end

return outlets
