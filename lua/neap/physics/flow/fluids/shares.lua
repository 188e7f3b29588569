-- A fluid's share of each cell at the start. The method treats a cell that an obstacle cuts as whole, so a surface that
-- crosses the wall stays flat only with the shares of whole cells. But where a shape ends along the wall, those would
-- leave a film of the other fluid. Then only the part of each cell that is outside the obstacles counts.
local neap = require "neap"

local abs, where = neap.abs, neap.where

local PARALLEL = math.cos(math.rad(1))
local GAP = 0.05 -- Of a cell: a shape that ends this near a wall is meant to touch it.

---By the steeper side along each axis, as the distance rises again behind a thin wall.
---@param c neap.Cell
---@param name string A field of distances.
---@return neap.Value normal
---@return neap.Value gap In cells.
local function surface(c, name)
  local rise = neap.vec(c.dim, function(axis)
    local behind, ahead = c[name] - c:along(axis, -1)[name], c:along(axis, 1)[name] - c[name]
    return where(neap.gt(abs(behind), abs(ahead)), behind, ahead)
  end)
  local length = neap.max(neap.norm(rise), 1e-30)
  return rise / length, c[name] / length
end

---@param c neap.Cell
---@return neap.Value # Whether the shape's surface cuts the cell along a wall, on it or behind it.
local function follows_wall(c)
  local normal, gap = surface(c, "own")
  local wall_normal, wall_gap = surface(c, "wall")
  local cosine = neap.dot(normal, wall_normal)
  local is_behind = neap.gt(where(neap.gt(cosine, 0), gap, -gap), wall_gap - GAP)
  return neap.gt(c.wall, 0) & neap.gt(c.phase * (1 - c.phase), 0) & neap.gt(abs(cosine), PARALLEL) & is_behind
end

---What lies behind a wall that is thinner than the cell does not count either. Where the shape turns away from that
---wall, the cell is like the next one on its own side.
---@param c neap.Cell
---@return table
local function own_side(c)
  local phase = c.phase
  for n = 0, 2 * c.dim - 1 do
    local beside = c:along(n // 2 + 1, n % 2 * 2 - 1)
    local normal = surface(beside, "wall")
    for axis = 1, c.dim do
      local is_across = axis ~= n // 2 + 1 and neap.eq(abs(normal[axis]), neap.max(abs(normal)))
      local further = where(neap.gt(normal[axis], 0), c:along(axis, 1).phase, c:along(axis, -1).phase)
      phase = where(neap.all(is_across, follows_wall(beside), neap.gt(c.phase * (1 - c.phase), 0)), further, phase)
    end
  end
  return { phase = where(follows_wall(c), where(neap.lt(c.own, 0), 1, 0), phase) }
end

---@param shape neap.Shape
---@param phase neap.Field
---@param obstacles any As the user gave them. The geometry refuses what is not a shape.
return function(shape, phase, obstacles)
  shape:shares(phase)
  local parts = {}
  for _, part in pairs(type(obstacles) == "table" and not neap.shapes.is(obstacles) and obstacles or { obstacles }) do
    parts[#parts + 1] = neap.shapes.is(part) and part or nil
  end
  if not parts[1] then return end
  local walls = neap.shapes.union(table.unpack(parts))
  local mirrored = { type = neap.scalar { precision = phase.precision }, rest = neap.neumann(0) }
  local state = neap.state(phase.grid, { phase = mirrored, own = mirrored, wall = mirrored })
  state.phase:set(phase)
  shape:fill(state.own)
  walls:fill(state.wall)
  if state:max("has_film", function(c) return where(follows_wall(c), 1, 0) end)(state) > 0 then
    shape:shares(state.phase, walls)
    state:kernel("own_side", own_side)(state)
    phase:set(state.phase)
  end
  for _, name in ipairs(state.kind.names) do
    state[name]:discard()
  end
end
