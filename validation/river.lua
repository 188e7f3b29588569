-- A river between an inflow and an outlet at normal depth. In uniform flow, each strip of a wide channel carries
-- Manning's discharge at one level.
local neap = require "neap"
local water = require "neap.studies.water"

local SLOPE, MANNING, DEPTH, WIDTH, CELLS = 0.001, 0.03, 2, 120, { 60, 24 }

local function bank(y) return ((y - WIDTH / 2) / 30) ^ 2 end

-- The integral of h^(5/3) across a parabola, by the midpoint rule.
local function flow_at_depth()
  local sum = 0
  for n = 0.5, 10000 do
    sum = sum + math.max(DEPTH - bank(n * WIDTH / 10000), 0) ^ (5 / 3) * WIDTH / 10000
  end
  return sum * math.sqrt(SLOPE) / MANNING
end

return function(case)
  water.describe(case, "A river at normal depth", "Manning's law for uniform flow: Chow (1959), chapter 6")
  local panel = { title = "Along the channel's middle", x = "x", y = "depth" }
  for label, depth in pairs { ["dry start"] = 0, ["wet start"] = 1.5 * DEPTH } do
    local run <close> = neap.run(function()
      return neap.water {
        grid = neap.grid { cells = CELLS, size = { 1200, WIDTH } },
        bed = function(c) return bank(c.y) - SLOPE * c.x end,
        h = function(c) return neap.max(depth - bank(c.y), 0) end,
        manning = MANNING,
        left = neap.inflow(flow_at_depth()),
        right = neap.normal_depth(),
        stop = { time = 3 * 3600 },
      }
    end)
    local grid, middle = run.state.grid, CELLS[2] // 2
    local depths = neap.vec(run.state.h:values { y = middle }) + bank(grid:centres("y")[middle + 1])
    case:check(label .. ": largest error in depth", neap.max(neap.abs(depths / DEPTH - 1)), { below = 0.01 })
    water.hold_budget(case, label, run)
    table.insert(panel, { x = grid:centres "x", y = depths, label = label })
  end
  table.insert(panel, { x = { 0, 1200 }, y = { DEPTH, DEPTH }, label = "normal depth", style = "guide" })
  case:plot("river", panel)
end
