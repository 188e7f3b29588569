local neap = require "neap"
local t = require "harness"

local TAKERS = { "jacobi", "gauss_seidel", "cg", "multigrid" }
local Medium = neap.kind {
  fields = { phi = neap.scalar, b = neap.scalar, k = neap.scalar, on_faces = neap.faces, solid = neap.mask },
}
local RAMP = { left = neap.dirichlet(1), right = neap.dirichlet(0), rest = neap.neumann(0) }
local PLAIN = { stress = false }

local function bubbles(count, ratio)
  return function(c)
    local place = count * (c.index + 0.5) / c.cells
    return neap.where(neap.lt(neap.norm(place - neap.floor(place) - 0.5), 0.3), ratio, 1)
  end
end

-- The residual's norm relative to b's, by a stencil written here.
local function residual(state, mass, weight)
  local sums = Medium:sum("check", function(c)
    local sum = 0
    for axis = 1, c.dim do
      for step = -1, 1, 2 do
        local beside = c:along(axis, step)
        sum = sum + (1 - beside.solid) * 2 / (1 / c.k + 1 / beside.k) * (beside.phi - c.phi) / c.spacing[axis] ^ 2
      end
    end
    return { r = (1 - c.solid) * (mass * c.phi + weight * sum - c.b) ^ 2, b = (1 - c.solid) * c.b ^ 2 }
  end)(state)
  return math.sqrt(sums.r / sums.b)
end

for _, solver in ipairs(TAKERS) do
  t.test(solver .. " puts two layers in series, and follows them when they change", function()
    local state = Medium:on(neap.grid { cells = { 6, 3 } }, { phi = RAMP })
    local solve =
      neap.poisson { phi = state.phi, b = state.b, coefficient = state.k, solver = solver, tolerance = 1e-12 }
    for _, k in ipairs { 5, 0.25 } do
      state.k:set(function(c) return neap.where(neap.lt(c.x, 2), 1, k) end)
      solve()
      local flux = 1 / (2 + 4 / k)
      local function exact(i) return i < 2 and 1 - flux * (i + 0.5) or flux * (5.5 - i) / k end
      t.near(state.phi:values(), t.tabulate({ 6, 3 }, exact), 1e-10)
    end
  end)
end

t.both("a coefficient on faces is used as it is, at the sides too", function()
  local state = Medium:on(neap.grid { cells = { 40, 3 } }, { phi = RAMP })
  state.on_faces:set(function(c) return { 1 + c.x, 7 } end)
  neap.poisson { phi = state.phi, b = state.b, coefficient = state.on_faces, tolerance = 1e-12 }()
  local before = { [0] = 0.5 } -- The resistance from the left side to each centre.
  for i = 1, 39 do
    before[i] = before[i - 1] + 1 / (1 + i)
  end
  local function exact(i) return 1 - before[i] / (before[39] + 0.5 / 41) end
  t.near(state.phi:values(), t.tabulate({ 40, 3 }, exact), 1e-10)
end)

for name, case in pairs {
  ["on odd sizes, periodic"] = { cells = { 75, 61 }, periodic = true },
  ["round an obstacle"] = { cells = { 70, 70 }, obstacle = 0.17 },
  ["in Helmholtz's equation"] = { cells = { 70, 63 }, a = 500 },
  ["in 3-D"] = { cells = { 17, 16, 15 }, count = 2 },
} do
  t.test("multigrid takes heavy and light bubbles " .. name, function()
    local function disc(c) return neap.where(neap.lt(neap.norm(c.index / c.cells - 0.43), case.obstacle or 0), 1, 0) end
    local state = Medium:on(neap.grid { cells = case.cells, periodic = case.periodic }, {
      phi = { rest = not case.periodic and neap.dirichlet(0) or nil },
      k = { start = 1, rest = not case.periodic and neap.neumann(0) or nil },
      solid = { start = disc, rest = not case.periodic and neap.ghost(0) or nil },
      b = function(c) return neap.sin(2 * math.pi * c.x / c.cells.x) * c.y end,
    })
    local spec = { phi = state.phi, b = state.b, coefficient = state.k, solid = case.obstacle and state.solid }
    local solve = case.a and neap.helmholtz(spec) or neap.poisson(spec)
    for _, ratio in ipairs { 1e-3, 1e3 } do
      state.k:set(bubbles(case.count or 7, ratio))
      solve(case.a)
      t.near(residual(state, case.a and 1 or 0, case.a and -case.a or 1), 0, 1e-8)
      t.near(solve.iterations, 0, 20)
    end
  end, PLAIN)
end

t.test("in f32 a contrast of 1,000 still gives layers in series", function()
  local state = Medium:on(neap.grid { cells = { 64, 20 } }, {
    phi = RAMP,
    k = function(c) return neap.where(neap.lt(neap.abs(c.x - 30), 2), 1e-3, 1) end,
  })
  neap.poisson { phi = state.phi, b = state.b, coefficient = state.k }()
  t.near({ state.phi:at(27, 9), state.phi:at(32, 9) }, { 1 - 27.5 / 4060, 31.5 / 4060 }, 1e-5)
end, { precision = "f32", stress = false })

t.test("multigrid follows an opening that moves, in as few cycles as a new solver", function()
  local state = Medium:on(neap.grid { cells = { 64, 64 } }, { phi = RAMP })
  local function new() return neap.poisson { phi = state.phi, b = state.b, open = state.on_faces } end
  local function cycles(solve)
    state.phi:set(0)
    solve()
    return solve.iterations
  end
  local kept = new()
  for _, x in ipairs { 19, 32 } do
    state.on_faces:set(function(c)
      return neap.vec(1, 1) * neap.where(neap.lt((c.x - x) ^ 2 + (c.y - 32) ^ 2, 82), 1e-3, 1)
    end)
    t.equal(cycles(kept), cycles(new()))
  end
end, PLAIN)

t.test("a coefficient must be positive wherever it is used, and a solve may follow once it is", function()
  local state = Medium:on(neap.grid { cells = { 6, 5 } }, { phi = RAMP, k = 1 })
  local function at_one_cell(value, others)
    return function(c) return neap.where(neap.eq(c.index.x, 4) & neap.eq(c.index.y, 2), value, others) end
  end
  local solve = neap.poisson { phi = state.phi, b = state.b, coefficient = state.k }
  for _, bad in ipairs { 0, -2 } do
    state.k:set(at_one_cell(bad, 1))
    t.fails(1, solve, "must be positive", "'k' is as low as " .. bad, "cell (4, 2)")
    t.fails(1, solve, "must be positive")
  end
  state.solid:set(at_one_cell(1, 0))
  neap.poisson { phi = state.phi, b = state.b, coefficient = state.k, solid = state.solid }()
  state.k:set(3)
  solve()
  t.near(state.phi:at(1, 1), 0.75, 1e-8)
  state.on_faces:set(function(c) return { 6 - c.x, 1 } end)
  local diffuse = neap.helmholtz { phi = state.phi, coefficient = state.on_faces }
  t.fails(1, function() diffuse(1) end, "'on_faces' is as low as 0", "cell (5, 0)")
end)

t.test("what cannot be a coefficient, and the solvers that cannot take one", function()
  local state = Medium:on(neap.grid { cells = { 4, 4 } }, { phi = RAMP, k = 1 })
  local function make(k, solver)
    return function() neap.poisson { phi = state.phi, b = state.b, coefficient = k, solver = solver } end
  end
  for _, solver in ipairs { "fft", "filter" } do
    t.fails(2, make(state.k, solver), solver, "cannot take a coefficient", "multigrid")
  end
  for _, k in ipairs { 2, state.phi, Medium:on(neap.grid { cells = { 4, 5 } }).k } do
    t.fails(2, make(k), "coefficient", "on phi's grid")
  end
end)
