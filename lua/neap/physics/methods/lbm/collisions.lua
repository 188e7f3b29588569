-- Collisions. Each takes one cell's populations toward their equilibrium, and returns the new ones.
local neap = require "neap"

---@class neap.Colliding
---@field lattice neap.Lattice
---@field f neap.Value The populations, less their weights, with half of any force added.
---@field omega neap.Value 1 / tau.
---@field density neap.Value
---@field u neap.Value
---@field equilibrium fun(even?: neap.Value, odd?: neap.Value): neap.Value With its even and odd parts scaled.

---`walled` and `open` are the largest cell Reynolds numbers, speed dx / viscosity, that a collision is trusted with,
---beside walls and without them. docs/lbm.md has the measurements.
---@alias neap.Collision { collide: (fun(cell: neap.Colliding): neap.Value), walled?: number, open?: number }

local collisions = {}

-- Puts a half-way wall exactly half-way for a parabolic flow (Ginzburg and d'Humieres 2003).
local MAGIC = 3 / 16

---@type table<string, neap.Collision>
collisions.known = {
  -- One rate for everything (Bhatnagar, Gross and Krook 1954).
  bgk = {
    walled = 12.5,
    open = 80,
    collide = function(cell) return (1 - cell.omega) * cell.f + cell.equilibrium(cell.omega, cell.omega) end,
  },

  -- One rate for the part that is even in c, and another for the odd part.
  trt = {
    walled = 21,
    open = 21,
    collide = function(cell)
      local even, f = cell.omega, cell.f
      local odd = 1 / (0.5 + MAGIC / (1 / even - 0.5))
      local reversed = cell.lattice:each(function(i) return f[cell.lattice.opposite[i]] end)
      return (1 - (even + odd) / 2) * f + (odd - even) / 2 * reversed + cell.equilibrium(even, odd)
    end,
  },

  -- Keeps only the stress of what is out of equilibrium (Latt and Chopard 2006).
  regularized = {
    walled = 5.25,
    open = 80,
    collide = function(cell)
      local equilibrium = cell.equilibrium()
      local stress = cell.lattice:stress(cell.f - equilibrium)
      for a, row in ipairs(stress) do
        stress[a] = (1 - cell.omega) * row
      end
      return equilibrium + cell.lattice:from_stress(stress)
    end,
  },
}

---The rate with Smagorinsky's eddy viscosity, (constant dx)^2 |S|, found from the cell's own stress.
---@param cell neap.Colliding
---@param constant neap.Value
---@return neap.Value
function collisions.smagorinsky_rate(cell, constant)
  local squares, tau = 0, 1 / cell.omega
  for _, row in ipairs(cell.lattice:stress(cell.f - cell.equilibrium())) do
    squares = squares + neap.dot(row, row)
  end
  return 2 / (tau + neap.sqrt(tau ^ 2 + 18 * math.sqrt(2) * constant ^ 2 * neap.sqrt(squares) / cell.density))
end

return collisions
