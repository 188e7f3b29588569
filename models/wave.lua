-- A ripple spreads and leaves through an absorbing edge: h_tt = lap h, with h_t + h_n = 0 on the sides.
local neap = require "neap"
local opt = neap.options { n = 200, absorb = { true, help = "or else the sides reflect" } }

local Wave = neap.kind { fields = { h = neap.scalar, v = neap.scalar } }

local kick = Wave:kernel("kick", function(c) return { v = c.v + c.dt / 2 * neap.laplacian(c, "h") } end)
local drift = Wave:kernel("drift", function(c) return { h = c.h + c.dt * c.v } end)
local energy = Wave:mean(
  "energy",
  function(c) return { energy = (c.v ^ 2 + neap.norm(neap.gradient(c, "h")) ^ 2) / 2 } end
)

local grid = neap.grid { cells = { opt.n, opt.n }, size = { 1, 1 } }
local pond = Wave:on(grid, {
  h = {
    start = function(c) return neap.exp(-400 * neap.norm(c.position - { 0.4, 0.45 }) ^ 2) end,
    rest = neap.neumann(opt.absorb and function(c) return -c.v end or 0),
  },
})

return neap.model {
  state = pond,
  dt = 0.5 * grid.dx,
  step = function()
    kick(pond)
    drift(pond)
    kick(pond)
  end,
  stop = { time = 1.2 },
  series = energy,
  pictures = { "h" },
}
