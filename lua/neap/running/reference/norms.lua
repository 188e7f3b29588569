-- How the differences from a reference make one number.
local errors = require "neap.errors"

local norms = { names = { max = "largest error", l1 = "relative L1 error", l2 = "relative L2 error" } }

---@param norm string
---@param wrong number
---@param whole number
---@return number
function norms.ratio(norm, wrong, whole)
  if norm == "max" then return wrong end
  if whole == 0 then
    return wrong == 0 and 0 or errors.fail "the reference is zero, so an error cannot be relative; use norm = 'max'"
  end
  return norm == "l2" and math.sqrt(wrong / whole) or wrong / whole
end

---The sum of the sizes of some vectors, or for "l2" of their squares, or for "max" the greatest.
---@param norm string
---@param values number[] Each component's in turn.
---@param count integer Of vectors.
---@return number
function norms.total(norm, values, count)
  local total = 0
  for place = 1, count do
    local square = 0
    for n = place, #values, count do
      square = square + values[n] ^ 2
    end
    total = norm == "max" and math.max(total, square ^ 0.5) or total + (norm == "l2" and square or square ^ 0.5)
  end
  return total
end

return norms
