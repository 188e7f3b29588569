-- Shallow water against exact solutions, symmetry and its budget.
local neap = require "neap"
local t = require "harness"

local function test(name, fn, precision) t.unstressed(name, fn, { precision = precision }) end

local function run(grid, spec, options, settings)
  return neap.run(function()
    spec.grid = neap.grid(grid)
    return neap.water(spec)
  end, options, settings)
end

local function holds_its_water(result, slack)
  t.near(result.results.budget_error, 0, slack or 1e-12, "the budget")
  t.equal(result.results.h_min >= 0, true, "no depth being negative")
end

test(
  "the mound is the plain scheme of models/rusanov.lua",
  function() t.near(neap.run("mound").state.h:values(), neap.run("rusanov").state.h:values(), 1e-13) end
)

test("the models' exact solutions give the published depths", function()
  local function exact(model, options, x)
    local panel = neap.run(model, options, { steps = model == "bump" and 0 or nil }).comparisons[1].panel()
    return panel[2].y[math.floor(x / panel[2].x[1] / 2) + 1]
  end
  t.near(exact("dam_break", {}, 5.5), 0.002539357172, 1e-12)
  t.near({ exact("dam_break", {}, 6.24), exact("dam_break", {}, 6.26) }, { 0.002539357172, 0.001 }, 1e-12)
  t.near(exact("bump", { n = 1 }, 12.5), 2, 1e-12)
  t.near(
    { exact("bump", { case = "transcritical" }, 1), exact("bump", { case = "transcritical" }, 20) },
    { 1.014446798, 0.4057809453 },
    1e-9
  )
  t.near(exact("bump", { case = "shock" }, 1), 0.4137357306, 1e-9)
end)

for _, flux in ipairs { "rusanov", "hll", "hllc" } do
  for order = 1, 2 do
    test(("%s at order %d breaks a dam onto a dry bed"):format(flux, order), function()
      local result = neap.run("dam_break", { flux = flux, order = order, h_right = 0 })
      t.near(result.results.error, 0, order == 1 and 0.02 or 0.004)
      holds_its_water(result)
    end)
  end
end

test("hllc keeps a shear layer that hll smears", function()
  local function shear(flux)
    local function u(c) return { 0, neap.where(neap.lt(c.x, 4), 1, -1) } end
    local ended = run({ cells = { 8, 1 }, periodic = true }, { h = 1, u = u, stop = { steps = 20 } }, { flux = flux })
    return ended.state.hv:at(3, 0)
  end
  t.equal(shear "hllc", 1)
  t.near(shear "hll", 0, 0.9)
end)

test("a user's own flux and limiter", function()
  local function upwind(left, _, g)
    return { left.h * left.u, left.h * left.u ^ 2 + g / 2 * left.h ^ 2, left.h * left.u * left.v }
  end
  local function torrent(spec)
    spec.h, spec.u, spec.stop = function(c) return 1 + 0.1 * neap.sin(c.x * math.pi / 8) end, { 9, 0 }, { steps = 10 }
    return run({ cells = { 16, 1 }, periodic = true }, spec).state.h:values()
  end
  -- With every wave running one way HLL is upwind, and with no slope only the half step is left of second order.
  t.near(torrent { flux = upwind, limiter = function() return 0 end }, torrent { order = 1 }, 1e-13)
end)

test("a dry domain takes finite steps, and wakes when a side does", function()
  local result = run({ cells = { 20, 3 } }, {
    left = neap.discharge(function(c) return 0.5 * neap.clamp(c.t - 50, 0, 1) end),
    stop = { time = 53 },
    gauges = { near = { 0.5, 1 }, far = { 19.9, 1 } },
  })
  t.near(result.results.volume_inflow, 3 * 0.5 * 2.5, 0.02)
  t.equal({ result.results.far_depth, result.state.arrival:at(19, 1) }, { 0, -1 })
  t.near(result.state.arrival:at(0, 1), 50.3, 0.3)
  t.equal(result.state.h_max:at(0, 1) >= result.results.near_depth, true)
  holds_its_water(result)
end)

test("a side at a high level floods a dry bed, and a falling one drains it", function()
  local result = run({ cells = { 30, 2 }, size = { 300, 20 } }, {
    bed = function(c) return c.x / 100 end,
    manning = 0.05,
    left = neap.level(function(c) return 2 - neap.clamp(c.t / 3000 - 1, 0, 1) end),
    stop = { time = 9000 },
  })
  t.near(result.state.h:at(3, 0) + result.state.bed:at(3, 0), 1, 0.01)
  local deepest = result.state.h_max:at(15, 0) -- The surge runs past the level at which the water then stands.
  assert(deepest >= 2 - 1.55 and deepest < 1.05, deepest)
  t.equal(result.results.volume_outflow > 0, true)
  holds_its_water(result)
end)

test("a river settles to Manning's depth, and runs off an open side", function()
  local result = run({ cells = { 1, 50 }, size = { 20, 1000 }, periodic = { "x" } }, {
    bed = function(c) return 0.002 * c.y end,
    manning = 0.03,
    top = neap.discharge(1),
    bottom = neap.open(),
    stop = { time = 8000 },
  })
  t.near(result.state.h:at(0, 40), (0.03 / 0.002 ^ 0.5) ^ 0.6, 1e-3)
  t.near(result.state.hv:at(0, 40), -1, 1e-3)
  holds_its_water(result)
end)

test("a lake with open sides stays on its sloping bed", function()
  local result = run(
    { cells = { 12, 9 } },
    { bed = function(c) return 0.1 * c.x + 0.05 * c.y end, level = 1, rest = neap.open(), stop = { steps = 1000 } }
  )
  t.near(result.results.volume_outflow + result.results.volume_inflow, 0, 1e-9)
end)

for _, precision in ipairs { "f64", "f32" } do
  t.long(test)("hours of light rain on a slope are all accounted for, wherever it is, in " .. precision, function()
    local function rained_on(origin, side)
      return run({ cells = { 40, 5 }, size = { 200, 25 }, origin = origin }, {
        bed = function(c) return 300 - 0.01 * 5 * c.index.x end,
        level = side and 0 or 299,
        rain = 1e-6,
        manning = 0.03,
        right = side,
        stop = { time = 3 * 3600 },
      })
    end
    for _, side in ipairs { neap.open(), false } do
      local far = rained_on({ 4e6 + 0.3, 5.6e6 }, side or nil)
      t.near(far.results.volume_rain / (1e-6 * 3 * 3600 * 5000), 1, 1e-6)
      holds_its_water(far, precision == "f32" and 1e-6 or nil)
      t.equal(far.state.h:values(), rained_on({ 0, 0 }, side or nil).state.h:values())
      -- The kinematic wave: the discharge is the rain upstream, at Manning's depth.
      t.near(far.state.h:at(12, 2) / (1e-6 * 62.5 * 0.03 / 0.1) ^ 0.6, 1, 0.03)
    end
  end, precision)
end

-- Fast, slow and dry water over a hump, between four kinds of side. `place` turns or mirrors the whole of it.
local function scene(is_mirrored, is_transposed, settings)
  local names = is_transposed and { "bottom", "top", "left", "right" } or { "left", "right", "bottom", "top" }
  local function place(c)
    local x, y = table.unpack(is_transposed and { c.y, c.x } or { c.x, c.y })
    return neap.where(is_mirrored, 12 - x, x), y
  end
  local result = run(
    { cells = is_transposed and { 7, 24 } or { 24, 7 }, size = is_transposed and { 3.5, 12 } or { 12, 3.5 } },
    {
      bed = function(c)
        local x, y = place(c)
        return neap.max(0, 0.4 - 0.125 * (x - 5) ^ 2) + y / 16
      end,
      level = function(c) return neap.where(neap.lt(place(c), 3), 1, 0.125) end,
      manning = 0.01,
      [names[is_mirrored and 2 or 1]] = neap.discharge(1.5),
      [names[is_mirrored and 1 or 2]] = neap.level(0.25),
      [names[3]] = neap.open(),
      stop = { steps = 60 },
    },
    { flux = "hllc" },
    settings
  )
  holds_its_water(result)
  local h = result.state.h:values()
  return t.tabulate({ 24, 7 }, function(i, j)
    i = is_mirrored and 23 - i or i
    return h[1 + (is_transposed and j + 7 * i or i + 24 * j)]
  end)
end

test("a mirrored or transposed case gives the mirrored or transposed answer, critical flow included", function()
  local plain = scene(false, false)
  for _, form in ipairs { { true, false }, { false, true }, { true, true } } do
    t.near(scene(table.unpack(form)), plain, 1e-11)
  end
  t.equal(scene(false, false, { stress = true, threads = 3 }), plain)
  t.near(scene(false, false, { backend = "vulkan" }), plain, 1e-11)
end)

test("rough dam breaks with no friction keep their water, and their step", function()
  for seed in t.seeds(6) do
    local side = seed % 4 >= 2 and neap.open() or nil
    local result = neap.run(function()
      math.randomseed(1060 + seed) -- In the second, a film drains over a sill and out through an open side.
      return neap.water {
        grid = neap.grid { cells = { 24, 24 } },
        bed = t.tabulate({ 24, 24 }, function(i) return math.random() - i / 8 end),
        level = function(c) return neap.where(neap.lt(c.x + c.y, 16), 3, -9) end,
        right = side,
        top = side,
        stop = { time = 30 },
      }
    end, { limiter = seed % 2 == 0 and "mc" or "van_leer" })
    holds_its_water(result)
    -- Falling 6 m gives 11 m/s, and the deepest water 8 more along each axis.
    t.near(result.steps, 0, 30 * (11 * 2 ^ 0.5 + 16) / 0.9)
    -- Ritter's front from a depth of 4 m runs at 2 sqrt(g h), and then falls 3 m more.
    t.near(neap.max(result.state.speed_max:values()), 0, math.sqrt(9.81 * (4 * 4 + 2 * 3)))
  end
end)

test("mistakes are named", function()
  local function with(spec, options)
    spec.stop = { steps = 1 }
    return function() run({ cells = { 4, 4 } }, spec, options) end
  end
  t.fails(1, with { h = -1 }, "negative")
  t.fails(2, with { left = neap.inlet(1) }, "neap.discharge")
  t.fails(2, with { rain = -1 }, "rain must be at least 0")
  t.fails(2, with { gauges = { far = { 9, 1 } } }, "the gauge 'far' at (9, 1) is outside the grid")
  t.fails(2, with({}, { limiter = "vanleer" }), "did you mean 'van_leer'")
  t.fails(2, with({}, { cfl = 1.5 }), "unstable")
end)

test("a river that is just supercritical has no standing spikes", function()
  local river = run({ cells = { 100, 40 }, size = { 500, 200 } }, {
    bed = function(c) return -0.01 * c.x + ((c.y - 100) / 50) ^ 2 end,
    manning = 0.03,
    left = neap.discharge(2),
    right = neap.open(),
    stop = { time = 300 },
  })
  local h = river.state.h:values { x = { 25, 90 }, y = 20 }
  for n = 2, #h - 1 do
    t.near(h[n], (h[n - 1] + h[n + 1]) / 2, 0.01 * h[n])
  end
end)

test("skipping dry ground and still water changes no bit, however the grid is split", function()
  for _, bed in ipairs { false, function(c) return 0.02 * c.x + 0.3 * neap.sin(c.y / 3) end } do
    local function depths(settings)
      local function level(c) return neap.where(neap.lt(neap.norm(c.position - { 30, 17 }), 5), 2, 0.2) end
      local spec = { bed = bed or nil, level = level, stop = { steps = 25 } }
      local result = run({ cells = { 83, 41 } }, spec, {}, settings)
      holds_its_water(result)
      return { result.state.h:values(), result.state.h_max:values() }
    end
    local plain = depths { threads = 1 }
    t.equal(depths { stress = true, threads = 3 }, plain)
    t.near(depths { backend = "vulkan" }, plain, 1e-11) -- There each cell decides for itself.
  end
end)
