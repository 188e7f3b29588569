-- A plane m . x = d through the unit cell about the origin: the share of the cell below it, and the inverse
-- (Scardovelli and Zaleski 2000). With the sizes of m sorted and summing to 1, and alpha = d + 1/2, the share is the
-- distribution of a sum of uniform variables. Written as repeated integrals, it keeps its digits as any of m vanishes.
local check = require "neap.check"
local functions = require "neap.language.functions"

local abs, clamp, max, min, where, lt = functions.abs, functions.clamp, functions.max, functions.min, functions.where,
  functions.lt
local planes = check.all_public({}, "neap.shapes.planes.")

local TINY = 1e-10 -- No part of the normal is smaller.
local NEWTON_STEPS = 3

---@param normal neap.Value
---@return neap.Value[] m Rising, and summing to 1.
---@return neap.Value sum What they were divided by.
local function sorted(normal)
  local a, b = max(abs(normal[1]), TINY), max(abs(normal[2]), TINY)
  local low, high = min(a, b), max(a, b)
  if #normal == 2 then return { low / (a + b), high / (a + b) }, a + b end
  local c = max(abs(normal[3]), TINY)
  local sum = a + b + c
  return { min(low, c) / sum, clamp(c, low, high) / sum, max(high, c) / sum }, sum
end

---The share of a square below m1 x + m2 y = alpha, and its integral over alpha.
---@param m neap.Value[]
---@param alpha neap.Value
---@return neap.Value area
---@return neap.Value integral
local function square(m, alpha)
  local function ramp(x)
    local within, beyond = clamp(x, 0, m[1]), max(x - m[1], 0)
    local corner = within * (within / m[1])
    return corner / 2 + beyond, corner * within / 6 + beyond * (beyond + m[1]) / 2
  end
  local reach = min(alpha, m[1] + m[2])
  local area, integral = ramp(reach)
  local far_area, far_integral = ramp(reach - m[2])
  return (area - far_area) / m[2], (integral - far_integral) / m[2] + (alpha - reach)
end

---@param m neap.Value[]
---@param alpha neap.Value
---@return neap.Value share
---@return neap.Value? slope In 3-D.
local function below(m, alpha)
  local area, integral = square(m, alpha)
  if #m == 2 then return area end
  local far_area, far_integral = square(m, alpha - m[3])
  return (integral - far_integral) / m[3], (area - far_area) / m[3]
end

---@param normal neap.Value Of any length near 1.
---@param offset neap.Value
---@return neap.Value share Of the cell, in which normal . x < offset.
function planes.share(normal, offset)
  local m, sum = sorted(normal)
  local lesser = below(m, max(0.5 - abs(offset) / sum, 0))
  return where(lt(offset, 0), lesser, 1 - lesser)
end

---@param m neap.Value[]
---@param v neap.Value Up to 1/2.
---@return neap.Value alpha
local function invert_in_cube(m, v)
  local corner, flat = m[1] ^ 2 / (6 * m[2] * m[3]), m[3] * v + (m[1] + m[2]) / 2
  local alpha = min((m[1] + functions.sqrt(m[1] ^ 2 + 8 * m[2] * m[3] * max(v - corner, 0))) / 2, 0.5)
  for _ = 1, NEWTON_STEPS do -- That is exact up to m2. Beyond it the share is a convex cubic.
    local share, slope = below(m, alpha)
    alpha = min(alpha - (share - v) / slope, flat, 0.5)
  end
  return where(lt(v, corner), functions.pow(6 * v * m[1] * m[2] * m[3], 1 / 3), alpha)
end

---@param normal neap.Value
---@param share neap.Value From 0 to 1.
---@return neap.Value offset For which that share of the cell has normal . x < offset.
function planes.offset(normal, share)
  local m, sum = sorted(normal)
  local v = max(min(share, 1 - share), 0)
  local alpha = #m == 3 and invert_in_cube(m, v)
    or where(lt(2 * m[2] * v, m[1]), functions.sqrt(2 * m[1] * m[2] * v), m[2] * v + m[1] / 2)
  return sum * where(lt(share, 0.5), alpha - 0.5, 0.5 - alpha)
end

return planes
