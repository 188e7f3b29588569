-- A NACA 00xx foil that heaves and pitches in a stream, and so makes thrust. Lengths are in chords. The thrust and the
-- power that drives it are means over the last period, over rho U^2 c / 2 and rho U^3 c / 2.
local neap = require "neap"
local opt = neap.options {
  n = { 48, help = "cells along the chord" },
  re = { 500, help = "on the chord" },
  strouhal = { 0.3, help = "twice the heave, times the frequency, over the stream's speed" },
  heave = { 0.5, help = "its amplitude" },
  pitch = { 25, help = "its amplitude, in degrees" },
  phase = { 90, help = "by which the pitch leads the heave, in degrees" },
  pivot = { 0.25, help = "from the leading edge" },
  thickness = 0.15,
  periods = 4,
}

local period = 2 * neap.check.positive(opt.heave, "heave") / neap.check.positive(opt.strouhal, "strouhal")
local omega, thickness = 2 * math.pi / period, opt.thickness

local foil = neap.shapes.custom(function(point)
  local x = neap.clamp(point.x, 0, 1)
  local half = 5 * thickness * (0.2969 * neap.sqrt(x) - x * (0.126 + x * (0.3516 - x * (0.2843 - 0.1036 * x))))
  return neap.norm { point.y, point.x - x } - half
end)

local function onset(t) return math.sin(math.pi / 2 * math.min(t / period, 1)) ^ 2 end

local function loads(flow)
  local force, body = flow:force(), flow:body()
  local power = -(neap.dot(force, body.velocity) + flow:torque() * body.spin)
  return { thrust = -2 * force.x, lift = 2 * force.y, power = 2 * power }
end

local function means(flow, series)
  local from, thrust, power = math.max(flow.state.t - period, 0), 0, 0
  for row = 2, #series.time do
    local share = math.max(series.time[row] - math.max(series.time[row - 1], from), 0) / (flow.state.t - from)
    thrust, power = thrust + share * series.thrust[row], power + share * series.power[row]
  end
  return { thrust = thrust, power = power, efficiency = power ~= 0 and thrust / power or nil }
end

local height = math.ceil(2 * opt.heave + 4)
return neap.flow {
  grid = neap.grid { cells = { 8 * opt.n, height * opt.n }, size = { 8, height }, origin = { -2, -height / 2 } },
  method = "lbm", -- The nose's radius is about a cell. Projection's staircase loses a sixth of the thrust there.
  viscosity = 1 / opt.re,
  u = { 1, 0 },
  left = neap.inlet(1),
  right = neap.outlet(0),
  rest = neap.slip(),
  obstacles = {
    foil = neap.body {
      shape = foil,
      about = { opt.pivot, 0 },
      position = function(t) return { 0, onset(t) * opt.heave * math.sin(omega * t) } end,
      angle = function(t) return -onset(t) * opt.pitch * math.sin(omega * t + math.rad(opt.phase)) end,
    },
  },
  stop = { time = opt.periods * period },
  series = loads,
  series_every = 1,
  results = means,
  pictures = { vorticity = function(c) return neap.clamp(neap.vorticity(c), -10, 10) end, "u", "p" },
}
