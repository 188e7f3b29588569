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
local DISTANCES = { "distance", "wall" }

---@param c neap.Cell
---@param name string A field of distances.
---@return neap.Value share Of the part.
---@return neap.Value rise Across the part.
local function cut(c, name)
  local rise = vec(c.dim, function(axis)
    local behind, ahead = c[name] - c:along(axis, -1)[name], c:along(axis, 1)[name] - c[name]
    local is_one_sided = neap.eq(behind, 0) & neap.eq(c.index[axis], 0)
      | neap.eq(ahead, 0) & neap.eq(c.index[axis], c.cells[axis] - 1)
    return where(is_one_sided, behind + ahead, neap.limiters.mc(behind, ahead)) / PARTS[c.dim]
  end)
  local scale = neap.max(neap.max(neap.abs(rise)), 1e-3 * neap.abs(c[name]), 1e-30)
  local inside = planes.share(rise / scale, -c[name] / scale)
  return where(neap.lt(inside, PURE), 0, where(neap.lt(1 - PURE, inside), 1, inside)), rise / scale
end

---@param c neap.Cell
---@return table
local function add_part(c) return { share = c.share + cut(c, "distance") / PARTS[c.dim] ^ c.dim } end

---Within a part, the two surfaces are taken to be parallel.
---@param c neap.Cell
---@return table
local function add_open_part(c)
  local inside, rise = cut(c, "distance")
  local closed, wall_rise = cut(c, "wall")
  inside = where(neap.lt(neap.dot(rise, wall_rise), 0), neap.min(inside, 1 - closed), neap.max(inside - closed, 0))
  return { share = c.share + inside, room = c.room + 1 - closed }
end

---@param c neap.Cell
---@return table
local function share_of_room(c) return { share = neap.min(c.share / neap.max(c.room, PURE), 1) } end

---@param solid neap.Solid
---@param into neap.Field
---@param walls? neap.Solid
return function(solid, into, walls)
  local grid, stored = into.grid, { precision = into.precision == "f64" and "f64" or "f32" }
  local sampler, parts = Sampler.new(grid, stored.precision, 0), PARTS[grid.dim]
  local fields, wrapped = { share = neap.scalar(stored), room = walls and neap.scalar(stored) }, {}
  for n, given in ipairs { solid, walls } do
    fields[DISTANCES[n]] = { type = neap.scalar(stored), rest = neap.neumann(0) }
    wrapped[n] = { operation = "union", parts = wrap(given, sampler) }
  end
  local state = neap.state(grid, fields)
  local add = state:kernel("add_share", walls and add_open_part or add_part, { check_rounding = false })
  for n = 0, parts ^ grid.dim - 1 do
    local offset = vec(3, function(axis)
      return axis <= grid.dim and (0.5 - (n // parts ^ (axis - 1) % parts + 0.5) / parts) * grid.spacing[axis] or 0
    end)
    for which, whole in ipairs(wrapped) do
      local moved = placement.placed(whole, { turn = placement.UPRIGHT, offset = offset, scale = 1 })
      sampler:distance(moved, state[DISTANCES[which]])
    end
    add(state)
  end
  if walls then state:kernel("share_of_room", share_of_room)(state) end
  into:set(state.share)
  for _, name in ipairs(state.kind.names) do
    state[name]:discard()
  end
  sampler:release()
end
