-- A sphere in a duct at Re 100, for the benchmarks of projection and of lattice Boltzmann. An older Neap runs it too.
local neap = require "neap"
local n = neap.options({ n = { 96, help = "cells across the duct" } }).n

return neap.flow {
  grid = neap.grid { cells = { 2 * n, n, n }, size = { 8, 4, 4 } },
  viscosity = 0.01,
  speed = 1,
  u = { 1, 0, 0 },
  left = neap.inlet(1),
  right = neap.outlet(0),
  obstacles = neap.shapes.sphere { centre = { 2, 2, 2 }, radius = 0.5 },
  stop = { time = 30 },
  pictures = {},
}
