-- A vortex drifts through a gas unchanged. WENO5 follows it at fifth order, and MUSCL at second.
local neap = require "neap"

local GAMMA, STRENGTH, WIDTH = 1.4, 5, 12

local function offset(c) return c.position - c.t * neap.vec(1, 1) end
local function swirl(c) return STRENGTH / (2 * math.pi) * neap.exp((1 - neap.dot(offset(c), offset(c))) / 2) end
local function rho(c) return (1 - (GAMMA - 1) / (2 * GAMMA) * swirl(c) ^ 2) ^ (1 / (GAMMA - 1)) end

local function vortex()
  local opt = neap.options { n = 64, exact = true }
  local corner = { -WIDTH / 2, -WIDTH / 2 }
  return neap.gas {
    grid = neap.grid { cells = { opt.n, opt.n }, size = { WIDTH, WIDTH }, origin = corner, periodic = true },
    rho = rho,
    u = function(c) return 1 + swirl(c) * neap.vec(-offset(c).y, offset(c).x) end,
    p = function(c) return rho(c) ^ GAMMA end,
    stop = { time = 0.5 },
    reference = opt.exact and { field = "rho", exact = rho } or nil,
  }
end

return function(case)
  case:describe {
    title = "An isentropic vortex",
    equation = "The Euler equations of an ideal gas, γ = 1.4",
    citation = "Shu (1998), Essentially non-oscillatory and weighted essentially non-oscillatory schemes",
  }
  local sizes, panels = case.full and { 64, 96, 128 } or { 72, 96 }, {}
  for reconstruction, order in pairs { weno5 = 5, mc = 2 } do
    local errors = {}
    for n, row in ipairs(neap.run(vortex, { n = sizes, reconstruction = reconstruction })) do
      errors[n] = row.error
    end
    local within = order / 10
    panels[#panels + 1] =
      case:convergence { label = reconstruction, sizes = sizes, errors = errors, order = order, within = within }
    if case.full then
      local rows = neap.run(vortex, { n = { 48, 96, 192 }, reconstruction = reconstruction, exact = false })
      case:check(reconstruction .. ", with no reference: order", rows[3].order, { near = order, within = within })
    end
  end
  case:plot("isentropic_vortex", table.unpack(panels))
end
