-- Lakes on rough terrain with islands stay at rest, with each limiter, also far above the datum.
local neap = require "neap"
local water = require "neap.studies.water"

local N, STEPS = 32, 2000
local momentum = neap
  .kind({ fields = { hu = neap.scalar, hv = neap.scalar } })
  :max("momentum", function(c) return neap.norm { c.hu, c.hv } end)

-- Hills with noise on them, and a few cells that are barely wet or barely dry.
local function terrain(seed, datum)
  math.randomseed(seed)
  local heights, phase, roughness = {}, 6 * math.random(), math.random()
  for n = 0, N * N - 1 do
    local height = 0.6 * math.sin(n % N / 3 + phase) * math.cos(n // N / 4 + 2 * phase)
      + roughness * (math.random() - 0.5)
      - 0.2
    if math.random() < 0.03 then height = (math.random() - 0.7) * 10 ^ math.random(-8, -3) end
    heights[n + 1] = datum + height
  end
  return heights
end

return function(case)
  water.describe(case, "Lakes at rest", "The exact solution, which does not move")
  local panel = { title = "After 2,000 steps", x = "terrain", y = "largest momentum", log = "y" }
  for _, limiter in ipairs { "minmod", "mc", "van_leer" } do
    for _, datum in ipairs { 0, 300 } do
      local label = ("%s, %d m up"):format(limiter, datum)
      local curve, worst =
        { x = {}, y = {}, label = label, style = "points" }, { results = { h_min = math.huge, budget_error = 0 } }
      for seed = 1, case.full and 40 or 2 do
        local run <close> = neap.run(
          function()
            return neap.water {
              grid = neap.grid { cells = { N, N } },
              bed = terrain(seed, datum),
              level = datum,
              stop = { steps = STEPS },
            }
          end,
          { limiter = limiter }
        )
        curve.x[seed], curve.y[seed] = seed, momentum(run.state)
        worst.results.h_min = math.min(worst.results.h_min, run.results.h_min)
        worst.results.budget_error = math.max(worst.results.budget_error, math.abs(run.results.budget_error))
      end
      case:check(("%s: largest momentum in %d lakes"):format(label, #curve.y), neap.max(curve.y), { below = 1e-9 })
      water.hold_budget(case, label, worst)
      table.insert(panel, curve)
    end
  end
  case:plot("lakes", panel)
end
