-- Every public function refuses the arguments, keys and list items that it does not use.
local native = require "neap.native"
local neap = require "neap"
local t = require "harness"

local Kind = neap.kind { fields = { u = neap.scalar, v = neap.vector, w = neap.faces }, params = { "nu" } }
local function square() return neap.grid { cells = { 4, 4 }, periodic = true } end
local function identity(c) return { u = c.u } end
local function level(c) return c.u end

-- These use however many arguments they are given.
local VARIADIC = neap.check.words [[
  neap.all neap.any neap.none neap.min neap.max neap.vec neap.plot neap.fail neap.refuse neap.note
  neap.check.count neap.check.merge neap.branches neap.with_adjoint
  neap.shapes.union neap.shapes.intersection neap.shapes.difference
]]

local function refuses_one_more(name, fn, self)
  local inner = native.unframed(fn)
  assert(inner, name .. " does not count its arguments")
  local about = debug.getinfo(inner, "u")
  if about.isvararg then return assert(neap.check.find(VARIADIC, name), name .. " may drop arguments") end
  local arguments = { self }
  arguments[about.nparams + 1] = "surplus"
  local function call() fn(table.unpack(arguments, 1, about.nparams + 1)) end
  t.fails(2, call, "has no use for 'surplus'", "arguments_test.lua:" .. debug.getinfo(call, "S").linedefined)
end

local function check_names(prefix, names)
  for name, value in pairs(names) do
    if type(value) == "function" then refuses_one_more(prefix .. name, value) end
    if type(value) == "table" then check_names(prefix .. name .. ".", value) end
  end
end

t.test("every function in neap refuses one argument more", function() check_names("neap.", neap) end)

-- The table in which a metatable's __index looks for methods.
local function methods_of(index)
  if type(index) == "table" then return index end
  for n = 1, debug.getinfo(index, "u").nups do
    local name, value = debug.getupvalue(index, n)
    if name == "methods" then return value end
    if name == "strict" then return methods_of(value) end
  end
end

t.test("so does every method", function()
  local state = Kind:on(square(), { nu = 1 })
  local solver = neap.helmholtz { phi = state.u }
  local flow <close> = neap.run("cavity", { n = 4 }, { steps = 0, quiet = true })
  local objects = {
    state, state.grid, state.u, Kind, Kind:kernel("k", identity), Kind:sum("s", level), neap.parameter(1), neap.scalar,
    neap.shapes.circle { centre = { 0, 0 }, radius = 1 }, solver, solver.problem, flow.flow, flow,
    neap.runge_kutta { state = state, scheme = "euler", rate = identity },
  }
  for n, object in ipairs(objects) do
    local count, class = 0, getmetatable(object)
    if class.__call then refuses_one_more(("object %d"):format(n), class.__call, object) end
    for name, method in pairs(methods_of(class.__index)) do
      if type(method) == "function" and not name:find "^__" then
        refuses_one_more(("object %d's %s"):format(n, name), method, object)
        count = count + 1
      end
    end
    assert(count > 0 or class.__call, "no methods were found for object " .. n)
  end
  t.fails(2, function() state.u.at(1, 1) end, "write field:at(...), with a colon")
  t.fails(2, function() Kind:kernel("k", identity):bind(state) { nu = 2 } end, "a bound kernel takes no arguments")
  t.fails(2, function() neap.poisson { phi = state.u, b = state.u:like() }(0.5) end, "solver takes no arguments")
  t.fails(2, function() solver.tolerance = 1 end, "a solver has no property 'tolerance' to set")
  t.fails(2, function() Kind:kernel("k", identity).colour = "red" end, "a kernel has no property 'colour' to set")
  t.fails(2, function() neap.vec({ 1, 2 }, 3) end, "has no use for 3")
  t.fails(2, function() neap.vec(2, math.abs, 3) end, "has no use for 3")
  t.fails(2, function() state.u:set(function(c) return c({ 0, 0 }, 1).x end) end, "has no use for 1")
end)

local function plain_tables(value, found)
  if type(value) ~= "table" or getmetatable(value) then return found end
  table.insert(found, value)
  for _, item in pairs(value) do
    plain_tables(item, found)
  end
  return found
end

-- Calls that are right as they stand.
local function calls()
  local state, stop = Kind:on(square(), { nu = 1 }), { steps = 1 }
  local box, ball = neap.grid { cells = { 4, 4 } }, neap.shapes.circle { centre = { 2, 2 }, radius = 1 }
  local kernel, zero = Kind:kernel("k", identity), neap.dirichlet(0)
  local function defined(method) return function(...) Kind[method](Kind, "k", ...)(state) end end
  local limit = { name = "u", value = Kind:max("m", level), at_most = 1, remedy = "" }
  local function model_showing(both)
    neap.model { state = state, dt = 1, step = print, stop = stop, pictures = { both = both } }
  end
  local function flow_under(lid) neap.flow { grid = box, viscosity = 1, stop = stop, top = neap.wall(lid) } end
  local scalars = { dye = { diffusivity = 1, start = 0 } }
  return {
    { neap.grid, { cells = { 2, 2 }, size = { 1, 1 }, origin = { 0, 0 }, periodic = { "x" } } },
    { state.grid.coarsen, state.grid, { "x" } },
    { neap.kind, { fields = { u = neap.scalar }, params = { "nu" } } },
    { neap.options, { n = { 1, help = "" } } },
    { neap.scalar, { precision = "f32" } },
    { Kind.on, Kind, box, { nu = 1, v = { start = { 1, 2 }, rest = { zero, zero } } } },
    { neap.state, box, { u = { start = 1, rest = zero } } },
    { function(value) Kind:on(box, { nu = 1, v = { rest = neap.dirichlet(value) } }) end, { 1, 2 } },
    { neap.defer, { state.u:like() }, print },
    { state.v.set, state.v, { 1, 2 }, { x = { 0, 1 } } },
    { state.u.values, state.u, { x = { 0, 1 } } },
    { state.u.like, state.u, { name = "a" } },
    { kernel, state, { nu = 2, region = { x = { 0, 1 } } } },
    { defined "kernel", identity, { region = { x = { 0, 1 } } } },
    { defined "sum", level, { along = { "x" } } },
    { neap.spectral, state.u, function() return 1 end, { state = state } },
    { neap.runge_kutta, { state = state, scheme = "euler", rate = identity } },
    { neap.helmholtz, { phi = state.u } },
    { neap.model, { state = state, dt = 1, step = print, stop = stop, limits = { limit }, notes = { "a" } } },
    { model_showing, { show = level, over = level } },
    { neap.shapes.box, { centre = { 0, 0, 0 }, size = { 1, 1, 1 } } },
    { ball.turn, ball, 90, { about = { 0, 0, 0 } } },
    { neap.shapes.png, "a.png", { from = { 0, 0, 0 }, to = { 1, 1, 0 } } },
    { flow_under, { 1, 0 } },
    { neap.contours, state, "u", { 0.5 } },
    { neap.image, state, "u", { points = 4 } },
    { neap.oscillation, { 1, 2, 3 }, { 1, 2, 1 }, 0 },
    { neap.run, "heat", { n = 2 }, { steps = 0, quiet = true, start = {} } },
    { neap.flow, { grid = box, viscosity = 1, speed = 1, stop = stop, force = { 1, 0 }, u = { 0, 0 } } },
    { neap.flow, { grid = box, viscosity = 1, speed = 1, stop = stop, scalars = scalars, projection = {} } },
    { neap.water, { grid = box, h = 1, u = { 0, 0 }, stop = stop, gauges = { a = { 1, 1 } } } },
  }
end

t.test("a stray key or item in any table of a call is refused", function()
  local taken = {}
  for n, call in ipairs(calls()) do
    local function passes() return (pcall(table.unpack(call))) end
    assert(pcall(table.unpack(call)))
    for _, each in ipairs { table.unpack(plain_tables(call, {}), 2) } do
      for _, key in ipairs { "stray", #each + 1 } do
        each[key] = coroutine.running()
        if passes() then table.insert(taken, ("call %d, table of %s: %s"):format(n, next(each), key)) end
        each[key] = nil
      end
    end
  end
  assert(not taken[1], table.concat(taken, "\n"))
end)

t.test("a second value that a function of the cell returns is not dropped", function()
  local state = Kind:on(square(), { nu = 1 })
  t.fails(2, function() state.v:set(function() return 1, 0 end) end, "return one vector", "arguments_test.lua:")
  local lid = { top = neap.dirichlet(function() return 1, 0 end) }
  t.fails(2, function() Kind:on(neap.grid { cells = { 2, 2 } }, { nu = 1, v = lid }) end, "return one vector")
  t.fails(2, function() state:kernel("k", function() return { u = 1 }, { v = 1 } end)(state) end, "in one table")
  t.fails(2, function() state:sum("s", function(c) return c.u, c.x end)(state) end, "in one table")
  t.fails(2, function() state:sum("s", function(c) return { c.u, x = c.x } end)(state) end, "no use for the key 'x'")
end)

t.test("trailing nils pass, and so does whatever the library hands to a callback", function()
  t.equal(neap.sqrt(4, nil, nil), 2)
  local run <close> = neap.run(function()
    local state = Kind:on(square(), { nu = 1, u = 3 })
    neap.spectral(state.u, function(k) return neap.exp(-neap.norm(k)) end)
    neap.spectral(state.v, neap.norm)
    local double, total = state:kernel("k", function(c) return { u = 2 * c.u } end), state:sum("s", identity)
    local step, results = double:bind(state), total:bind(state)
    return neap.model { state = state, dt = 1, stop = { steps = 2 }, step = step, results = results }
  end, {}, { quiet = true })
  t.near(run.results.u, 16 * 12, 1e-12)
end)

t.both("set changes a region and keeps the rest", function()
  local state, region = Kind:on(neap.grid { cells = { 3, 2 } }, { nu = 1, u = 9 }), { x = { 1, 2 }, y = 1 }
  local other = state.u:like { start = { 1, 2, 3, 4, 5, 6 } }
  for _, case in ipairs {
    { 7, { 7, 7 } },
    { function(c) return c.x end, { 1.5, 2.5 } },
    { { 0.25, 0.75 }, { 0.25, 0.75 } },
    { other, { 5, 6 } },
  } do
    state.u:set(case[1], region)
    t.equal(state.u:values(), { 9, 9, 9, 9, table.unpack(case[2]) })
  end
  state.w:set({ { 1, 2, 3 }, { 4, 5, 6, 7 } }, region)
  t.equal(state.w:values(), { { 0, 0, 0, 0, 0, 1, 2, 3 }, { 0, 0, 0, 0, 4, 5, 0, 6, 7 } })
  t.fails(2, function() state.u:set({ 1, 2, 3 }, region) end, "a list of 2 values")
end)

t.both("set copies a field", function()
  local state = Kind:on(neap.grid { cells = { 2, 1 } }, { nu = 1, w = function(c) return c.position end })
  local copy = state.w:like { precision = "f32" }
  copy:set(state.w)
  state.w:set(0)
  t.equal(copy:values(), { { 0, 1, 2 }, { 0, 0, 1, 1 } })
  t.fails(2, function() state.u:set(state.v) end, "'u' can be a copy only of", "arguments_test.lua:")
  t.fails(2, function() state.v:set(state.w) end, "the same components and faces")
end)

t.test("a failed assert names the script's line, and no other", function()
  local line = debug.getinfo(1, "l").currentline + 1
  t.fails(2, function() assert(false, "no water") end, ("arguments_test.lua:%d: no water"):format(line))
end)
