-- Sums, means, minima and maxima of an expression, over a grid or along some of its axes.
local check = require "neap.check"
local errors = require "neap.errors"
local grid = require "neap.language.grid"
local kernel = require "neap.language.kernel"
local parameter = require "neap.language.parameter"
local symbol = require "neap.language.symbol"

local reduction = {}

---@class neap.Reduction: neap.Kernel
---@field operation "sum"|"mean"|"min"|"max"
---@field along? (string|integer)[]
local Reduction = check.class "reduction"

---Declares an output for each scalar in a value, and returns the value's shape with their numbers in its place.
---@param trace neap.Trace
---@param name string
---@param value any
---@return integer|table
local function declare(trace, name, value)
  if type(value) ~= "table" or symbol.is_symbol(value) then
    trace:output({ name = name }, "f64", value)
    return #trace.outputs
  end
  local shape = {}
  if rawget(value, 1) ~= nil then check.list(value, "a reduction's vector") end
  for key, part in pairs(value) do
    shape[key] = declare(trace, type(key) == "string" and key or name .. "_" .. key, part)
  end
  return shape
end

---@param on neap.Grid
---@return neap.Recipe
function Reduction:recipe(on)
  local reduced, axes = {}, {}
  for _, axis in ipairs(self.along or {}) do
    reduced[grid.axis(axis, on.dim)] = true
  end
  for axis = 1, 3 do
    if reduced[axis] or not self.along then axes[#axes + 1] = axis - 1 end
  end
  local form = { reduce = self.operation == "mean" and "sum" or self.operation, reduced_axes = #axes, axes = axes }
  for axis = 1, 3 do
    if not check.find(axes, axis - 1) then axes[#axes + 1] = axis - 1 end
  end

  local function body(trace, c)
    local value, more = self.fn(c)
    if more ~= nil then
      errors.refuse_at(errors.definition(self.fn), "a reduction must return several values in one table")
    end
    if value == nil or type(value) == "table" and next(value) == nil then
      errors.refuse_at(errors.definition(self.fn), "a reduction must return the value to reduce")
    end
    trace.shape = declare(trace, self.name, value)
  end
  return kernel.recipe(self, body, form)
end

---@param shape integer|table
---@param values any[]
---@return any
local function assemble(shape, values)
  if type(shape) == "number" then return values[shape] end
  if shape[1] then
    return symbol.vector(#shape, function(n) return assemble(shape[n], values) end)
  end
  local result = {}
  for key, part in next, shape do
    result[key] = assemble(part, values)
  end
  return result
end

---@param binding neap.Binding
---@param base neap.Scope?
---@param shape integer|table
---@param into any
local function deliver(binding, base, shape, into)
  if type(shape) == "table" then
    check.that(
      type(into) == "table" and not getmetatable(into),
      "into",
      "a table with a parameter for each value",
      into
    )
    for key, target in next, into do
      if not shape[key] then errors.refuse("into: %s", check.unknown("value", key, check.names(shape))) end
      deliver(binding, base, shape[key], target)
    end
    return
  end
  if type(into) == "string" and base then
    into = base.params[into] or check.choice(into, check.names(base.params), "parameter")
  end
  check.that(parameter.is(into, binding.run), "into", "a parameter, or the name of one in the state", into)
  into.edits = into.edits + 1
  binding.run.runtime:result_into(shape, into.handle)
end

-- True only from the start of neap.prefetch until its reduction is queued.
local is_prefetching = false
local PREFETCH_ENDS = setmetatable({}, { __close = function() is_prefetching = false end })

---Queues the pass of a later call, so that it can share a wait with others. That changes no result.
---@param reduce neap.Reduction|function
---@param first any
---@param second any
function reduction.prefetch(reduce, first, second)
  local _ <close> = PREFETCH_ENDS
  is_prefetching = true
  if type(reduce) == "function" or getmetatable(reduce) == Reduction then reduce(first, second) end
  check.that(not is_prefetching, "neap.prefetch's first argument", "a reduction, or a bound one", reduce)
end

---@param binding neap.Binding
local function queue_ahead(binding)
  is_prefetching = false
  if binding.trace.is_random then return end -- It would use up a draw.
  binding:enqueue()
  binding.run.runtime:keep_results(binding.handle)
end

---Queues the pass, and gives or delivers its results.
---@param self neap.Reduction
---@param binding neap.Binding
---@param base neap.Scope?
---@param given table
---@return any
local function collect(self, binding, base, given)
  if is_prefetching then return queue_ahead(binding) end
  binding:enqueue()
  if given.into ~= nil then
    if self.along or self.operation == "mean" then
      errors.refuse "`into` takes a sum, min or max over the whole grid or a region"
    end
    return deliver(binding, base, binding.trace.shape, given.into)
  end
  local values = binding.run.runtime:results(#binding.trace.outputs)
  local cells = binding.scope.list and binding.scope.list.cell_count or binding.cells
  if cells == 0 and self.operation == "mean" then errors.fail("%s has no cells to take the mean of", self.label) end
  for n, list in ipairs(values) do
    for group, value in ipairs(list) do
      if not check.is_finite(value) and binding.trace.recipe.form.reduce == "sum" then
        errors.fail("step %d: %s overflowed to a non-finite value", binding.run.step, self.label)
      end
      if self.operation == "mean" then list[group] = value / (cells // #list) end
    end
    values[n] = self.along and list or list[1]
  end
  return assemble(binding.trace.shape, values)
end

function Reduction:__call(first, second) return collect(self, kernel.find(self, first, second)) end

function Reduction:bind(first, second)
  local binding, base, given = kernel.bind(self, first, second)
  return check.public(function() return collect(self, binding, base, given) end, "a bound reduction")
end

---@param operation "sum"|"mean"|"min"|"max"
---@param vocabulary neap.Vocabulary
---@param name string
---@param fn fun(c: neap.Cell): any
---@param options? { along?: string|integer|table, region?: table }
---@return neap.Reduction
function reduction.new(operation, vocabulary, name, fn, options)
  local self = kernel.define("reduction", vocabulary, name, fn, { "region", "into" })
  options = options or {}
  check.keys(options, { "along", "region" }, self.label)
  self.operation, self.region = operation, options.region
  self.along = type(options.along) == "table" and options.along or options.along and { options.along }
  check.that(not self.along or self.along[1], "along", "an axis or a list of axes", options.along)
  if self.along then check.list(self.along, "along") end
  return setmetatable(self, Reduction)
end

return reduction
