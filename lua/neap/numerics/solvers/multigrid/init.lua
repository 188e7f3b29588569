-- Multigrid: a V-cycle preconditions each step of conjugate gradients (Tatebe 1993), for each component on its own.
-- The cycle has one sweep before its coarse correction and three after. With a coefficient, or once a solve proves
-- slow, it has three and three in reverse order: that is symmetric, so the gradients gain from all earlier steps.
local Level = require "neap.numerics.solvers.multigrid.level"
local aggregation = require "neap.numerics.solvers.multigrid.aggregation"
local cycle = require "neap.numerics.solvers.multigrid.cycle"
local flexible_cg = require "neap.numerics.solvers.multigrid.flexible_cg"
local interpolation = require "neap.numerics.solvers.multigrid.interpolation"
local neap = require "neap"

local PATIENCE, QUICK_CYCLES = 30, 8
local WIDEST_IN_F32 = 8192 -- In cells. Beyond that, the rounding of a long wave has a residual as large as the wave's.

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
    finest[n] = cycle.stages(levels[n], problem.has_coefficient and interpolation or aggregation)
  end
  local cg, operator, taken = flexible_cg(problem, levels), { number = 0, least_reach = 0, scale = 1 }, 0
  local prepare = problem:per_weight(function(weight)
    operator.number, operator.scale = operator.number + 1, 1 / problem.names.diagonal:get()
    operator.least_reach = problem.mass / math.abs(weight * problem.greatest)
    scales.diffusion:set(-weight * operator.scale)
    scales.inertia:set(problem.mass * operator.scale)
    for _, assemble in ipairs(assemblers) do
      assemble()
    end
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
          cycle.run(stage, operator, problem.has_coefficient or taken >= QUICK_CYCLES)
        end
        cg.step(operator.scale, taken == 0 or taken == QUICK_CYCLES and not problem.has_coefficient)
        taken = taken + 1
      end
    end,
    long_waves = function() return cg.energy() * math.sqrt(problem.least / problem.greatest) end,
  }
end
