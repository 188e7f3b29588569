-- A dense stream of gas rolls up between two light ones: the smooth problem of McNally, Lyra and Passy (2012).
local neap = require "neap"
local opt = neap.options { n = 128, amplitude = { 0.01, help = "of the first ripple in u_y" } }

-- From 0 in the outer streams to 1 in the inner one.
local function inner(c)
  local depth = (0.25 - neap.abs(c.y - 0.5)) / 0.025
  return (1 + neap.sign(depth) * (1 - neap.exp(-neap.abs(depth)))) / 2
end

return neap.gas {
  grid = neap.grid { cells = { opt.n, opt.n }, size = { 1, 1 }, periodic = true },
  gamma = 5 / 3,
  rho = function(c) return 1 + inner(c) end,
  u = function(c) return { 0.5 - inner(c), opt.amplitude * neap.sin(4 * math.pi * c.x) } end,
  p = 2.5,
  stop = { time = 2.5 },
}
