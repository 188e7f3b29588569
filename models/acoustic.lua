-- Sound in layered ground, from a Ricker wavelet to a line of receivers: p_tt = speed^2 lap p + source, in metres.
local neap = require "neap"
local opt = neap.options { n = 200, order = 8, frequency = 12, receivers = 9, layered = true }
local lt, where = neap.lt, neap.where

local WIDTH, EDGE, FASTEST = 2400, 400, 3000
local function layers(c) return where(lt(c.y, -1000), FASTEST, where(lt(c.y, -500), 2200, 1500)) end

local grid = neap.grid { cells = { opt.n, opt.n }, size = { WIDTH, WIDTH }, origin = { -EDGE, EDGE - WIDTH } }
local ground = neap.state(grid, {
  p = { rest = neap.dirichlet(0) },
  rate = neap.scalar, -- p_t, half a step behind.
  speed = opt.layered and layers or { start = 1500 },
})

-- In the absorbing edge, d/dt becomes d/dt + damping. A wave that goes in and out again keeps about a thousandth.
local function damping(c)
  local depth = neap.max(neap.abs(c.position - grid.origin - WIDTH / 2) - (WIDTH / 2 - EDGE), 0) / EDGE
  return 10 * c.speed / EDGE * neap.dot(depth, depth)
end

local kick = ground:kernel("kick", function(c)
  local force = c.speed ^ 2 * neap.laplacian(c, "p", { order = opt.order }) - damping(c) ^ 2 * c.p
  return { rate = ((1 - c.dt * damping(c)) * c.rate + c.dt * force) / (1 + c.dt * damping(c)) }
end)
local drift = ground:kernel("drift", function(c) return { p = c.p + c.dt * c.rate } end)
local courant = ground:max("courant", function(c) return c.speed * c.dt / c.dx end)

local source = neap.points(ground, { { 800, -100 } }, { frequency = opt.frequency })
local emit = source:deposit("emit", function(c)
  local phase = (math.pi * (c.frequency * c.t - 1.5)) ^ 2
  return { rate = c.dt * 1500 ^ 2 * (1 - 2 * phase) * neap.exp(-phase) / c.dx ^ 2 }
end)

local line = { count = opt.receivers, from = { 0, -200 }, to = { 1600, -200 } }
local receivers = neap.points(ground, line, { heard = neap.scalar })
local listen = receivers:kernel("listen", function(c) return { heard = c.p } end)

return neap.model {
  state = ground,
  dt = 0.25 * grid.dx / FASTEST,
  step = function()
    kick(ground)
    emit(source)
    drift(ground)
  end,
  stop = { time = 1.2 },
  limits = { { name = "the Courant number", value = courant, at_most = 0.45, remedy = "shorten dt" } },
  series = function()
    listen(receivers)
    return { receiver = neap.vec(receivers.heard:values()) }
  end,
  series_every = 4,
  pictures = { "p", "speed" },
}
