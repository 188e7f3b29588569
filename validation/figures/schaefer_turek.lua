-- The wake and the lift history of Schaefer and Turek's cylinder at Re 100.
local neap = require "neap"

return function(case)
  case:describe { title = "Vortex shedding in a channel", citation = "Schäfer and Turek (1996), case 2D-2" }
  local run <close> = neap.run("cylinder", { case = "2D-2", n = case.full and 30 or 20, method = "lbm" })
  local published = neap.table "schaefer_turek1996.csv"
  local peak = published.best[neap.check.find(published.quantity, "cl_max")]
  case:plot("schaefer_turek", {
    title = "Vorticity",
    x = "x",
    y = "y",
    colours = { -50, 50 },
    neap.image(run.flow, neap.vorticity, { mask = "solid", points = 660 }),
  }, {
    x = "time",
    y = "lift coefficient",
    { x = run.series.time, y = run.series.cl, label = "Neap" },
    { x = { 0, run.time }, y = { peak, peak }, label = "published peak", style = "guide" },
  })
end
