-- Turbulence between two walls, under a constant force (Moser, Kim and Mansour 1999). Lengths are in half-heights, and
-- speeds in the friction velocity. The results are means from t = 20.
local neap = require "neap"
local opt = neap.options { n = { 96, help = "cells between the walls" }, re_tau = 180 }

local pi, sin, cos = math.pi, neap.sin, neap.cos

-- Reichardt's mean profile, with rolls, waves and noise that break down.
local function start(c)
  local y_plus, bulge = opt.re_tau * (1 - neap.abs(c.y)), 1 - c.y ^ 2
  local buffer = 1 - neap.exp(-y_plus / 11) - y_plus / 11 * neap.exp(-y_plus / 3)
  local mean, phase = neap.log(1 + 0.41 * y_plus) / 0.41 + 7.8 * buffer, 4 * c.z + sin(2 * c.x) + c.y
  return neap.vec(mean, 0, 0) + 2 * bulge * neap.vec(cos(phase), -bulge * cos(phase), sin(3 * c.x) - c.y * sin(phase))
    + 4 * bulge * (neap.vec(c:random(), c:random(), c:random()) - 0.5)
end

local bulk = neap.kind({ fields = { u = neap.vector } }):mean("bulk", function(c) return { bulk = c.u.x } end)

local function statistics(flow)
  if not flow.state.u_mean:has_values() then return bulk(flow) end
  local profile = flow.kind:mean("profile", function(c)
    local u, variance = c.u_mean, c.square_mean - c.u_mean ^ 2
    return { y = c.y, u_plus = u.x, uu = variance.x, vv = variance.y, ww = variance.z, uv = c.uv_mean - u.x * u.y }
  end, { along = { "x", "z" } })(flow)
  return { bulk = neap.total(profile.u_plus) / opt.n, profile = profile }
end

return neap.flow {
  grid = neap.grid {
    cells = { 2 * opt.n // 3, opt.n, opt.n },
    size = { 2 * pi, 2, pi },
    origin = { 0, -1, 0 },
    periodic = { "x", "z" },
  },
  viscosity = 1 / opt.re_tau,
  force = { 1, 0, 0 },
  speed = 20,
  u = start,
  projection = { advection = "central", cfl = 1.6 },
  stop = { time = 40 },
  average_from = 20,
  averages = { square = function(c) return c.u ^ 2 end, uv = function(c) return c.u.x * c.u.y end },
  series = bulk,
  results = statistics,
  pictures = {
    "u",
    streaks = { show = "u_x", slice = { y = -1 + math.min(15 / opt.re_tau, 1) } },
    vortices = { surface = neap.q_criterion, show = "u_x", within = { y = { -1, 0 } }, view = { tilt = 30 } },
  },
}
