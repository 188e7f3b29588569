-- The distance from a flow's obstacles and moving bodies, for pictures.
local neap = require "neap"

local where = neap.where

local NEAR = 3 -- Cells. Further off, the distance need not be known.
local THIN, GROWTH = 0.5, 0.9 -- Cells.

---A part that is thinner than a cell would show with holes, so it grows into the cells on both its sides.
---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value
local function from_obstacles(c, geometry)
  local touches, cell = neap.lt(c.wall_distance, 0), neap.max(c.spacing)
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      touches = touches | neap.le(geometry:fraction(c, axis, step), 1) & neap.ge(c:along(axis, step).wall_distance, 0)
    end
  end
  local function beside(n) return c(n % 3 - 1, n // 3 % 3 - 1, c.dim == 3 and n // 9 % 3 - 1 or 0).wall_distance end
  local deepest = neap.min(neap.vec(3 ^ c.dim, beside))
  return c.wall_distance - where(touches & neap.gt(deepest, -THIN * cell), GROWTH * cell, 0)
end

---@param flow neap.Flow
---@return fun(into: neap.Field, region?: table)
return function(flow)
  local geometry = flow.geometry
  local scalar = neap.scalar
  local Solids = neap.kind {
    fields = { drawn = scalar, wall_distance = scalar, wall_reach = neap.components(6), body_distance = scalar },
  }
  local has_moving = flow.moving and true
  local write = Solids:kernel("solids", function(c)
    local far = NEAR * neap.max(c.spacing)
    local distance = geometry.has_bodies and from_obstacles(c, geometry) or far
    return { drawn = neap.clamp(has_moving and neap.min(distance, c.body_distance) or distance, -far, far) }
  end, { check_rounding = false })
  return function(into, region)
    local cover = flow.moving and flow.moving.cover
    write {
      drawn = into,
      region = region,
      wall_distance = geometry.distance or nil,
      wall_reach = geometry.reach or nil,
      body_distance = cover and cover.names.body_distance or nil,
    }
  end
end
