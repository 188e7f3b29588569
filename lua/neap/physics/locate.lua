-- Finds where something is wrong, for a message.
local coordinate = require "neap.physics.coordinate"
local neap = require "neap"

---@param state neap.State
---@param holds fun(c: neap.Cell): neap.Value A condition.
---@return string? place The coordinates of the first cell in which it holds, if there is one.
return function(state, holds)
  local region, place = {}, {}
  for axis, name in ipairs { table.unpack(neap.axis_names, 1, state.grid.dim) } do
    local first = state:min("place", function(c) return neap.where(holds(c), c.index[axis], math.huge) end)
    region[name] = math.tointeger(first(state, { region = region }))
    if not region[name] then return nil end
    place[axis] = coordinate(state.grid, axis, state.grid:centres(axis)[region[name] + 1])
  end
  return table.concat(place, ", ")
end
