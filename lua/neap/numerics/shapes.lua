-- Solid shapes. A shape is a recipe, which a geometry or `fill` samples on a grid.
local Sampler = require "neap.numerics.geometry.sampler"
local carried = require "neap.numerics.geometry.carried"
local forms = require "neap.numerics.geometry.forms"
local level_set = require "neap.numerics.geometry.level_set"
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"
local shares = require "neap.numerics.geometry.shares"

local check, vec = neap.check, neap.vec
local shapes = {}

---@class neap.Shape
---@field solid neap.Solid
---@field move fun(self, by: number[]): neap.Shape
---@field shares fun(self, field: neap.Field, walls?: neap.Shape)
---@field fill fun(self, field: neap.Field)
---@field bounds fun(self, grid: neap.Grid): neap.Value, neap.Value
---@field distances fun(self, grid: neap.Grid): neap.Field?, number?
local Shape = { __name = "shape", __neap = true }
local methods = check.all_public({}, "shape:")
Shape.__index = check.strict_index("method of a shape:", methods)

local UPRIGHT = placement.UPRIGHT

---@param solid neap.Solid
---@return neap.Shape
local function new(solid) return setmetatable({ solid = solid }, Shape) end

---@param form neap.Form
---@param size? neap.Value
---@return neap.Shape
local function leaf(form, size)
  return new { form = form, size = size, stance = { turn = UPRIGHT, offset = vec(0, 0, 0), scale = 1 } }
end

---@param value any
---@return boolean
function shapes.is(value) return getmetatable(value) == Shape end

---@param value any
---@param key string
---@param absent number For the z of a point that has two coordinates.
---@return neap.Value
local function point(value, key, absent)
  local is_valid = type(value) == "table" and (#value == 2 or #value == 3)
  for n = 1, is_valid and #value or 0 do
    is_valid = is_valid and check.is_finite(value[n])
  end
  check.that(is_valid, key, "two or three numbers", value)
  check.list(value, key)
  return vec(value[1], value[2], #value == 3 and value[3] or absent)
end

---@param form neap.Form
---@param what string
---@return fun(spec: { centre: number[], radius: number }): neap.Shape
local function round(form, what)
  return function(spec)
    check.keys(spec, { "centre", "radius" }, what)
    check.positive(spec.radius, "radius")
    return leaf(form, vec(spec.radius, 0, 0)):move(point(spec.centre, "centre", 0))
  end
end

shapes.planes = require "neap.numerics.planes"
shapes.sphere = round(forms.ball, "a sphere")
shapes.circle = round(forms.rod, "a circle") -- In 3-D, a cylinder along z.

---@param spec { centre: number[], size: number[] }
---@return neap.Shape
function shapes.box(spec)
  check.keys(spec, { "centre", "size" }, "a box")
  local size = point(spec.size, "size", placement.FAR)
  check.that(neap.min(size) > 0, "size", "positive", spec.size)
  return leaf(forms.box, size / 2):move(point(spec.centre, "centre", 0))
end

---@param level fun(point: neap.Value): neap.Value Negative inside.
---@return neap.Shape
function shapes.custom(level)
  check.that(type(level) == "function", "a custom shape", "a function of a point", level)
  return leaf(level_set(level))
end

---@param path string
---@return neap.Shape
function shapes.stl(path) return leaf(forms.mesh(path)) end

---Dark pixels are solid.
---@param path string
---@param area? { from: number[], to: number[] } The corners of what the picture covers; the whole grid by default.
---@return neap.Shape
function shapes.png(path, area)
  area = area or {}
  check.keys(area, { "from", "to" }, "a picture's area")
  for key, corner in pairs(area) do
    point(corner, key, 0)
  end
  return leaf(forms.mesh(path, function(grid)
    local from, to = point(area.from or grid.origin, "from", 0), point(area.to or vec(grid.origin) + grid.size, "to", 0)
    return { from.x, from.y, to.x, to.y }
  end))
end

---@param operation string
---@return fun(first: neap.Shape, ...: neap.Shape): neap.Shape
local function combination(operation)
  return function(...)
    local given, parts = { ... }, {}
    for n = 1, math.max(1, select("#", ...)) do
      check.that(shapes.is(given[n]), "each part of a " .. operation, "a shape", given[n])
      local solid = given[n].solid
      local own = n == 1 and solid.operation == operation and solid.parts or { solid } -- a + b + c is one union.
      table.move(own, 1, #own, #parts + 1, parts)
    end
    return new { operation = operation, parts = parts }
  end
end

shapes.union = combination "union"
shapes.intersection = combination "intersection"
shapes.difference = combination "difference"
Shape.__add, Shape.__sub = shapes.union, shapes.difference

---@param shape neap.Shape
---@param turn number[][]
---@param offset neap.Value
---@param scale number
---@return neap.Shape
local function placed(shape, turn, offset, scale)
  return new(placement.placed(shape.solid, { turn = turn, offset = offset, scale = scale }))
end

---@param by number[]
---@return neap.Shape
function methods:move(by) return placed(self, UPRIGHT, point(by, "a move", 0), 1) end

---About the origin.
---@param factor number
---@return neap.Shape
function methods:scale(factor)
  check.positive(factor, "a scale")
  return placed(self, UPRIGHT, vec(0, 0, 0), factor)
end

---Anticlockwise, by default about the origin and the z axis.
---@param degrees number
---@param options? { about?: number[], axis?: number[] }
---@return neap.Shape
function methods:turn(degrees, options)
  options = options or {}
  check.keys(options, { "about", "axis" }, "a turn")
  check.that(check.is_finite(degrees), "a turn", "a number of degrees", degrees)
  local axis, about = point(options.axis or { 0, 0, 1 }, "axis", 0), point(options.about or { 0, 0 }, "about", 0)
  check.that(neap.norm(axis) > 0, "axis", "a direction", options.axis)
  axis = axis / neap.norm(axis)
  local cos, sin = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
  if degrees % 90 == 0 then
    cos, sin = math.floor(cos + 0.5), math.floor(sin + 0.5)
  end -- Exact, so that faces stay on cell faces.
  local across, turn = { { 0, -axis.z, axis.y }, { axis.z, 0, -axis.x }, { -axis.y, axis.x, 0 } }, {}
  for row = 1, 3 do
    turn[row] = cos * vec(UPRIGHT[row]) + sin * vec(across[row]) + (1 - cos) * axis[row] * axis
  end
  return placed(self, turn, about - placement.times(turn, about), 1)
end

---Writes the shape's signed distance into a scalar field. A custom shape gives its function's own values.
---@param field neap.Field
function methods:fill(field)
  check.that(neap.is_field(field) and field.shape == "scalar", "what a shape fills", "a scalar field", field)
  local sampler = Sampler.new(field.grid, field.precision, 0)
  sampler:distance(self.solid, field)
  sampler:release()
end

---Writes the share of each cell that lies inside the shape, or inside its images round a periodic axis.
---@param field neap.Field
---@param walls? neap.Shape Only what this leaves of each cell counts.
function methods:shares(field, walls)
  local is_valid = neap.is_field(field) and field.shape == "scalar" and field.grid.dim > 1
  check.that(is_valid, "what takes a shape's shares", "a scalar field on a 2-D or 3-D grid", field)
  check.that(walls == nil or shapes.is(walls), "what a shape's shares leave out", "a shape", walls)
  shares(self.solid, field, walls and walls.solid)
end

---The corners of a box that holds it. They are very far off where it has no known end.
---@param grid neap.Grid
---@return neap.Value low
---@return neap.Value high
function methods:bounds(grid) return Sampler.new(grid, neap.arithmetic(), 0):bounds(self.solid) end

---The signed distance on a small grid of its own, to be carried through another. Thin parts grow to a cell's diagonal.
---@param grid neap.Grid
---@return neap.Field? distance Nil if the shape is empty.
---@return number? added The share of its volume that is due to that.
function methods:distances(grid) return carried(self, grid) end

return setmetatable(shapes, { __index = check.strict_index("name in neap.shapes:", {}), __neap = true })
