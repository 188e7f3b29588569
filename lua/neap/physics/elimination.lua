-- Solves a x = b by Gauss and Jordan's elimination, which needs no pivots for a matrix near a positive definite one.
local neap = require "neap"

---@param a neap.Value[] Its rows, which are overwritten.
---@param b neap.Value
---@return neap.Value
return function(a, b)
  for i = 1, #b do
    for j = 1, #b do
      local factor = j ~= i and a[j][i] / a[i][i] or 0
      a[j], b[j] = a[j] - factor * a[i], b[j] - factor * b[i]
    end
  end
  return neap.vec(#b, function(i) return b[i] / a[i][i] end)
end
