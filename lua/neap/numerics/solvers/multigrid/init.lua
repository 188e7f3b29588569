-- Multigrid: a V-cycle preconditions each step of conjugate gradients (Tatebe 1993), for each component on its own.
-- The cycle has one sweep before its coarse correction and three after. With a sharp contrast, or once a solve
-- proves slow, it has three and three in reverse order: that is symmetric, so the gradients gain from earlier steps.
local Level = require "neap.numerics.solvers.multigrid.level"
local aggregation = require "neap.numerics.solvers.multigrid.aggregation"
local bind = require "neap.numerics.solvers.bind"
local cycle = require "neap.numerics.solvers.multigrid.cycle"
local flexible_cg = require "neap.numerics.solvers.multigrid.flexible_cg"
local interpolation = require "neap.numerics.solvers.multigrid.interpolation"
local neap = require "neap"

local PATIENCE, QUICK_CYCLES = 30, 8
local MILD = 16 -- A contrast.
-- In cells, times the root of the contrast. Beyond that, a long wave's rounding has a residual as large as its own.
local WIDEST_IN_F32 = 8192
-- The coarse levels are kept while no link has changed by more than this factor, for this many cycles of a solve.
local DRIFT, STALE_CYCLES = 3, 3

---@param problem neap.Problem
---@param component integer
---@param scales table The parameters `diffusion` and `inertia`.
---@param kernels table
---@param precision string
---@return neap.Level
---@return function? assemble Gives it the problem's obstacles and coefficient.
local function finest_level(problem, component, scales, kernels, precision)
  local grid, given, shared = problem.grid, problem.names, { diffusion = scales.diffusion, inertia = scales.inertia }
  for axis = 1, grid.dim do
    shared["low" .. axis] = 1 - neap.vec(problem:reflection(axis, -1))[component]
    shared["high" .. axis] = 1 - neap.vec(problem:reflection(axis, 1))[component]
  end
  local level = Level.new({
    grid = grid,
    precision = precision,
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

---@param level neap.Level
---@return function keep Notes the links.
---@return fun(): number drift Above zero if a link has since changed by more than the factor DRIFT.
local function drift_meter(level)
  local names = { old_link = level:field("link", neap.faces) }
  local function drift(c)
    return neap.max(neap.vec(c.dim, function(axis)
      local now, old = c:along(axis, -0.5).link[axis], c:along(axis, -0.5).old_link[axis]
      return neap.max(now, old) - DRIFT * neap.min(now, old)
    end))
  end
  return level:kernel("keep_links", function(c) return { old_link = c.link } end, names),
    bind(level, "max", "link_drift", drift, names)
end

---@class neap.Hierarchy
---@field precision string
---@field finest neap.Stage[] For each component, as are the rest.
---@field assemblers function[]
---@field meters { keep: function, drift: function }[]
---@field cg neap.FlexibleCg

---@param problem neap.Problem
---@param scales table
---@param precision string
---@return neap.Hierarchy
local function hierarchy(problem, scales, precision)
  local self, levels, kernels = { precision = precision, finest = {}, assemblers = {}, meters = {} }, {}, {}
  for n = 1, #problem.phi.handles do
    levels[n], self.assemblers[n] = finest_level(problem, n, scales, kernels, precision)
    self.finest[n] = cycle.stages(levels[n], problem.has_coefficient and interpolation or aggregation)
    if problem.has_coefficient and problem.mass == 0 then
      local keep, drift = drift_meter(levels[n])
      self.meters[n] = { keep = keep, drift = drift }
    end
  end
  self.cg = flexible_cg(problem, levels)
  return self
end

---@param problem neap.Problem
---@return string
local function precision_for(problem)
  local width = neap.max(problem.grid.size) / neap.min(problem.grid.spacing)
  return width * math.sqrt(problem.greatest / problem.least) <= WIDEST_IN_F32 and "f32" or problem.phi.precision
end

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  local scales = { diffusion = neap.parameter(0, problem.grid), inertia = neap.parameter(0, problem.grid) }
  local operator, taken = { number = 0, coarsened = 0, least_reach = 0, scale = 1 }, 0
  -- A coefficient's contrast is known only at the first solve.
  local levels = not problem.has_coefficient and hierarchy(problem, scales, precision_for(problem)) or nil
  ---@cast levels neap.Hierarchy
  local function coarsen()
    operator.coarsened = operator.number
    for _, meter in ipairs(levels.meters) do
      meter.keep()
    end
  end
  local prepare = problem:per_weight(function(weight)
    local is_new = not levels or levels.precision == "f32" and precision_for(problem) ~= "f32"
    if is_new then levels = hierarchy(problem, scales, precision_for(problem)) end
    operator.number, operator.scale = operator.number + 1, 1 / problem.names.diagonal:get()
    operator.least_reach = problem.mass / math.abs(weight * problem.greatest)
    scales.diffusion:set(-weight * operator.scale)
    scales.inertia:set(problem.mass * operator.scale)
    for _, assemble in ipairs(levels.assemblers) do
      assemble()
    end
    local has_drifted = is_new or not levels.meters[1]
    for _, meter in ipairs(levels.meters) do
      has_drifted = has_drifted or meter.drift() > 0
    end
    if has_drifted then coarsen() end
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
