-- A flood wave runs down a plain of 800 by 400 m, past twelve gauges. Python gives the map of Manning's n.
local neap = require "neap"
local opt = neap.options { n = { 16, help = "cells across the plain" } }

local grid = neap.grid { cells = { 2 * opt.n, opt.n }, size = { 800, 400 } }
local gauges = {}
for i = 1, 4 do
  for j = 1, 3 do
    gauges[("g%d%d"):format(i, j)] = { 200 * i - 110, 140 * j - 75 }
  end
end

return neap.water {
  grid = grid,
  bed = function(c) return 0.002 * (800 - c.x) end,
  h = 0.3,
  manning = neap.state(grid, { n = { start = 0.03 } }).n,
  left = neap.discharge(neap.time_series { { 0, 0.2 }, { 300, 1 }, { 600, 0.2 } }),
  right = neap.open(),
  gauges = gauges,
  dt = 0.08 * grid.dx,
  series_every = math.ceil(opt.n / 2),
  stop = { time = 600 },
}
