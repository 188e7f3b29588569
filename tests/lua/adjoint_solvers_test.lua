-- Gradients through solvers and spectra, against differences of plain runs and against exact derivatives.
local neap = require "neap"
local t = require "harness"

local chance = t.chance

local function rough(seed)
  local weights = { 1.3, 2.9, 0.7 }
  return function(c) return neap.sin(seed + neap.dot(c.index * c.index, { table.unpack(weights, 1, c.dim) })) end
end

local function model_of(state, step, result)
  local mean = state:mean("result", function(c) return { J = result(c) } end)
  return neap.model { state = state, dt = 1, step = step, stop = { steps = 2 }, results = mean }
end

-- The derivative along a random direction in each name, against a central difference.
local function check_differences(model, names, how, tolerance, note)
  local function settings(more)
    neap.check.merge(more, how)
    more.stress = how.stress or false
    return more
  end
  local first <close> = neap.run(model, {}, settings { steps = 0 })
  local found <close> = neap.differentiate(model, {}, settings { of = "J", wrt = names })
  for _, name in ipairs(names) do
    local is_number = type(found.gradient[name]) == "number"
    local start = is_number and { first.state[name] } or first.state[name]:values()
    local slopes = is_number and { found.gradient[name] } or found.gradient[name]:values()
    local direction, slope, size = {}, 0, 0
    for n in ipairs(start) do
      direction[n] = math.random() - 0.5
      slope, size = slope + direction[n] * slopes[n], size + math.abs(direction[n] * slopes[n])
    end
    local function moved(h)
      local values = neap.vec(#start, function(n) return start[n] + h * direction[n] end)
      local run <close> = neap.run(model, {}, settings { start = { [name] = is_number and values[1] or values } })
      return run.results.J
    end
    local h = tolerance < 1e-4 and 1e-4 or 1e-2
    t.near(slope, (moved(h) - moved(-h)) / (2 * h), tolerance * size + 1e-9, note .. ", by " .. name)
  end
  return found.gradient.p
end

local function draw(seed)
  math.randomseed(seed)
  local case = { cells = t.pick { { 9, 6 }, { 7, 8 }, { 40 }, { 4, 3, 4 } }, periodic = {}, sides = {} }
  case.is_helmholtz, case.in_place, case.leaks = seed % 2 == 0, chance(0.5), chance(0.4)
  case.has_solid, case.has_coefficient = seed % 3 ~= 0 and #case.cells > 1, seed % 4 >= 2
  for axis in ipairs(case.cells) do
    case.periodic[axis] = axis > 1 and chance(0.3)
    for side = 2 * axis - 1, case.periodic[axis] and 0 or 2 * axis do
      case.sides[neap.side_names[side]] = seed % 5 == 1 and "neumann" or t.pick { "dirichlet", "neumann" }
    end
  end
  case.has_values = chance(0.7)
  return case
end

local function solving(case, how)
  return function()
    local phi = { type = neap.scalar, start = rough(1) }
    for side, kind in pairs(case.sides) do
      phi[side] = neap[kind](case.has_values and function(c) return c.p * (1 + neap.total(c.position)) end or 0)
    end
    local function is_solid(c) return neap.where(neap.eq(c.index[1], 2) & neap.eq(c.index[c.dim], 1), 1, 0) end
    local grid = neap.grid { cells = case.cells, periodic = case.periodic, size = 0.2 * neap.vec(case.cells) }
    local state = neap.state(grid, {
      phi = phi,
      b = { type = neap.scalar, start = case.b or rough(2) },
      k = { type = neap.scalar, start = function(c) return 2 + rough(3)(c) end },
      solid = { type = neap.mask, start = is_solid },
      p = case.p or 0.7,
    })
    local spec = { phi = state.phi, b = not (case.is_helmholtz and case.in_place) and state.b or nil }
    spec.solid, spec.coefficient = case.has_solid and state.solid or nil, case.has_coefficient and state.k or nil
    spec.at_solid, spec.imbalance = case.leaks and "dirichlet" or nil, function() end
    neap.check.merge(spec, how)
    local solve = (case.is_helmholtz and neap.helmholtz or neap.poisson)(spec)
    local feed = state:kernel(
      "feed",
      function(c) return { b = c.b + 0.3 * neap.sin(c.phi) * c.p, k = c.k + 0.2 * neap.sin(c.phi) } end
    )
    local function step()
      if case.is_helmholtz then
        solve(0.1 + (how.solver == "filter" and not case.varies_a and 0 or state.p ^ 2))
      else
        solve()
      end
      feed(state)
    end
    return model_of(state, step, function(c) return (c.phi + c.b + c.k) * (1 + c.phi) * rough(4)(c) + c.p end)
  end
end

local NAMES = { "p", "b", "k", "phi" }

t.test("a solve's gradient is right by b, the coefficient, the sides' values, a, and phi in obstacles", function()
  for seed in t.seeds(3, 7) do
    local case = draw(seed)
    local solver = (case.has_solid or case.has_coefficient) and t.pick { "multigrid", "cg" } or "fft"
    local names = (case.has_solid and not case.is_helmholtz or case.is_helmholtz and case.in_place) and NAMES
      or { "p", "b", "k" }
    check_differences(solving(case, { solver = solver, tolerance = 1e-12 }), names, {}, 1e-6, "seed " .. seed)
  end
end)

t.test("so is that by each cell of a uniform coefficient, where the two cells of every face tie", function()
  local function layers()
    local phi = { left = neap.dirichlet(0), right = neap.dirichlet(1) }
    local state = neap.state(neap.grid { cells = { 4 } }, { phi = phi, b = neap.scalar, k = { start = 1 } })
    local solve = neap.poisson { phi = state.phi, b = state.b, coefficient = state.k, solver = "cg" }
    return model_of(state, function() solve() end, function(c) return neap.where(neap.lt(c.x, 1), 4 * c.phi, 0) end)
  end
  -- The layers are resistances in series, so J = 1 / (2 k_0) / sum(1 / k_i).
  local found <close> = neap.differentiate(layers, {}, { of = "J", wrt = "k", stress = false })
  t.near(found.gradient.k:values(), { 1 / 32 - 1 / 8, 1 / 32, 1 / 32, 1 / 32 }, 1e-9)
end)

t.test("and on Vulkan, and with the same bits on more threads", function()
  local model = solving(draw(2), { tolerance = 1e-12 })
  local function by_p(how)
    how.of, how.wrt = "J", "p"
    local found <close> = neap.differentiate(model, {}, how)
    return found.gradient.p
  end
  local plain = by_p { threads = 1, stress = false }
  t.equal(by_p { threads = 3, stress = t.is_full, memory = 1 }, plain)
  if t.is_full then t.near(by_p { backend = "vulkan", stress = false }, plain, 1e-9 * math.abs(plain)) end
end)

t.test("a fixed number of sweeps has the gradient of those sweeps", function()
  local solvers = t.is_full and { "jacobi", "gauss_seidel", "cg", "filter", "multigrid" } or { "gauss_seidel", "cg" }
  for _, solver in ipairs(solvers) do
    local model = solving(draw(4), { solver = solver, sweeps = 2 })
    check_differences(model, { "p", "b" }, {}, solver == "multigrid" and 1e-3 or 1e-6, solver)
  end
end)

t.test("also where b is zero, and where conjugate gradients have nothing left but rounding", function()
  local case = draw(9)
  case.b, case.p, case.is_helmholtz, case.has_values = 0, 0, true, false
  case.in_place = false
  check_differences(solving(case, { solver = "jacobi", sweeps = 3 }), { "b" }, {}, 1e-6, "zero")
  check_differences(solving(draw(4), { solver = "cg", sweeps = 150 }), { "p", "b" }, {}, 1e-6, "converged")
end)

t.test("the design of a filter, and the size of the grid, are refused", function()
  local case = draw(12)
  case.varies_a = true
  local model = solving(case, { solver = "filter", sweeps = 4 })
  t.fails(2, function() neap.differentiate(model, {}, { of = "J", wrt = "p" }) end, "design of a filter", "_test.lua:")
  local function stretched()
    local grid = neap.grid { cells = { 4 }, size = { neap.tunable("L", 1) } }
    neap.helmholtz { phi = neap.state(grid, { a = { rest = neap.neumann(0) } }).a }
  end
  t.fails(2, function() neap.differentiate(stretched, {}, { of = "J", wrt = "L" }) end, "size of a grid", "_test.lua:")
end)

local function filtering(sides, periodic)
  return function()
    local entry = { type = neap.scalar, start = rough(1) }
    for n, kind in ipairs(sides) do
      entry[neap.side_names[n]] = neap[kind](0)
    end
    local grid = neap.grid { cells = { 6, 5 }, size = { 2, 3 }, periodic = periodic }
    local state = neap.state(grid, { a = entry, b = { type = neap.scalar, start = rough(2) }, p = 0.3 })
    local rate = state.p
    local function factor(k, c) return neap.exp(-0.1 * rate * neap.dot(k, k)), periodic[2] and c.p * k.y or 0 end
    local mix = state:kernel("mix", function(c) return { b = c.b + neap.sin(c.a) } end)
    local function step()
      neap.spectral(state.a, factor, { state = state })
      mix(state)
      neap.spectral(state.a, factor, { from = state.b, state = state })
    end
    return model_of(state, step, function(c) return c.a ^ 2 + c.b * rough(3)(c) end)
  end
end

t.test("a spectral function has the right gradient in every basis", function()
  math.randomseed(1)
  local names = { "p", "a", "b" }
  check_differences(filtering({ "dirichlet", "dirichlet" }, { false, true }), names, {}, 1e-6, "sines")
  check_differences(filtering({ "neumann", "neumann", "dirichlet", "neumann" }, {}), names, {}, 1e-6, "cosines")
  local how = { backend = t.is_full and "vulkan" or nil }
  check_differences(filtering({ "neumann", "dirichlet" }, { false, true }), names, how, 1e-6, "quarter waves")
end)

t.test("the energy in a shell has the gradient that Parseval's theorem gives", function()
  local function waves(c) return 2 * neap.sin(3 * c.x) + neap.cos(5 * c.x) end
  local function model()
    local grid = neap.grid { cells = { 16 }, size = { 2 * math.pi }, periodic = { true } }
    local state = neap.state(grid, { u = { type = neap.scalar, start = waves } })
    local function results() return { shell = neap.spectrum(state.u).energy[4] } end
    return neap.model { state = state, dt = 1, step = function() end, stop = { steps = 1 }, results = results }
  end
  local found <close> = neap.differentiate(model, {}, { of = "shell", wrt = "u", stress = false })
  t.near(found.value, 1, 1e-13)
  local exact = t.tabulate({ 16, 1 }, function(i) return 2 * math.sin(3 * (i + 0.5) * math.pi / 8) / 16 end)
  t.near(found.gradient.u:values(), exact, 1e-13)
end)
