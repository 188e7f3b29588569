-- Where a shape stands, and what its kernels are told of that. These are parameters, so many balls share one kernel.
local neap = require "neap"

local vec = neap.vec
local placement = {}

---A point p of a shape stands at offset + scale * turn * p.
---@alias neap.Stance { turn: number[][], offset: neap.Value, scale: number }

---A shape is a tree. A leaf has a `form` and its `stance`; the rest have an `operation` on their `parts`.
---@class neap.Solid
---@field form? neap.Form
---@field stance? neap.Stance
---@field is_image? boolean It stands a period from where the user put it.
---@field size? neap.Value
---@field operation? "union"|"intersection"|"difference"
---@field parts? neap.Solid[]

---@class neap.Form
---@field box fun(leaf: neap.Solid, sampler: neap.Sampler): neap.Value, neap.Value Its own centre and half sizes.
---@field distance fun(leaf: neap.Solid, sampler: neap.Sampler, into: neap.Field, region?: table)
---@field spans fun(leaf: neap.Solid, sampler: neap.Sampler, into: neap.Field, region: table, ray: neap.Ray)

---In cells, from each cell's centre.
---@alias neap.Ray { start: neap.Value, step: neap.Value }

placement.UPRIGHT = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
placement.FAR = 1e30

placement.params = { "scale", "margin" }
for _, name in ipairs { "row1_", "row2_", "row3_", "offset", "size", "step" } do
  table.move({ name .. 1, name .. 2, name .. 3 }, 1, 3, #placement.params + 1, placement.params)
end

---@param values number[] Two or three.
---@return neap.Value
function placement.triple(values) return vec(values[1], values[2], #values == 3 and values[3] or 0) end

---@param matrix number[][]
---@param vector neap.Value
---@return neap.Value
function placement.times(matrix, vector)
  return vec(3, function(row) return neap.dot(matrix[row], vector) end)
end

---@param solid neap.Solid
---@param outer neap.Stance
---@param is_image? boolean
---@return neap.Solid
function placement.placed(solid, outer, is_image)
  local moved = { form = solid.form, size = solid.size, operation = solid.operation, parts = solid.parts and {} }
  for n, part in ipairs(solid.parts or {}) do
    moved.parts[n] = placement.placed(part, outer, is_image)
  end
  local inner = solid.stance
  if not inner then return moved end
  local turn = {}
  for row, factors in ipairs(outer.turn) do
    turn[row] = factors[1] * vec(inner.turn[1]) + factors[2] * vec(inner.turn[2]) + factors[3] * vec(inner.turn[3])
  end
  local offset = outer.offset + outer.scale * placement.times(outer.turn, inner.offset)
  moved.is_image = is_image
  moved.stance = { turn = turn, offset = offset, scale = outer.scale * inner.scale }
  return moved
end

---Adds a leaf's parameters to a kernel's arguments.
---@param call table
---@param leaf neap.Solid
---@param sampler neap.Sampler
---@param ray? neap.Ray
---@return table call
function placement.arguments(call, leaf, sampler, ray)
  local stance, none = leaf.stance --[[@as neap.Stance]], vec(0, 0, 0)
  local triples = {
    offset = stance.offset - sampler.spacing * (ray and ray.start or none),
    step = sampler.spacing * (ray and ray.step or none),
    size = leaf.size or none,
  }
  for row = 1, 3 do
    triples["row" .. row .. "_"] = stance.turn[row]
  end
  for name, values in pairs(triples) do
    call[name .. 1], call[name .. 2], call[name .. 3] = values[1], values[2], values[3]
  end
  call.scale, call.margin = stance.scale, sampler.margin
  return call
end

---@param c neap.Cell
---@param name string
---@return neap.Value
function placement.read(c, name) return vec(c[name .. 1], c[name .. 2], c[name .. 3]) end

---A vector of the grid, in the shape's own coordinates. A 2-D grid cuts the shape through its own middle.
---@param c neap.Cell
---@param vector neap.Value
---@return neap.Value
function placement.own(c, vector)
  local sum = 0
  for axis = 1, c.dim do
    sum = sum + vector[axis] * placement.read(c, "row" .. axis .. "_")
  end
  return sum / c.scale
end

---@param c neap.Cell
---@return neap.Value point Where the cell's ray starts, in the shape's own coordinates.
function placement.start(c)
  return placement.own(c, vec(c.dim, function(axis) return c.position[axis] - c["offset" .. axis] end))
end

---@param c neap.Cell
---@return neap.Value
function placement.step(c) return placement.own(c, placement.read(c, "step")) end

return placement
