-- The dissipation of the 3-D Taylor-Green vortex at Re 1600, beside a spectral run at 512^3.
local neap = require "neap"

return function(case)
  case:describe {
    title = "Taylor-Green dissipation",
    citation = "First International Workshop on High-Order CFD Methods (2012), case C3.5",
  }
  local published, n = neap.table "taylor_green_re1600.csv", case.full and 128 or 16
  local panel = { title = "Re 1600", x = "time", y = "-dE/dt" }
  for _, method in ipairs { "projection", case.full and "lbm" or nil } do
    local run <close> = neap.run(
      "taylor_green",
      { re = 1600, n = n, dim = 3, method = method },
      { time = 19, precision = "f32" }
    )
    local time, energy, curve =
      run.series.time, run.series.energy, { x = {}, y = {}, label = ("%s, %d^3"):format(method, n) }
    for row = 2, #time do
      curve.x[row - 1], curve.y[row - 1] =
        (time[row] + time[row - 1]) / 2, (energy[row - 1] - energy[row]) / (time[row] - time[row - 1])
    end
    table.insert(panel, curve)
  end
  table.insert(panel, { x = published.t, y = published.dissipation, label = "spectral, 512^3", style = "points" })
  case:plot("taylor_green", panel)
end
