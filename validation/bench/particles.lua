-- Moving a million particles, beside a step of each flow method on a million cells; and reading a flow at points.
local neap = require "neap"

local N, COUNT, STEPS, PROBES = 1024, 1024 * 1024, 10, 1000
local sin, cos, pi = neap.sin, neap.cos, math.pi

local function vortices(c)
  local x, y = 2 * pi * c.x, 2 * pi * c.y
  return { sin(x) * cos(y), -cos(x) * sin(y) }
end

local function flow(n, spec)
  spec.grid = neap.grid { cells = { n, n }, size = { 1, 1 }, periodic = true }
  spec.viscosity, spec.u, spec.stop = 1e-3, vortices, { steps = STEPS }
  return neap.flow(spec)
end

---A model in which only the particles move, 0.4 cells in a step.
local function carrying(spec)
  local grid = neap.grid { cells = { N, N }, size = { 1, 1 }, periodic = true }
  local state = neap.state(grid, { u = vortices })
  return neap.model {
    state = state,
    particles = { dust = neap.particles(state, spec) },
    dt = 0.4 / N,
    step = function() end,
    stop = { steps = STEPS },
  }
end

local function anywhere(c) return { c:random(), c:random() } end

return function(bench)
  local settings = { backend = bench.settings.backend, threads = bench.threads, steps = STEPS }
  local function milliseconds(build, options)
    return function()
      local run <close> = neap.run(build, options, settings)
      return 1e3 * run.step_seconds / run.steps
    end
  end
  local function by(method, particles)
    return milliseconds(function() return flow(N, { particles = particles }) end, { method = method })
  end
  local function moving(spec)
    return milliseconds(function() return carrying(spec) end)
  end
  local disc = neap.shapes.circle { centre = { 0.25, 0.25 }, radius = 0.1 }
  local times = bench:race {
    unit = "ms a step",
    rounds = 3,
    { "projection", by "projection" },
    { "lbm", by "lbm" },
    { "lbm, with a thousand tracers", by("lbm", { dust = { count = 1000 } }) },
    { "tracers, in a region", moving { count = COUNT } },
    { "tracers, fully mixed", moving { count = COUNT, at = anywhere } },
    { "tracers, round an obstacle", moving { count = COUNT, obstacles = disc } },
    { "heavy particles", moving { count = COUNT, response_time = 0.01 } },
  }
  bench:against("mixed tracers / projection", times["tracers, fully mixed"] / times.projection, { at_most = 1 })
  bench:figure("mixed tracers / lbm", times["tracers, fully mixed"] / times.lbm, "times")

  local probes = { line = { count = PROBES, from = { 0, 0 }, to = { 1, 0.7 } } }
  local run <close> = neap.run(function() return flow(256, { probes = probes }) end, {}, settings)
  local function for_each_probe(work)
    return function() return 1e6 * bench:time(run.state, work) / PROBES end
  end
  local function singly()
    for n = 1, PROBES do
      run.flow:probe { n / PROBES, 0.7 * n / PROBES }
    end
  end
  bench:race {
    unit = "µs a probe",
    { "flow:probe, one at a time", for_each_probe(singly) },
    { "flow:probes, a thousand", for_each_probe(function() run.flow:probes "line" end) },
  }
end
