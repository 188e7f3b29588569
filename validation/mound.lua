-- The mound keeps its volume and its symmetry, and only loses energy.
-- The figures are the known results of this scheme at n = 64; tests/commands checks it against a version in NumPy.
local neap = require "neap"

return function(case)
  case:describe {
    title = "Mound collapse",
    equation = "h_t + ∇ · (h u) = 0,  (h u)_t + ∇ · (h u u) + g h ∇h = 0",
    citation = "The invariants of the Rusanov scheme, and an independent version of it in NumPy",
  }
  local run <close> = neap.run "mound"
  local series, h, n = run.series, run.state.h:values(), run.cells[1]
  local last, drift, rise, asymmetry = #series.step, 0, -math.huge, 0
  for row = 2, last do
    drift = math.max(drift, math.abs(series.volume[row] / series.volume[1] - 1))
    rise = math.max(rise, series.energy[row] - series.energy[row - 1])
  end
  for j = 0, n - 1 do
    for i = 0, n - 1 do
      asymmetry = math.max(asymmetry, math.abs(h[1 + i + n * j] - h[1 + j + n * i]))
    end
  end

  case:check("volume at the start", series.volume[1], { near = 4238.9709, within = 5e-5 })
  case:check("volume after 117 steps", series.volume[last], { near = 4238.9709, within = 5e-5 })
  case:check("largest relative drift in volume", drift, { below = 1e-12 })
  case:check("energy at the start", series.energy[1], { near = 2205.27, within = 5e-3 })
  case:check("energy after 117 steps", series.energy[last], { near = 2200.68, within = 5e-3 })
  case:check("largest change in energy between samples", rise, { below = 0 })
  case:check("h against its transpose", asymmetry, { below = 1e-12 })
  case:check("largest Courant number, every third step", neap.max(series.courant), { near = 0.42, within = 5e-3 })

  local ends = { series.time[1], series.time[last] }
  case:plot("mound", {
    title = "Energy",
    x = "time",
    { x = series.time, y = series.energy, label = "Neap" },
    { x = ends, y = { 2205.27, 2200.68 }, label = "expected", style = "points" },
  }, {
    title = "Courant number",
    x = "time",
    { x = series.time, y = series.courant, label = "Neap" },
    { x = ends, y = { 0.5, 0.5 }, label = "limit", style = "guide" },
  })
end
