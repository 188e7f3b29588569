-- One interface for Poisson and Helmholtz problems. docs/solvers.md describes it, and a solver's protocol.
local Solver = require "neap.numerics.solvers.driver"
local adjoint = require "neap.numerics.solvers.adjoint"
local neap = require "neap"
local setup = require "neap.numerics.solvers.setup"

local check = neap.check
local solvers = {}

local KEYS = check.words [[
  phi b coefficient solver tolerance sweeps max_iterations omega rank solid open at_solid imbalance
]]
local PROTOCOL = check.words "advance start solve stride patience only_slows is_eager long_waves"

-- What a solve leaves is noise in a result, which would hide a small change from a Taylor test or an optimiser.
local SPARE_FOR_GRADIENTS = 1e-4

local built_in = {}
for _, name in ipairs { "jacobi", "gauss_seidel", "cg", "multigrid", "fft", "filter" } do
  built_in[name] = function(problem) return require("neap.numerics.solvers." .. name)(problem) end
end

---@param given table
---@return table spec A copy, whose counts are integers.
local function read_settings(given)
  check.keys(given, KEYS, "a solver")
  local spec = check.merge({}, given)
  for _, key in ipairs { "sweeps", "max_iterations", "rank" } do
    spec[key] = check.integer(given[key])
    check.that(given[key] == nil or spec[key] and spec[key] >= 1, key, "a whole number from 1", given[key])
  end
  local tolerance, omega = spec.tolerance, spec.omega
  check.that(tolerance == nil or check.is_finite(tolerance) and tolerance > 0, "the tolerance", "positive", tolerance)
  check.that(omega == nil or check.is_finite(omega) and omega > 0 and omega < 2, "omega", "between 0 and 2", omega)
  if spec.sweeps and tolerance then neap.refuse "a solver takes a tolerance or a fixed number of sweeps, not both" end
  return spec
end

---@param given table
---@param mass 0|1
---@return neap.LinearSolver
local function new(given, mass)
  local spec = read_settings(given)
  local problem = setup(spec, mass)
  local wanted = spec.solver or (problem.medium or spec.sweeps) and "multigrid" or "fft"
  local method = neap.plugin(wanted, built_in, "solver")
  check.that(type(method) == "function", "a solver", "a function of the problem", method)
  method = method(problem)
  check.keys(method, PROTOCOL, "what a solver returns")
  method.patience = method.patience or (100 + 20 * math.max(table.unpack(problem.grid.cells)))
  local run = problem.grid.run
  local spare = run.settings.held and not spec.tolerance and SPARE_FOR_GRADIENTS or 1
  local solver = Solver.new(type(wanted) == "string" and wanted or "custom", problem, method, spec, spare)
  solver.passes.followed = run.tape and adjoint(solver)
  return solver
end

---Solves div(coefficient grad phi) = b each time that it is called, starting from phi.
---@param spec table
---@return neap.LinearSolver
function solvers.poisson(spec) return new(spec, 0) end

---Solves phi - a div(coefficient grad phi) = b each time that it is called with a, starting from b.
---@param spec table
---@return neap.LinearSolver
function solvers.helmholtz(spec) return new(spec, 1) end

return solvers
