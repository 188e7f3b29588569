-- Lets sound out. The lattice fluid is slightly compressible, and an inlet and an outlet both reflect, so a sudden
-- start would ring for ever. A plane wave leaves if the outlet's density rises by its speed over the speed of sound.
-- That speed is the excess of outflow over inflow, which is zero in the incompressible flow that is wanted.
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"

local SOUND_SPEED = math.sqrt(1 / 3)
local MOST_STEPS_BETWEEN, CROSSINGS_TO_FORGET = 24, 3

---@param lbm neap.Lbm
---@param state neap.State
---@return function? listen To call before each step. Nil unless the flow has both an inlet and an outlet.
return function(lbm, state)
  local openings, kinds, shortest = {}, {}, math.huge
  for _, side in ipairs(lbm.flow.sides) do
    if side.kind == "inlet" or side.kind == "outlet" then
      table.insert(openings, { side = side, call = { region = side.layer } })
      kinds[side.kind], shortest = true, math.min(shortest, state.grid.cells[side.axis])
    end
  end
  if not (kinds.inlet and kinds.outlet) then return nil end

  local through = lbm.kind:sum("outflow", function(c)
    local excess, u = lbm:fluid(c)
    return { momentum = lbm:inertia(excess) * u, cells = neap.where(links.is_solid(lbm, c), 0, 1) }
  end)
  -- Many times in each crossing, and an even number of steps apart.
  local interval = neap.clamp(shortest // 16 * 2, 2, MOST_STEPS_BETWEEN)
  local forgetting = interval * SOUND_SPEED / (CROSSINGS_TO_FORGET * shortest)

  return function()
    if state.step % interval ~= 1 then return end
    local excess, area = 0, 0
    for _, opening in ipairs(openings) do
      local side, sums = opening.side, through(state, opening.call)
      excess, area =
        excess + side.outward * sums.momentum[side.axis], area + (side.kind == "outlet" and sums.cells or 0)
    end
    -- A lasting excess is no wave, but the grid's own error in the flux. It must not shift the pressure.
    local lasting = state.vars.lasting_excess or 0
    state.vars.lasting_excess, excess = lasting + forgetting * (excess - lasting), excess - lasting
    -- Only half-way, as the outflow answers at once.
    state.swell = (state.swell + excess / area / SOUND_SPEED) / 2
  end
end
