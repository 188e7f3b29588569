-- The two bubbles of Hysing et al., at density ratios of 10 and 1000.
local neap = require "neap"

-- Shares of the greatest speed and of the last centroid, at n = 128, and in the quick check at n = 32.
local ALLOWED = { { 0.005, 0.002 }, { 0.01, 0.005 } }
local COARSE = { 0.02, 0.02 }

return function(case)
  case:describe {
    title = "Rising bubble",
    equation = "ρ (u_t + u · ∇u) = −∇p + ∇ · (2 μ D) + ρ g + σ κ ∇f,  f_t + u · ∇f = 0",
    citation = "Hysing et al. (2009), Int. J. Numer. Methods Fluids 60, 1259",
  }
  local published, n, panels = case:reference "hysing2009.csv", case.full and 128 or 32, {}
  for number = 1, 2 do
    local run <close> = neap.run("rising_bubble", { case = number, n = n })
    local series, label = run.series, ("case %d, n = %d: "):format(number, n)
    local speeds, centroids = published["v" .. number], published["yc" .. number]
    local speed, centroid, shares = neap.max(speeds), centroids[#centroids], case.full and ALLOWED[number] or COARSE
    case:check(label .. "greatest speed", neap.max(series.velocity_y), { near = speed, within = shares[1] * speed })
    case:check(label .. "centroid at t = 3", run.results.centroid_y, { near = centroid, within = shares[2] * centroid })
    case:check(label .. "change in volume", neap.max(series.volume) / neap.min(series.volume) - 1, { below = 1e-6 })
    panels[number] = {
      title = "Case " .. number,
      x = "time",
      y = "the bubble's speed",
      { x = series.time, y = series.velocity_y, label = "Neap, n = " .. n },
      { x = published.t, y = speeds, label = "MooNMD", style = "points" },
    }
  end
  case:plot("rising_bubble", table.unpack(panels))
end
