-- Explicit and implicit diffusion: a shear wave u = sin(pi y) between walls decays as exp(-viscosity pi^2 t).
local neap = require "neap"

local VISCOSITY, END = 0.1, 1

local function shear()
  return neap.flow {
    grid = neap.grid { cells = { 4, 64 }, size = { 1 / 16, 1 }, periodic = { "x" } },
    viscosity = VISCOSITY,
    u = function(c) return { neap.sin(math.pi * c.y), 0 } end,
    stop = { time = END },
    series = function(flow) return { middle = flow:probe({ 0, 0.5 }).u.x } end,
  }
end

return function(case)
  case:describe {
    title = "Explicit and implicit diffusion",
    equation = "u_t = ν u_yy",
    citation = "The exact solution u = sin(π y) exp(−ν π² t)",
  }
  local panel = { title = "Decay of a shear wave", x = "time", y = "u at the middle" }
  local limit = 1 / 64 ^ 2 / VISCOSITY / 4
  for kind, dt in pairs { explicit = 0.9 * limit, implicit = 4 * limit } do
    local run <close> = neap.run(shear, { method = "stam", diffusion = kind, dt = dt })
    local time, middle = run.series.time, run.series.middle
    local exact = neap.exp(-VISCOSITY * math.pi ^ 2 * neap.vec(time))
    case:check(kind .. ": largest error", neap.max(neap.abs(exact - middle)), { below = 1e-3 })
    panel[1] = panel[1] or { x = time, y = exact, label = "exact", style = "guide" }
    table.insert(panel, { x = time, y = middle, label = kind, style = "points" })
  end
  local ran, problem = pcall(neap.run, shear, { method = "stam", diffusion = "explicit", dt = 1.01 * limit })
  local is_refused = not ran and tostring(problem):find "diffusion=implicit"
  case:check(
    "explicit, past its limit: errors that name the implicit one",
    is_refused and 1 or 0,
    { near = 1, within = 0 }
  )
  case:plot("diffusion", panel)
end
