-- Stokes flow through a square array of cylinders, at Re under 0.001, in steps that viscosity does not limit.
local neap = require "neap"

local VISCOSITY, PUSH = 1000, 2e4
local DRAG = { [0.1] = 24.83, [0.3] = 102.90, [0.5] = 532.55 } -- F / (mu U), by the share that is solid.

local mean = neap.kind({ fields = { u = neap.vector } }):mean("mean_velocity", function(c) return c.u.x end)

local function array(n, share)
  return function()
    return neap.flow {
      grid = neap.grid { cells = { n, n }, size = { 1, 1 }, periodic = true },
      viscosity = VISCOSITY,
      speed = 1,
      force = { PUSH, 0 },
      obstacles = neap.shapes.circle { centre = { 0.5, 0.5 }, radius = math.sqrt(share / math.pi) },
      stop = { steady = 1e-6 },
      results = function(flow) return { speed = mean(flow), force = flow:force().x } end,
    }
  end
end

return function(case)
  case:describe {
    title = "Creeping flow through cylinders",
    equation = "μ ∇²u = ∇p − ρ g",
    citation = "Sangani and Acrivos (1982), Int. J. Multiphase Flow 8, 193",
  }
  local n, ours, theirs = case.full and 128 or 64, { x = {}, y = {} }, { x = {}, y = {} }
  for k, share in ipairs(case.full and { 0.1, 0.3, 0.5 } or { 0.3 }) do
    local run <close> = neap.run(array(n, share))
    local drag, label = PUSH / (VISCOSITY * run.results.speed), ("solid share %g: "):format(share)
    case:check(label .. "drag over the published", drag / DRAG[share], { near = 1, within = 0.005 })
    local weight = run.results.force / (PUSH * (1 - share))
    case:check(label .. "force over that on the fluid", weight, { near = 1, within = 0.002 })
    case:check(label .. "steps", run.steps, { below = 200 })
    ours.x[k], ours.y[k], theirs.x[k], theirs.y[k] = share, drag, share, DRAG[share]
  end
  ours.label, ours.style, theirs.label, theirs.style = "Neap", "both", "Sangani and Acrivos", "points"
  case:plot("creeping", { title = "Drag", x = "solid share", y = "F / (μ U)", log = "y", ours, theirs })
end
