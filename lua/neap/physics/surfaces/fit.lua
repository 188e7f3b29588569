-- Values and slopes on a surface, from quadratics that are fitted to the fluid cells on its own side. Their coordinates
-- are the distance from the surface and the lengths along it, in cells.
local Body = require "neap.physics.bodies.body"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"
local solve = require "neap.physics.elimination"

local vec = neap.vec

local RADIUS = 2.7 -- Cells. Less is noisier, and more blurs a thin boundary layer.
local STIFFNESS = 1e-4 -- Holds at zero the terms that the cells leave open, as in a narrow gap.
local ROUGH = 1.5 -- Cells. A staggered grid's faces are whole or closed, which disturbs the flow this far from a wall.
local RIDGE = 0.25 -- A distance that is this far from a plane's, on the whole, is not this surface's.

---@class neap.Fit
---@field samples { cell: any, weight: number, offset: number[], distance: number, height: number, terms: number[] }[]
---@field width number Of a cell, along the normal.
---@field shares table<string, number[]>
local Fit = neap.class "fit to a surface"

---For plain lists. That of the language also serves kernels, and takes many times as long.
---@param a number[]
---@param b number[]
---@return number
local function dot(a, b)
  local sum = 0
  for n = 1, #a do
    sum = sum + a[n] * b[n]
  end
  return sum
end

---The cells that open links join to this one, within the radius of a point and before its tangent plane.
---@param patch neap.Patch
---@param first any
---@param point neap.Value
---@param normal neap.Value
---@return table[]
local function gather(patch, first, point, normal)
  local spacing, samples, is_seen = first.spacing, {}, {}
  local furthest = patch.surface.body and 0.99 * Body.NEAR * neap.max(spacing) or math.huge
  local start = (first.position - point) / spacing
  local function add(from, axis, step)
    local key, square, offset = 0, 0, {}
    for d, place in ipairs(from.index) do
      local moved = place - first.index[d] + (d == axis and step or 0)
      key, square, offset[d] = 16 * key + moved, square + (start[d] + moved) ^ 2, (start[d] + moved) * spacing[d]
    end
    local nearness = 1 - square / RADIUS ^ 2
    if axis and (is_seen[key] or nearness <= 0 or dot(offset, normal) <= 0) then return end
    if axis and not patch:is_open(from, axis, step) then return end
    local c = axis and from:along(axis, step) or from
    local distance = patch.surface.distance(c)
    is_seen[key] = true
    if distance < furthest then
      table.insert(samples, { cell = c, weight = nearness ^ 2, offset = offset, distance = distance })
    end
  end
  add(first)
  for _, sample in ipairs(samples) do
    for n = 0, 2 * #spacing - 1 do
      add(sample.cell, n // 2 + 1, n % 2 * 2 - 1)
    end
  end
  return samples
end

---@param normal neap.Value
---@return neap.Value[]
local function tangents(normal)
  if #normal == 2 then return { vec(normal[2], -normal[1]) } end
  local size = neap.abs(normal)
  local first = rigid.cross(normal, rigid.unit(3, neap.check.find(size, neap.min(size))))
  first = first / neap.norm(first)
  return { first, rigid.cross(normal, first) }
end

---@param patch neap.Patch
---@param cell any Its link meets the surface at the point.
---@param point neap.Value
---@param normal neap.Value
---@param steepness number Of the distance.
---@return neap.Fit
function Fit.new(patch, cell, point, normal, steepness)
  local samples, spacing = gather(patch, cell, point, normal), cell.spacing
  local width, curved, plane = neap.norm(normal * spacing), 0, 0
  for _, sample in ipairs(samples) do
    curved = curved + sample.weight * sample.distance / steepness
    plane = plane + sample.weight * dot(sample.offset, normal)
  end
  local is_true, along = math.abs(curved - plane) < RIDGE * plane, tangents(normal)
  for n, tangent in ipairs(along) do
    along[n] = tangent / neap.norm(tangent * spacing)
  end
  for _, sample in ipairs(samples) do
    sample.height = is_true and sample.distance / steepness or dot(sample.offset, normal)
    local d, a, b = sample.height / width, dot(sample.offset, along[1]), along[2] and dot(sample.offset, along[2])
    sample.terms = b and { 1, d, a, b, d * d, d * a, d * b, a * a, a * b, b * b } or { 1, d, a, d * d, d * a, a * a }
  end
  return setmetatable({ samples = samples, width = width, shares = {} }, Fit)
end

---@param terms number[]
---@return number[] # Those that are zero on the surface.
local function vanishing(terms)
  return #terms == 6 and { terms[2], terms[4], terms[5] } or { terms[2], terms[5], terms[6], terms[7] }
end

---Each sample's share in the first coefficient of a least-squares fit.
---@param form "value"|"rise"
---@param is_rough? boolean
---@return number[]
function Fit:solve(form, is_rough)
  local rows, weights, matrix, shares = {}, {}, {}, {}
  for n, sample in ipairs(self.samples) do
    rows[n] = form == "rise" and vanishing(sample.terms) or sample.terms
    weights[n] = sample.weight * (is_rough and neap.clamp(sample.terms[2], ROUGH / 5, ROUGH) ^ 4 or 1)
  end
  local count, linear = #rows[1], #self.samples[1].offset + 1
  for i = 1, count do
    local sums = rigid.unit(count, i) * (i == 1 and 1e-12 or i <= linear and 1e-9 or STIFFNESS)
    for n, row in ipairs(rows) do
      local factor = weights[n] * row[i]
      for j = 1, count do
        sums[j] = sums[j] + factor * row[j]
      end
    end
    matrix[i] = sums
  end
  local column = solve(matrix, rigid.unit(count, 1))
  for n, row in ipairs(rows) do
    shares[n] = weights[n] * dot(column, row)
  end
  return shares
end

---@param form "value"|"rise" The second is the slope of what is zero on the surface.
---@param read fun(c: any, height: number): neap.Value
---@param is_rough? boolean The cells nearest to the surface have the greatest errors, and count for less.
---@return neap.Value
function Fit:find(form, read, is_rough)
  local key = is_rough and "rough " .. form or form
  self.shares[key] = self.shares[key] or self:solve(form, is_rough)
  -- Differences from the first cell keep an offset out of the result.
  local level, sum = form == "rise" and 0 or read(self.samples[1].cell, self.samples[1].height), 0
  for n, sample in ipairs(self.samples) do
    sum = sum + self.shares[key][n] * (read(sample.cell, sample.height) - level)
  end
  return form == "value" and level + sum or sum / self.width
end

return Fit
