-- Gradients that are known from mathematics, what a gradient refuses, and its memory.
local neap = require "neap"
local t = require "harness"
local tracked = require "neap.language.tracked"

local function differentiate(model, how, options)
  how.stress = how.stress or false
  return neap.differentiate(model, options or {}, how)
end

-- u_t = -k u in each of four cells, from u = 1 + x.
local function decay(more)
  return function()
    local u = { start = function(c) return 1 + c.x end, rest = neap.neumann(0) }
    local state = neap.state(neap.grid { cells = { 4 } }, { k = 0.5, unused = 1, u = u })
    local fade = state:kernel("fade", function(c) return { u = c.u * (1 - c.k * c.dt) } end)
    local total = state:sum("total", function(c) return c.u end)
    local spec = { state = state, dt = 0.1, step = function() fade(state) end, stop = { steps = 10 }, series_every = 1 }
    function spec.series() return { total = total(state) } end
    if more then more(spec, state, total, fade) end
    return neap.model(spec)
  end
end

t.test("a mode of the heat equation decays at its known rate", function()
  local n, steps, nu, dt = 16, 20, 0.3, 0.25
  local function model()
    local function mode(c) return neap.sin(math.pi * c.x / n) end
    local state = neap.state(neap.grid { cells = { n } }, { nu = nu, u = { start = mode, rest = neap.dirichlet(0) } })
    local diffuse = state:kernel("diffuse", function(c) return { u = c.u + c.nu * c.dt * neap.laplacian(c, "u") } end)
    local results = state:sum("amplitude", function(c) return { amplitude = 2 / n * c.u * mode(c) } end)
    local function step() diffuse(state) end
    return neap.model { state = state, dt = dt, step = step, stop = { steps = steps }, results = results }
  end
  local run <close> = differentiate(model, { of = "amplitude", wrt = { "nu", "u" } })
  local rate = -4 * dt * math.sin(math.pi / n / 2) ^ 2
  t.near(run.value, (1 + nu * rate) ^ steps, 1e-14)
  t.near(run.gradient.nu, steps * rate * (1 + nu * rate) ^ (steps - 1), 1e-14)
  for i, slope in ipairs(run.gradient.u:values()) do
    t.near(slope, run.value * 2 / n * math.sin(math.pi * (i - 0.5) / n), 1e-14)
  end
  t.near(run.state.u:at(3), run.value * math.sin(math.pi * 3.5 / n), 1e-14, "the final field")
end)

t.test("a column of the series, at the end and summed, from a parameter that `start` has replaced", function()
  local run <close> = differentiate(decay(), { of = "total", wrt = "k", start = { k = 2 } })
  t.near(run.gradient.k, -12 * 0.8 ^ 9, 1e-13)
  t.equal(math.type(run.series.total[3]), "float")
  local summed <close> = differentiate(decay(), { of = "total", wrt = "u", summed = true })
  t.near(summed.gradient.u:at(2), (1 - 0.95 ^ 11) / 0.05, 1e-13)
  local plain <close> = neap.run(decay(), {}, { start = { k = 2 } })
  t.equal(plain.results.total, run.value)
end)

t.test("the steps' lengths are held, also in the Taylor test", function()
  local function adapting(spec, state)
    function spec.dt() return 0.05 / state.k end
    spec.stop = { when = function() return state.step == 10 end }
  end
  local run <close> = differentiate(decay(adapting), { of = "total", wrt = "k", verify = true })
  t.near(run.gradient.k, -12 * 0.95 ^ 9, 1e-13)
  assert(run.taylor.k.passed)
end)

t.test("a run that counts steps whose length varies is refused, and is right at a fixed time", function()
  local function scaled(spec, state) spec.dt = 0.05 / state.k end
  local function adapting(spec, state)
    function spec.dt() return 0.05 / state.k end
  end
  for _, more in ipairs { scaled, adapting } do
    -- Its ten steps give 12 * 0.95^10 for any k.
    t.fails(2, function() differentiate(decay(more), { of = "total", wrt = "k" }) end, "after 10 steps", "t = 1)")
    local at_a_time <close> = differentiate(decay(more), { of = "total", wrt = "k", time = 1 })
    t.near(at_a_time.gradient.k, -12 * 0.95 ^ 9, 1e-13)
    local by_start <close> = differentiate(decay(more), { of = "total", wrt = "u" })
    t.near(by_start.gradient.u:at(0), 0.95 ^ 10, 1e-14)
  end
  local function cavity(options)
    return differentiate("cavity", { of = "energy", wrt = "top_u_x", steps = 2 }, options)
  end
  t.fails(2, function() cavity { n = 6, method = "lbm" } end, "its end time would move")
  cavity({ n = 6, dt = 0.01 }):close()
end)

t.test("a number keeps its derivative through Lua, and passes for a number", function()
  local function of(run)
    local k = run.state.k
    assert(type(k) == "number" and math.type(k) == "float" and k == 0.5 and k ~= 1 and 0.5 == k and k < 1)
    assert(("%.2f"):format(k) == "0.50" and k .. "" == "0.5" and math.floor(k) == 0 and neap.check.is_finite(k))
    local sorted = { 2 * k, k, 0.7 }
    table.sort(sorted)
    local pair = neap.vec(k, 2) * k
    return math.sqrt(k) + math.log(k) * math.max(sorted[1], 0.1) + neap.norm(pair) ^ 2 + k % 0.3 + neap.hold(k) * k
  end
  local run <close> = differentiate(decay(), { of = of, wrt = "k" })
  t.near(run.gradient.k, 0.5 / math.sqrt(0.5) + 1 + math.log(0.5) + (0.5 + 4) + 1 + 0.5, 1e-14)
  t.equal(debug.gethook(), nil, "the hook afterward")
end)

t.test("a parameter that the script has read is followed into start values, boundaries and kernels", function()
  local function model()
    local settings = neap.state(neap.grid { cells = { 3 } }, { a = 2 })
    local cube = settings.a ^ 3
    local state = neap.state(settings, { u = { start = cube, rest = neap.ghost(cube * 2) } })
    local add = state:kernel("add", function(c) return { u = c(1).u + c.u * math.sqrt(cube) } end)
    local results = state:sum("total", function(c) return { total = c.u } end)
    local function step() add(state) end
    return neap.model { state = state, dt = 1, step = step, stop = { steps = 1 }, results = results }
  end
  -- 4 a^3 + 3 a^4.5
  local run <close> = differentiate(model, { of = "total", wrt = { "a", "u" } })
  t.near(run.gradient.a, 12 * 4 + 13.5 * 2 ^ 3.5, 1e-12)
  t.near(run.gradient.u:values(), { 8 ^ 0.5, 8 ^ 0.5 + 1, 8 ^ 0.5 + 1 }, 1e-14)
end)

t.test("one parameter may be computed from another, and `fmod` and `modf` have derivatives", function()
  local function model()
    local a = neap.tunable("a", 0.7)
    local state = neap.state(neap.grid { cells = { 1 } }, { b = a ^ 2, u = neap.scalar })
    local function results() return { J = 3 * state.b + math.fmod(-5 * a, 1) + select(2, math.modf(7 * a)) } end
    return neap.model { state = state, dt = 1, step = function() end, stop = { steps = 1 }, results = results }
  end
  local run <close> = differentiate(model, { of = "J", wrt = { "a", "b" } })
  t.near({ run.value, run.gradient.a, run.gradient.b }, { 1.47 - 0.5 + 0.9, 4.2 - 5 + 7, 3 }, 1e-14)
end)

t.test("a kernel that captures a number of the run can still be called after the gradient", function()
  local k
  local run <close> = differentiate(decay(function(_, state) k = state.k end), { of = "total", wrt = "k" })
  local _ <close> = run.run:enter()
  t.equal(run.state:sum("k", function(c) return k * c.dx end)(run.state), 2)
end)

t.both("points that share cells each get their part of a deposit's adjoint", function(outer)
  local function poured(spec, state)
    local places = { count = 200, from = { 1.25 }, to = { 1.25 } }
    local points = neap.points(state, places, { strength = { start = 1 } })
    local read = points:kernel("read", function(c) return { strength = c.u } end)
    local pour = points:deposit("pour", function(c) return { u = c.k * c.strength } end)
    function spec.step()
      read(points)
      pour(points)
    end
  end
  local how = { of = "total", wrt = { "k", "u" }, steps = 1, backend = outer.settings.backend }
  local run <close> = differentiate(decay(poured), how)
  t.near(run.gradient.k, 200 * 2.25, 1e-11)
  t.near(run.gradient.u:values(), { 1 + 0.5 * 50, 1 + 0.5 * 150, 1, 1 }, 1e-14)
end)

t.test("cells that tie for the greatest value share its derivative", function()
  local function of(run)
    return run.state:max("most", function(c) return neap.where(neap.lt(c.x, 2), c.u, 0) end)(run.state)
  end
  local run <close> = differentiate(decay(), { of = of, wrt = "u", steps = 0, start = { u = { 3, 3, 9, 1 } } })
  t.equal(run.gradient.u:values(), { 0.5, 0.5, 0, 0 })
end)

t.test("a smooth formula has its true derivative where the choices in it tie", function()
  local min, max = neap.min, neap.max
  for _, case in ipairs {
    { function(a) return max(a - 2, 0) + min(a - 2, 0) end, { 1, 0 } },
    { function(a, b) return max(a * b - 4, 0) - max(-(a * b - 4), 0) end, { 2, 2 } },
    { function(a, b) return max(0, a - b) - max(b - a, 0) end, { 1, -1 } },
    { function(a, b) return min(b, a) + max(a, b) end, { 1, 1 } },
    { function(a, b) return min(a, b) * max(a, b) end, { 2, 2 } },
    { function(a, b) return min(a, b) + max(a - b, 0) end, { 1, 0 } },
  } do
    local function formula(c) return case[1](c.u, c(1).u) end
    local expected = case[2]
    local function of(run) return run.state:sum("formula", formula)(run.state, { region = { x = { 0, 0 } } }) end
    local run <close> = differentiate(decay(), { of = of, wrt = "u", steps = 0, start = { u = 2 } })
    t.equal(run.gradient.u:values(), { expected[1], expected[2], 0, 0 })
    local partials = run.state:max("partials", function(c)
      return { neap.partial(formula(c), c.u), neap.partial(formula(c), c(1).u) }
    end)
    t.equal(partials(run.state), expected)
  end
end)

t.test("ties have the slope of a central difference, across kernels and in Lua", function()
  local abs, min, max = neap.abs, neap.min, neap.max
  for n, case in ipairs { -- Two parts, and the slope of their sum at 0.
    { function(u) return max(u, 0) end, function(u) return min(u, 0) end, 1 },
    { function(u) return max(u, 0) end, function(u) return -max(-u, 0) end, 1 },
    { function(u) return abs(u) + u end, function(u) return -max(u, -u) end, 1 },
    { function(u) return (u - abs(u)) / 2 end, function(u) return max(0, u) end, 1 },
    { function(u) return neap.sign(u) end, function(u) return 3 * max(u, 0) end, 1.5 },
  } do
    local function model()
      local state = neap.state(neap.grid { cells = { 1 } }, { u = neap.scalar, a = neap.scalar, k = 0 })
      local first = state:kernel("first", function(c) return { a = case[1](c.u) } end)
      local sum = state:sum("sum", function(c) return c.a + case[2](c.u) end)
      local function results() return { J = sum(state) + case[1](state.k) + case[2](state.k) } end
      local function step() first(state) end
      return neap.model { state = state, dt = 1, step = step, stop = { steps = 1 }, results = results }
    end
    local run <close> = differentiate(model, { of = "J", wrt = { "u", "k" } })
    t.equal({ run.gradient.u:at(0), run.gradient.k }, { case[3], case[3] }, "case " .. n)
  end
end)

t.test("a field that is clipped where it lies keeps its derivative, and the bound gets none", function()
  local function clipped(spec, state)
    local pour = state:kernel("pour", function(c) return { u = neap.max(c.u + c.k - 0.5, c.unused) } end)
    function spec.step() pour(state) end
  end
  local how = { of = "total", wrt = { "k", "u", "unused" }, start = { u = 1 } }
  local run <close> = differentiate(decay(clipped), how)
  t.equal({ run.gradient.k, run.gradient.u:at(0), run.gradient.unused }, { 4 * 10, 1, 0 })
end)

t.test("f32 and f16 give the gradient to their own precision", function()
  for precision, tolerance in pairs { f32 = 1e-5, f16 = 2e-2 } do
    local run <close> = differentiate(decay(), { of = "total", wrt = { "k", "u" }, precision = precision })
    t.near(run.gradient.k, -12 * 0.95 ^ 9, tolerance)
    t.near(run.gradient.u:at(0), 0.95 ^ 10, 1e-6)
  end
end)

t.test("memory grows as the logarithm of the steps, keeps to a budget, and changes no bit", function()
  local function logistic(spec, state)
    local grow = state:kernel("grow", function(c) return { u = c.u + c.k * c.dt * neap.sin(c.u) } end)
    spec.step, spec.series_every, spec.dt = function() grow(state) end, 10000, 1e-3
  end
  local function cost(steps, states, state_bytes)
    local memory = states and states * state_bytes / 1e9
    local run <close> = differentiate(decay(logistic), { of = "total", wrt = "k", steps = steps, memory = memory })
    return run.snapshot_bytes, run.repeated_steps, run.gradient.k
  end
  local plain <close> = neap.run(decay(), {}, { steps = 0 })
  local state_bytes = plain.run.runtime:measure(plain.state.u.handles[1])
  for _, steps in ipairs { 60, 1000, 6000 } do
    local bytes, repeated = cost(steps)
    assert(bytes <= 8 * math.log(steps + 2, 2) * state_bytes, steps .. " steps took " .. bytes / state_bytes)
    assert(repeated <= (steps <= 1000 and 1 or 3) * steps, steps .. " steps repeated " .. repeated)
  end
  local slope = select(3, cost(200))
  for states, most_repeats in pairs { [3] = 20, [5] = 8, [12] = 4 } do
    local bytes, repeated, same = cost(200, states + 1e-6, state_bytes)
    assert(bytes <= states * state_bytes, ("%d states took %g"):format(states, bytes / state_bytes))
    assert(repeated <= most_repeats * 200, ("%d states repeated %d"):format(states, repeated))
    t.equal(same, slope)
  end
  t.fails(2, function() cost(200, 2, state_bytes) end, "needs at least", "give more `memory`")
end)

t.test("arithmetic that feeds only a limit takes no room on the tape, and a long sum is followed", function()
  local function limited(value)
    return decay(function(spec) spec.limits = { { name = "k dt", value = value, at_most = 1, remedy = "" } } end)
  end
  local function many_times(run)
    local sum = 0
    for _ = 1, 20000 do
      sum = sum + run.results.total
    end
    return sum
  end
  local bare <close> = differentiate(limited(function(s) return s.dt end), { of = many_times, wrt = "k" })
  local watched <close> = differentiate(limited(function(s) return s.k * s.dt end), { of = many_times, wrt = "k" })
  t.equal(watched.run.tape.length, bare.run.tape.length)
  t.near(watched.gradient.k / 20000, -12 * 0.95 ^ 9, 1e-10)
end)

t.test("a library's own adjoint takes the place of the one that would be found", function()
  local function doubled(spec, state, _, fade)
    local double = state:kernel("double", function(c) return { u = 2 * c.u } end)
    local own = { inputs = { state.u }, outputs = { state.u } }
    function own.back(adjoints) double { u = adjoints[state.u] } end
    function spec.step() neap.with_adjoint(own, fade, state) end
  end
  local run <close> = differentiate(decay(doubled), { of = "total", wrt = "u" })
  t.equal(run.gradient.u:at(1), 2 ^ 10)
  t.near(run.value, 12 * 0.95 ^ 10, 1e-13)
end)

local function taylor_of(more, name, precision)
  local run <close> = differentiate(decay(more), { of = "total", wrt = name, verify = true, precision = precision })
  return run.taylor[name]
end

t.test("a wrong adjoint fails the Taylor test, and a right one passes, also in f32", function()
  local function wrong(spec, state, _, fade)
    local own = { inputs = { state.u }, outputs = { state.u }, back = function() end }
    function spec.step() neap.with_adjoint(own, fade, state) end
    function spec.results() return { total = state.u:at(0) ^ 2 } end
  end
  t.near(taylor_of(wrong, "u").order, 1, 0.01)
  local function curved(spec, state)
    function spec.results() return { total = state.u:at(0) ^ 6 } end
  end
  for _, precision in ipairs { "f64", "f32" } do
    local test = taylor_of(wrong, "u", precision)
    assert(not test.passed and test.cause:find "A derivative was lost", test.cause)
    assert(taylor_of(curved, "k", precision).passed and taylor_of(nil, "u", precision).passed)
  end
end)

t.test("a gradient that is only rounding passes the Taylor test, and a lost one fails however small", function()
  local function plus(term)
    return function(spec, state)
      function spec.results() return { total = 1 + term(state.k) } end
    end
  end
  local function cancelled(k) return (1e6 * k + 0.3) - 1e6 * k end
  local function unseen(k) return 1e-10 * (k - tracked.plain(k)) end
  for _, term in ipairs { cancelled, unseen } do
    local test = taylor_of(plus(term), "k")
    assert(test.passed, test.cause)
  end
  for _, size in ipairs { 1, 1e-9 } do
    local test = taylor_of(plus(function(k) return 1e-20 * k + size * tracked.plain(k) end), "k")
    assert(not test.passed and test.cause:find "A derivative was lost", test.cause)
  end
  assert(not taylor_of(plus(function(k) return 1e-6 * (k - tracked.plain(k)) end), "k").passed)
end)

t.test("the error against a model's reference passes a Taylor test", function()
  local function compared(spec) spec.reference = { field = "total", value = 10 } end
  local run <close> = differentiate(decay(compared), { of = "error", wrt = "k", verify = true })
  t.near(run.gradient.k, 1.2 * 0.95 ^ 9, 1e-13)
  assert(run.taylor.k.passed)
end)

t.test("the Taylor test tells a kink from rounding, and goes on past a run that stops", function()
  local function kinked(spec, state)
    function spec.results() return { total = state.k > 0.5 and 3 * state.k - 1 or state.k } end
  end
  assert(taylor_of(kinked, "k").cause:find "kink at this very point: its slope is 1.5 on one side and 0.5 on the other")
  local function swamped(spec, state)
    local add = state:kernel("add", function(c) return { u = c.u + 1e5 + c.k / 100 } end)
    function spec.step() add(state) end
  end
  assert(taylor_of(swamped, "k", "f32").cause:find "Rounding in f32")
  local function limited(most)
    local limit = { name = "k", value = function(state) return state.k end, at_most = most, remedy = "" }
    return function(spec) spec.limits = { limit } end
  end
  assert(taylor_of(limited(0.502), "k").passed)
  assert(taylor_of(limited(0.5), "k").cause:find "The runs with other values stop")
end)

t.test("names that are unknown, or of no effect, are refused", function()
  local function fails(how, ...)
    t.fails(2, function() differentiate(decay(), how) end, ...)
  end
  fails({ of = "totl", wrt = "k" }, "unknown result 'totl'; did you mean 'total'?")
  fails({ of = "total", wrt = "v" }, "'v' is no parameter or field", "Its parameters: k, unused. Its fields: u")
  fails({ of = "total", wrt = { "k", "unused" } }, "'total' does not depend on 'unused'")
  fails({ of = "time", wrt = "k" }, "'time' does not depend on 'k'")
  fails({ of = function(run) return math.floor(run.results.total) end, wrt = "k" }, "does not depend on 'k'")
  fails({ of = function() end, wrt = "k" }, "what `of` gives must be a finite number, not nil")
  fails({ of = "total", wrt = { "k", "k" } }, "asked for twice")
  fails({ of = "total" }, "wrt must be a list")
  fails({ of = "total", wrt = "k", start = { k = { 1 } } }, "k must be a finite number")
  fails({ of = "total", wrt = "k", out = "x", resume = true }, "takes no `resume`")
  t.fails(2, function() differentiate("heat", { of = "mean", wrt = "n" }, { n = 4 }) end, "'n' is an option of heat")
end)

t.test("what cannot be followed is an error at its line", function()
  local function fails(more, ...)
    local line = ("adjoint_test.lua:%d"):format(debug.getinfo(more, "S").linedefined + 2)
    t.fails(2, function() differentiate(decay(more), { of = "total", wrt = "k" }) end, line, ...)
  end
  fails(function(spec, state, total, fade)
    local _ = fade
    function spec.step() state.k = tonumber(total(state) * state.k) end
  end, "tonumber would lose this number's derivative")
  fails(function(spec, state)
    local known = { [0.5] = 1 }
    function spec.step() state.k = known[state.k] or 0 end
  end, "cannot be a table's key")
  fails(function(spec, state)
    local form = "d"
    function spec.step() return form:pack(state.k) end
  end, "got number with a derivative")
  for _, as_text in ipairs { tostring, function(x) return x .. "" end, function(x) return ("%.3g"):format(x) end } do
    fails(function(spec, state)
      local function third() return as_text(state.k / 3) end
      function spec.step() state.k = tonumber(third()) end
    end, "tonumber would lose")
    fails(function(spec, state)
      local function third() return as_text(state.k / 3) end
      function spec.step() state.k = 2 * third() end
    end, "text would lose")
  end
  fails(function(spec, state, _, fade)
    local set = neap.cells(state, function(c) return neap.gt(c.u, 2) end)
    local function update() set:update() end
    function spec.step()
      fade(set)
      update()
    end
  end, "a set of cells that changes")
  fails(function(spec, state)
    local points = neap.points(state, { { 1 } })
    local function emit(deposit) deposit(points) end
    local move = points:kernel("move", function(c) return { position = c.position * c.k } end)
    local add = points:deposit("add", function() return { u = 1 } end)
    function spec.step()
      move(points)
      emit(add)
    end
  end, "a deposit whose points move")
  local function captured(spec, state, total)
    local scale = 1
    local grow = state:kernel("grow", function(c) return { u = c.u * scale } end)
    function spec.step()
      grow(state)
      scale = 1 + 0 * state.k * total(state)
    end
  end
  t.fails(2, function() differentiate(decay(captured), { of = "total", wrt = "k" }) end, "make it a parameter")
end)

t.test("the gradient of a chaotic map overflows, and says so", function()
  local function chaotic(spec, state)
    local map = state:kernel("map", function(c) return { u = 3.99 * c.u * (1 - c.u) } end)
    spec.step, spec.stop, spec.series_every = function() map(state) end, { steps = 1500 }, 1500
  end
  local how = { of = "total", wrt = "u", start = { u = { 0.1, 0.2, 0.3, 0.4 } } }
  t.fails(1, function() differentiate(decay(chaotic), how) end, "the gradient of 'total' overflowed", "chaotic")
end)

local function passes(run, ...)
  for _, name in ipairs { ... } do
    local test = run.taylor[name]
    assert(test.passed and test.order > 1.8, name .. ": " .. table.concat(test.remainders, " "))
  end
end

t.test("sound passes a Taylor test by its medium and its source's frequency", function()
  local how = { of = "receiver_3", summed = true, wrt = { "speed", "frequency" }, verify = true, time = 0.4 }
  local run <close> = differentiate("acoustic", how, { n = 24, frequency = 5 })
  passes(run, "speed", "frequency")
end)

t.test("a lattice that streams in place passes one by its relaxation and its start", function()
  local function of(run) return run.state.f:at(9, 8)[2] ^ 2 end
  local run <close> = differentiate(
    "lbm_d2q9",
    { of = of, wrt = { "omega", "f" }, verify = true, steps = 15 },
    { n = 16 }
  )
  passes(run, "omega", "f")
end)

t.test("the flood passes one by its roughness and its bed", function()
  local how = { of = "village_depth", wrt = { "manning", "bed" }, verify = true }
  local run <close> = differentiate("flood", how, { n = t.is_full and 20 or 8 })
  passes(run, "manning")
  -- Moving the bed crosses kinks of the limiter and the shore, so the order between two steps scatters. Take all.
  local bed = run.taylor.bed
  local shares, steps = bed.remainders, bed.steps
  local order = 1 + math.log(shares[1] / shares[#shares], steps[1] / steps[#steps])
  assert(bed.passed and order > 1.8, table.concat(shares, " "))
end)

t.test("water passes one by a map of roughness, the rain and its start, through an open side", function()
  local function model()
    return neap.water {
      grid = neap.grid { cells = { 9, 5 }, size = { 90, 50 } },
      h = function(c) return 1 + 0.3 * neap.sin(c.x / 17 + 1) * neap.cos(c.y / 13) end,
      manning = function(c) return 0.03 + c.x / 3000 end,
      rain = 1e-3,
      right = neap.open(),
      order = t.is_full and 2 or 1,
      stop = { time = 12 },
    }
  end
  local run <close> = differentiate(model, { of = "volume_outflow", wrt = { "manning", "rain", "h" }, verify = true })
  passes(run, "manning", "rain", "h")
end)

-- A ripple cos(k x) stands in a basin, and has the same shape after one period.
t.test("still water has the gradient of a small wave at second order, with a bed or with none", function()
  for _, bed in ipairs { false, 0 } do
    local function model()
      local grid = neap.grid { cells = { 16, 1 }, size = { 1, 1 } }
      return neap.water { grid = grid, h = 1, bed = bed or nil, stop = { time = 2 / math.sqrt(9.81) } }
    end
    local function of(run)
      return run.state:sum("mode", function(c) return c.h * neap.cos(math.pi * c.x) end)(run.state)
    end
    local run <close> = differentiate(model, { of = of, wrt = "h" })
    t.near(run.gradient.h:at(3, 0), math.cos(math.pi * 3.5 / 16), 0.01)
  end
end)

t.test("a pond has a derivative by rain that does not fall", function()
  local function model()
    local grid = neap.grid { cells = { 4, 3 }, size = { 40, 30 } }
    return neap.water { grid = grid, h = 1, order = 1, stop = { time = 5 } }
  end
  local run <close> = differentiate(model, { of = "volume", wrt = "rain", verify = true })
  t.near(run.gradient.rain, 40 * 30 * 5, 1e-9)
  assert(run.taylor.rain.passed)
end)

t.test("a wave on still water has a derivative, though the scheme skips such water", function()
  local function model()
    local grid = neap.grid { cells = { 9, 1 }, periodic = true }
    return neap.water { grid = grid, h = 1, order = 1, dt = 0.1, gravity = 1, stop = { steps = 1 } }
  end
  local run <close> = differentiate(model, { of = function(run) return run.state.h:at(4, 0) end, wrt = "h" })
  -- Upwinding at the speed 1 takes dt / 2 from each side.
  t.near(run.gradient.h:values(), { 0, 0, 0, 0.05, 0.9, 0.05, 0, 0, 0 }, 1e-14)
end)
