-- What plain Lua may do in a function of the cell, and how the values that it captured are watched.
local neap = require "neap"
local t = require "harness"

local Kind = neap.kind { fields = { u = neap.scalar, v = neap.vector } }
local function row() return Kind:on(neap.grid { cells = { 2, 1 }, periodic = true }, { v = { 3, 4 } }) end

local function values_of(fn)
  local state = row()
  Kind:kernel("k", function(c) return { u = fn(c) } end)(state)
  return state.u:values()
end

local function snippet(body)
  return assert(load(("local neap, on, off, none = ... return function(c) %s end"):format(body), "=text"))
end

local function with_flags(body) return snippet(body)(neap, true, false) end

t.test("`or` passes on a symbolic number", function()
  for _, body in ipairs {
    "return on and c.x or c.y",
    "return off and c.y or c.x",
    "return on and c.x or c.y * 2 + 1",
    "return on and c.x or neap.sqrt(c.y)",
    "return on and (on and c.x or 1) or off and 2 or 3",
    "return (on and c.position or { 0, 0 })[1]",
    "return (on and c.position or {})[1]",
    "return none or c.x or 7",
    "local x = c.x; local y = x or 7; return y",
    "local x = c.x; x = x or math.pi; return x",
    "local x = c.x; if on then x = x or 7 else x = 0 end return x",
    "local x, n = c.x, 0; while n < 1 do n = n + 1; x = x or 7 end return x",
    "local o = { x = c.x }; o.x = o.x or 7; return o.x",
    "local force = neap.vec(1, 0); if force then return c.x * force.x end",
    "local v = c.v; v.x = c.x; return v[1]",
    "return neap.max(on and c.x or 0, 0)",
  } do
    t.equal(values_of(with_flags(body)), { 0.5, 1.5 }, body)
  end
end)

t.test("but a symbolic value decides nothing", function()
  for _, body in ipairs {
    "return c.x and 1 or 0",
    "return neap.gt(c.x, 1) and 1 or 0",
    "return neap.where(neap.gt(c.x, 1) or neap.lt(c.x, 0), 1, 0)",
    "return not c.x and 1 or 0",
    "if c.x or off then return 1 end return 0",
    "if off or c.x then return 1 end return 0",
    "if not c.x then return 1 end return 0",
    "local y = 0; if not c.x then y = 1 end return y",
    "local y = 0; if not c.x then y = 1 else y = 2 end return y",
    "local y = {}; if not c.x then y[1] = 1 end return 0",
    "local y; if not c.x then local z = {}; y = z; z.a = 1 end return 0",
    "if not c.x then print() end return 0",
    "while not c.x do end return 0",
    "for _ = 1, 2 do if c.x then break end end return 0",
    "repeat until not c.x return 0",
  } do
    t.fails(2, function() values_of(with_flags(body)) end, "text:1:", "cannot be a Lua condition")
  end
end)

t.test("a function of the cell cannot draw, count or read as if it ran for each cell", function()
  local seed, count, place, data, stack = 1, { n = 0 }, 0, { 0, 0, 5 }, { 1, 2, 3 }
  local next_word, generator = ("1 2 3"):gmatch "%d", coroutine.create(function() coroutine.yield(1) end)
  local file <close> = assert(io.tmpfile())
  for name, fn in pairs {
    ["math.random"] = function() return math.random() end,
    ["os.clock"] = function() return os.clock() end,
    ["os.time"] = function() return os.time() end,
    ["(seed)"] = function()
      seed = seed * 16807 % 2147483647
      return seed
    end,
    ["(count.n)"] = function()
      count.n = count.n + 1
      return count.n
    end,
    ["(place)"] = function()
      place = place + 1
      return data[place]
    end,
    ["(stack"] = function() return table.remove(stack) end,
    ["'next_word'"] = function() return tonumber(next_word()) end,
    ["'generator'"] = function() return select(2, coroutine.resume(generator)) end,
    ["'file'"] = function() return file:read "n" end,
  } do
    t.fails(2, function() row().u:set(fn) end, "captures_test.lua:", name, "every cell the same value", "c:random()")
  end
end)

t.test("it can keep notes and caches, and use what was drawn before", function()
  local amplitude, runs, log, cache, kept = math.random(), 0, {}, {}, nil
  local values = values_of(function(c)
    runs, log[#log + 1], cache.two = runs + 1, "traced", cache.two or math.sqrt(4)
    return amplitude * cache.two * c.x + 0 * os.time { year = 2000, month = 1, day = 1 }
  end)
  t.equal(values, { amplitude, 3 * amplitude })
  t.equal({ runs, #log }, { 1, 1 })
  t.equal(
    values_of(function(c)
      kept = kept or c.x
      return kept
    end),
    { 0.5, 1.5 }
  )
end)

t.test("a change is refused however the kernel came to read the value", function()
  for _, body in ipairs {
    "return on[2]",
    "local n = 2; return on[n]",
    "return rawget(on, 2)",
    "return select(2, table.unpack(on))",
    "return (table.unpack(on, 2, 2))",
    "local sum = 0; for _, x in ipairs(on) do sum = sum + x end return sum",
    "local sum = 0; for _, x in pairs(on) do sum = sum + x end return sum",
    "return neap.dot(on, c.v)",
    "return neap.total(neap.vec(on))",
    "return tonumber(table.concat(on))",
    "return off.nested[2]",
    "return off.inherited[2]",
    "return off.object:get()",
    "return off.object()",
    "return off.get()",
    "return table.unpack(off.lists)[2]",
    "return neap.laplacian(c, function(at) return on[2] * at.u end)",
  } do
    local list = { 1, 2 }
    local function get() return list[2] end
    local object = setmetatable({}, { __index = { get = get }, __call = get })
    local ways = { nested = list, inherited = setmetatable({}, { __index = list }), object = object, get = get }
    ways.lists = { list }
    local fn, state = snippet(body)(neap, list, ways), row()
    local kernel = Kind:kernel("k", function(c) return { u = fn(c) } end)
    kernel(state)
    list[2] = 5
    t.fails(2, function() kernel(state) end, "captured a Lua value that has since changed")
  end
  for _, body in ipairs { "return #on", "return on[3] or 0", "return neap.total(on)" } do
    local list, state = { 1, 2 }, row()
    local fn = snippet(body)(neap, list)
    local kernel = Kind:kernel("k", function(c) return { u = fn(c) } end)
    kernel(state)
    list[3] = 5
    t.fails(2, function() kernel(state) end, "has since changed (on")
  end
end)

t.test("so is a change in a number that it read from one of the library's objects", function()
  local state, solved = row(), row()
  local solve = neap.helmholtz { phi = solved.u, solver = "jacobi", sweeps = 3 }
  solve(1)
  local kernel = Kind:kernel("k", function() return { u = solve.iterations } end)
  kernel(state)
  solved.u:set(function(c) return c.x end)
  solve(1)
  t.fails(2, function() kernel(state) end, "has since changed (solve.iterations)")
end)

t.test("only what was read of a large table is watched", function(run)
  local data = t.tabulate({ 5000, 1 }, function(i) return i end)
  Kind:kernel("k", function() return { u = data[7] + #data * math.pi } end)(row())
  local count = 0
  for _, reads in ipairs(run.traces[#run.traces].captured.tables) do
    for _ in pairs(reads.values) do
      count = count + 1
    end
  end
  t.equal(count, 2) -- data[7], and the global `math`.
end)

t.test("a function that is written inside the step is traced once for each set of captured values", function(run)
  local state, traced = row(), {}
  for _, factor in ipairs { 2, 2, 3, 2, 3 } do
    local before = run.trace_seconds
    state.u:set(function(c) return factor * c.x end)
    neap.spectral(state.u, function() return factor end)
    table.insert(traced, run.trace_seconds ~= before)
    t.near(state.u:values(), { factor ^ 2 * 0.5, factor ^ 2 * 1.5 }, 1e-14)
  end
  t.equal(traced, { true, false, true, false, false })

  local settings = { factor = 2 }
  local function ramp(c) return settings.factor * c.x end
  local function scale() return settings.factor end
  state.u:set(ramp)
  neap.spectral(state.u, scale)
  settings.factor = 4
  state.u:set(ramp)
  t.equal(state.u:values(), { 2, 6 })
  t.fails(2, function() neap.spectral(state.u, scale) end, "(settings.factor)", "make it a parameter")
end)

t.both("a spectral function draws new random numbers in each call", function()
  local state, seen = row(), {}
  for _ = 1, 4 do
    state.u:set(1)
    neap.spectral(state.u, function(_, c) return c:random() end)
    assert(not seen[state.u:at(0, 0)], "a number came twice")
    seen[state.u:at(0, 0)] = true
  end
end)

t.test("a vector prints its components", function() t.equal(tostring(neap.vec(1, 2.5)), "(1, 2.5)") end)

t.test("two kernels of one name are each their own, in a solver too", function()
  local state = Kind:on(neap.grid { cells = { 2, 2 } }, { u = { rest = neap.dirichlet(0) } })
  local function solver(problem)
    local function adding(n) return problem:kernel("add", function(c) return { phi = c.phi + n } end) end
    local one, ten = adding(1), adding(10)
    return { advance = function() return one(), ten() end }
  end
  neap.poisson { phi = state.u, b = state.u:like { start = 1 }, solver = solver, sweeps = 1 }()
  t.equal(state.u:values(), { 11, 11, 11, 11 })
end)

t.test("a list that only arithmetic reads is watched, however deep it lies", function()
  local list = { 1, 2 }
  for n, fn in ipairs {
    function(c) return neap.total(c.v * list) end,
    function(c) return neap.total(neap.total(c.x * { c.v, list })) end,
    function(c) return c(list).x end,
  } do
    local state, kernel = row(), Kind:kernel("k", function(c) return { u = fn(c) } end)
    kernel(state)
    list[1] = n + 1
    t.fails(2, function() kernel(state) end, "has since changed (list.1)")
  end
end)

t.test("conditions are still refused after an error that the function caught", function()
  t.fails(2, function()
    values_of(function(c)
      pcall(function() return c.x + "text" end)
      return c.x and 1
    end)
  end, "cannot be a Lua condition")
end)
