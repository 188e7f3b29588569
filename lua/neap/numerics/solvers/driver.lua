-- Runs an iteration until the true residual is small enough, or says why it cannot be.
local bind = require "neap.numerics.solvers.bind"
local neap = require "neap"
local tracked = require "neap.language.tracked"

local check = neap.check

---What a solver's function returns.
---@class neap.Iteration
---@field advance fun(count: integer, size: number): number? `size` is about the residual's root mean square. It may
---give its own sum of squared residuals.
---@field start? function Begins, or begins again, from the present phi.
---@field stride? integer Iterations between looks at the residual. By default they grow apart.
---@field patience? integer Iterations in which the residual must fall.
---@field solve? function Solves directly, ignoring phi. Then `advance` only refines.
---@field only_slows? boolean Its rate never improves, so a miss can be foreseen.
---@field is_eager? boolean Given a goal, it takes as many iterations as the last solve needed before its first look.
---@field long_waves? fun(): number A norm of the residual in which rounding does not hide the long waves.

---@class neap.LinearSolver
---@field name string
---@field problem neap.Problem
---@field method neap.Iteration
---@field spec table
---@field passes table<string, any>
---@field most integer Iterations.
---@field eps number The rounding of phi's precision.
---@field goal? number A root mean square residual that replaces the tolerance. A solve then always iterates.
---@field spare number The share of the default tolerance, or of `goal`, that it aims for.
---@field expected integer The iterations that an eager method starts with.
---@field iterations integer Of the last solve, as are the rest.
---@field residual number
---@field history { iteration: integer[], residual: number[] }
local Solver = { __name = "solver", __neap = true }
Solver.__index = check.all_public(Solver, "solver:")
Solver.__newindex = check.sealed("a solver", "only `goal` can change once it is made", "goal")

---Root sums of squares, all in one unit. `source` is of the problem's own b; residuals are shares of `b`. `size` is r
---as a root mean square, in no unit. It aims for `goal`, and fails only above `enough`.
---@alias neap.Norms table<"r"|"size"|"source"|"b"|"goal"|"enough"|"rounding", number>

local TOLERANCE, MOST_ITERATIONS, LONGEST_STRIDE = 1e-8, 100000, 200
local BLOWN_UP, NEAR_ROUNDING, LEAST_SQUARE_IN_F32 = 1e8, 100, 1e-16
local FALL = 16 -- About what an iteration of an eager method divides the residual by.
local LARGEST_SQUARE = { f64 = math.huge, f32 = 1e38 }

---solver() for Poisson's equation, and solver(a) for Helmholtz's.
---@param a? number
function Solver:__call(a)
  if self.problem.mass == 0 then
    check.count("a Poisson solver", 0, a)
    return self:solve(1)
  end
  check.that(check.is_finite(a) and a >= 0, "a, in phi - a lap phi = b,", "a number from 0", a)
  self:solve(-a)
end

---@param weight number
function Solver:solve(weight)
  local medium, tape = self.problem.medium, self.problem.grid.run.tape
  if medium then medium:update() end
  if tape and tape.is_recording and not tape.is_held then return self.passes.followed(weight) end
  if medium and tape and tape.is_held then medium.seen = -1 end -- What it has just made has no derivative.
  self:iterate(weight)
end

---@param weight number
function Solver:iterate(weight)
  self:begin(weight)
  self:finish()
end

---Solves Poisson's equation and calls `use`. Where phi is likely to be final before the look at its residual, `use`
---comes first and shares that wait; if it was not final, `undo` comes before it changes, and `use` again after.
---@param use function
---@param undo function
function Solver:solve_and(use, undo)
  if self.problem.mass ~= 0 then neap.refuse "solve_and is for Poisson's equation" end
  check.that(check.is_callable(use), "solve_and's first argument", "a function", use)
  check.that(check.is_callable(undo), "solve_and's second argument", "a function", undo)
  if self.passes.followed then
    self:solve(1)
    return use()
  end
  if self.problem.medium then self.problem.medium:update() end
  self:begin(1)
  local is_likely = self.iterations > 0 and not self.problem.after
  if is_likely then use() end
  if self:finish(is_likely and undo or nil) or not is_likely then use() end
end

---Queues all that needs no look at the residual.
---@param weight number
function Solver:begin(weight)
  local problem, method, names = self.problem, self.method, self.problem.names
  names.weight:set(weight)
  names.diagonal:set(problem.mass - 2 * weight * problem.greatest * neap.total(problem.conductances))
  names.unit:set(1)
  names.total:set(0)
  self.iterations, self.history = 0, { iteration = {}, residual = {} }
  if problem.before then problem.before(method.solve ~= nil) end
  if method.solve then
    method.solve()
    self.iterations = 1
    return
  end
  self:centre()
  if not self:is_eager() then return end
  self.iterations = math.min(self.expected, self.most)
  if method.start then method.start() end
  method.advance(self.iterations, self.goal)
  self:centre()
end

---@return boolean
function Solver:is_eager() return self.method.is_eager and (self.goal or 0) > 0 and not self.spec.sweeps or false end

---Whether it takes a fixed number of sweeps, with no step lengths that depend on b.
---@return boolean
function Solver:has_linear_sweeps()
  return self.spec.sweeps ~= nil and not self.method.solve and self.name ~= "cg" and self.name ~= "multigrid"
end

---Looks at the residual, and goes on if that is needed.
---@param before_change? function
---@return boolean has_changed_phi
function Solver:finish(before_change)
  local sweeps, method = self.spec.sweeps, self.method
  local norms, is_eager = self:measure(), self:is_eager()
  self:record(norms.r, norms.b)
  local first_goal = self.goal and self.iterations == 0 and 0 or norms.goal
  local is_rounding = not self.spec.tolerance and norms.r <= norms.rounding and not self:has_long_waves(norms)
  local is_short = not sweeps and norms.r > first_goal and not is_rounding
  -- The sweeps' result is zero too, but not its derivative.
  local is_zero = norms.source == 0 and not (self.spare < 1 and self:has_linear_sweeps())
  local changes_phi = is_zero or sweeps ~= nil and not method.solve or is_short
  if changes_phi and before_change then before_change() end
  if is_zero then
    self.passes.clear()
  elseif sweeps and not method.solve then
    if method.start then method.start() end
    method.advance(sweeps, norms.size)
    self.iterations = sweeps
    self:record(self:measure().r, norms.b)
  elseif is_short then
    if method.start and not is_eager then method.start() end
    self:converge(norms)
  end
  if is_eager then
    local spare = norms.r > norms.goal and 0 or math.log(norms.goal / norms.r, FALL)
    if norms.r <= norms.rounding and self.iterations == self.expected then spare = math.max(spare, 1) end
    self.expected = norms.r > 0 and math.max(1, self.iterations - math.floor(spare)) or 1
  end
  if changes_phi and self.iterations > (method.solve and 1 or 0) then self:centre() end
  if self.problem.after then self.problem.after() end
  return changes_phi
end

---@param norms neap.Norms
function Solver:converge(norms)
  local method, most = self.method, self.most
  local best = { r = norms.r, iterations = self.iterations, last_r = norms.r, last_iterations = self.iterations }
  local trusted = math.max(norms.goal, self.eps * norms.source)
  while true do
    local count = method.stride or neap.clamp(self.iterations // 16, 2, LONGEST_STRIDE)
    local estimate = method.advance(count, norms.size)
    self.iterations, estimate = self.iterations + count, estimate and math.sqrt(estimate)
    local is_low = estimate and estimate <= math.max(trusted, norms.rounding / 8)
    local is_due = self.iterations >= math.min(most, best.last_iterations + method.patience)
    if estimate and not is_low and not is_due and estimate < BLOWN_UP * best.r then
      self:record(estimate, norms.b)
    else
      norms = self:measure()
      self:record(norms.r, norms.b)
      if norms.r <= norms.goal or self:gives_up(norms, best) then return end
      if is_low then method.start() end -- Rounding has parted the solver's own residual from the true one.
    end
  end
end

---@param r number
---@param b number
function Solver:record(r, b)
  self.residual = b > 0 and r / b or 0
  table.insert(self.history.iteration, self.iterations)
  table.insert(self.history.residual, self.residual)
end

---@param norms neap.Norms
---@param why string
function Solver:miss(norms, why)
  local problem = self.problem
  local remedy = (self.name == "multigrid" or self.name == "fft") and "raise the tolerance"
    or "use solver=multigrid, a larger tolerance, or a fixed number of sweeps"
  if norms.r <= NEAR_ROUNDING * norms.rounding then
    why = ("that is as low as rounding lets %s go on this grid"):format(problem.phi.precision)
    remedy = "raise the tolerance" .. (problem.phi.precision == "f32" and ", or use --precision f64" or "")
  elseif problem.has_obstacles and problem.mass == 0 and not problem.leaks then
    remedy = "if obstacles seal off a chamber, b must sum to zero in it, as what flows in must flow out; if not, "
      .. remedy
  end
  neap.fail(
    "the %s solver did not converge for '%s': after %d iterations the residual is %.3g of b, "
      .. "above the tolerance of %.3g, and %s; %s",
    self.name,
    problem.phi.name,
    self.iterations,
    norms.r / norms.b,
    norms.enough / norms.b,
    why,
    remedy
  )
end

---Whether rounding in the residual hides a smooth error that more iterations would take out.
---@param norms neap.Norms
---@return boolean
function Solver:has_long_waves(norms)
  local long_waves = self.iterations > 0 and self.method.long_waves
  return long_waves and long_waves() * self.problem.names.unit:get() > norms.rounding or false
end

---Whether a solve that has not met its tolerance is over. With the default one, rounding may end it.
---@param norms neap.Norms
---@param best { r: number, iterations: integer, last_r: number, last_iterations: integer }
---@return boolean
function Solver:gives_up(norms, best)
  local method, done, most = self.method, self.iterations, self.most
  local rate = math.log(best.last_r / norms.r) / (done - best.last_iterations)
  local has_slowed = norms.r > 0.7 * best.last_r
  best.last_r, best.last_iterations = norms.r, done
  if norms.r < 0.99 * best.r then
    best.r, best.iterations = norms.r, done
  end
  local is_stalled = done - best.iterations >= method.patience or norms.r > BLOWN_UP * best.r
  if norms.r <= norms.enough and (is_stalled or done >= most) then return true end
  if not self.spec.tolerance then
    if is_stalled and norms.r <= NEAR_ROUNDING * norms.rounding then return true end
    if norms.r <= norms.rounding then return not self:has_long_waves(norms) or done >= most end
  end
  if is_stalled or norms.r <= norms.rounding and has_slowed then self:miss(norms, "no longer falls") end
  if done >= most then self:miss(norms, "that is max_iterations") end
  local needed = done + math.log(norms.r / math.max(norms.enough, norms.rounding)) / rate
  if method.only_slows and done >= 10 * LONGEST_STRIDE and needed > 2 * most then
    self:miss(norms, ("at this rate would need over %.2g, more than max_iterations"):format(needed))
  end
  return false
end

---The part of b that is its mean, which no phi can match. It counts in the residual unless the caller accepts it.
---@param b number
---@param unit number
---@return number
function Solver:unmatched(b, unit)
  if not self.problem.is_singular then return 0 end
  local total, count = self.problem.names.total:get(), self.problem.names.unknowns:get()
  local part, spec = unit * math.abs(total) / math.sqrt(count), self.spec
  if spec.imbalance then
    spec.imbalance(total)
    return 0
  end
  if part > math.max(0.9 * (spec.tolerance or TOLERANCE), 8 * self.eps) * b then
    neap.fail(
      "with no Dirichlet side b must sum to zero, as what flows into a sealed box must flow out; but its mean is %.3g, "
        .. "which is %.3g of its size. Subtract the mean, or open a side",
      total / count,
      part / b
    )
  end
  return self.spare == 1 and part or 0
end

---What the tolerance is a share of.
---@param b number The norm of the problem's own b.
---@param whole? number For Helmholtz's equation, that of the user's b less its datum.
---@return number
function Solver:reference_norm(b, whole)
  local problem, tolerance, eps = self.problem, self.spec.tolerance or TOLERANCE, self.eps
  if whole then
    local of_whole = self.spec.tolerance or math.max(TOLERANCE, 4 * eps)
    return math.min(of_whole * whole, math.sqrt(tolerance) * b) / tolerance
  end
  if not problem.datum or problem.mass == 1 then return b end
  -- The datum alone may be the solution. Then b is only rounding, and so is any change that this residual could make.
  local unseen = eps * problem.least * math.abs(problem.datum:get()) / math.max(table.unpack(problem.grid.size)) ^ 2
  return math.max(b, problem.names.unit:get() * unseen * math.sqrt(problem.names.unknowns:get()) / tolerance)
end

---In a singular problem, gives phi a mean of zero, and finds the total of b.
function Solver:centre()
  if not self.passes.centre then return end
  self.passes.totals()
  self.passes.centre()
end

---@return neap.Norms
function Solver:measure()
  local problem, passes = self.problem, self.passes
  local sums, unit = passes.squares(), problem.names.unit
  local unknowns = problem.names.unknowns:get()
  if sums.b < LEAST_SQUARE_IN_F32 and problem.phi.precision == "f32" then
    local largest = passes.largest()
    unit:set(largest > 0 and math.min(1 / largest, 1e37) or 1)
    sums = passes.squares()
  end
  if problem.is_singular and problem.names.total:get() ~= sums.total then
    -- The residual leaves out b's mean, which is known only now. It is usually too small to matter.
    problem.names.total:set(sums.total)
    local part, noise = (unit:get() * sums.total) ^ 2 / unknowns, self.eps ^ 2 * sums.b
    if part > 1e-3 * sums.r + noise then sums = passes.squares() end
  end
  local b, scale = math.sqrt(sums.b), unit:get()
  local reference = self:reference_norm(b, sums.whole and math.sqrt(sums.whole))
  local enough = self.goal and scale * self.goal * math.sqrt(unknowns) or (self.spec.tolerance or TOLERANCE) * reference
  return {
    source = b,
    b = reference,
    r = math.sqrt(sums.r + self:unmatched(b, scale) ^ 2),
    size = tracked.plain(math.sqrt(sums.r / unknowns) / scale),
    goal = self.spare * enough,
    enough = enough,
    rounding = 4 * self.eps * (math.abs(problem.names.diagonal:get()) * math.sqrt(sums.phi) + b),
  }
end

---@param problem neap.Problem
---@param is_direct boolean Then a looser goal would save no work.
---@return table<string, function>
local function common_passes(problem, is_direct)
  local function volume(c) return problem:coefficient(c, "volume") end
  local datum = problem.datum
  local passes = {
    squares = problem:sum("residual", function(c)
      local r, b, phi = problem:residual(c), volume(c) * c.b, volume(c) * c.phi
      if problem.has_coefficient then phi = phi * (problem:inner_diagonal(c) / c.diagonal) end
      local sums = {
        r = problem:product(c, r, r),
        b = problem:product(c, b, b),
        phi = problem:product(c, phi, phi),
        total = neap.vec(b)[1],
      }
      if datum and problem.mass == 1 and not is_direct then
        local whole = datum:source(c)
        sums.whole = neap.min(problem:product(c, whole, whole), LARGEST_SQUARE[problem.phi.precision])
      end
      return sums
    end, datum and datum.names),
    largest = bind(problem, "max", "largest_b", function(c) return volume(c) * neap.max(neap.vec(neap.abs(c.b))) end),
    clear = problem:kernel("clear", function(c) return { phi = (1 - volume(c)) * c.phi } end),
  }
  if not problem.is_singular then return passes end
  local level = neap.parameter(0, problem.grid)
  passes.totals = problem:sum(
    "totals",
    function(c) return { phi = volume(c) * c.phi, b = volume(c) * c.b } end,
    { into = { phi = level, b = problem.names.total } }
  )
  passes.centre = problem:kernel(
    "centre",
    function(c) return { phi = c.phi - volume(c) * (c.level / c.unknowns) } end,
    { level = level }
  )
  return passes
end

---@param name string
---@param problem neap.Problem
---@param method neap.Iteration
---@param spec table
---@param spare number
---@return neap.LinearSolver
function Solver.new(name, problem, method, spec, spare)
  local passes = common_passes(problem, method.solve ~= nil)
  local self = { name = name, problem = problem, method = method, spec = spec, passes = passes }
  self.expected, self.spare = 1, spare
  self.most, self.eps = spec.max_iterations or MOST_ITERATIONS, neap.rounding[problem.phi.precision]
  return setmetatable(self, Solver)
end

return Solver
