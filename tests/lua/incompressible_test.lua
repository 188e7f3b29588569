-- The projection method, stable fluids, and the scalars that every method carries.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local shapes, sin, cos, pi = neap.shapes, neap.sin, neap.cos, math.pi
local test, run = t.unstressed, small.run_on

local function largest(result, fn) return small.largest(result.flow, fn) end
local function mean(result, fn) return result.flow.kind:mean("mean", fn)(result.flow) end

for _, method in ipairs { "projection", "stam", "lbm" } do
  local how = { method = method }

  test(method .. " allows inlets the error of sampling a narrow jet, and no more than that of a wide one", function()
    local function drained(width, flux)
      local function jet(c) return 1.5 / width * neap.max(0, 1 - (2 * (c.y - 0.5) / width) ^ 2) end
      local spec = { viscosity = 0.1, speed = 1.5 / width, stop = { time = 0.1 } }
      spec.left, spec.right = neap.inlet(jet), neap.inlet(-flux)
      return run({ cells = { 16, 64 }, size = { 0.25, 1 } }, spec, how)
    end
    t.near(mean(drained(0.125, 1), function(c) return c.u.x end), 1, 0.01, "the flux") -- Eight faces: 1 / 128 too high.
    t.fails(1, function() drained(1, 0.995) end, "net inflow into a sealed box, of 0.00512")
  end)

  test(method .. " carries, spreads, feeds and fades a scalar", function()
    local function exact(c)
      return 2 * (1 - neap.exp(-0.5 * c.t)) + sin(2 * pi * (c.x - c.t)) * neap.exp(-(0.5 + 0.01 * 4 * pi ^ 2) * c.t)
    end
    local result = run({ cells = { 128, 2 }, size = { 1, 1 / 64 }, periodic = true }, {
      viscosity = 0.01,
      u = { 1, 0 },
      scalars = { dye = { start = exact, diffusivity = 0.01, dissipation = 0.5, source = 1 } },
      stop = { time = 0.7 },
    }, how)
    t.near(largest(result, function(c) return c.dye - exact(c) end), 0, method == "stam" and 0.005 or 0.002)
  end)

  test(method .. " keeps a uniform scalar uniform, and a sharp one in its range, round an obstacle", function()
    local result = run({ cells = { 48, 24 }, size = { 2, 1 } }, {
      viscosity = 0.02,
      left = neap.inlet(1),
      right = neap.outlet(),
      obstacles = shapes.circle { centre = { 0.6, 0.47 }, radius = 0.17 },
      scalars = { heat = { start = 300, diffusivity = 0.01 }, dye = { left = neap.dirichlet(1) } },
      stop = { time = 1 },
    }, how)
    t.near(largest(result, function(c) return c.heat - 300 end), 0, 1e-6)
    t.near(largest(result, function(c) return c.dye - 0.5 end), 0.5, 1e-9)
    t.near(result.state.dye:at(3, 12), 1, 1e-3)
    t.equal(result.flow:force().x > 0, true)
  end)

  test(method .. " lifts warm fluid between walls into a cubic", function()
    -- T = 1/2 - x, so nu v'' = -T.
    local result = run({ cells = { 32, 2 }, size = { 1, 1 / 16 }, periodic = { "y" } }, {
      viscosity = 0.1,
      speed = 0.1,
      scalars = {
        T = {
          left = neap.dirichlet(21),
          right = neap.dirichlet(20),
          start = 20,
          diffusivity = 0.2,
          buoyancy = { 0, 1 },
          reference = 20.5,
        },
      },
      stop = { steady = 1e-6 },
    }, how)
    t.near(largest(result, function(c) return c.u.y - c.x * (1 - c.x) * (1 - 2 * c.x) / 1.2 end), 0, 1e-3)
  end)
end

test("projection keeps a scalar's total, and the momentum of a periodic box", function()
  local function swirl(c) return { 0.3 + sin(c.y) + sin(2 * c.y + c.x), cos(c.x) - sin(2 * c.y + c.x) / 2 } end
  local result = run({ cells = { 32, 32 }, size = { 2 * pi, 2 * pi }, periodic = true }, {
    viscosity = 0.01,
    u = swirl,
    scalars = { dye = { start = function(c) return neap.where(neap.lt(c.x, pi), 1, 0) end } },
    stop = { time = 3 },
  })
  t.near(mean(result, function(c) return c.dye end), 0.5, 1e-14)
  t.near(mean(result, function(c) return c.u end), { 0.3, 0 }, 1e-4)
end)

-- A vortex carried along by a stream, so that advection is no pure gradient.
local function drifting(c)
  local x, y, decay = c.x - c.t, c.y - 0.5 * c.t, neap.exp(-0.1 * c.t)
  return neap.vec(1 + sin(x) * cos(y) * decay, 0.5 - cos(x) * sin(y) * decay), (cos(2 * x) + cos(2 * y)) / 4 * decay ^ 2
end

test("projection is second order in u and in p, on cells that are not square, through inlets that vary", function()
  for _, periodic in ipairs { true, false } do
    local errors = {}
    for s, n in ipairs { 24, 48 } do
      local function velocity(c) return (drifting(c)) end
      local result = run({ cells = { n, 3 * n // 2 }, size = { 2 * pi, 2 * pi }, periodic = periodic }, {
        viscosity = 0.05,
        density = 3,
        speed = 2,
        u = velocity,
        rest = neap.inlet(velocity),
        stop = { time = 1 },
      })
      errors[s] = mean(result, function(c)
        local u, p = drifting(c)
        return { neap.dot(c.u - u, c.u - u), (c.p - 3 * p) ^ 2 }
      end)
    end
    t.near(neap.log(errors[1] / errors[2], 4), { 2, 2 }, 0.3)
  end
end)

test("a last sliver of a step does not disturb the pressure", function()
  local options = { n = 24, solver = "multigrid" }
  local whole = neap.run("cavity", options, { steps = 50 })
  local longer = neap.run("cavity", options, { time = whole.time + 0.002 * whole.state.dt })
  t.equal(longer.steps, 51)
  t.near(longer.flow.p:values(), whole.flow.p:values(), 1e-3)
end)

test("a method's given dt is never shortened", function()
  for _, method in ipairs { "projection", "stam" } do
    local options = { n = 8, method = method, dt = 0.03 }
    local plain = neap.run("cavity", options, { time = 0.31 })
    local framed = neap.run("cavity", options, { time = 0.31, every_time = 0.1 })
    t.near(plain.time, 0.3, 1e-15)
    t.equal(framed.flow.u:values(), plain.flow.u:values())
  end
end)

test("the automatic step is stable whichever limit binds, and a fixed one past either is refused", function()
  for _, re in ipairs { 0.01, 20, 300, 1e5 } do
    t.near(largest(neap.run("cavity", { re = re, n = 24 }, { steps = 400 }), function(c) return c.u end), 0, 1.2)
  end
  local explicit = { re = 1, n = 24, dt = 0.01, viscous = "explicit" }
  t.fails(1, function() neap.run("cavity", explicit) end, "viscous stability limit", "lower dt")
  t.fails(1, function() neap.run("taylor_green", { n = 24, dt = 0.6 }) end, "advective stability limit")
end)

test("a submerged body feels its buoyancy, and two bodies each their own", function()
  local result = run({ cells = { 64, 32 }, size = { 2, 1 } }, {
    viscosity = 0.05,
    density = 1000,
    speed = 1,
    force = { 0, -9.81 },
    obstacles = {
      big = shapes.circle { centre = { 0.5, 0.5 }, radius = 0.3 },
      small = shapes.circle { centre = { 1.4, 0.4 }, radius = 0.2 },
    },
    stop = { time = 1 },
  })
  t.near(largest(result, function(c) return c.u end), 0, 1e-4)
  t.near(result.flow:force "big" / (9810 * pi * 0.09), { 0, 1 }, 0.02)
  t.near(result.flow:force "small" / (9810 * pi * 0.04), { 0, 1 }, 0.03)
end)

t.long(test)("projection gives a sphere in a periodic box the drag of Hasimoto's series", function()
  local result = run({ cells = { 24, 24, 24 }, size = { 1, 1, 1 }, periodic = true }, {
    viscosity = 1,
    force = { 1, 0, 0 },
    speed = 0.2,
    obstacles = shapes.sphere { centre = { 0.5, 0.5, 0.5 }, radius = 0.2 },
    stop = { steady = 1e-2 },
  })
  -- A mean pressure gradient of 1 would push on the sphere too.
  -- The series is Hasimoto's (1959), with Sangani and Acrivos's term (1982).
  local share = 4 / 3 * pi * 0.2 ^ 3
  local speed = (1 - 1.7601 * share ^ (1 / 3) + share - 1.5593 * share ^ 2) / (6 * pi * 0.2)
  t.near(mean(result, function(c) return c.u.x end) / speed, 1, 0.02)
  t.near(result.flow:force().x, 1 - share, 0.01)
end)

for _, method in ipairs { "projection", "stam" } do
  test(method .. " names a net inflow, a blocked channel, a tolerance past f32 and an fft round an obstacle", function()
    local grid, stop = { cells = { 16, 8 } }, { steps = 3 }
    t.fails(
      1,
      function()
        run(grid, { viscosity = 1, left = neap.inlet(1), right = neap.inlet(-0.9), stop = stop }, { method = method })
      end,
      "net inflow into a sealed box"
    )
    local wall = {
      viscosity = 1,
      left = neap.inlet(1),
      right = neap.outlet(),
      stop = stop,
      obstacles = shapes.box { centre = { 8.4, 4 }, size = { 1, 20 } },
    }
    t.fails(1, function() run(grid, wall, { method = method }) end, "seal off a chamber")
    t.fails(2, function() run(grid, wall, { method = method, solver = "fft" }) end, "obstacle")
    t.fails(1, function() neap.run("cavity", { method = method, tol = 1e-9 }, { precision = "f32" }) end, "f32")
  end)

  test(method .. " runs every shipped flow, in low precision and with each solver too", function()
    for _, model in ipairs { "cavity", "poiseuille", "taylor_green", "cylinder", "heated_cavity", "smoke" } do
      neap.run(model, { method = method, n = 10 }, { steps = 3, precision = model == "cylinder" and "f16" or "f32" })
    end
    local expected = neap.run("cavity", { method = method, n = 12 }, { steps = 5 }).flow.u:values()
    for _, solver in ipairs { "jacobi", "gauss_seidel", "cg", "multigrid", "filter" } do
      t.near(
        neap.run("cavity", { method = method, n = 12, solver = solver }, { steps = 5 }).flow.u:values(),
        expected,
        1e-6
      )
    end
  end)

  test(method .. " gives the same flow on Vulkan, and with every pass split", function()
    local function flow(settings)
      return neap.run("smoke", { method = method, n = 20, obstacle = true }, settings).state.dye:values()
    end
    local plain = flow { steps = 4, stress = false }
    t.equal(flow { steps = 4, stress = true, threads = 3 }, plain)
    t.near(flow { steps = 4, stress = true, backend = "vulkan" }, plain, 1e-12)
  end)
end

for _, method in ipairs { "projection", "stam", "lbm" } do
  local how = { method = method }

  test(method .. " starts with the pressure of the fluid's weight, its inertia and its inlet's acceleration", function()
    local function first(grid, spec, exact)
      local found
      function spec.series(flow)
        found = found or small.largest(flow, function(c) return c.p - exact(c) end)
        return { error = found }
      end
      run(grid, neap.check.merge(spec, { viscosity = 0.01, density = 3, speed = 1, stop = { steps = 1 } }), how)
      return found
    end
    local box, ring = { cells = { 16, 8 }, size = { 2, 1 } }, { cells = { 64, 64 }, size = { 2 * pi, 2 * pi } }
    t.near(first(box, { force = { 0, -2 } }, function(c) return 6 * (0.5 - c.y) end), 0, 1e-5)
    local ramp = { left = neap.inlet(function(c) return c.t / 2 end), right = neap.outlet(5), rest = neap.slip() }
    t.near(first(box, ramp, function(c) return 5 + 1.5 * (2 - c.x) end), 0, 1e-5)
    ring.periodic = true
    local vortex = { u = function(c) return { sin(c.x) * cos(c.y), -cos(c.x) * sin(c.y) } end }
    t.near(first(ring, vortex, function(c) return 3 * (cos(2 * c.x) + cos(2 * c.y)) / 4 end), 0, 0.015)
  end)

  test(method .. " keeps the mean pressure of each sealed chamber, and so the force on a wall between two", function()
    local function round(x, radius) return shapes.circle { centre = { x, 0.5 }, radius = radius } end
    local function in_ring(c) return neap.lt(neap.norm(c.position - { 0.5, 0.5 }), 0.27) end
    local stirred = run({ cells = { 32, 32 }, size = { 1, 1 } }, {
      viscosity = 0.01,
      speed = 1,
      left = neap.inlet(0.3),
      right = neap.outlet(0),
      force = function(c) return { c.y ^ 2, 0 } end,
      p = function(c) return neap.where(in_ring(c), 0.5, 0) end,
      obstacles = round(0.5, 0.3) - round(0.52, 0.22),
      stop = { time = 0.5 },
    }, how)
    t.near(mean(stirred, function(c) return neap.where(in_ring(c) & neap.eq(c.solid, 0), c.p - 0.5, 0) end), 0, 1e-9)
    -- Each chamber is at rest, and half of its weight lies on the wall. One is across the periodic edge.
    local walls = { thin = { 0.51, 0.01 }, thick = { 1.5, 0.25 } }
    for name, wall in pairs(walls) do
      walls[name] = shapes.box { centre = { wall[1], 0.5 }, size = { wall[2], 2 } }
    end
    local divided = run({ cells = { 32, 16 }, size = { 2, 1 }, periodic = { "x" } }, {
      viscosity = 0.1,
      speed = 1,
      force = { 1, 0 },
      p = function(c) return neap.where(neap.gt(c.x, 0.51) & neap.lt(c.x, 1.5), 0, 2) end,
      obstacles = walls,
      stop = { time = 0.2 },
    }, how)
    t.near(divided.flow:force("thin").x, 2 + (0.865 + 0.88) / 2, 0.02)
  end)

  test(method .. " lets a vessel at 2 bar change nothing in the stream beside it, and names one that is fed", function()
    local cup = shapes.box { centre = { 1, 1 }, size = { 0.75, 1 } }
      - shapes.box { centre = { 1, 1 }, size = { 0.5, 0.75 } }
    local pore = shapes.box { centre = { 1.53, 0.28 }, size = { 0.3, 0.3 } }
      - shapes.box { centre = { 1.53125, 0.28125 }, size = { 0.06, 0.06 } }
    local grid, spec = { cells = { 32, 16 }, size = { 2, 1 } }, { viscosity = 0.05, stop = { time = 0.3 } }
    local function filled(excess, more)
      local function p(c) return 1e5 + neap.where(neap.lt(neap.abs(c.x - 1), 0.3) & neap.gt(c.y, 0.6), excess, 0) end
      return run(grid, neap.check.merge({ p = p, obstacles = { cup = cup, pore = pore } }, spec, more), how)
    end
    for _, sides in ipairs { { left = neap.inlet(1), right = neap.outlet(1e5) }, { bottom = neap.wall { 1, 0 } } } do
      local empty, full = filled(0, sides), filled(1e5, sides)
      t.equal(full.steps, empty.steps)
      t.near(full.flow:force "cup" - empty.flow:force "cup", { 0, -1e5 * 0.5 }, 1e-4)
      t.near(full.flow.p:at(24, 4), 1e5, method == "lbm" and 100 or 1e-6) -- Taking out sound shifts a lone cell.
    end
    t.fails(1, function() filled(0, { top = neap.inlet(1), right = neap.outlet(1e5) }) end, "x = 0.75 to 1.25")
  end)

  test(method .. " balances a given pressure again if the outlet's or the inlet's acceleration differs", function()
    local function first(spec)
      local function drop(flow) return { p = flow:probe({ 1, 0.5 }).p } end
      spec.u, spec.p = function(c) return { 6 * c.y * (1 - c.y), 0 } end, function(c) return 1.2 * (2 - c.x) end
      spec.viscosity, spec.speed, spec.series, spec.stop = 0.1, 1.5, drop, { steps = 1 }
      return run({ cells = { 64, 32 }, size = { 2, 1 } }, spec, how).series.p[1]
    end
    local function inlet(rate)
      return neap.inlet(function(c) return 6 * c.y * (1 - c.y) + rate * c.t end)
    end
    t.near(first { left = inlet(0), right = neap.outlet(100) }, 101.2, 0.06)
    t.near(first { left = inlet(3), right = neap.outlet(0) }, 4.2, 0.06)
  end)
end

test("the Fourier form of stable fluids leaves the vortex's pressure", function()
  local result = neap.run("taylor_green", { method = "stam", n = 64, dt = 0.01 }, { time = 0.05 })
  t.near(largest(result, function(c) return c.p - (cos(2 * c.x) + cos(2 * c.y)) / 4 end), 0, 0.01)
end)

test("a scalar's mistakes are named", function()
  local function with(scalar, name)
    run(
      { cells = { 4, 4 } },
      { viscosity = 1, speed = 1, scalars = { [name or "dye"] = scalar }, stop = { steps = 1 } }
    )
  end
  t.fails(2, function() with { difusivity = 1 } end, "did you mean 'diffusivity'")
  t.fails(2, function() with { diffusivity = -1 } end, "from 0")
  t.fails(2, function() with { buoyancy = 9.81 } end, "a vector of 2")
  t.fails(2, function() with({}, "p") end, "name")
end)
