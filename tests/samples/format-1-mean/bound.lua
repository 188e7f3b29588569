local neap = require "neap"
local grid = neap.grid { cells = { 4, 4 }, size = { 1, 1 }, periodic = true }
local Tally = neap.kind { fields = { n = neap.scalar } }
local count, total
do
  local tally = Tally:on(grid)
  count = Tally:kernel("count", function(c) return { n = c.n + 1 } end):bind(tally)
  total = Tally:max("total", function(c) return c.n end):bind(tally)
end
return neap.flow {
  grid = grid,
  viscosity = 0.01,
  speed = 4,
  force = { 1, 0 },
  average_from = 0,
  after_step = function(flow)
    count()
    flow.state.vars.steps = (flow.state.vars.steps or 0) + 1
  end,
  results = function(flow) return { counted = total(), steps = flow.state.vars.steps } end,
  pictures = {},
  stop = { time = 1 },
}
