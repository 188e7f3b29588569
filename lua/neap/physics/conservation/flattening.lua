-- Finds a system's shocks, where a wide reconstruction gives way to a limiter (after Colella and Woodward 1984).
--
-- A shock that is too thin changes shape as it crosses each cell, and sheds that change as ripples in the other waves.
-- In a shock the middle of the wave speeds, which is a gas's velocity, drops by a part of their spread, and is rough.
local neap = require "neap"

local abs = neap.abs

local WEAK, STRONG = 0.05, 0.15 -- The drop across six cells, over half the spread.
local SMOOTH, ROUGH = 0.15, 0.4 -- The fourth differences over the first. They are 1 or more at a jump.

---@param value neap.Value
---@param from number
---@param to number
---@return neap.Value
local function ramp(value, from, to) return neap.clamp((value - from) / (to - from), 0, 1) end

---@param line neap.LawLine
---@return neap.Value From 0 outside a shock to 1 where one is within three cells of the face.
return function(line)
  local u, spread, variation, fourth = {}, {}, 1e-37, 0
  for n = 1, 6 do
    local slowest, fastest = line.law:speeds(line.axis, line.points[n - 3])
    u[n], spread[n] = (slowest + fastest) / 2, (fastest - slowest) / 2
    if n > 1 then variation = variation + abs(u[n] - u[n - 1]) end
    if n > 4 then fourth = fourth + abs(u[n] + u[n - 4] - 4 * (u[n - 1] + u[n - 3]) + 6 * u[n - 2]) end
  end
  local strength = (u[1] - u[6]) / (neap.min(spread[1], spread[6]) + 1e-37)
  return ramp(strength, WEAK, STRONG) * ramp(fourth / variation, SMOOTH, ROUGH)
end
