-- Slope limiters: the change across a cell, from the differences to the cells behind and ahead of it.
local neap = require "neap"

local abs, where = neap.abs, neap.where

---@type table<string, fun(behind: neap.Value, ahead: neap.Value): neap.Value>
local limiters = {}

---@param a neap.Value
---@param b neap.Value
---@return neap.Value
local function smaller(a, b) return where(neap.lt(abs(a), abs(b)), a, b) end

---@param behind neap.Value
---@param ahead neap.Value
---@param slope neap.Value
---@return neap.Value
local function unless_extreme(behind, ahead, slope) return where(neap.gt(behind * ahead, 0), slope, 0) end

function limiters.minmod(behind, ahead) return unless_extreme(behind, ahead, smaller(behind, ahead)) end

function limiters.mc(behind, ahead)
  return unless_extreme(behind, ahead, smaller(2 * smaller(behind, ahead), (behind + ahead) * 0.5))
end

function limiters.van_leer(behind, ahead)
  local harmonic_mean = 2 * (behind * ahead) / (behind + ahead)
  return unless_extreme(behind, ahead, harmonic_mean)
end

return limiters
