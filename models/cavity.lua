-- The lid-driven cavity: a unit box whose top slides at speed 1.
local neap = require "neap"
local opt = neap.options { re = 100, n = 64, dim = { 2, choices = { 2, 3 } } }
local depth = opt.dim == 3 and 1 or nil
local published = not depth and ({ [100] = "ghia1982", [1000] = "botella1998_re1000", [5000] = "ghia1982" })[opt.re]
local suffix = opt.re == 1000 and "" or ("_re%g"):format(opt.re)

return neap.flow {
  grid = neap.grid { cells = { opt.n, opt.n, depth and opt.n }, size = { 1, 1, depth } },
  viscosity = 1 / opt.re,
  top = neap.wall { 1, 0, depth and 0 },
  stop = { steady = 1e-5 },
  reference = published and {
    { field = "u_x", at = { x = 0.5 }, table = published .. "_u.csv", column = "u" .. suffix },
    { field = "u_y", at = { y = 0.5 }, table = published .. "_v.csv", column = "v" .. suffix },
  },
  pictures = { "u", vorticity = function(c) return neap.clamp(neap.vorticity(c, "z"), -5, 5) end },
  results = function(flow)
    local z = depth and 0.5
    return { vertical = flow:profile { x = 0.5, z = z }, horizontal = flow:profile { y = 0.5, z = z } }
  end,
}
