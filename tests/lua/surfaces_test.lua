-- Scalars on bodies, and what is measured along a surface.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local run, test, where, pi = small.run, t.unstressed, neap.where, math.pi
local shapes = neap.shapes

local function disc(radius, centre) return shapes.circle { centre = centre or { 0, 0 }, radius = radius } end

local function holding(shape, boundary) return neap.body { shape = shape, scalars = { T = boundary } } end

-- Leaves the velocity and the pressure as they were given.
local function frozen() return { dt = 0.05, step = function() end } end

-- Between radii 1 and 2, with n cells in the gap.
local function ring(n)
  local cells = 4 * n + 4
  return { cells = { cells, cells }, size = { cells / n, cells / n }, origin = { -2 - 2.11 / n, -2 - 1.87 / n } }
end
local OUTSIDE = shapes.box { centre = { 0, 0 }, size = { 9, 9 } } - disc(2)

-- It is harmonic, and its slope at radius 1 is -1.
local function warmth(c)
  local square = neap.max(c.x ^ 2 + c.y ^ 2, 0.1)
  return 0.3 * c.x * (1 + 1 / square) - neap.log(square) / 2
end

local function conduction(n, inner)
  local flow = run({
    grid = ring(n),
    method = frozen,
    viscosity = 1,
    speed = 1,
    scalars = { T = { diffusivity = 2, start = warmth } },
    obstacles = { inner = holding(disc(1), inner), outer = holding(OUTSIDE, neap.dirichlet(warmth)) },
    stop = { time = 0.5 },
  }).flow
  local error = flow.kind:max("error", function(c) return where(neap.gt(c.solid, 0), 0, neap.abs(c.T - warmth(c))) end)
  return flow, error(flow)
end

local function largest_error(columns, title, exact)
  local most = 0
  for n, value in ipairs(columns[title]) do
    most = math.max(most, math.abs(value - exact(columns.x[n], columns.y[n], columns.z and columns.z[n])))
  end
  return most
end

test("a value on a curved body is second order, and so is its flux", function()
  local coarse, coarse_error = conduction(6, neap.dirichlet(warmth))
  local fine, fine_error = conduction(12, neap.dirichlet(warmth))
  t.near(math.log(coarse_error / fine_error, 2), 2, 0.3, "the order")
  t.near(math.log((coarse:flux("T", "inner") - 4 * pi) / (fine:flux("T", "inner") - 4 * pi), 2), 2, 0.3, "the flux's")
  t.near({ fine:flux("T", "outer"), fine:flux "T" }, { -4 * pi, 0 }, 0.01)
  t.near(largest_error(fine:surface "inner", "T_flux", function() return 2 end), 0, 0.04, "the local flux")
end)

test("a slope acts on the true area of a body, and not on its staircase", function()
  local flow, error = conduction(12, neap.neumann(1))
  t.near(flow:flux("T", "inner") / (4 * pi), 1, 0.01)
  t.near(error, 0, 0.03)
  t.near(largest_error(flow:surface "inner", "T", function(x) return 0.6 * x end), 0, 0.03, "the value there")
end)

for _, method in ipairs { "projection", "lbm", "stam" } do
  test(method .. " holds a wall thinner than a cell at its value, from both sides", function()
    local flow = run({
      grid = { cells = { 4, 8 }, size = { 0.5, 1 }, periodic = { "x" } },
      method = method,
      viscosity = 0.1,
      speed = 1,
      scalars = { T = { diffusivity = 1, rest = neap.dirichlet(0) } },
      obstacles = holding(shapes.box { centre = { 0, 0.35 }, size = { 9, 0.02 } }, neap.dirichlet(1)),
      stop = { time = 1 },
    }).flow
    t.near({ flow:probe({ 0.2, 0.17 }).T, flow:probe({ 0.2, 0.68 }).T }, { 0.5, 0.5 }, 1e-6)
    local below, above = 0.5 / 0.34, 0.5 / 0.64
    t.near({ flow:flux "T", flow:flux("T", "bottom"), flow:flux("T", "top") }, { below + above, -below, -above }, 1e-5)
    local wall = flow:surface()
    t.equal(wall.part, { 1, 1, 1, 1, 2, 2, 2, 2 })
    t.near(largest_error(wall, "T_flux", function(_, y) return 2 * (y < 0.35 and below or above) end), 0, 1e-3)
  end)
end

test("the fluid gains what each body gives, also where two touch and the fluid is buoyant", function()
  local gained = { 0, 0 }
  local result = run {
    viscosity = 0.02,
    speed = 1,
    scalars = { T = { diffusivity = 0.02, buoyancy = { 0, 5 }, source = 0.5 } },
    obstacles = {
      holding(disc(0.17, { 0.6, 0.3 }), neap.dirichlet(function(c) return 1 + c.t end)),
      holding(shapes.box { centre = { 0.5, 0 }, size = { 2, 0.3 } }, neap.neumann(function(c) return -c.t end)),
    },
    after_step = function(flow, _, dt)
      gained = { gained[1] + dt * flow:flux("T", 1), gained[2] + dt * flow:flux("T", 2) }
    end,
    stop = { time = 1 },
  }
  local in_fluid = result.flow.kind:mean("heat", function(c) return where(neap.gt(c.solid, 0), 0, c.T - 0.5) end)
  t.near(in_fluid(result.flow), gained[1] + gained[2], 1e-6)
  t.near(gained[2] / -0.01, 0.85, 0.08, "the floor's wet length")
end)

-- A disc, n cells across, is towed for a unit of time. Gives what `held` has gained in the second half, what the flux
-- says, and its values then. If steps end at t = 0.5, the disc then covers the same pattern of cells as at the end.
local function towed(spec, n, boundary, held, settings)
  local said, fluxes, first, heat = 0, {}, nil, nil
  local function path(time) return { -time, 0 } end
  spec.grid, spec.viscosity, spec.speed = { cells = { 4 * n, 3 * n }, size = { 4, 3 } }, 0.1, 1
  spec.scalars = { T = { diffusivity = 0.1 } }
  spec.stop = { time = 1.2, when = function(flow) return flow.state.t > 1 - 1e-9 end } -- It ends with a whole step.
  spec.obstacles = neap.body { shape = disc(0.5, { 2.53, 1.48 }), position = path, scalars = { T = boundary } }
  function spec.after_step(flow, _, dt)
    if not heat then
      local kind, state = flow:extend { distance = flow.moving.cover.names.body_distance }
      heat = kind:sum("heat", function(c) return (held and held(c) or c.T) * c.dx ^ 2 end):bind(state)
    end
    if first then
      said, fluxes[#fluxes + 1] = said + dt * flow:flux "T", flow:flux "T"
    end
    if not first and flow.state.t > 0.5 - dt / 2 then first = heat() end
  end
  run(spec, nil, settings)
  return heat() - first, said, fluxes
end

local function by_share(c)
  local x = neap.clamp(c.distance / (2.5 * c.dx), 0, 1)
  return (1 - (1 - x) ^ 2 * (1 - 2.5 * x)) * (c.T - 1)
end

for name, spec in pairs {
  lbm = { method = "lbm" },
  stam = { method = "stam" },
  ["projection, which takes some steps again"] = {
    force = function(c) return { 0, where(neap.gt(c.t, 0.7), 30 * c.T, 0) } end,
  },
} do
  test("the flux from a towed body is what the fluid gains, under " .. name, function()
    local gained, said = towed(spec, 8, neap.dirichlet(1), by_share)
    t.near(said / gained, 1, 1e-5)
  end)
end

test("the flux from a towed body keeps its sum when frames cut steps short", function()
  local gained, said = towed({ method = "stam" }, 8, neap.dirichlet(1), by_share, { every_time = 0.19 })
  t.near(said / gained, 1, 1e-5)
end)

for _, method in ipairs { "stam", "projection" } do
  test("a drifting cylinder has Carslaw and Jaeger's flux however short the last step is, under " .. method, function()
    local function path(time) return { 0.8 * time, 0.6 * time } end
    local function drift(stop)
      local last
      local flow = run({
        grid = { cells = { 48, 48 }, size = { 4.8, 4.8 }, periodic = true },
        method = method,
        viscosity = 0.02,
        u = { 0.8, 0.6 },
        scalars = { T = { diffusivity = 0.1 } },
        obstacles = neap.body { shape = disc(1, { 2, 2 }), position = path, scalars = { T = neap.dirichlet(1) } },
        after_step = function(_, _, dt) last = dt end,
        stop = stop,
      }).flow
      local tau = 0.1 * flow.state.t -- Their series for a short time.
      local exact = 0.2 * pi * (1 / math.sqrt(pi * tau) + 1 / 2 - math.sqrt(tau / pi) / 4 + tau / 8)
      return flow:flux "T" / exact, flow.state.t, last
    end
    local whole, time, dt = drift { time = 2, when = function(flow) return flow.state.t > 1 end }
    t.near(whole, 1, 0.02)
    for _, share in ipairs { 0.01, 0.2 } do
      t.near(drift { time = time + share * dt }, whole, 0.002, ("after %g of a step"):format(share))
    end
  end)
end

test("the flux from a towed body does not ripple as it crosses cells, and the shares keep its total", function()
  local gained, said, fluxes = towed({ projection = { dt = 1 / 72 } }, 12, neap.dirichlet(1))
  t.near(said / gained, 1, 0.01)
  for n = 2, #fluxes do -- The true flux falls by under 1% in a step. Counted by whole cells it jumps by 10%.
    t.near(fluxes[n] / fluxes[n - 1], 1, 0.03)
  end
end)

test("the flux from a towed body leaves out the pattern that the body itself carries", function()
  local pattern = neap.dirichlet(function(c) return 1 + (c.x + c.t - 2.53) end)
  local gained, said = towed({ projection = { dt = 1 / 96 } }, 16, pattern)
  t.near(said / gained, 1, 0.01)
end)

test("a turning cylinder whose value is raised between two steps gives Carslaw and Jaeger's heat", function()
  local given, raised = 0, nil
  run {
    grid = ring(10),
    viscosity = 0.1,
    params = { heat = 0 },
    scalars = { T = { diffusivity = 0.1 } },
    obstacles = neap.body { shape = disc(1), angle = math.deg, scalars = { T = neap.dirichlet "heat" } },
    after_step = function(flow, time, dt)
      given = given + dt * flow:flux "T"
      if raised then return end
      raised, flow.state.heat = time, 1
      t.equal(flow:flux "T", 0, "the flux in the step before")
    end,
    stop = { time = 1 },
  }
  local tau = 0.1 * (1 - raised) -- Their series for a short time.
  t.near(given / (2 * pi * (2 * math.sqrt(tau / pi) + tau / 2 - math.sqrt(tau ^ 3 / pi) / 6)), 1, 0.02)
end)

test("the fluid gains what the slope on a towed body gives", function()
  local function in_fluid(c) return where(neap.eq(c.solid, 0), c.T, 0) end
  local gained = towed({ projection = { dt = 1 / 96 } }, 16, neap.neumann(1), in_fluid)
  t.near(gained / (0.1 * pi * 0.5), 1, 0.03)
end)

test("a side's rows have what its boundary gives, and their fluxes add up to its own", function()
  local function given(c) return 300 + c.x + 2 * c.z end
  local flow = run({
    grid = { cells = { 5, 4, 6 }, size = { 1, 2, 3 } },
    method = frozen,
    viscosity = 1,
    speed = 1,
    scalars = { T = { start = 290, diffusivity = 0.5, bottom = neap.dirichlet(given), top = neap.neumann(given) } },
    stop = { steps = 1 },
  }).flow
  local function exact(x, _, z) return 300 + x + 2 * z end
  local bottom = flow:surface "bottom"
  t.near(largest_error(bottom, "T", exact), 0, 1e-10)
  t.near(neap.dot(bottom.T_flux, bottom.area), flow:flux("T", "bottom"), 1e-10)
  t.near(largest_error(flow:surface("top", { x = 0.7 }), "T_flux", function(...) return exact(...) / 2 end), 0, 1e-10)
  t.near(largest_error(flow:surface "left", "T_flux", function() return 0 end), 0, 1e-10)
end)

test("a steady state waits for a body's value to change", function()
  local late = neap.dirichlet(function(c) return where(neap.gt(c.t, 9), 1, 0) end)
  local flow = run({
    grid = { cells = { 8, 8 }, size = { 1, 1 } },
    method = frozen,
    viscosity = 1,
    speed = 1,
    scalars = { T = { diffusivity = 0.3 } },
    obstacles = holding(disc(0.3, { 0.5, 0.5 }), late),
    stop = { steady = 1e-3 },
  }).flow
  t.near(flow:probe({ 0.1, 0.1 }).T, 1, 2e-3)
end)

-- Couette flow.
local function swirl(c) return (4 / neap.max(c.x ^ 2 + c.y ^ 2, 0.1) - 1) / 3 * neap.vec(-c.y, c.x) end

test("a turning cylinder has Couette's shear, and passes heat as a still one does", function()
  local inner = neap.body { shape = disc(1), angle = math.deg, scalars = { T = neap.dirichlet(0) } }
  local flow = run({
    grid = ring(10),
    viscosity = 0.1,
    density = 3,
    u = swirl,
    scalars = { T = { diffusivity = 0.1, start = function(c) return neap.log(c.x ^ 2 + c.y ^ 2) / 2 end } },
    obstacles = { inner = inner, outer = holding(OUTSIDE, neap.dirichlet(math.log(2))) },
    stop = { time = 1 },
  }).flow
  t.near(flow:flux("T", "inner") / (-0.2 * pi), 1, 0.01)
  for name, shear in pairs { inner = 0.8, outer = 0.2 } do
    local wall = flow:surface(name)
    t.near(neap.dot(wall.shear, wall.area) / neap.total(wall.area) / shear, 1, 0.03, name)
    t.near(largest_error(wall, "shear", function() return shear end) / shear, 0, 0.045, name .. ", at the worst point")
    t.equal(flow:separation(name), {})
  end
end)

-- In a fixed drum of radius 1, a force drives u = (1 - r^2) (-y, x). On the wall the shear is 2, and p - x is constant.
-- Gives the mean and the worst errors in those two.
local function errors_in_drum(n, scalars)
  local cells = 2 * n + 4
  local wall = run({
    grid = { cells = { cells, cells }, size = { cells / n, cells / n }, origin = { -1 - 2.11 / n, -1 - 1.87 / n } },
    viscosity = 1,
    speed = 1,
    force = function(c) return { 1 - 8 * c.y, 8 * c.x } end,
    scalars = scalars,
    obstacles = shapes.box { centre = { 0, 0 }, size = { 9, 9 } } - disc(1),
    stop = { time = 1 }, -- The slowest mode has then fallen by e^-14.
  }).flow:surface()
  local function mean(values) return neap.dot(values, wall.area) / neap.total(wall.area) end
  local excess = neap.vec(wall.p) - wall.x
  local shear, p = neap.abs(neap.vec(wall.shear) - 2), neap.abs(excess - mean(excess))
  return neap.vec(mean(shear), neap.max(shear), mean(p), neap.max(p))
end

for name, case in pairs {
  ["whose solid cells keep their wet faces"] = {},
  ["whose solid cells are closed, for buoyancy"] = { scalars = { T = { buoyancy = { 0, 1 } } } },
} do
  test("the shear and the pressure converge on a fixed curved wall " .. name, function()
    -- With four times the cells, first order leaves a quarter of each error, and order 1/2 leaves half.
    t.near(errors_in_drum(32, case.scalars) / errors_in_drum(8, case.scalars), { 0, 0, 0, 0 }, 0.5)
  end)
end

test("the shear on a sliding wall changes sign where the fluid overtakes it", function()
  local flow = run({
    grid = { cells = { 32, 16 }, size = { 1, 1 }, periodic = { "x" } },
    method = frozen,
    viscosity = 0.5,
    top = neap.wall { 2, 0 },
    u = function(c) return { 2 + (1 - c.y) * neap.sin(2 * pi * (c.x - 0.2)), 0 } end,
    p = function(c) return c.y end,
    scalars = { s = { start = 7 } },
    stop = { steps = 0 },
  }).flow
  local wall, places = flow:surface "top", flow:separation "top"
  t.near(largest_error(wall, "shear", function(x) return 0.5 * math.sin(2 * pi * (x - 0.2)) end), 0, 0.02)
  t.near(largest_error(wall, "p", function() return 1 end), 0, 1e-3)
  t.near({ wall.s[2], wall.s_value[2] }, { 1 / 32, 7 }, 1e-12)
  t.near({ #places, places[1].x, places[2].x }, { 2, 0.2, 0.7 }, 1e-3)
  t.equal({ places[1].kind, places[2].kind }, { "attachment", "separation" })
end)

test("a sphere in Stokes's flow has his pressure, shear and drag", function()
  local function radius(c) return neap.max(neap.norm(c.position), 0.5) end
  local flow = run({
    grid = { cells = { 24, 24, 24 }, size = { 4, 4, 4 }, origin = { -2.03, -1.96, -2.07 } },
    method = frozen,
    viscosity = 1,
    u = function(c)
      local r = radius(c)
      return (1 - 0.75 / r - 0.25 / r ^ 3) * neap.vec(1, 0, 0) + 0.75 * c.x * (r ^ -5 - r ^ -3) * c.position
    end,
    p = function(c) return -1.5 * c.x / radius(c) ^ 3 end,
    obstacles = shapes.sphere { centre = { 0, 0, 0 }, radius = 1 },
    stop = { steps = 0 },
  }).flow
  -- With six cells to the radius. A parabola misses the third derivative, which is 13 times the first.
  local wall, within = flow:surface(), 13 / 4 * (1 / 6) ^ 2
  t.near(neap.total(wall.area) / (4 * pi), 1, 0.015, "the area")
  t.near(neap.dot(wall.shear_x, wall.area) / (4 * pi), 1, within, "the friction")
  t.near(-neap.dot(neap.vec(wall.p) * wall.normal_x, wall.area) / (2 * pi), 1, within, "the pressure's drag")
  t.near(largest_error(flow:surface(1, { z = 0 }), "shear", function(_, y) return 1.5 * y end), 0, 1.5 * within)
  local places = flow:separation(1, { z = 0 })
  table.sort(places, function(a, b) return a.x < b.x end)
  t.near({ #places, places[1].x, places[1].y, places[2].x, places[2].y }, { 2, -1, 0, 1, 0 }, 0.01)
  t.equal({ places[1].kind, places[2].kind }, { "attachment", "separation" })
end)

t.test("Q is the square of a rotation less that of a strain, and is zero in shear", function()
  for _, cells in ipairs { { 4, 4 }, { 4, 4, 4 } } do
    local function velocity(c)
      if c.dim == 2 then return { 2 * c.x - 3 * c.y, 3 * c.x - 2 * c.y } end
      return { 7 * c.y, 2 * c.y - 3 * c.z, 3 * c.y - 2 * c.z }
    end
    local state = neap.state(neap.grid { cells = cells }, { u = { start = velocity, rest = neap.ghost(velocity) } })
    t.near(state:mean("q", neap.q_criterion)(state), 9 - 4, 1e-12)
  end
end)

test("what a body cannot hold, and what cannot be measured, is refused", function()
  local function start(boundary, changes, options)
    local spec = { viscosity = 1, speed = 1, stop = { steps = 0 }, method = frozen, left = neap.slip() }
    spec.scalars, spec.obstacles = { T = { diffusivity = 1 } }, { hub = holding(disc(0.2, { 0.5, 0.5 }), boundary) }
    neap.check.merge(spec, changes)
    return run(spec, options).flow
  end
  local hot = neap.dirichlet(1)
  t.fails(2, function() neap.body { shape = disc(1), scalars = hot } end, "a table such as")
  t.fails(2, function() start(1) end, "T on the obstacle 'hub'", "neap.dirichlet(value)")
  t.fails(2, function() start(neap.dirichlet { 1, 2 }) end, "must be a number")
  t.fails(2, function() start(neap.neumann(function(c) return -c.T end)) end, "only position, time and parameters")
  t.fails(2, function() start(hot, { scalars = { T = {} } }) end, "give T a diffusivity")
  t.fails(2, function() start(hot, { scalars = { dye = {} } }) end, "scalar", "'T'")
  t.fails(2, function() start(hot, { method = "stam" }, { form = "paper" }) end, "in a way of its own")
  local thickening = { viscosity = function(c) return 1 + c.x end, method = "projection" }
  t.fails(2, function() start(hot, thickening):surface() end, "a constant viscosity")
  local flow = start(hot)
  t.fails(2, function() flow:flux("T", "hib") end, "did you mean 'hub'")
  t.fails(2, function() flow:surface "left" end, "not a wall")
  t.fails(2, function() flow:surface("hub", { z = 0 }) end, "takes no plane")
end)
