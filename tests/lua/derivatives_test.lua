local neap = require "neap"
local rates = require "neap.physics.flow.rates"
local t = require "harness"

local function pair(a, b)
  return neap.state(neap.grid { cells = { 2, 2 }, periodic = true }, { a = { start = a }, b = b })
end

local function evaluated(state, fn) return state:max("evaluated", fn)(state) end

t.both("each operation's derivative is the limit of its differences", function()
  local cases = {
    function(a, b) return a * b - b / a + (-a) ^ 3 - a / b end,
    function(a, b) return a ^ b + a ^ 1.5 + 2 ^ a end,
    function(a, b) return neap.atan(a, b) + neap.asin(a) + neap.acos(a / b) end,
    function(a, b) return b % a + 3 * a % b + neap.floor(a * b) end,
    function(a, b) return neap.min(a, b) + 2 * neap.max(a, b) + neap.clamp(a, 0, 0.5) + neap.abs(a - b) end,
    function(a, b) return neap.where(neap.lt(a, b), a * a, neap.log(a - b)) end,
  }
  for name in ("sqrt exp log sin cos tan sinh cosh tanh"):gmatch "%a+" do
    table.insert(cases, function(a, b) return neap[name](a * b) end)
  end
  local a, b, h, expected = 0.7, 1.3, 1e-6, {}
  for n, f in ipairs(cases) do
    expected[n] = { (f(a + h, b) - f(a - h, b)) / (2 * h), (f(a, b + h) - f(a, b - h)) / (2 * h) }
  end
  local found = evaluated(pair(a, b), function(c)
    return neap.vec(#cases, function(n)
      local y = cases[n](c.a, c.b)
      return { neap.partial(y, c.a), neap.partial(y, c.b) }
    end)
  end)
  t.near(found, expected, 1e-8)
end)

t.test("derivatives are finite at rest, and can be taken twice", function()
  local found = evaluated(pair(0, 2), function(c)
    local by_a = neap.partial({ neap.norm { c.a, 0 } * c.a, c.a ^ 0.3, neap.max(c.a, 0), c.b }, c.a)
    return { by_a, neap.partial(neap.partial(c.b ^ 3 * c.t + c.b ^ 4, c.b), c.b) }
  end)
  t.equal(found, { { 0, 0, 1, 0 }, 48 })
end)

t.test("the derivatives by the reads of a stencil are its weights", function()
  local kinds = {}
  local found = evaluated(pair(1, 5), function(c)
    local y, weights = c.b * neap.laplacian(c, "a") + c.t + c:random(), 0
    for _, read in ipairs(neap.reads(c, { y, y })) do
      kinds[read.name or read.kind] = read.kind
      if read.name == "a" then weights = weights + neap.abs(neap.partial(y, read.value)) end
    end
    return weights
  end)
  t.equal(found, 40)
  t.equal(kinds, { a = "field", b = "parameter", time = "time", random = "random" })
end)

t.test("a sample changes with its position and with the values that it blends", function()
  local state = neap.state(neap.grid { cells = { 4, 1 }, periodic = true }, { a = { 1, 2, 4, 8 }, b = 1.75 })
  local found = evaluated(state, function(c)
    local y, weights = neap.sample(c, "a", { c.b, 0.5 }), 0
    for _, read in ipairs(neap.reads(c, y)) do
      if read.kind == "field" then weights = weights + neap.partial(y, read.value) end
    end
    return { neap.partial(y, c.b), weights }
  end)
  t.near(found, { 2, 1 }, 1e-14)
end)

t.test("only a read can be differentiated by", function()
  local function by(choose)
    return function()
      evaluated(pair(1, 2), function(c) return neap.partial(c.a, choose(c)) end)
    end
  end
  t.fails(2, by(function(c) return 2 * c.a end), "derivatives_test.lua:", "not by something computed")
  t.fails(2, by(function() return 2 end), "derivatives_test.lua:", "one value of a field, or a parameter")
end)

local function meter(spec, on_faces)
  spec.grid = neap.grid { cells = { 8, 8 }, size = { 1, 1 } }
  spec.viscosity, spec.speed, spec.stop = 0.01, 1, { steps = 1 }
  local flow = neap.flow(spec).flow
  return rates(flow, on_faces and flow.u:like { faces = true } or nil)
end

t.both("a flow's rates are those of drag, rotation, reaction and buoyancy", function()
  local found = meter({
    force = function(c) return -3 * c.u + 2 * neap.vec(c.u.y, -c.u.x) end,
    scalars = {
      T = { start = function(c) return 4 * c.y end, buoyancy = { 0, 9 } },
      fuel = { start = 2, source = function(c) return -5 * c.fuel ^ 2 end },
    },
  }):measure()
  t.near(found, { u = 5, rotation = 2, scalars = { T = 0, fuel = 20 }, lift = { T = 9 }, coupling = 6 }, 1e-3)
end)

t.test("a stress written as a force has the rate of the grid's finest mode", function()
  local stress = meter({ force = function(c) return neap.laplacian(c, "u") end }, true)
  t.equal(stress:measure().u, 8 * 64)
end)

t.test("a cycle of sources has one rate in any units", function()
  local function fed_by(name, gain)
    return { source = function(c) return gain * c[name] end }
  end
  local found = meter { scalars = { a = fed_by("b", 8e9), b = fed_by("d", -1e-4), d = fed_by("a", 1e-5) } }:measure()
  t.near(found.coupling, 2, 0.01)
end)

t.test("a root that is steep only next to zero does not stop the step", function()
  local function fuel(c) return neap.exp(-400 * c.x) end
  local found = meter { scalars = { s = { start = fuel, source = function(c) return -neap.sqrt(c.s) end } } }:measure()
  -- The secant over a thousandth of the range, which is exp(-25), is the most that could matter.
  assert(found.scalars.s < 1 / math.sqrt(1e-3 * math.exp(-25)) and found.scalars.s > 0.4 / math.exp(-12.5))
end)

t.test("a force that reads no field sets no limit", function()
  local noisy = meter({ force = function(c) return { c:random(), c.t } end, scalars = { dye = { source = 1 } } }, true)
  t.equal(noisy:measure(), { u = 0, rotation = 0, coupling = 0, scalars = { dye = 0 }, lift = {} })
  t.equal(noisy.state, false)
end)
