-- A run whose precision cannot hold its changes is stopped, and no other is.
local neap = require "neap"
local t = require "harness"

local Pair = neap.kind { fields = { u = neap.scalar, v = neap.scalar } }
local N = 16

local function on(name, precision, fn)
  for _, backend in ipairs { "cpu", "vulkan" } do
    t.test(("%s (%s)"):format(name, backend), fn, { backend = backend, precision = precision, stress = false })
  end
end

local function on_cpu(name, precision, fn) t.test(name, fn, { precision = precision, stress = false }) end

local function plate(start, sides)
  sides = sides or { rest = neap.neumann(0) }
  sides.start = start
  return Pair:on(neap.grid { cells = { N, 4 } }, { u = sides })
end

local function take_steps(state, count, step)
  for n = 1, count do
    state.grid.run.step = n
    step(state)
  end
  return state
end

local function is_stopped(state, count, step, ...)
  t.fails(1, function() take_steps(state, count, step) end, "by too little in a step", ...)
end

local function heating(source, diffusivity)
  return Pair:kernel("warm", function(c) return { u = c.u + (diffusivity * neap.laplacian(c, "u") + source(c)) } end)
end

local function steady(rate)
  return function() return rate end
end

local function ripple(c) return 290 + 0.01 * neap.cos(math.pi * c.x / N) end

on("a slow source on a large offset stops a short run, with the field, the line and the remedy", "f32", function()
  local line = "rounding_test.lua:" .. debug.getinfo(heating, "S").linedefined + 1
  is_stopped(plate(290), 20, heating(steady(1e-5), 0.2), "kernel 'warm'", line, "'u'", "f32", "--precision f64")
end)

on_cpu("so does one that is only shortened, one in a single cell, and one on a slope or a bump", "f32", function()
  is_stopped(plate(290), 100, heating(steady(1.4 * 2 ^ -15), 0.2))
  is_stopped(plate(290), 50, heating(function(c) return neap.where(neap.eq(neap.total(c.index), 0), 1e-5, 0) end, 0.2))
  is_stopped(plate(function(c) return 290 + c.x / 2 end), 200, heating(steady(1e-5), 0))
  is_stopped(plate(function(c) return 290 + neap.exp(-c.x) end), 3000, heating(steady(1e-5), 0.2))
end)

on_cpu("a ripple that should fade, by a kernel or by a solver, is not left to stand", "f32", function()
  is_stopped(plate(ripple), 300, heating(steady(0), 0.02))
  local state = plate(ripple)
  local solve = neap.helmholtz { phi = state.u, solver = "cg" }
  is_stopped(state, 300, function() solve(0.02) end, "'u'")
end)

on_cpu("nor is one that should drift, and keep its mean and spread", "f32", function()
  local state = Pair:on(neap.grid { cells = { N, 4 }, periodic = true }, {
    u = function(c) return 290 + 0.02 * neap.sin(2 * math.pi * c.x / N) end,
  })
  is_stopped(state, 500, heating(function(c) return 5e-4 * (c(-1, 0).u - c(1, 0).u) end, 0))
end)

on("slow decay in f16 is stopped, also where it passes through a second field", "f16", function()
  local decay = Pair:kernel("decay", function(c) return { v = c.u * (1 - 1e-4) } end)
  local copy = Pair:kernel("copy", function(c) return { u = c.v } end)
  is_stopped(plate(function(c) return 1 + c.x / N end), 1000, function(state)
    decay(state)
    copy(state)
  end, "'decay'", "--precision f32")
end)

on_cpu("a loss in the mean of two Runge-Kutta stages counts too", "f32", function()
  local first = Pair:kernel("first", function(c) return { v = c.u, u = c.u + 2 ^ -15 } end)
  local second = Pair:kernel("second", function(c) return { u = (c.u + c.v) / 2 } end)
  is_stopped(plate(290), 100, function(state)
    first(state)
    second(state)
  end, "'second'")
end)

on_cpu("changes that the precision holds run to the right answer", "f16", function()
  local decay = Pair:kernel("decay", function(c) return { u = c.u * 0.99 } end)
  t.near(take_steps(plate(1), 200, decay).u:at(0, 0), 0.99 ^ 200, 0.002)
  t.near(take_steps(plate(1), 3000, decay).u:at(0, 0), 0, 1e-5)
end)

on_cpu("a stage of one field is not judged by the size of another", "f32", function()
  local state = Pair:on(neap.grid { cells = { N, 4 } }, { u = 1.201, v = 101325 })
  local function rate(c) return { u = -1e-5 * (c.v - 101325), v = 1e5 * (c.u - 1.2) } end
  local advance = neap.runge_kutta { state = state, rate = rate, keep_stages = true }
  take_steps(state, 50, function() advance(0, 0.02) end)
  t.near(state.v:at(0, 0), 101325 + 100 * math.sin(1), 0.2)
end)

on("a field that has reached its steady state runs on", "f32", function()
  local sides = { left = neap.dirichlet(290), right = neap.dirichlet(291), rest = neap.neumann(0) }
  t.near(take_steps(plate(290, sides), 20000, heating(steady(0), 0.2)).u:at(4, 0), 290 + 4.5 / N, 0.005)
end)

on_cpu("so does one that starts there, or that a solver brings there", "f32", function()
  local relax = heating(function(c) return 0.01 * (293.15 - c.u) + 1e-4 end, 0)
  t.near(take_steps(plate(293.16), 20000, relax).u:at(0, 0), 293.16, 1e-4)
  local state = plate(290, { left = neap.dirichlet(291), rest = neap.neumann(0) })
  local solve = neap.helmholtz { phi = state.u }
  t.near(take_steps(state, 5000, function() solve(2) end).u:at(N - 1, 0), 291, 0.005)
end)

on_cpu("populations that stream are not judged one by one", "f16", function()
  local mass = neap.run("lbm_d2q9", { n = 512 }, { steps = 300, precision = "f16" }).results.mass
  t.near(mass / (512 ^ 2 - math.pi * 32 ^ 2), 1, 0.005)
end)

on_cpu("a kernel that carries its own rounding can say so", "f32", function()
  local carry = Pair:kernel("carry", function(c)
    local sum = c.u + (c.v + 1e-6)
    return { u = sum, v = (c.v + 1e-6) - (sum - c.u) }
  end, { check_rounding = false })
  t.near(take_steps(plate(290), 1000, carry).u:at(0, 0), 290.001, 2e-5)
  t.fails(2, function() Pair:kernel("k", carry.fn, { check_rounding = "no" }) end, "check_rounding", "true or false")
end)

on_cpu("the checks leave a run's random numbers, and so its bits, alone", "f32", function(run)
  local function noisy(c) return { u = c.u + 0.01 * (c:random() - 0.5) } end
  local function values(checks)
    local kernel = Pair:kernel("noisy", noisy, { check_rounding = checks })
    return take_steps(plate(290), 300, function(state)
      run.runtime:begin_step(run.step)
      kernel(state)
    end).u:values()
  end
  t.equal(values(true), values(false))
end)
