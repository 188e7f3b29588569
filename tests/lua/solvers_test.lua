local neap = require "neap"
local t = require "harness"

local SOLVERS = { "jacobi", "gauss_seidel", "cg", "multigrid", "fft", "filter" }
local Pair = neap.kind { fields = { phi = neap.scalar, b = neap.scalar, solid = neap.mask } }
local total = Pair:sum("total", function(c) return c.phi end)
local quick = t.unstressed

local function noise(c) return c:random() - 0.5 end

-- The residual's norm relative to b's, by a stencil written here.
local function residual(state)
  local sums = Pair:sum("check", function(c) return { r = (neap.laplacian(c, "phi") - c.b) ^ 2, b = c.b ^ 2 } end)(
    state
  )
  return math.sqrt(sums.r / sums.b)
end

for _, solver in ipairs(SOLVERS) do
  t.both(solver .. " finds a saddle from the values and slopes on its sides", function()
    local function saddle(c) return c.x * c.y + 2 * c.x end
    local state = Pair:on(neap.grid { cells = { 7, 5 } }, {
      phi = { top = neap.neumann(function(c) return c.x end), rest = neap.dirichlet(saddle) },
      b = saddle,
    })
    neap.poisson { phi = state.phi, b = state.b:like(), solver = solver, tolerance = 1e-11 }()
    t.near(state.phi:values(), state.b:values(), 1e-8)
  end)

  quick(solver .. " divides a mode by its eigenvalue, for each component of a 3-D vector", function()
    local grid = neap.grid { cells = { 6, 5, 4 }, periodic = { "z" } }
    local kx, ky, kz = math.pi / 6, math.pi / 5, math.pi / 2
    local function mode(c)
      return neap.vec(neap.sin(kx * c.x), neap.cos(kx * c.x), neap.cos(kx * c.x))
        * neap.sin(ky * c.y)
        * neap.cos(kz * c.z)
    end
    local slip = { neap.dirichlet(0), neap.neumann(0), neap.neumann(0) }
    local u = neap
      .kind({ fields = { u = neap.vector } })
      :on(grid, { u = { start = mode, left = slip, right = slip, rest = neap.dirichlet(0) } }).u
    local before, solve = u:values(), neap.helmholtz { phi = u, solver = solver, tolerance = 1e-11 }
    solve(3)
    solve(0.01)
    local eigenvalue = 6 - 2 * (math.cos(kx) + math.cos(ky) + math.cos(kz))
    for n, values in ipairs(u:values()) do
      t.near(values, neap.vec(before[n]) / (1 + 3 * eigenvalue) / (1 + 0.01 * eigenvalue), 1e-10)
    end
  end)

  quick(solver .. " keeps a constant, and the total of a blob in a sealed box", function()
    local state = Pair:on(neap.grid { cells = { 30, 21 } }, { phi = { start = 7, rest = neap.neumann(0) } })
    for _, sweeps in ipairs { false, 20 } do
      state.phi:set(7)
      neap.helmholtz { phi = state.phi, solver = solver, sweeps = sweeps or nil, rank = 1 }(10)
      t.near(state.phi:values(), t.tabulate({ 30, 21 }, function() return 7 end), 1e-12)
    end
    state.phi:set(function(c) return neap.exp(-((c.x - 3) ^ 2 + (c.y - 4) ^ 2) / 9) end)
    local before = total(state)
    neap.helmholtz { phi = state.phi, solver = solver }(10)
    t.near(total(state) / before, 1, 1e-7)
    if solver ~= "jacobi" and solver ~= "filter" then return end
    before = total(state)
    neap.helmholtz { phi = state.phi, solver = solver, sweeps = 9, rank = 1 }(10)
    t.near(total(state) / before, 1, 1e-13)
  end)

  quick(solver .. " meets one tolerance on every size, and reports the true residual", function()
    local largest = ({ multigrid = 2048, fft = 2048, jacobi = 50, filter = 50 })[solver]
    for _, n in ipairs({ 32, largest or 150 }) do
      local state =
        Pair:on(neap.grid { cells = { n, n }, size = { 1, 1 } }, { phi = { rest = neap.dirichlet(0) }, b = noise })
      local solve = neap.poisson { phi = state.phi, b = state.b, solver = solver, tolerance = 1e-6 }
      solve()
      t.near(residual(state), 0, 1e-6)
      t.near(solve.residual, residual(state), 1e-12)
      t.equal(solve.history.iteration[#solve.history.residual], solve.iterations)
    end
  end)

  t.test(solver .. " converges across periodic edges of odd length, with the same bits on any threads", function()
    local function run(threads)
      return neap.run("poisson", { solver = solver, nx = 9, ny = 7, boundary = "periodic" }, { threads = threads })
    end
    local one = run(1)
    t.near(residual(one.state), 0, 1e-8)
    t.equal(run(3).state.phi:values(), one.state.phi:values())
  end)

  quick(solver .. " in f32 stops at rounding by default, and refuses a tolerance below that", function()
    t.near(neap.run("poisson", { solver = solver, n = 24 }).results.residual, 0, 1e-3)
    t.fails(1, function() neap.run("poisson", { solver = solver, n = 24, tol = 1e-10 }) end, "f32", "--precision f64")
  end, { precision = "f32" })

  quick(solver .. " refuses a net source in a sealed box", function()
    t.fails(
      1,
      function() neap.run("poisson", { solver = solver, n = 8, boundary = "neumann" }, { start = { b = 1 } }) end,
      "sum to zero"
    )
  end)
end

quick("the fft takes long lines of any length on Vulkan", function()
  t.near(neap.run("poisson", { nx = 2047, ny = 3, boundary = "neumann" }).results.residual, 0, 1e-8)
  t.near(neap.run("poisson", { nx = 3, ny = 4096 }).results.residual, 0, 1e-8)
end, { backend = "vulkan" })

quick("a tiny b does not underflow in f32", function()
  local state = Pair:on(neap.grid { cells = { 16, 16 } }, { phi = { rest = neap.dirichlet(0) }, b = 1e-25 })
  neap.poisson { phi = state.phi, b = state.b, solver = "multigrid" }()
  t.near(state.phi:at(8, 8) / 1e-25 / 16 ^ 2, -0.0737, 5e-4) -- The middle of the unit square's torsion function.
end, { precision = "f32" })

quick("multigrid takes cells of any aspect, and three dimensions", function()
  for _, spec in ipairs { { cells = { 50, 70 }, size = { 30, 1 } }, { cells = { 21, 32, 10 } } } do
    local state = Pair:on(neap.grid(spec), { phi = { left = neap.dirichlet(0), rest = neap.neumann(0) }, b = noise })
    local solve = neap.poisson { phi = state.phi, b = state.b, solver = "multigrid" }
    solve()
    t.near(residual(state), 0, 1e-8)
    t.near(solve.iterations, 0, 12)
  end
end)

local function chambers(source)
  return Pair:on(neap.grid { cells = { 41, 20 } }, {
    phi = { rest = neap.neumann(0) },
    solid = function(c) return neap.where(neap.eq(c.index.x, 20), 1, 0) end,
    b = source,
  })
end

for _, solver in ipairs { "gauss_seidel", "cg", "multigrid" } do
  quick(solver .. " keeps the mean of each sealed chamber bounded, and names one that cannot balance", function()
    local state = chambers(0)
    local solve = neap.poisson { phi = state.phi, b = state.b, solid = state.solid, solver = solver }
    local stir = neap.kind({ extends = Pair, params = { "phase" } }):kernel(
      "stir",
      function(c)
        return {
          b = neap.cos(math.pi * c.y / 20) * neap.sin(c.phase + c.x)
            + neap.where(neap.lt(c.x, 20), neap.cos(c.phase) * (c.x - 10) / 10, 0),
        }
      end
    )
    for step = 1, 60 do
      stir(state, { phase = step })
      solve()
      t.near(total(state, { region = { x = { 0, 19 } } }) / 400, 0, 100) -- phi itself reaches about 40.
    end
    state.b:set(function(c) return c.x - 20.5 end)
    t.fails(1, solve, "did not converge", "seal off a chamber")
  end)
end

quick("every solver that can go round an obstacle gives one answer, and the fft says that it cannot", function()
  local function solved(solver, at_solid)
    local state = chambers(0)
    state.phi:set(function(c) return c.x * c.y / 100 end)
    neap.helmholtz { phi = state.phi, solid = state.solid, at_solid = at_solid, solver = solver, tolerance = 1e-10 }(2)
    return state
  end
  for _, at_solid in ipairs { "neumann", "dirichlet" } do
    local expected = solved("cg", at_solid).phi:values()
    for _, solver in ipairs { "jacobi", "gauss_seidel", "multigrid", "filter" } do
      t.near(solved(solver, at_solid).phi:values(), expected, 1e-8, solver)
    end
  end
  t.near(total(solved "multigrid", { region = { x = { 0, 19 } } }), 200 * 200 / 100, 1e-6)
  t.fails(2, function() solved "fft" end, "obstacle", "multigrid")
end)

quick("a full filter equals Jacobi's sweeps, corners included, beyond its reach too", function()
  for _, sweeps in ipairs { 1, 7, 45 } do
    for _, make in ipairs { neap.poisson, neap.helmholtz } do
      local found, a = {}, make == neap.helmholtz and 10 or nil
      for n, solver in ipairs { "jacobi", "filter" } do
        local state = Pair:on(neap.grid { cells = { 13, 9 } }, {
          phi = { left = neap.dirichlet(0), top = neap.dirichlet(0), rest = neap.neumann(0) },
          b = function(c) return neap.sin(c.x * c.y) end,
        })
        make { phi = state.phi, b = state.b, solver = solver, sweeps = sweeps, rank = 40 }(a)
        found[n] = state.phi:values()
      end
      t.near(found[2], found[1], 1e-13)
    end
  end
end)

quick("a solve that cannot end in time says so early", function()
  t.fails(
    1,
    function() neap.run("poisson", { solver = "jacobi", n = 400, boundary = "neumann" }) end,
    "did not converge",
    "at this rate",
    "multigrid"
  )
end)

t.test("a user's own solver, and what no solver takes", function()
  local state = Pair:on(neap.grid { cells = { 4, 4 } }, { phi = { rest = neap.dirichlet(0) }, b = 1 })
  local function richardson(problem)
    local step = problem:kernel("richardson", function(c) return { phi = c.phi - 0.2 * problem:residual(c) } end)
    return { stride = 1, advance = function() step() end }
  end
  neap.poisson { phi = state.phi, b = state.b, solver = richardson }()
  t.near(residual(state), 0, 1e-8)
  t.fails(
    2,
    function() neap.poisson { phi = state.phi, b = state.b, solver = "multigird" } end,
    "did you mean 'multigrid'"
  )
  t.fails(2, function() neap.poisson { phi = state.b, b = state.phi } end, "each side of 'b'")
  t.fails(2, function() neap.poisson { phi = state.phi, b = state.b, sweeps = 3, tolerance = 0.1 } end, "not both")
  local robin = state.phi:like { boundaries = { rest = neap.neumann(function(c) return -c.phi end) } }
  t.fails(2, function() neap.poisson { phi = robin, b = state.b } end, "does not read it")
end)
