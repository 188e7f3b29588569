-- The surface of an obstacle, a moving body or a side, as the points where it cuts the links between cell centres.
-- Its functions of the cell serve kernels, and the cells of a patch on the host.
local neap = require "neap"

local all, eq, le, vec, where = neap.all, neap.eq, neap.le, neap.vec, neap.where
local check = neap.check

local UNCUT = 1000
local LEVEL = 1e-4 -- Of a cell: crossings that differ by less lie in a plane of the grid.
local SMOOTH = 0.5 -- The most that a slope of the distance may change in a cell, short of a ridge.

---@class neap.Surface
---@field label string For messages.
---@field holder { region: table } Has the cells beside it, wherever it now is.
---@field number integer|false Its value in the field `solid`.
---@field body neap.MovingBody|false
---@field side neap.Side|false
---@field fraction fun(c: any, axis: integer, step: integer): neap.Value Of a link, before this or a like surface.
---@field owns fun(c: any, axis: integer, step: integer): neap.Value Whether a link that is cut is cut by this one.
---@field distance fun(c: any): neap.Value
local Surface = neap.class "surface"

---@param body neap.Body
---@return table
local function fixed(body)
  return {
    label = "the obstacle " .. check.show(body.name),
    fraction = function(c, axis, step) return c.wall_reach[2 * axis + (step - 1) // 2] end,
    owns = function(c, axis, step)
      local beyond = c:along(axis, step).solid
      return eq(where(neap.gt(beyond, 0), beyond, c.nearest_body), c.wall_number)
    end,
    distance = function(c) return c.wall_distance end,
  }
end

---@param body neap.MovingBody
---@return table
local function moving(body)
  return {
    label = body.label,
    body = body,
    fraction = function(c, axis, step)
      local here, beyond = c.body_distance, c:along(axis, step).body_distance
      return where(neap.lt(beyond, 0), neap.max(here, 0) / neap.max(here - beyond, 1e-30), UNCUT)
    end,
    owns = function(c, axis, step) return eq(c:along(axis, step).solid, c.wall_number) end,
    distance = function(c) return c.body_distance end,
  }
end

---@param side neap.Side
---@param grid neap.Grid
---@return table
local function of_side(side, grid)
  local last = side.outward < 0 and 0 or grid.cells[side.axis] - 1
  return {
    label = ("the %s %s"):format(side.name, side.kind),
    holder = { region = side.layer },
    side = side,
    fraction = function(c, axis, step)
      return where(all(axis == side.axis and step == side.outward, eq(c.index[axis], last)), 0.5, UNCUT)
    end,
    owns = function() return true end,
    distance = function(c) return (side.outward * (last - c.index[side.axis]) + 0.5) * c.spacing[side.axis] end,
  }
end

---@param flow neap.Flow
---@return table<any, neap.Surface> By name. An obstacle hides a side of the same name.
function Surface.all(flow)
  local named = {}
  local function add(name, surface, body)
    surface.holder, surface.number = surface.holder or body, body and body.number or false
    surface.body, surface.side = surface.body or false, surface.side or false
    named[name] = setmetatable(surface, Surface)
  end
  for _, side in ipairs(flow.sides) do
    add(side.name, of_side(side, flow.grid))
  end
  for _, body in ipairs(flow.bodies) do
    add(body.name, fixed(body), body)
  end
  for _, body in ipairs(flow.moving and flow.moving.list or {}) do
    add(body.name, moving(body), body)
  end
  return named
end

---@param flow neap.Flow
---@param name any It can be left out if there is one obstacle.
---@return neap.Surface
function Surface.named(flow, name)
  local names, bodies = {}, {}
  for known, surface in pairs(Surface.all(flow)) do
    if known == name then return surface end
    names[#names + 1], bodies[#bodies + 1] = known, surface.number and surface or nil
  end
  if name ~= nil then return neap.refuse("%s", check.unknown("obstacle or side", name, names)) end
  return #bodies == 1 and bodies[1] or neap.refuse("name an obstacle or a side, as the flow has %d obstacles", #bodies)
end

---The fields that the functions of the cell read, beyond those of `flow:extend`.
---@param flow neap.Flow
---@return table<string, any>
function Surface.names(flow)
  local cover = flow.moving and flow.moving.cover
  return { wall_distance = flow.geometry.distance or nil, body_distance = cover and cover.names.body_distance or nil }
end

---Whether the link from a fluid cell meets this surface.
---@param c any
---@param axis integer
---@param step integer
---@return neap.Value
function Surface:cuts(c, axis, step)
  return all(eq(c.solid, 0), le(self.fraction(c, axis, step), 1), self.owns(c, axis, step))
end

---@param c any
---@param axis integer
---@param step integer
---@return neap.Value position Where the link meets it.
function Surface:crossing(c, axis, step)
  local along = step * neap.min(self.fraction(c, axis, step), 1) * c.spacing[axis]
  return vec(c.dim, function(d) return c.position[d] + (d == axis and along or 0) end)
end

---The distance's slope at a cell, from the fluid on its own side. A moving body is thick, so its inside serves too.
---@param c any
---@param axis integer
---@return neap.Value
function Surface:slope(c, axis)
  local function one_sided(step)
    local near, far = c:along(axis, step), c:along(axis, 2 * step)
    local first, second = self.distance(near) - self.distance(c), self.distance(far) - self.distance(near)
    local is_smooth = all(neap.gt(self.fraction(near, axis, step), 1), le(neap.abs(second - first), neap.abs(first)))
    return step * (first - where(is_smooth, (second - first) / 2, 0))
  end
  local central = (self.distance(c:along(axis, 1)) - self.distance(c:along(axis, -1))) / 2
  if self.body then return central / c.spacing[axis] end
  local is_low, is_high = le(self.fraction(c, axis, -1), 1), le(self.fraction(c, axis, 1), 1)
  return where(is_low, where(is_high, 0, one_sided(1)), where(is_high, one_sided(-1), central)) / c.spacing[axis]
end

---Whether the surface is level along an axis. The distance would not show that beside a corner.
---@param c any
---@param axis integer Of the link.
---@param step integer
---@param across integer
---@return neap.Value
function Surface:is_level(c, axis, step, across)
  local function is_same(n)
    return le(neap.abs(self.fraction(c:along(across, n), axis, step) - self.fraction(c, axis, step)), LEVEL)
  end
  return neap.any(all(is_same(1), neap.any(is_same(2), is_same(-1))), all(is_same(-1), is_same(-2)))
end

---@param c any
---@param axis integer
---@param step integer
---@return neap.Value normal Into the fluid, where the link meets the surface.
---@return neap.Value steepness Of the distance there.
function Surface:normal(c, axis, step)
  local here = vec(c.dim, function(d) return self:slope(c, d) end)
  local way = self.body and 1 or -1
  local change = way * (vec(c.dim, function(d) return self:slope(c:along(axis, way * step), d) end) - here)
  local is_smooth = all(neap.gt(self.fraction(c, axis, -step), 1), le(neap.norm(change), SMOOTH * neap.norm(here)))
  local there = here + where(is_smooth, neap.min(self.fraction(c, axis, step), 1), 0) * change
  local gradient = vec(c.dim, function(d)
    if d == axis then return -step * (neap.abs(there[d]) + 1e-12) end
    return where(self:is_level(c, axis, step, d), 0, there[d])
  end)
  return gradient / neap.norm(gradient), neap.norm(gradient)
end

---What a user's function sees in place of a cell: a point, with the time and the parameters of `c`.
---@param c any
---@param position neap.Value
---@return any
function Surface.point(c, position)
  local point = { position = position }
  for axis, coordinate in ipairs(position) do
    point[neap.axis_names[axis]] = coordinate
  end
  return setmetatable(point, { __index = function(_, key) return c[key] end })
end

return Surface
