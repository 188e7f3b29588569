-- Thacker's oscillations in a parabolic bowl, with a shore that moves, for three periods (Delestre et al. 2013).
local neap = require "neap"
local opt = neap.options { n = 200, case = { "radial", choices = { "radial", "planar" } } }
local sin, cos, vec = neap.sin, neap.cos, neap.vec

local g, h0, radius = 9.81, 0.1, 1
local frequency = math.sqrt((opt.case == "radial" and 8 or 2) * g * h0) / radius

local function offset(c) return c.position - 2 end
local function bed(c) return h0 * (neap.dot(offset(c), offset(c)) / radius ^ 2 - 1) end

-- Each gives the level and the velocity.
local solutions = {}
function solutions.radial(c, phase)
  local a = (radius ^ 2 - 0.8 ^ 2) / (radius ^ 2 + 0.8 ^ 2)
  local d = 1 - a * cos(phase)
  local level = h0 * (math.sqrt(1 - a ^ 2) / d - 1) - (bed(c) + h0) * ((1 - a ^ 2) / d ^ 2 - 1)
  return level, offset(c) * (frequency * a * sin(phase) / (2 * d))
end
function solutions.planar(c, phase)
  local shift = 0.5
  local level = shift * h0 / radius ^ 2 * (2 * neap.dot(offset(c), { cos(phase), sin(phase) }) - shift)
  return level, shift * frequency * vec(-sin(phase), cos(phase))
end

local function depth(c) return neap.max(0, solutions[opt.case](c, frequency * c.t) - bed(c)) end

return neap.water {
  grid = neap.grid { cells = { opt.n, opt.n }, size = { 4, 4 } },
  bed = bed,
  h = depth,
  u = function(c) return select(2, solutions[opt.case](c, 0)) end,
  wet_depth = 1e-4,
  stop = { time = 3 * 2 * math.pi / frequency },
  reference = { field = "h", exact = depth, norm = "l1" },
}
