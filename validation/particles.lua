-- Tracers in a steady vortex, which must keep their streamline, and grains that settle through still fluid.
local neap = require "neap"

local sin, cos, pi = neap.sin, neap.cos, math.pi

local TRACERS, END = 9, 6
local WATER, VISCOSITY, SAND, GRAVITY = 998, 1e-6, 2650, 9.81
local DIAMETERS = { 2e-6, 2e-5, 6e-5 } -- The largest settles at a Reynolds number of 0.2.

local function stream_function(x, y) return sin(pi * x) * sin(pi * y) / pi end

local function u(c) return neap.vec(sin(pi * c.x) * cos(pi * c.y), -cos(pi * c.x) * sin(pi * c.y)) end

---Where the exact velocity takes a point, by short steps of the classical Runge-Kutta scheme.
local function path_end(x)
  local h = END / 600
  for _ = 1, 600 do
    local k1 = u(x)
    local k2 = u(x + h / 2 * k1)
    local k3 = u(x + h / 2 * k2)
    x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + u(x + h * k3))
  end
  return x
end

---One cell of Taylor and Green's vortices, held steady against its viscosity by a force.
local function vortex(n, ends)
  local fields = { first = function(c) return stream_function(c.x, c.y) end }
  local drift
  local run <close> = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { n, n }, size = { 1, 1 } },
      viscosity = 0.002,
      speed = 1,
      rest = neap.slip(),
      u = u,
      force = function(c) return 2 * pi ^ 2 * 0.002 * u(c) end,
      particles = { tracers = { count = TRACERS, from = { 0.5, 0.05 }, to = { 0.5, 0.45 }, fields = fields } },
      start = function(flow)
        local function squared(c) return (pi * (stream_function(c.x, c.y) - c.first)) ^ 2 end
        drift = flow.particles.tracers:mean("drift", squared)
      end,
      series = function(flow) return { drift = math.sqrt(drift(flow.particles.tracers)) } end,
      series_every = 1,
      stop = { time = END },
    }
  end)
  local miss = 0
  for k, exact in ipairs(ends) do
    miss = math.max(miss, neap.norm(run.flow.particles.tracers.position:at(k - 1) - exact))
  end
  return neap.max(run.series.drift), miss
end

---The error in time alone. Linear interpolation is exact in a solid rotation.
local function rotation(steps)
  local run <close> = neap.run(function()
    local grid = neap.grid { cells = { 4, 4 }, size = { 4, 4 }, origin = { -2, -2 } }
    local state = neap.state(grid, { u = function(c) return { -c.y, c.x } end })
    local particles = { tracer = neap.particles(state, { at = { { 1, 0 } } }) }
    return neap.model {
      state = state,
      particles = particles,
      dt = 2 * pi / steps,
      step = function() end,
      stop = { steps = steps },
    }
  end)
  local position = run.state.particles.tracer.position:at(0)
  return neap.norm(position - { 1, 0 }), math.abs(neap.norm(position) - 1)
end

local function response_time(diameter) return SAND * diameter ^ 2 / (18 * WATER * VISCOSITY) end
local function stokes_speed(diameter) return (SAND - WATER) * GRAVITY * diameter ^ 2 / (18 * WATER * VISCOSITY) end

local function settling(method)
  local sand = { count = #DIAMETERS, from = { 1e-3, 3e-3 }, to = { 3e-3, 3e-3 }, fields = { diameter = DIAMETERS } }
  sand.gravity, sand.density_ratio = { 0, -GRAVITY }, SAND / WATER
  function sand.response_time(c) return response_time(c.diameter) end
  local run <close> = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { 16, 16 }, size = { 4e-3, 4e-3 } },
      viscosity = VISCOSITY,
      density = WATER,
      speed = 0.1,
      particles = { sand = sand },
      series = function(flow) return { speed = -neap.vec(flow.particles.sand.particle_velocity:values()[2]) } end,
      series_every = 1,
      stop = { time = 0.02 },
    }
  end, { method = method })
  return run.series
end

local function order(errors) return math.log(errors[#errors - 1] / errors[#errors], 2) end

return function(case)
  case:describe {
    title = "Particles",
    equation = "x′ = v,  v′ = (u − v) / τ + β u′ + (1 − β) g",
    citation = "The stream function of Taylor and Green's vortex; Stokes's (1851) speed of a settling sphere",
  }
  local sizes, steps = case.full and { 16, 32, 64, 128 } or { 16, 32, 64 }, { 50, 100, 200, 400 }
  local ends, drifts, lags, misses, radii = {}, {}, {}, {}, {}
  for k = 1, TRACERS do
    ends[k] = path_end(neap.vec(0.5, 0.05 * k))
  end
  for k, n in ipairs(sizes) do
    drifts[k], lags[k] = vortex(n, ends)
  end
  for k, count in ipairs(steps) do
    misses[k], radii[k] = rotation(count)
  end
  case:check("vortex: order of the error in position", order(lags), { near = 2, within = 0.2 })
  case:check("vortex: drift across streamlines, over that on half the cells", 2 ^ -order(drifts), { below = 1 / 4 })
  case:check("solid rotation: order of the error after a turn", order(misses), { near = 2, within = 0.1 })

  local falls = { title = "Sand in still water", x = "time (s)", y = "speed / Stokes's" }
  for _, method in ipairs { "projection", "lbm", "stam" } do
    local series, worst = settling(method), 0
    for k, diameter in ipairs(DIAMETERS) do
      local shares = neap.vec(series["speed_" .. neap.axis_names[k]]) / stokes_speed(diameter)
      worst = math.max(worst, math.abs(shares[#shares] - 1))
      local curve = { x = series.time, y = shares, label = ("%g µm"):format(1e6 * diameter), style = "both" }
      falls[#falls + 1] = method == "lbm" and curve or nil
    end
    case:check(method .. ": error in Stokes's speed", worst, { below = 1e-9 })
  end
  case:plot("particles", {
    title = "Tracers in a steady vortex",
    x = "cells",
    y = "error",
    log = "xy",
    { x = sizes, y = lags, style = "both", label = "position" },
    { x = sizes, y = drifts, style = "both", label = "stream function" },
    { x = sizes, y = lags[1] / 2 * (sizes[1] / neap.vec(sizes)) ^ 2, style = "guide", label = "order 2" },
  }, {
    title = "One turn of a solid rotation",
    x = "steps",
    y = "error",
    log = "xy",
    { x = steps, y = misses, style = "both", label = "position" },
    { x = steps, y = radii, style = "both", label = "radius" },
  }, falls)
end
