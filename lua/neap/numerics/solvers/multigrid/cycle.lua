-- The V-cycle, over a chain of stages from the finest level to one that is small enough to invert.
local coarsest = require "neap.numerics.solvers.multigrid.coarsest"
local neap = require "neap"
local smoother = require "neap.numerics.solvers.multigrid.smoother"

local cycle = {}

---@class neap.Stage
---@field passes neap.Smoother|{ invert: function, solve: function }
---@field transfer? neap.Transfer To the next.
---@field reach number What a face conducts, for the volume of a cell.
---@field inverted? integer The operator that `passes` have taken in,
---@field coarsened? integer and that `transfer` has.

---`number` counts the changes to the finest level, and `coarsened` is that which the others follow.
---@alias neap.Operator { number: integer, coarsened: integer, least_reach: number }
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
---@param operator neap.Operator
---@param is_symmetric boolean
---@param is_coarse? boolean
function cycle.run(stage, operator, is_symmetric, is_coarse)
  local passes, transfer, number = stage.passes, stage.transfer, is_coarse and operator.coarsened or operator.number
  if stage.inverted ~= number then passes.invert() end
  stage.inverted = number
  if not transfer then return passes.solve() end
  passes.before(is_symmetric)
  if stage.reach > operator.least_reach then -- Where diffusion spans less than a cell, smoothing is a solve.
    if stage.coarsened ~= operator.coarsened then run(transfer.refresh) end
    stage.coarsened = operator.coarsened
    passes.find_left()
    run(transfer.restrict)
    cycle.run(transfer.stage, operator, is_symmetric, true)
    run(transfer.prolong)
  end
  passes.after(is_symmetric)
end

---@param level neap.Level
---@param coarsening neap.Coarsening
---@return neap.Stage
function cycle.stages(level, coarsening)
  if level.grid.cell_count <= coarsest.MOST_CELLS then return { passes = coarsest.new(level), reach = 0 } end
  local passes = smoother(level)
  return {
    passes = passes,
    transfer = coarsening(level, passes, function(coarse) return cycle.stages(coarse, coarsening) end),
    reach = 2 * neap.total(level.conductances) / level.cell_volume,
  }
end

return cycle
