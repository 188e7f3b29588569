-- Scalars keep their totals and their ranges under any method, and their sources may be as stiff as they like.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local run, test, where = small.run, t.unstressed, neap.where

-- Keeps a velocity that has plenty of divergence.
local function frozen(flow)
  flow.u:set(function(c) return { neap.sin(3 * c.x + c.y), c.x * c.y } end)
  return { dt = 0.05, step = function() end }
end

for name, method in pairs { lbm = "lbm", projection = "projection", stam = "stam", ["a user's method"] = frozen } do
  test(name .. " keeps dye's total and range, and keeps it out of a hill", function()
    local result = run {
      method = method,
      viscosity = 0.02,
      top = neap.wall { 1, 0 },
      obstacles = neap.shapes.circle { centre = { 0.55, 0.1 }, radius = 0.3 },
      scalars = { dye = { start = function(c) return where(neap.gt(c.y, 0.75) & neap.lt(c.x, 0.5), 1, 0) end } },
      stop = { time = 4 },
    }
    local dye, solid = result.state.dye:values(), result.state.solid:values()
    t.near(neap.total(dye), 32, 1e-5)
    t.near({ neap.min(dye), neap.max(dye) }, { 0.5, 0.5 }, 0.5 + 1e-12)
    t.equal(neap.dot(dye, solid), 0)
    t.equal(neap.total(result.state.dye:values { x = { 8, 15 } }) > 4, true)
  end)
end

test("dye does not change the flow round a body, in 2-D or 3-D", function()
  for _, cells in ipairs { { 16, 16 }, { 10, 10, 10 } } do
    local function flow(scalars)
      return run {
        grid = { cells = cells, size = neap.vec(cells) / cells[1], periodic = true },
        viscosity = 0.02,
        u = { 1, 0.3, cells[3] and 0.6 },
        obstacles = neap.shapes[cells[3] and "sphere" or "circle"] {
          centre = { 0.52, 0.47, cells[3] and 0.5 },
          radius = 0.27,
        },
        scalars = scalars,
        stop = { time = 0.3 },
      }
    end
    local function blob(c) return neap.exp(-20 * neap.norm(c.position - 0.3) ^ 2) end
    local dyed = flow { dye = { start = blob } }
    t.near(dyed.state.u:values(), flow().state.u:values(), 1e-9)
    local gain = dyed.flow.kind:sum("gain", function(c) return where(neap.gt(c.solid, 0), 0, c.dye - blob(c)) end)
    t.near(gain(dyed.flow), 0, 1e-5)
  end
end)

test("probes and profiles give the scalars, from the fluid alone", function()
  for _, obstacles in ipairs { false, neap.shapes.box { centre = { 0.5, 0 }, size = { 2, 0.5 } } } do
    local scalars = { T = { start = function(c) return where(neap.gt(c.y, 0.25), 3 * c.x + c.y, 99) end } }
    local spec = { viscosity = 1, speed = 1, obstacles = obstacles or nil, scalars = scalars, stop = { steps = 0 } }
    local flow = run(spec).flow
    local y = obstacles and 0.26 or 0.4
    t.near(flow:probe({ 0.3, y }).T, 0.9 + y, 1e-5)
    t.near(flow:profile({ y = y }).T[8], 3 * 7.5 / 16 + y, 1e-5)
  end
end)

test("what leaves by a side has the cell's value, whatever the boundary says", function()
  local dye = run({
    grid = { cells = { 16, 2 }, size = { 1, 1 / 8 }, periodic = { "y" } },
    viscosity = 0.02,
    left = neap.inlet(1),
    right = neap.outlet(),
    scalars = { dye = { left = neap.dirichlet(1), right = neap.dirichlet(0) } },
    stop = { time = 3 },
  }, { method = "stam" }).state.dye:values()
  t.near({ neap.min(dye), neap.max(dye) }, { 1, 1 }, 1e-6)
end)

-- The scalars of a fluid at rest after four steps of 1/4.
local function react(scalars, settings)
  local state = run({
    grid = { cells = { 2, 2 }, periodic = true },
    method = function() return { dt = 0.25, step = function() end } end,
    viscosity = 1,
    speed = 1,
    scalars = scalars,
    stop = { time = 1 },
  }, nil, settings).state
  local values = {}
  for name in pairs(scalars) do
    values[name] = state[name]:at(0, 0)
  end
  return values
end

test("a linear source is exact, however stiff", function()
  local found = react {
    slow = { source = function(c) return 2 * (1 - c.slow) end },
    stiff = { source = function(c) return 1e9 * (1 - c.stiff) end },
    growing = { start = 1e-9, source = function(c) return 20 * c.growing end },
    fading = { start = 1, source = 5e6, dissipation = 1e7 },
  }
  t.near(found, { slow = 1 - math.exp(-2), stiff = 1, growing = 1e-9 * math.exp(20), fading = 0.5 }, 1e-10)
end)

test("a source that ignites, saturates, or is switched on is followed", function()
  local found = react {
    logistic = { start = 1e-8, source = function(c) return 18 * c.logistic * (1 - c.logistic) end },
    cubic = { source = function(c) return 1e6 * (1 - c.cubic ^ 3) end },
    filled = { source = function(c) return where(neap.lt(c.filled, 1), 1e4, 0) end },
    late = { source = function(c) return where(neap.gt(c.t, 0.9), 10, 0) end },
  }
  t.near(found, { logistic = 1 / (1 + 1e8 * math.exp(-18)), cubic = 1, filled = 1, late = 1 }, 0.01)
end)

test("a stiff chain of reactions keeps its sum", function()
  local found = react {
    a = { start = 1, source = function(c) return -500 * c.a end },
    b = { source = function(c) return 500 * c.a - c.b end },
    c = { source = function(c) return c.b end },
  }
  t.near(found.a + found.b + found.c, 1, 1e-13)
  t.near(found.b, 500 / 499 * math.exp(-1), 1e-3)
  t.fails(
    1,
    function() react { a = { start = 1, source = function(c) return -1e9 * c.a * c.b end }, b = { start = 1 } } end,
    "the source of a needs over a million steps"
  )
end)

test("a source too small for one step of f32 still adds up", function()
  local found = react({ T = { start = 290, source = 4e-5 } }, { precision = "f32" })
  t.near(found.T - 290, 4e-5, 2 ^ -16)
end)

test("scalars with sources are the same on Vulkan", function()
  local function smoke(backend)
    local options = { method = "lbm", n = 12, viscosity = 0.01 }
    return neap.run("smoke", options, { steps = 12, backend = backend, stress = true }).state.dye:values()
  end
  t.near(smoke "vulkan", smoke "cpu", 1e-12)
end)

test("a method is told of the start, and of each write to u or p that is not its own", function()
  local calls = {}
  run {
    method = function(flow)
      return {
        dt = 1,
        load = function(written) table.insert(calls, { flow.state.step, written.is_start, written.u, written.p }) end,
        step = function() flow.u:set(1) end,
      }
    end,
    viscosity = 1,
    speed = 1,
    stop = { steps = 5 },
    after_step = function(flow)
      local field = ({ [2] = flow.u, [4] = flow.p })[flow.state.step]
      if field then field:set(0) end
    end,
  }
  t.equal(calls, { { 0, true, true, true }, { 2, false, true, false }, { 4, false, false, true } })
end)
