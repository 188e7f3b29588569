-- Fluxes across a face (Toro 2001, chapter 10). A side has the depth h, the speeds u across and v along, and the wave
-- speed c. Each gives { mass, momentum across, momentum along }, with what leaves a side in proportion to its depth.
local neap = require "neap"

local max, min = neap.max, neap.min
local fluxes = {}

---@alias neap.FaceSide { h: neap.Value, u: neap.Value, v: neap.Value, c?: neap.Value, thrust?: neap.Value }

---@param side neap.FaceSide
---@param speed neap.Value
---@return neap.Value
local function carried(side, speed) return side.h * speed * neap.vec(1, side.u, side.v) end

---@param left neap.FaceSide
---@param right neap.FaceSide
---@param g neap.Value
---@return neap.Value
function fluxes.rusanov(left, right, g)
  local fastest = max(neap.abs(left.u) + left.c, neap.abs(right.u) + right.c)
  local sum = carried(left, fastest + left.u) - carried(right, fastest - right.u)
  sum[2] = sum[2] + (g / 2 * left.h ^ 2 + g / 2 * right.h ^ 2)
  return sum * 0.5
end

---Harten, Lax and van Leer (1983), with the wave speeds of two rarefactions (Fraccarollo and Toro 1995).
---@param left neap.FaceSide
---@param right neap.FaceSide
---@param g neap.Value
---@return neap.Value
function fluxes.hll(left, right, g)
  local u_star = (left.u + right.u) * 0.5 + (left.c - right.c)
  local c_star = (left.c + right.c) * 0.5 + (left.u - right.u) * 0.25
  local s_left, s_right = min(left.u - left.c, u_star - c_star, 0), max(right.u + right.c, u_star + c_star, 0)
  local over_span = 1 / (s_right - s_left + 1e-30)
  local left_share, right_share = s_right * over_span, -s_left * over_span
  local flux = carried(left, left_share * (left.u - s_left)) - carried(right, right_share * (s_right - right.u))
  flux[2] = flux[2] + g / 2 * (left_share * left.h ^ 2 + right_share * right.h ^ 2)
  return flux
end

---With the contact wave restored, the speed along the face comes from upwind.
---@param left neap.FaceSide
---@param right neap.FaceSide
---@param g neap.Value
---@return neap.Value
function fluxes.hllc(left, right, g)
  local flux = fluxes.hll(left, right, g)
  flux[3] = flux[1] * neap.where(neap.gt(flux[1], 0), left.v, right.v)
  return flux
end

return fluxes
