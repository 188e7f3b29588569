-- Multigrid: a V-cycle preconditions each step of conjugate gradients (Tatebe 1993), for each component on its own.
-- The cycle has one sweep before its coarse correction and three after. With a coefficient, or once a solve proves
-- slow, it has three and three in reverse order: that is symmetric, so the gradients gain from all earlier steps.
local Level = require "neap.numerics.solvers.multigrid.level"
local aggregation = require "neap.numerics.solvers.multigrid.aggregation"
local coarsest = require "neap.numerics.solvers.multigrid.coarsest"
local flexible_cg = require "neap.numerics.solvers.multigrid.flexible_cg"
local interpolation = require "neap.numerics.solvers.multigrid.interpolation"
local neap = require "neap"
local smoother = require "neap.numerics.solvers.multigrid.smoother"

local PATIENCE, QUICK_CYCLES = 30, 8
local WIDEST_IN_F32 = 8192 -- In cells. Beyond that, the rounding of a long wave has a residual as large as the wave's.

---@class neap.Stage
---@field passes neap.Smoother|{ invert: function, solve: function }
---@field transfer? neap.Transfer To the next.
---@field reach number What a face conducts, for the volume of a cell.
---@field inverted? integer The operator that `passes` have taken in,
---@field coarsened? integer and that `transfer` has.

---@alias neap.Transfer { stage: neap.Stage, refresh: function[], restrict: function[], prolong: function[] }
---@alias neap.StageMaker fun(level: neap.Level): neap.Stage
---@alias neap.Coarsening fun(fine: neap.Level, smoother: neap.Smoother, build: neap.StageMaker): neap.Transfer

---@param passes function[]
local function run(passes)
  for _, pass in ipairs(passes) do
    pass()
  end
end

---A stage takes in a changed operator only when a cycle gets to it.
---@param stage neap.Stage
---@param operator { number: integer, least_reach: number }
---@param is_symmetric boolean
local function cycle(stage, operator, is_symmetric)
  local passes, transfer = stage.passes, stage.transfer
  if stage.inverted ~= operator.number then passes.invert() end
  stage.inverted = operator.number
  if not transfer then return passes.solve() end
  passes.before(is_symmetric)
  if stage.reach > operator.least_reach then -- Where diffusion spans less than a cell, smoothing is a solve.
    if stage.coarsened ~= operator.number then run(transfer.refresh) end
    stage.coarsened = operator.number
    passes.find_left()
    run(transfer.restrict)
    cycle(transfer.stage, operator, is_symmetric)
    run(transfer.prolong)
  end
  passes.after(is_symmetric)
end

---@param level neap.Level
---@param coarsening neap.Coarsening
---@return neap.Stage
local function stages(level, coarsening)
  if level.grid.cell_count <= coarsest.MOST_CELLS then return { passes = coarsest.new(level), reach = 0 } end
  local passes = smoother(level)
  return {
    passes = passes,
    transfer = coarsening(level, passes, function(coarse) return stages(coarse, coarsening) end),
    reach = 2 * neap.total(level.conductances) / level.cell_volume,
  }
end

---@param problem neap.Problem
---@param component integer
---@param scales table The parameters `diffusion` and `inertia`.
---@param kernels table
---@return neap.Level
---@return function? assemble Gives it the problem's obstacles and coefficient.
local function finest_level(problem, component, scales, kernels)
  local grid, given, shared = problem.grid, problem.names, { diffusion = scales.diffusion, inertia = scales.inertia }
  for axis = 1, grid.dim do
    shared["low" .. axis] = 1 - neap.vec(problem:reflection(axis, -1))[component]
    shared["high" .. axis] = 1 - neap.vec(problem:reflection(axis, 1))[component]
  end
  local is_narrow = neap.max(grid.size) <= WIDEST_IN_F32 * neap.min(grid.spacing)
  local level = Level.new({
    grid = grid,
    precision = is_narrow and not problem.has_coefficient and "f32" or problem.phi.precision,
    conductances = problem.conductances,
    cell_volume = 1,
    last_widths = { 1, 1, 1 },
    shared = shared,
    kernels = kernels,
  }, {
    link = given.open ~= nil,
    sink = problem.mass == 1 or problem.leaks,
    leak = problem.leaks and not problem.has_coefficient,
  })
  if not given.open then return level end
  local function assemble(c)
    local leak = problem.leaks and c.diffusion * c.given_leak or 0
    return {
      link = neap.vec(c.dim, function(axis) return level:plain_link(c, axis) * c.open[axis] end),
      sink = level.names.sink and c.inertia * problem:coefficient(c, "volume") + leak,
      leak = level.names.leak and leak,
    }
  end
  local names = { open = given.open, volume = given.volume, given_leak = given.leak }
  return level, level:kernel("assemble", assemble, names)
end

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  local scales = { diffusion = neap.parameter(0, problem.grid), inertia = neap.parameter(0, problem.grid) }
  local levels, finest, assemblers, kernels = {}, {}, {}, {}
  for n = 1, #problem.phi.handles do
    levels[n], assemblers[n] = finest_level(problem, n, scales, kernels)
    finest[n] = stages(levels[n], problem.has_coefficient and interpolation or aggregation)
  end
  local cg, operator, taken = flexible_cg(problem, levels), { number = 0, least_reach = 0, scale = 1 }, 0
  local prepare = problem:per_weight(function(weight)
    operator.number, operator.scale = operator.number + 1, 1 / problem.names.diagonal:get()
    operator.least_reach = problem.mass / math.abs(weight * problem.greatest)
    scales.diffusion:set(-weight * operator.scale)
    scales.inertia:set(problem.mass * operator.scale)
    run(assemblers)
  end)
  return {
    stride = 1,
    patience = PATIENCE,
    is_eager = true,
    start = function()
      prepare()
      taken = 0
    end,
    advance = function(count, size)
      for _ = 1, count do
        cg.find_residual(size)
        for _, stage in ipairs(finest) do
          cycle(stage, operator, problem.has_coefficient or taken >= QUICK_CYCLES)
        end
        cg.step(operator.scale, taken == 0 or taken == QUICK_CYCLES and not problem.has_coefficient)
        taken = taken + 1
      end
    end,
    long_waves = function() return cg.energy() * math.sqrt(problem.least / problem.greatest) end,
  }
end
