-- Solves a x = b by Gauss and Jordan's elimination, which needs no pivots for a matrix near a positive definite one.
local neap = require "neap"

---@param rows neap.Value[] Of a.
---@param right neap.Value
---@return neap.Value
return function(rows, right)
  local function copy(vector) return neap.vec(#right, function(i) return vector[i] end) end
  local a, b = {}, copy(right)
  for i, row in ipairs(rows) do
    a[i] = copy(row)
  end
  for i, pivot in ipairs(a) do
    for j, row in ipairs(a) do
      if j ~= i then
        local factor = row[i] / pivot[i]
        for k = i + 1, #b do
          row[k] = row[k] - factor * pivot[k]
        end
        b[j] = b[j] - factor * b[i]
      end
    end
  end
  return neap.vec(#b, function(i) return b[i] / a[i][i] end)
end
