local neap = require "neap"
local t = require "harness"

local TRIANGLE = { { 0, 0 }, { 0.37, 0 }, { 1.13, 4 }, { 1.13, 1 }, { 2.51, 0 }, { 3, 0 } }
local TRIANGLE_TOTAL = 0.76 * 4 / 2 + 1.38 / 2
local PULSES = { { 0, 0 }, { 0.41, 5 }, { 0.43, 0 }, { 1.7, 2 }, { 2.2, 0 }, { 3, 0 } }
local PULSES_TOTAL = 0.02 * 5 + 0.5 * 2

local function from_text(text, options)
  local path = os.tmpname()
  local _ <close> = setmetatable({}, { __close = function() os.remove(path) end })
  assert(io.open(path, "w")):write(text):close()
  return neap.time_series(path, options)
end

-- Integrates q' = series, and gives q and each step's length.
local function fill(rows, options, dt, scheme, settings)
  local lengths = {}
  local run = neap.run(function()
    local series = neap.time_series(rows, options)
    local s = neap.state(neap.grid { cells = { 2, 2 } }, { q = neap.scalar, exact = neap.scalar })
    local advance = neap.runge_kutta { state = s, scheme = scheme, rate = function(c) return { q = series(c) } end }
    local add = s:kernel("add", function(c) return { exact = c.exact + neap.integral(series, c) } end)
    local function step(time, length)
      lengths[#lengths + 1] = length
      advance(time, length)
      add(s)
    end
    return neap.model { state = s, dt = dt, step = step, stop = { time = 3 } }
  end, {}, settings)
  return { run.state.q:at(0, 0), run.state.exact:at(1, 1) }, lengths
end

local function quarter() return 0.25 end

t.test("a series has its values and integrals in Lua", function()
  local linear, steps = neap.time_series(TRIANGLE), neap.time_series(PULSES, { between = "steps" })
  t.near({ linear(0.2), linear(0.75), linear(1.13), linear(3) }, { 0, 2, 1, 0 }, 1e-14)
  t.equal({ steps(0.409), steps(0.41), steps(0.43), steps(2.199) }, { 0, 5, 0, 2 })
  t.near(neap.integral(linear, 0, 3), TRIANGLE_TOTAL, 1e-14)
  t.near(neap.integral(linear, 0.75, 0.37), -0.38, 1e-14)
  t.near(neap.integral(steps, 0.42, 1.8), 0.05 + 0.2, 1e-14)
  t.equal(neap.time_series { { 0, 1, 2 }, { 2, 3, 6 } }(1), { 2, 4 })
  local held = neap.time_series({ { 1, 2 }, { 2, 4 } }, { beyond = "hold" })
  t.equal({ held(0), held(9), neap.integral(held, 0, 3) }, { 2, 4, 9 })
  t.equal(neap.integral(neap.time_series({ { 1, 2 }, { 2, 4 } }, { beyond = 0 }), 0, 3), 3)
end)

t.both("every scheme's total is exact, whether steps adapt or span the breaks", function()
  for _, dt in ipairs { quarter, 0.25, 1.5 } do
    for _, scheme in ipairs { "ssp2", "rk4" } do
      t.near(fill(TRIANGLE, {}, dt, scheme), { TRIANGLE_TOTAL, TRIANGLE_TOTAL }, 1e-13)
      t.near(fill(PULSES, { between = "steps" }, dt, scheme), { PULSES_TOTAL, PULSES_TOTAL }, 1e-13)
    end
  end
end)

t.test("steps land on breaks but not on rows that change nothing, and are then as long as before", function()
  local rows = { { 0, 1 }, { 0.1, 1 }, { 0.3, 2 }, { 0.8, 3 }, { 3, 3 } }
  local _, lengths = fill(rows, { between = "steps" }, quarter, "euler")
  t.near({ table.unpack(lengths, 1, 5) }, { 0.25, 0.05, 0.25, 0.25, 0.25 }, 1e-15)
  local total, framed = fill(rows, { between = "steps" }, quarter, "euler", { every_time = 0.1 })
  t.near(total[1], 0.3 + 1 + 6.6, 1e-13)
  t.equal(#framed, 30, "a frame within rounding of a break makes no sliver, so the count")
end)

t.both("a boundary sees the series at each stage's time", function()
  local run = neap.run(function()
    local ramp = neap.time_series { { 0, 0 }, { 1, 2 } }
    local s = neap.state(neap.grid { cells = { 1, 1 } }, { q = { start = 0, rest = neap.ghost(ramp) } })
    local function rate(c) return { q = c(-1, 0).q ^ 2 + neap.partial(ramp(c.t), c.t) } end
    local step = neap.runge_kutta { state = s, scheme = "rk4", rate = rate }
    return neap.model { state = s, dt = 0.5, step = step, stop = { time = 1 } }
  end)
  t.near(run.state.q:at(0, 0), 4 / 3 + 2, 1e-14)
end)

t.test("a series is a flow's force", function()
  for _, method in ipairs { "projection", "lbm" } do
    local run = neap.run(function()
      local rows = { { 0, 0, 0 }, { 0.105, 2, -1 }, { 0.131, 0, 0 } }
      local force = neap.time_series(rows, { between = "steps", beyond = 0 })
      local grid = neap.grid { cells = { 8, 8 }, size = { 1, 1 }, periodic = true }
      return neap.flow { grid = grid, viscosity = 0.1, speed = 1, force = force, stop = { time = 0.3 } }
    end, { method = method })
    t.near(run.state.u:at(3, 3), { 0.052, -0.026 }, 1e-9, method)
  end
end)

t.test("units are converted, however the header gives them", function()
  for header, expected in pairs {
    ["time (min),rain (mm/h)"] = { 60, 1e-3 / 3600, "m/s" },
    ["Time [h],Q [l/s]"] = { 3600, 1e-3, "m3/s" },
    ["hours,flow_cfs"] = { 3600, 0.3048 ^ 3, "m3/s" },
    ["time_min,rain_mm_h"] = { 60, 1e-3 / 3600, "m/s" },
    ["t (days),Flow (m³/s)"] = { 86400, 1, "m3/s" },
    ["time in minutes,rain in/hr"] = { 60, 0.0254 / 3600, "m/s" },
    ["time,flow\nmin,Ml/d"] = { 60, 1000 / 86400, "m3/s" },
    ["time (h),flow (l/s)\nh,-"] = { 3600, 1e-3, "m3/s" },
    ["t (s),Level (mAOD)"] = { 1, 1, "m" },
    ["t,rain (mm/15min)"] = { 1, 1e-3 / 900, "m/s" },
    ["t,stage (ft NAVD88)"] = { 1, 0.3048, "m" },
    ["t,u_in"] = { 1, 1 },
    ["t,h"] = { 1, 1 },
  } do
    local about = neap.describe_series(from_text(header .. "\n0,0\n1,1\n"))
    t.near({ about.last, about.greatest / expected[2], about.unit }, { expected[1], 1, expected[3] }, 1e-12, header)
  end
end)

t.test("dates are read as gauges write them", function()
  for _, pair in ipairs {
    { "2024-02-28 23:30", "2024-03-01 00:00" },
    { "2024-02-28T23:30:00Z", "2024-03-01T01:00:00+01:00" },
    { "28/02/2024 23:30", "29/02/2024 24:00" },
    { "2/28/24 11:30 PM", "3/1/24 12:00 AM" },
    { "28.02.2024 23:30:00", "01.03.2024 00:00:00" },
    { "28 Feb 2024 23:30", "1 March 2024 00:00" },
    { "28-Feb-2024 23:30", "01-Mar-2024" },
    { "2024-02-28,23:30", "2024-03-01,00:00", "date,time" },
    { "1:00", "25:30" },
  } do
    local series = from_text(("%s,level,quality\n%s,1,Good\n%s,2,Good\n"):format(pair[3] or "when", pair[1], pair[2]))
    t.equal(neap.describe_series(series).last, 24.5 * 3600, pair[1])
  end
  for _, next_day in ipairs { "02/01/2024", "01/02/2024" } do
    local about = neap.describe_series(from_text(("when,q\n01/01/2024 23:00,1\n%s 01:00,2\n"):format(next_day)))
    t.equal(about.last - about.first, 7200)
  end
end)

t.test("a gauge's record begins at its first row if nothing fell before that", function()
  local rain = neap.time_series({ { "06:00", 0 }, { "06:15", 9 }, { "06:30", 3 } }, { amounts = "preceding" })
  t.near({ rain(1), neap.describe_series(rain).last }, { 0.01, 1800 }, 1e-15)
end)

t.test("dated series share their start, and amounts become rates", function()
  local rain = from_text("date,rain (mm)\n2024-01-01 06:15,3\n2024-01-01 06:30,1\n", { measures = "m/s" })
  t.near({ rain(0), rain(900), neap.integral(rain, 0, 1800) }, { 3e-3 / 900, 1e-3 / 900, 4e-3 }, 1e-17)
  t.equal(from_text "date,tide\n2024-01-01 05:00,0\n2024-01-01 07:00,2\n"(0), 1)
  t.equal(from_text("t,cumulative (m)\n0,0\n2,4\n3,4\n", { measures = "m/s" })(1), 2)
  t.equal(from_text("t,rain (m)\n0,4\n2,0\n", { measures = "m/s" })(1), 2)
  local rows = { { 0, 1 }, { 2, 5 }, { 3, 6 } }
  t.equal(neap.integral(neap.time_series(rows, { amounts = "cumulative" }), 0, 1), 2)
  t.equal(neap.integral(neap.time_series(rows, { amounts = "following" }), 2, 4), 11)
end)

t.test("a table that cannot be meant is refused", function()
  local function refuses(text, options, ...)
    t.fails(2, function() from_text(text, options) end, "time_series_test.lua:13:", ...)
  end
  refuses("t,q\n0,1\n5,1\n4,1\n", nil, ":4: the time runs backward, from 5 to 4")
  refuses("t,q\n0,1\n5,1\n5,2\n5,3\n", nil, ":5: three rows have the time 5")
  refuses("t,q\n0,1\n5,\n6,1\n", nil, ":3: q is missing")
  refuses("t,q\n0,1\n5,-9999\n6,1\n", nil, ":3: q is missing")
  refuses("date,q (l/s)\n2024-01-01,NaN\n2024-01-02,1\n2024-01-03,1\n", nil, ":2: q (l/s) is missing")
  refuses("t,q\n0,1\n", nil, "needs rows at two times or more")
  refuses("t,q\n2,1\n3,1\n", nil, "begins at t = 2, after the run does")
  refuses("t,q (firkins)\n0,1\n3,1\n", nil, "the unit 'firkins' of 'q (firkins)' is not known")
  refuses("t,u (cms-1)\n0,1\n3,1\n", nil, "the unit 'cms-1' of 'u (cms-1)' is not known")
  refuses("t,q (l/s)\n0,1\n3,1\n", { unit = "cfs" }, "in l/s, but unit is 'cfs'")
  refuses("t,q (l/s)\n0,1\n3,1\n", { measures = "m/s" }, "cannot be converted from m3/s to m/s")
  refuses("t,rain (mm)\n0,0\n1,1\n2,3\n", { measures = "m/s" }, "may be a running total")
  refuses("x (m),q\n0,1\n3,1\n", nil, "which is no unit of time")
  refuses("t,q,r\n0,1,2\n3,1,2\n", nil, "could mean any of 'q', 'r'")
  refuses("t,q,r\n0,1,2\n3,1,2\n", { column = "rr" }, "did you mean 'r'?")
  refuses("date,q\n01/02/2024,1\n02/02/2024,1\n", nil, ":3: in '02/02/2024' either the day or the month")
  refuses("date,q\n2023-02-28,1\n2023-02-29,1\n", nil, ":3: '2023-02-29' is not a time")
  refuses("t,q\n0,1\n3,2\n", { between = "steps", beyond = 0 }, ":3: this last value would hold for no time")
  refuses("t,q\n0,2\n3,1\n", { amounts = "cumulative" }, ":3: the cumulative amount falls")
  t.fails(2, function() neap.time_series(TRIANGLE)(4) end, "runs from t = 0 to 3, and has no value at 4")
  local series, s = neap.time_series(TRIANGLE), neap.state(neap.grid { cells = { 1, 1 } }, { q = neap.scalar })
  t.fails(2, function() s.q:set(function(c) return series(c.t - 1) end) end, "takes the cell or c.t")
end)

t.test("a series that ends early is refused before the run, or else when it ends", function()
  for _, case in ipairs {
    { 0.5, { time = 4 }, 0 },
    { 0.5, { steps = 8 }, 0 },
    { quarter, { time = 4 }, 0 },
    { quarter, { steps = 99 }, 4 },
    { 0.5, { when = function() end }, 2 },
  } do
    local steps = 0
    local function model()
      neap.time_series { { 0, 0 }, { 1, 1 } }
      local s = neap.state(neap.grid { cells = { 1, 1 } }, { q = neap.scalar })
      return neap.model { state = s, dt = case[1], stop = case[2], step = function() steps = steps + 1 end }
    end
    t.fails(2, function() neap.run(model) end, "time_series_test.lua:", "ends at t = 1, but the run goes on to")
    t.equal(steps, case[3])
  end
end)
