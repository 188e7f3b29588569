-- The Taylor-Green vortex in a periodic box of side 2 pi. In 2-D it decays exactly; in 3-D it turns turbulent.
local neap = require "neap"
local sin, cos = neap.sin, neap.cos
local opt = neap.options { re = 100, n = 64, dim = { 2, choices = { 2, 3 } } }
local is_3d = opt.dim == 3

local function velocity(c)
  local u, v = sin(c.x) * cos(c.y), -cos(c.x) * sin(c.y)
  if is_3d then return cos(c.z) * neap.vec(u, v, 0) end
  return neap.vec(u, v)
end

local function pressure(c)
  if is_3d then return (cos(2 * c.x) + cos(2 * c.y)) * (cos(2 * c.z) + 2) / 16 end
  return (cos(2 * c.x) + cos(2 * c.y)) / 4
end

local function decayed(c) return velocity(c) * neap.exp(-2 * c.t / opt.re) end

local side = 2 * math.pi
return neap.flow {
  grid = neap.grid {
    cells = { opt.n, opt.n, is_3d and opt.n or nil },
    size = { side, side, is_3d and side or nil },
    periodic = true,
  },
  viscosity = 1 / opt.re,
  u = velocity,
  p = pressure,
  speed = 1,
  stop = { time = is_3d and 10 or 2 },
  pictures = {
    "u",
    "p",
    vorticity = function(c) return neap.vorticity(c, "z") end,
    vortices = is_3d and { surface = neap.q_criterion, show = "u", view = { up = "z" } } or nil,
  },
  reference = not is_3d and { field = "u", exact = decayed },
}
