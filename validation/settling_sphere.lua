-- A sphere that settles through oil in a closed box, at Re 32.
local neap = require "neap"

return function(case)
  case:describe {
    title = "Settling sphere",
    equation = "ρ_s V dU/dt = (ρ_s − ρ) V g + the fluid's force",
    citation = "Ten Cate, Nieuwstad, Derksen and Van den Akker (2002)",
  }
  local measured = case:reference("moving_bodies.csv").u_max[1]
  local run <close> = neap.run("settling_sphere", { n = case.full and 9 or 6 })
  case:check("greatest speed, over the measured", run.results.u_max / measured, { near = 1, within = 0.05 })
  local curve = { x = run.series.time, y = run.series.speed }
  case:plot("settling_sphere", { title = "Re 32", x = "time", y = "speed", curve })
end
