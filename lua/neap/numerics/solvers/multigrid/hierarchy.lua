-- Makes a problem's levels, from the finest down, for each of its components.
local Level = require "neap.numerics.solvers.multigrid.level"
local aggregation = require "neap.numerics.solvers.multigrid.aggregation"
local bind = require "neap.numerics.solvers.bind"
local cycle = require "neap.numerics.solvers.multigrid.cycle"
local flexible_cg = require "neap.numerics.solvers.multigrid.flexible_cg"
local interpolation = require "neap.numerics.solvers.multigrid.interpolation"
local neap = require "neap"

local DRIFT = 3 -- The coarse levels are kept while no link has changed by more than this factor.

---@param problem neap.Problem
---@param component integer
---@param scales table The parameters `diffusion` and `mass`.
---@param kernels table
---@param precision string
---@return neap.Level
---@return function? assemble Gives it the problem's obstacles and coefficient.
local function finest_level(problem, component, scales, kernels, precision)
  local grid, given, shared = problem.grid, problem.names, neap.check.merge({}, scales)
  for axis = 1, grid.dim do
    shared["low" .. axis] = 1 - neap.vec(problem:reflection(axis, -1))[component]
    shared["high" .. axis] = 1 - neap.vec(problem:reflection(axis, 1))[component]
  end
  local level = Level.new({
    grid = grid,
    precision = precision,
    conductances = problem.conductances,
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
      sink = level.names.sink and c.mass * problem:coefficient(c, "volume") + leak,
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
---@field finest neap.Stage[] For each component, as are the assemblers.
---@field assemblers function[]
---@field keep? function With `drift`, for Poisson's equation with a coefficient.
---@field drift? fun(): number
---@field cg neap.FlexibleCg

---@param problem neap.Problem
---@param scales table
---@param precision string
---@return neap.Hierarchy
return function(problem, scales, precision)
  local self, levels, kernels = { precision = precision, finest = {}, assemblers = {} }, {}, {}
  for n = 1, #problem.phi.handles do
    levels[n], self.assemblers[n] = finest_level(problem, n, scales, kernels, precision)
    self.finest[n] = cycle.stages(levels[n], problem.has_coefficient and interpolation or aggregation)
  end
  if problem.has_coefficient and problem.mass == 0 then
    self.keep, self.drift = drift_meter(levels[1])
  end
  self.cg = flexible_cg(problem, levels)
  return self
end
