-- Multigrid reaches 1e-8 in a bounded number of cycles on any size, in a box, round a disc and among bubbles.
local neap = require "neap"

-- As in the pressure equation of two fluids, whose coefficient is 1 / density.
local function among_bubbles(case)
  local panel = { title = "Among 49 bubbles", x = "cycle", y = "relative residual", log = "y" }
  for _, n in ipairs { 129, case.full and 512 or nil } do
    for _, kind in ipairs { { "light", 1e3 }, { "heavy", 1e-3 } } do
      local run <close> = neap.run("poisson", { n = n, boundary = "neumann", bubbles = kind[2], tol = 1e-8 })
      local label, history = ("%d x %d, %s"):format(n, n, kind[1]), run.results.history
      case:check(label .. " bubbles at a ratio of 1,000: cycles", run.results.iterations, { below = 21 })
      table.insert(panel, { x = history.iteration, y = history.residual, label = label, style = "both" })
    end
  end
  return panel
end

return function(case)
  case:describe {
    title = "Multigrid on any size",
    equation = "∇·(k ∇φ) = b",
    citation = "Brandt (1977), Math. Comp. 31, 333: the cycles do not grow with the grid",
  }
  local panels, largest = {}, case.full and { 2048, 2048 } or nil
  for n, disc in ipairs { false, true } do
    panels[n] = { title = disc and "Round a disc" or "In a box", x = "cycle", y = "relative residual", log = "y" }
    for _, size in ipairs { { 97, 61 }, { 100, 100 }, { 129, 129 }, { 1000, 3 }, largest } do
      local label, most = ("%d x %d"):format(size[1], size[2]), 0
      for _, boundary in ipairs { "dirichlet", "periodic", "neumann" } do
        local run <close> = neap.run(
          "poisson",
          { solver = "multigrid", nx = size[1], ny = size[2], boundary = boundary, disc = disc, tol = 1e-8 }
        )
        most = math.max(most, run.results.iterations)
        local history = run.results.history
        if boundary == "neumann" then
          table.insert(panels[n], { x = history.iteration, y = history.residual, label = label, style = "both" })
        end
      end
      case:check(
        ("%s%s: most cycles, of three boundaries"):format(label, disc and " with a disc" or ""),
        most,
        { below = 13 }
      )
    end
  end
  case:plot("multigrid", panels[1], panels[2], among_bubbles(case))
end
