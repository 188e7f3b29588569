-- Obstacles on a staggered grid (Luchini et al. 2025). A face inside one is closed, and holds no velocity. Beside it,
-- the viscous term takes the zero at the true surface, which adds only to its diagonal: a drag on the open face.
local neap = require "neap"

local where, lt, vec = neap.where, neap.lt, neap.vec
local NEAREST = 0.02 -- Of a cell: a face any nearer to the surface is closed.

---A solid cell with fluid on both sides, in a wall so thin that both its faces could seem open.
---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function is_sheet(c, axis)
  local below, above = c:along(axis, -1).distance, c:along(axis, 1).distance
  return lt(c.distance, 0)
    & lt(0, neap.min(below, above))
    & lt(c.spacing[axis] / 2, below + above - 2 * c.distance)
end

---@param c neap.Cell On a face.
---@param axis integer
---@return neap.Value
local function is_closed(c, axis)
  return lt(c.distance, NEAREST * c.spacing[axis])
    | is_sheet(c:along(axis, -0.5), axis)
    | is_sheet(c:along(axis, 0.5), axis)
end

local Walls =
  neap.kind { fields = { distance = neap.scalar, open = neap.faces, drag = neap.faces }, params = { "viscosity" } }

local close = Walls:kernel("close_faces", function(c)
  return { open = vec(c.dim, function(axis) return where(is_closed(c, axis), 0, 1) end) }
end)

local measure = Walls:kernel("wall_drag", function(c)
  local drag = 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local beside = c:along(axis, step)
      local excess = neap.max(-beside.distance / neap.max(c.distance, NEAREST * c.spacing[axis]), -1)
      drag = drag + (1 - beside.open) * (neap.min(excess, 1 / NEAREST) / c.spacing[axis] ^ 2)
    end
  end
  return { drag = c.viscosity * c.open * drag }
end)

---Fills `open`, with 1 or 0, and `drag`, with a rate.
---@param flow neap.Flow
---@param open neap.Field
---@param drag neap.Field
return function(flow, open, drag)
  local names = { distance = flow.distance, open = open, drag = drag, viscosity = flow.viscosity }
  -- A solid cell keeps the faces that lie in the fluid, which is more accurate, unless scalars would pass through it.
  if flow.scalars[1] then
    open:set(flow.geometry.open)
  else
    close(names)
  end
  measure(names)
end
