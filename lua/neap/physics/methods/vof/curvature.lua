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
local LEEWAY = 0.05 -- Over a cell's width: how far the fit may be out on a smooth interface.
local PRIOR = 0.01 -- The weight in the fit of what Youngs' gradient gives, beside about 1 for each height.

---On a wall that slopes across the grid, most columns end on its steps. They serve where no others do, but only in a
---cell that has a wall along them. Elsewhere they would not see the contact angle, and would pin the interface.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param main integer
---@return neap.Value
local function cut_preference(c, geometry, main)
  if not geometry.has_bodies then return 0 end
  local closed = 1 - c.open_faces
  return where(gt(neap.total(closed), closed[main]), 1e-3, 0)
end

---@param c neap.Cell
---@param contact neap.Contact
---@param main integer The axis of the columns.
---@param is_above neap.Value
---@return neap.Value kappa
---@return neap.Value greatest Of the heights that it uses.
---@return neap.Value preference
local function from_columns(c, contact, main, is_above)
  local geometry = contact.flow.geometry
  local function h(at) return heights.cut_column(at, geometry, main, is_above) end
  local kappa, greatest, cuts = 0, h(c)
  local function slope(at, axis, step, counts)
    local open, beyond, cut = geometry:opening(at:along(axis, step / 2), axis), h(at:along(axis, step))
    greatest, cuts = neap.max(greatest, counts * open * beyond), cuts + counts * open * cut
    return open * step * (beyond - h(at)) * (c.spacing[main] / c.spacing[axis])
  end
  for axis = 1, c.dim do
    for step = -1, axis == main and -2 or 1, 2 do
      local along, across, other = slope(c, axis, step, 1), 0, 6 - main - axis
      local open = geometry:opening(c:along(axis, step / 2), axis)
      for side = -1, c.dim == 3 and 1 or -2, 2 do
        across = across + (slope(c, other, side, 1) + slope(c:along(axis, step), other, side, open)) / 4
      end
      local n = where(is_above, along, -along) / neap.sqrt(1 + along ^ 2 + across ^ 2)
      kappa = kappa + step * contact:normal(c, axis, step, n) / c.spacing[axis]
    end
  end
  return kappa, greatest, where(gt(cuts, 0), cut_preference(c, geometry, main), 1)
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
