-- Sound in layered ground, from a Ricker wavelet to a line of receivers: p_tt = speed^2 lap p + source, in metres.
local neap = require "neap"
local opt = neap.options { n = 240, order = 8, frequency = 12, receivers = 9, layered = true }
local lt, where = neap.lt, neap.where

local WIDTH, EDGE, FASTEST, ORDER = 2400, 400, 3000, { order = opt.order }
local function layers(c) return where(lt(c.y, -1000), FASTEST, where(lt(c.y, -500), 2200, 1500)) end

local origin = neap.vec(-EDGE, EDGE - WIDTH)
local grid = neap.grid { cells = { opt.n, opt.n }, size = { WIDTH, WIDTH }, origin = origin }
local ground = neap.state(grid, {
  p = { rest = neap.dirichlet(0) },
  rate = { rest = neap.dirichlet(0) }, -- p_t, half a step behind.
  phi = { type = neap.vector, rest = neap.neumann(0) }, -- Zero but in the edge.
  speed = opt.layered and layers or { start = 1500 },
})

-- The edge is a perfectly matched layer (Grote and Sim 2010), with this damping along each axis.
local function zeta(c)
  local depth = neap.max(neap.abs(c.position - origin - WIDTH / 2) - (WIDTH / 2 - EDGE), 0) / EDGE
  return 12 * FASTEST / EDGE * depth ^ 2
end
local function damped(c, value, damping, rate)
  return ((1 - c.dt * damping / 2) * value + c.dt * rate) / (1 + c.dt * damping / 2)
end

local kick = ground:kernel("kick", function(c)
  local z, bend = zeta(c), neap.laplacian(c, "p", ORDER) + neap.divergence(c, "phi", ORDER)
  return { rate = damped(c, c.rate, z.x + z.y, c.speed ^ 2 * bend - z.x * z.y * c.p) }
end)
local drift = ground:kernel("drift", function(c)
  local z, slope = zeta(c), neap.gradient(c, function(at) return at.p + c.dt / 2 * at.rate end, ORDER)
  return { p = c.p + c.dt * c.rate, phi = damped(c, c.phi, z, (z.x + z.y - 2 * z) * slope) }
end)
local courant = ground:max("courant", function(c) return c.speed * c.dt / c.dx end)

local source = neap.points(ground, { { 800, -100 } }, { frequency = opt.frequency }, ORDER)
local emit = source:deposit("emit", function(c)
  local phase = (math.pi * (c.frequency * c.t - 1.5)) ^ 2
  return { rate = c.dt * 1500 ^ 2 * (1 - 2 * phase) * neap.exp(-phase) / c.dx ^ 2 }
end)

local line = { count = opt.receivers, from = { 0, -200 }, to = { 1600, -200 } }
local receivers = neap.points(ground, line, { heard = neap.scalar }, ORDER)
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
    return { receiver = receivers.heard:values() }
  end,
  series_every = 4,
  pictures = { "p", "speed" },
}
