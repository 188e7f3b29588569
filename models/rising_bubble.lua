-- A bubble rises through a liquid: the two cases of Hysing et al. (2009), and in 3-D of Adelsberger et al. (2014).
local neap = require "neap"
local opt = neap.options { case = { 1, choices = { 1, 2 } }, n = 64, dim = { 2, choices = { 2, 3 } } }
local depth, is_light = opt.dim == 3 and 1 or nil, opt.case == 2
local bubble = neap.shapes.sphere { centre = { 0.5, 0.5, depth and 0.5 }, radius = 0.25 }

return neap.flow {
  grid = neap.grid { cells = { opt.n, 2 * opt.n, depth and opt.n }, size = { 1, 2, depth } },
  fluids = {
    { name = "liquid", density = 1000, dynamic_viscosity = 10 },
    { name = "gas", density = is_light and 1 or 100, dynamic_viscosity = is_light and 0.1 or 1, shape = bubble },
  },
  surface_tension = is_light and 1.96 or 24.5,
  gravity = { 0, -0.98, depth and 0 },
  left = not depth and neap.slip() or nil,
  right = not depth and neap.slip() or nil,
  stop = { time = 3 },
  series = function(flow) return flow:fluid "gas" end,
}
