-- A small standing wave between two like fluids, which surface tension drives and viscosity damps (Prosperetti 1981).
local neap = require "neap"
local opt = neap.options { n = { 32, help = "cells in a wavelength" }, amplitude = 0.01, viscosity = 0.0182571749236 }
local above = neap.shapes.custom(function(point) return opt.amplitude * neap.cos(2 * math.pi * point.x) - point.y end)

-- The interface's height is the sum of `phase` up a column, so this is its first Fourier coefficient.
local amplitude = neap.kind({ fields = { phase = neap.scalar } }):mean("amplitude", function(c)
  return { amplitude = 4 * c.phase * neap.cos(2 * math.pi * c.x), volume = 2 * c.phase }
end)

return neap.flow {
  grid = neap.grid { cells = { opt.n, 2 * opt.n }, size = { 1, 2 }, origin = { 0, -1 } },
  fluids = { { density = 1, viscosity = opt.viscosity }, { density = 1, viscosity = opt.viscosity, shape = above } },
  surface_tension = 1,
  rest = neap.slip(),
  stop = { time = 2.242621 },
  series = amplitude,
  series_every = 2,
}
