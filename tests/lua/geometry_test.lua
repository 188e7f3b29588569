-- Bodies on a grid: thin walls, periodic images, level sets, and what is measured beside a wall.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local shapes, vec, test = neap.shapes, neap.vec, t.unstressed
local METHODS = { "projection", "stam", "lbm" }

local function with_each_method(name, fn)
  for _, method in ipairs(METHODS) do
    test(("%s (%s)"):format(name, method), function() fn(method) end)
  end
end

local function run(grid, spec, method)
  return small.run_on(grid, neap.check.merge({ pictures = {} }, spec), { method = method }).flow
end

local function reach(grid, shape)
  local found = neap.geometry(neap.grid(grid), shape).reach:values()
  for _, shares in ipairs(found) do
    for n, share in ipairs(shares) do
      shares[n] = math.min(share, 2)
    end
  end
  return found
end

t.both("a thin wall cuts each link where it crosses it, however the wall is made", function()
  local cells, half, angle = { 9, 8 }, 0.01, math.rad(25)
  local normal, through = vec(math.cos(angle), math.sin(angle)), vec(4.3, 4.1)
  local expected = {}
  for n, direction in ipairs { { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } } do
    expected[n] = t.tabulate(cells, function(i, j)
      local height, rate = neap.dot(normal, vec(i + 0.5, j + 0.5) - through), neap.dot(normal, direction)
      local share = (math.abs(height) - half) / math.abs(rate)
      local x, y = i + 0.5 + share * direction[1], j + 0.5 + share * direction[2]
      return height * rate < 0 and share <= 1 and x > 0 and x < 9 and y > 0 and y < 8 and share or 2
    end)
  end
  local function slab(from, to) return shapes.box { centre = { (from + to) / 2, 0 }, size = { to - from, 40 } } end
  for _, wall in ipairs {
    slab(-half, half),
    slab(-half, 20) - slab(half, 20),
    shapes.intersection(slab(-20, half), slab(-half, 0) + slab(0, 20)),
    shapes.custom(function(p) return 7 * (p.x ^ 2 - half ^ 2) end),
  } do
    t.near(reach({ cells = cells }, wall:turn(25):move(through)), expected, 1e-3)
  end
end)

t.test("a body wraps round periodic edges, but a block with a duct does not fill it", function()
  local grid = { cells = { 12, 12 }, periodic = true }
  local function disc(at) return shapes.circle { centre = { at, at }, radius = 3.2 } end
  local function level_set(at)
    return shapes.custom(function(p) return 1e-4 * ((p.x - at) ^ 2 + (p.y - at) ^ 2 - 3.2 ^ 2) end)
  end
  local function hole(at) return shapes.box { centre = { 6, 6 }, size = { 50, 50 } } - disc(at) end
  for _, pair in ipairs { { disc, disc }, { level_set, disc }, { hole, hole } } do
    local centred, shifted = reach(grid, pair[2](6)), {}
    for n, shares in ipairs(centred) do
      shifted[n] = t.tabulate(grid.cells, function(i, j) return shares[1 + (i + 6) % 12 + 12 * ((j + 6) % 12)] end)
    end
    t.near(reach(grid, pair[1](0)), shifted, 1e-4)
  end
  local duct = shapes.box { centre = { 6, 6 }, size = { 90, 90 } } - shapes.box { centre = { 6, 6 }, size = { 20, 4 } }
  local solid = t.tabulate(grid.cells, function(_, j) return math.abs(j - 5.5) > 2 and 1 or 0 end)
  t.equal(neap.geometry(neap.grid(grid), duct).solid:values(), solid)
end)

t.test("false stands for no obstacles, and a line takes no shapes", function()
  local grid = neap.grid { cells = { 4, 4 } }
  local geometry, state = neap.geometry(grid, false), neap.state(grid, { u = neap.scalar })
  t.equal(state:sum("open", function(c) return neap.where(geometry:is_solid(c), 0, 1) end)(state), 16)
  local disc = shapes.circle { centre = { 1, 1 }, radius = 1 }
  t.fails(2, function() neap.geometry(neap.grid { cells = { 4 } }, disc) end, "a shape needs a 2-D or 3-D grid")
end)

t.test("a body that is replaced leaves the geometry as if it had been built so", function()
  local grid, diagonals = neap.grid { cells = { 30, 14 } }, { vec(1, 1), vec(-1, 1) }
  local function plate(x) return shapes.box({ centre = { 0, 0 }, size = { 0.1, 6 } }):turn(9 * x):move { x, 7 } end
  local function build(x)
    local geometry = neap.geometry(grid, { plate(x), shapes.circle { centre = { 13, 7 }, radius = 2.2 } })
    return geometry, geometry:links(diagonals).names.link_shares
  end
  local moved, links = build(5)
  local fresh, fresh_links = build(8)
  moved:replace(moved.bodies[1], plate(8))
  for _, name in ipairs { "solid", "open", "reach" } do
    t.equal(moved[name]:values(), fresh[name]:values(), name)
  end
  t.equal(links:values(), fresh_links:values())
end)

t.long(with_each_method)("a closed wall holds back a pressure, and takes all of it", function(method)
  for _, case in ipairs { { { 24, 12 }, 0.05 }, { { 24, 12 }, 1.2 }, { { 16, 6, 6 }, 0.05 } } do
    local cells, thickness = case[1], case[2]
    local wall = shapes.box { centre = { 0, 0, 0 }, size = { thickness, 60, 60 } }
    wall = wall:turn(35, { axis = { 0, #cells - 2, 1 } }):move(vec(cells) / 2 + 0.2)
    local flow = run({ cells = cells }, {
      viscosity = 1,
      speed = 1,
      left = neap.outlet(0.01),
      right = neap.outlet(0),
      obstacles = wall,
      stop = { time = 120 },
    }, method)
    -- Without the wall the flow would be over 10^-3.
    t.near(flow.kind:max("speed", function(c) return neap.norm(c.u) end)(flow), 0, 1e-5)
    t.near(flow:force().x / (cells[2] * (cells[3] or 1)), 0.01, 5e-4)
  end
end)

with_each_method("a thin wall parts two streams, and what is measured beside it is one side's", function(method)
  local wall, viscosity = 10.3, 4
  local flow = run({ cells = { 4, 20 }, periodic = { "x" } }, {
    viscosity = viscosity,
    top = neap.wall { 1, 0 },
    p = 5,
    obstacles = shapes.box { centre = { 2, wall - 0.05 }, size = { 9, 0.1 } },
    stop = { time = 40 },
  }, method)
  local shear, within = 1 / (20 - wall), method == "stam" and 0.04 or 1e-3 -- Stam's walls lie on faces.
  t.near(flow:probe { 1, wall - 0.15 }, { u = { 0, 0 }, p = 5 }, 1e-4)
  t.near(flow:probe { 1, wall + 0.1 }, { u = { 0.1 * shear, 0 }, p = 5 }, within)
  t.near(flow:profile({ y = wall + 0.4 }).u_x[2], 0.4 * shear, within)
  t.near(flow:force().x / (4 * viscosity * shear), 1, within)
  local spin = neap.kind({ fields = { u = neap.vector } }):min("spin", function(c) return neap.vorticity(c) end)
  t.near(spin(flow, { region = { y = 9 } }), 0, 1e-5)
  if method ~= "stam" then t.near(spin(flow, { region = { y = 10 } }), -shear, 1e-3) end
end)

test("a probe on a thick wall has the fluid's pressure and the wall's velocity", function()
  local flow = run({ cells = { 8, 8 } }, {
    viscosity = 1,
    speed = 1,
    u = function(c) return { c.y - 2.7, 0 } end,
    p = function(c) return 3 + c.y end,
    obstacles = shapes.box { centre = { 4, 0 }, size = { 20, 5.4 } },
    method = function() return { dt = 1, step = print } end,
    stop = { steps = 0 },
  })
  t.near(flow:probe { 4.2, 2.7 }, { u = { 0, 0 }, p = 5.7 }, 1e-5)
  t.near(flow:probe { 4.2, 3.1 }, { u = { 0.4, 0 }, p = 6.1 }, 1e-5)
  t.equal(flow:probe { 4.2, 1 }, { u = { 0, 0 }, p = 0 })
end)

local function stream(obstacles, method, changes)
  local spec = { viscosity = 1, left = neap.inlet(1), right = neap.outlet(0), top = neap.slip(), stop = { time = 40 } }
  neap.check.merge(spec, changes)
  spec.obstacles = obstacles
  return run({ cells = { 40, 20 } }, spec, method)
end

local BLOCK = shapes.box { centre = { 14, 0 }, size = { 8, 8 } }

with_each_method("a fin drags as much between centres as on them, and no force has the outlet's level", function(method)
  local function finned(x, level)
    local body = BLOCK + shapes.box { centre = { x, 6 }, size = { 0.3, 6.2 } }
    return stream(body, method, { right = neap.outlet(level) }):force()
  end
  local between = finned(14, 0)
  t.near(between.x / finned(14.5, 0).x, 1, 0.25) -- Its tip is known to half a cell, of five.
  assert(between.x > 2 * stream(BLOCK, method):force().x)
  t.near(finned(14, 1000), between, 1e-4 * between.x)
end)

with_each_method("a body on the floor of a closed box feels no level of pressure", function(method)
  local spec = { viscosity = 1, speed = 1, obstacles = BLOCK, stop = { steps = 4 } }
  function spec.after_step(flow) flow.p:set(0.005) end
  t.near(run({ cells = { 40, 20 } }, spec, method):force(), { 0, 0 }, 1e-6)
end)

test("a short last step leaves the force as it was", function()
  for _, method in ipairs { "projection", "stam" } do
    local flow = stream(BLOCK, method, { stop = { steps = 80 } })
    local whole = flow:force()
    local longer = stream(BLOCK, method, { stop = { time = flow.state.t + 0.004 * flow.state.dt } })
    t.equal(longer.state.step, 81)
    t.near(longer:force(), whole, 0.01 * whole.x, method)
  end
end)

with_each_method("a shipped method refuses an obstacle that is replaced", function(method)
  local spec = { viscosity = 1, speed = 1, obstacles = BLOCK, stop = { steps = 2 } }
  function spec.after_step(flow) flow.geometry:replace(flow.bodies[1], BLOCK:move { 1, 0 }) end
  t.fails(2, function() run({ cells = { 40, 20 } }, spec, method) end, "cannot follow", "geometry_test.lua:")
end)

test("a solid may end on the domain's sides", function()
  local post = shapes.circle { centre = { 14, 9 }, radius = 3 }
  local duct = shapes.box { centre = { 20, 10 }, size = { 40, 20 } }
  local carved = shapes.box { centre = { 0, 0 }, size = { 200, 200 } } - (duct - post)
  for _, method in ipairs { "projection", "lbm" } do
    local plain = stream(post, method):force()
    t.near(stream(carved, method):force(), plain, 1e-4 * plain.x, method)
  end
end)

for seed in t.seeds(6, 60) do
  test(("the parts that open faces join are those of a flood fill (seed %d)"):format(seed), function()
    math.randomseed(seed)
    local dim, share, cells, periodic = math.random(2, 3), t.between(0.2, 0.9), {}, {}
    for axis = 1, dim do
      cells[axis], periodic[#periodic + 1] = math.random(2, 12), t.chance(0.5) and neap.axis_names[axis] or nil
    end
    local grid = neap.grid { cells = cells, periodic = periodic }
    local function opening(c) return neap.where(neap.lt(vec(dim, function() return c:random() end), share), 1, 0) end
    local state = neap.state(grid, {
      open = { type = neap.faces, start = opening, rest = neap.neumann(0) },
      fill = { start = function(c) return 1 + c:random() end, rest = neap.neumann(0) },
      part = neap.scalar,
    })
    local spread = state:kernel("spread", function(c)
      local fill = neap.where(neap.gt(neap.total(c.open), 0), c.fill, 0)
      for n = 0, 2 * dim - 1 do
        local axis, step = n // 2 + 1, 2 * (n % 2) - 1
        fill = neap.max(fill, c:along(axis, step / 2).open[axis] * c:along(axis, step).fill)
      end
      return { fill = fill }
    end)
    for _ = 1, grid.cell_count do
      spread(state)
    end
    local _, numbers = require "neap.physics.flow.chambers.parts"(state.open)
    state.part:set(numbers or 0)
    state:kernel("wet", function(c) return { part = neap.sign(c.fill) * (c.part + 1) } end)(state)
    local parts, part_of, fill_of = state.part:values(), { [0] = 0 }, { [0] = 0 }
    for n, fill in ipairs(state.fill:values()) do
      part_of[fill], fill_of[parts[n]] = part_of[fill] or parts[n], fill_of[parts[n]] or fill
      t.equal({ parts[n], fill }, { part_of[fill], fill_of[parts[n]] })
    end
  end)
end
