-- Darcy flow through layers whose permeabilities differ by 10^4. Across them the medium conducts as their harmonic
-- mean, and along them as their arithmetic mean.
local neap = require "neap"

local LAYERS = { 1, 1e-4, 3e-2, 1, 4e-4, 0.2, 1e-4 }
local CELLS, TOLERANCE = 13, 1e-8 -- In a layer; the solver's default.

local function layered(axis)
  return function()
    local n = CELLS * #LAYERS
    local function permeability(c)
      local layer, k = neap.floor(c.position[axis] * #LAYERS) + 1, 0
      for number, value in ipairs(LAYERS) do
        k = neap.where(neap.eq(layer, number), value, k)
      end
      return k
    end
    local state = neap.state(neap.grid { cells = { n, n }, size = { 1, 1 } }, {
      p = { left = neap.dirichlet(1), right = neap.dirichlet(0), rest = neap.neumann(0) },
      k = { start = permeability },
      source = { start = 0 },
    })
    local solve = neap.poisson { phi = state.p, b = state.source, coefficient = state.k }
    local outflow = state:mean("outflow", function(c) return c.k * c.p / (c.dx / 2) end, { region = { x = n - 1 } })
    local profile = state:mean("profile", function(c) return c.p end, { along = "y" })
    return neap.model {
      state = state,
      dt = 1,
      step = function() solve() end,
      stop = { steps = 1 },
      results = function() return { flux = outflow(state), p = profile(state), history = solve.history } end,
    }
  end
end

-- The integral of 1 / k from 0 to x.
local function resistance(x)
  local sum = 0
  for number, k in ipairs(LAYERS) do
    sum = sum + neap.clamp(x * #LAYERS - (number - 1), 0, 1) / #LAYERS / k
  end
  return sum
end

return function(case)
  case:describe {
    title = "Layered Darcy flow",
    equation = "∇·(k ∇p) = 0",
    citation = "The exact solution: resistances add in series, and conductances in parallel",
  }
  local across <close> = neap.run(layered(1))
  local along <close> = neap.run(layered(2))
  local arithmetic, harmonic = neap.total(LAYERS) / #LAYERS, 1 / resistance(1)
  case:check("across: flux over the harmonic mean", across.results.flux / harmonic, { near = 1, within = TOLERANCE })
  -- The tolerance bounds the residual's 2-norm, and this flux is out by its sum over many cells.
  local summed = { near = 1, within = 10 * TOLERANCE }
  case:check("along: flux over the arithmetic mean", along.results.flux / arithmetic, summed)

  local x, exact, worst = {}, {}, 0
  for n, p in ipairs(across.results.p) do
    x[n] = (n - 0.5) / #across.results.p
    exact[n] = 1 - harmonic * resistance(x[n])
    worst = math.max(worst, math.abs(p - exact[n]))
  end
  case:check("across: largest error in pressure", worst, { below = TOLERANCE })

  local function residuals(run, label)
    return { x = run.results.history.iteration, y = run.results.history.residual, label = label, style = "both" }
  end
  case:plot("darcy", {
    title = "Pressure across seven layers",
    x = "x",
    y = "pressure",
    { x = x, y = across.results.p, label = "Neap", style = "points" },
    { x = x, y = exact, label = "exact", style = "guide" },
  }, {
    title = "Convergence",
    x = "cycle",
    y = "relative residual",
    log = "y",
    residuals(across, "across the layers"),
    residuals(along, "along them"),
  })
end
