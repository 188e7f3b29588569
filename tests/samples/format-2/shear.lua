local neap = require "neap"
local steps_seen = 0
return neap.flow {
  grid = neap.grid { cells = { 6, 8 }, size = { 0.75, 1 }, periodic = true },
  viscosity = 0.01,
  u = function(c) return { neap.sin(2 * math.pi * c.y), 0 } end,
  scalars = { dye = { start = function(c) return c.x end } },
  after_step = function() steps_seen = steps_seen + 1 end,
  series = function() return { steps_seen = steps_seen } end,
  series_every = 1,
  pictures = {},
  stop = { steps = 5 },
}
