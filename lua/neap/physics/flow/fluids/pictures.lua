-- How pictures show the interface between two fluids.
local neap = require "neap"

local pictures = {}

---A solid cell takes the phase of the fluid round it, or an obstacle would seem to be wrapped in the second fluid.
---@param flow neap.Flow
---@return string|fun(c: neap.Cell): neap.Value
function pictures.phase(flow)
  if not flow.geometry.has_bodies then return "phase" end
  local function round(c, axis)
    if axis == 0 then return neap.where(flow.is_solid(c), 0, neap.vec(c.phase, 1)) end
    return round(c:along(axis, -1), axis - 1) + round(c, axis - 1) + round(c:along(axis, 1), axis - 1)
  end
  return function(c)
    local sums = round(c, c.dim)
    return neap.where(flow.is_solid(c), sums[1] / neap.max(sums[2], 1), c.phase)
  end
end

---The default pictures in 3-D: the interface, seen upright, and vertical slices.
---@param flow neap.Flow
---@param names string[] Of the fields to show.
---@param vorticity fun(c: neap.Cell, about: string): neap.Value
---@return table
function pictures.in_space(flow, names, vorticity)
  local pull, grid = neap.abs(flow.fluids.gravity), flow.grid
  local up = pull.z > math.max(pull.x, pull.y) and "z" or pull.x > pull.y and "x" or "y"
  local across = up == "z" and 2 or 3
  local slice = { [neap.axis_names[across]] = grid.origin[across] + grid.size[across] / 2 }
  local all = { interface = { surface = pictures.phase(flow), level = 0.5, view = { up = up } } }
  all.vorticity = { show = function(c) return vorticity(c, neap.axis_names[across]) end, slice = slice }
  for _, name in ipairs(names) do
    all[name] = { show = name, slice = slice }
  end
  return all
end

return pictures
