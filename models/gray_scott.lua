-- Gray-Scott patterns (Pearson 1993): the reaction u + 2 v -> 3 v, fed with u and drained of both.
local neap = require "neap"
local opt = neap.options { n = 256, feed = 0.035, kill = { 0.06, help = "0.065 gives spots" } }

local Mix = neap.kind { fields = { u = neap.scalar, v = neap.scalar }, params = { "feed", "kill" } }

local react = Mix:kernel("react", function(c)
  local rate = c.u * c.v ^ 2
  return {
    u = c.u + c.dt * (2e-5 * neap.laplacian(c, "u") - rate + c.feed * (1 - c.u)),
    v = c.v + c.dt * (1e-5 * neap.laplacian(c, "v") + rate - (c.feed + c.kill) * c.v),
  }
end)

local function seed(c) return neap.where(neap.lt(neap.max(neap.abs(c.position - 1.25)), 0.1), 1, 0) end

local grid = neap.grid { cells = { opt.n, opt.n }, size = { 2.5, 2.5 }, periodic = true }
local mix = Mix:on(grid, {
  feed = opt.feed,
  kill = opt.kill,
  u = function(c) return 1 - seed(c) / 2 end,
  v = function(c) return seed(c) * (0.24 + 0.02 * c:random()) end,
})

return neap.model {
  state = mix,
  dt = math.min(1, 0.21 * grid.dx ^ 2 / 2e-5),
  step = function() react(mix) end,
  stop = { time = 15000 },
  series = Mix:mean("mean", function(c) return { mean_v = c.v } end),
  pictures = { "v" },
}
