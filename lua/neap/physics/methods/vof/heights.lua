-- Where the interface lies. The sum of f along a column, from a full cell to an empty one, is its height there.
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local abs, gt, lt, where = neap.abs, neap.gt, neap.lt, neap.where
local heights = { NONE = 1e30 } -- What a field holds in a cell that has no such value.

local REACH = { 6, 6, 4 } -- Of a column, each way, by dimension.
local PURE = 1e-4 -- A column ends at a cell that is this near to full or empty.
local BLENDED = 2 / 3 -- Of the greatest n^2 along an axis. A wider blend leaves currents that hardly decay.
local BROKEN = 1e3 -- Added to the height of a column that does not end so.

---Whether the interface lies on one of a cell's faces, and so may cut no cell.
---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value
function heights.is_on_a_face(c, geometry)
  local jump = 0
  for axis = 1, c.dim do
    jump = neap.max(jump, abs(slopes.across(c, geometry, axis, -1)), abs(slopes.across(c, geometry, axis, 1)))
  end
  return gt(jump, 1 - PURE)
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@param is_above neap.Value The first fluid lies further along the axis than the second.
---@return neap.Value height Above the centre, in cells.
function heights.column(c, geometry, axis, is_above)
  local function lower(k)
    local f = c:along(axis, k).phase
    return where(is_above, 1 - f, f)
  end
  local total = lower(0) - 0.5
  for step = -1, 1, 2 do -- Upward, what is left of the lower fluid; downward, of the upper.
    local function left(k) return step > 0 and lower(k) or 1 - lower(-k) end
    local sum = where(lt(left(REACH[c.dim]), PURE), 0, step * BROKEN)
    for k = REACH[c.dim], 1, -1 do
      local is_open = gt(geometry:opening(c:along(axis, step * (k - 0.5)), axis), 0)
      local further = where(neap.all(is_open, lt(left(k), left(k - 1) + PURE)), left(k) + sum, step * BROKEN)
      sum = where(lt(left(k - 1), PURE), 0, further)
    end
    total = total + step * sum
  end
  return total
end

---A value from the columns that lie nearest to the normal, of those that are whole, or else NONE.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param along fun(axis: integer, is_above: neap.Value): neap.Value, neap.Value The value, and its greatest height.
---@return neap.Value
function heights.best(c, geometry, along)
  local gradient, value, steepest = slopes.youngs(c, geometry), heights.NONE, 0
  for axis = 1, c.dim do
    local found, greatest = along(axis, gt(gradient[axis], 0))
    local is_better = lt(greatest, BROKEN / 2) & gt(abs(gradient[axis]), steepest)
    value, steepest = where(is_better, found, value), where(is_better, abs(gradient[axis]), steepest)
  end
  return value
end

---The same, blended between the axes that lie almost as near, as an interface would tremble at a seam.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param along fun(axis: integer, is_above: neap.Value): neap.Value, neap.Value
---@return neap.Value
function heights.blend(c, geometry, along)
  local gradient, sums = slopes.youngs(c, geometry), 0
  local shares = gradient ^ 2 / neap.max(neap.dot(gradient, gradient), 1e-30)
  for axis = 1, c.dim do
    local found, greatest = along(axis, gt(gradient[axis], 0))
    local weight = neap.max(shares[axis] - BLENDED * neap.max(shares), 0) + 1e-9 * shares[axis]
    sums = sums + where(lt(greatest, BROKEN / 2), weight * neap.vec(found, 1), 0)
  end
  return where(gt(sums[2], 0), sums[1] / neap.max(sums[2], 1e-30), heights.NONE)
end

---@param value neap.Value
---@return neap.Value # Whether it is not NONE.
function heights.is_known(value) return lt(value, heights.NONE / 2) end

---How much a cell's value of the interface counts. One that hardly has any hardly counts.
---@param c neap.Cell
---@param name string A field that may hold NONE.
---@return neap.Value
function heights.trust(c, name)
  return where(heights.is_known(c[name]), neap.min(1e3 * c.phase * (1 - c.phase), 1) + 1e-6, 0)
end

---The mean over a face's two cells of what they know of the interface.
---@param face neap.Cell
---@param axis integer
---@param name string A field that may hold NONE.
---@param shift? neap.Value Is added to the low cell's value, and taken from the high one's.
---@return neap.Value mean
---@return neap.Value is_known
function heights.on_face(face, axis, name, shift)
  local sum, weights = 0, 0
  for step = -1, 1, 2 do
    local c = face:along(axis, step / 2)
    local weight = heights.trust(c, name)
    sum, weights = sum + weight * (c[name] - step * (shift or 0)), weights + weight
  end
  return sum / neap.max(weights, 1e-20), gt(weights, 0)
end

---@param c neap.Cell
---@param axis integer
---@param step integer
---@return neap.Value # Its share in the curvature that `on_face` gives on one of its faces.
function heights.share(c, axis, step)
  local own = heights.trust(c, "curvature")
  return own / neap.max(own + heights.trust(c:along(axis, step), "curvature"), 1e-20)
end

---@param c neap.Cell
---@return neap.Value # The force on its faces for a unit of its kappa and of sigma, times its greatest width.
function heights.unit_pull(c)
  return neap.max(c.spacing) * neap.vec(c.dim, function(axis)
    local function on_face(step)
      return heights.share(c, axis, step) * neap.derivative(c:along(axis, step / 2), "phase", axis)
    end
    return on_face(-1) + on_face(1)
  end)
end

return heights
