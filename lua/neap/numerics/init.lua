-- The public names of the numerical tools: differences, time stepping, solvers, geometry and time series.
local solvers = require "neap.numerics.solvers"

local names = {
  poisson = solvers.poisson,
  helmholtz = solvers.helmholtz,
  oscillation = require "neap.numerics.oscillation",
  runge_kutta = require "neap.numerics.runge_kutta",
  shapes = require "neap.numerics.shapes",
  terrain = require "neap.numerics.terrain",
}

for name, fn in pairs(require "neap.numerics.differences") do
  names[name] = fn
end

return names
