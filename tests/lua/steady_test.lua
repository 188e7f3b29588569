-- When a flow is declared steady, when it is given up on, and what is averaged.
local neap = require "neap"
local small = require "small_flows"
local t = require "harness"

local run, test = small.run, t.unstressed
local STRIP = { cells = { 2, 4 }, size = { 0.5, 1 }, periodic = { "x" } }

-- Couette flow, with some of its keys replaced. In the end u is half the lid's speed in the middle.
local function couette(changes, settings)
  local spec = { grid = STRIP, viscosity = 0.1, speed = 1, top = neap.wall { 1, 0 }, stop = { steady = true } }
  neap.check.merge(spec, changes)
  local result = run(spec, nil, settings)
  return result.flow:probe({ 0, 0.5 }).u.x, result
end

local function lid(speed)
  return neap.wall(function(c) return { speed(c), 0 } end)
end

test("a side, a force or a scalar's boundary that changes later is waited for", function()
  local function late(c) return neap.clamp(c.t - 40, 0, 1) end
  t.near(couette { top = lid(late) }, 0.5, 1e-5)
  t.near(couette { force = function(c) return { 0.8 * late(c), 0 } end }, 1.5, 1e-5)
  local _, result = couette { scalars = { T = { diffusivity = 0.2, top = neap.dirichlet(late) } } }
  t.near(result.state.T:at(0, 0), 1, 1e-5)
end)

test("so is a parameter that after_step sets later, or changes for a long time", function()
  local function steered(speed)
    return {
      params = { lid = speed(0) },
      top = lid(function(c) return c.lid end),
      after_step = function(flow, time) flow.state.lid = speed(time) end,
    }
  end
  t.near(couette(steered(function(time) return time > 100 and 1 or 0 end)), 0.5, 1e-5)
  t.near(couette(steered(function(time) return time > 30 and 2 or 1 end)), 1, 1e-5)
  t.near(couette(steered(function(time) return math.min(time / 200, 1) end)), 0.5, 1e-5)
end)

test("the stated speed does not set the error that remains", function()
  for _, speed in ipairs { 0.1, 10 } do
    t.near(couette { speed = speed, stop = { steady = 1e-3 } }, 0.5, 1e-3)
  end
end)

test("a flow that settles slowly is not given up on", function()
  t.near(couette { viscosity = 1e-4, force = { 8e-4, 0 }, top = neap.wall(), stop = { steady = 0.05 } }, 1, 0.05)
end)

test("rolls that grow from almost nothing, and then creep along their axis, are steady at last", function()
  -- Clever and Busse (1974) give 1.475 and 2.116 for a Prandtl number of 0.71 and a wavenumber of 3.117.
  for ra, nusselt in pairs { [2500] = 1.475, [5000] = 2.116 } do
    local result = run {
      grid = { cells = { 32, 16 }, size = { 2 * math.pi / 3.117, 1 }, periodic = { "x" } },
      viscosity = 0.71,
      speed = 30,
      params = { lift = 0.71 * ra },
      force = function(c) return { 0, c.lift * c.T } end,
      scalars = {
        T = {
          start = function(c) return 1 - c.y + 1e-5 * neap.cos(3.117 * c.x + 0.05) end,
          diffusivity = 1,
          bottom = neap.dirichlet(1),
          top = neap.dirichlet(0),
        },
      },
      stop = { steady = true },
    }
    t.near(32 * (1 - neap.total(result.state.T:values { y = 0 }) / 32), nusselt, 0.025 * nusselt)
  end
end)

test("a flow that cannot settle says why, unless it has an end of its own", function()
  local swinging = lid(function(c) return neap.sin(2 * c.t) end)
  t.fails(1, function() couette { top = swinging } end, "not becoming steady", "the top wall never stops changing")
  t.equal(select(2, couette { top = swinging, stop = { steady = true, time = 300 } }).time, 300)
  t.fails(1, function() couette { scalars = { T = { source = 1 } } } end, "T still changes by", "of its range")
  local unheld = { top = neap.slip(), bottom = neap.slip(), force = { 1, 0 } }
  t.fails(1, function() couette(unheld) end, "u still changes by")
  local function switch(flow, time) flow.u:set { math.sin(time) > 0 and 1 or 0, 0 } end
  t.fails(1, function() couette { after_step = switch } end, "u still changes by", "--until")
  t.fails(1, function()
    couette {
      params = { lid = 0 },
      top = lid(function(c) return c.lid end),
      after_step = function(flow, time) flow.state.lid = math.sin(time) end,
    }
  end, "the parameter 'lid' is still being changed")
end)

test("a mean is taken before a steady run stops, and has no values until then", function()
  local _, result = couette { average_from = 30 }
  t.near(result.state.u_mean:values(), result.state.u:values(), 1e-9)
  _, result = couette({ average_from = 30 }, { steps = 3 })
  t.equal({ result.state.u_mean:has_values(), result.state.p_mean:has_values() }, { false, false })
end)

test("a mean counts every step, also when the step is given", function()
  for _, method in ipairs { "projection", "stam" } do
    local result = small.run({
      grid = { cells = { 2, 2 }, size = { 100, 100 }, periodic = true },
      viscosity = 1,
      speed = 1,
      force = function(c) return { 2 * math.pi * neap.sin(2 * math.pi * c.t), 0 } end, -- So u = 1 - cos(2 pi t).
      average_from = 0,
      stop = { time = 4 },
    }, { method = method, dt = 1 / 9 })
    t.near(result.state.u_mean:at(0, 0).x, 1, 0.03, method)
  end
end)

test("a mean does not depend on the stated speed", function()
  local _, result = couette {
    speed = 0.01,
    top = lid(function(c) return 1 + neap.sin(2 * math.pi * c.t) end),
    average_from = 10,
    stop = { time = 13 },
  }
  t.near(result.state.u_mean:at(0, 3).x, 7 / 8, 0.005)
end)
