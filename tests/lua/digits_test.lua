-- In f32, nothing depends on where the grid lies or on when the clock began.
local neap = require "neap"
local t = require "harness"

local X0, Y0, T0 = 500000.3, 9000000.7, 1700000040.25
local CELLS, DX = { 10, 6 }, 0.2
local Far = neap.kind { fields = { u = neap.scalar, v = neap.scalar }, params = { "t0", "x0", "found" } }

local function far_state(values)
  values = values or {}
  values.t0, values.x0, values.found = T0, X0, 0
  return Far:on(neap.grid { cells = CELLS, size = { 2, 1.2 }, origin = { X0, Y0 } }, values)
end

-- The same function runs on plain numbers in Lua, which are f64.
local function in_lua(fn, time)
  return t.tabulate(CELLS, function(i, j)
    local x, y = X0 + (i + 0.5) * DX, Y0 + (j + 0.5) * DX
    return fn { x = x, y = y, position = neap.vec(x, y), t = time, t0 = T0, x0 = X0 }
  end)
end

local function check_all(formulas)
  local Many = neap.kind { extends = Far, fields = { all = neap.components(#formulas) } }
  local state = Many:on(far_state().grid, { t0 = T0, x0 = X0, found = 0 })
  neap.set_time(7.3)
  Many:kernel("formulas", function(c)
    return { all = neap.vec(#formulas, function(n) return formulas[n](c) end) }
  end)(state)
  for n, values in ipairs(state.all:values()) do
    t.near(values, in_lua(formulas[n], 7.3), 3e-6, "formula " .. n)
  end
end

t.both("what is the same in every cell is worked out in f64", function()
  check_all {
    function(c) return (c.t + c.t0) - T0 - 7 end,
    function(c) return neap.sin(2 * math.pi * (c.t + c.t0) / 60) end,
    function(c) return (c.t + T0) % 0.7 + neap.floor(c.t0 + c.t) - neap.floor(c.t0 + 7) end,
    function(c) return neap.exp(c.t0 - (T0 + 0.5)) + neap.sqrt(neap.abs(neap.min(c.t0, math.huge) - T0 - 2)) end,
    function(c) return neap.where(neap.all(neap.lt(c.t0, T0 + 0.001), neap.ne(c.t0, T0 + 1)), c.x - X0, -1) end,
  }
end, "f32")

t.both("a parameter that a reduction has just set keeps the digits of what is added to it", function()
  local state = far_state { u = 0.25 }
  local tide = Far:kernel("tide", function(c) return { v = c.u + neap.cos(c.t0 + c.found) } end)
  Far:sum("total", function(c) return c.u end)(state, { into = "found" })
  tide(state)
  t.near(state.v:at(3, 2), 0.25 + math.cos(T0 + 15), 1e-6)
  t.equal(state.t0, T0)
end, "f32")

t.both("differences of positions, and phases, keep their digits", function()
  check_all {
    function(c) return c.x - c.x0 end,
    function(c) return neap.norm(c.position - { X0 + 1, Y0 + 0.5 }) end,
    function(c) return neap.sin(3 * (c.y - Y0)) end,
    function(c) return neap.cos(3 * c.x + c.y / 2 - 0.1 * (c.t + c.t0)) end,
    function(c) return 0.6 * c.x - 0.8 * c.y - (0.6 * X0 - 0.8 * Y0) end,
    function(c) return c.y - (Y0 + 0.3 * neap.sin(c.x - X0)) end,
    function(c) return neap.where(neap.lt(c.y, Y0 + 0.55), 1, 0) + neap.where(neap.lt(X0 + 0.35, c.x), 2, 0) end,
    function(c) return (c.y - 2 * c.t) % 0.77 end,
  }
end, "f32")

t.both("a sample beside a cell, a start value and a boundary keep theirs", function()
  local function plane(c) return (c.x - X0) + 2 * (c.y - Y0) end
  local state = far_state { u = { start = plane, rest = neap.dirichlet(plane) } }
  Far:kernel("shifted", function(c)
    return { v = neap.sample(c, "u", c.position + neap.vec(0.03, -0.01 * c.u)) + c(0, 1).u - c.u }
  end)(state)
  t.near(state.v:values(), in_lua(function(c) return 0.98 * plane(c) + 0.03 + 2 * DX end), 3e-6)
end, "f32")

t.both("a shape stands where it is put", function()
  local state = far_state()
  neap.shapes.circle({ centre = { X0 + 1, Y0 + 0.5 }, radius = 0.3 }):fill(state.u)
  t.near(state.u:values(), in_lua(function(c) return neap.norm(c.position - { X0 + 1, Y0 + 0.5 }) - 0.3 end), 1e-6)
end, "f32")

t.both("far from the origin, a kernel that needs a whole coordinate turns to f64", function(run)
  if not run.runtime:describe().has_f64 then return end
  check_all { function(c) return neap.clamp(c.y, Y0 + 0.25, Y0 + 0.75) - Y0 end }
  t.near(Far:max("north", function(c) return c.y + 0 * c.u end)(far_state()), Y0 + 1.1, 1e-8)
end, "f32")
