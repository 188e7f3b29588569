-- The derivative of a solve. Where A phi = b, a change in b, in A or in the sides' values changes phi by A^-1 times
-- the change in the residual b - A phi, with phi held. A is symmetric, so the adjoint is the same solve, and no
-- iteration is followed (Giles and Pierce 2000). A fixed number of sweeps solves nothing, and is followed as it is.
local Problem = require "neap.numerics.solvers.problem"
local Solver = require "neap.numerics.solvers.driver"
local neap = require "neap"
local tracked = require "neap.language.tracked"

local plain, where = tracked.plain, neap.where

local SPARE = 1e-3 -- Of the default tolerance, for the adjoint's solve.
-- Below this residual the step lengths of conjugate gradients begin to follow rounding, and have no useful derivative.
local SOLVED = { f64 = 1e-6, f32 = 1e-3 }

---@class neap.SolveAdjoint
---@field solver neap.LinearSolver
---@field r neap.Field The residual. In an obstacle it is the value that phi keeps.
---@field take_b function
---@field subtract function|false Unless nothing in A phi can change.
---@field needs neap.Field[]
---@field adjoint_solver? neap.LinearSolver
---@field deliver? function
local Adjoint = {}
Adjoint.__index = Adjoint

---@param problem neap.Problem
---@param c neap.Cell
---@return neap.Value
local function is_solid(problem, c) return neap.eq(problem:coefficient(c, "volume"), 0) end

---The fastest solver of the same problem for another b, with fields and parameters of its own.
---@param problem neap.Problem
---@param b neap.Field
---@return neap.LinearSolver
local function solver_for(problem, b)
  local copy, name = neap.check.merge({}, problem), problem.medium and "multigrid" or "fft"
  copy.names, copy.options = neap.check.merge({}, problem.names), {}
  for _, key in ipairs { "weight", "diagonal", "total", "unit", "unknowns" } do
    copy.names[key] = neap.parameter(0, problem.grid)
  end
  copy.phi, copy.b = problem.phi:like { name = b.name, homogeneous = true }, b
  copy.medium, copy.datum, copy.before, copy.after = nil, nil, nil, nil
  copy = Problem.new(copy)
  local method = require("neap.numerics.solvers." .. name)(copy)
  return Solver.new(name, copy, method, { imbalance = function() end }, SPARE)
end

---@param d_phi neap.Field
---@param d_r neap.Field
---@param was { least: number, greatest: number, revision: integer } The problem, at that solve.
function Adjoint:back(d_phi, d_r, was)
  local problem = self.solver.problem
  self.adjoint_solver = self.adjoint_solver or solver_for(problem, d_phi)
  local copy = self.adjoint_solver.problem
  self.deliver = self.deliver
    or copy:kernel("adjoint_solution", function(c) return { r = where(is_solid(copy, c), c.b, c.phi) } end, { r = d_r })
  copy.least, copy.greatest, copy.revision = was.least, was.greatest, was.revision
  copy.names.unknowns:set(problem.names.unknowns:get())
  copy.phi:set(0)
  self.adjoint_solver:iterate(problem.names.weight:get())
  self.deliver()
end

---Gives phi the derivative of an exact solution, in place of any that it has.
---@param weight number
function Adjoint:as_solved(weight)
  local problem, phi = self.solver.problem, self.solver.spec.phi
  local was = { least = plain(problem.least), greatest = plain(problem.greatest), revision = problem.revision }
  local function back(adjoints) self:back(adjoints[phi], adjoints[self.r], was) end
  local function nothing() end
  neap.with_adjoint({ outputs = { phi } }, nothing)
  problem.names.weight:set(weight)
  if self.subtract then self.subtract() end
  neap.with_adjoint(
    { inputs = { self.r }, outputs = { phi }, needs = self.needs, back = back, is_private = true },
    nothing
  )
end

---@param weight number
function Adjoint:solve(weight)
  local solver = self.solver
  local is_fixed = solver.spec.sweeps and not solver.method.solve
  if is_fixed and solver.name == "filter" and tracked.is(weight) then
    neap.refuse "a gradient cannot follow a into the design of a filter; use solver=jacobi, or leave out `sweeps`"
  end
  if solver:has_linear_sweeps() then return solver:iterate(weight) end
  self.take_b()
  if is_fixed then
    solver:iterate(weight)
  else
    neap.with_adjoint({}, solver.iterate, solver, weight)
  end
  if not is_fixed or solver.residual <= SOLVED[solver.problem.phi.precision] then self:as_solved(weight) end
  self.r:discard()
end

---@param solver neap.LinearSolver
---@return fun(weight: number)
return function(solver)
  local problem, spec = solver.problem, solver.spec
  if tracked.is(neap.total(problem.conductances)) then
    neap.refuse "a gradient cannot follow the size of a grid through a solver"
  end
  local self = setmetatable({ solver = solver, r = problem:scratch "residual" }, Adjoint)
  self.needs = { problem.names.open, problem.names.volume, problem.names.leak } -- None is there without those before.
  local names = { r = self.r, given_phi = spec.phi, given_b = spec.b or spec.phi }
  self.take_b = problem:kernel("given_b", function(c)
    return { r = problem.mass == 1 and c.given_b or where(is_solid(problem, c), c.given_phi, c.given_b) }
  end, names)
  self.subtract = (problem.datum or problem.medium) ~= nil
    and problem:kernel(
      "given_residual",
      function(c) return { r = c.r - where(is_solid(problem, c), 0, problem:apply(c, "given_phi")) } end,
      names
    )
  return function(weight) self:solve(weight) end
end
