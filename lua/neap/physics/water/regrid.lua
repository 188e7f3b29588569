-- Lays water from another grid over this one's own bed. A lake keeps its level, so that one at rest stays so. A sheet
-- that runs down a slope keeps its depth, since its level would fill every hollow that the other grid did not have.
local neap = require "neap"

local abs, gt, lt, scalar, where = neap.abs, neap.gt, neap.lt, neap.scalar, neap.where
local NO_WATER = -1e30
local STEEP = 0.1 -- The share of its depth by which a sheet's surface falls across a cell.

local Regridded = neap.kind {
  fields = { h = scalar, hu = scalar, hv = scalar, bed = scalar, surface = scalar, level = scalar },
  params = { "rounding" },
}

-- The smaller of each axis's two differences, which leaves out a step between two lakes.
local function fall(c)
  return neap.total(neap.vec(2, function(axis)
    return neap.min(abs(c:along(axis, 1).level - c.level), abs(c:along(axis, -1).level - c.level))
  end))
end

-- `h` and `surface`, which is h + bed, come from all the other grid's cells, and `level` from the wet ones nearby.
local regrid = Regridded:kernel("regrid", function(c)
  local noise = c.rounding * (abs(c.level) + abs(c.bed))
  local is_sheet = gt(fall(c), STEEP * c.h + noise)
  local is_lowland = neap.le(c.h, 0) & lt(c.surface, c.level - noise) -- Water has not reached it yet.
  local h = where(is_sheet | is_lowland, c.h, neap.max(neap.min(c.level, c.surface) - c.bed, 0))
  local scale = where(gt(c.h, 0), h / c.h, 0)
  return { h = h, hu = scale * c.hu, hv = scale * c.hv }
end)

---@param water neap.Water
---@param path string The file from which h, hu and hv are interpolated.
return function(water, path)
  local state = water.state
  local surface = state.bed:like { name = "surface", boundaries = false }
  local level = state.bed:like { name = "level", start = NO_WATER, boundaries = { rest = neap.ghost(NO_WATER) } }
  surface:set(neap.file(path, "h", { plus = "bed", extrapolate = false, quiet = true }))
  level:set(neap.file(path, "h", { plus = "bed", where = "h", quiet = true }))
  regrid(state, { surface = surface, level = level, rounding = 8 * neap.rounding[water.precision] })
  surface:discard()
  level:discard()
end
