-- A hot cylinder in a wide stream of air, which may spin. Lengths are in diameters, and the results are means for the
-- last third of the run. It sheds eddies above Re 47, unless it spins fast.
local neap = require "neap"
local opt = neap.options {
  n = { 16, help = "cells across the cylinder" },
  re = 100,
  spin = { 0, help = "the surface's speed, anticlockwise, over the stream's" },
}

local diffusivity = 1 / (0.7 * opt.re)

local function sliding(c) return 2 * c.spin * neap.vec(-c.y, c.x) end

-- A sideways push behind the cylinder starts the shedding.
local function start(c) return { 1, 0.5 * neap.exp(-((c.x - 1.5) ^ 2 + c.y ^ 2)) } end

local function coefficients(flow)
  local force = 2 * flow:force()
  return { cd = force.x, cl = force.y, nusselt = flow:flux "T" / (math.pi * diffusivity) }
end

local function results(flow, series)
  local function late(name) return neap.oscillation(series.time, series[name], flow.state.t * 2 / 3) end
  local lift = late "cl"
  return {
    cd = late("cd").mean,
    cl = lift.mean,
    st = lift.period and lift.max - lift.min > 0.01 and 1 / lift.period or nil,
    nusselt = late("nusselt").mean,
    surface = flow:surface(),
    separation = flow:separation(),
  }
end

return neap.flow {
  grid = neap.grid { cells = { 26 * opt.n, 32 * opt.n }, size = { 26, 32 }, origin = { -14, -16 } },
  viscosity = 1 / opt.re,
  params = { spin = opt.spin },
  u = start,
  left = neap.inlet(1),
  right = neap.outlet(0),
  rest = neap.slip(),
  scalars = { T = { diffusivity = diffusivity } },
  obstacles = {
    cylinder = neap.body {
      shape = neap.shapes.circle { centre = { 0, 0 }, radius = 0.5 },
      surface = opt.spin ~= 0 and sliding or nil,
      scalars = { T = neap.dirichlet(1) },
    },
  },
  projection = { cfl = 1.2 },
  stop = { time = 66 },
  series = coefficients,
  series_every = opt.n // 4 + 1,
  results = results,
  pictures = { vorticity = function(c) return neap.clamp(neap.vorticity(c), -3, 3) end, "T", "u", "p" },
}
