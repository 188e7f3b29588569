-- A storm runs off rough ground that has no hollow, with each limiter.
local neap = require "neap"
local water = require "neap.studies.water"

local N, WIDTH = 24, 10

-- Grown from the open foot: each cell stands above a neighbour that already drains, by a ledge or by a cliff.
local function terrain(seed)
  math.randomseed(seed)
  local heights, frontier = {}, {}
  for j = 0, N - 1 do
    heights[1 + N * j] = math.random()
    frontier[j + 1] = { 0, j }
  end
  while frontier[1] do
    local i, j = table.unpack(table.remove(frontier, math.random(#frontier)))
    for _, next_cell in ipairs { { i + 1, j }, { i, j + 1 }, { i, j - 1 }, { i - 1, j } } do
      local a, b = table.unpack(next_cell)
      if a >= 0 and a < N and b >= 0 and b < N and not heights[1 + a + N * b] then
        heights[1 + a + N * b] = heights[1 + i + N * j] + 0.05 + 2 * math.random() ^ 3
        table.insert(frontier, next_cell)
      end
    end
  end
  return heights
end

return function(case)
  water.describe(case, "Rain on rough ground", "The exact solution, in which all the rain runs off")
  local panel = { title = "36 mm/h for half an hour", x = "time", y = "share of the rain on the ground", log = "y" }
  for _, limiter in ipairs { "minmod", "mc", "van_leer" } do
    for seed = 1, case.full and 8 or 1 do
      local run <close> = neap.run(function()
        return neap.water {
          grid = neap.grid { cells = { N, N }, size = { N * WIDTH, N * WIDTH } },
          bed = terrain(seed),
          manning = 0.03,
          rain = function(c) return neap.where(neap.lt(c.t, 1800), 1e-5, 0) end,
          left = neap.open(),
          stop = { time = 3 * 3600 },
        }
      end, { limiter = limiter })
      local label = ("%s, terrain %d"):format(limiter, seed)
      local left = neap.vec(run.series.volume) / run.results.volume_rain
      case:check(label .. ": share of the rain left after three hours", left[#left], { below = 0.03 })
      water.hold_budget(case, label, run)
      local curve = { x = { table.unpack(run.series.time, 2) }, y = { table.unpack(left, 2) }, label = limiter }
      panel[#panel + 1] = seed == 1 and curve or nil
    end
  end
  case:plot("drainage", panel)
end
