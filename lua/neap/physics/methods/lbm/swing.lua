-- Sound must outrun the bodies. If one swings at the frequency w in fluid whose speed of sound is c, its added mass
-- is too great by the share (w l / c)^2, and by far more near a resonance of the domain. The length l is that of its
-- potential flow, l^2 = int phi^2 / int |grad phi|^2 (Rayleigh's quotient). So the step keeps w l / c small.
local sides = require "neap.physics.flow.sides"

local MOST_PHASE = 0.12 -- w l / c.
local MOST_OF_RESONANCE = 0.5 -- Of the domain's lowest frequency.
local LOOK_STEPS, LOOK_CROSSINGS = 1000, 5 -- The least that paths are followed ahead.

---Gives a function that shortens a step to suit the bodies. It also keeps `lbm.frequency`.
---@param lbm neap.Lbm
---@return fun(dt: number): number
return function(lbm)
  local flow, half_wave, next_look = lbm.flow, 0, 0 -- Of the longest that can stand in the domain.
  for axis, size in ipairs(flow.grid.size) do
    half_wave = math.max(half_wave, flow.grid.periodic[axis] and size / 2 or size)
  end
  local reflects = sides.count(flow.sides, "outlet") > 0 and sides.count(flow.sides, "inlet") == 0
  local resonant = (reflects and 2 or 1) * half_wave / math.pi
  return function(dt)
    local t = lbm.state.t
    local wavenumber = math.min(MOST_PHASE / math.min(lbm.body_length, resonant), MOST_OF_RESONANCE / resonant)
    local function allowed() return math.min(dt, wavenumber * flow.grid.dx / math.sqrt(3) / lbm.frequency) end
    for _ = 1, t >= next_look and 2 or 0 do -- A step that was far too long may have hidden something.
      local step = allowed()
      local ahead = math.max(t, math.max(LOOK_STEPS, LOOK_CROSSINGS * lbm:crossing()) * step)
      lbm.frequency = math.max(lbm.frequency, flow.moving:frequency(t + ahead, step / 4))
      next_look = t + ahead / 2
      if allowed() > step / 2 then break end
    end
    return allowed()
  end
end
