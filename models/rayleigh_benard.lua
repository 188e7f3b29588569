-- Rayleigh-Benard convection: one pair of rolls between rigid plates, hot below. The unit of time is H^2 / kappa.
local neap = require "neap"
local opt = neap.options { ra = 5000, pr = 1, n = { 32, help = "cells between the plates" }, wavenumber = 3.117 }

local function conducting(c) return 1 - c.y + 1e-4 * neap.sin(math.pi * c.y) * neap.cos(opt.wavenumber * c.x) end

return neap.flow {
  grid = neap.grid { cells = { 2 * opt.n, opt.n }, size = { 2 * math.pi / opt.wavenumber, 1 }, periodic = { "x" } },
  viscosity = opt.pr,
  speed = 1 + math.sqrt(opt.ra) / 4,
  scalars = {
    T = {
      start = conducting,
      bottom = neap.dirichlet(1),
      top = neap.dirichlet(0),
      diffusivity = 1,
      buoyancy = { 0, opt.ra * opt.pr },
      reference = 0.5,
    },
  },
  stop = { time = 1 },
  pictures = { "T", "u" },
}
