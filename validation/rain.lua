-- Steady rain on a plane. The kinematic wave carries all the rain from upslope, at Manning's depth.
local neap = require "neap"
local water = require "neap.studies.water"

local CELLS, LENGTH, RAIN, MANNING = 50, 500, 1e-5, 0.03
local DX = LENGTH / CELLS

---Downhill from x = 0, where there is a wall, or a ridge with a like plane behind it.
local function plane(slope, has_ridge)
  local sides = has_ridge and 2 or 1
  local size, origin = { sides * LENGTH, DX }, { (1 - sides) * LENGTH, 0 }
  return neap.water {
    grid = neap.grid { cells = { sides * CELLS, 1 }, size = size, origin = origin, periodic = { "y" } },
    bed = function(c) return -slope * neap.abs(c.x) end,
    manning = MANNING,
    rain = RAIN,
    left = has_ridge and neap.open() or neap.wall(),
    right = neap.open(),
    stop = { time = 4 * 3600 },
  }
end

local function hold_plane(case, slope, has_ridge, panels)
  local run <close> = neap.run(function() return plane(slope, has_ridge) end)
  local label, downhill = ("slope %g from a %s"):format(slope, has_ridge and "ridge" or "wall"), { x = { -CELLS, -1 } }
  local x = neap.vec(CELLS, function(n) return (n - 0.5) * DX end)
  for name, exact in pairs {
    h = function(at) return (MANNING * RAIN * at / slope ^ 0.5) ^ 0.6 end,
    hu = function(at) return RAIN * at end,
  } do
    local values = run.state[name]:values(downhill)
    local worst = math.max(table.unpack(neap.abs(values / exact(x) - 1), 3))
    case:check(("%s: largest error in %s from the third cell on"):format(label, name), worst, { below = 0.02 })
    -- The depth rises as x^0.6 from nothing at the top, so a cell there holds no one value.
    for n = 1, 2 do
      local low, high = exact((n - 1) * DX), exact(n * DX)
      local quantity = ("%s: %s in cell %d, within the true values across it"):format(label, name, n)
      case:check(quantity, values[n], { near = (low + high) / 2, within = (high - low) / 2 })
    end
    if name == "h" and not has_ridge then
      panels[#panels + 1] = { x = x, y = values, label = ("slope %g"):format(slope), style = "points" }
      panels[#panels + 1] = { x = x, y = exact(x), style = "guide" }
    end
  end
  water.hold_budget(case, label, run)
end

return function(case)
  water.describe(case, "Rain on planes", "Manning's law and the kinematic wave: Henderson and Wooding (1964)")
  local panels = {}
  for _, slope in ipairs { 0.003, 0.01, 0.03, 0.1, 0.3 } do
    hold_plane(case, slope, false, panels)
    if case.full or slope == 0.03 then hold_plane(case, slope, true, panels) end
  end
  panels.title, panels.x, panels.y = "Depth, beside Manning's law", "x", "h"
  case:plot("rain", panels)
end
