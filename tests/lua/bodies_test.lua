-- Bodies that move. validation/ holds them to published figures.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local pi, test = math.pi, t.unstressed
local DISC = neap.shapes.circle { centre = { 0.5, 0.5 }, radius = 0.15 }
local AREA = pi * 0.15 ^ 2

local function flow(spec, method)
  spec.grid = spec.grid or { cells = { 40, 40 }, size = { 1, 1 } }
  spec.viscosity, spec.stop = spec.viscosity or 0.005, spec.stop or { steps = 1 }
  return small.run(spec, { method = method })
end

local function disc(spec)
  spec.shape = spec.shape or DISC
  return neap.body(spec)
end

local function along_x(fn)
  return function(time) return { fn(time), 0 } end
end

for _, method in ipairs { "projection", "lbm" } do
  test(method .. ": a body floats in fluid of its own density, and feels its buoyancy", function()
    local floating = { force = { 0, -1 }, density = 3, speed = 1, stop = { time = 0.2 } }
    floating.obstacles = disc { density = 3 }
    local run <close> = flow(floating, method)
    t.near(run.flow:body().velocity, { 0, 0 }, 2e-3, "the velocity") -- Free fall would give 0.2.
    t.near(run.flow:force().y / (3 * AREA), 1, 0.01, "the force over the weight displaced")
    t.near(run.flow:torque(nil, { 0, 0 }) / (0.5 * 3 * AREA), 1, 0.01, "its moment")
  end)

  test(method .. ": a body that darts off shortens the step, and one that jumps is named", function()
    local furthest, last = 0, 0
    local function watch(f)
      furthest, last = math.max(furthest, f:body().position.x - last), f:body().position.x
    end
    local darting = disc { position = along_x(function(s) return 0.1 * neap.clamp(50 * (s - 0.05), 0, 1) ^ 2 end) }
    local run <close> = flow({ obstacles = darting, speed = 1, stop = { time = 0.069 }, after_step = watch }, method)
    t.near(last, 0.1 * (50 * (run.time - 0.05)) ^ 2, 1e-12, "the position")
    assert(furthest <= 0.25 / 40 * (1 + 1e-9), furthest)
    local jumping = { flea = disc { position = along_x(function(time) return time < 0.02 and 0 or 0.2 end) } }
    local function jump() flow({ obstacles = jumping, speed = 1, stop = { time = 1 } }, method) end
    t.fails(1, jump, "'flea' jumps by 0.2")
  end)
end

for _, method in ipairs { "projection", "lbm", "stam" } do
  test(method .. ": the buoyancy of a fixed obstacle acts at its centroid", function()
    local run <close> = flow({ force = { 0, -1 }, speed = 1, obstacles = DISC, stop = { steps = 3 } }, method)
    t.near(run.flow:torque(nil, { 0.2, 0.9 }) / run.flow:force().y, 0.3, 1e-3, "the arm")
    t.fails(2, function() run.flow:torque() end, "needs a point")
  end)
end

t.long(test)("lbm: a body beside any side feels its buoyancy, with a fixed obstacle elsewhere", function()
  for _, outward in ipairs { neap.vec(-1, 0), neap.vec(1, 0), neap.vec(0, -1), neap.vec(0, 1) } do
    local post = neap.shapes.box { centre = 0.5 - 0.3 * outward, size = { 0.1, 0.1 } }
    for _, case in ipairs { { neap.wall(), 1.3 }, { neap.slip(), 1.3 }, { neap.wall(), 2.3, density = 1 } } do
      local ball = disc { shape = DISC:move((0.35 - case[2] / 40) * outward), density = case.density }
      local spec = { obstacles = { ball = ball, post = post }, rest = case[1], force = { 0, -1 }, speed = 1 }
      spec.stop = { steps = 10 }
      local run <close> = flow(spec, "lbm")
      -- Links in a gap of one cell may miss half a cell's head, over at most the disc's width.
      t.near(run.flow:force "ball", { 0, AREA }, 0.5 / 40 * 0.3, "the force")
    end
  end
end)

test("a pressure that is 0 in an obstacle, as a stored one is, starts a flow at any gauge", function()
  local function drag(level)
    local function stored(c) return neap.where(neap.lt(neap.norm(c.position - 0.5), 0.15), 0, level) end
    local run <close> =
      flow { obstacles = DISC, left = neap.inlet(1), right = neap.outlet(level), p = stored, stop = { steps = 5 } }
    return run.flow:force().x
  end
  t.near(drag(101325) / drag(0), 1, 1e-4, "the ratio of the drags")
end)

-- The fluid's impulse is twice the displaced fluid's, in a lattice of cylinders less by their share (Rayleigh 1892).
local ADDED = 2 / (1 + AREA) - 1

test("a body on a spring carries its added mass", function()
  local frequency = math.sqrt(40 / ((2 + ADDED) * AREA))
  local run <close> = flow {
    grid = { cells = { 60, 60 }, size = { 1, 1 }, periodic = true },
    viscosity = 1e-6,
    speed = 1,
    obstacles = disc { density = 2, free = { "y" }, spring = { y = 40 }, velocity = { 0, 0.002 } },
    stop = { time = 3.2 * 2 * pi / frequency },
    series = function(f) return { y = f:body().position.y, x = f:body().position.x } end,
    series_every = 1,
  }
  local swing = neap.oscillation(run.series.time, run.series.y, 0)
  t.near(swing.period * frequency / (2 * pi), 1, 0.01, "the period over the theory's")
  t.near(swing.max * frequency / 0.002, 1, 0.03, "the amplitude over the theory's")
  t.equal(neap.max(neap.abs(run.series.x)), 0, "the motion in a way that is not free")
end)

test("lbm: a cylinder that is shaken in a tank has Stokes' added mass and damping, at any amplitude", function()
  local radius, viscosity, omega = 0.125, 1e-3, 2 * pi
  -- Stokes (1851), in a round tank that confines it as the square does.
  local share, layer = (radius / 0.54) ^ 2, math.sqrt(2 * viscosity / omega) / radius
  local added = (1 + share) / (1 - share) + 2 * layer / (1 - share) ^ 2
  local damping = (2 * layer + layer ^ 2) / (1 - share) ^ 2
  for _, amplitude in ipairs { 0.01, 1e-6 } do
    local sums, shape = neap.vec(0, 0), neap.shapes.circle { centre = { 0.5, 0.5 }, radius = radius }
    local function shaken(time) return amplitude * (1 - math.cos(omega * time)) end
    local _ <close> = flow({
      grid = { cells = { 64, 64 }, size = { 1, 1 } },
      viscosity = viscosity,
      obstacles = disc { shape = shape, position = along_x(shaken) },
      stop = { time = 2 },
      after_step = function(f, time, dt)
        local phase = omega * (time - dt)
        if time > 1 then sums = sums + 2 * dt * f:force().x * neap.vec(math.cos(phase), math.sin(phase)) end
      end,
    }, "lbm")
    sums = sums / (-pi * radius ^ 2 * amplitude * omega ^ 2)
    t.near({ sums[1] / added, sums[2] / damping }, { 1, 1 }, 0.08, "over the theory's") -- The layer is one cell thick.
  end
end)

test("lbm: a boundary layer far thinner than a cell adds no mass", function()
  local function mean_load(body, measure)
    local sum, steps = 0, 0
    local function add(f, time)
      if time > 0.5 then
        sum, steps = sum + measure(f), steps + 1
      end
    end
    local grid = { cells = { 64, 64 }, size = { 1, 1 }, periodic = true }
    local spec = { grid = grid, viscosity = 1e-8, speed = 0.1, obstacles = disc(body), stop = { time = 1.5 } }
    spec.after_step = add
    local _ <close> = flow(spec, "lbm")
    return -sum / steps / 2e-4
  end
  local pushed = { position = along_x(function(time) return 1e-4 * time ^ 2 end) }
  t.near(mean_load(pushed, function(f) return f:force().x end) / (ADDED * AREA), 1, 0.03, "a cylinder's added mass")
  -- Lamb, Hydrodynamics, section 72.
  local ellipse = neap.shapes.custom(function(p) return ((p.x - 0.5) / 0.2) ^ 2 + ((p.y - 0.5) / 0.1) ^ 2 - 1 end)
  local turned = { shape = ellipse, angle = function(time) return math.deg(1e-4 * time ^ 2) end }
  local inertia = pi / 8 * (0.2 ^ 2 - 0.1 ^ 2) ^ 2
  t.near(mean_load(turned, function(f) return f:torque() end) / inertia, 1, 0.05, "an ellipse's added inertia")
end)

test("lbm: the slip along a weightless body with corners feeds no motion", function()
  local diamond = neap.shapes.box { centre = { 0.5, 0.51 }, size = { 0.4, 0.4 } }:turn(45, { about = { 0.5, 0.5 } })
  local run <close> = flow({
    grid = { cells = { 32, 32 }, size = { 1, 1 } },
    viscosity = 1e-7,
    speed = 1,
    lbm = { lattice_speed = 0.1 },
    obstacles = disc { shape = diamond, density = 1e-3, velocity = { 0, 1e-7 } },
    stop = { steps = 400 },
  }, "lbm")
  t.near(run.flow:body().spin, 0, 1e-7, "the spin")
end)

t.long(test)("lbm: sound outruns whatever swings a body", function()
  local omega = 50
  local function tremor(time) return 1e-5 * (1 - math.cos(omega * time)) end
  local function tabled(time)
    local row = math.floor(200 * time)
    return tremor(row / 200) + (200 * time - row) * (tremor((row + 1) / 200) - tremor(row / 200))
  end
  local function phase(body, stop)
    local run <close> = flow({ obstacles = disc(body), viscosity = 1e-3, speed = 0.2, stop = stop }, "lbm")
    return omega * 0.15 * math.sqrt(3) * 40 * run.state.dt -- Omega R / c.
  end
  local mass = (2 + 1.2) * AREA -- With its added mass in this tank.
  for name, body in pairs {
    sine = { position = along_x(tremor) },
    table = { position = along_x(tabled) },
    towed = { position = along_x(function(time) return 0.05 * time + tremor(time) end) },
    sliding = { surface = function(c) return 1e-3 * neap.sin(omega * c.t) * neap.vec(0.5 - c.y, c.x - 0.5) end },
    spring = { density = 2, free = { "x" }, spring = { x = mass * omega ^ 2 }, velocity = { 1e-4, 0 } },
  } do
    t.near(phase(body), 0.09, 0.04, name)
  end
  local late = { position = along_x(function(time) return tremor(math.max(time - 15, 0)) end) }
  assert(phase(late) > 1 and phase(late, { steps = 700 }) < 0.13, "the step is ready for a late start")
  assert(phase { angle = function(time) return time end } > 1, "a steady turn leaves the step")
end)

test("lbm: a sudden start or halt in a closed box leaves no ringing, but a run cannot end in it", function()
  local function impulses(method, time)
    local halting, sums = disc { position = along_x(function(s) return 0.2 * math.min(s, 0.8) - 0.1 end) }, {}
    local function add(f, s, dt)
      for n, from in ipairs { 0.3, 0.4, 0.5, 0.6, 1.1, 1.2, 1.3 } do
        sums[n] = (sums[n] or 0) + f:force().x * math.max(math.min(s, from + 0.1) - math.max(s - dt, from), 0)
      end
    end
    local grid = { cells = { 56, 56 }, size = { 1, 1 } }
    local _ <close> = flow({ grid = grid, obstacles = halting, stop = { time = time }, after_step = add }, method)
    return sums
  end
  local expected = impulses("projection", 1.4)
  t.near(impulses("lbm", 1.4), expected, 0.04 * math.abs(expected[1]), "the impulses in tenths of a second")
  t.fails(1, function() impulses("lbm", 0.808) end, "sound spoils the loads on the moving bodies")
end)

test("lbm: fast fluid elsewhere does not damp a body that vibrates", function()
  local function damping(lid)
    local sum, shaken = 0, disc { position = along_x(function(s) return 1e-4 * (1 - math.cos(2 * pi * s)) end) }
    local _ <close> = flow({
      grid = { cells = { 48, 48 }, size = { 1, 1 }, periodic = { "x" } },
      viscosity = 2e-5,
      speed = 0.3,
      top = neap.wall { lid, 0 },
      obstacles = shaken,
      stop = { time = 2 },
      after_step = function(f, s, dt) sum = sum + (s > 1 and dt * f:force().x * math.sin(2 * pi * (s - dt)) or 0) end,
    }, "lbm")
    return sum
  end
  t.near(damping(0.3) / damping(0), 1, 0.1, "the ratio")
end)

test("a light disc on a torsion spring loses energy", function()
  local run <close> = flow {
    grid = { cells = { 24, 24 }, size = { 1, 1 } },
    viscosity = 1e-4,
    obstacles = disc { density = 0.02, free = { "angle" }, spin = 1, spring = { angle = 3e-3 } },
    stop = { time = 8 },
    series = function(f) return { energy = f:body().spin ^ 2 } end,
    series_every = 1,
  }
  local energy = run.series.energy
  local late = math.max(table.unpack(energy, #energy // 2))
  assert(late < energy[1] / 2, late / energy[1])
end)

test("lbm: a light plate rises to the top, and does not hover below it", function()
  local plate = neap.shapes.box { centre = { 0.5, 0.85 }, size = { 0.5, 0.1 } }
  local rising = disc { shape = plate, density = 0.1, gravity = { 0, -1 } }
  local run <close> = flow({ viscosity = 1e-4, obstacles = rising, stop = { time = 1.5, contact = true } }, "lbm")
  t.equal(run.results.contact, "the body 1 has met the top side")
end)

test("a heavy body on a hinge swings as a pendulum", function()
  local frequency = math.sqrt(10 * 0.1 / (0.1 ^ 2 + 0.15 ^ 2 / 2))
  local hinged = disc { density = 1e4, about = { 0.5, 0.6 }, angle = 5, free = { "angle" }, gravity = { 0, -10 } }
  local run <close> = flow { obstacles = hinged, speed = 1, stop = { time = pi / frequency } }
  t.near(run.flow:body().angle, -5, 0.03, "the angle after half a period")
  t.near(run.flow:body().centre, { 0.5, 0.6 }, 1e-12, "the hinge")
end)

test("a heavy box that tumbles in 3-D follows Euler's equations", function()
  local box = neap.shapes.box { centre = { 0.5, 0.5, 0.5 }, size = { 0.3, 0.3, 0.6 } }
  local run <close> = flow {
    grid = { cells = { 20, 20, 20 }, size = { 1, 1, 1 }, periodic = true },
    obstacles = disc { shape = box, density = 1e7, spin = { 0.2, 0, 1 } },
    speed = 0.5,
    stop = { time = 1 },
  }
  -- The axis and the spin turn about the angular momentum, at its size over the moment across the axis.
  local across, along = 0.3 ^ 2 + 0.6 ^ 2, 2 * 0.3 ^ 2
  local momentum = neap.vec(0.2 * across, 0, along)
  local axis, angle, first = momentum / neap.norm(momentum), neap.norm(momentum) / across, neap.vec(0.2, 0, 1)
  local kept = neap.dot(first, axis) * axis
  local sideways = neap.vec(0, axis.z * first.x - axis.x * first.z, 0)
  t.near(run.flow:body().spin, kept + math.cos(angle) * (first - kept) + math.sin(angle) * sideways, 0.005, "the spin")
end)

test("a body that meets a side, an obstacle or another body ends the run with both names", function()
  local function ending(others)
    others.puck = disc { position = along_x(function(time) return time end) }
    local run <close> = flow { obstacles = others, stop = { contact = true } }
    return run.results.contact, run.time
  end
  local post = neap.shapes.circle { centre = { 0.85, 0.5 }, radius = 0.08 }
  for _, case in ipairs {
    { {}, "the right side", 0.35 },
    { { post = post }, "the obstacle 'post'", 0.12 },
    { { wall = disc { shape = post } }, "the body 'wall'", 0.12 },
  } do
    local contact, time = ending(case[1])
    assert(contact:find "the body 'puck'" and contact:find(case[2], 1, true), contact)
    t.near(time, case[3] - 1 / 40, 0.5 / 40, "the time at which the gap is a cell")
  end
end)

test("a contact ends a run that was given another end, and is a failure unless it was expected", function()
  local function slide(contact)
    local puck = disc { position = along_x(function(time) return time end) }
    return small.run({ viscosity = 0.01, obstacles = puck, stop = { time = 0.1, contact = contact } }, {}, { time = 2 })
  end
  local run <close> = slide(true)
  t.equal(run.results.contact, "the body 1 has met the right side")
  t.fails(1, slide, "the body 1 has met the right side")
  t.fails(2, function() flow { speed = 1, stop = { contact = true } } end, "needs a moving body")
end)

test("a very light body rises through a lattice with no swing from step to step", function()
  local run <close> = flow({
    viscosity = 1e-5,
    obstacles = disc { density = 1e-3, gravity = { 0, -1 } },
    stop = { time = 0.1 },
    series = function(f) return { a = f:body().acceleration.y } end,
    series_every = 1,
  }, "lbm")
  local a = run.series.a
  t.near(a[#a] / a[#a - 1], 1, 0.2, "the ratio of the last two accelerations")
end)

for _, method in ipairs { "projection", "lbm" } do
  test(method .. ": bodies that are far apart each feel what one does in half of the period", function()
    local function drags(count)
      local bodies = {}
      for n = 1, count do
        bodies[n] = disc { shape = DISC:move { n - 1, 0 }, position = function(s) return { s ^ 2, 0.3 * s } end }
      end
      -- Sound takes as long to cross both grids, so a lattice damps it at the same steps.
      local grid = { cells = { 32 * count, 64 }, size = { count, 2 }, periodic = true }
      local run <close> = flow({ grid = grid, obstacles = bodies, speed = 1, stop = { time = 0.6 } }, method)
      return run.flow:force(1), run.flow:force(count)
    end
    local alone, first, second = drags(1), drags(2)
    t.near({ first.x, first.y, second.x, second.y }, { alone.x, alone.y, alone.x, alone.y }, 1e-4, "the forces")
  end)
end

test("heavy particles stay out of a body, and a blade drives them before it", function()
  local blade = neap.shapes.box { centre = { 0.3, 0.5 }, size = { 0.001, 0.5 } }
  local run <close> = flow {
    obstacles = { disc { shape = blade, position = along_x(function(time) return 0.5 * time end) } },
    particles = { shot = { at = { { 0.8, 0.5 } }, response_time = 1e6, fields = { particle_velocity = { -20, 0 } } } },
    stop = { time = 0.2 },
  }
  local shot = run.flow.particles.shot
  t.near(shot.particle_velocity:at(0), { 0.5, 0 }, 1e-3, "the velocity")
  t.near(shot.position:at(0), { 0.4 + 0.7 / 40, 0.5 }, 0.2 / 40, "the position") -- The blade is thickened.
  local dusty <close> =
    flow { obstacles = disc {}, speed = 1, particles = { dust = { count = 500, response_time = 1 } } }
  local dust = dusty.flow.particles.dust
  t.near(dust:min("nearest", function(c) return neap.norm(c.position - 0.5) end)(dust), 0.153, 0.004, "the nearest")
end)

test("a custom shape falls as the same circle does, and a short last step leaves its force", function()
  local custom = neap.shapes.custom(function(point) return (point.x - 0.5) ^ 2 + (point.y - 0.5) ^ 2 - 0.15 ^ 2 end)
  local function fall(shape, stop)
    return flow { obstacles = disc { shape = shape, density = 2, gravity = { 0, -1 } }, stop = stop }
  end
  local whole <close> = fall(DISC, { steps = 12 })
  local more <close> = fall(custom, { time = whole.time * (1 + 0.002 / 12) })
  t.near(more.flow:body().velocity.y / whole.flow:body().velocity.y, 1, 0.01, "the ratio of speeds")
  t.near(more.flow:force().y / whole.flow:force().y, 1, 0.05, "the ratio of forces")
end)

test("a short last step leaves the load and the pressure of a body that has gone far", function()
  local function tow(stop)
    local towed = disc { position = along_x(function(time) return 0.25 - time end) }
    local run <close> = flow { viscosity = 0.0075, speed = 1, obstacles = towed, stop = stop }
    local f, x = run.flow, run.flow:body().centre.x
    local drop = f:probe({ x - 0.18, 0.5 }).p - f:probe({ x + 0.18, 0.5 }).p
    return neap.vec(f:force().x, f:torque(nil, { 0, 0 }), drop), run.time
  end
  local whole, time = tow { steps = 60 }
  t.near(tow { time = time * (1 + 0.01 / 60) } / whole, { 1, 1, 1 }, 0.005, "after a hundredth of a step")
  t.near(tow { time = time * (1 + 0.4 / 60) } / whole, { 1, 1, 1 }, 0.04, "after 0.4 of one") -- The ripple.
end)

for _, method in ipairs { "projection", "stam" } do
  test(method .. ": the drag and the pressure are smooth in time on a path that slants across the cells", function()
    local way, rows = neap.vec(math.cos(0.4), math.sin(0.4)), {}
    local function record(f, time)
      local centre = f:body().centre
      local drop = f:probe(centre + 0.2 * way).p - f:probe(centre - 0.2 * way).p
      rows[#rows + 1] = time > 0.3 and neap.vec(neap.dot(f:force(), way), drop) or nil
    end
    local _ <close> = flow({
      grid = { cells = { 80, 80 }, size = { 1, 1 }, periodic = true },
      viscosity = 0.0075,
      obstacles = disc { position = function(time) return time * way end },
      after_step = record,
      stop = { time = 0.5 },
    }, method)
    local half = #rows // 12 -- The steps between twice this cover the slower crossing of a cell.
    for n = 1 + half, #rows - half - 2 do
      local sum = 0
      for m = n - half, n + half do
        sum = sum + rows[m]
      end
      t.near(rows[n] * (2 * half + 1) / sum, { 1, 1 }, 0.025, "over their running means")
    end
  end)
end

test("a plate thinner than a cell still drives the fluid before it", function()
  local plate = neap.shapes.box { centre = { 0.4, 0.5 }, size = { 0.001, 0.5 } }
  local pushed = disc { shape = plate, position = along_x(function(time) return time end) }
  local run <close> = flow { obstacles = pushed, stop = { time = 0.1 } }
  t.near(run.flow:probe({ 0.5, 0.5 }).u, { 1, 0 }, 0.05, "the velocity at the plate")
end)

test("a steered body reaches its goal, and halts short of a side", function()
  local function arrival(goal)
    local function steer(f) f:steer("ball", goal) end
    local run <close> =
      flow({ obstacles = { ball = disc {} }, speed = 1, start = steer, stop = { time = 1 } }, "stam")
    t.equal(run.time, 1, "the end")
    return run.flow:body("ball").centre
  end
  t.near(arrival { 0.3, 0.6 }, { 0.3, 0.6 }, 1e-3, "the centre")
  t.near(arrival { 2, 0.5 }, { 1 - 0.15 - 1.25 / 40, 0.5 }, 0.3 / 40, "the centre")
end)

for _, method in ipairs { "projection", "lbm", "stam" } do
  test(method .. ": a moving body stirs a scalar, and neither conducts nor keeps it", function()
    local function total(f)
      local sums = f.kind:sum("total", function(c) return neap.where(neap.eq(c.solid, 0), neap.vec(c.s, 1), 0) end)(f)
      return sums[1] / sums[2]
    end
    local function start(c) return 0.5 + neap.tanh(10 * (c.x + c.y - 0.9)) / 2 end
    local first
    local run <close> = flow({
      obstacles = disc { position = along_x(function(time) return 0.1 * (1 - math.cos(5 * time)) end) },
      scalars = { s = { start = start, diffusivity = 0.01 } },
      start = function(f) first = total(f) end,
      stop = { time = 0.6 },
    }, method)
    t.near(total(run.flow), first, 0.005, "the mean in the fluid")
    t.near({ neap.min(run.state.s:values()), neap.max(run.state.s:values()) }, { 0.5, 0.5 }, 0.5 + 1e-9, "the range")
  end)
end

test("a steady state waits for a body that has yet to turn", function()
  local late = disc { angle = function(time) return math.deg(math.max(time - 3, 0)) end }
  local run <close> = flow {
    grid = { cells = { 20, 20 }, size = { 1, 1 } },
    viscosity = 0.05,
    speed = 0.3,
    obstacles = late,
    stop = { steady = 0.01 },
  }
  assert(run.time > 3 and run.flow:torque() < -4 * pi * 0.05 * 0.15 ^ 2, run.time)
end)

test("bodies that cannot be run are refused", function()
  local function refused(spec, phrase, method)
    t.fails(2, function() flow({ obstacles = { egg = disc(spec) }, speed = 1 }, method) end, phrase)
  end
  refused({ gravity = { 0, -1 } }, "`gravity` is for a free body; give the body a density")
  refused({ density = 0 }, "a body's density")
  refused({ density = 1, free = { "z" } }, "unknown way to be free 'z'")
  refused({ density = 1, free = { "x" }, spring = { y = 1 } }, "'y'")
  refused({ density = 1, free = { "x" }, velocity = { 0, 1 } }, "in a way that it is not free")
  refused({ density = 1, free = { "angle" }, angle = math.sin }, "both free and a function of time")
  refused({ position = function() return 1 end }, "the position of the body 'egg' must be 2 finite numbers")
  refused({ angle = function() return 0 / 0 end }, "the angle of the body 'egg' must be a number of degrees")
  refused({ position = { 0, -0.34 } }, "the body 'egg' starts within a cell of the bottom side")
  refused({ shape = neap.shapes.circle { centre = { 0.5, 0.5 }, radius = 0.002 } }, "under two cells across")
  refused({ shape = neap.shapes.box { centre = { 0.5, 0.5 }, size = { 0.5, 0.01 } }, density = 1 }, "too thin")
  refused({ position = function(s) return { 5 + s, 2 } end }, "starts outside the domain. It spans x = 5.35 to 5.65")
  refused({ position = { -0.62, -0.62 } }, "`position` is how far the shape is moved") -- Its box still has a corner in.
  refused({ shape = DISC:move { -0.5, -0.5 }:scale(1000) }, "y = -150 to 150, and the domain x = 0 to 1")
  refused({ shape = DISC:scale(1e-3) }, "if it is in other units, use shape:scale")
  t.fails(2, function() flow { obstacles = { egg = DISC:scale(1000) }, speed = 1 } end, "It spans x = 350 to 650")
  refused({ spin = 3 }, "For a steady rotor, give `angle")
  refused({ density = 1, free = { "y" }, spring = 3 }, "as in { y = 3 }, not 3")
  for _, method in ipairs { "projection", "lbm" } do
    local twice = { obstacles = disc { density = 2, gravity = { 0, -9.81 } }, force = { 0, -9.8 }, speed = 1 }
    t.fails(2, function() flow(twice, method) end, "would feel gravity twice")
  end
  refused({ surface = { 1, 0 } }, "moves through itself")
  refused({ surface = { 1, 0 }, density = 1 }, "stays in its place")
  refused({ density = 1 }, "stable fluids cannot run the body 'egg', which is free", "stam")
  t.fails(2, function()
    local function own() return { dt = 1, step = function() end } end
    small.run { viscosity = 1, speed = 1, obstacles = disc {}, stop = { steps = 1 }, method = own }
  end, "this method cannot run a moving body")
  local run <close> = flow { obstacles = { egg = disc { angle = math.sin } }, speed = 1 }
  t.fails(2, function() run.flow:steer("egg", { 0, 0 }) end, "has a motion of its own")
  t.fails(2, function() run.flow:body "eg" end, "did you mean 'egg'")
end)
