-- Rain, rivers and what else adds or takes water, against Manning's law and exact totals.
local neap = require "neap"
local t = require "harness"

local where, test = neap.where, t.unstressed

local function run(grid, spec, settings, options)
  return neap.run(function()
    local made = type(spec) == "function" and spec(neap.grid(grid)) or spec
    made.grid = made.grid or neap.grid(grid)
    return neap.water(made)
  end, options, settings)
end

local function strip(cells, length) return { cells = { cells, 1 }, size = { length, 10 }, periodic = { "y" } } end

local function balances(result, slack) t.near(result.results.budget_error, 0, slack or 1e-12, "the budget") end

local function between(c, from, to, value) return where(neap.ge(c.t, from) & neap.lt(c.t, to), value, 0) end

local function on_slope(cells, length, bed, rain, time)
  local spec = { bed = bed, manning = 0.03, rain = rain, right = neap.open(), stop = { time = time } }
  return run(strip(cells, length), spec)
end

test("a steady river's flow is in the series, and crosses any line from bank to bank", function()
  local series = run({ cells = { 40, 8 }, size = { 400, 64 }, origin = { 5e5, 0 } }, {
    bed = function(c) return 0.002 * (5e5 - c.x) end,
    manning = 0.03,
    left = neap.inflow(32),
    right = neap.normal_depth(),
    gauges = {
      square = { { 5e5 + 200, 0 }, { 5e5 + 200, 64 } },
      slanting = { { 5e5 + 313, 64 }, { 5e5 + 151, 0 } },
      half = { { 5e5 + 100, 5 }, { 5e5 + 120, 37 } },
      middle = { 5e5 + 200, 30 },
    },
    stop = { time = 3000 },
  }).series
  local function last(name) return series[name][#series.time] end
  t.near({ last "inflow", last "outflow", series.outflow[1] }, { 32, 32, 0 }, 1e-3)
  t.near({ last "square_discharge", last "slanting_discharge", last "half_discharge" }, { 32, -32, 16 }, 0.03)
  t.near(last "middle_speed", 0.5 / (0.03 * 0.5 / 0.002 ^ 0.5) ^ 0.6, 1e-3)
end)

test("rain drains from stairs", function()
  local stairs = { 9, 8.6, 8, 7, 6.8, 6, 5, 4.7, 4, 3, 2.9, 2 }
  local result = on_slope(#stairs, 120, stairs, function(c) return between(c, 0, 600, 1e-5) end, 7200)
  t.near(result.results.volume / result.results.volume_rain, 0, 0.03)
  balances(result)
end)

test("rain on a steep plane follows Manning's law to the last cell, and nearly so against the top wall", function()
  local result = on_slope(30, 300, function(c) return -0.3 * c.x end, function() return 1e-5 end, 3600)
  for i = 0, 29 do
    local q = 1e-5 * (10 * i + 5)
    t.near(result.state.h:at(i, 0) / (0.03 * q / 0.3 ^ 0.5) ^ 0.6, 1, i == 0 and 0.1 or 0.02)
    if i >= 2 then t.near(result.state.hu:at(i, 0) / q, 1, 0.02) end
  end
end)

test("a film that drains away from a wall keeps its speed along that wall", function()
  local state = run(strip(4, 4), {
    bed = { 0.2, 0, 0, 0 },
    h = function(c) return where(neap.lt(c.x, 1), 0.001, 0.01) end,
    u = function(c) return { 0, where(neap.lt(c.x, 1), 1, 0) } end,
    stop = { time = 0.4 },
  }).state
  t.near(state.hv:at(0, 0) / state.h:at(0, 0), 1, 1e-9)
end)

test("rain's total is right for pulses of any length, in time alone or over part of the ground", function()
  local function fallen(rain) return on_slope(10, 250, function(c) return -0.001 * c.x end, rain, 7200).results end
  local function storms(c)
    return between(c, 0, 300, 1e-7) + between(c, 3600, 3780, 1e-4) + between(c, 6000.3, 6000.31, 1)
  end
  for rain, depth in pairs {
    [storms] = 3e-5 + 0.018 + 0.01,
    [function(c) return storms(c) * c.x / 125 end] = 3e-5 + 0.018 + 0.01,
    [function(c) return 1e-3 * neap.exp(-((c.t - 5000) / 4) ^ 2) end] = 4e-3 * math.sqrt(math.pi),
    [function(c) return where(neap.lt(c.t % 1000, 20), 1e-5, 0) end] = 8 * 2e-4,
  } do
    local results = fallen(rain)
    t.near(results.volume_rain / 2500 / depth, 1, 1e-5)
    t.near(results.budget_error, 0, 1e-12)
  end
end)

local function channel(slope, q, h, u, stop)
  return run(strip(40, 400), {
    bed = function(c) return -slope * c.x end,
    manning = 0.03,
    h = h,
    u = { u, 0 },
    left = neap.discharge(q),
    right = neap.open(),
    stop = stop,
  }).state
end

test("a sheet far thinner than its steps stays in uniform flow", function()
  local u = 0.01 ^ (2 / 3) * 0.05 ^ 0.5 / 0.03
  local state = channel(0.05, 0.01 * u, 0.01, u, { steps = 100 })
  t.near(neap.vec(state.hu:values()) / (0.01 * u), t.tabulate({ 40, 1 }, function() return 1 end), 1e-3)
end)

test("a mild river leaves an open side at its normal depth, from a dry or a wet start", function()
  local normal = (0.03 / 0.001 ^ 0.5) ^ 0.6
  for _, h in ipairs { 0, 0.8 } do
    local depths = neap.vec(channel(0.001, 1, h, 0, { time = 10000 }).h:values())
    t.near(neap.max(neap.abs(depths / normal - 1)), 0, 1e-3)
  end
end)

test("a wave leaves through an open side, over a flat or a falling bed", function()
  for _, slope in ipairs { 0, 0.001 } do
    local result = run(strip(100, 100), {
      bed = function(c) return -slope * c.x end,
      level = function(c) return 1 + 0.01 * neap.exp(-((c.x - 50) / 8) ^ 2) end,
      rest = neap.open(),
      stop = { time = 30 },
    })
    t.near(neap.max(neap.abs(neap.vec(result.state.h:values()) + result.state.bed:values() - 1)), 0, 2e-4)
  end
end)

test("a surge that passes the Courant limit stops a fixed step, and otherwise has a simple wave's height", function()
  local function surge(dt)
    local function q(c) return 6 * neap.exp(-((c.t - 6) / 2) ^ 2) end
    return run(strip(10, 10), { h = 1, dt = dt, left = neap.discharge(q), right = neap.open(), stop = { time = 12 } })
  end
  t.fails(1, function() surge(0.14) end, "past the stability limit")
  local h = surge(0.05).results.h_max
  t.near(2 * h * (math.sqrt(9.81 * h) - math.sqrt(9.81)), 6, 0.15)
end)

test("f32 is as good on a map's coordinates, and in a calendar's seconds", function()
  local function pond(x0, t0, precision)
    return run({ cells = { 40, 1 }, size = { 8, 1 }, origin = { x0, 9e6 }, periodic = { "y" } }, {
      h = function(c) return where(neap.lt((c.x - (x0 + 4)) ^ 2, 0.25), 2, 1) end,
      left = neap.level(function(c) return 1 + 0.1 * neap.sin(2 * math.pi * (c.t + t0) / 6) end),
      stop = { time = 1 },
    }, { precision = precision }).state.h:values()
  end
  t.near(pond(5e6, 1700000040, "f32"), pond(0, 0, "f64"), 1e-4)
end)

local VALLEY = { cells = { 12, 20 }, size = { 120, 200 } }

local function valley(spec)
  spec.bed, spec.manning = function(c) return ((c.y - 100) / 50) ^ 2 - 0.002 * c.x end, 0.03
  spec.stop, spec.right = spec.stop or { steps = 1 }, spec.right or neap.normal_depth()
  return run(VALLEY, spec)
end

test("an inflow enters a valley at one level, leaves its banks dry, and brings its exact volume", function()
  local function hydrograph(c) return 50 * neap.min(c.t / 60, 1) end
  local result = valley { left = neap.inflow(hydrograph), stop = { time = 1500 } }
  local state = result.state
  t.near(result.results.volume_inflow, 50 * 1470, 0.01)
  t.equal({ state.h_max:at(0, 0), state.h_max:at(0, 3) }, { 0, 0 })
  t.near(state.h:at(0, 6) + state.bed:at(0, 6), state.h:at(0, 10) + state.bed:at(0, 10), 1e-3)
  t.near(10 * neap.total(state.hu:values { x = 11 }), 50, 0.05)
  balances(result)
end)

test("mistakes in rivers and sources are named, at their line", function()
  local function refused(spec, ...) t.fails(2, function() valley(spec) end, ...) end
  refused({ left = neap.inflow(1, { from = 0, to = 30 }) }, "on dry high ground", "channel at y = 95")
  refused({ left = neap.inflow(1, { from = 150, to = 230 }) }, "rivers_test.lua:", "outside the domain", "0 to 200")
  refused({ left = neap.inflow(1, { from = 90, to = 90 }) }, "rivers_test.lua:", "no width")
  refused({ left = neap.inflow(function(c) return c.y end) }, "rivers_test.lua:", "is a total in m^3/s")
  refused({ left = neap.inflow(-1) }, "the inflow on the left must be at least 0")
  refused({ rest = neap.inflow(1) }, "rivers_test.lua:", "belongs to one side")
  refused({ left = neap.normal_depth() }, "does not fall toward the left side")
  refused({ left = neap.inflow(1, { tracer = 1 }) }, "rivers_test.lua:", "give `tracer` a start")
  refused({ sources = { well = { at = { 500, 5 }, flow = 1 } } }, "rivers_test.lua:", "'well' at (500, 5) is outside")
  refused({ rain = 50 }, "rain = 50 m/s cannot be meant", "for mm/h, give 1.38889e-05")
  refused({ infiltration = 5 }, "infiltration = 5 m/s cannot be meant")
  t.fails(2, function() run(VALLEY, { manning = 30 }) end, "Strickler")
  t.fails(2, function() neap.run("flood", { n = 16 }, { steps = 1, start = { manning = 30 } }) end, "Strickler")
  refused({ stop = { steady = true } }, "no test for a steady state")
  t.fails(2, function() run(VALLEY, { right = neap.normal_depth(0.01) }) end, "rivers_test.lua:", "needs `manning`")
end)

test("sources, pumps, infiltration and after_step are all in the budget, on both back ends and in f32", function()
  for _, settings in ipairs { {}, { backend = "vulkan", precision = "f32" } } do
    local result = run(strip(8, 80), function(grid)
      local soil = neap.state(grid, { rate = function(c) return where(neap.lt(c.x, 40), 1e-4, 0) end })
      local kind = neap.kind { fields = { h = neap.scalar } }
      local top_up = kind:kernel("top_up", function(c) return { h = c.h + 1e-3 * c.dt } end)
      return {
        grid = grid,
        h = 0.5,
        infiltration = soil.rate,
        sources = {
          spring = { at = { 15, 5 }, flow = function(c) return between(c, 10, 30, 2) end },
          pump = { at = { 65, 5 }, flow = -0.1 },
        },
        after_step = function(water) top_up(water.state) end,
        stop = { time = 100 },
      }
    end, settings)
    local got = result.results
    t.near({ got.volume_sources, got.volume_sinks }, { 40, 10 }, 1e-4)
    t.near({ got.volume_infiltration, got.volume_added }, { 4, 80 }, 2e-3)
    t.near(result.state.infiltrated:at(0, 0), 0.01, 1e-7)
    balances(result, settings.precision and 1e-7)
  end
end)

test("ground takes no more than lies on it", function()
  local results = run(strip(3, 30), { h = 0.01, infiltration = 1e-3, rain = 1e-4, stop = { time = 100 } }).results
  t.near({ results.volume, results.volume_infiltration, results.h_min }, { 0, 300 * 0.02, 0 }, 1e-12)
end)

test("rain that a script leaves out can be given to its run", function()
  local result = run(strip(3, 30), { h = 1, stop = { time = 10 } }, { start = { rain = 1e-4 } })
  t.near(result.results.volume, 300 * 1.001, 1e-10)
end)

test("negative rain that dries a cell stops the run, in either precision", function()
  for _, precision in ipairs { "f64", "f32" } do
    local spec = { h = 0.001, rain = function() return -1e-5 end, stop = { time = 200 } }
    t.fails(1, function() run(strip(3, 30), spec, { precision = precision }) end, "give evaporation as `infiltration`")
  end
end)

test("the Coriolis force turns a current clockwise at its own rate, and a geostrophic one stays", function()
  local f = 1e-2
  local turned = run(strip(20, 2e5), { h = 1, u = { 1, 0 }, coriolis = f, stop = { time = 100 } }).state
  t.near({ turned.hu:at(10, 0), turned.hv:at(10, 0) }, { math.cos(1), -math.sin(1) }, 5e-3)
  balances(run(strip(20, 200), { h = 1, u = { 0, 1 }, coriolis = f, stop = { time = 100 } }))
  local k = 2 * math.pi / 1000
  local function v(c) return { 0, 9.81 / f * 0.01 * k * neap.cos(k * c.x) } end
  local function h(c) return 1 + 0.01 * neap.sin(k * c.x) end
  local ring = { cells = { 64, 1 }, size = { 1000, 10 }, periodic = true }
  local held = run(ring, { h = h, u = v, coriolis = f, stop = { time = 1000 } }).state
  t.near(held.h:values(), t.tabulate({ 64, 1 }, function(i) return h { x = (i + 0.5) * 1000 / 64 } end), 1e-4)
end)

test("a tracer moves with the current at second order, and keeps its total", function()
  local function error_on(n)
    local function wave(c) return neap.sin(2 * math.pi * c.x) end
    local ring = { cells = { n, 1 }, size = { 1, 1 }, periodic = true }
    local result = run(ring, { h = 0.1, u = { 1, 0 }, tracer = wave, stop = { time = 1 } })
    t.near(result.results.tracer_total, 0, 1e-13)
    local exact = t.tabulate({ n, 1 }, function(i) return wave { x = (i + 0.5) / n } end)
    return neap.total(neap.abs(neap.vec(result.state.tracer:values()) - exact)) / n
  end
  t.equal(error_on(32) / error_on(64) > 3.5, true)
end)

test("two inflows and a source mix their tracers over dry ground, within their range", function()
  local result = valley {
    tracer = 0,
    left = {
      neap.inflow(3, { from = 70, to = 100, tracer = 1 }),
      neap.inflow(1, { from = 100, to = 125, tracer = 0.5 }),
    },
    right = neap.wall(),
    sources = { outfall = { at = { 60, 150 }, flow = 0.5, tracer = 1 } },
    stop = { time = 200 },
  }
  t.near(result.results.tracer_total, 200 * (3 + 0.5 + 0.5), 1e-8)
  t.near({ neap.min(result.state.tracer:values()), neap.max(result.state.tracer:values()) }, { 0, 1 }, 1e-9)
  balances(result)
end)

test("the mound's least depth is the least in any step", function()
  local least = math.huge
  for steps = 0, 40 do
    least = math.min(least, neap.min(neap.run("mound", { n = 16 }, { steps = steps }).state.h:values()))
    if steps % 10 == 4 then t.equal(neap.run("mound", { n = 16 }, { steps = steps }).results.h_min, least) end
  end
end)
