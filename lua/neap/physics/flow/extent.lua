-- Says where a shape lies, for the message about one that does not fit. It is often in the wrong units.
local coordinate = require "neap.physics.coordinate"
local neap = require "neap"

local TOO_FAR = 1e20 -- A shape with no ends reaches further.

---@param low number[]
---@param high number[]
---@param grid neap.Grid
---@return string
local function ranges(low, high, grid)
  local parts = {}
  for axis = 1, grid.dim do
    if high[axis] - low[axis] < TOO_FAR and high[axis] >= low[axis] then
      local from, to = coordinate(grid, axis, low[axis]), coordinate(grid, axis, high[axis])
      parts[#parts + 1] = ("%s = %s to %s"):format(neap.axis_names[axis], from, to)
    end
  end
  return table.concat(parts, ", ")
end

---@param shape neap.Shape
---@param grid neap.Grid
---@return string sentence To follow another. It is empty if the shape's ends are not known.
return function(shape, grid)
  local low, high = shape:bounds(grid)
  local spans = ranges(low, high, grid)
  if spans == "" then return "" end
  local domain = ranges(grid.origin, neap.vec(grid.origin) + grid.size, grid)
  local lengths = neap.vec(grid.dim, function(axis) return high[axis] - low[axis] end)
  local size = neap.max(neap.where(neap.lt(lengths, TOO_FAR), lengths, 0))
  local is_misfit = size > 2 * neap.max(grid.size) or size < neap.max(grid.spacing)
  local remedy = is_misfit and "; if it is in other units, use shape:scale" or ""
  return (". It spans %s, and the domain %s%s"):format(spans, domain, remedy)
end
