-- Many probes or gauges in one pass, against the same read one by one.
local neap = require "neap"
local t = require "harness"

t.test("a set of probes gives what single ones do, also beside a thin wall and on a side", function()
  local run <close> = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { 16, 12 }, size = { 2, 1.5 }, origin = { 3, -1 } },
      viscosity = 0.05,
      top = neap.wall { 1, 0 },
      obstacles = neap.shapes.box { centre = { 4, 0 }, size = { 0.01, 0.6 } },
      scalars = { dye = { start = function(c) return c.x * c.y end } },
      probes = { line = { count = 30, from = { 3, -0.8 }, to = { 4.5, 0.5 } } },
      stop = { steps = 2 },
    }
  end)
  local line = run.flow:probes "line"
  for n = 1, 30 do
    local one = run.flow:probe { line.x[n], line.y[n] }
    t.near({ line.u_x[n], line.u_y[n], line.p[n], line.dye[n] }, { one.u.x, one.u.y, one.p, one.dye }, 1e-5)
  end
  t.fails(2, function() run.flow:probes "lime" end, "did you mean 'line'")
end)

t.test("each gauge has its own cell's water", function()
  local gauges = { a = { 0.5, 0.5 }, b = { 5.2, 2.9 }, corner = { 6, 4 } }
  local run <close> = neap.run(function()
    return neap.water {
      grid = neap.grid { cells = { 6, 4 } },
      bed = function(c) return 0.1 * c.y end,
      h = function(c) return 1 + 0.1 * c.x end,
      u = function(c) return { 0.3 * c.x, 0.4 * c.x } end,
      tracer = function(c) return c.x * c.y end,
      gauges = gauges,
      stop = { steps = 0 },
    }
  end)
  for name, centre in pairs { a = { 0.5, 0.5 }, b = { 5.5, 2.5 }, corner = { 5.5, 3.5 } } do
    local x, y = table.unpack(centre)
    for what, value in pairs { depth = 1 + 0.1 * x, level = 1 + 0.1 * (x + y), speed = 0.5 * x, tracer = x * y } do
      t.near(run.results[name .. "_" .. what], value, 1e-14, name .. "_" .. what)
    end
  end
end)

t.test("messages tell places apart on a small grid that is far from the origin", function()
  local function start(spec)
    spec.grid = neap.grid { cells = { 4, 4 }, size = { 0.02, 0.02 }, origin = { 500000, 0 } }
    spec.viscosity, spec.speed, spec.stop = spec.viscosity or 1e-6, 0.01, { steps = 1 }
    return neap.flow(spec)
  end
  local function refused(spec, words)
    t.fails(2, function() neap.run(function() return start(spec) end) end, words)
  end
  local beyond = neap.shapes.circle { centre = { 500000.04, 0.01 }, radius = 0.005 }
  refused({ obstacles = beyond }, "It spans x = 500000.035 to 500000.045")
  refused({ start = function(flow) flow:probe { 500000.03, 0 } end }, "from 500000 to 500000.02, not 500000.03")
  local function thinning(c) return 1e-4 * (500000.015 - c.x) end
  t.fails(1, function() neap.run(function() return start { viscosity = thinning } end) end, "at (500000.0175, 0.0025)")
end)
