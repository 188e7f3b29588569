-- What the queue leaves out or joins must change no value, and must spare Vulkan's barriers and waits.
local neap = require "neap"
local t = require "harness"

local VULKAN = { backend = "vulkan", stress = false }

-- What some work adds to Vulkan's counts.
local function cost(run, work)
  run.runtime:flush()
  local before = run.runtime:describe()
  work()
  run.runtime:flush()
  local after = run.runtime:describe()
  return { dispatches = after.dispatches - before.dispatches, waits = after.waits - before.waits }
end

local function ramp()
  local state = neap.state(neap.grid { cells = { 4, 3 } }, {
    side = 10,
    gain = 1,
    total = 0,
    p = { start = function(c) return c.index.x end, rest = neap.ghost "side" },
    q = { start = 0 },
  })
  return state, state:sum("left", function(c) return c.gain * c:along(1, -1).p end)
end

t.both("a prefetched reduction follows every change to what it reads", function()
  local state, left = ramp()
  local double = state:kernel("double", function(c) return { p = 2 * c.p } end)
  for _, case in ipairs {
    { function() end, 3 * 13 },
    { function() state.side = 20 end, 3 * 23 },
    { function() state.gain = 2 end, 6 * 23 },
    { function() double(state) end, 6 * 26 },
    { function() state.p:set(1) end, 6 * 23 },
  } do
    neap.prefetch(left, state)
    case[1]()
    t.equal(left(state), case[2])
    for _ = 1, 2 do -- Before it has run, and after.
      state.gain, state.total = -state.gain, 0
      neap.prefetch(left, state)
      left(state, { into = "total" })
      t.equal(state.total, left(state))
    end
  end
  local rows = state:sum("rows", function(c) return c.index.y end, { along = "x" })
  neap.prefetch(rows, state)
  t.equal({ left(state), rows(state) }, { 6 * 23, { 0, 4, 8 } })
end)

t.test("prefetching draws no random numbers", function()
  local function draw(_, is_early)
    local state = ramp()
    local noise = state:sum("noise", function(c) return c:random() end)
    if is_early then neap.prefetch(noise, state) end
    return { noise(state), noise(state) }
  end
  t.equal(t.inside({}, draw, true), t.inside({}, draw, false))
end)

t.test("prefetched reductions share one wait", function(run)
  local state, left = ramp()
  local most = state:max("most", function(c) return c.p end):bind(state)
  t.equal({ left(state), most() }, { 39, 3 })
  local spent = cost(run, function()
    neap.prefetch(most)
    t.equal({ left(state), most() }, { 39, 3 })
  end)
  t.equal(spent.waits, 1)
end, VULKAN)

t.test("only a reduction can be prefetched", function()
  local state, left = ramp()
  local line = debug.getinfo(1, "l").currentline + 2
  for _, wrong in ipairs { 3, state.p, function() end } do
    t.fails(2, function() neap.prefetch(wrong) end, "queue_test.lua:" .. line, "must be a reduction, or a bound one")
  end
  t.equal(left(state), 39)
end)

t.test("a constant boundary is filled once", function(run)
  local state = ramp()
  local look = state:kernel("look", function(c) return { q = c:along(1, -1).p + c:along(1, 1).p } end)
  local copy = state:kernel("copy", function(c) return { p = c.q } end)
  look(state)
  local function round()
    copy(state)
    look(state)
  end
  t.equal(cost(run, round).dispatches, 2)
  t.equal(state.q:values { y = 0 }, { 12, 15, 14, 14 })
  state.side = 0
  t.equal(cost(run, round).dispatches, 3)
  t.equal(state.q:values { y = 0 }, { 15, 26, 29, 14 })
end, VULKAN)

t.test("all the ghosts of a field take one dispatch", function(run)
  local state = neap.state(neap.grid { cells = { 5, 4, 3 }, periodic = { "y" } }, {
    p = { start = 1, left = neap.dirichlet(2), back = neap.ghost(7), rest = neap.neumann(0) },
    q = { start = 0 },
  })
  local corners = state:kernel("corners", function(c) return { q = c(-2, -2, 2).p + c(2, 2, -2).p } end)
  state.q:set(state.p)
  corners(state)
  state.p:set(0.5)
  t.equal(cost(run, function() corners(state) end).dispatches, 2)
  t.equal({ state.q:at(0, 0, 0), state.q:at(0, 0, 2), state.q:at(4, 3, 2) }, { 3.5 + 7, 3.5 + 0.5, 1 })
end, VULKAN)

t.test("solve_and leaves what a solve and then its use would, whether or not the first guess holds", function()
  local grid = neap.grid { cells = { 12, 9 } }
  for _, case in ipairs {
    { solver = "fft", undone = 0 },
    { solver = "multigrid", goal = 1e-10, undone = 1 },
    { solver = "multigrid", goal = 1, undone = 0 },
    { solver = "multigrid", undone = 0 },
    { solver = "fft", side = neap.dirichlet(3), undone = 0 },
  } do
    local state = neap.state(grid, {
      phi = { start = 0, rest = case.side or neap.neumann(0) },
      b = { start = function(c) return c.x - 6 end },
      kept = { start = 5 },
      sign = 1,
    })
    local add = state:kernel("add", function(c) return { kept = c.kept + c.sign * c.phi } end)
    local solve, undone = neap.poisson { phi = state.phi, b = state.b, solver = case.solver }, 0
    solve.goal = case.goal
    solve:solve_and(add:bind(state), function()
      undone = undone + 1
      add(state, { sign = -1 })
    end)
    local left = state:max("left", function(c)
      return { unused = neap.abs(c.kept - 5 - c.phi), residual = neap.abs(neap.laplacian(c, "phi") - c.b) }
    end)(state)
    t.equal(undone, case.undone)
    t.near(left.unused, 0, 1e-12)
    t.near(left.residual, 0, 10 * (case.goal or 1e-8))
  end
end, { stress = false })

t.test("solve_and takes two functions, and Poisson's equation", function()
  local state = neap.state(neap.grid { cells = { 4, 3 } }, { phi = { rest = neap.neumann(0) }, b = { start = 0 } })
  local poisson, helmholtz = neap.poisson { phi = state.phi, b = state.b }, neap.helmholtz { phi = state.phi }
  t.fails(2, function() poisson:solve_and(print) end, "solve_and's second argument must be a function")
  t.fails(2, function() helmholtz:solve_and(print, print) end, "solve_and is for Poisson's equation")
end)
