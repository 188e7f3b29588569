-- The Taylor-Green vortex: its exact decay in 2-D at second order, and its energy in 3-D at Re 1600.
local neap = require "neap"

local function energy_panel(case)
  local run <close> = neap.run("taylor_green", { re = 1600, n = 128, dim = 3, method = "lbm" }, { precision = "f32" })
  local series, published, worst = run.series, case:reference "taylor_green_re1600.csv", 0
  local known = { x = {}, y = {}, label = "spectral, 512^3", style = "points" }
  for row, time in ipairs(published.t) do
    if time > 10 then break end
    local n = 2
    while n < #series.time and series.time[n] < time do
      n = n + 1
    end
    local share = (time - series.time[n - 1]) / (series.time[n] - series.time[n - 1])
    local energy = series.energy[n - 1] + share * (series.energy[n] - series.energy[n - 1])
    worst, known.x[row], known.y[row] =
      math.max(worst, math.abs(energy / published.energy[row] - 1)), time, published.energy[row]
  end
  case:check("3-D, Re 1600: largest relative error in energy", worst, { below = 0.02 })
  return {
    title = "3-D, Re 1600",
    x = "time",
    y = "energy",
    known,
    { x = series.time, y = series.energy, label = "Neap, 128^3" },
  }
end

return function(case)
  local sizes, errors = { 24, 48, 96, 192 }, {}
  for s, n in ipairs(sizes) do
    errors[s] = neap.run("taylor_green", { re = 20, n = n, method = "lbm" }, { time = 1 }).results.error
  end
  local panels = {
    case:convergence { label = "2-D, relative L2 error", sizes = sizes, errors = errors, order = 2, within = 0.1 },
  }
  panels[2] = case.full and energy_panel(case) or nil
  case:plot("taylor_green", table.unpack(panels))
end
