local neap = require "neap"
local t = require "harness"

local Simple = neap.kind { fields = { u = neap.scalar, v = neap.scalar }, params = { "p" } }
local function ramp(c) return c.index.x + 100 * c.index.y end

t.both("a kernel reads the old state, whatever it writes", function()
  local state =
    Simple:on(neap.grid { cells = { 4, 1 }, periodic = true }, { p = 0, u = { 1, 2, 3, 4 }, v = { 5, 6, 7, 8 } })
  Simple:kernel("turn", function(c) return { u = c.v, v = c.u + c(-1, 0).v } end)(state)
  t.equal({ state.u:values(), state.v:values() }, { { 5, 6, 7, 8 }, { 9, 7, 9, 11 } })
end)

t.both("cells outside a region keep their values", function()
  local cells = { 5, 4, 3 }
  local state = Simple:on(
    neap.grid { cells = cells, periodic = true },
    { p = 0, u = function(c) return ramp(c) + 0.5 * c.index.z end }
  )
  Simple:kernel(
    "shift",
    function(c) return { u = -c(1, 0, 0).u } end,
    { region = { x = { 1, 2 }, y = -1, z = { 1, 1 } } }
  )(state)
  t.equal(
    state.u:values(),
    t.tabulate(
      cells,
      function(i, j, k) return (i == 1 or i == 2) and j == 3 and k == 1 and -(i + 301.5) or i + 100 * j + 0.5 * k end
    )
  )
end)

t.both("one kernel serves any fields, even the same one twice", function()
  local state = Simple:on(neap.grid { cells = { 3, 1 }, periodic = true }, { p = 0, u = { 1, 2, 3 } })
  local Pair = neap.kind { fields = { from = neap.scalar, to = neap.scalar }, params = { "scale" } }
  local move = Pair:kernel("move", function(c) return { to = c.scale * c(-1, 0).from } end)
  move { from = state.u, to = state.v, scale = 2 }
  move { from = state.v, to = state.v, scale = 10 }
  move { from = state.u, to = state.u, scale = neap.parameter(-1) }
  t.equal({ state.u:values(), state.v:values() }, { { -3, -1, -2 }, { 40, 60, 20 } })
end)

t.test("each queued pass keeps the parameter values of its call, with no new kernel", function(run)
  local state = Simple:on(neap.grid { cells = { 1, 1 } }, { p = 0 })
  local push = Simple:kernel("push", function(c) return { u = 10 * c.u + c.p } end)
  local before = #run.traces
  for digit = 1, 3 do
    state.p = digit
    push(state)
    push(state, { p = digit + 6 })
  end
  t.equal({ state.u:at(0, 0), state.p, #run.traces - before }, { 172839, 3, 1 })
end)

t.both("a parameter switches a costly branch from call to call, also when a reduction sets it", function()
  local state = Simple:on(neap.grid { cells = { 9, 7 }, periodic = true }, { p = 0, u = ramp, v = 0 })
  local level = neap.parameter(0)
  local add = Simple:kernel("add", function(c)
    local row = 0
    for i = -4, 4 do
      row = row + c(i, 1).u
    end
    return { v = 2 * c.v + neap.where(neap.gt(c.p, 0), row, c.u) }
  end)
  add(state, { p = 1 })
  add(state, { p = 0 })
  Simple:max("greatest", function(c) return c.u end)(state, { into = level })
  add(state, { p = level })
  local function expected(i, j) return 5 * (36 + 900 * ((j + 1) % 7)) + 2 * (i + 100 * j) end
  t.equal(state.v:values(), t.tabulate({ 9, 7 }, expected))
end)

t.both("halves and signs that the generator moves change no bit", function()
  local function formula(u, v, right, p)
    local mean, jump = 0.5 * (u + right), 0.25 * (u - right) - 0.25 * v
    return p * (mean * (2 * v) - neap.max(4 * neap.abs(jump), 0.5 * neap.abs(2 * mean)) * (right - u))
  end
  local u, v = {}, {}
  for n = 1, 11 do
    u[n], v[n] = math.sin(n), math.exp(n / 7)
  end
  local state = Simple:on(neap.grid { cells = { 11, 1 }, periodic = true }, { p = 0.3, u = u, v = v })
  Simple:kernel("mix", function(c) return { v = formula(c.u, c.v, c(1, 0).u, c.p) } end)(state)
  local function expected(i) return formula(u[i + 1], v[i + 1], u[(i + 1) % 11 + 1], 0.3) end
  t.equal(state.v:values(), t.tabulate({ 11, 1 }, expected))
end)

t.test("a kind extends another, and runs its kernels", function()
  local Wider = neap.kind { extends = Simple, fields = { f = neap.components(4) } }
  local state = Wider:on(neap.grid { cells = { 1, 1 } }, { p = 2, u = 3, f = { 1, 2, 3, 4 } })
  Simple:kernel("scale", function(c) return { u = c.p * c.u } end)(state)
  Wider:kernel("mix", function(c) return { f = c.u * c.f + neap.total(c.f) } end)(state)
  t.equal(state.f:at(0, 0), { 16, 22, 28, 34 })
end)

t.both("f32 fields round, and mix with f64 ones", function()
  local Mixed = neap.kind { fields = { wide = neap.scalar, narrow = neap.scalar { precision = "f32" } } }
  local state = Mixed:on(neap.grid { cells = { 11, 1 } }, { wide = 0.1, narrow = 2 ^ 24 })
  Mixed:kernel("swap", function(c) return { wide = c.narrow + 1, narrow = c.wide } end)(state)
  t.equal({ state.wide:at(10, 0), state.narrow:at(10, 0) }, { 2 ^ 24 + 1, (string.unpack("f", string.pack("f", 0.1))) })
end)

t.both("slabs regrow for a wider kernel, and keep their values", function()
  local state = Simple:on(neap.grid { cells = { 14, 5 }, periodic = true }, { p = 0, u = ramp })
  Simple:kernel("near", function(c) return { u = c(1, 1).u } end)(state)
  Simple:kernel("far", function(c) return { u = c(32, -32).u } end)(state)
  t.equal(state.u:values(), t.tabulate({ 14, 5 }, function(i, j) return (i + 33) % 14 + 100 * ((j - 31) % 5) end))
end)

t.both("grids longer than one dispatch or one block", function()
  local shift = Simple:kernel("shift", function(c) return { u = c:along(c.dim, 1).u + c(1, 0).u } end)
  local sum = Simple:sum("sum", function(c) return c.u end)
  for _, cells in ipairs { { 1, 2, 70000 }, { 1100000, 1 } } do
    local state =
      Simple:on(neap.grid { cells = cells, periodic = true }, { p = 0, u = function(c) return neap.total(c.index) end })
    local before = sum(state)
    shift(state)
    t.equal(
      { before, sum(state) },
      cells[3] and { 70000 ^ 2, 2 * 70000 ^ 2 } or { 550000 * 1099999, 1100000 * 1099999 }
    )
    local values = state.u:values()
    t.equal(values[#values], cells[3] and 70001 or 1099999)
  end
end)

t.test("random numbers are uniform, new in each pass, and the same on every back end", function()
  local function draw()
    local state = Simple:on(neap.grid { cells = { 100, 100 } }, { p = 0 })
    local noise = Simple:kernel("noise", function(c) return { u = c:random(), v = c:random() } end)
    noise(state)
    local first = state.u:values()
    noise(state)
    local moments = Simple:mean("moments", function(c) return { c.u, c.u ^ 2, c.u * c.v } end)(state)
    t.near(moments, { 1 / 2, 1 / 3, 1 / 4 }, 0.012) -- Four standard errors.
    assert(first[1] ~= state.u:at(0, 0))
    return first
  end
  t.equal(t.inside({ backend = "vulkan" }, draw), t.inside({ threads = 3 }, draw))
end)

t.both("the first non-finite value is named by kernel, field and cell", function(run)
  t.fails(1, function()
    t.inside({ backend = run.settings.backend, threads = 3 }, function()
      local state = Simple:on(neap.grid { cells = { 40, 9, 6 }, periodic = true }, { p = 0, u = 1 })
      local spread = Simple:kernel("spread", function(c) return { u = c(0, 0, 1).u + c(-1, 0, 0).v } end)
      spread(state)
      Simple:kernel(
        "divide",
        function(c) return { u = c.u, v = 1 / neap.max(0, 25 - c.index.x, 7 - c.index.y, 2 - c.index.z) } end
      )(state)
      spread(state)
    end)
  end, "kernel 'divide' (", "kernels_test.lua:", "'v' at cell (25, 7, 2)")
end)

t.both("a kernel that reads dt before the first step is told so", function(run)
  t.fails(1, function()
    t.inside({ backend = run.settings.backend }, function()
      Simple:kernel("early", function(c) return { u = c.dt } end)(Simple:on(neap.grid { cells = { 3, 3 } }, { p = 0 }))
    end)
  end, "kernel 'early' (", "c.dt, which has no value before the model's first step")
end)

t.both("a value too large for f32 is not finite, and large finite ones are", function(run)
  Simple:kernel("large", function(c) return { u = c.u + 1.7e308, v = 1.7e308 } end)(
    Simple:on(neap.grid { cells = { 3, 3 } }, { p = 0 })
  )
  t.fails(1, function()
    t.inside(
      { backend = run.settings.backend, precision = "f32" },
      function() Simple:on(neap.grid { cells = { 3, 3 } }, { p = 0, u = 1e39 }) end
    )
  end, "start value of 'u'", "(0, 0)")
end)

t.test("a captured value may change if the kernel does not", function()
  local notes = { scale = 2, calls = 0 }
  local state = Simple:on(neap.grid { cells = { 1, 1 } }, { p = 0, u = 1 })
  local grow = Simple:kernel("grow", function(c) return { u = notes.scale * c.u } end)
  for _ = 1, 3 do
    grow(state)
    notes.calls = notes.calls + 1
  end
  t.equal(state.u:at(0, 0), 8)
end)

t.test("comparing with nil or a string is no condition on a value", function()
  local function scaled(value, by)
    if by == nil or by == "same" or type(by) ~= "table" then return value end
    return value * by
  end
  local state = Simple:on(neap.grid { cells = { 1, 1 } }, { p = 3, u = 2 })
  Simple:kernel("scale", function(c) return { u = scaled(c.u, c.p) + scaled(c.u) } end)(state)
  t.equal(state.u:at(0, 0), 8)
end)

t.both("f16 holds every half, and rounds to the nearest even one", function()
  local halves, between, nearest = {}, {}, {}
  local function half(bits)
    return bits < 1024 and bits * 2.0 ^ -24 or (1024 + bits % 1024) * 2.0 ^ (bits // 1024 - 25)
  end
  for bits = 0, 0x7bfe do
    local sign = bits % 3 == 0 and -1 or 1
    halves[bits + 1], between[bits + 1] = sign * half(bits), sign * (half(bits) + half(bits + 1)) / 2
    nearest[bits + 1] = sign * half(bits + bits % 2)
  end
  local Mixed = neap.kind { fields = { wide = neap.scalar, narrow = neap.scalar { precision = "f16" } } }
  local state = Mixed:on(neap.grid { cells = { #halves, 1 } }, { wide = between, narrow = halves })
  Mixed:kernel("swap", function(c) return { wide = c.narrow, narrow = c.wide } end)(state)
  t.equal({ state.wide:values(), state.narrow:values() }, { halves, nearest })
end, "f32")

t.test("no value's name in generated code hides the type of a mask, u8", function()
  local values = { p = 2, u = neap.scalar, solid = { type = neap.mask, start = { 0, 1, 2, 3 } } }
  local state = neap.state(neap.grid { cells = { 4, 1 } }, values)
  local solids = neap.cells(state, function(c) return neap.gt(c.solid, 0) end)
  solids:kernel("roots", function(c)
    local p = c.p
    for _ = 1, 12 do
      p = neap.sqrt(p)
    end
    return { u = p * c.solid }
  end)(solids)
  t.near(state.u:values(), 2 ^ 0.5 ^ 12 * neap.vec(0, 1, 2, 3), 1e-15)
end)

t.both("f16 and masks refuse what they cannot hold", function(run)
  local cases =
    { { "f16", 65520, "non-finite" }, { "u8", 255, "0 to 254" }, { "u8", -1, "0 to 254" }, { "u8", 0.5, "0 to 254" } }
  for _, case in ipairs(cases) do
    t.fails(1, function()
      t.inside({ backend = run.settings.backend }, function()
        local function start(c) return neap.where(neap.eq(c.index.x, 18), case[2], 254) end
        neap
          .kind({ fields = { u = neap.scalar { precision = case[1] } } })
          :on(neap.grid { cells = { 21, 1 } }, { u = start })
      end)
    end, case[3], "(18, 0)")
  end
end)

t.test("a deferred field is computed once, when it is next needed", function()
  local state, calls = Simple:on(neap.grid { cells = { 2, 1 } }, { p = 0, u = { 1, 2 } }), 0
  local double = Simple:kernel("double", function(c) return { v = 2 * c.u } end)
  for _ = 1, 3 do
    neap.defer({ state.v }, function()
      calls = calls + 1
      double(state)
    end)
    double { u = state.u, v = state.u }
  end
  t.equal({ Simple:sum("sum", function(c) return c.v end)(state), state.v:at(0, 0), calls }, { 48, 16, 1 })
end)

t.test("setting a field again and again makes no new kernels", function(run)
  local state, counts = Simple:on(neap.grid { cells = { 2, 1 } }, { p = 0 }), {}
  for n = 1, 3 do
    state.p = n
    state.u:set(n)
    state.v:set(function(c) return c.p * c.x end)
    t.equal({ state.u:values(), state.v:values() }, { { n, n }, { 0.5 * n, 1.5 * n } })
    counts[n] = #run.traces
  end
  t.equal(counts[3], counts[1])
end)
