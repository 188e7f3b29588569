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
