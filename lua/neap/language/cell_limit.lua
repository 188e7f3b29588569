-- A limit on the greatest value of an expression, which each cell tests for itself. The queue reports it as it does a
-- NaN. It joins another kernel where it can, and so shares that kernel's loads and arithmetic.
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
  local self = { limit = limit, reduction = reduction, binding = binding, fields = {}, params = {} }
  for _, input in ipairs(binding.trace.inputs) do
    self.fields[input.field] = Trace.find_field(binding.scope, input.field)
  end
  for _, name in ipairs(binding.trace.params) do
    self.params[name] = binding.scope.params[name]
  end
  return setmetatable(self, CellLimit)
end

---@return boolean
function CellLimit:uses_dt() return check.find(self.binding.trace.params, "clock dt") ~= nil end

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
  for group, values in pairs(wanted) do
    for name, value in pairs(values) do
      scope[group][name] = value
    end
  end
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

return CellLimit
