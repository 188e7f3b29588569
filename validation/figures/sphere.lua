-- The wake of a sphere at Re 3700, as an isosurface of Q, and its drag.
local neap = require "neap"

local CD = 0.394

return function(case)
  case:describe { title = "The wake of a sphere", citation = "Rodríguez et al. (2011), as others quote it" }
  local settings = case:long_run(10, { precision = "f32", time = case.full and 40 or 1 })
  if not settings then return end
  local run <close> = neap.run("sphere", { re = 3700, n = case.full and 32 or 4, tight = true, cfl = 1.6 }, settings)
  case:picture("sphere", run, "wake")
  case:plot("sphere_drag", {
    title = ("Mean over the second half %.3f; published %.3f"):format(run.results.cd, CD),
    x = "time",
    y = "drag coefficient",
    { x = run.series.time, y = run.series.cd, label = "Neap" },
    { x = { 0, run.time }, y = { CD, CD }, label = "published mean", style = "guide" },
  })
end
