-- A cylinder that moves to and fro in still fluid, as in Duetsch et al. (1998). Its force is fitted to Morison's:
--   F = -cd rho D U |U| / 2 - ci rho pi D^2 / 4 dU/dt.
local neap = require "neap"
local opt = neap.options {
  n = { 32, help = "cells across the cylinder" },
  re = { 100, help = "on its greatest speed" },
  kc = { 5, help = "the Keulegan-Carpenter number: the period, in diameters over that speed" },
  width = { 16, help = "of the square box, in diameters" },
  periods = 4,
}

local omega, pi = 2 * math.pi / opt.kc, math.pi

-- The motion sets in over the first period, so that a lattice does not ring.
local function position(t)
  local s = math.min(t / opt.kc, 1)
  return { -s ^ 3 * (10 - 15 * s + 6 * s ^ 2) * math.sin(omega * t) / omega, 0 }
end

-- From the first harmonic of the last period.
local function morison(flow, series)
  local from, with_speed, with_acceleration = flow.state.t - opt.kc, 0, 0
  if from < 0 then return {} end
  for row = 2, #series.time do
    local start = math.max(series.time[row - 1], from)
    local span, phase = math.max(series.time[row] - start, 0), omega * (series.time[row] + start) / 2
    local impulse = span * (series.force[row - 1] + series.force[row]) / 2
    with_speed = with_speed + impulse * math.cos(phase)
    with_acceleration = with_acceleration - impulse * math.sin(phase)
  end
  return {
    cd = 3 * pi / 4 * with_speed / opt.kc,
    ci = 2 / pi ^ 2 * with_acceleration,
    peak = neap.oscillation(series.time, series.force, from).max,
  }
end

local cells = math.floor(opt.width * opt.n + 0.5)
return neap.flow {
  grid = neap.grid { cells = { cells, cells }, size = { opt.width, opt.width }, periodic = true },
  viscosity = 1 / opt.re,
  obstacles = {
    cylinder = neap.body {
      shape = neap.shapes.circle { centre = { opt.width / 2, opt.width / 2 }, radius = 0.5 },
      position = position,
    },
  },
  stop = { time = opt.periods * opt.kc },
  series = function(flow) return { x = flow:body().position.x, force = 2 * flow:force().x } end,
  series_every = 1,
  results = morison,
  pictures = { vorticity = function(c) return neap.clamp(neap.vorticity(c), -3, 3) end, "u", "p" },
}
