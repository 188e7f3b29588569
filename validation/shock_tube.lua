-- Shock tubes against their exact solutions: Sod's, strong blasts and near vacuums, all with the default scheme.
local neap = require "neap"

-- rho, u and p on the left and on the right.
local TUBES = {
  { "Sod", { 1, 0, 1, 0.125, 0, 0.1 } },
  { "A blast", { 1, 0, 1000, 1, 0, 0.01 } },
  { "Two rarefactions", { 1, -2, 0.4, 1, 2, 0.4 } },
  { "Rarefactions that open a vacuum", { 1, -5, 0.4, 1, 5, 0.4 } },
  { "Colliding shocks", { 5.99924, 19.5975, 460.894, 5.99242, -6.19633, 46.095 } },
  { "Leblanc", { 2, 0, 1e9, 1e-3, 0, 1 } },
}
local NAMES = { "rho_left", "u_left", "p_left", "rho_right", "u_right", "p_right" }

local function run_tube(values, n)
  local options = { n = n }
  for k, name in ipairs(NAMES) do
    options[name] = values[k]
  end
  return neap.run("shock_tube", options)
end

return function(case)
  case:describe {
    title = "Shock tubes",
    equation = "The Euler equations of an ideal gas, γ = 1.4",
    citation = "Sod (1978); Toro (2009), chapter 4",
  }
  local panels = {}
  for n, tube in ipairs(TUBES) do
    local name, values = table.unpack(tube)
    local run <close> = run_tube(values, 200)
    local found, least = run.results.error, math.min(run.results.rho_min, run.results.p_min)
    if name == "Sod" then case:check("Sod, 200 cells: relative L1 error in rho", found, { below = 0.006 }) end
    case:check(name .. ": the least rho or p, negated", -least, { below = 0 })
    if case.full then
      -- A captured contact converges at order 5/6 and a shock at 1. A wrong speed would not converge at all.
      local coarse <close> = run_tube(values, 50)
      case:check(name .. ": error on 200 cells over that on 50", found / coarse.results.error, { below = 0.5 })
    end
    local x, exact = run.state.grid:centres(1), {}
    for k, place in ipairs(x) do
      exact[k] = run.model.reference[1].exact { x = place, t = run.time }
    end
    panels[n] = { title = name, x = "x", y = "rho", log = name == "Leblanc" and "y" or nil }
    panels[n][1] = { x = x, y = run.state.rho:values(), label = "Neap", style = "points" }
    panels[n][2] = { x = x, y = exact, label = "exact" }
  end
  case:plot("shock_tube", table.unpack(panels))
end
