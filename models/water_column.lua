-- A column of water collapses in air and strikes a wall (Martin and Moyce 1952), in SI units.
local neap = require "neap"
local opt = neap.options { n = { 24, help = "cells across the column" }, width = 0.05715, length = 6 }
local a = opt.width
local column = neap.shapes.box { centre = { 0, 0 }, size = { 2 * a, 4 * a } }

-- The front is the furthest cell that is half full, of those near the floor.
local front = neap.kind({ fields = { phase = neap.scalar } }):max("front", function(c)
  return neap.where(neap.gt(c.phase, 0.5) & neap.lt(c.y, a / 4), c.x + c.spacing.x / 2, 0)
end)

return neap.flow {
  grid = neap.grid { cells = { opt.length * opt.n, 3 * opt.n }, size = { opt.length * a, 3 * a } },
  fluids = {
    { name = "water", density = 998, viscosity = 1e-6, shape = column },
    { name = "air", density = 1.2, viscosity = 1.5e-5 },
  },
  surface_tension = 0.072,
  gravity = { 0, -9.81 },
  stop = { time = (opt.length + 4) * math.sqrt(a / (2 * 9.81)) },
  series = function(flow) return { front = front(flow), volume = flow:fluid("water").volume } end,
  series_every = 5,
}
