-- The interface's normal where it meets a wall at the contact angle theta, measured through the first fluid:
--   n = cos(theta) n_wall + sin(theta) t,   where t lies along the wall and points out of that fluid.
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local gt, vec, where = neap.gt, neap.vec, neap.where

local FILM = 0.1 -- An interface that is nearer than this sine to lying along a wall has no clear direction t.
local FAR = 10 -- Cells from an obstacle: beyond the reach of any column.

---@class neap.Contact
---@field flow neap.Flow
---@field names table<string, neap.Field> What a state needs for the functions of the cell.
local Contact = {}
Contact.__index = Contact

---@param vector neap.Value
---@param least number
---@return neap.Value
local function unit(vector, least) return vector / neap.max(neap.norm(vector), least) end

---@param c neap.Cell Beside an obstacle.
---@return neap.Value n
---@return neap.Value t
function Contact:on_obstacle(c)
  local n = -unit(slopes.youngs(c, self.flow.geometry) * (c.spacing[1] / c.spacing), 1e-12)
  local t = unit(n - neap.dot(n, c.wall_normal) * c.wall_normal, FILM)
  return c.wall_cosine * c.wall_normal + neap.sqrt(1 - c.wall_cosine ^ 2) * t, t
end

---@param c neap.Cell Near an obstacle.
---@param point neap.Value On the interface, from the centre.
---@return neap.Value way From there to the contact line, along an interface that is straight.
---@return neap.Value gap From there to the obstacle's true surface.
function Contact:way_to_obstacle(c, point)
  local gap, _, t = c.wall_gap + neap.dot(point, c.wall_normal), self:on_obstacle(c)
  return gap * (c.wall_cosine / neap.sqrt(1 - c.wall_cosine ^ 2) * t - c.wall_normal), gap
end

---A side with a right angle needs nothing, as its ghost cells are mirrors.
---@param c neap.Cell At a centre.
---@param axis integer
---@param step integer
---@param elsewhere neap.Value
---@return neap.Value n_axis On the face to that side, if it is a wall.
function Contact:normal(c, axis, step, elsewhere)
  local flow, value = self.flow, elsewhere
  for _, side in ipairs(flow.sides) do
    local angle = side.axis == axis and side.outward == step and flow.fluids.side_angles[side.name]
    if angle then value = where(self.is_at(c, side), -step * math.cos(angle), value) end
  end
  if not flow.geometry.has_bodies then return value end
  return where(gt(flow.geometry:opening(c:along(axis, step / 2), axis), 0), value, self:on_obstacle(c)[axis])
end

---@param c neap.Cell
---@param side neap.Side
---@return neap.Value
function Contact.is_at(c, side) return neap.eq(c.index[side.axis], side.outward < 0 and 0 or c.cells[side.axis] - 1) end

---Whether a wall sets the normal on any of a cell's faces.
---@param c neap.Cell
---@return neap.Value
function Contact:touches(c)
  local flow, found = self.flow, false
  for _, side in ipairs(flow.sides) do
    if flow.fluids.side_angles[side.name] then found = neap.any(found, self.is_at(c, side)) end
  end
  return neap.any(found, flow.geometry.has_bodies and neap.lt(neap.min(c.open_faces), 1))
end

---Whether an interface that ends in a cell could pull along an axis. At a right angle it does not along the side.
---@param c neap.Cell
---@param axis integer
---@return neap.Value
function Contact:may_pull(c, axis)
  local found = self:touches(c)
  for _, side in ipairs(self.flow.sides) do
    if side.axis == axis or self.flow.fluids.beyond[side.name] then found = neap.any(found, self.is_at(c, side)) end
  end
  return found
end

---The pull of the interface on the obstacle beside a cell, for each unit of volume and of surface tension.
---@param c neap.Cell
---@return neap.Value
function Contact:pull(c)
  local geometry, wall, cosine = self.flow.geometry, c.wall_normal, c.wall_cosine
  local area = neap.total(2 * (1 - c.open_faces) * neap.abs(wall) / c.spacing)
  -- The wall's own cells are wet by their shares, so the slope of those along it is the length of the contact line.
  local slope = vec(c.dim, function(axis) return slopes.central(c, geometry, axis) / c.spacing[axis] end)
  local along = slope - neap.dot(slope, wall) * wall
  return where(geometry:is_solid(c), 0, area * (neap.sqrt(1 - cosine ^ 2) * neap.norm(along) * wall + cosine * along))
end

---@param flow neap.Flow
---@return table<string, neap.Field>
local function survey_obstacles(flow)
  local geometry, stored = flow.geometry, { precision = flow.p.precision }
  local state = neap.state(flow.grid, {
    wall_normal = neap.vector(stored),
    wall_cosine = neap.scalar(stored),
    wall_gap = neap.scalar(stored),
    distance = geometry.distance,
    solid = geometry.solid,
    open_faces = geometry.open,
    nearest_body = geometry.nearest,
  })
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
    local gap = neap.clamp(c.distance / neap.max(neap.norm(gradient), 1e-6), 0, FAR * neap.max(c.spacing))
    return { wall_normal = unit(gradient, 1e-6), wall_cosine = cosine, wall_gap = gap }
  end)
  geometry:derive(function() survey(state) end)
  return { wall_normal = state.wall_normal, wall_cosine = state.wall_cosine, wall_gap = state.wall_gap }
end

---@param flow neap.Flow
---@return neap.Contact
return function(flow)
  return setmetatable({ flow = flow, names = flow.geometry.has_bodies and survey_obstacles(flow) or {} }, Contact)
end
