-- Two fluids: the bubbles of Hysing et al., and a column of water that collapses and strikes a wall.
local neap = require "neap"

local function panel(title, model, options, time)
  local run <close> = neap.run(model, options, { time = time })
  return { title = ("%s, t = %g"):format(title, time), colours = { 0, 1 }, neap.image(run.flow, "phase") }
end

return function(case)
  case:describe { title = "Two fluids", citation = "Hysing et al. (2009), Int. J. Numer. Meth. Fluids 60, 1259" }
  local n = case.full and 96 or 12
  case:plot(
    "two_fluids",
    panel("Bubble at 10:1", "rising_bubble", { n = n }, 3),
    panel("Bubble at 1000:1", "rising_bubble", { n = n, case = 2 }, 3),
    panel("Water column", "water_column", { n = n // 3, length = 4 }, 0.12),
    panel("Water column", "water_column", { n = n // 3, length = 4 }, 0.3)
  )
end
