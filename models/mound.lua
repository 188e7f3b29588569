-- A mound of shallow water collapses on a periodic pond. By default, first order with the Rusanov flux.
local neap = require "neap"

local opt = neap.options {
  n = { 64, help = "cells along each side" },
  nx = { type = "number", help = "cells along x, instead of n" },
  ny = { type = "number", help = "cells along y, instead of n" },
  lam = { 0.35, help = "dt / dx" },
  g = { 1, help = "gravity" },
}
local nx, ny = opt.nx or opt.n, opt.ny or opt.n

local Water = neap.kind { fields = { h = neap.scalar, hu = neap.scalar, hv = neap.scalar }, params = { "g" } }
local totals = Water:sum(
  "totals",
  function(c) return { volume = c.h, energy = (c.hu ^ 2 + c.hv ^ 2) / (2 * c.h) + c.g * c.h ^ 2 / 2 } end
)
local courant = Water:max(
  "courant",
  function(c) return c.dt / c.dx * (neap.max(neap.abs(c.hu), neap.abs(c.hv)) / c.h + neap.sqrt(c.g * c.h)) end
)

return neap.water {
  grid = neap.grid { cells = { nx, ny }, periodic = true },
  gravity = opt.g,
  h = function(c)
    local from_centre = (c.index - { nx / 2, ny / 2 }) / (math.min(nx, ny) / 6)
    return 1 + 0.4 * neap.exp(-neap.dot(from_centre, from_centre))
  end,
  flux = "rusanov",
  order = 1,
  dries = false,
  maps = false,
  dt = opt.lam,
  stop = { steps = 117 },
  series = function(water)
    local row = totals(water)
    row.courant = courant(water)
    return row
  end,
}
