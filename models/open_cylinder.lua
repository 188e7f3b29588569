-- A cylinder in a wide stream, which may spin. Lengths are in diameters, and the results are for the last third of the
-- run. It sheds eddies above Re 47, unless it spins fast.
local neap = require "neap"
local opt = neap.options {
  n = { 16, help = "cells across the cylinder" },
  re = 100,
  spin = { 0, help = "the surface's speed, anticlockwise, over the stream's" },
}

local shape = neap.shapes.circle { centre = { 0, 0 }, radius = 0.5 }

local function sliding(c) return 2 * c.spin * neap.vec(-c.y, c.x) end

-- A sideways push behind the cylinder starts the shedding.
local function start(c) return { 1, 0.5 * neap.exp(-((c.x - 1.5) ^ 2 + c.y ^ 2)) } end

local function coefficients(flow)
  local force = 2 * flow:force()
  return { cd = force.x, cl = force.y }
end

-- Over whole periods, if there are any.
local function means(flow, series)
  local span = flow.state.t / 3
  local lift = neap.oscillation(series.time, series.cl, flow.state.t - span)
  local period = lift.max - lift.min > 0.01 and lift.period or nil
  if period and period < span then span = span // period * period end
  local results = { cd = 0, cl = 0, st = period and 1 / period }
  for row = 2, #series.time do
    local share = math.max(series.time[row] - math.max(series.time[row - 1], flow.state.t - span), 0) / span
    for _, name in ipairs { "cd", "cl" } do
      results[name] = results[name] + share * (series[name][row - 1] + series[name][row]) / 2
    end
  end
  return results
end

return neap.flow {
  grid = neap.grid { cells = { 32 * opt.n, 32 * opt.n }, size = { 32, 32 }, origin = { -14, -16 } },
  viscosity = 1 / opt.re,
  params = { spin = opt.spin },
  u = start,
  left = neap.inlet(1),
  right = neap.outlet(0),
  rest = neap.slip(),
  obstacles = { cylinder = opt.spin ~= 0 and neap.body { shape = shape, surface = sliding } or shape },
  stop = { time = 60 },
  series = coefficients,
  series_every = opt.n // 2 + 1,
  results = means,
  pictures = { vorticity = function(c) return neap.clamp(neap.vorticity(c), -3, 3) end, "u", "p" },
}
