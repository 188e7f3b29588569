-- The rate omega = 1 / tau at which a cell's stress relaxes, which sets its viscosity.
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"
local viscosity = require "neap.physics.flow.viscosity"

local relaxation = {}

-- Where a sliding wall meets another the stress is singular, and a slower relaxation would spread that as noise.
local MOST_OMEGA_IN_CORNER = 1.8

---Adds Smagorinsky's eddy viscosity, (constant dx)^2 |S|, found from the cell's own stress.
---@param cell neap.Colliding
---@param tau neap.Value
---@param constant neap.Value
---@return neap.Value omega
local function with_smagorinsky(cell, tau, constant)
  local squares = 0
  for _, row in ipairs(cell.lattice:stress(cell.f - cell.equilibrium())) do
    squares = squares + neap.dot(row, row)
  end
  return 2 / (tau + neap.sqrt(tau ^ 2 + 18 * math.sqrt(2) * constant ^ 2 * neap.sqrt(squares) / cell.rho))
end

---@param sides neap.Side[]
---@param c neap.Cell
---@return neap.Value
local function is_in_sliding_corner(sides, c)
  local found = false
  for _, sliding in ipairs(sides) do
    for _, other in ipairs(sliding.kind == "wall" and not sliding.is_still and sides or {}) do
      if other.kind == "wall" and other.axis ~= sliding.axis then
        found = neap.any(found, sliding:borders(c) & other:borders(c))
      end
    end
  end
  return found
end

---The fluid's viscosity and the eddies', from u as the last step left it.
---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
---@return neap.Value
local function viscosities(flow, c)
  local eddy = flow.eddy_viscosity and flow.eddy_viscosity(viscosity.gradient(c), c) or 0
  return flow.viscosity_at and flow.viscosity_at(c) or flow.viscosity, eddy
end

---Their sum, or -1 where either is out of range.
---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
function relaxation.checked_viscosity(flow, c)
  local own, eddy = viscosities(flow, c)
  return neap.where(neap.all(neap.gt(own, 0), neap.ge(eddy, 0), neap.lt(own + eddy, math.huge)), own + eddy, -1)
end

---Stops the run at the first such cell.
---@param flow neap.Flow
function relaxation.fail(flow)
  for n, key in ipairs { "viscosity", "les" } do
    viscosity.check(flow, flow.state, function(c) return (select(n, viscosities(flow, c))) end, key)
  end
end

---Of the flow's viscosity alone.
---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
function relaxation.tau(flow, c)
  if not (flow.viscosity_at or flow.eddy_viscosity) then return c.lattice_tau end
  local own, eddy = viscosities(flow, c)
  return neap.where(flow.is_solid(c), 1, 0.5 + 3 / (c.speed_unit * c.dx) * (own + eddy))
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@param cell neap.Colliding
---@return neap.Value
function relaxation.omega(lbm, c, cell)
  local tau = relaxation.tau(lbm.flow, c)
  local omega = lbm.smagorinsky > 0 and with_smagorinsky(cell, tau, c.smagorinsky) or 1 / tau
  local is_in_corner = lbm.is_central and is_in_sliding_corner(lbm.flow.sides, c)
  if not rawequal(is_in_corner, false) then
    local capped = neap.where(is_in_corner, neap.min(omega, MOST_OMEGA_IN_CORNER), omega)
    omega = neap.where(links.has_cut(lbm, c), capped, omega)
  end
  return omega
end

return relaxation
