-- Multigrid: a V-cycle preconditions each step of conjugate gradients (Tatebe 1993), for each component on its own.
-- The cycle has one sweep before its coarse correction and three after. With a sharp contrast, or once a solve
-- proves slow, it has three and three in reverse order: that is symmetric, so the gradients gain from earlier steps.
local cycle = require "neap.numerics.solvers.multigrid.cycle"
local hierarchy = require "neap.numerics.solvers.multigrid.hierarchy"
local neap = require "neap"

local PATIENCE, QUICK_CYCLES = 30, 8
local MILD = 16 -- A contrast.
-- In cells, times the root of the contrast. Beyond that, a long wave's rounding has a residual as large as its own.
local WIDEST_IN_F32 = 8192
local STALE_CYCLES = 3 -- Coarse levels from an earlier coefficient serve for this many cycles of a solve.

---@param problem neap.Problem
---@return string
local function precision_for(problem)
  local width = neap.max(problem.grid.size) / neap.min(problem.grid.spacing)
  return width * math.sqrt(problem.greatest / problem.least) <= WIDEST_IN_F32 and "f32" or problem.phi.precision
end

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  local scales = { diffusion = neap.parameter(0, problem.grid), mass = neap.parameter(0, problem.grid) }
  local operator, taken = { number = 0, coarsened = 0, least_reach = 0, scale = 1 }, 0
  -- A coefficient's contrast is known only at the first solve.
  local levels = not problem.has_coefficient and hierarchy(problem, scales, precision_for(problem)) or nil
  ---@cast levels neap.Hierarchy
  local function coarsen()
    operator.coarsened = operator.number
    if levels.keep then levels.keep() end
  end
  local prepare = problem:per_weight(function(weight)
    local is_new = not levels or levels.precision == "f32" and precision_for(problem) ~= "f32"
    if is_new then levels = hierarchy(problem, scales, precision_for(problem)) end
    operator.number, operator.scale = operator.number + 1, 1 / problem.names.diagonal:get()
    operator.least_reach = problem.mass / math.abs(weight * problem.greatest)
    scales.diffusion:set(-weight * operator.scale)
    scales.mass:set(problem.mass * operator.scale)
    for _, assemble in ipairs(levels.assemblers) do
      assemble()
    end
    if is_new or not levels.drift or levels.drift() > 0 then coarsen() end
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
      local is_sharp = problem.greatest > MILD * problem.least
      for _ = 1, count do
        local is_renewed = taken == STALE_CYCLES and operator.coarsened ~= operator.number
        if is_renewed then coarsen() end
        levels.cg.find_residual(size)
        for _, stage in ipairs(levels.finest) do
          cycle.run(stage, operator, is_sharp or taken >= QUICK_CYCLES)
        end
        levels.cg.step(operator.scale, taken == 0 or is_renewed or taken == QUICK_CYCLES and not is_sharp)
        taken = taken + 1
      end
    end,
    long_waves = function() return levels.cg.energy() * math.sqrt(problem.least / problem.greatest) end,
  }
end
