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

---Where to slice across an axis: halfway, or if that starts with one fluid only, through the most even mix.
---@param flow neap.Flow
---@param axis integer
---@return number
local function slice_at(flow, axis)
  local grid, others = flow.grid, { table.unpack(neap.axis_names, 1, 3) }
  table.remove(others, axis)
  local layers = flow.kind:sum("fluids_in_layer", function(c)
    return neap.where(flow.is_solid(c), 0, neap.vec(c.phase, 1 - c.phase))
  end, { along = others })(flow)
  local function lesser(layer) return math.min(layers[1][layer + 1], layers[2][layer + 1]) end
  local best = grid.cells[axis] // 2
  for layer = 0, lesser(best) < 1 and grid.cells[axis] - 1 or -1 do
    if lesser(layer) >= 1 and lesser(layer) > lesser(best) then best = layer end
  end
  return grid.origin[axis] + (best + 0.5) * grid.spacing[axis]
end

---The default pictures in 3-D: the interface, seen upright, and vertical slices.
---@param flow neap.Flow
---@param names string[] Of the fields to show.
---@param vorticity fun(c: neap.Cell, about: string): neap.Value
---@return table
function pictures.in_space(flow, names, vorticity)
  local pull = neap.abs(flow.fluids.gravity)
  local up = pull.z > math.max(pull.x, pull.y) and "z" or pull.x > pull.y and "x" or "y"
  local across = up == "z" and 2 or 3
  local slice = { [neap.axis_names[across]] = slice_at(flow, across) }
  local all = { interface = { surface = pictures.phase(flow), level = 0.5, view = { up = up } } }
  all.vorticity = { show = function(c) return vorticity(c, neap.axis_names[across]) end, slice = slice }
  for _, name in ipairs(names) do
    all[name] = { show = name, slice = slice }
  end
  all.phase.colours = { 0, 1 }
  return all
end

return pictures
