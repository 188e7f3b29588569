-- The public names of the numerical tools: differences, time stepping, solvers, statistics, geometry and time series.
local check = require "neap.check"
local reconstructions = require "neap.numerics.reconstructions"
local solvers = require "neap.numerics.solvers"
local time_series = require "neap.numerics.time_series"

local names = {
  poisson = solvers.poisson,
  helmholtz = solvers.helmholtz,
  v_cycles = require "neap.numerics.solvers.multigrid.bare",
  oscillation = require "neap.numerics.oscillation",
  particles = require "neap.numerics.particles",
  raster = require "neap.numerics.raster",
  is_raster = require "neap.numerics.raster.source".is_raster,
  runge_kutta = require "neap.numerics.runge_kutta",
  limiters = require "neap.numerics.limiters",
  reconstructions = reconstructions.reconstructions,
  muscl = reconstructions.muscl,
  means = require "neap.numerics.means",
  spectrum = require "neap.numerics.spectrum",
  geometry = require "neap.numerics.geometry",
  shapes = require "neap.numerics.shapes",
  terrain = require "neap.numerics.terrain",
  time_series = time_series.new,
  integral = time_series.integral,
  describe_series = time_series.describe,
}

return check.merge(names, (require "neap.numerics.differences"))
