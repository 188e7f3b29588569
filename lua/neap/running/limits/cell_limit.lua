-- A limit on the greatest value of an expression, which each cell tests for itself. The queue reports it as it does a
-- NaN. It is tested in the first kernel of a step that uses its fields or parameters, and in any later one that has
-- other values of those parameters. It joins that kernel where it can, and so shares its loads and arithmetic.
local Binding = require "neap.language.binding"
local Trace = require "neap.language.trace"
local cell = require "neap.language.cell"
local check = require "neap.check"
local kernel = require "neap.language.kernel"
local symbol = require "neap.language.symbol"

---@class neap.CellLimit
---@field limit neap.Limit
---@field reduction neap.Reduction
---@field binding neap.Binding Of the reduction. It is never run.
---@field fields table<string, neap.Field> Those that the expression uses.
---@field params table<string, neap.Parameter>
---@field seen neap.Seen
---@field tested_in? integer The step.
---@field own_pass? neap.Binding
local CellLimit = {}
CellLimit.__index = CellLimit

---What a value may exceed a limit by, as a share of it, through rounding alone.
CellLimit.slack = { f64 = 1e-12, f32 = 2 ^ -22 }

---@param limit neap.Limit
---@param state neap.State
---@return neap.CellLimit? Nil unless the limit's value is one maximum over cells.
function CellLimit.of(limit, state)
  local reduction = limit.value --[[@as neap.Reduction]]
  if type(reduction) ~= "table" or rawget(reduction, "operation") ~= "max" or reduction.along then return nil end
  local binding = kernel.bind(reduction, state)
  if type(binding.trace.shape) ~= "number" or binding.scope.list then return nil end
  local self = { limit = limit, reduction = reduction, binding = binding, fields = {}, params = {}, seen = {} }
  for _, input in ipairs(binding.trace.inputs) do
    self.fields[input.field] = Trace.find_field(binding.scope, input.field)
  end
  for _, name in ipairs(binding.trace.params) do
    self.params[name] = binding.scope.params[name]
    self.seen[#self.seen + 1] = self.params[name] and { parameter = self.params[name] }
  end
  return setmetatable(self, CellLimit)
end

---@param pass neap.Pass
---@return boolean
function CellLimit:concerns(pass)
  -- A pass over a set cannot test the whole grid, and a later one may.
  local scope = pass.binding.scope
  if scope.list or scope.grid.host and scope.grid ~= self.binding.scope.grid then return false end
  for _, field in pairs(self.fields) do
    if pass.reads[field] then return true end
  end
  return (pass:compare(self.seen))
end

---@param pass neap.Pass
---@return boolean is_due The caller must then test the limit with this pass.
function CellLimit:claim(pass)
  local step, read = self.binding.run.step, self.binding.read
  if self.tested_in == step and not select(2, pass:compare(self.seen)) then return false end
  for n = 1, #read do
    if not (pass.reads[read[n]] or read[n]:has_values()) then return false end -- The step has discarded it.
  end
  self.tested_in = step
  pass:note(self.seen)
  return true
end

---Adds the limit's names to a scope, unless one of them means something else there.
---@param scope neap.Scope
---@param replaced table<neap.Parameter, neap.Parameter>
---@return boolean
function CellLimit:enter(scope, replaced)
  local wanted = { fields = self.fields, params = {} }
  for name, parameter in pairs(self.params) do
    wanted.params[name] = replaced[parameter] or parameter
  end
  for group, values in pairs(wanted) do
    for name, value in pairs(values) do
      if (scope[group][name] or value) ~= value then return false end
    end
  end
  check.merge(scope.fields, wanted.fields)
  check.merge(scope.params, wanted.params)
  return true
end

---@param binding neap.Binding
---@return boolean
function CellLimit:runs_like(binding)
  local own, form = self.binding, binding.trace.recipe.form
  for axis, first in ipairs(own.range.from) do
    if first ~= binding.range.from[axis] or own.range.to[axis] ~= binding.range.to[axis] then return false end
  end
  return own.scope.grid == binding.scope.grid
    and (own.scope.other or binding.scope.other) == binding.scope.other
    and own.trace.recipe.form.real == form.real
    and not form.thin
end

---@param scope neap.Scope
---@param is_empty? boolean Only its grids are kept.
---@return neap.Scope
local function widenable(scope, is_empty)
  local function over(names) return setmetatable({}, { __index = not is_empty and names or nil }) end
  return { grid = scope.grid, other = scope.other, fields = over(scope.fields), params = over(scope.params) }
end

---@param recipe neap.Recipe
---@param limits neap.CellLimit[]
---@param scope neap.Scope
---@param range neap.Range
---@return neap.Binding
local function bind(recipe, limits, scope, range)
  local with = { name = recipe.name .. "_with_limits", source = { recipe.source }, limit_texts = {} }
  for _, each in ipairs(limits) do
    table.insert(with.source, each.reduction.fn)
    table.insert(with.limit_texts, each.limit.name)
    table.insert(with.limit_texts, each.limit.remedy)
  end
  function with.body(trace, c)
    recipe.body(trace, c)
    for _, each in ipairs(trace.recipe.last_faces and {} or limits) do
      trace.vocabulary, trace.home = each.reduction.vocabulary, cell.place()
      local value, most = each.reduction.fn(cell.new(trace, trace.home)), each.limit.at_most
      most = most + math.abs(most) * CellLimit.slack[recipe.form.real]
      trace.builder:add_limit(symbol.id_in(trace.builder, value, false), most)
    end
  end
  return Binding.new(Trace.record(setmetatable(with, { __index = recipe }), scope), scope, range)
end

---A pass that only tests the limit.
---@param replaced table<neap.Parameter, neap.Parameter> Parameters to use in place of the limit's own.
---@return neap.Binding
function CellLimit:alone(replaced)
  local own = self.binding
  local scope = widenable(own.scope, true)
  self:enter(scope, replaced)
  local recipe = kernel.recipe(self.reduction, function() end, { real = own.trace.recipe.form.real })
  return bind(recipe, { self }, scope, own.range)
end

---The passes that do a binding's work, and test these limits on the values that it starts from.
---@param binding neap.Binding
---@param limits neap.CellLimit[]
---@param replaced table<neap.Parameter, neap.Parameter>
---@return neap.Binding[] before
---@return neap.Binding instead
function CellLimit.join(binding, limits, replaced)
  local before, joined, scope = {}, {}, widenable(binding.scope)
  for _, limit in ipairs(limits) do
    if limit:runs_like(binding) and limit:enter(scope, replaced) then
      table.insert(joined, limit)
    else
      table.insert(before, limit:alone(replaced))
    end
  end
  return before, joined[1] and bind(binding.trace.recipe, joined, scope, binding.range) or binding
end

function CellLimit:test_alone()
  self.own_pass = self.own_pass or self:alone {}
  self.own_pass:queue()
end

function CellLimit:after_step()
  if self.tested_in ~= self.binding.run.step then self:test_alone() end
end

function CellLimit:after_run()
  if next(self.fields) and not check.find(self.binding.trace.params, "clock dt") then self:test_alone() end
end

return CellLimit
