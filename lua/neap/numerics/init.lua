-- The public names of the numerical tools: differences, solvers and geometry.
local solvers = require "neap.numerics.solvers"

local names = {
  poisson = solvers.poisson,
  helmholtz = solvers.helmholtz,
  shapes = require "neap.numerics.shapes",
  terrain = require "neap.numerics.terrain",
}

for name, fn in pairs(require "neap.numerics.differences") do
  names[name] = fn
end

return names
