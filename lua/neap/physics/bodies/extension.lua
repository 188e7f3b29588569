-- Draws a field into the moving bodies from the fluid, so that a cell that is uncovered has a value that fits its
-- neighbours'. In each call a cell takes a mean of those that lie further out.
local neap = require "neap"

local LEAST_WEIGHT = 1e-3 -- Of a cell, for where the distance is flat.

---@param flow neap.Flow
---@param field neap.Field
---@param is_within fun(c: neap.Cell): neap.Value It can read the names of the bodies' cover.
---@param slope? fun(c: neap.Cell): neap.Value At which the field rises into the bodies. By default 0.
---@return fun()
return function(flow, field, is_within, slope)
  local bodies = flow.moving --[[@as neap.Bodies]]
  local own = { body_value = field, body_change = field:like { name = field.name, boundaries = false } }
  neap.check.merge(own, bodies.cover.names)
  local kind, state = flow:extend(own)
  local find = kind:kernel("extend", function(c)
    local sum, total, rise = 0, 0, slope and slope(c) or 0
    for axis = 1, c.dim do
      for step = -1, 1, 2 do
        local beside = c:along(axis, step)
        local further = beside.body_distance - c.body_distance
        local weight = neap.max(further, 0) + LEAST_WEIGHT * c.spacing[axis]
        sum, total = sum + weight * (beside.body_value - c.body_value + rise * further), total + weight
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
