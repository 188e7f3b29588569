-- Reconstructions: the value on a cell's face, from the cells in a line. Each is a function of `q`, where q(0) is the
-- cell's own value, q(1) lies across the face, and q(-1) is behind. Differences far below `least` count as smooth.
local check = require "neap.check"
local functions = require "neap.language.functions"
local limiters = require "neap.numerics.limiters"

---@alias neap.Reconstruction fun(q: (fun(n: integer): neap.Value), least?: neap.Value): neap.Value

local LEAST_SCALE = 1e-30 -- Its reciprocal fits f32.
local EPSILON = 1e-5 -- Beside differences of 1. Its sixth power fits f32.

---Three parabolas (Jiang and Shu 1996) with the weights of WENO-Z (Borges et al. 2008). Their power is 2, which keeps
---fifth order at an extremum. They are multiplied through by their denominators.
---@type neap.Reconstruction
local function weno5(q)
  local a, b, c, d, e = q(-2), q(-1), q(0), q(1), q(2)
  local function smoothness(curvature, slope) return 13 / 12 * curvature ^ 2 + slope ^ 2 / 4 + EPSILON end
  local beta0 = smoothness(a - 2 * b + c, a - 4 * b + 3 * c)
  local beta1 = smoothness(b - 2 * c + d, b - d)
  local beta2 = smoothness(c - 2 * d + e, 3 * c - 4 * d + e)
  local tau, common = beta0 - beta2, (beta0 * beta1 * beta2) ^ 2
  local alpha0 = common + (tau * (beta1 * beta2)) ^ 2
  local alpha1 = 6 * (common + (tau * (beta0 * beta2)) ^ 2)
  local alpha2 = 3 * (common + (tau * (beta0 * beta1)) ^ 2)
  local sum = alpha0 * (2 * a - 7 * b + 11 * c) + alpha1 * (5 * c + 2 * d - b) + alpha2 * (2 * c + 5 * d - e)
  return sum / (6 * (alpha0 + alpha1 + alpha2))
end

---Works on the differences from the cell, over the largest of them, so that neither units nor an offset matter.
---@param reach integer
---@param reconstruct neap.Reconstruction
---@return neap.Reconstruction
local function scale_free(reach, reconstruct)
  return function(q, least)
    local own, scale = q(0), functions.max(least or 0, LEAST_SCALE)
    for n = 1, reach do
      scale = functions.max(scale, functions.abs(q(n) - own), functions.abs(q(-n) - own))
    end
    return own + scale * reconstruct(function(n)
      if n == 0 then return 0 end
      return (q(n) - own) / scale
    end)
  end
end

---A line through the cell, whose slope is limited (van Leer 1979).
---@param limiter neap.Limiter
---@return neap.Reconstruction
local function muscl(limiter)
  check.that(type(limiter) == "function", "a limiter", "a function(behind, ahead)", limiter)
  return scale_free(1, function(q) return limiter(-q(-1), q(1)) / 2 end)
end

local reconstructions = { constant = function(q, _) return q(0) end, weno5 = scale_free(2, weno5) }
for name, limiter in pairs(limiters) do
  reconstructions[name] = muscl(limiter)
end

return { reconstructions = reconstructions, muscl = muscl }
