-- What a symbolic value reads, and its exact derivative by each of those.
local Trace = require "neap.language.trace"
local cell = require "neap.language.cell"
local check = require "neap.check"
local errors = require "neap.errors"
local states = require "neap.language.state"
local symbol = require "neap.language.symbol"

local derivatives = {}

---@class neap.Read
---@field kind "field"|"parameter"|"time"|"random"
---@field value? neap.Symbol
---@field name? string Of a field or a parameter.
---@field component? integer Of a field.

---@param trace neap.Trace
---@param op string
---@param slot integer
---@return table? read Nil for a number of the grid, or the length of the step.
local function describe(trace, op, slot)
  if op == "random" then return { kind = "random" } end
  if op ~= "param" then
    return { kind = "field", name = trace.inputs[slot + 1].field, component = trace.inputs[slot + 1].component }
  end
  local name = trace.params[slot + 1]
  if name == "clock t" then return { kind = "time" } end
  return trace.vocabulary.params[name] and { kind = "parameter", name = name } or nil
end

---Each stored value, parameter and random number that a value depends on, once.
---@param c neap.Cell
---@param value neap.Value
---@return neap.Read[]
local function reads_of(c, value)
  local trace, list, is_listed = cell.trace_of(c), {}, {}
  for _, part in ipairs(symbol.is_list(value) and value or { value }) do
    for _, found in ipairs(trace.builder:list_reads(symbol.id_in(trace.builder, part, false))) do
      local read = not is_listed[found.id] and describe(trace, found.op, found.slot)
      if read then
        read.value, is_listed[found.id] = symbol.new(trace.builder, found.id), true
        table.insert(list, read)
      end
    end
  end
  return list
end

---neap.reads(c, value) in a kernel, or neap.reads(state, fn) outside one.
---@param c neap.Cell|neap.State|neap.Flow
---@param value neap.Value|fun(c: neap.Cell): neap.Value
---@return neap.Read[]
function derivatives.reads(c, value)
  if type(value) ~= "function" then return reads_of(c --[[@as neap.Cell]], value) end
  local scope, list = states.scope_of(c), {}
  check.that(scope, "the first argument of neap.reads, with a function", "a state", c)
  ---@cast scope neap.Scope
  local function body(_, at) list = reads_of(at, value(at)) end
  local label = ("the function at %s"):format(errors.place_text(errors.definition(value) or errors.caller()))
  Trace.record({ name = "reads", label = label, vocabulary = scope.vocabulary, body = body, form = {} }, scope)
  for _, read in ipairs(list) do
    read.value = nil -- It means nothing outside the trace.
  end
  return list
end

---The derivative of a value by one thing that it reads, with the others held fixed. It is the plain number 0 if the
---value does not change with that.
---@param value neap.Value
---@param by neap.Symbol
---@return neap.Value
function derivatives.partial(value, by)
  check.that(symbol.is_symbol(by), "the second argument of neap.partial", "one value of a field, or a parameter", by)
  if symbol.is_list(value) then
    return symbol.vector(#value, function(n) return derivatives.partial(value[n], by) end)
  end
  local id, is_zero = by.builder:derivative(symbol.id_in(by.builder, value, false), by.id)
  if not id then
    errors.refuse(
      "neap.partial differentiates by a stored value of a field, a parameter or c.t, not by something computed "
        .. "from them, such as a mean of two faces; neap.reads lists them"
    )
  end
  if is_zero then return 0 end
  return symbol.new(by.builder, id --[[@as integer]])
end

return derivatives
