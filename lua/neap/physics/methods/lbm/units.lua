-- Chooses the time step.
local neap = require "neap"

local units = {}

---@class neap.LatticeUnits
---@field speed number The flow's, in cells a step.
---@field dt number
---@field tau number
---@field mach number
---@field cell_reynolds number

local FASTEST, MOST_ASKED = 0.1, 0.2
-- The compressibility error goes as the square of the lattice speed, so that must fall as the grid is refined. A
-- cap on tau does that. A steady flow with the incompressible equilibrium has no such error, and can go faster.
local MOST_TAU = { steady = 1, unsteady = 0.56 }

---@param flow neap.Flow
---@param asked number? A lattice speed.
---@param is_compressible boolean
---@return neap.LatticeUnits
function units.choose(flow, asked, is_compressible)
  if not flow.grid.is_square then neap.refuse "lattice Boltzmann needs the same spacing on every axis" end
  neap.check.that(
    not asked or asked > 0 and asked <= MOST_ASKED,
    "lattice_speed",
    "above 0 and at most " .. MOST_ASKED,
    asked
  )
  local cell_reynolds = flow.speed * flow.grid.dx / flow.viscosity
  local most_tau = MOST_TAU[flow.is_steady and not is_compressible and "steady" or "unsteady"]
  local speed = asked or math.min(FASTEST, (most_tau - 0.5) / 3 * cell_reynolds)
  return {
    speed = speed,
    dt = speed * flow.grid.dx / flow.speed,
    tau = 0.5 + 3 * speed / cell_reynolds,
    mach = speed * math.sqrt(3),
    cell_reynolds = cell_reynolds,
  }
end

return units
