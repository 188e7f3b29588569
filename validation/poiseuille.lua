-- Poiseuille flow at its own steady stop: TRT gives the parabola at any resolution, and the rest at second order.
local neap = require "neap"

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
