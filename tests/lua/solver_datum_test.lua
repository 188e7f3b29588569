local neap = require "neap"
local t = require "harness"

local SOLVERS = { "jacobi", "gauss_seidel", "cg", "multigrid", "fft", "filter" }
local Pair = neap.kind { fields = { phi = neap.scalar, b = neap.scalar, solid = neap.mask } }
local N = 12

-- A mode that fits each kind of side, with its wavenumber in cells.
local SIDES = {
  dirichlet = { k = math.pi / N, shape = neap.sin },
  neumann = { k = math.pi / N, shape = neap.cos },
  periodic = { k = 2 * math.pi / N, shape = neap.sin },
}

local function mode_on(side, datum, height)
  local k, shape = SIDES[side].k, SIDES[side].shape
  local rule = side == "dirichlet" and neap.dirichlet(datum) or side == "neumann" and neap.neumann(0) or nil
  local grid = neap.grid { cells = { N, 4 }, periodic = { side == "periodic", true } }
  local state = Pair:on(grid, { phi = { rest = rule } })
  local function values(factor, offset)
    return t.tabulate({ N, 4 }, function(i) return (offset or datum) + factor * height * shape(k * (i + 0.5)) end)
  end
  return state, values, 2 - 2 * math.cos(k)
end

local function diffuses(solver, side, datum, height, a, within)
  local state, values, eigenvalue = mode_on(side, datum, height)
  state.phi:set(values(1))
  local solve = neap.helmholtz { phi = state.phi, solver = solver }
  for _ = 1, 10 do
    solve(a)
  end
  t.near(state.phi:values(), values((1 + a * eigenvalue) ^ -10), within, side)
end

for _, solver in ipairs(SOLVERS) do
  t.test(solver .. " diffuses a ripple on a large offset, and by steps far below its tolerance", function()
    for side in pairs(SIDES) do
      diffuses(solver, side, 101325, 1e-3, 0.1, 1e-9)
      diffuses(solver, side, 0, 1, 1e-8, 1e-11)
    end
    diffuses(solver, "dirichlet", 101325, 1e-3, 200, 1e-9)
  end, { stress = false })

  for precision, within in pairs { f64 = 1e-7, f32 = 0.02 } do
    t.test(("%s finds a pressure above that of the air, in %s"):format(solver, precision), function()
      for side in pairs(SIDES) do
        local state, values, eigenvalue = mode_on(side, 101325, 1)
        state.phi:set(101325)
        state.b:set(values(-eigenvalue, 0))
        neap.poisson { phi = state.phi, b = state.b, solver = solver }()
        t.near(state.phi:values(), values(1, side ~= "dirichlet" and 0 or nil), within, side)
      end
    end, { precision = precision, stress = false })
  end
end

t.both("in f32 a step of diffusion is resolved to the last digits of the field", function()
  diffuses("multigrid", "dirichlet", 293, 1, 0.002, 2e-4)
end, "f32")

t.both("an offset costs no cycles round an obstacle, and leaves its cells alone", function()
  local function solved(datum)
    local state = Pair:on(neap.grid { cells = { 24, 16 } }, {
      phi = { left = neap.dirichlet(datum + 1), right = neap.dirichlet(datum), rest = neap.neumann(0) },
      solid = function(c) return neap.where(neap.lt(neap.norm(c.position - 8), 4), 1, 0) end,
    })
    state.phi:set(function(c) return neap.where(neap.lt(neap.norm(c.position - 8), 4), 5, datum) end)
    local solve = neap.poisson { phi = state.phi, b = state.b, solid = state.solid }
    solve()
    return { solve.iterations, state.phi:at(8, 8), state.phi:at(14, 3) - datum }
  end
  local plain = solved(0)
  t.equal(plain[2], 5)
  t.near(solved(101325), plain, 1e-9)
end)

t.test("a solution that is only its datum takes no more sweeps than rounding shows", function()
  local state = Pair:on(neap.grid { cells = { 9, 7 } }, { phi = { start = 0.1, rest = neap.dirichlet(0.1) } })
  local solve =
    neap.poisson { phi = state.phi, b = state.b, solver = "jacobi", tolerance = 1e-10, max_iterations = 60 }
  solve()
  t.near(state.phi:values(), t.tabulate({ 9, 7 }, function() return 0.1 end), 1e-16)
end)
