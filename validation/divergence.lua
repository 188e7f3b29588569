-- After a staggered projection the divergence is at the solver's tolerance, whichever solver it is.
local neap = require "neap"

return function(case)
  case:describe {
    title = "Divergence after a projection",
    equation = "∇²q = ∇ · w,  u = w − ∇q",
    citation = "Harlow and Welch (1965), Phys. Fluids 8, 2182: on a staggered grid the projection is exact",
  }
  local panel = { title = "Divergence in a cavity", x = "tol", y = "root mean square, in speed / width", log = "xy" }
  local tolerances = { 1e-3, 1e-6, 1e-10 }
  for _, solver in ipairs { "gauss_seidel", "cg", "multigrid", "fft" } do
    local curve = { x = tolerances, y = {}, label = solver, style = "both" }
    for n, tol in ipairs(tolerances) do
      local run <close> = neap.run("cavity", { n = 45, solver = solver, tol = tol }, { steps = 10 })
      curve.y[n] = run.results.divergence
      case:check(("%s, tol = %g"):format(solver, tol), curve.y[n], { below = tol })
    end
    table.insert(panel, curve)
  end
  table.insert(panel, { x = tolerances, y = tolerances, label = "tol", style = "guide" })
  case:plot("divergence", panel)
end
