-- Poisson filters: the eigenvalues and taps of the kernel of 32 sweeps, and each rank against the sweeps themselves.
local design = require "neap.numerics.solvers.filter_design"
local neap = require "neap"

local EIGENVALUES = { 0.955992, 0.148096, 0.020699, -0.006919, 0.001631 }
local TAPS = { 0.57843719, 0.36519597, 0.23187989, 0.14529589 } -- Of rank 1, with dx = 0.9.

local function solution(options)
  local function noise(c) return c:random() - 0.5 end
  local run <close> = neap.run("poisson", options, { start = { b = noise } })
  return neap.vec(run.state.phi:values())
end

local function against_jacobi(dim, n, sweeps, ranks)
  local wanted, curve =
    solution { dim = dim, n = n, solver = "jacobi", sweeps = sweeps }, { x = ranks, y = {}, style = "both" }
  for r, rank in ipairs(ranks) do
    curve.y[r] = neap.norm(solution { dim = dim, n = n, solver = "filter", sweeps = sweeps, rank = rank } - wanted)
      / neap.norm(wanted)
  end
  curve.label = ("%d-D, %d sweeps"):format(dim, sweeps)
  return curve
end

return function(case)
  case:describe {
    title = "Poisson filters",
    equation = "K_n = (neighbour sum of K_(n−1) + α δ) / β",
    citation = "Rabbani et al. (2022), Compact Poisson filters for fast fluid "
      .. "simulation, SIGGRAPH; and Jacobi sweeps",
  }
  local terms = design.terms({ dim = 2, sweeps = 32, centre = 0, side = 1 / 4, source = 1 / 4, first = 0 }, 32)
  for n, expected in ipairs(EIGENVALUES) do
    case:check("eigenvalue " .. n, terms[n].value, { near = expected, within = 5e-7 })
  end
  for n, expected in ipairs(TAPS) do
    case:check(
      "tap " .. n,
      0.9 * math.sqrt(terms[1].value) * math.abs(terms[1].taps[1][n]),
      { near = expected, within = 1e-7 }
    )
  end
  local flat = against_jacobi(2, 96, 32, { 1, 2, 4, 8, 16, 32 })
  case:check("rank 4: relative difference from Jacobi", flat.y[3], { below = 3e-3 })
  case:check("rank 8", flat.y[4], { below = 1e-5 })
  case:check("full rank", flat.y[6], { below = 1e-13 })
  local solid = against_jacobi(3, 16, case.full and 32 or 12, { 1, 4, 8, 16, 64, 1024 })
  case:check("3-D, rank 8", solid.y[3], { below = 0.02 })
  case:check("3-D, full rank", solid.y[6], { below = 1e-13 })
  case:plot(
    "filters",
    { title = "Filters against Jacobi", x = "rank", y = "relative difference", log = "xy", flat, solid }
  )
end
