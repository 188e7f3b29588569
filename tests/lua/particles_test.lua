-- Particles, against paths that are known exactly, and against the walls that they must not pass.
local neap = require "neap"
local t = require "harness"

local vec, pi, test = neap.vec, math.pi, t.unstressed

-- A model in which nothing but the particles moves.
local function model_of(grid, spec, dt, steps, values)
  local state = neap.state(neap.grid(grid), values or { q = neap.scalar })
  local set = neap.particles(state, type(spec) == "function" and spec(state) or spec)
  local function step() end
  return neap.model { state = state, particles = { dust = set }, dt = dt, step = step, stop = { steps = steps } }
end

local function carry(grid, spec, dt, steps, values)
  local run <close> = neap.run(function() return model_of(grid, spec, dt, steps, values) end)
  local set = run.state.particles.dust
  local ended = { x = set.position:values(), v = set.particle_velocity:values(), has_left = set.has_left:values() }
  ended.first = set.kind.fields.first and set.first:values()
  return ended
end

local function square(n) return { cells = { n, n }, size = { 2, 2 }, origin = { -1, -1 } } end

test("tracers wrap round a periodic axis, leave by an open side and stay off a wall, in 1-D to 3-D", function()
  for dim = 1, 3 do
    local function each(value)
      return vec(dim, function() return value end)
    end
    local grid, last = { cells = each(5), size = each(1), periodic = true }, neap.side_names[2 * dim]
    local spec = { at = { each(0.25), each(0.875) }, velocity = each(0.5) }
    t.near(carry(grid, spec, 0.7, 3).x[dim], { 0.3, 0.925 }, 1e-14)
    grid.periodic, spec[last] = false, "open"
    local ended = carry(grid, spec, 0.1, 10)
    t.equal(ended.has_left, { 0, 1 })
    t.near(ended.x[dim], { 0.75, 1 }, 1e-14)
    spec[last] = nil
    ended = carry(grid, spec, 0.1, 10)
    t.equal(ended.has_left, { 0, 0 })
    t.near(ended.x[dim][2], 0.975, 0.025 + 1e-14)
  end
end)

test("a step of many cells is split, and is exact where the velocity is linear in time", function()
  local spec = { at = { { 0.5 } }, velocity = function(c) return { 1 + 4 * c.t } end }
  t.near(carry({ cells = { 100 }, size = { 10 } }, spec, 0.5, 3).x[1][1], 0.5 + 1.5 + 2 * 1.5 ^ 2, 1e-13)
end)

test("a heavy particle's path in a uniform stream is exact at any response time", function()
  local taus, stream, g, ratio = { 1e-12, 1e-3, 0.05, 0.3, 10, 1e3 }, 0.3, -0.4, 2.5
  local ended = carry(square(8), {
    count = #taus,
    from = { -0.5, 0.5 },
    to = { -0.5, 0.5 },
    velocity = { stream, 0 },
    response_time = function(c) return c.tau end,
    gravity = { 0, g },
    density_ratio = ratio,
    fields = { tau = taus, particle_velocity = { 0, 0 } },
  }, 0.1, 10)
  for n, tau in ipairs(taus) do
    local with_added_mass, terminal = tau * (1 + 0.5 / ratio), tau * g * (1 - 1 / ratio)
    local gained = 1 - math.exp(-1 / with_added_mass)
    t.near({ ended.v[1][n], ended.v[2][n] }, { stream * gained, terminal * gained }, 1e-12)
    local time = 1 - with_added_mass * gained
    t.near({ ended.x[1][n], ended.x[2][n] }, { -0.5 + stream * time, 0.5 + terminal * time }, 1e-9)
  end
end)

local function turning(c) return { -c.y, c.x } end

test("a vortex throws out what is denser than the fluid, and draws in what is lighter", function()
  local ratios, tau, time = { 100, 1, 0.5 }, 0.01, 5
  local spec = { count = 3, from = { 0.5, 0 }, to = { 0.5, 0 }, velocity = turning, response_time = tau }
  spec.fields, spec.density_ratio = { ratio = ratios }, function(c) return c.ratio end
  local x = carry(square(8), spec, 0.01, 500).x
  for n, ratio in ipairs(ratios) do
    -- To first order in tau, it drifts at tau (1 - 1 / ratio) times the centripetal acceleration.
    t.near(math.log(neap.norm { x[1][n], x[2][n] } / 0.5), tau * (1 - 1 / ratio) * time, 5e-4)
  end
end)

test("in f32 a slow tracer far from the origin still moves", function()
  local grid = { cells = { 16, 16 }, size = { 160, 160 }, origin = { 5e5, 9e6 } }
  local x = carry(grid, { at = { { 5e5 + 50, 9e6 + 50 } }, velocity = { 1e-6, 0.25 } }, 1, 100).x
  t.near({ x[1][1] - 5e5, x[2][1] - 9e6 }, { 50 + 1e-4, 75 }, 1e-7)
end, { precision = "f32" })

test("a region is filled evenly, and not within obstacles", function()
  local shapes = neap.shapes
  local x = carry(square(32), {
    count = 4000,
    region = shapes.circle { centre = { 0, 0 }, radius = 0.8 },
    obstacles = shapes.circle { centre = { 0, 0 }, radius = 0.4 },
    velocity = { 0, 0 },
  }, 1, 0).x
  local inner, right = 0, 0
  for n = 1, 4000 do
    local radius = neap.norm { x[1][n], x[2][n] }
    t.near(radius, 0.6, 0.2 + 0.005)
    inner, right = inner + (radius < 0.6 and 1 or 0), right + (x[1][n] > 0 and 1 or 0)
  end
  t.near({ inner / 4000, right / 4000 }, { (0.6 ^ 2 - 0.4 ^ 2) / (0.8 ^ 2 - 0.4 ^ 2), 0.5 }, 0.02)
end)

test("a set of several batches fills its region as evenly", function()
  local count, disc = 200000, neap.shapes.circle { centre = { 0, 0 }, radius = 0.8 }
  local x = carry(square(32), { count = count, region = disc, velocity = { 0, 0 } }, 1, 0).x
  local top, inner, furthest = 0, 0, 0
  for n = 1, count do
    local radius = math.sqrt(x[1][n] ^ 2 + x[2][n] ^ 2)
    top, inner = top + (x[2][n] > 0.4 and 1 or 0), inner + (radius < 0.4 and 1 or 0)
    furthest = math.max(furthest, radius)
  end
  t.near({ top / count, inner / count, furthest }, { 1 / 3 - math.sqrt(3) / (4 * math.pi), 1 / 4, 0.8 }, 0.002)
end)

test("a condition makes a region in 1-D and in 3-D", function()
  for _, cells in ipairs { { 12 }, { 12, 7, 9 } } do
    local dim = #cells
    local function is_in(c) return neap.lt(2, c.x) & neap.lt(c.x, 5) & neap.lt(c.position[dim], 4) end
    local x = carry({ cells = cells }, { count = 2000, region = is_in, velocity = 0 * vec(cells) }, 1, 0).x
    for axis, ends in ipairs(dim == 1 and { { 2, 4 } } or { { 2, 5 }, { 0, 7 }, { 0, 4 } }) do
      local found = { math.min(table.unpack(x[axis])), math.max(table.unpack(x[axis])), neap.total(x[axis]) / 2000 }
      t.near(found, { ends[1], ends[2], (ends[1] + ends[2]) / 2 }, 0.1)
    end
  end
end)

-- Particles that are driven at a thin wall from every side of it.
local function drive_at_walls(dim, shape, is_heavy)
  local function each(value)
    return vec(dim, function() return value end)
  end
  local function stirring(c)
    return vec(dim, function(axis) return neap.sin((2 + axis) * c.t + 3 * c.position[axis % dim + 1]) end)
  end
  local spec = { count = 300, velocity = stirring, obstacles = shape }
  spec.fields = { first = function(c) return c.position end }
  if is_heavy then
    spec.response_time, spec.gravity = 0.3, vec(dim, function(axis) return -axis end)
  end
  local grid = { cells = each(dim == 2 and 24 or 12), size = each(2), origin = each(-1) }
  local ended = carry(grid, spec, 0.1, 40)
  return ended.first, ended.x
end

for _, is_heavy in ipairs { false, true } do
  local name = is_heavy and "heavy particle" or "tracer"
  test(("no %s passes a plate that is far thinner than a cell"):format(name), function()
    for _, degrees in ipairs { 0, 3, 27, 45 } do
      local plate = neap.shapes.box { centre = { 0, 0.01 }, size = { 4, 1e-3 } }:turn(degrees)
      local before, after = drive_at_walls(2, plate, is_heavy)
      local angle = math.rad(degrees)
      local function height(x, n) return x[2][n] * math.cos(angle) - x[1][n] * math.sin(angle) end
      for n = 1, 300 do
        local side = height(before, n) > 0.01 and 1 or -1
        assert(side * (height(after, n) - 0.01) > 0, ("particle %d passed at %d degrees"):format(n, degrees))
      end
    end
  end)

  test(("no %s passes a thin shell, in 2-D or 3-D"):format(name), function()
    for dim, make in pairs { [2] = neap.shapes.circle, [3] = neap.shapes.sphere } do
      local centre = { table.unpack({ 0.02, -0.03, 0.01 }, 1, dim) }
      local shell = make { centre = centre, radius = 0.65 } - make { centre = centre, radius = 0.64 }
      local before, after = drive_at_walls(dim, shell, is_heavy)
      local function radius(x, n)
        return neap.norm(vec(dim, function(axis) return x[axis][n] - centre[axis] end))
      end
      -- Within a cell the surface is taken to be flat, which is out by up to dx^2 dim / (8 radius) or so.
      local slack = (dim == 2 and 1 / 12 or 1 / 6) ^ 2 * dim / (4 * 0.64)
      for n = 1, 300 do
        local first, last = radius(before, n) - 0.645, radius(after, n) - 0.645
        local has_passed = first * last < 0 and math.min(math.abs(first), math.abs(last)) > slack
        assert(not has_passed, ("particle %d passed in %d-D"):format(n, dim))
      end
    end
  end)
end

test("a heavy particle slides down a slope as a bead does, on Vulkan", function()
  local angle = pi / 6
  local floor = neap.shapes.box { centre = { 0, -1 }, size = { 6, 2 } }:turn(30)
  local along = vec(math.cos(angle), math.sin(angle))
  local spec = { at = { 0.7 * along }, velocity = { 0, 0 }, obstacles = floor }
  spec.response_time, spec.gravity = 1e9, { 0, -1 }
  local x = carry(square(20), spec, 0.01, 200).x
  t.near({ x[1][1], x[2][1] }, (0.7 - math.sin(angle) * 2 ^ 2 / 2) * along, 1e-6)
end, { backend = "vulkan" })

test("a mask stops particles, except where it is an exit", function()
  local function beyond(c) return neap.where(neap.gt(c.x, 0.5), 1, 0) end
  local values = { solid = { type = neap.mask, start = beyond } }
  values.exit = { type = neap.mask, start = function(c) return neap.where(neap.gt(c.y, 0), 1, 0) end }
  local ended = carry(square(8), function(state)
    return { at = { { 0, -0.5 }, { 0, 0.5 } }, velocity = { 1, 0 }, obstacles = state.solid, exits = state.exit }
  end, 0.1, 10, values)
  t.near(ended.x[1], { 0.5, 0.5 }, 1e-3)
  t.equal(ended.has_left, { 0, 1 })
end)

test("particles have their own fields, and can be put back once they have left", function()
  local function renew(c)
    local has_left = neap.gt(c.has_left, 0)
    return { position = neap.where(has_left, { -1, c.y }, c.position), has_left = 0, trips = c.trips + c.has_left }
  end
  local spec = { at = { { 0.05, 0.3 } }, velocity = { 1, 0 }, right = "open", after_move = renew }
  spec.fields = { trips = neap.scalar }
  local run <close> = neap.run(function() return model_of(square(8), spec, 0.1, 15) end)
  local dust = run.state.particles.dust
  t.near({ dust.position:at(0), dust.trips:at(0) }, { { -0.5, 0.3 }, 1 }, 1e-14)
end)

local function channel(method, particles)
  local run <close> = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { 36, 12 }, size = { 3, 1 } },
      viscosity = 0.02,
      u = { 1, 0 },
      left = neap.inlet(1),
      right = neap.outlet(),
      rest = neap.slip(),
      obstacles = neap.shapes.circle { centre = { 1, 0.5 }, radius = 0.17 },
      particles = particles,
      stop = { time = 5 },
    }
  end, { method = method })
  local smoke = run.flow.particles.smoke
  return run.flow.u:values(), smoke and smoke.position:values(), smoke and smoke.has_left:values()
end

for _, method in ipairs { "projection", "lbm", "stam" } do
  test(method .. ": tracers pass an obstacle, leave by the outlet, and change nothing", function()
    local u, x, has_left = channel(method, { smoke = { count = 8, from = { 0, 0.05 }, to = { 0, 0.95 } } })
    for n = 1, 8 do
      t.equal({ x[1][n], has_left[n] }, { 3, 1 }, "tracer " .. n)
      assert(n == 1 or x[2][n] > x[2][n - 1], "streamlines have crossed")
    end
    t.equal(u, (channel(method)))
  end)
end

test("tracers in a shock tube follow the contact and the shocked gas", function()
  local function either(left, right)
    return function(c) return neap.where(neap.lt(c.x, 0.5), left, right) end
  end
  local run <close> = neap.run(function()
    local gas = { grid = neap.grid { cells = { 200 }, size = { 1 } }, rho = either(1, 0.125), p = either(1, 0.1) }
    gas.particles, gas.stop = { marks = { at = { { 0.5 }, { 0.7 } } } }, { time = 0.2 }
    return neap.gas(gas)
  end)
  -- Sod's contact moves at 0.92745, and so does the gas that the shock has passed, at 1.75216.
  local expected = { 0.5 + 0.92745 * 0.2, 0.7 + 0.92745 * (0.2 - 0.2 / 1.75216) }
  t.near(run.state.particles.marks.position:values()[1], expected, 1 / 200)
end)

test("particles that cannot be are refused", function()
  local disc = neap.shapes.circle { centre = { 0, 0 }, radius = 0.5 }
  local function fails(status, spec, ...)
    spec.velocity = spec.velocity or { 0, 0 }
    t.fails(status, function() carry(square(16), spec, 0.1, 2) end, ...)
  end
  fails(2, { at = { { 0, 0 }, { 0, 1.5 } } }, "point 2 lies outside the domain", "particles_test.lua")
  fails(2, { at = { { 0.8, 0 }, { 0.1, 0 } }, obstacles = disc }, "particle 2, at (0.1, 0", "inside an obstacle")
  fails(2, { count = 5, region = disc:move { 9, 0 } }, "region holds no cell")
  fails(2, { count = 5, region = disc:scale(0.5), obstacles = disc }, "no room that is clear of obstacles")
  fails(2, { count = 5, at = { { 0, 0 } } }, "start particles with one of")
  fails(2, { count = 5, gravity = { 0, -1 } }, "need a `response_time`")
  fails(2, { count = 5, response_time = 0 }, "response_time must be a positive number")
  fails(2, { count = 5, velocity = "q" }, "velocity must be the name of a vector field")
  fails(2, { count = 5, left = "outlet" }, "side for particles")
  fails(2, { count = 5, fields = { x = neap.scalar } }, "built-in name")
  fails(1, { count = 5, response_time = function(c) return c.index - 1 end }, "must be positive, and one is -1")
  fails(1, { count = 5, velocity = { 1e9, 0 } }, "cells in one step; shorten dt")
  local function jump(c) return { position = c.position + { 0.6, 0 } } end
  fails(1, { at = { { 0, 0 } }, after_move = jump }, "step 2: particle 1 has been put at (1.2, 0", "outside the domain")

  local function model(more)
    local state = neap.state(neap.grid(square(4)), { u = neap.vector, solid = neap.mask, dust_x = neap.scalar })
    local spec = { state = state, dt = 1, step = function() end, stop = { steps = 1 } }
    more(spec, neap.particles(state, { count = 2 }))
    return neap.model(spec)
  end
  local function refused(more, words)
    t.fails(2, function() neap.run(function() return model(more) end) end, words)
  end
  refused(function() end, "these particles would never move")
  refused(function(spec, set) spec.particles = { dust = set } end, "files would use 'dust_x'")
  refused(function(spec, set)
    spec.particles, spec.mask = { sand = set }, "solid"
  end, "would pass through the model's mask")
end)
