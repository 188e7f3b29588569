-- The mound before it steepens converges at second order with each limiter.
local neap = require "neap"
local water = require "neap.studies.water"

-- The means over blocks of 2 x 2 cells are compared with the next coarser run.
local function gap(coarse, fine, n)
  local wrong, whole = 0, 0
  for j = 0, n - 1 do
    for i = 1, n do
      local first = 2 * i - 1 + 4 * n * j
      local mean = (fine[first] + fine[first + 1] + fine[first + 2 * n] + fine[first + 2 * n + 1]) / 4
      wrong, whole = wrong + math.abs(coarse[i + n * j] - mean), whole + mean
    end
  end
  return wrong / whole
end

return function(case)
  water.describe(case, "A smooth mound", "Richardson's estimate, from runs on 64, 128 and 256 cells")
  local panels = {}
  for _, limiter in ipairs { "minmod", "mc", "van_leer" } do
    local depths = {}
    for s, n in ipairs { 64, 128, 256 } do
      local function start(c) return 1 + 0.4 * neap.exp(-36 * neap.norm(c.position / n - 0.5) ^ 2) end
      local run <close> = neap.run(
        "mound",
        { n = n, order = 2, flux = "hll", limiter = limiter },
        { time = 0.2 * n, start = { h = start } }
      )
      depths[s] = run.state.h:values()
      if n == 256 then water.hold_budget(case, limiter, run) end
    end
    local errors = { gap(depths[1], depths[2], 64), gap(depths[2], depths[3], 128) }
    table.insert(
      panels,
      case:convergence { label = limiter, sizes = { 64, 128 }, errors = errors, order = 2, within = 0.2 }
    )
  end
  case:plot("smooth_mound", table.unpack(panels))
end
