-- Steady rain on a plane. The kinematic wave carries all the rain from upslope, at Manning's depth.
local neap = require "neap"
local water = require "neap.studies.water"

local CELLS, LENGTH, RAIN, MANNING = 50, 500, 1e-5, 0.03
local FIRST = 3 -- The depth rises as x^0.6 from the top, which the first two cells cannot resolve.

return function(case)
  water.describe(case, "Rain on planes", "Manning's law and the kinematic wave: Henderson and Wooding (1964)")
  local panels = {}
  for _, slope in ipairs { 0.003, 0.01, 0.03, 0.1, 0.3 } do
    local run <close> = neap.run(function()
      return neap.water {
        grid = neap.grid { cells = { CELLS, 1 }, size = { LENGTH, 10 }, periodic = { "y" } },
        bed = function(c) return -slope * c.x end,
        manning = MANNING,
        rain = RAIN,
        right = neap.open(),
        stop = { time = 4 * 3600 },
      }
    end)
    local x, h, hu = neap.vec(run.state.grid:centres "x"), run.state.h:values(), run.state.hu:values()
    local label, exact = ("slope %g"):format(slope), (MANNING * RAIN * x / slope ^ 0.5) ^ 0.6
    for name, errors in pairs { h = neap.abs(h / exact - 1), hu = neap.abs(hu / (RAIN * x) - 1) } do
      local worst = math.max(table.unpack(errors, FIRST))
      case:check(("%s: largest error in %s from the third cell on"):format(label, name), worst, { below = 0.02 })
    end
    water.hold_budget(case, label, run)
    panels[#panels + 1] = { x = x, y = h, label = label, style = "points" }
    panels[#panels + 1] = { x = x, y = exact, style = "guide" }
  end
  panels.title, panels.x, panels.y = "Depth, beside Manning's law", "x", "h"
  case:plot("rain", panels)
end
