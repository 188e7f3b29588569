-- Draws a field into the moving bodies from the fluid, so that it has no slope across their surfaces, and a cell that
-- is uncovered has its neighbours' value. In each call a cell takes a mean of those that lie further out.
local neap = require "neap"

local LEAST_WEIGHT = 1e-3 -- Of a cell, for where the distance is flat.

---@param flow neap.Flow
---@param field neap.Field
---@param is_within fun(c: neap.Cell): neap.Value It can read the names of the bodies' cover.
---@return fun()
return function(flow, field, is_within)
  local bodies = flow.moving --[[@as neap.Bodies]]
  local own = { body_value = field, body_change = field:like { name = field.name, boundaries = false } }
  for name, cover in pairs(bodies.cover.names) do
    own[name] = cover
  end
  local kind, state = flow:extend(own)
  local find = kind:kernel("extend", function(c)
    local sum, total = 0, 0
    for axis = 1, c.dim do
      for step = -1, 1, 2 do
        local beside = c:along(axis, step)
        local weight = neap.max(beside.body_distance - c.body_distance, 0) + LEAST_WEIGHT * c.spacing[axis]
        sum, total = sum + weight * (beside.body_value - c.body_value), total + weight
      end
    end
    return { body_change = neap.where(is_within(c), sum / total, 0) }
  end, { check_rounding = false })
  local add = kind:kernel(
    "add_extension",
    function(c) return { body_value = c.body_value + c.body_change } end,
    { check_rounding = false }
  )
  find, add = bodies:near(find, state), bodies:near(add, state)
  return function()
    find()
    add()
  end
end
