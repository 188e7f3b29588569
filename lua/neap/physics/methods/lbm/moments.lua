-- The fluid that a cell's populations stand for, in lattice units, and the force on it.
local neap = require "neap"
local solve = require "neap.physics.elimination"

local vec = neap.vec

---@class neap.Lbm
---@field flow neap.Flow
---@field drive neap.Drive
---@field lattice neap.Lattice
---@field links table Those that bodies cut.
---@field state neap.State
---@field dt number
---@field frequency number In radians: the greatest at which a body swings, so far.
---@field body_length number How far the potential flow of the moving bodies reaches.
---@field collision fun(cell: neap.Colliding): neap.Value
---@field most_reynolds number The cell Reynolds number that the collision is declared to hold.
---@field collision_name string
---@field is_central boolean
---@field is_compressible boolean
---@field interpolates boolean
---@field smagorinsky number
---@field lattice_speed? number
---@field storage string
---@field stores_force boolean The last step's force cannot be worked out again.
---@field has_cuts boolean Some link meets a wall or an obstacle.
local Lbm = neap.class "lattice Boltzmann method"

---@return number steps That sound takes to cross the domain.
function Lbm:crossing() return math.sqrt(3) * neap.max(self.flow.grid.cells) end

---The pressure, less the excess of a sealed chamber. That moves nothing, and would need a far shorter step.
---@param c neap.Cell
---@return neap.Value
function Lbm:pressure(c) return self.flow.chambers.numbers and c.p - (c.chamber_level - c.main_level) or c.p end

---What multiplies u in the momentum: 1 in the incompressible form of He and Luo (1997).
---@param drho neap.Value
---@return neap.Value
function Lbm:rho(drho)
  if self.is_compressible then return 1 + drho end
  return 1
end

---@param drho neap.Value
---@param u neap.Value
---@return neap.Value
function Lbm:feq(drho, u) return self.lattice:feq(drho, self:rho(drho), u) end

---What a force adds to the populations. Guo's term in u cancels an error that the incompressible form does not have.
---Without it, a force that pressure balances changes nothing else.
---@param drho neap.Value
---@param force neap.Value
---@param u neap.Value
---@return neap.Value
function Lbm:source(drho, force, u)
  return self.lattice:source(self:rho(drho) * force, self.is_compressible and u or 0 * u)
end

---The flow's force on its present fields, as the speed that it adds in a step.
---@param c neap.Cell
---@return neap.Value
function Lbm:force(c)
  if not self.flow.acceleration then return 0 * c.spacing end
  return c.dx / c.speed_unit ^ 2 * self.flow.acceleration(c)
end

---The force of which the stored populations hold half a step too much.
---@param c neap.Cell
---@return neap.Value
function Lbm:last_force(c)
  if self.stores_force then return c.lattice_force end
  return self:force(c)
end

---Of populations that have arrived. u includes half the force, and the force may depend on u: solving the two together,
---to first order about the last u, gives the trapezoidal rule. That is stable for any drag, and rotation does no work.
---@param c neap.Cell
---@param f neap.Value
---@return neap.Value drho
---@return neap.Value u
---@return neap.Value force
function Lbm:moments(c, f)
  local drho, momentum = self.lattice:moments(f)
  local u, force = momentum / self:rho(drho), self:force(c)
  local jacobian = self.drive.jacobian(c, force * c.speed_unit)
  if jacobian then
    local rows = {}
    for a, row in ipairs(jacobian) do
      force[a] = force[a] + neap.dot(row, u - c.u / c.speed_unit)
      rows[a] = vec(c.dim, function(b) return (a == b and 1 or 0) - row[b] / 2 end)
    end
    force = solve(rows, force)
  end
  return drho, u + force / 2, force
end

---Of the stored populations. Both are 0 in a solid.
---@param c neap.Cell
---@return neap.Value drho
---@return neap.Value u
function Lbm:fluid(c)
  local drho, momentum = self.lattice:moments(c.f)
  local is_solid = self.flow.is_solid(c)
  return neap.where(is_solid, 0, drho), neap.where(is_solid, 0, momentum / self:rho(drho) - self:last_force(c) / 2)
end

return Lbm
