-- What gravity adds to rho g where the fluids lie in layers within a cell. Without it a ripple, however low, would
-- drive the thin wedges at its crests with all of g, and a level surface that slopes across the grid would never rest.
-- Less a gradient, rho g is -[rho] (g . x) grad f, with x on the interface (Popinet 2018). So a face gains
--   [rho] g . (x_face - x) grad f,
-- which a pressure balances exactly on any level plane. A fragment has no heights to give x, and keeps its own weight.
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local vec = neap.vec
local gravity = {}

---@param c neap.Cell
---@param flow neap.Flow
---@return neap.Value g
function gravity.acceleration(c, flow)
  return vec(c.dim, function(axis) return flow.fluids.gravity[axis] ~= 0 and c["gravity_" .. axis] or 0 end)
end

---@param flow neap.Flow
---@return boolean
function gravity.parts_the_fluids(flow)
  return neap.norm(flow.fluids.gravity) > 0 and flow.fluids[1].density ~= flow.fluids[2].density
end

---@param c neap.Cell With an interface.
---@param flow neap.Flow
---@return neap.Value head g . (x_centre - x)
function gravity.head(c, flow)
  local fall = gravity.acceleration(c, flow) * c.spacing
  return heights.best(c, flow.geometry, function(axis, is_above)
    local height = heights.column(c, flow.geometry, axis, is_above)
    return -fall[axis] * height, height
  end)
end

---For layers along each axis: by how much the mean pressure on a cell's floor and roof is above that on its walls,
---over [rho]. The first is what p holds.
---@param c neap.Cell
---@param flow neap.Flow
---@return neap.Value
local function sag(c, flow)
  local slope = vec(c.dim, function(axis) return slopes.central(c, flow.geometry, axis) end)
  local scale = c.phase * (1 - c.phase) / (2 * neap.max(neap.max(neap.abs(slope)), 1e-20))
  return gravity.acceleration(c, flow) * c.spacing * slope * scale
end

---With heights or without, it is zero for level layers along the grid, so the two forms can stand side by side.
---@param face neap.Cell
---@param flow neap.Flow
---@param axis integer
---@return neap.Value force
function gravity.layering(face, flow, axis)
  local sag_slope = neap.derivative(face, function(c) return sag(c, flow) end, axis)
  local half_cell = gravity.acceleration(face, flow)[axis] * face.spacing[axis] / 2
  local head, is_known = heights.on_face(face, axis, "head", half_cell)
  local placed = head * neap.derivative(face, "phase", axis) + 2 * neap.total(sag_slope)
  return (face.density_1 - face.density_2) * neap.where(is_known, placed, neap.total(sag_slope) - sag_slope[axis])
end

return gravity
