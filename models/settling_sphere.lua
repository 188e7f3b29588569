-- A nylon sphere that falls from rest through oil in a closed box, as in ten Cate et al. (2002). In SI units; the
-- defaults are their case at Re 32. The run ends as the sphere reaches the floor.
local neap = require "neap"
local opt = neap.options {
  n = { 9, help = "cells across the sphere; a multiple of 3" },
  fluid_density = { 960, help = "in kg/m3; the sphere's is 1120" },
  fluid_viscosity = { 0.058, help = "the dynamic one, in Pa s" },
}
if opt.n % 3 ~= 0 then neap.refuse "n must be a multiple of 3, as the box is 20 / 3 diameters wide" end

local across = 20 * opt.n // 3
local up = math.floor(1.6 * across + 0.5)
return neap.flow {
  grid = neap.grid { cells = { across, up, across }, size = { 0.1, 0.1 * up / across, 0.1 } },
  density = opt.fluid_density,
  viscosity = opt.fluid_viscosity / opt.fluid_density,
  obstacles = {
    sphere = neap.body {
      shape = neap.shapes.sphere { centre = { 0.05, 0.1275, 0.05 }, radius = 0.0075 },
      density = 1120,
      gravity = { 0, -9.81, 0 },
    },
  },
  speed = 0.15,
  stop = { time = 5, contact = true },
  series = function(flow) return { height = flow:body().centre.y, speed = neap.norm(flow:body().velocity) } end,
  series_every = 1,
  results = function(_, series) return { u_max = neap.max(series.speed) } end,
}
