local neap = require "neap"
local t = require "harness"

t.both("a table of values makes parameters and fields of each shape", function()
  local grid, shared = neap.grid { cells = { 3, 1 } }, neap.parameter(5)
  local s = neap.state(grid, {
    k = 2,
    shared = shared,
    zero = neap.scalar,
    ramp = function(c) return c.k * c.x end,
    spin = function(c) return { -c.y, c.x } end,
    three = function(c) return neap.vec(1, 2, c.shared) end,
    wind = { 4, 5 },
    listed = { 7, 8, 9 },
    lists = { { 1, 2, 3 }, { 4, 5, 6 } },
    hot = { start = 1, left = neap.dirichlet(3) },
    flux = { type = neap.faces { precision = "f32" }, start = 6 },
  })
  shared:set(6)
  t.equal({ s.k, s.shared, s.zero:values(), s.ramp:values(), s.listed:values() }, {
    2,
    6,
    { 0, 0, 0 },
    { 1, 3, 5 },
    { 7, 8, 9 },
  })
  t.equal({ s.spin:at(2, 0), s.three:at(0, 0), s.wind:at(1, 0), s.lists:at(1, 0) }, {
    { -0.5, 2.5 },
    { 1, 2, 5 },
    { 4, 5 },
    { 2, 5 },
  })
  t.equal({ s.flux.precision, s.flux:values()[1] }, { "f32", { 6, 6, 6, 6 } })
  s:kernel("take", function(c) return { zero = c(-1, 0).hot * c.k } end)(s)
  t.equal(s:sum("total", function(c) return c.zero end)(s), 2 * (5 + 1 + 1))
end)

t.test("a state extends another, and shares its fields and parameters", function()
  local first = neap.state(neap.grid { cells = { 1, 1 } }, { u = { start = 2 }, max = 3 })
  local second = neap.state(first, { v = function(c) return c.max end })
  first.max = 10
  second:kernel("mix", function(c) return { u = c.u * c.v + c.max } end)(second)
  t.equal(first.kind:max("most", function(c) return c.u end)(first), 16)
end)

t.test("mistakes in a table of values are refused", function()
  local grid = neap.grid { cells = { 2, 2 } }
  local function refused(fn, ...) t.fails(2, fn, "state_test.lua:", ...) end
  local s = neap.state(grid, { u = 0, v = neap.scalar })
  refused(function() neap.state({}, { u = 0 }) end, "must be a grid or a state")
  refused(function() neap.state(grid, { 1, 2 }) end, "a table of values by name")
  refused(function() neap.state(grid, { u = "hot" }) end, "u must be a number, or a field's start")
  refused(function() neap.state(grid, { u = { 1, 2, 3 } }) end, "'u' needs a list of 4 values")
  refused(function() neap.state(grid, { u = { strat = 1 } }) end, "did you mean 'start'")
  refused(function() neap.state(grid, { u = { type = "vector" } }) end, "must be neap.scalar, neap.vector")
  refused(function() neap.state(grid, { u = function(c) return c.nu end }) end, "unknown field or parameter 'nu'")
  refused(function() neap.state(s, { v = neap.scalar }) end, "already has something called 'v'")
  refused(function() s.kernel("k", print) end, "write state:kernel(...), with a colon")
  refused(function()
    s:kernel("k", function(c) return { u = c.v } end)(s)
  end, "'u' is a parameter", "{ start = ... }")
end)

t.test("a field that starts as a copy has its source's shape", function()
  local s = neap.state(neap.grid { cells = { 2, 1 } }, { u = { 1, 2 }, w = { type = neap.faces, start = { 3, 4 } } })
  local copies = neap.state(s.grid, { u = { start = s.u }, w = { start = s.w } })
  t.equal({ copies.u:values(), copies.w:values() }, { { { 1, 1 }, { 2, 2 } }, { { 3, 3, 3 }, { 4, 4, 4, 4 } } })
end)

t.test("a call does not take another run's field for the like one of its own", function()
  local function run(start)
    return neap.run(function()
      local s = neap.state(neap.grid { cells = { 4 } }, { u = { start = start } })
      return neap.model { state = s, dt = 1, step = print, stop = { steps = 0 } }
    end).state
  end
  local a, b = run(1), run(2)
  local total = a:sum("total", function(c) return c.u end)
  t.equal(total(a, { u = a.u }), 4)
  t.fails(2, function() total(a, { u = b.u }) end, "of its own run")
end)

t.test("every step may take an image, of a field or of a new function", function()
  local seen = {}
  neap.run(function()
    local s = neap.state(neap.grid { cells = { 2, 2 } }, { u = neap.scalar })
    local function step()
      s.u:set(s.step)
      seen = { neap.image(s, "u").value[1], neap.image(s, function(c) return 2 * c.u end).value[1] }
    end
    return neap.model { state = s, dt = 1, step = step, stop = { steps = 12 } }
  end)
  t.equal(seen, { 12, 24 })
end)
