-- Stable fluids under forces, wrong guesses of the speed, and backflow.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local test, sin, cos, pi = t.unstressed, neap.sin, neap.cos, math.pi

local function run(spec, options, settings)
  spec.method, spec.series_every = "stam", 1
  function spec.series(flow) return { speed = small.fastest(flow) } end
  return small.run(spec, options, settings)
end

test("an internal wave keeps its amplitude and its frequency", function()
  local frequency = 3 / math.sqrt(2)
  local result = run {
    viscosity = 1e-6,
    speed = 0.02,
    rest = neap.slip(),
    u = function(c) return 0.01 * neap.vec(sin(pi * c.x) * cos(pi * c.y), -cos(pi * c.x) * sin(pi * c.y)) end,
    scalars = { T = { start = function(c) return 290 + c.y end, buoyancy = { 0, 9 } } },
    stop = { time = 4 * pi / frequency },
  }
  t.near(neap.max(result.series.speed), 0.01, 2e-4)
  t.near(result.flow:probe { 0.5, 0 }.u.x, 0.01, 5e-4)
end)

test("layered water stays at rest beside a hill and a wall, and the hill feels its weight", function()
  local result = run {
    viscosity = 0.01,
    speed = 0.1,
    obstacles = neap.shapes.box { centre = { 0.5, 0.5 }, size = { 0.25, 0.5 } },
    scalars = { b = { start = function(c) return 5 + c.y end, buoyancy = { 0, 1 } } },
    stop = { time = 10 },
  }
  t.near(neap.max(result.series.speed), 0, 1e-6)
  t.near(result.flow:force(), { 0, -5.5 / 8 }, 1e-4)
end)

for _, version in ipairs { "grid", "fourier" } do
  test(("drag stops a flow, and rotation only turns it (%s)"):format(version), function()
    local function turned(u, drag, spin, time)
      return run({
        grid = { cells = { 16, 16 }, size = { 1, 1 }, periodic = true },
        viscosity = 1e-6,
        speed = 1,
        u = u,
        params = { drag = drag, spin = spin },
        force = function(c) return c.spin * neap.vec(c.u.y, -c.u.x) - c.drag * c.u end,
        stop = { time = time },
      }, { version = version }).flow:probe({ 0.25, 0 }).u
    end
    t.near(turned({ 1, 0 }, 1000, 0, 0.005), { math.exp(-5), 0 }, 1e-6)
    t.near(turned({ 1, 0 }, 0, 100, 0.2 * pi), { 1, 0 }, 1e-3)
    -- In 2-D the Coriolis force on eddies is a gradient, and changes nothing.
    local function eddies(c)
      local x, y = 2 * pi * c.x, 2 * pi * c.y
      return 1e-3 * neap.vec(sin(x) * cos(y), -cos(x) * sin(y))
    end
    t.near(turned(eddies, 0, 20, 1).x / turned(eddies, 0, 0, 1).x, 1, 0.05)
  end)
end

test("a fall in pressure drives the same parabola whatever the speed is taken to be", function()
  for _, speed in ipairs { 0.01, 1, 10 } do
    local result = run {
      viscosity = 0.1,
      speed = speed,
      left = neap.outlet(0.8),
      right = neap.outlet(0),
      stop = { steady = 1e-4 },
    }
    t.near(result.flow:probe { 0.5, 0.5 }.u.x, 1, 1e-3)
  end
end)

test("a force that swings faster than the fluid crosses a cell is followed", function()
  local result = run {
    grid = { cells = { 4, 4 }, periodic = true },
    viscosity = 1e-6,
    speed = 1,
    force = function(c) return { 50 * cos(50 * c.t), 0 } end,
    stop = { time = 1 },
  }
  t.near(result.flow:probe { 0, 0 }.u.x, math.sin(50), 0.01)
end)

local function wind(settings)
  return run({
    grid = { cells = { 32, 24 }, size = { 120, 90 } },
    viscosity = 1.5e-5,
    left = neap.inlet(10),
    right = neap.outlet(),
    top = neap.slip(),
    obstacles = neap.shapes.box { centre = { 90, 15 }, size = { 30, 30 } },
    stop = { time = 60 },
  }, nil, settings)
end

test("wind that blows back through an outlet stays bounded", function()
  local result = wind()
  t.equal(neap.min(result.flow:profile({ x = 119 }).u_x) < 0, true)
  t.near(neap.max(result.series.speed), 20, 10)
end)

test("a short last step leaves the force as it was", function()
  local whole = wind { steps = 20 }
  t.near(wind({ time = whole.time + 0.002 }).flow:force().x / whole.flow:force().x, 1, 0.005)
end)

test("the paper's form traces dye back, and so does not keep its total", function()
  -- Half a cell a step makes each value the mean of two.
  local spike = { dye = { start = function(c) return neap.where(neap.eq(c.index.x, 1), 1, 0) end } }
  local grid = { cells = { 6, 2 }, periodic = true }
  local carried = run({ grid = grid, viscosity = 1, u = { 1, 0 }, scalars = spike, stop = { steps = 2 } }, {
    form = "paper",
    dt = 0.5,
  })
  t.near(carried.state.dye:values { y = 0 }, { 0, 0.25, 0.5, 0.25, 0, 0 }, 1e-12)
  local stirred = run({ viscosity = 0.01, top = neap.wall { 1, 0 }, scalars = spike, stop = { time = 5 } }, {
    form = "paper",
  })
  t.equal(math.abs(neap.total(stirred.state.dye:values()) / 16 - 1) > 0.01, true)
end)

test("the drag on a towed body depends neither on where it is in a cell nor on the last step's length", function()
  local function drag(time)
    local disc = neap.shapes.circle { centre = { 3, 1.5 }, radius = 0.5 }
    local result = run {
      grid = { cells = { 48, 36 }, size = { 4, 3 } },
      viscosity = 0.025,
      obstacles = neap.body { shape = disc, position = function(now) return { -now, 0 } end },
      stop = { time = time },
    }
    return result.flow:force().x
  end
  -- The steps are 1/24 long, and a short last one covers a whole column of faces.
  local whole = drag(1)
  t.near(drag(1.003) / whole, 1, 0.03)
  t.near(drag(1.03) / whole, 1, 0.03)
end)
