-- Our own term, which lets a Riemann flux have the order of a wide reconstruction.
--
-- Finite differences need the reconstruction R of the flux, and a Riemann flux gives the flux of the reconstruction.
-- For a nonlinear law they differ at second order. So this adds R(f(U)) - f(R(U)), with a centred R on the same cells.
-- It is zero for a linear law and across a contact, and it fades out where the cells are not smooth.
local Law = require "neap.physics.conservation.law"
local neap = require "neap"

local abs, flatten = neap.abs, Law.flatten

local ROUGH = 0.2 -- The highest difference over the sum of the first ones. It is 1 or more at a jump.

---@param n integer
---@param k integer
---@return number
local function binomial(n, k)
  local value = 1
  for j = 1, k do
    value = value * (n + 1 - j) / j
  end
  return value
end

---The centred reconstruction from `half` cells on each side. Its differences are the centred first derivative.
---@param half integer
---@param at fun(n: integer): neap.Value
---@return neap.Value
local function centred(half, at)
  local sum, weight = 0, 0
  for n = half, 1, -1 do
    weight = weight - (-1) ^ n * binomial(2 * half, half - n) / (n * binomial(2 * half, half))
    sum = sum + weight * (at(n) + at(1 - n))
  end
  return sum
end

---@param half integer
---@param at fun(n: integer): neap.Value
---@return neap.Value highest The size of the difference that spans all the cells.
---@return neap.Value variation The sum of the sizes of the first differences.
local function differences(half, at)
  local highest, variation = 0, 0
  for n = 1 - half, half - 1 do
    local change = at(n + 1) - at(n)
    highest, variation = highest + (-1) ^ n * binomial(2 * half - 2, n + half - 1) * change, variation + abs(change)
  end
  return abs(highest), variation
end

---@param line neap.LawLine
---@return neap.Value
return function(line)
  local half, speed = line.reach + 1, line.speed
  local function f(n) return line.fluxes[n] end
  local middle = line:state(centred(half, function(n) return line.variables[n] end), line.mean)
  local correction = centred(half, f) - flatten(line.law:flux(middle, line.axis))

  local f_highest, f_variation = differences(half, f)
  local U_highest, U_variation = differences(half, function(n) return flatten(line.points[n].U) end)
  local roughness = (f_highest + speed * U_highest) / (f_variation + speed * U_variation + 1e-37)
  return correction / (1 + (roughness / ROUGH) ^ 4)
end
