-- Lattice Boltzmann under its defaults: coarse grids, stiff forces, wrong guesses of the speed, and sound.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local sin, cos, pi, vec = neap.sin, neap.cos, math.pi, neap.vec
local test, fastest, largest_error = t.unstressed, small.fastest, small.largest_error

local function run(grid, spec, options, settings)
  return small.run_on(grid, neap.check.merge({ method = "lbm" }, spec), options, settings)
end

local function parabola(c) return vec(4 * c.y * (1 - c.y), 0) end
local BOX = { cells = { 16, 16 }, size = { 1, 1 }, periodic = true }
local SLOT = { cells = { 2, 16 }, size = { 1 / 8, 1 }, periodic = { "x" } }

---The raw moment of some orders of the whole populations, about a velocity, with Hermite's polynomials.
local function central_moment(lattice, f, u, orders)
  local sum = 0
  for i, direction in ipairs(lattice.directions) do
    local term = f[i] + lattice.weights[i]
    for axis, order in ipairs(orders) do
      local c = direction[axis] - u[axis]
      term = term * (order == 0 and 1 or order == 1 and c or c ^ 2 - 1 / 3)
    end
    sum = sum + term
  end
  return sum
end

test("the default collision relaxes each central moment at its own rate", function()
  local lattice = require("neap.physics.methods.lbm.lattice").new "D3Q27"
  local f = lattice:each(function(i, _, weight) return weight * 0.3 * math.sin(i ^ 2) end)
  local drho, momentum = lattice:moments(f)
  local u = momentum / (1 + drho)
  local cell = { lattice = lattice, f = f, drho = drho, rho = 1 + drho, u = u, omega = 1.25, reynolds = 50 }
  cell.step_share = 1
  local after, trace = require "neap.physics.methods.lbm.central"(cell), 0
  for axis = 1, 3 do
    trace = trace + central_moment(lattice, f, u, vec(3, function(a) return a == axis and 2 or 0 end))
  end
  for code = 0, 26 do
    local orders = vec(code % 3, code // 3 % 3, code // 9)
    local before = central_moment(lattice, f, u, orders) - (neap.dot(orders, orders) == 4 and trace / 3 or 0)
    local kept = ({ [0] = 1, 1, 1 - 1.25, 1 - 8 / 9 })[neap.total(orders)] or 0
    t.near(central_moment(lattice, after, u, orders), kept * before, 1e-15)
  end
end)

test("a parabolic inlet gives Poiseuille's flow at any cell Reynolds number", function()
  -- The error is of second order, and greatest in the inlet's first cells.
  for reynolds, limit in pairs { [0.625] = 1.5 / 16 ^ 2, [8] = 1 / 16 ^ 2, [12] = 1 / 16 ^ 2, [100] = 1 / 16 ^ 2 } do
    local spec = { viscosity = 1 / 16 / reynolds, speed = 1, u = parabola, stop = { steady = 1e-5 } }
    spec.left, spec.right = neap.inlet(parabola), neap.outlet(0)
    t.near(largest_error(run({ cells = { 32, 16 }, size = { 2, 1 } }, spec), parabola), 0, limit)
  end
end)

test("the cavity at Re 1000 needs only 48 cells", function()
  t.near(neap.run("cavity", { re = 1000, n = 48, method = "lbm" }).results.error, 0, 0.03)
end)

test("a collision that fails is stopped, with the place and what would serve", function()
  for collision, words in pairs { bgk = "lattice speed", regularized = "zigzags from cell to cell at (" } do
    local options = { re = 1000, n = 48, method = "lbm", collision = collision, smagorinsky = 1e-9 }
    t.fails(1, function() neap.run("cavity", options) end, words, "collision=central")
  end
  local own = { collide = function(cell) return cell.equilibrium() end, walled = 5 }
  local spec = { viscosity = 0.01, top = neap.wall { 1, 0 }, lbm = { collision = own }, stop = { steps = 1 } }
  t.fails(1, function() run(SLOT, spec) end, "is 6.25, past the collision's limit of 5")
end)

test("drag of any stiffness stops the fluid, and rotation only turns it", function()
  local function moved(force, time)
    local result = run(BOX, { viscosity = 0.01, u = { 1, 0 }, speed = 1, force = force, stop = { time = time } })
    return result.flow:probe({ 0.5, 0.5 }).u, result.time
  end
  t.near(moved(function(c) return -1000 * c.u end, 0.1), { 0, 0 }, 1e-12)
  local slowed, time = moved(function(c) return -1000 * neap.norm(c.u) * c.u end, 0.1)
  t.near(slowed * (1 + 1000 * time), { 1, 0 }, 0.01)
  local turned, angle = moved(function(c) return vec(c.u.y, -c.u.x) end, 10)
  t.near(turned, { cos(angle), -sin(angle) }, 1e-4)
  t.near(neap.norm(turned), 1, 1e-12)
end)

test("a drag that is no force at rest still balances a push", function()
  local function force(c) return vec(1, 0) - 1e6 * neap.norm(c.u) * c.u end
  local result = run(BOX, { viscosity = 1e-3, speed = 1e-2, force = force, stop = { time = 0.2 } })
  t.near(result.flow:probe({ 0.5, 0.5 }).u, { 1e-3, 0 }, 1e-6)
end)

test("a stiff source reaches its level", function()
  local scalars = { T = { source = function(c) return 1000 * (1 - c.T) end } }
  local result = run(SLOT, { viscosity = 0.01, top = neap.wall { 1, 0 }, scalars = scalars, stop = { time = 0.2 } })
  t.near(result.state.T:at(1, 8), 1, 1e-9)
end)

test("a slow internal wave keeps its frequency and its height", function()
  local function mode(c) return 0.01 * vec(sin(pi * c.x) * cos(pi * c.y), -cos(pi * c.x) * sin(pi * c.y)) end
  local result = run({ cells = { 24, 24 }, size = { 1, 1 } }, {
    viscosity = 1e-6,
    speed = 0.02,
    rest = neap.slip(),
    u = mode,
    scalars = { b = { start = function(c) return 9 * c.y end, buoyancy = { 0, 1 } } },
    stop = { time = 2 * pi * math.sqrt(2) / 3 },
  })
  t.near(largest_error(result, mode), 0, 2e-4)
end)

t.both("layered fluid stays at rest over a hill", function()
  local result = run({ cells = { 32, 16 }, size = { 200, 100 }, periodic = { "x" } }, {
    viscosity = 1e-6,
    speed = 0.01,
    rest = neap.slip(),
    obstacles = neap.shapes.circle { centre = { 100, -30 }, radius = 70 },
    scalars = { b = { start = function(c) return 1e-3 * neap.tanh(c.y / 30 - 1) end, buoyancy = { 0, 1 } } },
    stop = { steps = 30 },
  })
  t.near(fastest(result.flow), 0, 1e-8) -- The tolerance of the first pressure, times the speed of a wave.
end)

test("a guess of the speed that is ten times off gives the same flow", function()
  local function late(c) return { neap.where(neap.gt(c.t, 1), 1, 0), 0 } end
  local flows = {
    lid = function() return { top = neap.wall { 1, 0 } } end,
    late_lid = function() return { top = neap.wall(late) } end,
    stirred = function() return { force = function(c) return { 0.3 * cos(pi * c.y), 0 } end } end,
  }
  for name, make in pairs(flows) do
    local found = {}
    for n, speed in ipairs { 0.8, 0.08, 8 } do
      local spec = make()
      spec.viscosity, spec.speed, spec.stop = 0.004, speed, { time = 6 }
      found[n] = run({ cells = { 24, 24 }, size = { 1, 1 } }, spec).flow:profile({ x = 0.5 }).u_x
      t.near(found[n], found[1], 0.01, name)
    end
  end
end)

test("the step follows a parameter or a velocity that the script sets", function()
  local function hurry(flow, time) flow.state.lid = time > 1 and 1 or 0.05 end
  local spec = { viscosity = 0.02, speed = 0.05, params = { lid = 0.05 }, after_step = hurry, stop = { time = 60 } }
  spec.top = neap.wall(function(c) return { c.lid, 0 } end)
  t.near(largest_error(run(SLOT, spec), function(c) return { c.y, 0 } end), 0, 1e-4)
  local function kick(flow) return flow.state.step == 3 and flow.u:set { 0, 30 } end
  local kicked = run(BOX, { viscosity = 0.001, u = { 1, 0 }, after_step = kick, stop = { steps = 9 } })
  t.near(kicked.flow:probe({ 0.5, 0.5 }).u, { 0, 30 }, 1e-9)
end)

test("the drag goes on smoothly as the step changes", function()
  local spec = { viscosity = 0.005, speed = 0.3, force = { 0.1, 0 }, stop = { time = 12 } }
  local last, changes, worst = nil, 0, 0
  spec.obstacles = neap.shapes.circle { centre = { 2, 2 }, radius = 0.5 }
  function spec.after_step(flow, _, dt)
    local drag = flow:force().x
    if last and dt ~= last.dt then changes = changes + 1 end
    if changes > 0 then worst = math.max(worst, math.abs(drag / last.drag - 1)) end
    last = { drag = drag, dt = dt }
  end
  run({ cells = { 40, 40 }, size = { 4, 4 }, periodic = true }, spec)
  assert(changes >= 2, "the flow outgrows its step")
  t.near(worst, 0, 0.05, "the change in one step") -- The error of so coarse a grid depends that much on the step.
end)

test("a viscosity may vary with place or with shear, and les adds to it", function()
  local function couette(spec)
    spec.top, spec.stop = neap.wall { 1, 0 }, { steady = 1e-6 }
    return run(SLOT, spec)
  end
  local function bent(c) return { neap.log(1 + 3 * c.y) / math.log(4), 0 } end
  t.near(largest_error(couette { viscosity = function(c) return 0.1 + 0.3 * c.y end }, bent), 0, 0.003)
  t.near(largest_error(couette { viscosity = 0.1, les = function(_, c) return 0.3 * c.y end }, bent), 0, 0.003)
  -- The stress (0.05 + 0.05 s) s falls linearly to the middle, for shear s.
  local function thickening(c) return 0.05 + 0.05 * neap.abs(neap.derivative(c, "u", "y").x) end
  local flow = run(SLOT, { viscosity = thickening, force = { 1, 0 }, speed = 1, stop = { steady = 1e-6 } }).flow
  local shear = 16 * (flow.u:at(0, 4).x - flow.u:at(0, 3).x)
  t.near(0.05 * (1 + shear) * shear, 0.25, 0.003)
  t.fails(1, function() couette { viscosity = function(c) return 0.1 - c.t * c.y end } end, "`viscosity`", "cell (")
  t.fails(2, function() neap.run("cavity", { method = "lbm", les = "vreman", smagorinsky = 0.1 }) end, "leave out one")
end)

local function pulsating(length, omega, time)
  return run({ cells = { 8 * length, 8 }, size = { length, 1 } }, {
    viscosity = 0.01,
    speed = 2.25,
    params = { frequency = omega },
    left = neap.inlet(function(c) return 6 * c.y * (1 - c.y) * (1 + 0.5 * sin(c.frequency * c.t)) end),
    right = neap.outlet(0),
    stop = { time = time },
    series = function(flow) return { flux = neap.total(flow:profile({ x = length - 0.5 }).u_x) / 8 } end,
    series_every = 10,
  })
end

test("sound that spoils a long pulsating channel stops it, and a little is mended", function()
  t.fails(1, function() pulsating(20, 10, 40) end, "sound spoils the answer", "lattice_speed", "method=projection")
  t.fails(1, function() pulsating(20, 10, 0.5) end, "sound spoils the answer") -- It ends within a few crossings.
  local series = pulsating(2, 2, 20).series
  local swing = neap.oscillation(series.time, series.flux, 12)
  t.near({ swing.min, swing.max }, { 0.5, 1.5 }, 0.015)
end)

test("a sudden change at a side or in the force leaves no ringing", function()
  local function after_change(spec, measure)
    local worst = 0
    spec.viscosity, spec.speed, spec.stop = 0.01, 1, { time = 6 }
    function spec.after_step(flow, time) worst = math.max(worst, time > 2.5 and math.abs(measure(flow)) or 0) end
    run({ cells = { 64, 8 }, size = { 8, 1 } }, spec) -- Sound crosses it in a unit of time or so.
    return worst
  end
  local function step(c) return neap.where(neap.gt(c.t, 1), 1, 0.5) end
  local stream = { left = neap.inlet(step), right = neap.outlet(0), rest = neap.slip() }
  local function excess(flow) return flow.u:at(60, 4).x - 1 end
  t.near(after_change(stream, excess), 0, 0.015, "the speed") -- A mean of 1.2% between two surveys is let pass.
  local pushed = { left = neap.outlet(function(c) return 1e5 + step(c) end), right = neap.outlet(1e5) }
  t.near(after_change(pushed, function(flow) return flow.p:at(32, 4) - 1e5 - 63 / 128 end), 0, 0.02, "p midway")
  local tilted = { force = function(c) return { step(c) / 8, 0 } end }
  t.near(after_change(tilted, function(flow) return flow.p:at(63, 4) - flow.p:at(0, 4) - 63 / 64 end), 0, 0.01, "p")
end)

test("the step suits an oscillating drive from the start", function()
  -- Between slip walls the stream is uniform, and the pressure falls along it by its acceleration.
  local drives = {
    inlet = { left = neap.inlet(function(c) return sin(c.t) end), right = neap.outlet(1e5) },
    outlets = { left = neap.outlet(function(c) return 1e5 + 4 * cos(c.t) end), right = neap.outlet(1e5) },
  }
  for name, spec in pairs(drives) do
    spec.viscosity, spec.speed, spec.rest, spec.stop = 0.01, 1, neap.slip(), { time = 7 }
    function spec.after_step(flow, time)
      t.near(flow.u:at(28, 1).x, sin(time), 0.015, name)
      t.near((flow.p:at(0, 1) - flow.p:at(24, 1)) / 3, cos(time), 0.03, name)
    end
    run({ cells = { 32, 4 }, size = { 4, 0.5 } }, spec)
  end
end)

test("the drag follows a corner or a jump in the inflow, with no spike and no zigzag", function()
  local function loads(method, inflow, from)
    local series = run({ cells = { 64, 40 }, size = { 8, 5 } }, {
      method = method,
      viscosity = 0.2,
      speed = 2,
      params = { late = 0 },
      left = neap.inlet(inflow),
      right = neap.outlet(0),
      rest = neap.slip(),
      obstacles = neap.shapes.circle { centre = { 4, 2.5 }, radius = 0.5 },
      stop = { time = 2 },
      after_step = function(flow, time) flow.state.late = time > 1 and 1 or 0 end,
      series = function(flow) return { drag = flow:force().x } end,
      series_every = 1,
    }).series
    local kept = {}
    for n, time in ipairs(series.time) do
      if time > from then table.insert(kept, { time, series.drag[n] }) end
    end
    return kept
  end
  local function compare(name, inflow, from, limit)
    local expected, found = loads("projection", inflow, 0), loads("lbm", inflow, from)
    local n = 2
    for m, row in ipairs(found) do
      while n < #expected and expected[n][1] < row[1] do
        n = n + 1
      end
      local before, after = neap.vec(expected[n - 1]), neap.vec(expected[n])
      local drag = (before + (after - before) * (row[1] - before[1]) / (after[1] - before[1]))[2]
      t.near(row[2] / drag, 1, limit, name)
      if row[1] > 1.5 then t.near((found[m - 2][2] + row[2]) / found[m - 1][2], 2, 0.01, name .. ": the zigzag") end
    end
  end
  compare("a corner", function(c) return neap.min(c.t, 1) end, 1.1, 0.15)
  compare("a jump", function(c) return neap.where(neap.gt(c.t, 1), 1, 0) end, 1.3, 0.1)
  compare("a parameter", function(c) return c.late end, 1.3, 0.1)
end)

---A bell of unit height and its rate, at a time that is counted in its half-widths.
local function bell(s) return neap.exp(-s ^ 2), -2 * s * neap.exp(-s ^ 2) end

test("the pressure follows a change that is over within a crossing, and the step then comes back", function()
  -- Between slip walls the stream is uniform, and the pressure falls along it by its acceleration. Sound crosses it
  -- in 0.6 at the flow's own step.
  local function ramp(s) return (1 - cos(pi * neap.min(s, 1))) / 2, pi / 2 * sin(pi * neap.min(s, 1)) end
  local function steady() return 1, 0 end
  local function gust(time)
    local height, rate = bell(10 * (time - 4))
    return 1 + 0.05 * height, 0.5 * rate
  end
  local function start(time)
    local height, rate = ramp(5 * time)
    return height, 5 * rate
  end
  -- The limits are shares of the peak. At the corners of a cosine's rate, the pressure lags by up to a crossing.
  for name, case in pairs {
    gust = { inflow = gust, outlet = steady, peak = 2 * math.sqrt(0.5 / math.exp(1)), limit = 0.03 },
    start = { inflow = start, outlet = steady, peak = 4 * 5 * pi / 2, limit = 0.06 },
    outlet = { inflow = steady, outlet = gust, peak = 0.05, limit = 0.03 },
  } do
    local spec = { viscosity = 0.01, speed = 1.1, rest = neap.slip(), stop = { time = 7 } }
    spec.left = neap.inlet(function(c) return (case.inflow(c.t)) end)
    spec.right = neap.outlet(function(c) return 1e5 + case.outlet(c.t) end)
    function spec.after_step(flow, time)
      local drop = (flow.p:at(0, 1) - flow.p:at(31, 1)) * 32 / 31
      t.near(drop, 4 * select(2, case.inflow(time)), case.limit * case.peak, name)
    end
    t.near(run({ cells = { 32, 4 }, size = { 4, 0.5 } }, spec).state.dt, 0.1 / 8 / 1.1, 1e-12, name .. ": the step")
  end
end)

test("the pressure follows a ramp that the script makes with a parameter, and noise in one costs no steps", function()
  local function drive(inflow, check)
    local spec = { viscosity = 0.01, speed = 1.1, rest = neap.slip(), params = { inflow = 0.7 }, stop = { time = 7 } }
    spec.left, spec.right = neap.inlet(function(c) return c.inflow end), neap.outlet(0)
    function spec.after_step(flow, time)
      check(time, (flow.p:at(0, 1) - flow.p:at(63, 1)) * 64 / 63 / 4)
      flow.state.inflow = inflow(time)
    end
    return run({ cells = { 64, 4 }, size = { 4, 0.25 } }, spec).state
  end
  -- Each is over in under two crossings. A corner comes with no warning, and takes a quarter of one to settle.
  for name, case in pairs {
    tanh = function(s) return (1 + neap.tanh(4 * s - 2)) / 2, 2 * (1 - neap.tanh(4 * s - 2) ^ 2) end,
    cosine = function(s) return (1 - cos(pi * neap.clamp(s, 0, 1))) / 2, pi / 2 * sin(pi * neap.clamp(s, 0, 1)) end,
    line = function(s) return neap.clamp(s, 0, 1), s > 0 and s < 1 and 1 or 0 end,
  } do
    drive(function(time) return 0.7 + 0.3 * case(time - 4) end, function(time, acceleration)
      local s = time - 4
      local has_just_turned = name ~= "tanh" and s > 0 and s < 2 and s % 1 < 0.15
      if not has_just_turned then t.near(acceleration / 0.3, select(2, case(s)), 0.1 * select(2, case(0.5)), name) end
    end)
  end
  math.randomseed(1)
  t.near(drive(function() return 0.7 + 1e-4 * math.random() end, function() end).step * 0.1 / 16 / 1.1, 7, 0.1)
end)

test("a slight ripple on a stream has its pressure", function()
  local amplitude, frequency = 0.1, 1.6 -- Its pressure is above the stream's dynamic one.
  local spec = { viscosity = 0.01, speed = 1.1, u = { 1, 0 }, rest = neap.slip(), stop = { time = 8 } }
  spec.left, spec.right = neap.inlet(function(c) return 1 + amplitude * sin(frequency * c.t) end), neap.outlet(0)
  function spec.after_step(flow, time)
    local share = flow.p:at(0, 1) / (4 * 31.5 / 32 * amplitude * frequency)
    if time > 4 then t.near(share, cos(frequency * time), 0.1) end
  end
  run({ cells = { 32, 4 }, size = { 4, 0.5 } }, spec)
end)

test("a quick ramp gives a cylinder the load that projection does, in the stream or towed", function()
  local function peak_load(method, is_towed)
    local function phase(time) return pi * neap.clamp((time - 2) / 0.5, 0, 1) end -- Under two crossings.
    local function position(time) -- It goes too short a way for the grid's ripple to show.
      return { 0.005 * ((phase(time) - sin(phase(time))) / pi / 2 + 2 * math.max(time - 2.5, 0)), 0 }
    end
    local spec = { method = method, viscosity = 0.04, speed = 2, rest = neap.slip(), stop = { time = 2.6 } }
    local disc, peak = neap.shapes.circle { centre = { 2, 1.5 }, radius = 0.5 }, 0
    spec.obstacles = is_towed and neap.body { shape = disc, position = position } or disc
    if not is_towed then
      spec.left, spec.right = neap.inlet(function(c) return (1 - cos(phase(c.t))) / 2 end), neap.outlet(0)
    end
    function spec.after_step(flow) peak = math.max(peak, math.abs(flow:force().x)) end
    run({ cells = { 96, 48 }, size = { 6, 3 } }, spec, method == "projection" and { dt = 0.01 } or nil)
    return peak
  end
  for _, is_towed in ipairs { false, true } do
    t.near(peak_load("lbm", is_towed) / peak_load("projection", is_towed), 1, 0.04)
  end
end)

test("a sudden start has its flux everywhere at once", function()
  local spec = { viscosity = 0.01, left = neap.inlet(1), right = neap.outlet(0), rest = neap.slip() }
  spec.stop = { steps = 20 }
  t.near(neap.total(run({ cells = { 64, 8 }, size = { 8, 1 } }, spec).flow:profile({ x = 7 }).u_x) / 8, 1, 1e-9)
end)

t.long(test)("a wall may follow a time series, or the fluid beside it", function()
  local lid = neap.time_series { { 0, 0, 0 }, { 1, 1, 0 }, { 20, 1, 0 } }
  local spec = { viscosity = 0.2, speed = 0.1, top = neap.wall(lid), stop = { time = 20 } }
  t.near(largest_error(run(SLOT, spec), function(c) return { c.y, 0 } end), 0, 1e-6)
  -- The floor moves at half the speed of the cell above it, so the line meets zero half a cell below the floor.
  spec.bottom = neap.wall(function(c) return { c.u.x / 2, 0 } end)
  t.near(largest_error(run(SLOT, spec), function(c) return { (c.y + 1 / 32) / (1 + 1 / 32), 0 } end), 0, 1e-6)
end)

test("a stagnation flow goes on stretching as it leaves by an outlet", function()
  local function exact(c) return vec(c.x, -c.y) end
  local result = run({ cells = { 16, 16 }, size = { 1, 1 } }, {
    viscosity = 0.1,
    speed = 1,
    top = neap.inlet(exact),
    right = neap.outlet(function(c) return -(c.x ^ 2 + c.y ^ 2) / 2 end),
    rest = neap.slip(),
    stop = { time = 8 },
  })
  t.near(largest_error(result, exact), 0, 0.005)
end)

test("gusts round a house leave by the outlet, and are not taken for sound", function()
  local result = run({ cells = { 64, 24 }, size = { 320, 120 } }, {
    viscosity = 1.5e-5,
    speed = 20,
    left = neap.inlet(function(c) return 10 + sin(c.t / 50) end),
    right = neap.outlet(0),
    top = neap.slip(),
    obstacles = neap.shapes.box { centre = { 80, 15 }, size = { 30, 30 } },
    stop = { time = 600 },
    series = function(flow) return { speed = fastest(flow) } end,
  })
  t.near(neap.max(result.series.speed), 30, 20)
end)

t.long(test)("a wake at the outlet stays bounded in a gust's short steps", function()
  local function fastest_in(grid, house, viscosity, width, time)
    return neap.max(run(grid, {
      viscosity = viscosity,
      speed = 2,
      left = neap.inlet(function(c) return 1 + 0.3 * bell((c.t % 20 - 15) / width) end),
      right = neap.outlet(0),
      top = neap.slip(),
      obstacles = neap.shapes.box(house),
      stop = { time = time },
      series = function(flow) return { speed = fastest(flow) } end,
      series_every = 50,
    }).series.speed)
  end
  -- The same multiples of the stream as in the test above.
  local square, cube = { centre = { 3, 0.75 }, size = { 1.5, 1.5 } }, { centre = { 2, 0.5, 0.9 }, size = { 1, 1, 1 } }
  t.near(fastest_in({ cells = { 48, 20 }, size = { 12, 5 } }, square, 1e-7, 3, 60), 3, 2)
  t.near(fastest_in({ cells = { 24, 10, 8 }, size = { 6, 2.5, 2 } }, cube, 0.006, 0.05, 16), 3, 2)
end)

test("fluid that is shut in is an error", function()
  local spec = { viscosity = 0.5, left = neap.inlet(1), right = neap.outlet(), stop = { time = 100 } }
  spec.obstacles = neap.shapes.box { centre = { 8, 4 }, size = { 2, 20 } }
  t.fails(1, function() run({ cells = { 16, 8 } }, spec) end, "a way from the inlet to the outlet")
  spec.obstacles, spec.right = nil, neap.inlet(-0.5)
  t.fails(1, function() run({ cells = { 16, 8 } }, spec) end, "balance the inlets")
end)
