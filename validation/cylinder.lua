-- Drag, lift and shedding of a cylinder in a channel, against the converged values for Schaefer and Turek's benchmarks.
local neap = require "neap"

local SHARES =
  { ["2D-1"] = { cd = 0.01, cl = 0.05, dp = 0.01 }, ["2D-2"] = { cd_max = 0.02, cl_max = 0.03, st = 0.02 } }

local function hold(case, method, name, n, shares)
  local run <close> = neap.run("cylinder", { case = name, n = n, method = method })
  local published, best = case:reference "schaefer_turek1996.csv", {}
  for row, quantity in ipairs(published.quantity) do
    if published.case[row] == name and shares[quantity] then
      best[quantity] = published.best[row]
      case:check(
        ("%s, %s, n = %d: %s"):format(method, name, n, quantity),
        run.results[quantity],
        { near = best[quantity], within = shares[quantity] * best[quantity] }
      )
    end
  end
  local column, level = best.cd and "cd" or "cl", best.cd or best.cl_max
  return {
    title = name,
    x = "time",
    y = column,
    { x = run.series.time, y = run.series[column], label = method },
    { x = { 0, run.time }, y = { level, level }, label = "published", style = "guide" },
  }
end

return function(case)
  case:describe {
    title = "Cylinder in a channel",
    equation = "u_t + u · ∇u = −∇p + ν ∇²u,  ∇ · u = 0",
    citation = "Schäfer and Turek (1996), Notes Numer. Fluid Mech. 52, 547, with later converged values",
  }
  local panels = {}
  for _, method in ipairs { "lbm", "projection" } do
    if case.full then
      table.insert(
        panels,
        hold(case, method, "2D-1", 30, method == "lbm" and SHARES["2D-1"] or { cd = 0.02, cl = 0.05, dp = 0.02 })
      )
      table.insert(panels, hold(case, method, "2D-2", 30, SHARES["2D-2"]))
    else
      table.insert(panels, hold(case, method, "2D-1", 10, { cd = 0.03 }))
    end
  end
  case:plot("cylinder", table.unpack(panels))
end
