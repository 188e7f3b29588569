-- The curvature kappa = div n, where n is the interface's unit normal out of the first fluid. Differences of heights
-- give n on a cell's faces (Cummins et al. 2005). Where no axis has whole columns all round, as on a small drop or at a
-- wall, a surface is fitted to the facets of the cells nearby (after Popinet 2009) and to the contact angle.
-- Both are made all but exact on a sphere. Otherwise a drop's errors would add up to a force that moves it.
local eliminate = require "neap.physics.elimination"
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"

local dot, vec, where = neap.dot, neap.vec, neap.where
local planes = neap.shapes.planes
local curvature = {}

-- In the fit, lengths are in units of the cell's greatest width.
local TINY = 1e-3 -- Keeps a facet along the grid, or in a corner, from dividing by zero.
local SLICES = 6 -- Of a facet, for its moments.
local PRIOR = 1e-3 -- The weight of the first guess, beside about 1 for each facet.
local NEAR = 1.5 -- A facet that is further from a wall does not feel the contact angle.
local LEAST_GAP = 0.25 -- A shorter lever would need a shorter step.
local LEAD, MOST_LEAD = 0.3, 0.03 -- How far a facet is taken ahead: at the speed sqrt(sigma / (rho dx)), and at any.
local SHARPEST = 1.5 -- The greatest k, for a fragment.

---A height is the mean over a column, so on a sphere its differences overstate the slopes. That error is taken off.
---@param along neap.Value The slope across a face.
---@param across neap.Value The slope along it, in 3-D.
---@param turn neap.Value How much n changes in a cell, across the face
---@param other neap.Value and along it.
---@return neap.Value # The size of n across the face.
local function face_normal(along, across, turn, other)
  local p, q = along ^ 2, across ^ 2
  along = along / (1 + (1 + p + q) * (turn ^ 2 * (1 + p) / 4 + other ^ 2 * (1 + 3 * q) / 24))
  across = across / (1 + (1 + p + q) * (turn ^ 2 * (1 + 3 * p) / 6 + other ^ 2 * (1 + q) * 5 / 8))
  return along / neap.sqrt(1 + along ^ 2 + across ^ 2)
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@param main integer The axis of the columns.
---@param is_above neap.Value
---@return neap.Value kappa
---@return neap.Value greatest Of the heights that it uses.
local function from_columns(c, geometry, main, is_above)
  local greatest, turns = 0, vec(0, 0, 0)
  local function slope(at, axis, low, high)
    local from = heights.column(at:along(axis, low), geometry, main, is_above)
    local to = heights.column(at:along(axis, high), geometry, main, is_above)
    greatest = neap.max(greatest, from, to)
    return (to - from) * (c.spacing[main] / ((high - low) * c.spacing[axis]))
  end
  local function turn(axis)
    if axis == main or axis > c.dim then return 0 end
    local other = 6 - main - axis
    local function normal(low)
      local function beside(step) return c.dim == 3 and slope(c:along(axis, step), other, -1, 1) or 0 end
      return face_normal(slope(c, axis, low, low + 1), (beside(low) + beside(low + 1)) / 2, turns[axis], turns[other])
    end
    return normal(0) - normal(-1)
  end
  turns = vec(3, turn) -- Uncorrected, for the correction.
  return where(is_above, 1, -1) * neap.total(vec(c.dim, turn) / c.spacing), greatest
end

---@param c neap.Cell With an interface.
---@param contact neap.Contact
---@return neap.Value kappa Or NONE.
function curvature.by_heights(c, contact)
  local geometry = contact.flow.geometry
  local kappa = heights.blend(c, geometry, function(...) return from_columns(c, geometry, ...) end)
  return where(contact:touches(c), heights.NONE, kappa)
end

---The mean and the variance of one coordinate over the part of the plane m . x = offset that lies in the unit cell.
---@param m neap.Value
---@param offset neap.Value
---@param axis integer
---@return neap.Value mean
---@return neap.Value variance
local function moments(m, offset, axis)
  local a, b = neap.abs(m[axis % #m + 1]), #m == 3 and neap.abs(m[(axis + 1) % 3 + 1]) or 0
  local own, half = neap.max(neap.abs(m[axis]), TINY), (a + b) / 2 + TINY
  local low, high = neap.clamp((offset - half) / own, -0.5, 0.5), neap.clamp((offset + half) / own, -0.5, 0.5)
  local sums, width = 0, (high - low) / SLICES
  for slice = 1, SLICES do
    local x = low + (slice - 0.5) * width
    local length = #m == 3 and neap.clamp(half - neap.abs(offset - own * x), TINY ^ 2, neap.min(a, b) + TINY) or 1
    sums = sums + length * vec(1, x, x ^ 2)
  end
  local mean = sums[2] / sums[1]
  return neap.sign(m[axis]) * mean, sums[3] / sums[1] - mean ^ 2 + width ^ 2 / 12
end

---The piece of a plane that cuts off the cell's share: n times its area, its centroid, and its mean square radius.
---@param c neap.Cell With an interface.
---@param geometry neap.Geometry
---@param n neap.Value
---@return table<string, neap.Value>
function curvature.facet(c, geometry, n)
  local scale = c.spacing / neap.max(c.spacing)
  local m = n * scale / neap.max(neap.norm(n * scale), 1e-12)
  local offset, centroid, spread = planes.offset(m, c.phase), vec(c.dim, function() return 0 end), 0
  for axis = 1, c.dim do
    local mean, variance = moments(m, offset, axis)
    centroid[axis], spread = mean, spread + variance * scale[axis] ^ 2
  end
  local area = (planes.share(m, offset + TINY) - planes.share(m, offset - TINY)) / (2 * TINY)
  return {
    facet = m / scale * where(heights.is_on_a_face(c, geometry), 1, neap.max(area, TINY)) * neap.min(scale),
    facet_centroid = (centroid + (offset - dot(m, centroid)) * m) * scale,
    facet_spread = spread,
  }
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@param offset neap.Value Of a cell that touches this one.
---@return neap.Value # 1 if open faces lead there, or else 0.
local function reach(c, geometry, offset)
  local open = neap.norm(offset) == 0 and 1 or 0
  for axis, step in ipairs(offset) do
    local rest = vec(c.dim, function(d) return d == axis and 0 or offset[d] end)
    local first = geometry:opening(c:along(axis, step / 2), axis)
    if step ~= 0 then open = neap.max(open, first * reach(c:along(axis, step), geometry, rest)) end
  end
  return open
end

---Least squares for n . x + b . t + k |x|^2 / 2 = 0 through the cell's own facet, where t is the part of x across n.
---In 3-D two more terms make a saddle. The equation is averaged over each facet, which adds its spread to |x|^2.
---Along a wall with the normal m, the gradient of the left side has the constant part m . grad = cos(theta).
---The fit's errors would feed ripples in a thin liquid. Our own term damps them: each facet is taken a little ahead.
---@param c neap.Cell
---@param contact neap.Contact
---@return neap.Value kappa
---@return neap.Value n Of about unit length.
function curvature.fitted(c, contact)
  local dim, unit = c.dim, neap.max(c.spacing)
  local n, count = c.facet / neap.max(neap.norm(c.facet), 1e-12), 3 * dim - 4
  local mirror = n + vec(dim, function(axis) return axis == dim and where(neap.lt(n[dim], 0), -1, 1) or 0 end)
  local function reflect(x) return x - mirror * (dot(mirror, x) / neap.abs(mirror[dim])) end -- Puts n on the last axis.
  local function terms(t, square, saddle)
    if dim == 2 then return vec(square, t[1]) end
    return vec(square, t[1], t[2], saddle * (t[1] ^ 2 - t[2] ^ 2), saddle * 2 * t[1] * t[2])
  end
  local slowness = neap.sqrt((c.density_1 + c.density_2) * unit / c.surface_tension)
  local matrix, right, known = {}, 0, vec(0, 1e-20)
  for i = 1, count do
    matrix[i] = vec(count, function(j) return i == j and PRIOR or 0 end)
  end
  local function add(weight, row, value)
    local weighted = weight * row
    for i = 1, count do
      matrix[i] = matrix[i] + vec(count, function(j) return weighted[math.min(i, j)] * row[math.max(i, j)] end)
    end
    right = right + value * weighted
  end
  for number = 0, 3 ^ dim - 1 do
    local offset = vec(dim, function(axis) return number // 3 ^ (axis - 1) % 3 - 1 end)
    local at = c(offset)
    local x = offset * (c.spacing / unit) + (at.facet_centroid - c.facet_centroid)
    local weight = neap.max(dot(at.facet, n), 0) * reach(c, contact.flow.geometry, offset)
    local lead = neap.clamp(LEAD * slowness * dot(n, at.u - c.u), -MOST_LEAD, MOST_LEAD)
    add(weight, terms(reflect(x), (dot(x, x) + at.facet_spread - c.facet_spread) / 2, 0.5), -dot(n, x) - lead)
    known = known + where(heights.is_known(at.curvature), weight * vec(at.curvature, 1), 0)
  end
  local guess = known[1] / known[2] * unit / (dim - 1)
  local walls, wall_rows = contact:walls(c), {}
  for number, wall in ipairs(walls) do
    local t, gap = reflect(wall.normal), wall.gap / unit + dot(c.facet_centroid, wall.normal)
    local cosine, lever = dot(n, wall.normal), neap.max(gap, LEAST_GAP)
    local weight = neap.clamp(NEAR - gap, 0, 1) / neap.max(1 - cosine ^ 2, 1 - wall.cosine ^ 2)
    local row = terms(t, -lever, -lever / neap.max(1 - cosine ^ 2, 1e-3))
    add(weight, row, wall.cosine - cosine - (lever - gap) * guess)
    wall_rows[number] = weight * row
  end
  right[1] = right[1] + PRIOR * guess
  local k_at_rest = eliminate(matrix, right)[1]
  for number, wall in ipairs(walls) do
    right = right - contact.friction(c, wall, n, k_at_rest, slowness) * wall_rows[number]
  end
  local fit = eliminate(matrix, right)
  local k, gradient = fit[1], n + reflect(vec(dim, function(axis) return axis < dim and fit[1 + axis] or 0 end))
  local length = neap.sqrt(neap.max(dot(gradient, gradient) + k ^ 2 * c.facet_spread, 1)) -- A fragment may have no n.
  return (dim - 1) * neap.clamp(k / length, -SHARPEST, SHARPEST) / unit, gradient
end

return curvature
