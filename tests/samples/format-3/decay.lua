local neap = require "neap"
local state = neap.state(neap.grid { cells = { 4, 2 } }, { u = function(c) return c.x end, k = 0.5 })
local decay = state:kernel("decay", function(c) return { u = (1 - c.k * c.dt) * c.u } end)
return neap.model {
  state = state,
  dt = 1,
  step = function() decay(state) end,
  series = state:mean("mean", function(c) return { mean = c.u } end),
  pictures = {},
  stop = { steps = 3 },
}
