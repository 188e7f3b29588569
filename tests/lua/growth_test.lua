-- A model with no limits fails if it ends in the growth of an unstable stencil, and runs on through true growth.
local neap = require "neap"
local t = require "harness"

local function bump(c) return neap.exp(-neap.norm(c.position - 10) ^ 2 / 8) end
local function noise(c) return c:random() - 0.5 end

local function run(outer, values, advance, more)
  return neap.run(function()
    local state = neap.state(neap.grid { cells = { 20, 24 }, periodic = { "x" } }, values)
    local pass = state:kernel("advance", advance)
    local spec = { state = state, dt = 1, step = function() pass(state) end, stop = { steps = 150 } }
    neap.check.merge(spec, more)
    return neap.model(spec)
  end, {}, { backend = outer.settings.backend, precision = outer.settings.precision })
end

local WALLED = { start = bump, rest = neap.neumann(0) }

local function diffusion(number)
  return function(c) return { u = c.u + number * neap.laplacian(c, "u") } end
end

for _, precision in ipairs { "f64", "f32" } do
  t.both("diffusion past its limit of 1/4 fails, in " .. precision, function(outer)
    t.fails(1, function() run(outer, { u = WALLED }, diffusion(0.3)) end, "step 150: 'u' has grown", "unstable")
  end, precision)
end

t.test("so do centred advection, a field on faces, and a start from zero", function(outer)
  local function advection(c) return { u = c.u - 0.8 * neap.derivative(c, "u", "x") } end
  t.fails(1, function() run(outer, { u = bump }, advection) end, "unstable")
  local faces = { type = neap.faces, start = function(c) return { bump(c), 0 } end, rest = neap.neumann(0) }
  t.fails(1, function() run(outer, { u = faces }, diffusion(0.3)) end, "unstable")
  local heated = { bottom = neap.dirichlet(1), top = neap.dirichlet(0) }
  local more = { stop = { steps = 160 }, remedy = "cool it" }
  t.fails(1, function() run(outer, { u = heated }, diffusion(0.6), more) end, "unstable; cool it")
end)

t.test("growth that is smooth, or noisy from the start, or meant, goes on", function(outer)
  local function spreading(c) return { u = 1.1 * c.u + 0.1 * neap.laplacian(c, "u") } end
  t.equal(run(outer, { u = WALLED }, spreading).steps, 150)
  t.equal(run(outer, { u = noise }, function(c) return { u = 1.1 * c.u } end).steps, 150)
  t.equal(run(outer, { u = WALLED }, diffusion(0.3), { limits = {} }).steps, 150)
end)

t.test("short waves that do not grow, or that are a larger field's rounding, go on", function(outer)
  local function board(c) return 1 - 2 * ((c.index.x + c.index.y) % 2) end
  t.equal(run(outer, { u = board }, function(c) return { u = -c.u } end).steps, 150)
  local function both(c) return { u = 1.1 * c.u, residual = 1e-16 * c.u * board(c) } end
  t.equal(run(outer, { u = bump, residual = neap.scalar }, both).steps, 150)
end)
