-- The residual against time of the six Poisson solvers.
local neap = require "neap"

return function(case)
  case:describe { title = "Six Poisson solvers" }
  local n = case.full and 256 or 16
  local panel = { title = ("Dirichlet box, %d x %d"):format(n, n), x = "seconds", y = "relative residual", log = "xy" }
  for _, solver in ipairs { "jacobi", "gauss_seidel", "cg", "multigrid", "fft", "filter" } do
    local run <close> = neap.run("poisson", { n = n, solver = solver, tol = 1e-6 })
    local history = run.results.history
    local seconds = run.step_seconds / run.results.iterations * neap.vec(history.iteration) -- Iterations cost alike.
    table.insert(
      panel,
      { x = seconds, y = history.residual, label = solver, style = #seconds < 20 and "both" or "line" }
    )
  end
  case:plot("solvers", panel)
end
