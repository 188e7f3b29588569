-- Slope limiters: the change across a cell, from the differences to the cells behind and ahead of it.
local functions = require "neap.language.functions"

local abs, gt, lt, where = functions.abs, functions.gt, functions.lt, functions.where

---@alias neap.Limiter fun(behind: neap.Value, ahead: neap.Value): neap.Value

---@type table<string, neap.Limiter>
local limiters = {}

---@param a neap.Value
---@param b neap.Value
---@return neap.Value
local function smaller(a, b) return where(lt(abs(a), abs(b)), a, b) end

---@param behind neap.Value
---@param ahead neap.Value
---@param slope neap.Value
---@return neap.Value
local function unless_extreme(behind, ahead, slope) return where(gt(behind * ahead, 0), slope, 0) end

function limiters.minmod(behind, ahead) return unless_extreme(behind, ahead, smaller(behind, ahead)) end

function limiters.mc(behind, ahead)
  return unless_extreme(behind, ahead, smaller(2 * smaller(behind, ahead), (behind + ahead) * 0.5))
end

function limiters.van_leer(behind, ahead)
  local harmonic_mean = 2 * (behind * ahead) / (behind + ahead)
  return unless_extreme(behind, ahead, harmonic_mean)
end

---Koren (1993). It is of third order on the face ahead, and so does not serve the face behind.
function limiters.koren(behind, ahead)
  local size = functions.min(2 * abs(behind), 2 * abs(ahead), (abs(behind) + 2 * abs(ahead)) / 3)
  return where(gt(ahead, 0) & gt(behind, 0), size, where(lt(ahead, 0) & lt(behind, 0), -size, 0))
end

return limiters
