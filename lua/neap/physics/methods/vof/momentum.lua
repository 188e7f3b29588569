-- The forces on two fluids, on the face where a cell is. Densities and viscosities are over the flow's density.
local force = require "neap.physics.methods.vof.force"
local gravity = require "neap.physics.methods.vof.gravity"
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"
local one_fluid = require "neap.physics.methods.projection.momentum"
local outlets = require "neap.physics.methods.projection.outlets"
local pull = require "neap.physics.methods.vof.pull"

local vec, where = neap.vec, neap.where
local momentum = {}

local LEAST_VISCOSITY = 1e-30 -- The harmonic mean on an edge divides by it.

---@param flow neap.Flow
---@param own table Gains the parameters that these functions read.
function momentum.add_parameters(flow, own)
  local fluids = flow.fluids --[[@as neap.Fluids]]
  for number, fluid in ipairs(fluids) do
    own["density_" .. number] = fluid.density / flow.density
    own["viscosity_" .. number] = math.max(fluid.mu / flow.density, LEAST_VISCOSITY)
  end
  for axis = 1, flow.grid.dim do
    own["gravity_" .. axis] = fluids.gravity[axis]
  end
  own.surface_tension = fluids.surface_tension / flow.density
end

---@param c neap.Cell
---@param f neap.Value
---@return neap.Value
function momentum.density(c, f) return c.density_1 * f + c.density_2 * (1 - f) end

---Beside a solid cell it is that of the other.
---@param face neap.Cell
---@param geometry neap.Geometry
---@return neap.Value
function momentum.face_density(face, geometry)
  return vec(face.dim, function(axis)
    local low, high = face:along(axis, -0.5), face:along(axis, 0.5)
    local f = where(geometry:is_solid(low), high.phase, where(geometry:is_solid(high), low.phase, face.phase))
    return momentum.density(face, f)
  end)
end

---A solid cell takes the greatest viscosity beside it, for the stress on its wall.
---@param c neap.Cell At a centre.
---@param geometry neap.Geometry
---@return neap.Value
function momentum.viscosity(c, geometry)
  local function own(at)
    return where(geometry:is_solid(at), 0, c.viscosity_1 * at.phase + c.viscosity_2 * (1 - at.phase))
  end
  if not geometry.has_bodies then return own(c) end
  local beside = 0
  for axis = 1, c.dim do
    beside = neap.max(beside, own(c:along(axis, -1)), own(c:along(axis, 1)))
  end
  return where(geometry:is_solid(c), where(neap.gt(beside, 0), beside, neap.max(c.viscosity_1, c.viscosity_2)), own(c))
end

---Gravity and the flow's own force.
---@param c neap.Cell
---@param flow neap.Flow
---@return neap.Value
function momentum.acceleration(c, flow)
  return gravity.acceleration(c, flow) + (flow.acceleration and flow.acceleration(c) or 0)
end

---u_t without viscosity or advection. The pressure and the interface take the same differences, so that they can
---balance exactly (Francois et al. 2006).
---@param c neap.Cell
---@param flow neap.Flow
---@return neap.Value
function momentum.inviscid(c, flow)
  local push = vec(c.dim, function(axis)
    local sum = gravity.parts_the_fluids(flow) and gravity.layering(c, flow, axis) or 0
    if flow.fluids.surface_tension == 0 then return sum end
    return sum + c.surface_tension * heights.on_face(c, axis, "curvature") * neap.derivative(c, "phase", axis)
  end) - neap.gradient(c, "p") / c.flow_density
  local acceleration = gravity.acceleration(c, flow) + force.at_middle(c, flow)
  return c.density_ratio * push + acceleration + outlets.rate(c, flow, true)
end

---div(2 mu D). Layers in shear yield in series, so a mixed cell yields more than its mean viscosity says. The edges
---toward the thinner fluid take all of the difference: the cell then moves with the thicker, as a film's surface does,
---and the stress is exact wherever the interface lies.
---@param c neap.Cell
---@param flow neap.Flow
---@return neap.Value
local function stress_divergence(c, flow)
  if flow.fluids[1].mu == flow.fluids[2].mu then return one_fluid.stress_divergence(c) end
  local thin, thick = neap.min(c.viscosity_1, c.viscosity_2), neap.max(c.viscosity_1, c.viscosity_2)
  local function sum(four) return (four[1] + four[2]) + (four[3] + four[4]) end
  return one_fluid.stress_divergence(c, function(mu)
    local toward_thin = neap.clamp(4 * mu - sum(mu), 0, 2 * neap.max(mu - thin, 0))
    local fluidity, missing = sum(1 / mu), sum(neap.max(1 - mu / thick, 0) * (toward_thin / mu)) / thin
    return 4 / (fluidity + neap.min(missing, 2 * fluidity))
  end)
end

---What keeps viscosity from reaching across a thin wall.
---@param c neap.Cell
---@param fields neap.Staggered
---@return neap.Value
local function across_sheets(c, fields)
  return fields.sheets and fields.sheets.across(c, c.cell_viscosity) - fields.sheets.across(c, 0) or 0
end

---div(2 mu D) / rho, but for the drag of obstacles.
---@param c neap.Cell
---@param fields neap.Staggered
---@return neap.Value
function momentum.viscous(c, fields)
  if fields.flow.viscosity == 0 then return 0 end
  return c.density_ratio * (stress_divergence(c, fields.flow) + across_sheets(c, fields))
end

---The force with which an obstacle's wall resists the face, for each unit of velocity.
---@param c neap.Cell
---@param fields neap.Staggered
---@return neap.Value
function momentum.friction(c, fields)
  if not fields.has_obstacles or fields.flow.viscosity == 0 then return 0 end
  return c.wall_drag * c.cell_viscosity / c.flow_viscosity
end

---@param fields neap.Staggered
---@return neap.ForceTerms
function momentum.on_bodies(fields)
  local flow = fields.flow
  return {
    internal = function(face, pressure)
      local advection = 0
      for axis = 1, face.dim do
        advection = advection + one_fluid.advection(face, axis)
      end
      local stress = stress_divergence(face, flow) - neap.gradient(face, pressure) / face.flow_density
      return stress - advection / face.density_ratio
    end,
    across = function(face)
      return across_sheets(face, fields) + fields.sheets.across(face, 0) / face.density_ratio
    end,
    drag = function(face) return momentum.friction(face, fields) end,
    weight = function(c) return momentum.density(c, c.phase) * momentum.acceleration(c, flow) end,
    tension = flow.fluids.surface_tension > 0 and function(c, effect) return pull(c, flow, effect) end,
  }
end

return momentum
