-- A shape's signed distance on a small grid of its own, which a body can carry about. Placing it then costs one
-- interpolation for each cell, whatever the shape.
local Sampler = require "neap.numerics.geometry.sampler"
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"

local vec, where, lt = neap.vec, neap.where, neap.lt

local MARGIN = 5 -- Cells round the shape.

local Distance = neap.kind { fields = { distance = neap.scalar }, params = { "thinnest" } }

-- A point that far beneath the surface is outside a thinner part, by twice what each of its sides lacks.
local thicken = Distance:kernel("thicken", function(c)
  local slope, half = neap.gradient(c, "distance"), c.thinnest / 2
  local size = neap.norm(slope)
  local beneath = c.position - (c.distance + c.thinnest) / neap.max(size, 0.1) * slope
  local lack = neap.clamp(neap.sample(c, "distance", beneath) / 2, 0, half)
  local is_midway = lt(size, 0.5) & lt(c.distance, c.spacing.x / 2)
  local grown = where(is_midway, neap.min(c.distance, neap.max(c.distance, 0) - half), c.distance - lack)
  return { distance = where(lt(c.distance, 1.5 * c.thinnest) & (is_midway | lt(0.5, size)), grown, c.distance) }
end)

-- Linear interpolation adds dx^2 lap d / 12 on average. At an edge or a ridge that is no longer small, and is left.
local sharpen = Distance:kernel("sharpen", function(c)
  local excess = c.spacing.x ^ 2 / 12 * neap.laplacian(c, "distance")
  return { distance = c.distance - where(lt(neap.abs(excess), c.spacing.x / 24), excess, 0) }
end)

local filled = Distance:sum("filled", function(c) return neap.clamp(0.5 - c.distance / c.spacing.x, 0, 1) end)

---@param shape neap.Shape
---@param sampler neap.Sampler
---@return neap.Value? low
---@return neap.Value? high Where the shape has no known ends, they are those of what lies in the domain.
local function bounds(shape, sampler)
  local grid, low, high = sampler.grid, sampler:bounds(shape.solid)
  local found
  for axis = 1, grid.dim do
    if high[axis] - low[axis] > placement.FAR * 1e-15 then
      local distance = sampler:scratch("part", 1)
      if not found then sampler:distance(shape.solid, distance) end
      found = found or sampler:extent(distance, neap.max(grid.spacing))
      if not found then return nil, nil end
      local first, last = table.unpack(found[neap.axis_names[axis]])
      low[axis] = grid.origin[axis] + first * grid.spacing[axis]
      high[axis] = grid.origin[axis] + (last + 1) * grid.spacing[axis]
    end
    if high[axis] <= low[axis] then return nil, nil end
  end
  return low, high
end

---@param shape neap.Shape
---@param grid neap.Grid That it will move through.
---@return neap.Field? distance Nil if the shape is empty. Its grid is periodic where the shape fills a period.
---@return number? added The share of its volume that thickening has added.
return function(shape, grid)
  local spacing = vec(grid.spacing)
  local dx = math.max(neap.min(spacing), neap.max(spacing) / 2)
  local outer = Sampler.new(grid, neap.arithmetic(), 1e-8 * dx)
  local low, high = bounds(shape, outer)
  if not (low and high) then return outer:release() end
  local cells, origin, periodic = {}, {}, {}
  for axis = 1, grid.dim do
    local length = math.min(high[axis] - low[axis], 4 * neap.max(grid.size))
    periodic[axis] = grid.periodic[axis] and length > grid.size[axis] - dx
    if periodic[axis] then
      cells[axis], origin[axis] = math.ceil(grid.size[axis] / dx - 1e-6), grid.origin[axis]
    else
      cells[axis] = math.ceil((length + 2 * MARGIN * neap.max(spacing)) / dx - 1e-6)
      origin[axis] = (low[axis] + high[axis] - cells[axis] * dx) / 2
    end
  end
  local size = vec(grid.dim, function(axis) return periodic[axis] and grid.size[axis] or cells[axis] * dx end)
  local own = neap.grid { cells = cells, size = size, origin = origin, periodic = periodic }
  local stored = neap.scalar { precision = neap.arithmetic() }
  local state = neap.state(own, { distance = { type = stored, rest = neap.neumann(0) }, thinnest = neap.norm(spacing) })
  local inner = Sampler.new(own, neap.arithmetic(), outer.margin)
  inner.files = outer.files -- A picture covers the grid that it moves through.
  inner:distance(shape.solid, state.distance)
  inner:release()
  outer:release()
  local before = filled(state)
  thicken(state)
  local added = 1 - before / math.max(filled(state), 1e-9)
  sharpen(state)
  return state.distance, added
end
