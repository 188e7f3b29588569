-- A heavy fluid falls through a light one, from a wave a tenth as high as it is long (Tryggvason 1988).
local neap = require "neap"
local opt = neap.options { n = 64, atwood = 0.5, re = 3000, dim = { 2, choices = { 2, 3 } } }
local depth, ratio = opt.dim == 3 and 1 or nil, (1 + opt.atwood) / (1 - opt.atwood)
local function wave(x) return 0.1 * neap.cos(2 * math.pi * x) end
local below = neap.shapes.custom(function(p) return p.y - 2 - (wave(p.x) + wave(depth and p.z or p.x)) / 2 end)

return neap.flow {
  grid = neap.grid { cells = { opt.n, 4 * opt.n, depth and opt.n }, size = { 1, 4, depth } },
  fluids = {
    { name = "heavy", density = ratio, dynamic_viscosity = 1 / opt.re },
    { name = "light", density = 1, dynamic_viscosity = 1 / opt.re, shape = below },
  },
  gravity = { 0, -1, depth and 0 },
  rest = neap.slip(),
  stop = { time = 2.5 / math.sqrt(opt.atwood) },
  series = function(flow) return flow:fluid "heavy" end,
}
