local neap = require "neap"
local t = require "harness"

local Timer = neap.kind { fields = { u = neap.scalar } }
local tick = Timer:kernel("tick", function(c) return { u = c.u + c.dt } end)

-- Returns the result and every step's length.
local function steps_of(spec, settings)
  local lengths = {}
  local result = neap.run(function()
    spec.state = Timer:on(neap.grid { cells = { 2, 2 } })
    function spec.step(_, dt)
      tick(spec.state)
      lengths[#lengths + 1] = dt
    end
    return neap.model(spec)
  end, {}, settings)
  return result, lengths
end

local function adaptive(dt)
  return function() return dt end
end

t.test("the last adaptive step is shortened to land on the end", function()
  local result, lengths = steps_of { dt = adaptive(0.3), stop = { time = 1 } }
  t.near(lengths, { 0.3, 0.3, 0.3, 0.1 }, 1e-15)
  t.equal(result.time, 1)
  t.near(result.state.u:at(0, 0), 1, 1e-15)
end)

t.test("a step that divides the time is never changed", function()
  for _, case in ipairs { { 0.1, 3, 30, 0.3 }, { 0.001, 7, 7000, 0.07 }, { 1 / 3, 100, 300 } } do
    for _, dt in ipairs { case[1], adaptive(case[1]) } do
      local result, lengths = steps_of({ dt = dt, stop = { time = case[2] } }, { every_time = case[4] })
      t.equal({ #lengths, neap.min(lengths), neap.max(lengths), result.time }, { case[3], case[1], case[1], case[2] })
    end
  end
end)

t.test("two steps share what would leave a sliver", function()
  local _, lengths = steps_of { dt = adaptive(1), stop = { time = 3.000001 } }
  t.near(lengths, { 1, 1, 0.5000005, 0.5000005 }, 1e-15)
end)

t.test("adaptive steps land on the times of frames", function()
  local _, lengths = steps_of({ dt = adaptive(0.4), stop = { time = 1.2 } }, { every_time = 0.5 })
  t.near(lengths, { 0.4, 0.1, 0.4, 0.1, 0.2 }, 1e-15)
end)

t.test("whichever rule comes first stops the run, and settings replace them all", function()
  local function when(state) return state.t >= 4 end
  t.equal(steps_of { dt = 1, stop = { steps = 9, time = 6, when = when } }.steps, 4)
  t.equal(steps_of { dt = 1, stop = { when = when } }.steps, 4)
  t.equal(steps_of({ dt = 1, stop = { when = when } }, { steps = 7 }).steps, 7)
  t.equal(steps_of({ dt = 1, stop = { steps = 2 } }, { time = 0 }).steps, 0)
end)

t.test("an adaptive step on a fluid at rest is finite", function()
  local speed = Timer:max("speed", function(c) return c.u end)
  local result, lengths = steps_of { dt = function(state) return 0.01 / speed(state) end, stop = { time = 2 } }
  t.equal({ lengths[1], result.time }, { 0.002, 2 })
end)

t.test("a step that is zero, NaN or shrinks without end is an error", function()
  t.fails(2, function() steps_of { dt = 0, stop = { time = 1 } } end, "dt must be a positive number")
  t.fails(1, function()
    steps_of { dt = function() return 0 end, stop = { time = 1 } }
  end, "dt must be a positive number, not 0")
  t.fails(1, function()
    steps_of { dt = function() return 0 / 0 end, stop = { time = 1 } }
  end, "not NaN")
  t.fails(1, function()
    steps_of { dt = function(state) return (1 - state.t) / 2 end, stop = { time = 2 } }
  end, "dt has shrunk")
end)

t.test("results see the final state and the series", function()
  local result = steps_of {
    dt = 0.5,
    stop = { steps = 5 },
    series_every = 2,
    series = Timer:sum("total", function(c) return { total = c.u } end),
    results = function(state, series) return { last = state.u:at(1, 1), rows = #series.total } end,
  }
  t.equal(
    { result.series.step, result.series.time, result.series.total },
    { { 0, 2, 4, 5 }, { 0, 1, 2, 2.5 }, { 0, 4, 8, 10 } }
  )
  t.equal({ result.results.last, result.results.rows }, { 2.5, 4 })
end)

t.test("a model's set-up sees replaced start values, and its other states do not", function()
  local result = neap.run(function()
    local grid = neap.grid { cells = { 2, 2 } }
    local other, state = Timer:on(grid, { u = 1 }), Timer:on(grid, { u = 2 })
    local first = state.u:at(0, 0)
    return neap.model {
      state = state,
      dt = 1,
      step = print,
      stop = { steps = 0 },
      results = function() return { first = first, other = other.u:at(0, 0) } end,
    }
  end, {}, { start = { u = 7 } })
  t.equal({ result.results.first, result.results.other, result.state.u:at(1, 1) }, { 7, 1, 7 })
end)

t.test("a fixed step stops at the nearest step", function()
  for time, steps in pairs { [1.0] = 3, [1.1] = 4, [0.1] = 0 } do
    for _, spec in ipairs { { dt = 0.3 }, { dt = adaptive(0.3), fixed_step = true } } do
      spec.stop = { time = time }
      local result, lengths = steps_of(spec, { every_time = 0.5 })
      t.equal({ #lengths, neap.min(0.3, table.unpack(lengths)) }, { steps, 0.3 })
      t.near(result.time, steps * 0.3, 1e-15)
    end
  end
end)

t.test("the times of a decimal step are decimals", function()
  t.equal(steps_of { dt = 0.1, stop = { steps = 3 } }.time, 0.3)
  t.equal(steps_of { dt = 0.3, stop = { steps = 3 } }.time, 0.9)
  t.equal(steps_of { dt = 7e-9, stop = { steps = 11 } }.time, 7.7e-8)
  t.equal(steps_of { dt = math.pi, stop = { steps = 7 } }.time, 7 * math.pi)
end)

t.test("an oscillation's peak and period fall between samples", function()
  local times, values = {}, {}
  for n = 1, 400 do
    times[n], values[n] = n / 10, (n < 100 and 9 or 2) * math.sin(n / 10 * 1.7) + 1
  end
  local found = neap.oscillation(times, values, 11)
  t.near({ found.min, found.max, found.period }, { -1, 3, 2 * math.pi / 1.7 }, 1e-4)
  t.near({ found.mean, neap.oscillation({ 0, 1, 4 }, { 0, 2, 8 }).mean }, { 1, 4 }, 1e-4)
  t.near(neap.oscillation({ -1, 0.2, 0.3 }, { 0, 0.96, 0.91 }).max, 1, 1e-14, "the top of 1 - t^2, from uneven samples")
end)

t.test("the plot of a long series has few points, and keeps a spike of one row", function()
  local times = neap.vec(50000, function(n) return n end)
  local values = neap.vec(50000, function(n) return n == 777 and 5 or n == 778 and -3 or 0 end)
  local curve = require "neap.running.output.plot".history(times, values)
  assert(#curve.x < 5000)
  t.equal({ curve.x[neap.check.find(curve.y, 5)], curve.x[neap.check.find(curve.y, -3)] }, { 777, 778 })
end)

t.test("a table's times can come in any order", function()
  local function model()
    local state, times = neap.state(neap.grid { cells = { 2 } }, { h = neap.scalar }), neap.vec(90.5, 3.5, 50.5, 20.5)
    local spec = { state = state, dt = 1, step = function() end, stop = { steps = 100 }, series_every = 1 }
    spec.reference = { field = "wave", table = { t = times, wave = neap.sin(times / 9) } }
    function spec.series() return { wave = math.sin(state.t / 9) } end
    return neap.model(spec)
  end
  t.near(neap.run(model).results.error, 0, 1e-9)
end)
