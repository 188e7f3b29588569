-- Poiseuille flow at its own steady stop: TRT gives the parabola at any resolution, and the rest at second order.
local neap = require "neap"

local function parabola(c) return neap.vec(4 * c.y * (1 - c.y), 0) end

---A channel that starts at rest. The cell Reynolds number is speed dx / viscosity.
local function from_inlet(cell_reynolds)
  return function()
    return neap.flow {
      grid = neap.grid { cells = { 192, 32 }, size = { 6, 1 } },
      viscosity = 1 / 32 / cell_reynolds,
      speed = 1,
      left = neap.inlet(parabola),
      right = neap.outlet(0),
      stop = { steady = 1e-5 },
      reference = { field = "u", exact = parabola, norm = "max" },
    }
  end
end

return function(case)
  case:describe {
    title = "Poiseuille flow",
    equation = "ν u_yy = −G",
    citation = "The exact solution u = 4 y (1 − y)",
  }
  local panel = { title = "TRT", x = "y", y = "u" }
  for _, n in ipairs { 1, 3, 8, 21, 32 } do
    local run <close> = neap.run("poiseuille", { n = n, method = "lbm", collision = "trt" })
    case:check(("TRT, n = %d: largest error"):format(n), run.results.error, { below = 1e-8 })
    panel[#panel + 1] = n <= 8
        and { x = run.results.profile.y, y = run.results.profile.u_x, label = "n = " .. n, style = "points" }
      or nil
  end
  local exact = { x = {}, y = {}, label = "exact", style = "guide" }
  for n = 0, 50 do
    exact.x[n + 1], exact.y[n + 1] = n / 50, 4 * n / 50 * (1 - n / 50)
  end
  table.insert(panel, exact)

  for _, reynolds in ipairs(case.full and { 8, 12, 20, 50, 100 } or { 8, 100 }) do
    local run <close> = neap.run(from_inlet(reynolds), { method = "lbm" })
    local label = ("lbm with an inlet, cell Re %d: largest error"):format(reynolds)
    case:check(label, run.results.error, { below = 0.002 })
  end

  local panels = { panel }
  for _, scheme in ipairs {
    { "BGK", { 4, 8, 16, 32 }, { method = "lbm", collision = "bgk" } },
    { "projection", { 4, 8, 16, 32 }, { method = "projection" } },
    { "projection with an inlet", { 8, 16, 32, case.full and 64 or nil }, { method = "projection", drive = "inlet" } },
  } do
    local label, sizes, options, errors = scheme[1] .. ", largest error", scheme[2], scheme[3], {}
    for s, n in ipairs(sizes) do
      options.n = n
      errors[s] = neap.run("poiseuille", options).results.error
    end
    local within = options.drive and 0.2 or 0.05
    table.insert(panels, case:convergence { label = label, sizes = sizes, errors = errors, order = 2, within = within })
  end
  case:plot("poiseuille", table.unpack(panels))
end
