-- A hot cylinder in a wide stream of air, which may spin. Lengths are in diameters, and the results are means for the
-- last third of the run. It sheds eddies above Re 47, unless it spins fast.
local neap = require "neap"
local opt = neap.options {
  n = { 16, help = "cells across the cylinder" },
  re = 100,
  spin = { 0, help = "the surface's speed, anticlockwise, over the stream's" },
}

local diffusivity = 1 / (0.7 * opt.re)

local MEMORY = 5 -- The time over which the far field averages the force.

local function sliding(c) return 2 * c.spin * neap.vec(-c.y, c.x) end

-- A sideways push behind the cylinder starts the shedding.
local function start(c) return { 1, 0.5 * neap.exp(-((c.x - 1.5) ^ 2 + c.y ^ 2)) } end

-- From afar a body is a source that fills its wake, and a vortex that bears its lift. With those on the sides, the
-- stream is in effect unbounded.
local function far_field(c)
  return { 1, 0 } + (c.mean_cd * c.position + c.mean_cl * neap.vec(c.y, -c.x)) / (4 * math.pi * (c.x ^ 2 + c.y ^ 2))
end

local function follow_force(flow, t, dt)
  local state, force, share = flow.state, 2 * flow:force(), math.min(t, 1) * dt / MEMORY
  state.mean_cd = state.mean_cd + share * (force.x - state.mean_cd)
  state.mean_cl = state.mean_cl + share * (force.y - state.mean_cl)
end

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
  grid = neap.grid { cells = { 22 * opt.n, 20 * opt.n }, size = { 22, 20 }, origin = { -10, -10 } },
  viscosity = 1 / opt.re,
  speed = 2 * math.max(1, math.abs(opt.spin)),
  params = { spin = opt.spin, mean_cd = 0, mean_cl = 0 },
  u = start,
  right = neap.outlet(0),
  rest = neap.inlet(far_field),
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
  after_step = follow_force,
  series = coefficients,
  series_every = opt.n // 4 + 1,
  results = results,
  pictures = { vorticity = function(c) return neap.clamp(neap.vorticity(c), -3, 3) end, "T", "u", "p" },
}
