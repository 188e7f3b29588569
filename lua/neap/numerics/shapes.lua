-- Solid shapes, as signed distances that are negative inside. A shape is a recipe: `fill` samples it on a grid.
local native = require "neap.native"
local neap = require "neap"

local check, vec = neap.check, neap.vec
local shapes = {}

---A point p of a shape stands at offset + scale * turn * p.
---@alias neap.Placement { turn: number[][], offset: neap.Value, scale: number }

---@class neap.Shape
---@field sample fun(field: neap.Field, placement: neap.Placement)
---@field move fun(self, by: number[]): neap.Shape
local Shape = { __name = "shape", __neap = true }
local methods = check.all_public({}, "shape:")
Shape.__index = check.strict_index("method of a shape:", methods)

local UPRIGHT = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
local FAR = 1e30

---@param sample fun(field: neap.Field, placement: neap.Placement)
---@return neap.Shape
local function new(sample) return setmetatable({ sample = sample }, Shape) end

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

---@param matrix number[][]
---@param vector neap.Value
---@return neap.Value
local function times(matrix, vector)
  return vec(3, function(row) return neap.dot(matrix[row], vector) end)
end

-- The placement and a shape's own numbers are parameters, so that many balls share one compiled kernel.
local NUMBERS = {}
for n = 1, 16 do
  NUMBERS[n] = "n" .. n
end
local Sampled = neap.kind { fields = { distance = neap.scalar, other = neap.scalar }, params = NUMBERS }

---@param name string
---@param distance fun(own: neap.Value, size: neap.Value): neap.Value In the shape's own coordinates.
---@return fun(size: neap.Value): neap.Shape
local function primitive(name, distance)
  local kernel = Sampled:kernel(name, function(c)
    local function triple(first) return vec(c[NUMBERS[first]], c[NUMBERS[first + 1]], c[NUMBERS[first + 2]]) end
    local moved = vec(3, function(axis)
      if axis > c.dim then return 0 end -- A 2-D grid cuts the shape through its own middle.
      return c.position[axis] - triple(10)[axis]
    end)
    local own = (moved.x * triple(1) + moved.y * triple(4) + moved.z * triple(7)) / c.n13
    return { distance = c.n13 * distance(own, triple(14)) }
  end)
  return function(size)
    return new(function(field, placement)
      local call = { distance = field, n13 = placement.scale }
      for axis = 1, 3 do
        for row = 1, 3 do
          call[NUMBERS[3 * row - 3 + axis]] = placement.turn[row][axis]
        end
        call[NUMBERS[9 + axis]], call[NUMBERS[13 + axis]] = placement.offset[axis], size[axis]
      end
      kernel(call)
    end)
  end
end

local ball = primitive("ball", function(own, size) return neap.norm(own) - size.x end)
local rod = primitive("cylinder", function(own, size) return neap.norm { own.x, own.y } - size.x end)
local box = primitive("box", function(own, half)
  local beyond = neap.abs(own) - half
  return neap.norm(neap.max(beyond, 0)) + neap.min(neap.max(beyond), 0)
end)

---@param make fun(size: neap.Value): neap.Shape
---@param what string
---@return fun(spec: { centre: number[], radius: number }): neap.Shape
local function round(make, what)
  return function(spec)
    check.keys(spec, { "centre", "radius" }, what)
    check.positive(spec.radius, "radius")
    return make(vec(spec.radius, 0, 0)):move(point(spec.centre, "centre", 0))
  end
end

shapes.sphere = round(ball, "a sphere")
shapes.circle = round(rod, "a circle") -- In 3-D, a cylinder along z.

---@param spec { centre: number[], size: number[] }
---@return neap.Shape
function shapes.box(spec)
  check.keys(spec, { "centre", "size" }, "a box")
  local size = point(spec.size, "size", FAR)
  check.that(neap.min(size) > 0, "size", "positive", spec.size)
  return box(size / 2):move(point(spec.centre, "centre", 0))
end

---@param distance fun(point: neap.Value): neap.Value
---@return neap.Shape
function shapes.custom(distance)
  check.that(type(distance) == "function", "a custom shape", "a function of a point", distance)
  return primitive("shape", function(own) return distance(own) end)(vec(0, 0, 0))
end

---@param read function
---@param path string
---@param area? fun(grid: neap.Grid): number[]
---@return neap.Shape
local function from_file(read, path, area)
  check.that(type(path) == "string", "a shape's path", "a string", path)
  return new(function(field, placement)
    local grid = field.grid
    local spacing = point(grid.spacing, "spacing", grid.spacing[1])
    local first = point(vec(grid.origin) + vec(grid.spacing) / 2, "origin", 0)
    local on_grid =
      { first = first, spacing = spacing, turn = placement.turn, offset = placement.offset, scale = placement.scale }
    read(grid.run.runtime, field.handles[1], path, on_grid, area and area(grid))
  end)
end

---@param path string
---@return neap.Shape
function shapes.stl(path) return from_file(native.read_stl, path) end

---Dark pixels are solid.
---@param path string
---@param area? { from: number[], to: number[] } The corners of what the picture covers; the whole grid by default.
---@return neap.Shape
function shapes.png(path, area)
  check.keys(area or {}, { "from", "to" }, "a picture's area")
  for key, corner in pairs(area or {}) do
    point(corner, key, 0)
  end
  return from_file(native.read_mask, path, function(grid)
    local from = point(area and area.from or grid.origin, "from", 0)
    local to = point(area and area.to or vec(grid.origin) + grid.size, "to", 0)
    return { from.x, from.y, to.x, to.y }
  end)
end

---@param name string
---@param combine fun(a: neap.Value, b: neap.Value): neap.Value
---@return fun(first: neap.Shape, ...: neap.Shape): neap.Shape
local function combination(name, combine)
  local kernel = Sampled:kernel(name, function(c) return { distance = combine(c.distance, c.other) } end)
  return function(...)
    local parts = { ... }
    for n = 1, math.max(1, select("#", ...)) do
      check.that(shapes.is(parts[n]), "each part of a " .. name, "a shape", parts[n])
    end
    return new(function(field, placement)
      parts[1].sample(field, placement)
      local other = field:like { name = "part" }
      for n = 2, #parts do
        parts[n].sample(other, placement)
        kernel { distance = field, other = other }
      end
      other:discard()
    end)
  end
end

shapes.union = combination("union", neap.min)
shapes.intersection = combination("intersection", neap.max)
shapes.difference = combination("difference", function(a, b) return neap.max(a, -b) end)
Shape.__add, Shape.__sub = shapes.union, shapes.difference

---@param shape neap.Shape
---@param turn number[][]
---@param offset neap.Value
---@param scale number
---@return neap.Shape
local function placed(shape, turn, offset, scale)
  return new(function(field, outer)
    local product = {}
    for row = 1, 3 do
      product[row] = outer.turn[row][1] * vec(turn[1])
        + outer.turn[row][2] * vec(turn[2])
        + outer.turn[row][3] * vec(turn[3])
    end
    shape.sample(
      field,
      { turn = product, offset = outer.offset + outer.scale * times(outer.turn, offset), scale = outer.scale * scale }
    )
  end)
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
  return placed(self, turn, about - times(turn, about), 1)
end

---Writes the shape's signed distance into a scalar field.
---@param field neap.Field
function methods:fill(field)
  field:before_write()
  self.sample(field, { turn = UPRIGHT, offset = vec(0, 0, 0), scale = 1 })
end

return setmetatable(shapes, { __index = check.strict_index("name in neap.shapes:", {}), __neap = true })
