-- Implicit viscosity: creeping flows take few steps, with the right transients, steady states and forces.
local Stokes = require "neap.physics.methods.stokes"
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local shapes, sin, cos, exp, pi, where = neap.shapes, neap.sin, neap.cos, neap.exp, math.pi, neap.where
local test, run, largest = t.unstressed, small.run, small.largest
local long_test = t.is_full and test or function() end

local function column(n) return { cells = { 2, n }, size = { 2 / n, 1 }, periodic = { "x" } } end

-- The explicit scheme's steps for a time, at the most.
local function explicit_steps(result) return result.time * result.flow.viscosity / result.flow.grid.dx ^ 2 / 0.52 end

local function assert_few_steps(result, times_fewer)
  t.near(result.steps, 0, explicit_steps(result) / times_fewer, "the number of steps")
end

-- The largest difference in a field between two runs, over its largest value.
local function difference(a, b, name)
  local pair = neap.state(a.flow.grid, { ours = a.state[name], theirs = a.state[name]:like { name = "theirs" } })
  pair.theirs:set(b.state[name]:values())
  local found = pair:max("difference", function(c)
    return { miss = neap.max(neap.vec(neap.abs(c.ours - c.theirs))), size = neap.max(neap.vec(neap.abs(c.theirs))) }
  end)(pair)
  return found.miss / found.size
end

test("a wall that starts at once drags a creeping fluid as Stokes found, at any time", function()
  for _, time in ipairs { 2e-6, 1e-5 } do
    local result = run { grid = column(1024), viscosity = 1000, bottom = neap.wall { 1, 0 }, stop = { time = time } }
    local miss = largest(result.flow, function(c)
      local u = 1 - c.y
      for n = 1, 40 do
        u = u - 2 / (n * pi) * sin(n * pi * c.y) * exp(-1000 * (n * pi) ^ 2 * c.t)
      end
      return c.u.x - u
    end)
    t.near(miss, 0, 2e-4)
    assert_few_steps(result, 10)
  end
end)

long_test("a wall that oscillates drags it with the right depth and phase", function()
  local function exact(c) return exp(-12 * c.y) * cos(288e3 * c.t - 12 * c.y) end
  local result = run {
    grid = column(512),
    viscosity = 1000,
    speed = 1,
    u = function(c) return { exact(c), 0 } end,
    bottom = neap.wall(function(c) return { exact(c), 0 } end),
    stop = { time = 5e-5 },
  }
  t.near(largest(result.flow, function(c) return c.u.x - exact(c) end), 0, 5e-4)
  assert_few_steps(result, 10)
end)

test("a vortex decays at its own rate through five e-foldings, also in a stream a hundred times as fast", function()
  for _, stream in ipairs { 0, 100 } do
    local k, n = 2 * pi, 64
    local rate = 2 * 1e4 * (2 * n * math.sin(k / n / 2)) ^ 2
    local function exact(c)
      local x, y = k * (c.x - stream * c.t), k * c.y
      return neap.vec(sin(x) * cos(y), -cos(x) * sin(y)) * exp(-rate * c.t)
    end
    local result = run({
      grid = { cells = { n, n }, size = { 1, 1 }, periodic = true },
      viscosity = 1e4,
      u = function(c) return exact(c) + { stream, 0 } end,
      stop = { time = (stream == 0 and 5 or 1) / rate },
    }, { viscous = "implicit" })
    local miss = largest(result.flow, function(c) return (c.u - { stream, 0 } - exact(c)) * exp(rate * c.t) end)
    t.near(miss, 0, stream == 0 and 0.005 or 0.01)
    t.near(result.steps, 0, 60)
  end
end)

test("fixed steps far past the explicit limit are second order, with a pressure that pulses in a channel", function()
  local function pulsed(dt)
    return run({
      grid = { cells = { 32, 8 }, size = { 4, 1 } },
      viscosity = 100,
      speed = 0.1,
      left = neap.outlet(function(c) return 300 * (1 + c.y) * sin(500 * c.t) ^ 2 end),
      right = neap.outlet(0),
      stop = { time = 0.004 },
    }, { dt = dt })
  end
  local fine = pulsed(1e-5)
  local coarse, half = difference(pulsed(8e-4), fine, "u"), difference(pulsed(4e-4), fine, "u")
  t.near(coarse, 0, 0.01)
  t.near(math.log(coarse / half, 2), 2, 0.3)
end)

long_test("a short pulse after a long calm is not stepped over", function()
  local function lid(c) return { where(neap.gt(c.t, 1) & neap.lt(c.t, 1.02), 1, 0), 0 } end
  local result = run { grid = column(16), viscosity = 10, speed = 1, top = neap.wall(lid), stop = { time = 1.05 } }
  local miss = largest(result.flow, function(c)
    return c.u.x - 2 / pi * sin(pi * c.y) * (math.exp(-0.3 * pi ^ 2) - math.exp(-0.5 * pi ^ 2))
  end)
  t.near(miss, 0, 5e-4) -- Of 0.028.
  assert_few_steps(result, 3)
end)

local PLATE = shapes.box { centre = { 0, 0 }, size = { 0.5, 0.001 } }:turn(30):move { 0.6, 0.5 }
local function lump(c) return neap.lt(neap.norm(c.position - { 0.5, 0.55 }), 0.25) end
local STEADY = {
  ["a cavity"] = { top = neap.wall { 1, 0 } },
  ["a plate and a disc between an inlet and an outlet"] = {
    grid = { cells = { 24, 12 }, size = { 2, 1 } },
    right = neap.inlet(1),
    left = neap.outlet(5),
    top = neap.slip(),
    obstacles = PLATE + shapes.circle { centre = { 1.4, 0.4 }, radius = 0.2 },
  },
  ["a lump that is ten times as stiff"] = {
    grid = { cells = { 12, 12 }, size = { 1, 1 } },
    viscosity = function(c) return where(lump(c), 1000, 100) end,
    top = neap.wall { 1, 0 },
  },
}
for name, spec in pairs(STEADY) do
  test(("the steady state of %s is that of explicit steps"):format(name), function()
    spec.viscosity, spec.stop = spec.viscosity or 1000, { steady = 1e-7 }
    local ours, explicit = run(spec), run(spec, { viscous = "explicit" })
    t.near(difference(ours, explicit, "u"), 0, 1e-6)
    t.near(difference(ours, explicit, "p"), 0, 1e-5)
    t.near(ours.steps, 0, explicit.steps / 5)
    if spec.obstacles then t.near(ours.flow:force().x / explicit.flow:force().x, 1, 1e-6) end
  end)
end

long_test("the pressure keeps its level through many steps, in f32 and with a viscosity that varies", function()
  local spec = { viscosity = 1000, top = neap.wall { 1, 0 }, stop = { time = 0.3 } }
  t.near(difference(run(spec, {}, { precision = "f32" }), run(spec), "p"), 0, 1e-4)
  spec = { grid = { cells = { 12, 12 }, size = { 1, 1 } }, top = neap.wall { 1, 0 }, stop = { time = 6 } }
  function spec.viscosity(c) return where(lump(c), 1000, 100) end
  local long = run(spec)
  spec.stop = { steady = 1e-7 }
  t.near(difference(long, run(spec), "p"), 0, 1e-5)
end)

long_test("a lump that is ten thousand times as stiff turns as a whole, at half the rate of shear", function()
  local result = run {
    grid = { cells = { 48, 48 }, size = { 1, 1 }, periodic = { "x" } },
    viscosity = function(c) return where(neap.lt(neap.norm(c.position - { 0.5, 0.5 }), 0.1), 1e7, 1e3) end,
    bottom = neap.wall { -0.5, 0 },
    top = neap.wall { 0.5, 0 },
    stop = { steady = 1e-4 },
  }
  -- Jeffery's rate in an unbounded shear. The walls and the lump's images change it by a few percent.
  t.near(result.flow:probe({ 0.5, 0.55 }).u.x / 0.05, 0.5, 0.025)
  t.near(result.flow:probe({ 0.55, 0.5 }).u.y / result.flow:probe({ 0.5, 0.55 }).u.x, -1, 2e-3)
  t.near(result.steps, 0, 300)
end)

test("scalars that drive a creeping flow, or only follow it, move as under explicit steps", function()
  for _, lift in ipairs { 0, 1e5 } do
    local heat = { start = function(c) return c.x end, diffusivity = 0.1, buoyancy = lift > 0 and { 0, lift } or nil }
    local spec = { viscosity = 100, speed = 5, top = neap.wall { 5, 0 }, scalars = { T = heat } }
    spec.stop = { time = 0.03 }
    local ours, explicit = run(spec), run(spec, { viscous = "explicit" })
    t.near(difference(ours, explicit, "T"), 0, 1e-3)
    t.near(difference(ours, explicit, "u"), 0, 1e-3)
    t.near(neap.total(ours.state.T:values()) / 256, 0.5, 1e-9)
    t.near(ours.steps, 0, explicit.steps / 5)
  end
end)

local function two_fluids(mu_1, mu_2, shape, density_1)
  local first = { density = density_1 or 1, dynamic_viscosity = mu_1, shape = shape }
  return { first, { density = 1, dynamic_viscosity = mu_2 } }
end

long_test("two creeping layers at a ratio of 1000 shear to their exact profile", function()
  local result = run {
    grid = column(32),
    fluids = two_fluids(1e5, 100, shapes.custom(function(point) return point[2] - 0.5 end), 1000),
    top = neap.wall { 1, 0 },
    stop = { time = 0.1 },
  }
  local joint = 1 / 1001
  local function exact(c) return where(neap.lt(c.y, 0.5), 2 * joint * c.y, 1 - 2 * (1 - joint) * (1 - c.y)) end
  t.near(largest(result.flow, function(c) return c.u.x / exact(c) - 1 end), 0, 1e-4)
  assert_few_steps(result, 50)
end)

test("two creeping fluids follow a wall whose period is less than their explicit steps could cover", function()
  local function exact(c) return exp(-20 * c.y) * cos(8e5 * c.t - 20 * c.y) end
  local result = run {
    grid = column(128),
    fluids = two_fluids(1000, 1000, shapes.custom(function(point) return point[2] - 0.5 end)),
    speed = 1,
    u = function(c) return { exact(c), 0 } end,
    bottom = neap.wall(function(c) return { exact(c), 0 } end),
    stop = { time = 1.2e-5 },
  }
  t.near(largest(result.flow, function(c) return c.u.x - exact(c) end), 0, 0.02)
end)

test("a heavy creeping fluid sinks into a light one at Chandrasekhar's rate, in steps of that time scale", function()
  local result = run {
    grid = { cells = { 16, 48 }, size = { 1, 3 }, periodic = { "x" } },
    fluids = two_fluids(100, 100, shapes.custom(function(at) return 1.5 + 1e-3 * cos(2 * pi * at[1]) - at[2] end), 2),
    gravity = { 0, -800 * pi }, -- The rate is (rho1 - rho2) g / (2 k (mu1 + mu2)) = 1.
    stop = { time = 0.5 },
  }
  local amplitude = result.flow.kind:mean("wave", function(c) return -6 * c.phase * cos(2 * pi * c.x) end)
  t.near(math.log(amplitude(result.flow) / 1e-3) / 0.5, 1, 0.03)
  assert_few_steps(result, 50)
end)

test("a viscous drop in a thin fluid stays at rest under several explicit steps of viscosity", function()
  local result = run({
    fluids = two_fluids(100, 0.1, shapes.circle { centre = { 0.5, 0.5 }, radius = 0.25 }),
    surface_tension = 1,
    stop = { steps = 40 },
  }, { viscous = "explicit" })
  t.near(largest(result.flow, function(c) return c.u end), 0, 1e-3)
end)

test("an atmosphere that is added to the pressure changes neither a creeping flow nor the work", function()
  local try, passes = Stokes.try, 0
  local _ <close> = setmetatable({}, { __close = function() Stokes.try = try end })
  function Stokes.try(self, ...)
    local error = try(self, ...)
    passes = passes + self.solve.count
    return error
  end
  local function past_grain(level)
    passes = 0
    local result = run {
      grid = { cells = { 48, 48 }, size = { 0.01, 0.01 } },
      viscosity = 1e-6,
      density = 1000,
      speed = 1e-5,
      left = neap.outlet(level + 1e-4),
      right = neap.outlet(level),
      obstacles = shapes.circle { centre = { 0.005, 0.004 }, radius = 0.002 },
      stop = { steady = 1e-4 },
    }
    return result, passes
  end
  local plain, work = past_grain(0)
  local raised, raised_work = past_grain(101325)
  t.near(difference(raised, plain, "u"), 0, 2e-4) -- Each is within its tolerance of the same steady state.
  t.near(raised_work, 0, 1.5 * work, "the number of passes")
end)

t.long(test)("a rock that lets nothing through stays at rest in long steps, under a steady or growing force", function()
  local function grains(point)
    local sum = 0
    for n = 1, 8 do
      sum = sum + sin(2 * pi * (n * 7 // 5 % 11 * point.x + (n * 13 // 5 % 13 - 6) * point.y) + n ^ 2)
    end
    return 0.3 - sum
  end
  local rock = shapes.custom(grains) + shapes.box { centre = { 0.5, 0.5 }, size = { 0.05, 2 } }
  local function check(force, stop, viscous, tol)
    local grid = { cells = { 64, 64 }, size = { 1, 1 }, periodic = true }
    local spec = { grid = grid, viscosity = 1, speed = 0.01, obstacles = rock, force = force, stop = stop }
    local result = run(spec, { viscous = viscous, tol = tol })
    t.near(small.fastest(result.flow), 0, (tol or 1e-6) * spec.speed, "the speed") -- The pressure's tolerance.
    assert_few_steps(result, tol and 5 or 10)
  end
  check({ 1, 0 }, { steady = 1e-4 }, "implicit")
  check(function(c) return { 1 + c.t / 10, 0 } end, { time = 5 }, "auto")
  check(function(c) return { 1 + c.t / 10, 0 } end, { time = 5 }, "auto", 1e-3)
end)

test("implicit steps are refused where they cannot be taken", function()
  local stirred = { viscosity = 1, speed = 1, force = function(c) return { c:random(), 0 } end, stop = { steps = 1 } }
  t.fails(2, function() run(stirred, { viscous = "implicit" }) end, "viscous=implicit", "random")
  t.fails(2, function() neap.run("cavity", { viscous = "implicit", sweeps = 3 }) end, "viscous=implicit", "sweeps")
  t.fails(2, function() neap.run("oscillating_cylinder", { viscous = "implicit" }) end, "a body moves")
end)

test("bare V-cycles converge on their own, and refuse what they cannot use", function()
  local cycles
  neap.run(function()
    local grid = neap.grid { cells = { 37, 24 } }
    cycles = neap.v_cycles { grid = grid }
    local part = cycles.parts[1]
    local state = neap.state(grid, { phi = { start = 0, rest = neap.ghost(0) }, r = part.r, e = part.e })
    t.fails(2, function() cycles() end, "refresh")
    t.fails(2, function() neap.v_cycles { grid = grid, count = 0 } end, "count")
    part.link:set { 1, 1 }
    part.sink:set(1e-3)
    cycles:refresh()
    local find = state:kernel("residual", function(c) return { r = 1 + neap.laplacian(c, "phi") - c.phi / 1e3 } end)
    local add = state:kernel("add", function(c) return { phi = c.phi + c.e } end)
    for _ = 1, 12 do
      find(state)
      cycles()
      add(state)
    end
    t.near(state:max("left", function(c) return neap.abs(c.r) end)(state), 0, 1e-5)
    return neap.model { state = state, dt = 1, step = function() end, stop = { steps = 1 } }
  end)
end)

long_test("an air bubble rises through a round jar of honey at Stokes' speed", function()
  local radius, jar = 0.002, 0.005
  local function model()
    local bubble = shapes.circle { centre = { 3, 4 - 1e-4 }, radius = radius }
    return neap.flow {
      grid = neap.grid { cells = { 42, 42 }, size = { 0.0105, 0.0105 }, origin = { 3 - 0.00525, 4 - 0.00525 } },
      fluids = {
        { density = 1420, dynamic_viscosity = 10 },
        { density = 1.2, dynamic_viscosity = 1.85e-5, shape = bubble },
      },
      obstacles = shapes.box { centre = { 3, 4 }, size = { 1, 1 } } - shapes.circle { centre = { 3, 4 }, radius = jar },
      gravity = { 0, -9.81 },
      surface_tension = 0.06,
      stop = { time = 0.1 },
    }
  end
  local b = jar / radius
  local speed = (1420 - 1.2) * 9.81 * radius ^ 2 / (4 * 10) * (math.log(b) - (b ^ 4 - 1) / (2 * (b ^ 4 + 1)))
  -- Viscosity at a curved interface is first order, and the gap is 12 cells wide.
  t.near(neap.run(model).flow:fluid(2).velocity.y, speed, speed / 12)
end)
