-- The share of each cell that lies in a shape. A cell is split into parts, and each part is cut by the plane that the
-- shape's value and slope give there. The slope is that between the same parts of the cells on each side,
-- limited so that a corner spills nothing.
local Sampler = require "neap.numerics.geometry.sampler"
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"
local planes = require "neap.numerics.planes"
local wrap = require "neap.numerics.geometry.wrap"

local vec, where = neap.vec, neap.where

local PARTS = { 8, 8, 4 } -- Along each axis, by dimension.
local PURE = 1e-5 -- A part that is nearer than this to full or empty is so: its surface lies on a face.

local Sampled = neap.kind { fields = { share = neap.scalar, distance = neap.scalar } }

local add_part = Sampled:kernel("add_share", function(c)
  local parts = PARTS[c.dim]
  local rise = vec(c.dim, function(axis)
    local behind, ahead = c.distance - c:along(axis, -1).distance, c:along(axis, 1).distance - c.distance
    local is_one_sided = neap.eq(behind, 0) & neap.eq(c.index[axis], 0)
      | neap.eq(ahead, 0) & neap.eq(c.index[axis], c.cells[axis] - 1)
    return where(is_one_sided, behind + ahead, neap.limiters.mc(behind, ahead)) / parts
  end)
  local scale = neap.max(neap.max(neap.abs(rise)), 1e-3 * neap.abs(c.distance), 1e-30)
  local inside = planes.share(rise / scale, -c.distance / scale)
  inside = where(neap.lt(inside, PURE), 0, where(neap.lt(1 - PURE, inside), 1, inside))
  return { share = c.share + inside / parts ^ c.dim }
end, { check_rounding = false })

---@param solid neap.Solid
---@param into neap.Field
return function(solid, into)
  local grid, stored = into.grid, { precision = into.precision == "f64" and "f64" or "f32" }
  local sampler, parts = Sampler.new(grid, stored.precision, 0), PARTS[grid.dim]
  local whole = { operation = "union", parts = wrap(solid, sampler) }
  local state = neap.state(grid, {
    share = neap.scalar(stored),
    distance = { type = neap.scalar(stored), rest = neap.neumann(0) },
  })
  for n = 0, parts ^ grid.dim - 1 do
    local offset = vec(3, function(axis)
      return axis <= grid.dim and (0.5 - (n // parts ^ (axis - 1) % parts + 0.5) / parts) * grid.spacing[axis] or 0
    end)
    sampler:distance(placement.placed(whole, { turn = placement.UPRIGHT, offset = offset, scale = 1 }), state.distance)
    add_part(state)
  end
  into:set(state.share)
  state.share:discard()
  state.distance:discard()
  sampler:release()
end
