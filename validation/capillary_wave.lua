-- A small viscous capillary wave, against the exact solution of its initial-value problem.
local neap = require "neap"

local AMPLITUDE = 0.01

---The root mean square error, over the first amplitude.
local function error_of(series, exact)
  local sum, row = 0, 1
  for n, time in ipairs(exact.t) do
    while row + 1 < #series.time and series.time[row + 1] < time do
      row = row + 1
    end
    local share = (time - series.time[row]) / (series.time[row + 1] - series.time[row])
    sum = sum + ((1 - share) * series.amplitude[row] + share * series.amplitude[row + 1] - exact.amplitude[n]) ^ 2
  end
  return math.sqrt(sum / #exact.t) / AMPLITUDE
end

return function(case)
  case:describe {
    title = "Capillary wave",
    equation = "ρ (u_t + u · ∇u) = −∇p + μ ∇²u + σ κ ∇f,  f_t + u · ∇f = 0",
    citation = "Prosperetti (1981), Phys. Fluids 24, 1217, as Popinet and Zaleski (1999) set it up",
  }
  local exact = case:reference "prosperetti1981.csv"
  local panel = { title = "Capillary wave", x = "time", y = "amplitude" }
  for n, limit in pairs { [32] = 0.009, [64] = case.full and 0.0023 or nil } do
    local run <close> = neap.run("capillary_wave", { n = n })
    local series = run.series
    case:check(("%d cells: error in amplitude"):format(n), error_of(series, exact), { below = limit })
    local change = neap.max(series.volume) / neap.min(series.volume) - 1
    case:check(("%d cells: change in volume"):format(n), change, { below = 1e-6 })
    table.insert(panel, { x = series.time, y = series.amplitude, label = n .. " cells" })
  end
  table.insert(panel, { x = exact.t, y = exact.amplitude, label = "Prosperetti", style = "points" })
  case:plot("capillary_wave", panel)
end
