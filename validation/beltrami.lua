-- Ethier and Steinman's Beltrami flow. Each component varies along all three axes, and fluid crosses all six sides.
local neap = require "neap"
local sin, cos, exp = neap.sin, neap.cos, neap.exp

local A, D, VISCOSITY, END = math.pi / 4, math.pi / 2, 0.1, 0.5

local function velocity(c)
  local function component(x, y, z) return exp(A * x) * sin(A * y + D * z) + exp(A * z) * cos(A * x + D * y) end
  local amplitude = -A * exp(-VISCOSITY * D ^ 2 * c.t)
  return amplitude * neap.vec(component(c.x, c.y, c.z), component(c.y, c.z, c.x), component(c.z, c.x, c.y))
end

local function pressure(c) return -neap.dot(velocity(c), velocity(c)) / 2 end

local function run_on(n)
  local function build()
    return neap.flow {
      grid = neap.grid { cells = { n, n, n }, size = { 2, 2, 2 }, origin = { -1, -1, -1 } },
      viscosity = VISCOSITY,
      speed = 3.5,
      u = velocity,
      p = pressure,
      rest = neap.inlet(velocity),
      stop = { time = END },
      reference = { field = "u", exact = velocity },
    }
  end
  local run <close> = neap.run(build)
  -- With no outlet the pressure is known only up to a constant, so the error's variance is set against the pressure's.
  local moments = run.flow.kind:sum("moments", function(c)
    local exact = pressure(c)
    return { c.p - exact, (c.p - exact) ^ 2, exact, exact ^ 2 }
  end)
  local means = moments(run.flow) / n ^ 3
  return run.results.error, math.sqrt((means[2] - means[1] ^ 2) / (means[4] - means[3] ^ 2))
end

return function(case)
  case:describe {
    title = "Ethier and Steinman's flow in 3-D",
    equation = "u_t + u · ∇u = −∇p + ν ∇²u,  ∇ · u = 0",
    citation = "Ethier and Steinman (1994), Exact fully 3D Navier-Stokes solutions for benchmarking",
  }
  local sizes, in_velocity, in_pressure = case.full and { 8, 16, 32, 64 } or { 8, 16, 32 }, {}, {}
  for s, n in ipairs(sizes) do
    in_velocity[s], in_pressure[s] = run_on(n)
  end
  local function convergence(label, errors)
    return case:convergence { label = label, sizes = sizes, errors = errors, order = 2, within = 0.2 }
  end
  -- Advection is a pure gradient in a Beltrami flow, so it is the pressure that tests it.
  case:plot(
    "beltrami",
    convergence("velocity, relative L2 error", in_velocity),
    convergence("pressure, relative L2 error", in_pressure)
  )
end
