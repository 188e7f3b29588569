-- The curvature kappa = div n, where n is the interface's unit normal out of the first fluid. The sum of f along a
-- column is the interface's height, and differences of heights give n on a cell's faces (Cummins et al. 2005). On a
-- wall n is what the contact angle asks. Where no axis has whole columns, as at a corner or in a fragment, a cell takes
-- its neighbours' mean (Popinet 2009), as far as the rougher normals of Youngs' gradient bear that out.
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local abs, gt, lt, vec, where = neap.abs, neap.gt, neap.lt, neap.vec, neap.where
local curvature = {}

local REACH = 4 -- Of a column, each way.
local PURE = 1e-4 -- A column ends at a cell that is this near to full or empty.
local BROKEN = 1e3 -- Added to the height of a column that does not end so.
local NONE, WANTED = 1e30, 2e30 -- In the field: a cell that has no interface; one whose columns have failed.
local LEEWAY = 0.3 -- Over a cell's width: how far Youngs' normals may be out on a smooth interface.

---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value
local function has_interface(c, geometry)
  local jump = 0
  for axis = 1, c.dim do
    jump = neap.max(jump, abs(slopes.across(c, geometry, axis, -1)), abs(slopes.across(c, geometry, axis, 1)))
  end
  return gt(c.phase, 0) & lt(c.phase, 1) | gt(jump, 1 - PURE)
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@param is_above neap.Value The first fluid lies further along the axis than the second.
---@return neap.Value height Above the centre, in cells.
local function height(c, geometry, axis, is_above)
  local function lower(k)
    local f = c:along(axis, k).phase
    return where(is_above, 1 - f, f)
  end
  local total = lower(0) - 0.5
  for step = -1, 1, 2 do -- Upward, what is left of the lower fluid; downward, of the upper.
    local function left(k) return step > 0 and lower(k) or 1 - lower(-k) end
    local sum = where(lt(left(REACH), PURE), 0, step * BROKEN)
    for k = REACH, 1, -1 do
      local goes_on = lt(left(k), left(k - 1) + PURE)
      if geometry.has_bodies then goes_on = goes_on & gt(geometry:opening(c:along(axis, step * (k - 0.5)), axis), 0) end
      sum = where(lt(left(k - 1), PURE), 0, where(goes_on, left(k) + sum, step * BROKEN))
    end
    total = total + step * sum
  end
  return total
end

---@param c neap.Cell
---@param contact neap.Contact
---@param main integer The axis of the columns.
---@param is_above neap.Value
---@return neap.Value kappa
---@return neap.Value is_whole
local function from_heights(c, contact, main, is_above)
  local geometry, worst = contact.flow.geometry, 0
  local function h(at) return height(at, geometry, main, is_above) end
  local function slope(at, axis, step, counts)
    local open, beyond = geometry:opening(at:along(axis, step / 2), axis), h(at:along(axis, step))
    worst = neap.max(worst, counts * open * beyond)
    return open * step * (beyond - h(at)) * (c.spacing[main] / c.spacing[axis])
  end
  local kappa = 0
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
  return kappa, lt(neap.max(worst, h(c)), BROKEN / 2)
end

---By the columns that lie nearest to the normal, of those that are whole.
---@param c neap.Cell
---@param contact neap.Contact
---@return neap.Value
function curvature.by_heights(c, contact)
  local geometry = contact.flow.geometry
  local gradient, kappa, steepest = slopes.youngs(c, geometry), WANTED, 0
  for main = 1, c.dim do
    local found, is_whole = from_heights(c, contact, main, gt(gradient[main], 0))
    local is_better = is_whole & gt(abs(gradient[main]), steepest)
    kappa, steepest = where(is_better, found, kappa), where(is_better, abs(gradient[main]), steepest)
  end
  return where(has_interface(c, geometry), kappa, NONE)
end

---@param c neap.Cell
---@param contact neap.Contact
---@return neap.Value
local function from_gradients(c, contact)
  local geometry, kappa = contact.flow.geometry, 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local sum = slopes.youngs(c, geometry) + slopes.youngs(c:along(axis, step), geometry)
      local gradient = sum * (c.spacing[1] / c.spacing)
      local n = -gradient[axis] / neap.max(neap.norm(gradient), 1e-12)
      kappa = kappa + step * contact:normal(c, axis, step, n) / c.spacing[axis]
    end
  end
  return kappa
end

---A cell that hardly has an interface hardly counts.
---@param c neap.Cell
---@return neap.Value
local function weight(c)
  return where(lt(c.curvature, NONE / 2), neap.min(1e3 * c.phase * (1 - c.phase), 1) + 1e-6, 0)
end

---@param c neap.Cell
---@param contact neap.Contact
---@return neap.Value
function curvature.completed(c, contact)
  local function round(at, axis)
    if axis == 0 then return weight(at) * vec(at.curvature, 1) end
    return (round(at:along(axis, -1), axis - 1) + round(at:along(axis, 1), axis - 1)) + round(at, axis - 1)
  end
  local sums, rough = round(c, c.dim), from_gradients(c, contact)
  local leeway = where(contact:touches(c), 0, LEEWAY * neap.min(sums[2], 1) / neap.min(c.spacing))
  local mean = sums[1] / neap.max(sums[2], 1e-20)
  return where(gt(c.curvature, 1.5 * NONE), neap.clamp(mean, rough - leeway, rough + leeway), c.curvature)
end

---@param face neap.Cell
---@param axis integer
---@return neap.Value
function curvature.on_face(face, axis)
  local low, high = face:along(axis, -0.5), face:along(axis, 0.5)
  return (weight(low) * low.curvature + weight(high) * high.curvature) / neap.max(weight(low) + weight(high), 1e-20)
end

return curvature
