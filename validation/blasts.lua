-- Strong blasts with the default scheme: Sedov's from a plane and from a line, and Woodward and Colella's pair.
local neap = require "neap"

local lt, where = neap.lt, neap.where

-- By dimension: the energy on one side of the plane, or along unit length of the line, and the shock's place at t = 1.
local SEDOV = { { energy = 0.0673185, radius = 0.5 }, { energy = 0.311357 / 4, radius = 0.75 } }
local SHOCK_CELLS = 3 -- Over which a limiter spreads it.

-- All the energy starts in the corner's cell, and the gas round it is as good as cold.
local function sedov(dim, n)
  local ones = neap.vec(dim, function() return 1 end)
  local grid = neap.grid { cells = n * ones, size = ones }
  local hot = 0.4 * SEDOV[dim].energy / grid.cell_volume
  local function p(c) return where(lt(neap.max(c.position), c.dx), hot, 1e-12) end
  return neap.gas { grid = grid, rho = 1, p = p, stop = { time = 1 } }
end

local function pair(n)
  local function p(c) return where(lt(c.x, 0.1), 1000, where(lt(c.x, 0.9), 0.01, 100)) end
  return neap.gas { grid = neap.grid { cells = { n }, size = { 1 } }, rho = 1, p = p, stop = { time = 0.038 } }
end

local function check_totals(case, name, run)
  local drift = 0
  for _, totals in ipairs { run.series.total_rho, run.series.total_energy } do
    drift = math.max(drift, math.abs(totals[#totals] / totals[1] - 1))
  end
  case:check(name .. ": drift in mass or energy", drift, { below = 1e-12 })
  local least = math.min(neap.min(run.series.rho_min), neap.min(run.series.p_min))
  case:check(name .. ": the least rho or p, negated", -least, { below = 0 })
end

-- Where the density is half way up from 1 to its peak.
local function front(r, rho)
  local half = (1 + neap.max(rho)) / 2
  for n = #rho - 1, 1, -1 do
    if rho[n] > half then return r[n] + (r[n + 1] - r[n]) * (rho[n] - half) / (rho[n] - rho[n + 1]) end
  end
  return 0
end

local function check_sedov(case, dim, n)
  local name, radius = ("Sedov, %d-D"):format(dim), SEDOV[dim].radius
  local run <close> = neap.run(function() return sedov(dim, n) end)
  check_totals(case, name, run)
  local x, rho = neap.vec(run.state.grid:centres(1)), run.state.rho:values()
  local panel = { title = name, x = "r", y = "rho" }
  panel[1] = { x = { radius, radius, 1 }, y = { 6, 1, 1 }, label = "exact shock" }
  for slope, label in pairs { [0] = "along x", dim == 2 and "on the diagonal" or nil } do
    local r, ray = x * math.sqrt(1 + slope), neap.vec(n, function(i) return rho[i + slope * n * (i - 1)] end)
    local limit = { near = radius, within = SHOCK_CELLS / 2 / n }
    case:check(("%s: the shock's place %s"):format(name, label), front(r, ray), limit)
    panel[#panel + 1] = { x = r, y = ray, label = label, style = "points" }
  end
  return panel
end

local function check_pair(case)
  local panel, profiles = { title = "Woodward and Colella", x = "x", y = "rho" }, {}
  for k, n in ipairs(case.full and { 200, 400, 800 } or { 200 }) do
    local run <close> = neap.run(function() return pair(n) end)
    if k == 1 then check_totals(case, "Two blasts", run) end
    profiles[k] = run.state.rho:values()
    panel[k] = { x = run.state.grid:centres(1), y = profiles[k], label = n .. " cells" }
  end
  local function change(k)
    local coarse, fine = profiles[k], profiles[k + 1]
    local means = neap.vec(#coarse, function(i) return (fine[2 * i - 1] + fine[2 * i]) / 2 end)
    return neap.total(neap.abs(means - coarse)) / #coarse
  end
  -- A captured contact converges at order 5/6, and a shock at 1.
  local order = case.full and math.log(change(1) / change(2), 2)
  if order then case:check("Two blasts: order in L1", order, { near = 1, within = 0.3 }) end
  return panel
end

return function(case)
  case:describe {
    title = "Strong blasts",
    equation = "The Euler equations of an ideal gas, γ = 1.4",
    citation = "Sedov (1959), with the figures of Kamm and Timmes (2007); Woodward and Colella (1984)",
  }
  local panels = { check_pair(case), check_sedov(case, 1, 100) }
  if case.full then panels[3] = check_sedov(case, 2, 32) end
  case:plot("blasts", table.unpack(panels))
end
