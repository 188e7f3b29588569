-- Thacker's oscillations in a bowl, after three periods.
local neap = require "neap"
local water = require "neap.studies.water"

return function(case)
  water.describe(case, "Thacker's bowl")
  case:plot(
    "thacker",
    water.hold(case, "radial", neap.run("thacker", { case = "radial" }), 0.012),
    water.hold(case, "planar", neap.run("thacker", { case = "planar" }), 0.012)
  )
end
