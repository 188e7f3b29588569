-- A sphere in a wide stream. Lengths are in diameters. Up to Re 200 the flow is steady and has an axis of symmetry, so
-- a quarter of it is computed. Above that, cd is the mean for the second half of the run.
local neap = require "neap"
local opt = neap.options {
  n = { 16, help = "cells across the sphere" },
  re = 100,
  tight = { false, help = "above Re 200, a box with under a third of the cells" },
}

local is_steady = opt.re <= 200
local is_tight = opt.tight and not is_steady
local size = is_tight and neap.vec(7.5, 4.5, 4.5) or neap.vec(is_steady and 10 or 14, 6, 6)
local upstream, corner = is_tight and 2.5 or 5, is_steady and 0 or -size.y / 2

-- A sideways push behind the sphere breaks the symmetry.
local function pushed(c) return { 1, 0.3 * neap.exp(-neap.norm(c.position - 0.7) ^ 2), 0 } end

local function drag(flow) return { cd = (is_steady and 4 or 1) * flow:force().x / (math.pi / 8) } end

local function steady_results(flow)
  local rear = flow:separation("sphere", { z = 0 })[1]
  return {
    cd = drag(flow).cd,
    separation = rear and math.deg(math.atan(rear.y, -rear.x)), -- From the front.
    surface = flow:surface("sphere", { z = 0 }),
  }
end

local function mean_drag(flow, series)
  return { cd = neap.oscillation(series.time, series.cd, flow.state.t / 2).mean }
end

-- The layer on the sphere's front would hide it.
local function wake_q(c) return neap.where(neap.gt(c.x, 0.3), neap.q_criterion(c), 0) end
local near = { x = { -1, 9 }, y = { -1.5, 1.5 }, z = { -1.5, 1.5 } }
local wake = { surface = wake_q, level = 0.3, show = "u", within = near, view = { turn = -20, tilt = 15 } }

return neap.flow {
  grid = neap.grid { cells = neap.ceil(size * opt.n), size = size, origin = { -upstream, corner, corner } },
  viscosity = 1 / opt.re,
  u = is_steady and { 1, 0, 0 } or pushed,
  left = neap.inlet(1),
  right = neap.outlet(0),
  rest = neap.slip(),
  obstacles = { sphere = neap.shapes.sphere { centre = { 0, 0, 0 }, radius = 0.5 } },
  stop = is_steady and { steady = 0.03 } or { time = 100 },
  series = drag,
  series_every = opt.n,
  results = is_steady and steady_results or mean_drag,
  pictures = { "u", "p", wake = not is_steady and wake or nil },
}
