-- What is solid on a grid, for every method, solver and scalar. A link joins two cell centres. It is cut where it meets
-- a body, however thin, and a face is open if the link through it is not cut. So every face of a solid cell is closed,
-- but a closed face may have fluid on both sides.
local neap = require "neap"

local where, lt, vec = neap.where, neap.lt, neap.vec

---Without bodies the fields are false, and what the methods give folds away in a kernel.
---@class neap.Geometry
---@field grid neap.Grid
---@field bodies neap.Body[]
---@field has_bodies boolean
---@field distance neap.Field|false To the nearest surface, negative in solid cells.
---@field solid neap.Field|false 0 in fluid, and otherwise the body's number.
---@field nearest neap.Field|false The number of the nearest body.
---@field open neap.Field|false On faces: 1 or 0.
---@field names table<string, neap.Field> What a state needs for the functions of the cell.
local methods = {}
local Geometry = neap.class("geometry", methods)

---@param c neap.Cell At a centre.
---@return neap.Value
function methods:is_solid(c) return self.has_bodies and neap.gt(c.solid, 0) end

---1 or 0 for the face that c is on: a vector, or with `axis` the component that is stored there.
---@param c neap.Cell
---@param axis? integer
---@return neap.Value
function methods:opening(c, axis)
  if not self.has_bodies then return 1 end
  if axis then return c.open_faces[axis] end
  return c.open_faces
end

---@param c neap.Cell At a centre.
---@return neap.Value number Of the nearest body.
function methods:body(c) return self.has_bodies and c.nearest_body or 0 end

---@param c neap.Cell
---@return neap.Value velocity Of the nearest body's surface. Bodies are at rest.
function methods.velocity(_, c)
  return vec(c.dim, function() return 0 end)
end

---The links from each cell along some directions. `names` must join the state of the kernels that ask.
---@param directions neap.Value[]
---@return { names: table, is_cut: (fun(c: neap.Cell, i: integer): neap.Value), fraction: function }
function methods:links(directions)
  return {
    names = { distance = self.distance or nil },
    is_cut = function(c, i) return self:is_solid(c(directions[i])) end,
    fraction = function(c, i) return c.distance / neap.max(c.distance - c(directions[i]).distance, 1e-30) end,
  }
end

local close = neap.kind({ fields = { distance = neap.scalar, open = neap.faces } }):kernel("close_faces", function(c)
  local function is_cut(axis) return lt(neap.min(c:along(axis, -0.5).distance, c:along(axis, 0.5).distance), 0) end
  return { open = vec(c.dim, function(axis) return where(is_cut(axis), 0, 1) end) }
end)

---@param grid neap.Grid
---@param placed? { bodies: neap.Body[], distance: neap.Field, solid: neap.Field, nearest: neap.Field }
---@return neap.Geometry
return function(grid, placed)
  local self = { grid = grid, bodies = {}, has_bodies = placed ~= nil, names = {} }
  self.distance, self.solid, self.nearest, self.open = false, false, false, false
  if placed then
    self.bodies, self.distance, self.solid, self.nearest = placed.bodies, placed.distance, placed.solid, placed.nearest
    local open = { type = neap.faces { precision = neap.arithmetic() }, rest = neap.neumann(0) }
    self.open = neap.state(grid, { open = open }).open
    close { distance = self.distance, open = self.open }
    self.names = { solid = self.solid, open_faces = self.open, nearest_body = self.nearest }
  end
  return setmetatable(self, Geometry)
end
