-- Says where a shape lies, for the message about one that does not fit. It is often in the wrong units.
local neap = require "neap"

local TOO_FAR = 1e20 -- A shape with no ends reaches further.

---@param low number[]
---@param high number[]
---@param dim integer
---@return string
local function ranges(low, high, dim)
  local parts = {}
  for axis = 1, dim do
    local is_known = high[axis] - low[axis] < TOO_FAR and high[axis] >= low[axis]
    parts[#parts + 1] = is_known and ("%s = %.6g to %.6g"):format(neap.axis_names[axis], low[axis], high[axis]) or nil
  end
  return table.concat(parts, ", ")
end

---@param shape neap.Shape
---@param grid neap.Grid
---@return string sentence To follow another. It is empty if the shape's ends are not known.
return function(shape, grid)
  local low, high = shape:bounds(grid)
  local spans = ranges(low, high, grid.dim)
  if spans == "" then return "" end
  local domain = ranges(grid.origin, neap.vec(grid.origin) + grid.size, grid.dim)
  local lengths = neap.vec(grid.dim, function(axis) return high[axis] - low[axis] end)
  local size = neap.max(neap.where(neap.lt(lengths, TOO_FAR), lengths, 0))
  local is_misfit = size > 2 * neap.max(grid.size) or size < neap.max(grid.spacing)
  local remedy = is_misfit and "; if it is in other units, use shape:scale" or ""
  return (". It spans %s, and the domain %s%s"):format(spans, domain, remedy)
end
