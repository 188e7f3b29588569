-- Where the interface lies. The sum of f along a column, from a full cell to an empty one, is its height there.
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local abs, gt, lt, where = neap.abs, neap.gt, neap.lt, neap.where
local heights = { NONE = 1e30 } -- What a field holds in a cell that has no such value.

local REACH = { 6, 6, 4 } -- Of a column, each way, by dimension.
local PURE = 1e-4 -- A column ends at a cell that is this near to full or empty.
local BROKEN = 1e3 -- Added to the height of a column that does not end so.

---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value
function heights.has_interface(c, geometry)
  local jump = 0
  for axis = 1, c.dim do
    jump = neap.max(jump, abs(slopes.across(c, geometry, axis, -1)), abs(slopes.across(c, geometry, axis, 1)))
  end
  return gt(c.phase, 0) & lt(c.phase, 1) | gt(jump, 1 - PURE)
end

---A column that may also end on an obstacle.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@param is_above neap.Value The first fluid lies further along the axis than the second.
---@return neap.Value height Above the centre, in cells.
---@return neap.Value below Where an obstacle ends it, the upper fluid's share of its lowest cell,
---@return neap.Value above and the lower fluid's of its highest. Otherwise they are 0.
local function cut_column(c, geometry, axis, is_above)
  local function lower(k)
    local f = c:along(axis, k).phase
    return where(is_above, 1 - f, f)
  end
  local total, cuts = lower(0) - 0.5, {}
  for step = -1, 1, 2 do -- Upward, what is left of the lower fluid; downward, of the upper.
    local function left(k) return step > 0 and lower(k) or 1 - lower(-k) end
    local sum, cut = where(lt(left(REACH[c.dim]), PURE), 0, step * BROKEN), 0
    for k = REACH[c.dim], 1, -1 do
      local has_ended, open = lt(left(k - 1), PURE), geometry:opening(c:along(axis, step * (k - 0.5)), axis)
      sum = where(has_ended, 0, open * where(lt(left(k), left(k - 1) + PURE), left(k) + sum, step * BROKEN))
      cut = geometry.has_bodies and where(has_ended, 0, where(gt(open, 0), cut, left(k - 1))) or 0
    end
    total, cuts[step] = total + step * sum, cut
  end
  return total, cuts[-1], cuts[1]
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@param is_above neap.Value
---@return neap.Value height
function heights.column(c, geometry, axis, is_above)
  local height, below, above = cut_column(c, geometry, axis, is_above)
  return where(gt(below + above, 0), BROKEN, height)
end

---Where the interface runs into a solid cell, the column gains the corner that it would cut off there.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@param is_above neap.Value
---@param rise neap.Value Of the interface across the column, in cells, if it meets an obstacle.
---@return neap.Value height
---@return neap.Value seen The share of the column's width in which the interface lies in the fluid.
function heights.completed_column(c, geometry, axis, is_above, rise)
  local height, below, above = cut_column(c, geometry, axis, is_above)
  if not geometry.has_bodies then return height, 1 end
  local function seen(share) return neap.sqrt(neap.clamp(2 * (1 - share) / rise, 0, 1)) end
  return height + rise / 2 * ((1 - seen(above)) ^ 2 - (1 - seen(below)) ^ 2), seen(neap.max(below, above))
end

---@param height neap.Value
---@return neap.Value
function heights.is_whole(height) return lt(height, BROKEN / 2) end

---A value from the columns that lie nearest to the normal, of those that are whole.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param otherwise number
---@param along fun(axis: integer, is_above: neap.Value): neap.Value, neap.Value The value, and its greatest height.
---@return neap.Value
function heights.best(c, geometry, otherwise, along)
  local gradient, value, steepest = slopes.youngs(c, geometry), otherwise, 0
  for axis = 1, c.dim do
    local found, greatest = along(axis, gt(gradient[axis], 0))
    local is_better = heights.is_whole(greatest) & gt(abs(gradient[axis]), steepest)
    value, steepest = where(is_better, found, value), where(is_better, abs(gradient[axis]), steepest)
  end
  return value
end

---A cell that hardly has an interface hardly counts.
---@param c neap.Cell
---@param name string A field that may hold NONE.
---@return neap.Value
function heights.weight(c, name)
  return where(lt(c[name], heights.NONE / 2), neap.min(1e3 * c.phase * (1 - c.phase), 1) + 1e-6, 0)
end

---The mean over a face's two cells of what they know of the interface.
---@param face neap.Cell
---@param axis integer
---@param name string
---@param shift? neap.Value Is added to the low cell's value, and taken from the high one's.
---@return neap.Value mean
---@return neap.Value is_known
function heights.on_face(face, axis, name, shift)
  local sum, weights = 0, 0
  for step = -1, 1, 2 do
    local c = face:along(axis, step / 2)
    local weight = heights.weight(c, name)
    sum, weights = sum + weight * (c[name] - step * (shift or 0)), weights + weight
  end
  return sum / neap.max(weights, 1e-20), gt(weights, 0)
end

return heights
