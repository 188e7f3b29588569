-- The projection method under forces, sources, coarse grids, open sides and viscosities that vary.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local shapes, sin, cos, pi, where = neap.shapes, neap.sin, neap.cos, math.pi, neap.where
local test, largest = t.unstressed, small.largest

-- Written here, so that refusals name a line of this file.
local function run(grid, spec, options, settings)
  return neap.run(function()
    spec.grid = neap.grid(grid)
    return neap.flow(spec)
  end, options, settings)
end

local function velocity(c) return c.u end

local function fastest(flow) return { u = small.fastest(flow) } end

local BOX, TORUS = { cells = { 16, 16 }, size = { 1, 1 } }, { cells = { 4, 4 }, size = { 1, 1 }, periodic = true }
local CHANNEL = { cells = { 2, 16 }, size = { 1 / 8, 1 }, periodic = { "x" } }

local function cell_mode(c) return neap.vec(sin(pi * c.x) * cos(pi * c.y), -cos(pi * c.x) * sin(pi * c.y)) end

test("an internal wave keeps its phase and size for any guess of speed, also where a source makes it", function()
  local layered = { start = function(c) return 4 * c.y end, buoyancy = { 0, 1 } }
  local perturbed = { source = function(c) return -4 * c.u.y end, buoyancy = { 0, 1 } }
  for _, case in ipairs { { 1e-4, layered }, { 1e-2, layered }, { 1e-4, perturbed } } do
    local result = run(BOX, {
      viscosity = 1e-7,
      speed = case[1],
      rest = neap.slip(),
      u = function(c) return 1e-3 * cell_mode(c) end,
      scalars = { b = case[2] },
      stop = { time = 3 * 2 * pi / math.sqrt(2) },
    })
    local size = result.flow.kind:mean("size", function(c) return 2e3 * neap.dot(c.u, cell_mode(c)) end)
    t.near(size(result.flow), 1, 0.02)
  end
end)

test("layered water over a hill stays at rest from the first step", function()
  local result = run({ cells = { 24, 12 }, size = { 60, 20 } }, {
    viscosity = 1e-6,
    speed = 0.05,
    obstacles = shapes.circle { centre = { 27, -4 }, radius = 13 },
    scalars = { b = { start = function(c) return 1e-3 * c.y end, buoyancy = { 0, 1 } } },
    stop = { time = 300 },
    series = fastest,
    series_every = 1,
  })
  t.near(neap.max(result.series.u), 0, 1e-8)
end)

test("so does a viscous fluid under gravity round a rod, with a fixed step", function()
  local rod = shapes.circle { centre = { 0.503, 0.41 }, radius = 0.2 }
  local spec = { viscosity = 0.1, speed = 1, force = { 0, -1 }, obstacles = rod, stop = { steps = 1 } }
  local result = run({ cells = { 32, 32 }, size = { 1, 1 } }, spec, { dt = 0.002, viscous = "explicit" })
  t.near(fastest(result.flow).u, 0, 1e-8)
end)

local function uniform(spec, options)
  spec.viscosity, spec.speed = 1e-3, spec.speed or 1
  return run(TORUS, spec, options).flow
end

test("a stiff drag, a quadratic one and a fast rotation have their exact answers", function()
  local function speed_under(force, time, start)
    return uniform({ force = force, u = start, stop = { time = time } }).u:at(0, 0)
  end
  t.near(speed_under(function(c) return { 500, 0 } - 500 * c.u end, 1), { 1, 0 }, 1e-9)
  local function falling(c) return { 0, -200 } - 200 * neap.norm(c.u) * c.u end
  t.near(speed_under(falling, 0.005), { 0, -neap.tanh(1) }, 2e-3)
  local function turning(c) return 40 * neap.vec(c.u.y, -c.u.x) end
  t.near(speed_under(turning, 2 * pi, { 1, 0 }), { 1, 0 }, 0.01)
end)

test("a force that switches on is felt from that moment, whenever in a step it comes", function()
  for _, on in ipairs { 0.31, 0.58, 0.93 } do
    local flow = uniform {
      speed = 0.1,
      params = { on = on },
      force = function(c) return { where(neap.gt(c.t, c.on), 1, 0), 0 } end,
      stop = { time = 1 },
    }
    t.near(flow.u:at(0, 0).x, 1 - on, 1e-4)
  end
end)

test("a source that is stiff, ignites or switches on gives the fluid its exact impulse", function()
  for _, case in ipairs {
    { function(c) return 3000 * (1 - c.s) end, 0, 1 - 1 / 3000 },
    { function(c) return 40 * c.s * (1 - c.s) end, 1e-6, math.log(1 - 1e-6 + 1e-6 * math.exp(40)) / 40 },
    { function(c) return where(neap.gt(c.t, 0.7), 50 * (1 - c.s), 0) end, 0, 0.3 - 1 / 50 },
  } do
    local scalars = { s = { source = case[1], start = case[2], buoyancy = { 1, 0 } } }
    local flow = uniform { speed = 0.1, scalars = scalars, stop = { time = 1 } }
    t.near({ flow.state.s:at(0, 0), flow.u:at(0, 0).x }, { 1, case[3] }, 3e-3)
  end
end)

test("a fixed step that the force cannot bear is refused for that cause", function()
  local function with(spec)
    spec.stop = { steps = 2 }
    return function() uniform(spec, { dt = 0.1 }) end
  end
  t.fails(1, with { force = function(c) return -100 * c.u end }, "the force's stability limit of 0.02", "lower dt")
  local layers = { b = { start = function(c) return 1e3 * sin(2 * pi * c.y) end, buoyancy = { 0, 1 } } }
  t.fails(1, with { scalars = layers }, "the stability limit of buoyancy and sources")
end)

test("a slow warming of 290 K is kept in f32, and lifts the fluid", function()
  local warmed = { start = 290, source = 1e-3, buoyancy = { 1, 0 }, reference = 290 }
  local spec = { viscosity = 1, speed = 0.1, scalars = { T = warmed }, stop = { time = 10 } }
  local flow = run(TORUS, spec, {}, { precision = "f32" }).flow
  t.near({ flow.state.T:at(1, 1) - 290, flow.u:at(1, 1).x }, { 0.01, 0.05 }, 1e-4)
end)

test("a lock exchange over a hill keeps its dye's total and range, and none enters the hill", function()
  local function totals(flow)
    local fluid, solid, b = 0, {}, flow.state.b:values()
    for n, number in ipairs(flow.state.solid:values()) do
      if number == 0 then fluid = fluid + b[n] else table.insert(solid, b[n]) end
    end
    return { fluid = fluid, solid = neap.total(solid), least = neap.min(b), most = neap.max(b) }
  end
  local series = run({ cells = { 32, 16 }, size = { 2, 1 } }, {
    viscosity = 1e-3,
    speed = 0.1,
    obstacles = shapes.circle { centre = { 1.2, 0 }, radius = 0.3 },
    scalars = { b = { start = function(c) return where(neap.lt(c.x, 0.75), 1, 0) end, buoyancy = { 0, -1 } } },
    stop = { time = 4 },
    series = totals,
  }).series
  t.near({ neap.min(series.fluid), neap.max(series.fluid) }, { 192, 192 }, 1e-4)
  t.equal(neap.max(series.solid), 0)
  t.near({ neap.min(series.least), neap.max(series.most) }, { 0, 1 }, 1e-12)
end)

test("a pressure drop starts a channel as the series says, for any guess of speed", function()
  local exact = 1
  for n = 1, 9, 2 do
    exact = exact - 32 / (n * pi) ^ 3 * sin(n * pi / 2) * math.exp(-0.01 * (n * pi) ^ 2 * 10)
  end
  for _, speed in ipairs { 0.06, 6 } do
    local sides = { left = neap.outlet(0.08), right = neap.outlet(0) }
    sides.viscosity, sides.speed, sides.stop = 0.01, speed, { time = 10 }
    t.near(run({ cells = { 4, 31 }, size = { 1, 1 } }, sides).flow.u:at(0, 15), { exact, 0 }, 1e-3)
  end
end)

test("backflow stays bounded where a wake at high Reynolds number crosses the outlet", function()
  local result = run({ cells = { 40, 20 }, size = { 4, 2 } }, {
    viscosity = 1e-7,
    left = neap.inlet(1),
    right = neap.outlet(),
    top = neap.slip(),
    obstacles = shapes.box { centre = { 1.5, 0.3 }, size = { 0.6, 0.6 } },
    stop = { time = 25 },
    series = function(flow)
      return { u = fastest(flow).u, back = -neap.min(flow.u:values({ x = -1 })[1]) }
    end,
  })
  assert(neap.max(result.series.back) > 0.2, "no fluid flowed back")
  t.near(neap.max(result.series.u), 0, 3.5)
end)

test("a counterflow between two outlets is not slowed as it enters", function()
  local result = run({ cells = { 8, 8 }, size = { 1, 1 } }, {
    viscosity = 1e-3,
    u = function(c) return { 2 * c.y - 1, 0 } end,
    rest = neap.outlet(),
    top = neap.wall { 1, 0 },
    bottom = neap.wall { -1, 0 },
    stop = { time = 2 },
  })
  t.near(largest(result.flow, function(c) return c.u - { 2 * c.y - 1, 0 } end), 0, 1e-12)
end)

test("the damping is third order, keeps momentum, and is absent if central or resolved", function()
  local function loss(n, viscosity, advection)
    local flow = run({ cells = { n, 2 }, size = { 2 * pi, 1 }, periodic = true }, {
      viscosity = viscosity,
      u = function(c) return { 1, 0.1 * sin(c.x) } end,
      stop = { time = 1 },
    }, { advection = advection, dt = 0.01 }).flow
    local means = flow.kind:mean("means", function(c) return { c.u, 200 * c.u.y ^ 2 } end)(flow)
    t.near(means[1], { 1, 0 }, 1e-14)
    return -math.log(means[2]) / 2
  end
  for _, n in ipairs { 16, 32 } do
    local dx = 2 * pi / n
    t.near((loss(n, 1e-9) - loss(n, 1e-9, "central")) / (sin(dx / 2) ^ 4 / dx), 1, 1e-3)
  end
  t.near(loss(16, 0.1), loss(16, 0.1, "central"), 1e-14)
end)

test("a stream meets a block on a coarse grid with no ripples ahead of it", function()
  local function ripples(advection)
    local v = run({ cells = { 32, 16 }, size = { 4, 2 } }, {
      viscosity = 1e-6,
      left = neap.inlet(1),
      right = neap.outlet(),
      rest = neap.slip(),
      obstacles = shapes.box { centre = { 2.25, 0.25 }, size = { 0.5, 0.5 } },
      stop = { time = 4 },
    }, { advection = advection }).flow.u:values({ x = { 1, 11 }, y = 3 })[2]
    local falls = 0
    for n = 2, #v do
      falls = falls + (v[n] < v[n - 1] and 1 or 0)
    end
    return falls
  end
  t.equal({ ripples(), ripples "central" > 2 }, { 0, true })
end)

local function couette(spec)
  spec.top, spec.speed, spec.stop = neap.wall { 1, 0 }, 1, { steady = 1e-8 }
  return run(CHANNEL, spec).flow
end

test("shear through a viscosity that varies is a logarithm, stated either way, and is exact in two layers", function()
  local function error_of(flow)
    return largest(flow, function(c) return c.u.x - neap.log(1 + 4 * c.y) / math.log(5) end)
  end
  local at_wall = 16 / math.log(5) / (8 * 16 ^ 2) -- A ghost cell is off by dx^2 u_yy / 8.
  t.near(error_of(couette { viscosity = function(c) return 0.1 * (1 + 4 * c.y) end }), 0, at_wall)
  local function stress(c) return 0.4 * c.y * neap.derivative(c, "u", "y") end
  local function force(c) return neap.derivative(c, stress, "y") end
  t.near(error_of(couette { viscosity = 0.1, force = force }), 0, at_wall)
  local layers = couette { viscosity = function(c) return where(neap.lt(c.y, 0.5), 0.2, 0.8) end }
  t.near(largest(layers, function(c) return c.u.x - neap.min(1.6 * c.y, 0.6 + 0.4 * c.y) end), 0, 1e-7)
end)

test("a rigid rotation has no stress, whatever the viscosity", function()
  local function turning(c) return { 0.5 - c.y, c.x - 0.5 } end
  local result = run({ cells = { 8, 8 }, size = { 1, 1 } }, {
    viscosity = function(c) return 0.1 + c.x * c.y end,
    speed = 1,
    u = turning,
    rest = neap.inlet(turning),
    stop = { time = 0.2 },
  })
  t.near(largest(result.flow, function(c) return c.u - turning(c) end), 0, 2e-3)
end)

test("a fluid that shear thickens fills a channel with its power law", function()
  local function viscosity(c) return 1e-4 + 0.1 * neap.derivative(c, "u", "y").x ^ 2 end
  local spec = { viscosity = viscosity, force = { 1, 0 }, speed = 0.05, stop = { time = 4 } }
  local flow = run({ cells = { 2, 32 }, size = { 1, 1 }, periodic = { "x" } }, spec).flow
  local function exact(c) return 0.75 * 10 ^ (1 / 3) * (0.5 ^ (4 / 3) - neap.abs(c.y - 0.5) ^ (4 / 3)) end
  t.near(largest(flow, function(c) return c.u.x - exact(c) end), 0, 0.015)
end)

t.long(test)("a viscosity that is a constant function gives a body the same force as the number", function()
  local function force(viscosity, settings)
    return run({ cells = { 16, 12 }, size = { 4, 3 } }, {
      viscosity = viscosity,
      speed = 2,
      left = neap.inlet(function() return 1 end), -- So that both begin from a balanced pressure.
      right = neap.outlet(),
      obstacles = shapes.circle { centre = { 1.5, 1.4 }, radius = 0.55 },
      stop = { steps = 6 },
    }, { dt = 0.02, tol = 1e-10 }, settings).flow:force()
  end
  t.near(force(function() return 0.3 end, { backend = "vulkan", stress = true }), force(0.3), 1e-6)
end)

test("Vreman's eddy viscosity is that of the paper, and leaves a laminar channel alone", function()
  local flow = couette { viscosity = 0.3, les = "vreman" }
  t.near(largest(flow, function(c) return c.u.x - c.y end), 0, 1e-7)
  local gradient, spacing = { { 1, 2, 3 }, { -2, 0.5, 1 }, { 4, 0, -1.5 } }, neap.vec(0.1, 0.2, 0.3)
  local function beta(i, j) return neap.dot(spacing * gradient[i], spacing * gradient[j]) end
  local b = 0
  for _, pair in ipairs { { 1, 2 }, { 1, 3 }, { 2, 3 } } do
    b = b + beta(pair[1], pair[1]) * beta(pair[2], pair[2]) - beta(pair[1], pair[2]) ^ 2
  end
  t.near(flow.eddy_viscosity(gradient, { dim = 3, spacing = spacing }), 0.07 * math.sqrt(b / 37.5), 1e-15)
end)

test("an eddy viscosity of your own adds to the fluid's, in 3-D", function()
  local result = run({ cells = { 2, 2, 32 }, size = { 1, 1, 2 * pi }, periodic = true }, {
    viscosity = 0.1,
    les = function(gradient, c) return 0.2 + gradient[3][1] ^ 2 * c.spacing.x end,
    u = function(c) return { sin(c.z), 0, 0 } end,
    stop = { time = 1 },
  })
  t.near(largest(result.flow, velocity), math.exp(-0.3) * cos(pi / 32), 1e-3)
end)

test("a viscosity's mistakes are named, with their place", function()
  local function with(spec, options)
    spec.speed, spec.stop = 1, { time = 1 }
    return function() run(TORUS, spec, options) end
  end
  local function fading(c) return 0.01 * (1.5 - c.x - c.t) end
  t.fails(1, with { viscosity = fading }, "`viscosity` is zero, negative or not finite at (0.875, 0.125)")
  t.fails(1, with { viscosity = 1, les = function(_, c) return 0.5 - c.y end }, "`les` is negative", "(0.125, 0.625)")
  t.fails(2, with { viscosity = velocity }, "projection_test.lua:", "`viscosity` returns must be a number")
  t.fails(2, with { viscosity = 1, les = 0.1 }, "projection_test.lua:", "les must be")
  t.fails(2, with({ viscosity = fading }, { method = "stam" }), "projection_test.lua:", "needs a constant viscosity")
  t.fails(2, with({ viscosity = 1 }, { method = "stam", les = "vreman" }), "projection_test.lua:", "no eddy viscosity")
end)
