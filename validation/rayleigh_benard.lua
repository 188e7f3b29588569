-- The onset of convection between rigid plates, from the growth rates on either side of it.
local neap = require "neap"

local CRITICAL = 1707.76

-- The energy goes as the square of the amplitude. The first half of the run lets other modes die.
local function growth_rate(series)
  local middle, last = #series.time // 2, #series.time
  return math.log(series.energy[last] / series.energy[middle]) / (series.time[last] - series.time[middle]) / 2
end

return function(case)
  case:describe {
    title = "Onset of Rayleigh-Bénard convection",
    equation = "u_t + u · ∇u = −∇p + Pr ∇²u + Ra Pr T ŷ,  T_t + u · ∇T = ∇²T",
    citation = "Chandrasekhar (1961), Hydrodynamic and Hydromagnetic Stability, chapter II",
  }
  local numbers, rates = { 1650, 1750 }, {}
  for n, ra in ipairs(numbers) do
    rates[n] = growth_rate(neap.run("rayleigh_benard", { ra = ra, n = case.full and 48 or 32 }, { time = 0.5 }).series)
  end
  local onset = numbers[1] - rates[1] * (numbers[2] - numbers[1]) / (rates[2] - rates[1])
  case:check("critical Rayleigh number", onset, { near = CRITICAL, within = 0.01 * CRITICAL })
  case:plot("rayleigh_benard", {
    x = "Rayleigh number",
    y = "growth rate",
    { x = numbers, y = rates, label = "Neap", style = "both" },
    { x = { CRITICAL }, y = { 0 }, label = "linear theory", style = "points" },
  })
end
