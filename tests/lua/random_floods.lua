-- Random small floods, for invariance_test.lua. A case is stated in metres and seconds, and a frame says how it is put
-- to Neap.
local neap = require "neap"
local t = require "harness"

local floods = { name = "flood" }

local END, DX = 40, 10
local PLAIN = { metre = 1, second = 1, datum = 0, x0 = 0, y0 = 0, mirror = 1 }

local between = t.between
local function maybe(value) return math.random(2) == 1 and value or nil end

-- Rough hills that fall to the right, perhaps under a dam break.
function floods.draw()
  local case = {
    cells = { math.random(14, 20), math.random(9, 13) },
    upstream = t.pick { "wall", "inflow", "discharge", "open" },
    downstream = t.pick { "wall", "open", "normal_depth", "level" },
    top = t.pick { "wall", "open", "level" },
    limiter = t.pick { "mc", "mc", "minmod", "van_leer" },
    manning = between(0.01, 0.06),
    rain = maybe(between(1e-5, 1e-3)),
    infiltration = maybe(between(0, 1e-4)),
    coriolis = maybe(between(-0.02, 0.02)),
    source = maybe(between(-1, 5)),
    has_tracer = maybe(true),
    flow = between(2, 15),
    dam = math.random(3, 8),
    head = between(0.5, 2),
  }
  local phase, fall, roughness = between(0, 6), between(0.05, 0.2), maybe(between(0, 0.1)) or 0
  case.bed = t.tabulate(case.cells, function(i, j)
    return 0.15 * math.sin(i / 2 + phase) * math.cos(j / 3) - fall * i + roughness * math.random()
  end)
  case.low_tide = between(0.1, 1) - fall * case.cells[1]
  return case
end

function floods.describe(case)
  local parts = { table.concat(case.cells, "x"), case.upstream, case.downstream, case.top, case.limiter }
  for _, name in ipairs { "rain", "infiltration", "coriolis", "source", "has_tracer" } do
    parts[#parts + 1] = case[name] and name or nil
  end
  return table.concat(parts, ", ")
end

-- A list of cells in the other order along x, if the frame is mirrored.
local function turned(case, frame, values)
  local count = case.cells[1]
  local function value(i, j) return values[1 + (frame.mirror > 0 and i or count - 1 - i) + count * j] end
  return t.tabulate(case.cells, value)
end

local function side_of(kind, case, frame)
  local metre, second = frame.metre, frame.second
  local with = { tracer = case.has_tracer and 1 }
  if kind == "inflow" then
    with.from, with.to = frame.y0 + 23 * metre, frame.y0 + 61 * metre
    return neap.inflow(case.flow * metre ^ 3 / second, with)
  end
  if kind == "discharge" then return neap.discharge(case.flow / 100 * metre ^ 2 / second, with) end
  if kind == "level" then return neap.level(frame.datum + case.low_tide * metre, with) end
  if kind == "normal_depth" then return neap.normal_depth(0.01) end
  return neap[kind]()
end

local function model_of(case, frame)
  local metre, second, count = frame.metre, frame.second, case.cells[1]
  local function scaled(name, unit) return case[name] and case[name] * unit end
  local size = neap.vec(case.cells) * DX * metre
  local grid = neap.grid { cells = case.cells, size = size, origin = { frame.x0, frame.y0 } }
  local is_dammed = t.tabulate(case.cells, function(i) return i < case.dam and 1 or 0 end)
  local depth = neap.vec(is_dammed) * neap.max(case.head - neap.vec(case.bed), 0)
  local start = neap.state(grid, {
    h = turned(case, frame, depth * metre),
    tracer = turned(case, frame, is_dammed),
  })
  local x = frame.x0 + metre * DX * (count / 2 + frame.mirror * (10.3 - count / 2))
  local pipe = { at = { x, frame.y0 + 44 * metre }, flow = scaled("source", metre ^ 3 / second) }
  return neap.water {
    grid = grid,
    bed = turned(case, frame, frame.datum + neap.vec(case.bed) * metre),
    h = start.h,
    tracer = case.has_tracer and start.tracer,
    gravity = 9.81 * metre / second ^ 2,
    manning = scaled("manning", second / metre ^ (1 / 3)),
    rain = scaled("rain", metre / second),
    infiltration = scaled("infiltration", metre / second),
    coriolis = scaled("coriolis", frame.mirror / second),
    sources = case.source and { pipe = pipe },
    dry_depth = 1e-6 * metre,
    [frame.mirror > 0 and "left" or "right"] = side_of(case.upstream, case, frame),
    [frame.mirror > 0 and "right" or "left"] = side_of(case.downstream, case, frame),
    top = side_of(case.top, case, frame),
    limiter = case.limiter,
    cfl = frame.cfl,
    stop = { time = END * second },
  }
end

function floods.run(case, changes)
  local frame = setmetatable({}, { __index = function(_, key) return changes[key] or PLAIN[key] end })
  local run <close> = neap.run(function() return model_of(case, frame) end)
  local function field(name, unit) return neap.vec(turned(case, frame, run.state[name]:values())) / unit end
  local h, unit = field("h", frame.metre), frame.metre ^ 2 / frame.second
  local tracer = case.has_tracer and field("tracer", 1)
  return {
    fields = { h = h, tracer = tracer and h * tracer or nil },
    details = { hu = field("hu", frame.mirror * unit), hv = field("hv", unit) },
    results = run.results,
    fastest = neap.max(field("speed_max", frame.metre / frame.second)),
    tracer = tracer,
  }
end

function floods.check(_, answer)
  t.near(answer.results.budget_error, 0, 1e-12, "the budget's error")
  t.equal(answer.results.h_min >= 0, true, "that no depth is negative")
  -- Ritter's front from the deepest start, 3.6 m, runs at 2 sqrt(g h), and can then fall 2.7 m more.
  t.near(answer.fastest, 0, math.sqrt(9.81 * (4 * 3.6 + 2 * 2.7)), "the greatest speed")
  for _, value in ipairs(answer.tracer or {}) do
    t.near(value, 0.5, 0.5 + 1e-9, "the tracer")
  end
end

function floods.symmetries()
  local metre = 10 ^ between(-1, 1)
  return {
    { name = "other units", metre = metre, second = 10 ^ between(-2, 2) },
    { name = "another datum", datum = metre * between(-400, 5000) },
    { name = "a moved origin", x0 = metre * 5e5, y0 = metre * 9e6 },
    { name = "a mirror", mirror = -1 },
  }
end

-- In metres. A bore of 1.5 m moves by a small part of a cell.
function floods.variations() return { { name = "half the step", cfl = 0.45, within = 0.04 } } end

return floods
