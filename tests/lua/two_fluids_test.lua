-- Two fluids: their start, waves, sides and walls, what they carry, and what is refused.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local shapes, vec, sin, cos, pi = neap.shapes, neap.vec, neap.sin, neap.cos, math.pi
local G = 9.81

local function test(name, fn, precision) t.unstressed(name, fn, { precision = precision }) end

local run = small.run_on

local function water(shape) return { name = "water", density = 998, viscosity = 1e-6, shape = shape } end
local function air(shape) return { name = "air", density = 1.2, viscosity = 1.5e-5, shape = shape } end
local function above(level)
  return shapes.custom(function(point) return level - point.y end)
end

local Fluids = neap.kind { fields = { u = neap.vector, phase = neap.scalar } }
local fastest = small.fastest
local function watch(flow) return { speed = fastest(flow), volume = flow:fluid(1).volume } end
local function keeps_volume(result) t.near(neap.max(result.series.volume) / neap.min(result.series.volume), 1, 1e-6) end

local BOX = { cells = { 16, 16 }, size = { 1, 1 } }

test("a plane cuts off the share that inclusion and exclusion give, and is found again from it", function()
  for _ = 1, 400 do
    local dim = math.random(2, 3)
    local normal = vec(dim, function() return t.pick { -1, 1 } * (0.05 + math.random()) end)
    local sizes, offset, sum, divisor = neap.abs(normal), 2 * math.random() - 1, 0, 1
    for corner = 0, (1 << dim) - 1 do
      local is_far = vec(dim, function(axis) return corner >> (axis - 1) & 1 end)
      sum = sum + (-1) ^ neap.total(is_far) * math.max(offset - neap.dot(is_far - 0.5, sizes), 0) ^ dim
    end
    for axis = 1, dim do
      divisor = divisor * axis * sizes[axis]
    end
    t.near(shapes.planes.share(normal, offset), sum / divisor, 1e-11)
    normal = vec(dim, function(axis) return axis == 2 and 1 or t.pick { 0, 1e-12, 1e-6, 1e-3, 1, 1 } * normal[axis] end)
    local share = t.pick { 1, 1, 1e-3, 1e-8 } * math.random()
    t.near(shapes.planes.share(normal, shapes.planes.offset(normal, share)), share, 1e-7 * share + 1e-15)
  end
end)

local function shares(grid, shape)
  local state = neap.state(neap.grid(grid), { share = neap.scalar })
  shape:shares(state.share)
  return state:sum("volume", function(c) return c.share end)(state) * state.grid.cell_volume, state.share
end

t.both("a shape's shares add up to its volume, far from the origin and round a periodic edge", function()
  local far = { cells = { 20, 12 }, size = { 1, 1 }, origin = { 5e5, 9e6 }, periodic = { "x" } }
  t.near(shares(far, shapes.circle { centre = { 5e5 + 0.9, 9e6 + 0.5 }, radius = 0.3 }) / (pi * 0.09), 1, 2e-4)
  local ball = shapes.sphere { centre = { 0.5, 0.45, 0.52 }, radius = 0.4 }
  t.near(shares({ cells = { 10, 10, 10 }, size = { 1, 1, 1 } }, ball) / (4 / 3 * pi * 0.4 ^ 3), 1, 2e-3)
  local _, layers = shares(BOX, shapes.custom(function(point) return 1e6 * (point.y - 0.3) end))
  t.near(layers:values(), t.tabulate(BOX.cells, function(_, j) return neap.clamp(4.8 - j, 0, 1) end), 1e-5)
end, "f32")

test("a drop across a periodic corner is measured whole, and an interface on the faces has its length", function()
  local drop = shapes.circle { centre = { 0.9, 0.05 }, radius = 0.25 }
  local spec = { fluids = { water(drop), air() }, u = { 2, -1 }, stop = { steps = 0 } }
  local found = run({ cells = { 40, 32 }, size = { 1, 1 }, periodic = true }, spec).flow:fluid "water"
  t.near({ found.volume, found.centroid, found.velocity }, { pi / 16, { 0.9, 0.05 }, { 2, -1 } }, 1e-4)
  t.near(found.area / (pi / 2), 1, 0.005)
  found = run(BOX, { fluids = { water(), air(above(0.25)) }, speed = 1, stop = { steps = 0 } }).flow:fluid(2)
  t.near({ found.volume, found.centroid, found.area }, { 0.75, { 0.5, 0.625 }, 1 }, 1e-12)
end)

local function ripple(up, origin)
  local along, depth, amplitude = 3 - up, 0.51, 1e-3
  local omega = math.sqrt(G * pi * (998 - 1.2) / (998 / neap.tanh(pi * depth) + 1.2 / neap.tanh(pi * (1 - depth))))
  local function wave(point) return cos(pi * (point[along] - origin)) end
  local lifted = shapes.custom(function(point) return depth + amplitude * wave(point) - (point[up] - origin) end)
  local mode = Fluids:mean("mode", function(c) return 2 * c.phase * wave(c.position) / amplitude end)
  local result = run({ cells = { 20, 28 }, size = { 1, 1 }, origin = { origin, origin } }, {
    fluids = { water(), air(lifted) },
    gravity = vec(2, function(axis) return axis == up and -G or 0 end),
    rest = neap.slip(),
    stop = { time = 3 * 2 * pi / omega },
    series = function(flow) return { mode = mode(flow), speed = fastest(flow), volume = flow:fluid(1).volume } end,
    series_every = 2,
  })
  t.near(neap.oscillation(result.series.time, result.series.mode).period * omega / (2 * pi), 1, 0.005)
  t.near(result.results.mode, 1, 0.02)
  assert(neap.max(result.series.speed) < 2 * amplitude * omega, "the air moves faster than the wave")
  keeps_volume(result)
end

test("a ripple a fiftieth of a cell high has its period, and stirs the air no more than it should", function()
  ripple(2, 0)
end)

test("so it has in f32, far from the origin, with gravity along x", function() ripple(1, 5e5) end, "f32")

test("the air that a wave passes through does not keep the water's velocity", function()
  local amplitude, omega = 0.03, math.sqrt(G * pi * neap.tanh(pi / 2))
  local sky = shapes.custom(function(point) return 0.5 + amplitude * cos(pi * point.x) - point.y end)
  local spec = { fluids = { water(), air(sky) }, gravity = { 0, -G }, rest = neap.slip(), series = watch }
  spec.stop, spec.series_every = { time = 3 * 2 * pi / omega }, 1
  local speeds = run({ cells = { 32, 32 }, size = { 1, 1 } }, spec).series.speed
  -- The air speeds up over each step of a surface that crosses the grid, so it is not held to linear theory closely.
  t.near(neap.max(speeds) / (amplitude * omega / neap.tanh(pi / 2)), 1, 0.35)
end)

test("water stays at rest under gravity that slopes across the grid, and between outlets", function()
  local g = G * vec(sin(0.5), -cos(0.5))
  local sky = shapes.custom(function(point) return g.x * (point.x - 0.5) + g.y * (point.y - 0.46) end)
  local spec = { fluids = { water(), air(sky) }, gravity = g, stop = { time = 1 }, series = watch }
  t.near(neap.max(run(BOX, spec).series.speed), 0, 1e-6)
  spec.fluids, spec.gravity = { air(above(0.4)), water() }, { 0, -G }
  spec.right, spec.top = neap.outlet(101325), neap.outlet(101325)
  local result = run(BOX, spec)
  t.near(neap.max(result.series.speed), 0, 1e-6)
  t.near(result.flow:probe({ 0.5, 0.1 }).p, 101325 + G * (1.2 * 0.6 + 998 * 0.3), 1e-3)
end)

test("a tank drains through its floor as a falling body, and a tap fills one at its own rate", function()
  local tank = { fluids = { water(), air(above(0.8)) }, gravity = { 0, -G }, rest = neap.slip(), stop = { time = 0.3 } }
  tank.bottom, tank.top = neap.outlet(0), neap.outlet(0)
  t.near(run(BOX, tank).flow:fluid("water").volume, 0.8 - G * 0.3 ^ 2 / 2, 0.005)
  local function tap(c) return neap.where(neap.lt(neap.abs(c.y - 0.5), 0.125), 1 + c.t, 0) end
  tank.fluids, tank.bottom, tank.left, tank.speed = { air(), water() }, nil, neap.inlet(tap, "water"), 2
  t.near(run(BOX, tank).flow:fluid("water").volume, 0.25 * (0.3 + 0.3 ^ 2 / 2), 1e-5)
end)

test("a vortex that a stream carries is second order", function()
  local function exact(c)
    return vec(1, 0) + vec(sin(c.x - c.t) * cos(c.y), -cos(c.x - c.t) * sin(c.y)) * neap.exp(-0.004 * c.t)
  end
  local error, errors = Fluids:mean("error", function(c) return neap.norm(c.u - exact(c)) end), {}
  local blob = shapes.circle { centre = { 0, 1 }, radius = 1.5 }
  local like = { { density = 1, viscosity = 0.002 }, { density = 1, viscosity = 0.002, shape = blob } }
  for n = 1, 2 do
    local grid = { cells = { 32 * n, 32 * n }, size = { 2 * pi, 2 * pi }, periodic = true }
    errors[n] = error(run(grid, { fluids = like, u = exact, stop = { time = 2 } }).flow)
  end
  t.near(math.log(errors[1] / errors[2], 2), 2, 0.2)
end)

test("two layers in shear have the exact profile, wherever the interface lies in its cell", function()
  for _, level in ipairs { 0.5, 0.4, 0.48 } do
    local lower, upper = { density = 1, dynamic_viscosity = 0.01 }, { density = 1, dynamic_viscosity = 1 }
    upper.shape = above(level)
    local spec = { fluids = { lower, upper }, top = neap.wall { 1, 0 }, stop = { steady = 1e-6 } }
    local profile = run({ cells = { 2, 8 }, size = { 0.25, 1 }, periodic = { "x" } }, spec).flow:profile { x = 0.1 }
    local stress = 1 / (level / 0.01 + (1 - level))
    for n, y in ipairs(profile.y) do
      local exact = y < level and stress * y / 0.01 or 1 - stress * (1 - y)
      if profile.phase[n] % 1 == 0 then t.near(profile.u_x[n], exact, 1e-4) end
    end
  end
end)

test("a thick film runs down a slope at Nusselt's speed, though its surface lies within a cell", function()
  local film = { { density = 1000, viscosity = 1 }, { density = 1, viscosity = 1, shape = above(0.52) } }
  local spec = { fluids = film, gravity = { 1, -G }, top = neap.slip(), stop = { steady = 1e-4 } }
  local found = run({ cells = { 2, 24 }, size = { 1 / 12, 1 }, periodic = { "x" } }, spec).flow:fluid(1)
  t.near(found.velocity.x / (0.52 ^ 2 / 3), 1, 0.01)
end)

test("a rotation turns both fluids, and gives them no energy", function()
  local result = run({ cells = { 2, 2 }, size = { 100, 100 }, periodic = true }, {
    fluids = { water(), air() },
    u = { 1, 0 },
    force = function(c) return { c.u.y, -c.u.x } end,
    speed = 1,
    stop = { time = 4 * pi },
  })
  t.near(result.flow:fluid(1).velocity, { 1, 0 }, 0.06) -- The phase leads by 0.4%.
  t.near(neap.norm(result.flow:fluid(1).velocity), 1, 0.01)
end)

test("a millimetre of water in air rings at Rayleigh's frequency, on cells that are not square", function()
  local radius = 1e-3
  local oval = shapes.custom(function(p) return (p.x / 1.03) ^ 2 + (p.y * 1.03) ^ 2 - radius ^ 2 end)
  local stretch = Fluids:mean("stretch", function(c) return c.phase * (c.x ^ 2 - c.y ^ 2) end)
  local period = 2 * pi / math.sqrt(6 * 0.072 / ((998 + 1.2) * radius ^ 3))
  local result = run({ cells = { 18, 24 }, size = { 1.5 * radius, 1.5 * radius } }, {
    fluids = { water(oval), air() },
    surface_tension = 0.072,
    rest = neap.slip(),
    stop = { time = 3 * period },
    series = function(flow) return { stretch = stretch(flow), volume = flow:fluid(1).volume } end,
    series_every = 10,
  })
  t.near(neap.oscillation(result.series.time, result.series.stretch).period / period, 1, 0.01)
  keeps_volume(result)
end)

test("a square becomes round", function()
  local square = shapes.box { centre = { 0.5, 0.5 }, size = { 0.5, 0.5 } }
  local viscous = { { density = 1, viscosity = 0.05, shape = square }, { density = 1e-3, viscosity = 0.05 } }
  local result = run(BOX, { fluids = viscous, surface_tension = 1, stop = { time = 1 } })
  t.near(result.flow:fluid(1).area / math.sqrt(pi), 1, 0.015)
end)

test("drops of water 6 and 8 cells across do not propel themselves, beside each other and above a pool", function()
  local dx = 2e-3 / 6
  local function drop(x, y, radius) return shapes.circle { centre = dx * vec(x, y), radius = dx * radius } end
  local pool = shapes.box { centre = { 0, 0 }, size = { 1, 3 * dx } }
  local momenta = Fluids:sum("momenta", function(c)
    local own, is_left = neap.where(neap.gt(c.y, 3 * dx), c.phase * c.u, 0), neap.lt(c.x, 12 * dx)
    return { small = neap.where(is_left, own, 0) / (9 * pi), large = neap.where(is_left, 0, own) / (16 * pi) }
  end)
  local speeds = run({ cells = { 26, 16 }, size = { 26 * dx, 16 * dx } }, {
    fluids = { water(drop(5.8, 9.1, 3) + drop(19.13, 9.31, 4) + pool), air() },
    surface_tension = 0.072,
    stop = { time = 0.05 },
    series = function(flow)
      local found = momenta(flow)
      return { most = math.max(neap.norm(found.small), neap.norm(found.large)) }
    end,
    series_every = 10,
  }).series
  t.near(neap.max(speeds.most) / math.sqrt(0.072 / (998 * 1e-3)), 0, 0.01)
end)

t.long(test)("a weightless drop of water, or a bubble, is still in its place after 100 capillary times", function()
  local radius = 1e-3
  local function rest(across, centre, inner, outer, periodic)
    local dx = 2 * radius / across
    local flow = run({ cells = { 24, 24 }, size = { 24 * dx, 24 * dx }, periodic = periodic }, {
      fluids = { inner(shapes.circle { centre = dx * centre, radius = radius }), outer() },
      surface_tension = 0.072,
      stop = { time = 100 * math.sqrt(998 * radius ^ 3 / 0.072) },
    }).flow
    t.near(flow:fluid(1).centroid / dx, centre, 0.1)
    t.near(fastest(flow) / math.sqrt(0.072 / (998 * radius)), 0, 0.001)
  end
  rest(16, vec(12.37, 11.21), water, air)
  rest(7, vec(12.37, 11.21), water, air) -- Too few cells for columns.
  rest(14, vec(11.6, 12.15), air, water, true)
end)

local function oil(shape) return { density = 970, dynamic_viscosity = 10, shape = shape } end
local function spin(flow) -- About the centroid, as a rigid body.
  local drop = flow:fluid(1)
  local sums = Fluids:sum("spin", function(c)
    local arm, u = c.position - drop.centroid, c.u - drop.velocity
    return c.phase * vec(arm.x * u.y - arm.y * u.x, neap.dot(arm, arm))
  end)(flow)
  return sums[1] / sums[2]
end

test("a drop of thick oil in air does not spin itself up, at rest or in a stream, and an oval relaxes", function()
  -- Its own speed is sigma / mu = 2.1 mm/s, and its own rate 2.1 a second.
  local centre = vec(1.53e-3, 1.96e-3)
  local function drop(stretch, spec)
    local oval = shapes.custom(function(p) return (p.x / stretch) ^ 2 + (p.y * stretch) ^ 2 - 1e-6 end)
    spec.fluids, spec.surface_tension = { oil(oval:move(centre)), air() }, 0.021
    return run({ cells = { 32, 32 }, size = { 4e-3, 4e-3 }, periodic = true }, spec).flow
  end
  t.near(spin(drop(1, { stop = { time = 1.5 } })), 0, 0.02)
  local carried = drop(1, { u = { 0.02, 0.007 }, stop = { time = 0.05 } })
  t.near(spin(carried), 0, 0.02)
  t.near(carried:fluid(1).velocity, { 0.02, 0.007 }, 2e-6)
  local relaxed = drop(1.05, { stop = { time = 1 / 2.1 } }) -- As exp(-sigma t / (mu R)), by Hopper (1990).
  local squares = Fluids:sum("squares", function(c) return c.phase * (c.position - centre) ^ 2 end)(relaxed)
  t.near(math.log(squares.x / squares.y) / (4 * math.log(1.05)), math.exp(-1), 0.02)
end)

t.long(test)("a drop that is ten million times as viscous as the air relaxes at its own rate", function()
  local centre, rate = vec(4.7e-3, 5.3e-3), 0.3 / (300 * 2e-3)
  local oval = shapes.custom(function(p) return (p.x / 1.1) ^ 2 + (p.y * 1.1) ^ 2 - 4e-6 end):turn(30):move(centre)
  local flow = run({ cells = { 32, 32 }, size = { 0.01, 0.01 }, periodic = { "x" } }, {
    fluids = { { density = 2400, dynamic_viscosity = 300, shape = oval }, air() },
    surface_tension = 0.3,
    stop = { time = 1 / rate },
  }).flow
  local squares = Fluids:sum("squares", function(c)
    local x, y = table.unpack(c.position - centre)
    return c.phase * vec(x * cos(pi / 6) + y * sin(pi / 6), y * cos(pi / 6) - x * sin(pi / 6)) ^ 2
  end)(flow)
  t.near(math.log(squares.x / squares.y) / (4 * math.log(1.1)), math.exp(-1), 0.02)
end)

test("an inlet that the script ramps through a parameter has its pressure, as the step changes", function()
  for _, spec in ipairs { { viscosity = 1e-6, density = 998 }, { fluids = { water(), air() } } } do
    spec.left, spec.right = neap.inlet(function(c) return c.inflow end, spec.fluids and "water"), neap.outlet(0)
    spec.rest, spec.speed, spec.params, spec.stop = neap.slip(), 0.008, { inflow = 0 }, { time = 0.3 }
    function spec.after_step(flow, time)
      flow.state.inflow = 0.004 * time
      if flow.state.step > 2 then t.near(flow:probe({ 1e-3, 1e-3 }).p / (998 * 5e-3 * 0.004), 1, 0.02) end
    end
    run({ cells = { 24, 8 }, size = { 6e-3, 2e-3 } }, spec, nil, { every_time = 0.0731 })
  end
end)

test("two drops that merge gain no momentum, and a third beside them stays where it is", function()
  local function disc(x, y, radius) return shapes.circle { centre = 1e-3 * vec(x, y), radius = 1e-3 * radius } end
  local momenta = Fluids:sum("momenta", function(c)
    local own, is_left = vec(c.phase * c.u.x, c.phase * c.u.y, c.phase), neap.lt(c.x, 5e-3)
    return { pair = neap.where(is_left, own, 0), third = neap.where(is_left, 0, own) }
  end)
  for liquid, speed in pairs { [water] = math.sqrt(0.072 / 0.998), [oil] = 0.072 / 10 } do
    local found = momenta(run({ cells = { 64, 40 }, size = { 8e-3, 5e-3 }, periodic = true }, {
      fluids = { liquid(disc(2, 2.2, 1) + disc(3.24, 3.13, 0.6) + disc(6.6, 0.3, 0.8)), air() },
      surface_tension = 0.072,
      stop = { time = 0.01 },
    }).flow)
    for name, sums in pairs(found) do
      t.near(vec(sums[1], sums[2]) / sums[3] / speed, { 0, 0 }, 0.003, name)
    end
  end
end)

test("water rises in a slot between obstacles by Jurin's law, and hangs on them", function()
  local function slab(x) return shapes.box { centre = { x, 0.5 }, size = { 0.25, 2 } } end
  local result = run({ cells = { 16, 24 }, size = { 0.5, 0.75 } }, {
    fluids = { { density = 1, viscosity = 0.01 }, { density = 1e-3, viscosity = 0.01, shape = above(0.3) } },
    surface_tension = 0.1,
    gravity = { 0, -1 },
    obstacles = { near = slab(0), far = slab(0.5) },
    contact_angle = { rest = 60 },
    bottom = neap.outlet(0),
    top = neap.outlet(0),
    stop = { steady = 1e-3 },
  })
  local pull = 2 * 0.1 * cos(pi / 3)
  t.near(result.flow:fluid(1).volume * (1 - 1e-3) / pull, 1, 0.02)
  t.near(result.flow:force().y / pull, -1, 0.02)
end)

test("a contact line that creeps up a slot does not stick short of Jurin's height", function()
  local height = 2.256
  local flow = run({ cells = { 6, 36 }, size = { 0.5, 3 } }, {
    fluids = { { density = 1, viscosity = 0.2 }, { density = 1e-3, viscosity = 0.2, shape = above(height - 0.1) } },
    surface_tension = height * (1 - 1e-3) * 0.5 / cos(pi / 3),
    gravity = { 0, -1 },
    contact_angle = 60,
    right = neap.slip(),
    bottom = neap.outlet(0),
    top = neap.outlet(0),
    stop = { time = 16 }, -- Three times 12 nu h / (g w^2).
  }).flow
  t.near(flow:fluid(1).volume / (0.5 * height), 1, 0.015)
end)

t.long(test)("water soaks into a slot at Washburn's speed, however weakly it wets it", function()
  local gap, sigma, mu = 2e-5, 0.072, 998e-6
  local lag = 998 * gap ^ 2 / (10 * mu) -- The inertia of a parabolic profile.
  for _, angle in ipairs { 50, 80 } do
    local flow = run({ cells = { 156, 6 }, size = { 13 * gap, gap / 2 } }, {
      fluids = { water(shapes.box { centre = { 0, 0 }, size = { 20 * gap, 4 * gap } }), air() },
      surface_tension = sigma,
      contact_angle = angle,
      left = neap.outlet(0, 1),
      right = neap.outlet(0, 2),
      top = neap.slip(),
      stop = { time = 2 * lag },
    }).flow
    local length, speed = 10 * gap, 0
    for _ = 1, 2000 do
      local steady = sigma * cos(math.rad(angle)) * gap / (6 * mu * length)
      length, speed = length + lag / 1000 * speed, speed + (steady - speed) / 1000
    end
    t.near(flow:fluid(1).velocity.x / speed, 1, 0.05)
  end
end)

test("a level surface between two rods pulls each with its tension, where it meets them", function()
  local function rod(x) return shapes.circle { centre = { x, 0.41 }, radius = 0.27 } end
  local level = 0.41 + 0.27 * cos(pi / 3)
  local flow = run({ cells = { 24, 24 }, size = { 1, 1 } }, {
    fluids = { { density = 1, viscosity = 0.1 }, { density = 0.1, viscosity = 0.1, shape = above(level) } },
    obstacles = { near = rod(0.03), far = rod(1) },
    surface_tension = 2,
    contact_angle = 60,
    stop = { time = 0.3 },
  }).flow
  t.near({ flow:force "near", flow:force "far" }, { { 2, 0 }, { -2, 0 } }, 0.02)
  t.near({ flow:torque("near", { 0, 0 }), flow:torque("far", { 0, 1 }) }, { -2 * level, -2 * (1 - level) }, 0.02)
end)

test("a viscous pool is still and buoys a rod from the start, wherever in the rod its shape ends", function()
  local rod, surface = shapes.circle { centre = { 0.503, 0.41 }, radius = 0.2 }, above(0.5)
  local angle = math.acos(0.09 / 0.2)
  local weight = 0.2 ^ 2 * (pi - 0.999 * (angle - sin(angle) * cos(angle)))
  for _, dry in ipairs { surface, surface - rod, surface + rod } do
    local series = run({ cells = { 48, 48 }, size = { 1, 1 } }, {
      fluids = { { density = 1, viscosity = 0.02 }, { density = 1e-3, viscosity = 0.02, shape = dry } },
      gravity = { 0, -1 },
      obstacles = rod,
      stop = { steps = 3 },
      series = function(flow) return { speed = fastest(flow), lift = flow:force().y } end,
    }).series
    t.near(neap.max(series.speed), 0, 1e-4) -- A wave's is 0.7.
    t.near({ neap.min(series.lift) / weight, neap.max(series.lift) / weight }, { 1, 1 }, 0.02)
  end
end)

test("a shape that ends on the walls of a tank, or on a thin gate, leaves no film", function()
  local tank = shapes.box { centre = { 0.5, 0.5 }, size = { 3, 3 } }
    - shapes.box { centre = { 0.5, 0.6 }, size = { 0.715, 0.98 } }
  local flow = run({ cells = { 32, 32 }, size = { 1, 1 } }, {
    fluids = { water(shapes.box { centre = { 0.32575, 0.305 }, size = { 0.3665, 0.39 } }), air() },
    obstacles = { tank = tank, gate = shapes.box { centre = { 0.51, 0.5 }, size = { 0.002, 3 } } },
    stop = { steps = 1 },
    speed = 1,
  }).flow
  local function pool(i, j) return i >= 5 and j >= 4 and j <= 15 and 1 or 0 end
  t.near(flow.phase:values { x = { 0, 15 } }, t.tabulate({ 16, 32 }, pool), 1e-6)
  t.near(flow.phase:values { x = 16 }, t.tabulate({ 1, 32 }, function() return 0 end), 1e-6)
end)

test("a rod bears just the weight of a drop that hangs from it", function()
  local rod, drop = vec(0.5, 0.703), shapes.circle { centre = { 0.5, 0.44 }, radius = 0.19 }
  local flow = run({ cells = { 32, 32 }, size = { 1, 1 } }, {
    fluids = { { density = 1, viscosity = 0.1, shape = drop }, { density = 1e-3, viscosity = 0.1 } },
    obstacles = shapes.circle { centre = rod, radius = 0.18 },
    surface_tension = 1,
    gravity = { 0, -5 },
    stop = { time = 1.5 },
  }).flow
  -- The circles cross at right angles, so the drop is its circle less a sector of each, plus their kite.
  local area = 0.19 ^ 2 * (pi - math.atan(0.18 / 0.19)) - 0.18 ^ 2 * math.atan(0.19 / 0.18) + 0.18 * 0.19
  t.near(flow:force(), { 0, -5 * area }, 0.02)
  t.near(flow:torque(1, rod + vec(1, 0)), 5 * area, 0.02)
end)

t.long(test)("a weightless drop of water stays where it is on a floor or a rod, and comes to rest", function()
  local function rest(centre, spec)
    spec.fluids = {
      { density = 1, viscosity = 1e-3, shape = shapes.circle { centre = centre, radius = 0.15 } },
      { density = 1.2e-3, viscosity = 0.015 },
    }
    function spec.series(flow) return { x = flow:fluid(1).centroid.x } end
    spec.surface_tension, spec.stop = 1, { time = 5 }
    local result = run({ cells = { 36, 28 }, size = { 0.825, 0.641 } }, spec)
    t.near(result.series.x[#result.series.x], result.series.x[1], 0.825 / 36)
    t.near(small.fastest(result.flow) / math.sqrt(1 / 0.15), 0, 0.01)
  end
  rest({ 0.41, -0.15 * cos(math.rad(50)) }, { contact_angle = 50 })
  local rod = shapes.circle { centre = { 0.3, 0.2 }, radius = 0.2 }
  rest(vec(0.3, 0.2) + 0.25 * vec(cos(1.2), sin(1.2)), { obstacles = rod })
end)

test("a drop on a wall that slopes across the grid takes its contact angle, and comes to rest", function()
  local up, base = vec(-sin(pi / 9), cos(pi / 9)), vec(0.5, 0.303)
  for angle, lift in pairs { [45] = -0.08, [130] = 0.06 } do -- It starts at 62 or at 111 degrees.
    local drop = shapes.circle { centre = base + lift * up, radius = 0.17 }
    local flow = run({ cells = { 40, 28 }, size = { 1, 0.7 } }, {
      fluids = { { density = 1, viscosity = 0.06, shape = drop }, { density = 0.1, viscosity = 0.06 } },
      obstacles = shapes.box({ centre = { 0, -2 }, size = { 8, 4 } }):turn(20):move(base),
      surface_tension = 1,
      contact_angle = angle,
      stop = { time = 1 },
    }).flow
    local found, curvature = flow:fluid(1), flow:probe(base + 0.04 * up).p - flow:probe({ 0.1, 0.6 }).p
    -- The area of a circular cap whose radius is that of Laplace's pressure.
    local function cap(degrees) return (math.rad(degrees) - sin(math.rad(2 * degrees)) / 2) / curvature ^ 2 end
    assert(found.volume > cap(angle - 2) and found.volume < cap(angle + 2), "the angle is over 2 degrees out")
    t.near(0.06 * fastest(flow), 0, 3e-4, "the capillary number")
  end
end)

if t.is_full then
  test("a drop in 3-D becomes a spherical cap, on a side and on an obstacle", function()
    for _, floor in ipairs { 0, 0.125 } do
      local drop = shapes.sphere { centre = { 0, floor, 0 }, radius = 0.5 }
      local result = run({ cells = { 16, 16, 16 }, size = { 1, 1, 1 } }, {
        fluids = { { density = 1, viscosity = 0.05, shape = drop }, { density = 0.1, viscosity = 0.05 } },
        surface_tension = 1,
        obstacles = floor > 0 and shapes.box { centre = { 0, 0 }, size = { 4, 2 * floor } } or nil,
        contact_angle = 60,
        left = neap.slip(),
        back = neap.slip(),
        stop = { time = 2 },
      })
      local height = neap.total(result.flow.phase:values { x = 0, z = 0 }) / 16
      t.near(height / (0.5 * (2 / (2 - 1.5 + 0.125)) ^ (1 / 3) / 2), 1, 0.03)
    end
  end)

  test("a meniscus pulls a fibre down by sigma cos(theta) times its perimeter", function()
    local flow = run({ cells = { 16, 16, 16 }, size = { 1, 1, 1 } }, {
      fluids = { { density = 1, viscosity = 0.1 }, { density = 0.1, viscosity = 0.1, shape = above(0.45) } },
      obstacles = { fibre = shapes.custom(function(point) return neap.sqrt(point.x ^ 2 + point.z ^ 2) - 0.4 end) },
      surface_tension = 1,
      gravity = { 0, -3, 0 },
      contact_angle = { fibre = 60 },
      left = neap.slip(),
      back = neap.slip(),
      stop = { time = 1.5 },
    }).flow
    t.near(flow:force().y / (cos(pi / 3) * 0.4 * pi / 2), -1, 0.015)
  end)
end

local TANK = { cells = { 30, 15 }, size = { 0.4, 0.2 } }
local function dam_break(more, settings)
  local spec = { gravity = { 0, -G }, surface_tension = 0.072, stop = { time = 0.5 }, series = watch }
  spec.fluids = { water(shapes.box { centre = { 0, 0 }, size = { 0.24, 0.32 } }), air() }
  spec.obstacles = shapes.circle { centre = { 0.26, 0.01 }, radius = 0.04 }
  neap.check.merge(spec, more)
  return run(TANK, spec, nil, settings)
end

test("a splash over an obstacle keeps its volume in f32, and a scalar its total and range", function()
  local result = dam_break {
    scalars = { dye = { start = function(c) return c.phase end } },
    particles = { float = { at = { { 0.05, 0.05 } } } },
    probes = { floor = { count = 2, from = { 0.1, 0.001 }, to = { 0.2, 0.001 } } },
  }
  local flow = result.flow
  keeps_volume(result)
  local dye = flow.kind:mean("dye", function(c) return c.dye end)(flow)
  t.near(dye, 0.12 * 0.16 / (0.4 * 0.2), 1e-4)
  t.near({ neap.min(flow.phase:values()), neap.max(flow.phase:values()) }, { 0, 1 }, 0)
  assert(neap.min(flow.state.dye:values()) > -1e-4 and neap.max(flow.state.dye:values()) < 1 + 1e-4)
  t.near(flow:probes("floor").phase[1], flow:probe({ 0.1, 0.001 }).phase, 1e-6)
  assert(flow.particles.float.position:values()[1][1] > 0.1, "the tracer stayed behind")
end, "f32")

test("looking at phase changes no bit, and writing it in every step changes little", function()
  local stop = { time = 0.1 }
  local unseen = dam_break { stop = stop, series_every = 1000 }.flow
  t.equal(dam_break { stop = stop, series_every = 1 }.flow.phase:values(), unseen.phase:values())
  local same = Fluids:kernel("same", function(c) return { phase = neap.min(c.phase, 1) } end)
  local written = dam_break { stop = stop, after_step = function(flow) same(flow) end }.flow
  t.near(written:fluid(1).centroid, unseen:fluid(1).centroid, 1e-4)
  local function empty(flow, time) return time > 0.05 and flow.phase:set(0) end
  t.equal(dam_break { stop = stop, after_step = empty }.flow:fluid(1).volume, 0)
end)

test("a step that is cut short, and the next, leave the pressure as it was", function()
  local function force(...) return dam_break(...).flow:force() end
  local short, after_it = 0, 0
  for steps = 60, 80, 10 do -- In a splash the force jumps by 3% from one step to the next.
    local whole, later = dam_break { stop = { steps = steps } }, dam_break { stop = { steps = steps + 1 } }
    local cut, before, after = whole.time + (later.time - whole.time) / 100, whole.flow:force(), later.flow:force()
    short = short + (force { stop = { time = cut } } - before) / neap.norm(before) / 3
    local resumed = force({ stop = { steps = steps + 2 } }, { every_time = cut })
    after_it = after_it + (resumed - after) / neap.norm(after) / 3
  end
  t.near(short, { 0, 0 }, 0.15)
  t.near(after_it, { 0, 0 }, 0.05)
end)

test("a drop that is too small is refused, with the cells that would serve", function()
  local function with(radius, grid)
    local drops = shapes.circle { centre = { 0.25, 0.25 }, radius = radius } + above(0.7)
    return function() run(grid, { fluids = { water(), air(drops) }, surface_tension = 1, stop = { steps = 0 } }) end
  end
  t.fails(2, with(0.08, BOX), "fluid 'air'", "2.6 cells across", "cells = { 25, 25 }", "cells = { 100, 100 }")
  with(0.08, { cells = { 25, 25 }, size = { 1, 1 } })()
end)

test("mistakes are named", function()
  local function refuses(changes, phrase, options)
    local spec = { fluids = { water(), air(above(0.5)) }, gravity = { 0, -G }, stop = { steps = 1 } }
    for key, value in pairs(changes) do
      spec[key] = value ~= "none" and value or nil
    end
    t.fails(changes.projection and 1 or 2, function() run(BOX, spec, options) end, phrase)
  end
  refuses({}, "cannot run two fluids", { method = "lbm" })
  refuses({}, "cannot run two fluids", { method = "stam" })
  refuses({ method = function() return { dt = 1, step = function() end } end }, "cannot run two fluids")
  refuses({ les = "vreman" }, "cannot have an eddy viscosity")
  refuses({ fluids = { water() } }, "a list of two fluids")
  refuses({ fluids = { water(), water() } }, "both fluids are called 'water'")
  refuses({ fluids = { water(above(0.5)), air(above(0.5)) } }, "only one fluid a `shape`")
  refuses({ fluids = { water(), air(above(2)) } }, "covers no cell")
  refuses({ fluids = { water(), { density = 1 } } }, "the second fluid needs one of `viscosity`")
  refuses({ fluids = { water(), { density = 0, viscosity = 1 } } }, "the second fluid's density")
  refuses({ fluids = { water(), { density = 1, viscosity = -1 } } }, "a number from 0")
  refuses({ viscosity = 1 }, "has its own `viscosity`")
  refuses({ gravity = G }, "gravity must be 2 numbers")
  refuses({ surface_tension = -1 }, "surface_tension must be")
  refuses({ contact_angle = 60 }, "needs a surface_tension")
  refuses({ contact_angle = pi / 3, surface_tension = 1 }, "in degrees, from 5 to 175")
  refuses({ fluids = { water(), air(above(-1)) } }, "leaves the other no room")
  refuses({ contact_angle = { botom = 60 }, surface_tension = 1 }, "did you mean 'bottom'")
  refuses({ contact_angle = 60, surface_tension = 1, rest = neap.slip() }, "name a slip side")
  refuses({ left = neap.inlet(1), top = neap.outlet() }, "must say which fluid enters")
  refuses({ left = neap.inlet(1, "oil"), top = neap.outlet() }, "'water' or 'air'")
  refuses({ scalars = { phase = {} } }, "rename your scalar")
  refuses({ fluids = "none", viscosity = 1 }, "`gravity` needs two `fluids`")
  refuses({ fluids = "none", gravity = "none", viscosity = 1, top = neap.outlet(0, 1) }, "has no `fluids`")
  local ball = neap.body { shape = shapes.circle { centre = { 0.5, 0.5 }, radius = 0.2 }, density = 2 }
  refuses({ obstacles = ball }, "cannot have a moving body")
  refuses({ projection = { dt = 0.1 } }, "past the gravity waves' stability limit")
end)

test("the default slices in 3-D pass through a drop that the middle misses, and otherwise stay there", function()
  local function picture(z)
    local drop = shapes.sphere { centre = { 0.5, 0.5, z }, radius = 0.2 }
    local spec = { fluids = { water(drop), air() }, speed = 1, stop = { steps = 0 } }
    return run({ cells = { 15, 15, 15 }, size = { 1, 1, 1 } }, spec).model.pictures.phase
  end
  t.near(picture(3.5 / 15).slice.z, 3.5 / 15, 0.5 / 15)
  t.near(picture(0.4).slice.z, 0.5, 0.5 / 15)
  t.near(picture(0.4).colours, { 0, 1 }, 0)
end)
