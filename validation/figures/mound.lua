-- The rings that a collapsing mound of water sends across its pond.
local neap = require "neap"

return function(case)
  case:describe { title = "Mound collapse" }
  local panels, n = {}, case.full and 512 or 32
  for p, crossed in ipairs { 0.15, 0.35, 0.64 } do
    local run <close> = neap.run("mound", { n = n }, { time = crossed * n })
    panels[p] = { title = ("Depth at t = %.0f"):format(run.time), colours = { 0.9, 1.15 }, neap.image(run.state, "h") }
  end
  case:plot("mound", table.unpack(panels))
end
