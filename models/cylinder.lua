-- A cylinder in a channel: cases 2D-1 (steady, Re 20) and 2D-2 (shedding, Re 100) of Schaefer and Turek (1996).
local neap = require "neap"
local opt = neap.options {
  case = { "2D-1", choices = { "2D-1", "2D-2" } },
  n = { 30, help = "cells across the cylinder; a multiple of 10" },
}
if opt.n % 10 ~= 0 then neap.refuse("n must be a multiple of 10, as the channel is 4.1 diameters high") end

local sheds = opt.case == "2D-2"
local diameter, height, mean = 0.1, 0.41, sheds and 1 or 0.2
local passing = diameter / mean -- The time to pass the cylinder.

local function inflow(c)
  local ramp = neap.sin(math.pi / 2 * neap.min(c.t / (10 * passing), 1)) ^ 2
  return ramp * 6 * mean * c.y * (height - c.y) / height ^ 2
end

local function coefficients(flow)
  local force = flow:force() * 2 / (mean ^ 2 * diameter)
  return { cd = force.x, cl = force.y }
end

local function steady_results(flow)
  local results = coefficients(flow)
  results.dp = flow:surface_pressure { 0.15, 0.2 } - flow:surface_pressure { 0.25, 0.2 }
  return results
end

local function shedding_results(flow, series)
  local from = 0.85 * flow.state.t
  local drag, lift = neap.oscillation(series.time, series.cd, from), neap.oscillation(series.time, series.cl, from)
  return { cd_max = drag.max, cl_max = lift.max, st = lift.period and passing / lift.period }
end

return neap.flow {
  grid = neap.grid { cells = { 22 * opt.n, 41 * opt.n // 10 }, size = { 2.2, height } },
  viscosity = 0.001,
  speed = 2 * mean,
  left = neap.inlet(inflow),
  right = neap.outlet(0),
  obstacles = { cylinder = neap.shapes.circle { centre = { 0.2, 0.2 }, radius = diameter / 2 } },
  stop = sheds and { time = 100 * passing } or { steady = 1e-4 },
  series = coefficients,
  series_every = 2 * opt.n,
  results = sheds and shedding_results or steady_results,
  reference = sheds and { field = "cd_max", value = 3.22739 } or { field = "cd", value = 5.57953523384 },
  pictures = { "u", "p", vorticity = function(c) return neap.clamp(neap.vorticity(c), -5 / passing, 5 / passing) end },
}
