-- The fields that describe the interface, and the passes that find them from f.
local curvature = require "neap.physics.methods.vof.curvature"
local gravity = require "neap.physics.methods.vof.gravity"
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"
local tension = require "neap.physics.methods.vof.tension"

local interface = {}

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
      reflected[side.name][axis] = axis == side.axis and neap.dirichlet(0) or neap.neumann(0)
    end
  end
  own.curvature = flow.p:like { name = "curvature", boundaries = mirror }
  own.heights = flow.u:like { name = "heights", boundaries = reflected }
end

---@param state neap.State
---@param contact neap.Contact
---@return function[] kernels In order.
function interface.kernels(state, contact)
  local flow, unchecked = contact.flow, { check_rounding = false }
  local geometry, has_tension = flow.geometry, flow.fluids.surface_tension > 0
  local function survey(c)
    local gradient, found = slopes.youngs(c, geometry), {}
    local function own_column(axis) return heights.column(c, geometry, axis, neap.gt(gradient[axis], 0)) end
    if gravity.parts_the_fluids(flow) then found.head = gravity.head(c, flow) end
    if has_tension then
      found.heights, found.curvature = neap.vec(c.dim, own_column), curvature.by_heights(c, contact)
    end
    for name, value in pairs(found) do
      found[name] = neap.where(heights.has_interface(c, geometry), value, heights.NONE)
    end
    return found
  end
  local function complete(c) return { curvature = curvature.completed(c, contact) } end
  return {
    (has_tension or gravity.parts_the_fluids(flow)) and state:kernel("heights", survey, unchecked) or nil,
    has_tension and state:kernel("fit_curvature", complete, unchecked) or nil,
    has_tension and tension.summer(state, contact) or nil,
  }
end

return interface
