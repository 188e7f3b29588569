-- Differences of the field `phase` at a centre, in cells. None is taken across a closed face.
local neap = require "neap"

local vec = neap.vec
local slopes = {}

---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@param step integer
---@return neap.Value rise Along the axis, across the face on that side.
function slopes.across(c, geometry, axis, step)
  local face = c:along(axis, step / 2)
  return geometry:opening(face, axis) * (face:along(axis, 0.5).phase - face:along(axis, -0.5).phase)
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@return neap.Value
function slopes.central(c, geometry, axis)
  return (slopes.across(c, geometry, axis, -1) + slopes.across(c, geometry, axis, 1)) / 2
end

---Youngs' (1982) gradient: central differences, averaged with weights of 1, 2 and 1 along the other axes.
---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value
function slopes.youngs(c, geometry)
  local function averaged(at, axis, other)
    if other == 0 then return slopes.central(at, geometry, axis) end
    local here = averaged(at, axis, other - 1)
    if other == axis then return here end
    local function beside(step)
      local value = averaged(at:along(other, step), axis, other - 1)
      if not geometry.has_bodies then return value end
      return neap.where(neap.gt(geometry:opening(at:along(other, step / 2), other), 0), value, here)
    end
    return (beside(-1) + beside(1)) / 4 + here / 2
  end
  return vec(c.dim, function(axis) return averaged(c, axis, c.dim) end)
end

return slopes
