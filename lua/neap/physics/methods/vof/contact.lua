-- The walls on which the interface may end. It meets each at the contact angle theta, measured through the first fluid:
--   n . n_wall = cos(theta).
local neap = require "neap"

local vec, where = neap.vec, neap.where

local TOUCH = 0.6 -- Of a cell's extent toward a wall.
local FAR = 10 -- Cells from an obstacle: beyond the reach of its contact angle.
local FRICTION = 3 -- In cos(theta), at the speed sqrt(sigma / (rho dx)).
local FIT_ERROR, MOST_FRICTION = 0.15, 0.1 -- In cos(theta): for each radian that n turns in a cell, and in all.
local SLANT_ERROR = 2 -- What a wall's steps add to FIT_ERROR, over the squared sine of its slope across the grid.
local FADE = 4 -- `wall_nearness` is at least 1 within two cells of an obstacle, and falls to 0 over this many.

---@class neap.Contact
---@field flow neap.Flow
---@field names table<string, neap.Field> What a state needs for the functions of the cell.
local Contact = {}
Contact.__index = Contact

---@alias neap.ContactWall { normal: neap.Value, cosine: neap.Value, gap: neap.Value, side?: neap.Side }

---A side with a right angle is left out, as its ghost cells are mirrors.
---@param c neap.Cell
---@return neap.ContactWall[] # Gaps are from the centre.
function Contact:walls(c)
  local flow, walls = self.flow, {}
  if flow.geometry.has_bodies then walls[1] = { normal = c.wall_normal, cosine = c.wall_cosine, gap = c.wall_gap } end
  for _, side in ipairs(flow.sides) do
    local angle, axis = flow.fluids.side_angles[side.name], side.axis
    local cells = side.outward < 0 and c.index[axis] or c.cells[axis] - 1 - c.index[axis]
    local normal = vec(c.dim, function(d) return d == axis and -side.outward or 0 end)
    local gap = (cells + 0.5) * c.spacing[axis]
    walls[#walls + 1] = angle and { normal = normal, cosine = math.cos(angle), gap = gap, side = side }
  end
  return walls
end

---Our own term. The fit's errors do work on a contact line, which would keep a thin liquid trembling and drive a drop
---along its wall. So the line has a friction, as in Blake and Haynes (1969). It need be no greater than those errors,
---and more would slow a meniscus.
---@param c neap.Cell
---@param wall neap.ContactWall
---@param n neap.Value
---@param turn neap.Value How far n turns in a cell.
---@param slowness neap.Value 1 / sqrt(sigma / (rho dx)).
---@return neap.Value # What cos(theta) loses.
function Contact.friction(c, wall, n, turn, slowness)
  local u = wall.side and wall.side.kind == "wall" and c.u - wall.side.velocity(c) or c.u
  local advance = neap.dot(u, n) / neap.sqrt(neap.max(1 - wall.cosine ^ 2, 0.1))
  local slant = 1 - neap.max(wall.normal ^ 2)
  local most = neap.min((FIT_ERROR + SLANT_ERROR * slant) * neap.abs(turn), MOST_FRICTION)
  return neap.clamp(FRICTION * slowness * advance, -most, most)
end

---Whether one of those walls cuts or bounds a cell.
---@param c neap.Cell
---@return neap.Value
function Contact:touches(c)
  local found = self.flow.geometry.has_bodies and neap.lt(neap.min(c.open_faces), 1)
  for _, wall in ipairs(self:walls(c)) do
    found = neap.any(found, neap.lt(wall.gap, TOUCH * neap.dot(neap.abs(wall.normal), c.spacing)))
  end
  return found
end

---@param flow neap.Flow
---@return table<string, neap.Field>
local function survey_obstacles(flow)
  local geometry, stored = flow.geometry, { precision = flow.p.precision }
  local own = { wall_normal = neap.vector(stored), wall_cosine = neap.scalar(stored), wall_gap = neap.scalar(stored) }
  own.wall_nearness = { type = neap.scalar(stored), rest = neap.neumann(0) }
  local state = neap.state(flow.grid, neap.check.merge(own, geometry.names, { distance = geometry.distance }))
  local survey = state:kernel("wall_normals", function(c)
    local function slope(axis)
      local sum, count = 0, 0
      for step = -1, 1, 2 do -- The distance rises again behind a thin wall.
        local beside = c:along(axis, step)
        local counts = where(geometry:is_solid(beside), 1, geometry:opening(c:along(axis, step / 2), axis))
        sum, count = sum + counts * step * (beside.distance - c.distance), count + counts
      end
      return sum / (neap.max(count, 1) * c.spacing[axis])
    end
    local cosine = 0
    for number, angle in pairs(flow.fluids.body_angles) do
      cosine = where(neap.eq(geometry:body(c), number), math.cos(angle), cosine)
    end
    local gradient = neap.clamp(vec(c.dim, slope), -2, 2)
    local length = neap.max(neap.norm(gradient), 1e-6)
    local gap = neap.clamp(c.distance / length, 0, FAR * neap.max(c.spacing))
    return { wall_normal = gradient / length, wall_cosine = cosine, wall_gap = gap }
  end)
  local spread = state:kernel("wall_nearness", function(c)
    local beside = 0
    for axis = 1, c.dim do
      beside = neap.max(beside, c:along(axis, -1).wall_nearness, c:along(axis, 1).wall_nearness)
    end
    return { wall_nearness = where(neap.lt(neap.min(c.open_faces), 1), 1 + 1 / FADE, neap.max(beside - 1 / FADE, 0)) }
  end)
  geometry:derive(function()
    survey(state)
    state.wall_nearness:set(0)
    for _ = 0, FADE do
      spread(state)
    end
  end)
  local names = {}
  for _, name in ipairs { "wall_normal", "wall_cosine", "wall_gap", "wall_nearness" } do
    names[name] = state[name]
  end
  return names
end

---@param flow neap.Flow
---@return neap.Contact
return function(flow)
  return setmetatable({ flow = flow, names = flow.geometry.has_bodies and survey_obstacles(flow) or {} }, Contact)
end
