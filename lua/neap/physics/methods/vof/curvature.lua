-- The curvature kappa = div n, where n is the interface's unit normal out of the first fluid. Differences of heights
-- give n on a cell's faces (Cummins et al. 2005), and on a wall it is what the contact angle asks. Where no axis has
-- whole columns all round, as on a small drop, a sphere is fitted to the heights that there are (after Popinet 2009).
-- Where those are too few, as at a corner or in a fragment, n comes from Youngs' gradient.
local eliminate = require "neap.physics.elimination"
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local gt, vec, where = neap.gt, neap.vec, neap.where
local curvature = {}

local FAILED = 2 * heights.NONE -- In a cell whose columns have failed.
local NEAR = 2 -- Cells. An interface that is further from an obstacle does not end on it in the next column.
local SHORTEST, LONGEST = 0.5, 2.5 -- Cells over which n changes. Less would need a shorter step.
local LEEWAY = 0.05 -- Over a cell's width: how far the fit may be out on a smooth interface.
local PRIOR = 0.01 -- The weight in the fit of what Youngs' gradient gives, beside about 1 for each height.

---@param c neap.Cell
---@param n neap.Value The interface's normal.
---@param main integer
---@return neap.Value # How many cells it rises along that axis, across a column.
local function rise_of(c, n, main)
  local sizes = neap.abs(n) * c.spacing
  return neap.clamp((neap.total(sizes) - sizes[main]) / neap.max(sizes[main], 1e-6 * c.spacing[main]), 0.05, 1.5)
end

---Along each other axis n changes between two places. Each is the face to the next column, or if the interface ends on
---an obstacle before that, the contact line on its true surface. So the steps of a sloping wall do not hold the line.
---@param c neap.Cell
---@param contact neap.Contact
---@param main integer The axis of the columns.
---@param is_above neap.Value
---@return neap.Value kappa
---@return neap.Value greatest Of the heights that it uses, or NONE if it cannot serve.
local function from_columns(c, contact, main, is_above)
  local geometry, zero = contact.flow.geometry, 0 * c.spacing
  local on_obstacle = geometry.has_bodies and contact:on_obstacle(c) or zero
  local function h(at) return heights.completed_column(at, geometry, main, is_above, rise_of(c, on_obstacle, main)) end
  local kappa, greatest, is_sound, way, gap = 0, h(c), true, zero, 0
  if geometry.has_bodies then
    way, gap = contact:way_to_obstacle(c, vec(c.dim, function(d) return d == main and greatest or 0 end) * c.spacing)
  end
  local function slope(at, axis, step, counts)
    local open, beyond, seen = counts * geometry:opening(at:along(axis, step / 2), axis), h(at:along(axis, step))
    greatest = neap.max(greatest, open * beyond)
    return step * (beyond - h(at)) * (c.spacing[main] / c.spacing[axis]), open * neap.min(2 * seen, 1)
  end
  local function slope_across(axis, step, is_seen)
    local sum, weights = 0, 0
    for side = -1, 1, 2 do
      for _, at in ipairs { c, c:along(axis, step) } do
        local value, weight = slope(at, 6 - main - axis, side, rawequal(at, c) and 1 or is_seen)
        sum, weights = sum + weight * value, weights + weight
      end
    end
    return sum / neap.max(weights, 1e-6)
  end
  for axis = 1, c.dim do
    local turn, length = 0, 0
    for step = -1, axis == main and -2 or 1, 2 do
      local along, seen = slope(c, axis, step, 1)
      local across = c.dim == 3 and slope_across(axis, step, seen) or 0
      local n = contact:normal(c, axis, step, where(is_above, along, -along) / neap.sqrt(1 + along ^ 2 + across ^ 2))
      turn = turn + step * (seen * n + (1 - seen) * on_obstacle[axis])
      length = length + seen / 2 + (1 - seen) * step * way[axis] / c.spacing[axis]
      is_sound = neap.all(is_sound, neap.any(neap.ge(seen, 1), neap.lt(gap, NEAR * neap.max(c.spacing))))
    end
    if axis ~= main then
      kappa = kappa + turn / (neap.clamp(length, SHORTEST, LONGEST) * c.spacing[axis])
      is_sound = neap.all(is_sound, gt(length, 0.1))
    end
  end
  return kappa, where(is_sound, greatest, heights.NONE)
end

---@param c neap.Cell With an interface.
---@param contact neap.Contact
---@return neap.Value
function curvature.by_heights(c, contact)
  return heights.best(c, contact.flow.geometry, FAILED, function(...) return from_columns(c, contact, ...) end)
end

---@param c neap.Cell
---@param gradient neap.Value In cells.
---@return neap.Value
local function unit_normal(c, gradient)
  local scaled = gradient * (c.spacing[1] / c.spacing)
  return -scaled / neap.max(neap.norm(scaled), 1e-12)
end

---@param c neap.Cell
---@param contact neap.Contact
---@return neap.Value
local function from_gradients(c, contact)
  local geometry, kappa = contact.flow.geometry, 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local n = unit_normal(c, slopes.youngs(c, geometry) + slopes.youngs(c:along(axis, step), geometry))
      kappa = kappa + step * contact:normal(c, axis, step, n[axis]) / c.spacing[axis]
    end
  end
  return kappa
end

---The interface's points in the cells round one, from its centre. A column counts as far as it faces along n.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param n neap.Value
---@param visit fun(point: neap.Value, weight: neap.Value) The point is in cells.
local function for_each_height(c, geometry, n, visit)
  for number = 0, 3 ^ c.dim - 1 do
    local offset = vec(c.dim, function(axis) return number // 3 ^ (axis - 1) % 3 - 1 end)
    for axis = 1, c.dim do
      local height = neap.clamp(c(offset).heights[axis], -1, 1)
      local facing = neap.max(-neap.sign(slopes.central(c(offset), geometry, axis)) * n[axis], 0)
      visit(offset + vec(c.dim, function(d) return d == axis and height or 0 end), facing * (1 - neap.abs(height)))
    end
  end
end

---Least squares for the sphere a + (n + b) . x + k |x|^2 / 2 = 0, in which b lies across n.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param rough neap.Value
---@return neap.Value
local function from_sphere(c, geometry, rough)
  local n, unit, count = unit_normal(c, slopes.youngs(c, geometry)), neap.max(c.spacing), c.dim + 2
  local matrix, right = {}, vec(count, function(i) return i == count and PRIOR * rough * unit / (c.dim - 1) or 0 end)
  for i = 1, count do
    matrix[i] = vec(count, function(j) return i ~= j and 0 or i == c.dim + 1 and PRIOR ^ 2 or PRIOR end)
  end
  for_each_height(c, geometry, n, function(point, weight)
    local x = point * (c.spacing / unit)
    local z = neap.dot(n, x)
    local across, rest = x - z * n, { 1, neap.dot(x, x) / 2 }
    local basis = vec(count, function(i) return i <= c.dim and across[i] or rest[i - c.dim] end)
    local weighted = weight * basis
    for i = 1, count do
      matrix[i] = matrix[i] + vec(count, function(j) return weighted[math.min(i, j)] * basis[math.max(i, j)] end)
    end
    right = right - z * weighted
  end)
  local fit = eliminate(matrix, right)
  local b, a, k = vec(c.dim, function(i) return fit[i] end), fit[count - 1], fit[count]
  return (c.dim - 1) * k / (unit * neap.sqrt(neap.max(1 + neap.dot(b, b) - 2 * a * k, 0.25)))
end

---The mean of what the neighbours' columns gave is smoother than the fit, so it serves as far as that bears it out.
---@param c neap.Cell
---@param fitted neap.Value
---@return neap.Value
local function from_neighbours(c, fitted)
  local function round(at, axis)
    if axis == 0 then return heights.weight(at, "curvature") * vec(at.curvature, 1) end
    return (round(at:along(axis, -1), axis - 1) + round(at:along(axis, 1), axis - 1)) + round(at, axis - 1)
  end
  local sums = round(c, c.dim)
  local leeway = LEEWAY * neap.min(sums[2], 1) / neap.max(c.spacing)
  return neap.clamp(sums[1] / neap.max(sums[2], 1e-20), fitted - leeway, fitted + leeway)
end

---@param c neap.Cell
---@param contact neap.Contact
---@return neap.Value
function curvature.completed(c, contact)
  local rough = from_gradients(c, contact)
  local found = where(contact:touches(c), rough, from_neighbours(c, from_sphere(c, contact.flow.geometry, rough)))
  return where(gt(c.curvature, 1.5 * heights.NONE), found, c.curvature)
end

return curvature
