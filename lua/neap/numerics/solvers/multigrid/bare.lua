-- Bare V-cycles, as the preconditioner of an iteration that is the caller's own.
local Level = require "neap.numerics.solvers.multigrid.level"
local cycle = require "neap.numerics.solvers.multigrid.cycle"
local interpolation = require "neap.numerics.solvers.multigrid.interpolation"
local neap = require "neap"

local check = neap.check

---@class neap.VCycles
---@field parts { link: neap.Field, sink: neap.Field, r: neap.Field, e: neap.Field }[]
---@field stages neap.Stage[]
---@field operator neap.Operator
local Cycles = {}
local META = check.class("set of V-cycles", Cycles)

---Takes in the links and the sinks.
---@param spread? number The greatest link dx^2 / sink. Levels whose cells are wider than its root are left out.
function Cycles:refresh(spread)
  check.that(spread == nil or type(spread) == "number" and spread > 0, "the spread", "a positive number", spread)
  local number = self.operator.number + 1
  self.operator = { number = number, coarsened = number, least_reach = 1 / (spread or math.huge) }
end

function META:__call()
  if self.operator.number == 0 then neap.refuse "write the links and sinks, and call cycles:refresh() first" end
  for _, stage in ipairs(self.stages) do
    cycle.run(stage, self.operator, false)
  end
end

---@param spec { grid: neap.Grid, count?: integer, precision?: string }
---@return neap.VCycles
return function(spec)
  check.keys(spec, { "grid", "count", "precision" }, "neap.v_cycles")
  local grid, count, kernels = spec.grid, spec.count or 1, {}
  check.that(type(grid) == "table" and rawget(grid, "spacing"), "grid", "a grid", grid)
  check.that(check.integer(count) and count >= 1, "count", "a whole number from 1", count)
  local self = { parts = {}, stages = {}, operator = { number = 0, coarsened = 0, least_reach = 0 } }
  for n = 1, count do
    local level = Level.new({
      grid = grid,
      precision = check.choice(spec.precision or neap.arithmetic(), { "f64", "f32" }, "precision"),
      conductances = 1 / neap.vec(grid.spacing) ^ 2,
      shared = {},
      kernels = kernels,
    }, { link = true, sink = true })
    self.stages[n] = cycle.stages(level, interpolation)
    self.parts[n] = { link = level.names.link, sink = level.names.sink, r = level.r, e = level.e }
  end
  return setmetatable(self, META)
end
