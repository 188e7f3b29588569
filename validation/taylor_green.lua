-- The Taylor-Green vortex: its exact decay in 2-D by each method, and its energy in 3-D at Re 1600.
local neap = require "neap"

local function energy_panel(case, method, cells, limit)
  local label = ("%s, %d^3"):format(method, cells)
  local options = { re = 1600, n = cells, dim = 3, method = method }
  local run <close> = neap.run("taylor_green", options, { precision = "f32" })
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
  case:check(label .. ", Re 1600: largest relative error in energy", worst, { below = limit })
  return {
    title = "3-D, Re 1600",
    x = "time",
    y = "energy",
    known,
    { x = series.time, y = series.energy, label = label },
  }
end

local function in_space(case, method, sizes, limit)
  local errors = {}
  for s, n in ipairs(sizes) do
    errors[s] = neap.run("taylor_green", { re = 20, n = n, method = method }, { time = 1 }).results.error
  end
  return case:convergence {
    label = method .. ", relative L2 error",
    sizes = sizes,
    errors = errors,
    order = limit[1],
    within = limit[2],
  }
end

-- On one grid the error in space cancels, so each run is held against one with a far shorter step.
local function in_time(case)
  local function run(steps)
    return neap.run("taylor_green", { re = 20, n = 32, dt = 1 / steps }, { time = 1 }).flow.u:values()[1]
  end
  local counts, errors, finest = { 16, 32, 64, 128 }, {}, run(2048)
  for s, steps in ipairs(counts) do
    errors[s] = neap.max(neap.abs(neap.vec(run(steps)) - finest))
  end
  local panel =
    case:convergence { label = "projection, error in time", sizes = counts, errors = errors, order = 2, within = 0.2 }
  panel.x = "steps"
  return panel
end

return function(case)
  case:describe {
    title = "Taylor-Green vortex",
    equation = "u_t + u · ∇u = −∇p + ν ∇²u,  ∇ · u = 0",
    citation = "The exact solution in 2-D; in 3-D, case C3.5 of the First International Workshop "
      .. "on High-Order CFD Methods (2012)",
  }
  case:plot(
    "taylor_green",
    in_space(case, "lbm", { 24, 48, 96, 192 }, { 2, 0.1 }),
    in_space(case, "projection", { 24, 48, 96 }, { 2, 0.2 }),
    in_space(case, "stam", { 24, 48, 96 }, { 1, 0.2 }),
    in_time(case),
    table.unpack(case.full and {
      energy_panel(case, "lbm", 128, 0.02),
      energy_panel(case, "lbm", 64, 0.07),
      energy_panel(case, "projection", 64, 0.1),
    } or {})
  )
end
