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
  local panel, exact =
    { title = "Decay of a shear wave", x = "time", y = "u at the middle" }, { y = {}, label = "exact", style = "guide" }
  local limit = 1 / 64 ^ 2 / VISCOSITY / 4
  for kind, dt in pairs { explicit = 0.9 * limit, implicit = 4 * limit } do
    local run <close> = neap.run(shear, { method = "stam", diffusion = kind, dt = dt })
    local worst = 0
    for n, time in ipairs(run.series.time) do
      exact.y[n] = math.exp(-VISCOSITY * math.pi ^ 2 * time)
      worst = math.max(worst, math.abs(run.series.middle[n] - exact.y[n]))
    end
    exact.x = run.series.time
    case:check(kind .. ": largest error", worst, { below = 1e-3 })
    table.insert(panel, { x = run.series.time, y = run.series.middle, label = kind, style = "points" })
  end
  exact.y = { table.unpack(exact.y, 1, #exact.x) }
  table.insert(panel, exact)
  local ran, problem = pcall(neap.run, shear, { method = "stam", diffusion = "explicit", dt = 1.01 * limit })
  local is_refused = not ran and tostring(problem):find "diffusion=implicit"
  case:check(
    "explicit, past its limit: errors that name the implicit one",
    is_refused and 1 or 0,
    { near = 1, within = 0 }
  )
  case:plot("diffusion", panel)
end
