-- Gradients of flows: Taylor tests, exact derivatives, differences of plain runs, and a viscosity that is recovered.
local neap = require "neap"
local t = require "harness"

local METHODS = { "projection", "lbm" }

local function differentiate(model, options, how)
  how.stress, how.quiet = false, true
  return neap.differentiate(model, options, how)
end

local function check_taylor(model, options, how)
  how.verify = true
  local found <close> = differentiate(model, options, how)
  for name, test in pairs(found.taylor) do
    local note = ("%s by %s: %s"):format(options.method, name, table.concat(test.remainders, " "))
    assert(test.passed, note)
    t.near(test.order or 2, 2, 0.2, note)
  end
end

t.test("the cavity passes a Taylor test at second order by both methods", function()
  for _, method in ipairs(METHODS) do
    local how = { of = "energy", summed = true, wrt = { "viscosity", "top_u_x", "u" }, time = 1.5 }
    check_taylor("cavity", { method = method, n = 10 }, how)
  end
end)

t.long(t.test)("so does the flow past a hollow grain, whose pore is a sealed chamber", function()
  local function round(radius) return neap.shapes.circle { centre = { 5e-4, 5e-4 }, radius = radius } end
  local function model()
    return neap.flow {
      grid = neap.grid { cells = { 16, 16 }, size = { 1e-3, 1e-3 }, periodic = true },
      viscosity = 1e-6,
      speed = 1e-5,
      force = { 1e-3, 0 },
      obstacles = round(3.09e-4) - round(2.16e-4),
      stop = { time = 0.02 },
    }
  end
  for _, method in ipairs(METHODS) do
    check_taylor(model, { method = method }, { of = "energy", wrt = "viscosity" })
  end
end)

t.test("a lattice's gradient is that of plain runs, where their step is the same", function()
  local options, h = { method = "lbm", n = 12, re = 50 }, 1e-6 -- Its third moments relax by the viscosity.
  local function energy(nu)
    local how = { start = { viscosity = nu }, time = 1, stress = false }
    local run <close> = neap.run("cavity", options, how)
    return run.series.energy[#run.series.energy]
  end
  local found <close> = differentiate("cavity", options, { of = "energy", wrt = "viscosity", time = 1 })
  t.near(found.gradient.viscosity, (energy(0.02 + h) - energy(0.02 - h)) / (2 * h), 1e-6)
end)

t.long(t.test)("the cavity's viscosity is recovered from its centreline", function()
  for _, method in ipairs(METHODS) do
    local options = { method = method, n = 10, re = 20, viscous = method == "projection" and "explicit" or nil }
    local truth <close> = neap.run("cavity", options, { stress = false })
    local function misfit(run)
      local sum = 0
      for n, u in ipairs(run.results.vertical.u_x) do
        sum = sum + (u - truth.results.vertical.u_x[n]) ^ 2
      end
      return sum
    end
    -- Newton's method for the root of the misfit's square root.
    local nu, change, rounds = 0.03, math.huge, 0
    while math.abs(change) > 0.005 * nu and rounds < 6 do
      local how = { of = misfit, wrt = "viscosity", start = { viscosity = nu } }
      local found <close> = differentiate("cavity", options, how)
      change = 2 * found.value / found.gradient.viscosity
      nu, rounds = nu - change, rounds + 1
    end
    t.near(nu, 1 / 20, 1e-3 / 20, method)
  end
end)

-- u = force y (1 - y) / (2 viscosity) + top y, so its mean is force / (12 viscosity) + top / 2.
t.test("steady Poiseuille flow has the exact derivatives, also by a wall that is at rest", function()
  local function mean(run) return neap.total(run.results.profile.u_x) / #run.results.profile.u_x end
  for _, method in ipairs(METHODS) do
    local how = { of = mean, wrt = { "viscosity", "force_x", "top_u_x" } }
    local found <close> = differentiate("poiseuille", { method = method, n = 8 }, how)
    -- The mean of the centres is high by dy^2 / 2 of itself, and a mirrored wall adds 3 dy^2 / 2.
    local share = 1 + (method == "lbm" and 0.5 or 2) / 8 ^ 2
    local exact = { viscosity = -8 / 12 * share, force_x = share / 12, top_u_x = 0.5 }
    t.near(found.gradient, exact, method == "lbm" and 1e-5 or 1e-7, method) -- A lattice has an error of its own in u^2.
  end
end)

t.test("a flow that starts near its steady state goes on until the gradient has settled too", function()
  local function from(share)
    local function model()
      return neap.flow {
        grid = neap.grid { cells = { 4, 8 }, size = { 0.5, 1 }, periodic = { true } },
        viscosity = 1,
        top = neap.wall { 1, 0 },
        u = function(c) return neap.vec(share * c.y, 0) end,
        stop = { steady = 1e-5 },
        results = function(flow) return { middle = flow:probe({ 0, 0.5 }).u.x } end,
      }
    end
    local found <close> = differentiate(model, {}, { of = "middle", wrt = "top_u_x" })
    return found.gradient.top_u_x
  end
  t.near(from(1 - 1e-5), 0.5, 1e-4)
  t.fails(1, function() from(1) end, "steady from the start")
end)

local function past_a_post(stop)
  return neap.flow {
    grid = neap.grid { cells = { 20, 10 }, size = { 2, 1 } },
    viscosity = 0.05,
    speed = 1.5,
    left = neap.inlet(function(c) return 4 * c.y * (1 - c.y) end),
    right = neap.outlet(0),
    obstacles = neap.shapes.circle { centre = { 0.62, 0.47 }, radius = 0.2 },
    stop = stop,
    results = function(flow) return { drag = flow:force().x, behind = flow:probe({ 0.9, 0.52 }).p } end,
  }
end

if t.is_full then
  t.test("the drag of a body and a probe beside it pass a Taylor test", function()
    local function model() return past_a_post { time = 0.3 } end
    local function both(run) return run.results.drag + run.results.behind end
    for _, method in ipairs(METHODS) do
      check_taylor(model, { method = method }, { of = both, wrt = { "viscosity", "left_scale" } })
    end
  end)

  -- In a steady flow, doubling the inflow and the viscosity together makes every force four times as great.
  -- A lattice with its step held does not quite obey that, as its Mach number and tau change.
  t.test("a steady drag's derivatives by the viscosity and the inflow obey similarity", function()
    local function model() return past_a_post { steady = 1e-6 } end
    local found <close> = differentiate(model, {}, { of = "drag", wrt = { "viscosity", "left_scale" } })
    t.near((0.05 * found.gradient.viscosity + found.gradient.left_scale) / found.value, 2, 1e-4)
  end)

  t.test("a heated cavity passes a Taylor test, also by terms that are zero", function()
    -- A limiter has a kink where a scalar is level.
    local function uneven(c) return 1 - c.x + 0.05 * neap.sin(2 * c.x + 5 * c.y) end
    for _, method in ipairs(METHODS) do
      local wrt = { "viscosity", "T_diffusivity", "T_buoyancy_y", "left_T", "T_source", "T_dissipation", "T" }
      local how = { of = "nusselt", wrt = wrt, time = 0.01, start = { T = uneven } }
      check_taylor("heated_cavity", { method = method, n = 8, ra = 1e3 }, how)
    end
  end)
end

-- The stream carries a wave once round. Upwind differences would lose more than half of it.
t.test("a scalar that is level has the gradient of the limiter's own order", function()
  local function model()
    local grid = neap.grid { cells = { 24, 2 }, size = { 1, 1 }, periodic = true }
    return neap.flow { grid = grid, viscosity = 1e-3, u = { 1, 0 }, scalars = { dye = {} }, stop = { time = 1 } }
  end
  local function of(run)
    return run.state:sum("mode", function(c) return c.dye * neap.cos(2 * math.pi * c.x) end)(run.state)
  end
  local found <close> = differentiate(model, {}, { of = of, wrt = "dye" })
  t.near(found.gradient.dye:at(0, 0), math.cos(math.pi / 24), 0.02)
end)

t.test("nothing keeps a finished run, so an optimiser's memory does not grow", function()
  local kept = setmetatable({}, { __mode = "k" })
  local function model() return past_a_post { time = 0.01 } end
  for _, method in ipairs(METHODS) do
    kept[neap.run(model, { method = method }, { stress = false }).run] = true
  end
  kept[differentiate("cavity", { n = 8 }, { of = "energy", wrt = "viscosity", time = 0.1 }).run] = true
  collectgarbage()
  collectgarbage()
  t.equal(next(kept), nil)
end)

t.test("a parameter of the script keeps its name", function()
  local function model()
    return neap.flow {
      grid = neap.grid { cells = { 4, 4 }, periodic = { true, true } },
      viscosity = 2 * neap.tunable("viscosity", 0.01),
      params = { density = 3 },
      force = function(c) return neap.vec(c.density, 0) end,
      speed = 1,
      stop = { time = 0.5 },
      results = function(flow) return { J = flow:probe({ 1, 1 }).u.x + flow.viscosity } end,
    }
  end
  local found <close> = differentiate(model, {}, { of = "J", wrt = { "viscosity", "density", "force_scale" } })
  t.near(found.gradient, { viscosity = 2, density = 0.5, force_scale = 1.5 }, 1e-12)
end)

t.test("what cannot be followed is refused at its line", function()
  local function refused(model, options, wrt, ...)
    t.fails(2, function() differentiate(model, options, { of = "energy", wrt = wrt, steps = 1 }) end, ...)
  end
  refused("rising_bubble", { n = 8 }, "u", "rising_bubble.lua:", "cannot follow two fluids")
  refused("oscillating_cylinder", {}, "u", "oscillating_cylinder.lua:", "cannot follow a moving body")
  refused("cavity", { n = 8, viscous = "implicit" }, "u", "cavity.lua:", "a gradient cannot follow it")
  for _, name in ipairs { "radius", "place" } do
    local function model()
      local circle = { centre = { neap.tunable("place", 0.5), 0.5 }, radius = neap.tunable("radius", 0.2) }
      return neap.flow {
        grid = neap.grid { cells = { 8, 8 }, size = { 1, 1 } },
        viscosity = 1,
        top = neap.wall { 1, 0 },
        obstacles = neap.shapes.circle(circle),
        stop = { time = 1 },
      }
    end
    refused(model, {}, name, "adjoint_flows_test.lua:", "an obstacle's shape or place")
  end
end)
