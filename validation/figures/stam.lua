-- Stam's smoke: a plume of dye meets a ball.
local neap = require "neap"

return function(case)
  case:describe { title = "Stable fluids", citation = "Stam (1999), Stable fluids, SIGGRAPH" }
  local panels = {}
  for n, time in ipairs { 2.5, 5, 9 } do
    local run <close> = neap.run("smoke", { obstacle = true, n = case.full and 200 or 32 }, { time = time })
    panels[n] = { title = "Dye at t = " .. time, colours = { 0, 1 }, neap.image(run.flow, "dye", { mask = "solid" }) }
  end
  case:plot("stam", table.unpack(panels))
end
