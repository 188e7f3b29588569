-- Flows against exact solutions and conservation laws.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local shapes, test, largest_error = neap.shapes, t.unstressed, small.largest_error
local Flow = neap.kind { fields = { u = neap.vector, p = neap.scalar } }

-- A test for each of some methods. Its function gets the options that choose one.
local function with(methods, name, fn)
  for method in methods:gmatch "%a+" do
    test(("%s (%s)"):format(name, method), function() fn { method = method } end)
  end
end

local function run(grid, spec, options, settings)
  return small.run_on(grid, neap.check.merge({ method = "lbm" }, spec), options, settings)
end

test("Couette flow is a line, for every collision, equilibrium and lattice", function()
  local forms = {
    { collision = "bgk" },
    { collision = "trt" },
    { equilibrium = "standard" },
    { collision = "regularized", equilibrium = "standard" },
    { smagorinsky = 0.1 },
    { lattice = "D3Q19" },
    { lattice = "D3Q27", collision = "regularized" },
  }
  for _, form in ipairs(forms) do
    local depth = form.lattice and 1
    local result = run(
      { cells = { 2, 8, depth and 2 }, size = { 0.25, 1, depth and 0.25 }, periodic = { true, false, depth and true } },
      { viscosity = 0.5, top = neap.wall { 1, 0, depth }, stop = { steady = 1e-9 } },
      form
    )
    t.near(largest_error(result, function(c) return neap.vec(c.y, 0, table.unpack { depth and c.y }) end), 0, 1e-6)
  end
end)

test("the eddy viscosity is (constant dx)^2 times the shear", function()
  -- A force balances the stress, so (nu + l^2 s) s = force * distance from the middle, for shear s.
  local result = run(
    { cells = { 2, 32 }, size = { 1 / 16, 1 }, periodic = { "x" } },
    { viscosity = 0.02, force = { 0.3, 0 }, speed = 2, stop = { steady = 1e-6 } },
    { smagorinsky = 2 }
  )
  local area, shear =
    (2 / 32) ^ 2, (result.flow:probe { 0, 0.25 + 1 / 64 }.u.x - result.flow:probe { 0, 0.25 - 1 / 64 }.u.x) * 32
  t.near((0.02 + area * shear) * shear, 0.3 * 0.25, 5e-4)
end)

with("lbm projection stam", "a slip wall is a plane of symmetry", function(how)
  local result = run(
    { cells = { 2, 8 }, size = { 0.125, 0.5 }, periodic = { "x" } },
    { viscosity = 1, force = { 8, 0 }, speed = 1, top = neap.slip(), stop = { steady = 1e-10 } },
    how
  )
  local slip = how.method == "lbm" and 0 or 1 / 16 ^ 2 -- A straight line to the ghost cell misses by u'' dx^2 / 8.
  t.near(largest_error(result, function(c) return { 4 * c.y * (1 - c.y) + slip, 0 } end), 0, 1e-9)
end)

with("lbm projection", "an inlet or a fall in pressure drives the parabola", function(how)
  how.collision = how.method == "lbm" and "trt" or nil -- lattice_test.lua holds the default.
  local function parabola(c) return 4 * c.y * (1 - c.y) end
  for _, left in ipairs { neap.inlet(parabola), neap.outlet(5 + 3 * 0.8 * 2) } do
    local result = run(
      { cells = { 32, 16 }, size = { 2, 1 } },
      { viscosity = 0.1, density = 3, speed = 1, left = left, right = neap.outlet(5), stop = { steady = 1e-7 } },
      how
    )
    t.near(largest_error(result, function(c) return { parabola(c), 0 } end), 0, 0.005)
    -- Under projection, the slip at the walls adds 2 dx^2 to the flux.
    t.near(result.flow:probe { 1, 0.5 }.p, 5 + 3 * 0.8, how.method == "lbm" and 0.01 or 2.4 * 2 / 16 ^ 2)
  end
end)

with("lbm projection stam", "a sudden start does not ring", function(how)
  local result = run(
    { cells = { 64, 4 }, periodic = { "y" } },
    { viscosity = 0.1, left = neap.inlet(1), right = neap.outlet(), stop = { time = 256 } },
    how
  )
  t.near(largest_error(result, function() return { 1, 0 } end), 0, 0.01)
  t.near(result.flow:probe { 1, 1 }.p, 0, 0.02)
end)

with("lbm projection stam", "only differences in pressure matter", function(how)
  how.equilibrium = how.method == "lbm" and "standard" or nil
  local function channel(ambient)
    return run(
      { cells = { 8, 8 } },
      { viscosity = 0.2, left = neap.inlet(1), right = neap.outlet(ambient), stop = { steps = 50 } },
      how
    ).flow:probe { 3, 3 }
  end
  local gauge, absolute = channel(0), channel(101325)
  t.near({ absolute.u, absolute.p - 101325 }, { gauge.u, gauge.p }, 1e-9)
end)

with("lbm projection", "an oscillating wall gives Stokes's layer, and its mean is zero", function(how)
  local depth = math.sqrt(2 * 0.05 / (2 * math.pi))
  local function exact(c) return { neap.exp(-c.y / depth) * neap.cos(2 * math.pi * c.t - c.y / depth), 0 } end
  local result = run(
    { cells = { 2, 64 }, size = { 1 / 32, 1 }, periodic = { "x" } },
    { viscosity = 0.05, speed = 1, u = exact, bottom = neap.wall(exact), average_from = 0.25, stop = { time = 1.25 } },
    how
  )
  t.near(largest_error(result, exact), 0, 0.004)
  t.near(result.state.u_mean:at(0, 0).x, 0, 0.01)
end)

t.long(test)("SI units give the same force, pressure and time at two resolutions and two lattice speeds", function()
  -- Water in a channel 2 mm high, round a wire, against the same flow in units of the channel.
  local function channel(length, speed, density, n, lattice_speed)
    local result = run({ cells = { 2 * n, n }, size = { 2 * length, length } }, {
      viscosity = speed * length / 20,
      density = density,
      speed = 2 * speed,
      right = neap.outlet(0),
      left = neap.inlet(
        function(c) return 4 * speed * c.y / length * (1 - c.y / length) * neap.tanh((c.t * speed / length) ^ 2) end
      ),
      obstacles = shapes.circle { centre = { 0.7 * length, 0.5 * length }, radius = 0.15 * length },
      stop = { time = 8 * length / speed },
    }, { lattice_speed = lattice_speed, collision = "trt" })
    local stress = density * speed ^ 2
    return {
      result.flow:force().x / stress / length,
      result.flow:probe { 0.3 * length, 0.5 * length }.p / stress,
      result.time * speed / length / 8,
    }
  end
  local plain = channel(1, 1, 1, 32, 0.05)
  t.near(channel(0.002, 0.01, 998, 32, 0.05), plain, 1e-9)
  t.near(neap.vec(channel(0.002, 0.01, 998, 32, 0.025)) / plain, { 1, 1, 1 }, 0.01)
  -- With under ten cells across the wire, the drag is itself 1% from its limit.
  t.near(neap.vec(channel(0.002, 0.01, 998, 48, 0.05)) / plain, { 1, 1, 1 }, 0.015)
end)

local BODIES = {
  circle = shapes.circle { centre = { 0.45, 0.52 }, radius = 0.15 },
  square = shapes.box { centre = { 0.45, 0.52 }, size = { 0.25, 0.25 } },
  ["turned square"] = shapes.box({ centre = { 0, 0 }, size = { 0.25, 0.25 } }):turn(30):move { 0.45, 0.52 },
}
for name, body in pairs(BODIES) do
  with("lbm projection", ("the force on a %s balances the momentum through a box round it"):format(name), function(how)
    local n, nu = 48, 0.03
    local result = run({ cells = { 2 * n, n }, size = { 2, 1 } }, {
      viscosity = nu,
      left = neap.inlet(1),
      right = neap.outlet(),
      rest = neap.slip(),
      obstacles = { body = body },
      stop = { steady = 1e-4 },
    }, how)
    -- Through the faces above cells 7 and 39 on each axis, by the midpoint rule.
    local total = 0
    for axis = 1, 2 do
      local flux = Flow:sum("flux", function(c)
        local function face(read) return (read(c) + read(c:along(axis, 1))) / 2 end
        local u, other = face(function(at) return at.u end), 3 - axis
        local across = (c:along(axis, 1).u - c.u) / c.dx
        local along = face(
          function(at) return (at:along(other, 1).u[axis] - at:along(other, -1).u[axis]) / (2 * c.dx) end
        )
        return c.dx
          * neap.vec(2, function(d)
            if d == axis then return u[d] * u[axis] + face(function(at) return at.p end) - 2 * nu * across[d] end
            return u[d] * u[axis] - nu * (across[d] + along)
          end)
      end)
      local function through(index)
        return flux(
          result.flow,
          { region = { [axis == 1 and "x" or "y"] = index, [axis == 1 and "y" or "x"] = { 8, 39 } } }
        )
      end
      total = total + through(7) - through(39)
    end
    t.near(result.flow:force "body", total, 0.005 * total.x)
  end)
end

t.long(test)("spheres in a periodic box carry the whole body force, each its own share", function()
  local result = run({ cells = { 24, 12, 12 }, size = { 2, 1, 1 }, periodic = true }, {
    viscosity = 1,
    force = { 1, 0, 0.5 },
    speed = 0.5,
    stop = { steady = 1e-6 },
    obstacles = {
      shapes.sphere { centre = { 0.5, 0.5, 0.5 }, radius = 0.3 },
      shapes.sphere { centre = { 1.5, 0.5, 0.5 }, radius = 0.3 },
    },
  }, { bounce = "halfway" })
  local solid = result.flow.kind:mean("solid", function(c) return neap.min(c.solid, 1) end)(result.flow)
  t.near(result.flow:force(2), (1 - solid) * neap.vec(1, 0, 0.5), 1e-5)
end)

with("lbm projection stam", "what after_step writes or sets takes effect", function(how)
  local brake = Flow:kernel("brake", function(c) return { u = c.u / 2 } end)
  local result = run({ cells = { 4, 4 }, periodic = true }, {
    viscosity = 0.1,
    speed = 1,
    u = { 1, 0 },
    params = { lift = 0 },
    force = function(c) return { 0, c.lift } end,
    stop = { steps = 3 },
    after_step = function(flow)
      if flow.state.step < 3 then brake(flow) end
      if flow.state.step == 2 then flow.state.lift = 0.01 end
    end,
  }, how)
  local u = result.flow:probe({ 1, 1 }).u
  t.near(u.x, 0.25, 1e-13)
  t.near(u.y / (0.01 * result.state.dt), 1, 1e-9)
end)

test("probes, profiles and vorticity are exact on a linear flow", function()
  local function turning(c) return { -2 * c.y + 1, 2 * c.x } end
  local result = run({ cells = { 8, 4 }, size = { 2, 1 } }, {
    viscosity = 1,
    speed = 5,
    u = turning,
    left = neap.inlet(turning),
    rest = neap.inlet(turning),
    stop = { steps = 0 },
  })
  t.near(result.flow:probe { 1.98, 0.3 }.u, { 0.4, 3.96 }, 1e-12)
  t.near(result.flow:profile { x = 0.01 }.u_x, { 0.75, 0.25, -0.25, -0.75 }, 1e-12)
  t.near(result.flow:profile { y = 1 }.u_y[8], 3.75, 1e-12)
  t.near(Flow:max("spin", function(c) return neap.abs(neap.vorticity(c) - 4) end)(result.flow), 0, 1e-11)
  t.fails(2, function() result.flow:probe { 2.1, 0 } end, "x must be from 0 to 2")
end)

test("a change that rounding would swallow is refused", function()
  t.fails(
    1,
    function() neap.run("poiseuille", { n = 32, method = "lbm" }, { precision = "f16" }) end,
    "f16 rounds it away"
  )
  t.fails(1, function() neap.run("cavity", { n = 256, method = "lbm", storage = "f16" }) end, "f16 rounds it away")
end)

test("a flow that never settles, or has no way out, is an error", function()
  t.fails(1, function()
    run({ cells = { 2, 8 }, size = { 0.25, 1 }, periodic = { "x" } }, {
      viscosity = 0.2,
      speed = 1,
      top = neap.wall(function(c) return { neap.sin(2 * c.t), 0 } end),
      stop = { steady = true },
    })
  end, "not becoming steady")
  t.fails(
    1,
    function()
      run({ cells = { 16, 8 } }, {
        viscosity = 0.5,
        left = neap.inlet(1),
        right = neap.outlet(),
        stop = { steady = true },
        obstacles = shapes.box { centre = { 8, 4 }, size = { 2, 20 } },
      })
    end,
    "a way from the inlet to the outlet"
  )
end)

test("obstacles that the grid cannot show are refused", function()
  local cases = {
    { shapes.circle { centre = { 40, 4 }, radius = 2 }, "covers no cell" },
    { shapes.circle { centre = { 8, 4 }, radius = 0.3 }, "covers no cell" },
    { shapes.box { centre = { 8, 4 }, size = { 0.3, 0.9 } }, "between the lines that join cell centres" },
    { shapes.box { centre = { -1, 4 }, size = { 2, 5 } }, "outside the domain" },
    { shapes.box { centre = { 15.8, 4 }, size = { 0.1, 20 } }, "block the whole outlet" },
    { shapes.box { centre = { 0, 4 }, size = { 2, 20 } }, "block the whole inlet" },
  }
  for _, case in ipairs(cases) do
    t.fails(
      2,
      function()
        run(
          { cells = { 16, 8 } },
          { viscosity = 1, left = neap.inlet(1), right = neap.outlet(), obstacles = case[1], stop = { steps = 0 } }
        )
      end,
      case[2]
    )
  end
end)

t.both("shapes give signed distances when joined, cut, turned, scaled and moved", function()
  local state = Flow:on(neap.grid { cells = { 9, 9 }, origin = { -4.5, -4.5 } })
  local bar = shapes.box { centre = { 1, 0 }, size = { 2, 0.5 } }
  local half_plane = shapes.custom(function(point) return point.y end)
  local shape = bar:scale(2):turn(90, { about = { 1, 0 } }):move { 1, 0 }
    + (shapes.circle { centre = { -3, 0 }, radius = 1.5 } - half_plane)
  shape:fill(state.p)
  local function at(x, y) return state.p:at(x + 4, y + 4) end
  t.near({ at(2, 0), at(4, 1), at(2, -3), at(-3, 1), at(-3, -1) }, { -0.5, 1.5, 2, -0.5, 1 }, 1e-14)
end)
