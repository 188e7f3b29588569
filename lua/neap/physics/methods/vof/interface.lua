-- The fields that describe the interface, and the passes that find them from f.
local closure = require "neap.physics.methods.vof.closure"
local curvature = require "neap.physics.methods.vof.curvature"
local gravity = require "neap.physics.methods.vof.gravity"
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local gt, where = neap.gt, neap.where
local interface = {}

local FITS_AT_WALLS = 4 -- Youngs' normal is poor there, so each fit gives the facets a better one for the next.

---@param flow neap.Flow
---@param own table Gains those that the flow needs.
function interface.add_fields(flow, own)
  local mirror = { rest = neap.neumann(0) }
  if gravity.parts_the_fluids(flow) then own.head = flow.p:like { name = "head", boundaries = mirror } end
  if flow.fluids.surface_tension == 0 then return end
  local reflected = {}
  for _, side in ipairs(flow.sides) do
    reflected[side.name] = {}
    for axis = 1, flow.grid.dim do
      local component = axis == side.axis and neap.dirichlet(0) or neap.neumann(0)
      reflected[side.name][axis] = flow.fluids.side_angles[side.name] and neap.ghost(0) or component
    end
  end
  own.curvature, own.needs_fit = flow.p:like { name = "curvature", boundaries = mirror }, neap.mask
  own.facet = flow.u:like { name = "facet", boundaries = reflected }
  own.facet_centroid, own.facet_spread = own.facet:like { name = "centroid" }, own.curvature:like { name = "spread" }
end

---@param state neap.State
---@param contact neap.Contact
---@return fun(cells: number) # Finds them, after f has moved by at most so many cells.
function interface.finder(state, contact)
  local flow, unchecked = contact.flow, { check_rounding = false }
  local geometry, has_walls = flow.geometry, flow.geometry.has_bodies or next(flow.fluids.side_angles) ~= nil
  local has_head, has_tension = gravity.parts_the_fluids(flow), flow.fluids.surface_tension > 0
  local function survey(c)
    local is_cut, found = gt(c.phase, 0) & neap.lt(c.phase, 1) | heights.is_on_a_face(c, geometry), {}
    if has_head then found.head = where(is_cut, gravity.head(c, flow), heights.NONE) end
    if not has_tension then return found end
    local kappa = curvature.by_heights(c, contact)
    for name, value in pairs(curvature.facet(c, geometry, -slopes.youngs(c, geometry) * (c.spacing[1] / c.spacing))) do
      found[name] = where(is_cut, value, 0)
    end
    found.curvature = where(is_cut, kappa, heights.NONE)
    found.needs_fit = where(is_cut, where(heights.is_known(kappa), 0, 1), 0)
    return found
  end
  local function fit(c)
    local is_needed, kappa, n = gt(c.needs_fit, 0), curvature.fitted(c, contact)
    local found = has_walls and curvature.facet(c, geometry, n) or {}
    found.curvature = kappa
    for name, value in pairs(found) do
      found[name] = where(is_needed, value, c[name])
    end
    return found
  end
  local kernels = { (has_head or has_tension) and state:kernel("heights", survey, unchecked) or nil }
  for pass = 1, has_tension and (has_walls and FITS_AT_WALLS or 1) or 0 do
    kernels[1 + pass] = kernels[2] or state:kernel("fit_curvature", fit, unchecked)
  end
  local close = has_tension and closure(state, contact)
  return function(cells)
    for _, kernel in ipairs(kernels) do
      kernel(state)
    end
    if close then close(cells) end
  end
end

return interface
