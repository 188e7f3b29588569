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

return norms
