-- Collisions. Each takes one cell's populations toward their equilibrium, and returns the new ones.
local central = require "neap.physics.methods.lbm.central"

---@class neap.Colliding
---@field lattice neap.Lattice
---@field f neap.Value The populations, less their weights, with half of any force added.
---@field omega neap.Value 1 / tau.
---@field density neap.Value
---@field drho neap.Value The density less 1.
---@field rho neap.Value What multiplies u in the momentum: the density, or 1 with the incompressible equilibrium.
---@field reynolds neap.Value The flow's speed dx / viscosity.
---@field step_share neap.Value Of the flow's own step: under 1 while a transient shortens it.
---@field u neap.Value
---@field equilibrium fun(even?: neap.Value, odd?: neap.Value): neap.Value With its even and odd parts scaled.

-- Puts a half-way wall exactly half-way for a parabolic flow (Ginzburg and d'Humieres 2003).
local MAGIC = 3 / 16

---@type table<string, fun(cell: neap.Colliding): neap.Value>
local collisions = { central = central }

---One rate for everything (Bhatnagar, Gross and Krook 1954).
function collisions.bgk(cell) return (1 - cell.omega) * cell.f + cell.equilibrium(cell.omega, cell.omega) end

---One rate for the part that is even in c, and another for the odd part.
function collisions.trt(cell)
  local even, f = cell.omega, cell.f
  local odd = 1 / (0.5 + MAGIC / (1 / even - 0.5))
  local reversed = cell.lattice:each(function(i) return f[cell.lattice.opposite[i]] end)
  return (1 - (even + odd) / 2) * f + (odd - even) / 2 * reversed + cell.equilibrium(even, odd)
end

---Keeps only the stress of what is out of equilibrium (Latt and Chopard 2006).
function collisions.regularized(cell)
  local feq = cell.equilibrium()
  local stress = cell.lattice:stress(cell.f - feq)
  for a, row in ipairs(stress) do
    stress[a] = (1 - cell.omega) * row
  end
  return feq + cell.lattice:from_stress(stress)
end

return collisions
